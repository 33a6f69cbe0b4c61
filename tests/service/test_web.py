import base64
import json
import urllib.error
import urllib.request
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.service.programs import LOOPBACK, free_port, wait_until
from nvr_plugin import open_detector
from nvr_plugin.detectors.results import People, Person
from nvr_plugin.drawing import CONFIRMED
from nvr_plugin.service.camera import View
from nvr_plugin.service.overlay import HELD, REFUSED, SCANNED, draw_view
from nvr_plugin.vision.boxes import Box
from tests.videos import sliding_block


def status(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def test_health_metrics_pictures_and_the_host_check(service, crossing):
    dead = {"source": f"rtsp://{LOOPBACK}:{free_port()}/sub"}
    app = service({"hall": {"source": crossing}, "dead": dead}, web={"allowed_hosts": ["Proxy"]})
    wait_until(lambda: app.metrics()["events"]["hall"], "an event")
    assert app.metrics()["camera_online"] == {"hall": 1, "dead": 0}
    assert json.loads(app.get("/healthz"))["cameras_online"] == 1
    assert cv2.imdecode(np.frombuffer(app.get("/cameras/hall.jpg"), "B"), 1).shape == (180, 240, 3)
    assert [status(f"{app.url}/cameras/{name}.jpg") for name in ("dead", "other")] == [503, 404]
    hosts = {"localhost:1": 200, "[::1]": 200, "proxy": 200, "other": 403, "127.0.0.1.other": 403}
    assert {host: status(app.url, Host=host) for host in hosts} == hosts


def test_a_password_guards_all_but_the_health_check(service, empty):
    app = service({"hall": {"source": empty}}, web={"password": "pässword"})

    def login(text):
        return {"Authorization": f"Basic {base64.b64encode(text.encode()).decode()}"}

    wait_until(lambda: "hall: online" in app.output, "the camera")
    for path in ("/", "/cameras", "/cameras/hall.jpg", "/metrics"):
        tries = ({}, login("admin:wrong"), login("admin:pässword"))
        assert [status(app.url + path, **headers) for headers in tries] == [401, 401, 200]
    assert status(f"{app.url}/healthz") == 200


def test_a_port_in_use_gives_one_error(service, empty):
    first = service({"hall": {"source": empty}})
    with pytest.raises(RuntimeError, match=r"Error: .*web: cannot listen"):
        service({"hall": {"source": empty}}, folder="second", web={"port": first.port})


def test_the_tuning_picture_shows_foreground_regions_and_kept_and_refused_boxes():
    detector = open_detector("motion")
    for index, frame in enumerate(sliding_block(25)):
        people = detector.detect(frame, index / 5)
    boxes = {"regions": np.array([[5, 5, 60, 40]]), "refused": np.array([[190, 20, 220, 70]])}
    view = View(frame, (people, replace(detector.inspect(), **boxes)), None)

    def shows(picture, colour):
        return (np.abs(picture.astype(int) - colour).max(axis=2) < 40).any()

    plain, full = draw_view(view, False, False), draw_view(view, True, True)
    assert [shows(plain, colour) for colour in (CONFIRMED, SCANNED, REFUSED)] == [
        True,
        False,
        False,
    ]
    assert all(shows(full, colour) for colour in (CONFIRMED, SCANNED, REFUSED))
    assert (plain[100, 110].tolist(), full[100, 110].tolist()) == ([30] * 3, [142, 15, 142])


def test_people_who_are_held_are_drawn_as_such():
    frame, detector = np.zeros((200, 300, 3), np.uint8), open_detector("motion")
    rows = [Person(Box(x, 100, 40, 100), (x, 150), 0.9, x, True, x == 150) for x in (50, 150)]
    result = People.of(rows, (300, 200)), detector.inspect()
    drawn = draw_view(
        View(frame, result, None, unseen=[("person", (230, 50, 270, 150))]), False, False
    )
    np.testing.assert_allclose(drawn[100, [30, 130, 230]], [CONFIRMED, HELD, HELD], rtol=0.15)
