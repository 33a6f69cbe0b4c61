"""The live view, the camera form and the history, in Chromium."""

import re
from datetime import date, timedelta

import cv2
import numpy as np
from playwright.sync_api import expect

from benchmarks.service.programs import LOOPBACK, free_port, wait_until
from nvr_plugin.config import read_config
from nvr_plugin.service.settings import ServiceConfig
from tests.service.test_mqtt import WHOLE

MARKUP = '<img src=x> & "Café"'
USERS = [
    {"user": "any", "permissions": [{"action": "publish"}, {"action": "read", "path": "~^open"}]},
    {"user": "me", "pass": "p#@{}+&", "permissions": [{"action": "read"}]},
]


def card(page, name):
    return page.locator(".card", has=page.get_by_role("heading", name=name, exact=True))


def test_from_no_camera_to_a_count_and_back_on_a_phone(
    service, open_page, rtsp_server, running, crossing
):
    server = rtsp_server(authInternalUsers=USERS)
    running(server.feed("sub", crossing))
    app = service({})
    page = open_page(app.url, "phone")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Add your first camera").tap()
    typed = {"name": MARKUP, "source": server.url("sub"), "username": "me", "password": "wrong"}
    for name, text in typed.items():
        page.fill(f"[name={name}]", text)
    page.tap(".test")
    expect(page.locator(".tested")).to_contain_text("Check the username and password")
    page.fill("[name=password]", "p#@{}+&")
    page.tap(".test")
    expect(page.locator(".tested-picture")).to_have_js_property("naturalWidth", 240)
    page.tap("#camera .save")
    expect(card(page, MARKUP).locator(".status")).to_have_text("1 person")
    expect(page.locator("#broker")).to_contain_text("No MQTT broker")

    page.tap(".to-camera")
    page.fill("[name=name]", "Porch")
    page.tap("#camera summary")
    page.fill("[name=hold_seconds]", "7")
    page.select_option("[name=rotate]", "180")
    page.tap("#camera .save")
    expect(card(page, "Porch").locator(".status")).to_have_text(re.compile("nobody|person"))
    porch = read_config(app.config_file, ServiceConfig).cameras["Porch"]
    assert (porch.hold_seconds, porch.rotate, porch.login_password) == (7, 180, "p#@{}+&")
    page.tap(".to-camera")
    page.tap(".remove")
    expect(page.locator("#welcome")).to_be_visible()
    assert not app.has_exited()


def test_the_page_says_what_is_wrong_and_follows_the_file(
    service, open_page, rtsp_server, running, broker, crossing
):
    server = rtsp_server(authInternalUsers=USERS, rtspTransports=["tcp"])
    feed = running(server.feed("open", crossing))
    running(server.feed("sub", crossing))
    cameras = {
        "sound": {"source": crossing, "zones": {MARKUP: WHOLE}},
        "silent": {"source": server.url("open"), "timeout_seconds": 2},
        "off": {"source": f"rtsp://{LOOPBACK}:{free_port()}/sub"},
        "path": {"source": server.url("open-nothing")},
        "udp": {"source": server.url("open"), "transport": "udp"},
        "login": {"source": server.url("sub"), "username": "me", "password": "wrong"},
        "file": {"source": "missing.mp4"},
    }
    app = service(cameras, mqtt=broker.settings)
    page = open_page(app.url)
    expect(card(page, "sound").locator(".counts")).to_have_text(f"{MARKUP}: 1 person")
    expect(page.locator("#broker")).to_contain_text("Connected to")
    expect(card(page, "silent").locator(".status")).not_to_have_text("offline")
    feed.freeze()
    broker.kill()
    causes = {
        "silent": "no (video|answer) for 2 s",
        "off": "Connection refused",
        "path": "no stream at this path",
        "udp": "transport: tcp",
        "login": "one every 15 minutes",
        "file": "missing.mp4 does not exist",
    }
    for name, cause in causes.items():
        problem = card(page, name).locator(".problem")
        expect(problem).to_have_text(re.compile(rf"Offline since .*\d:\d\d.*{cause}"))
    expect(page.locator("#broker")).to_contain_text("not connected: Connection refused")

    # The right password is tried at once, although the account's tries are paused.
    edit = {"camera": "login", "settings_revision": app.camera("login")["settings_revision"]}
    app.send("/save/camera", edit | {"name": "login", "password": "p#@{}+&"})
    expect(card(page, "login").locator(".problem")).to_be_hidden()

    page.click("#key summary")
    page.check("#foreground")
    page.check("#regions")
    with page.expect_response(lambda response: response.url.endswith("&foreground&regions")):
        card(page, "sound").scroll_into_view_if_needed()
    app.configure({"cameras": {"a": {"sorce": crossing}}})
    page.click("#reload")
    expect(page.locator("#notice")).to_contain_text("did you mean 'source'?")
    app.configure({"instance": "a", "cameras": {"new": {"source": crossing, "loop": True}}})
    app.reload()
    expect(page.locator(".card h2")).to_have_text(["new"])
    expect(page.locator("#notice")).to_have_text(
        "Restart the service to use the new instance settings."
    )
    app.stop()
    expect(page.locator("#lost")).to_be_visible()
    expect(page.locator(".card .status")).to_have_text("unknown")
    expect(page.locator(".card")).to_have_css("opacity", "0.35")


def test_a_visit_is_found_masked_and_deleted(service, open_page, crossing, empty):
    hall = {"source": crossing, "zones": {"The rug": WHOLE}}
    app = service({"hall": hall, "yard": {"source": empty}})
    page = open_page(f"{app.url}/#history")
    page.on("dialog", lambda dialog: dialog.accept())
    oldest = page.locator(".visit").last
    expect(oldest.locator(".when")).to_contain_text(" s)")
    expect(oldest.locator(".where")).to_contain_text("Zones: The rug.")
    first = app.visits()[-1]
    today = date.fromtimestamp(first["start_time"])
    for camera, day, any_ in [
        ("yard", today, False),
        ("hall", today - timedelta(1), False),
        ("hall", today, True),
    ]:
        page.select_option("#history .camera", camera)
        page.fill("#history .day", day.isoformat())
        expect(page.locator("#history > .hint")).to_have_text(
            re.compile("^Visits" if any_ else "^No visits")
        )
    page.check("#history .pictures")
    wait_until(lambda: read_config(app.config_file, ServiceConfig).history.pictures, "the switch")

    oldest.get_by_text("Not a person").click()
    page.click("#shapes .save")
    expect(page.locator("#shapes .unsaved")).to_be_hidden()
    (mask,) = np.array(app.camera("hall")["masks"], np.float32)
    assert all(cv2.pointPolygonTest(mask, point, False) >= 0 for point in first["path"])
    page.go_back()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        oldest.get_by_text("Delete").click()
    assert first["id"] not in [visit["id"] for visit in app.visits()]
