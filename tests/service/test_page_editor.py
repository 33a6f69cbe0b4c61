"""The editor of zones, lines and masks, in Chromium, with a mouse and with fingers."""

import numpy as np
import pytest
from playwright.sync_api import expect

from nvr_plugin.config import read_config
from nvr_plugin.service.settings import ServiceConfig
from tests.service.test_editing import followed

OUTER = [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]
INNER = [(0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)]


class Hand:
    """Points are fractions of the picture."""

    def __init__(self, page, screen):
        self.page, self.touches = page, screen == "phone"
        self._devtools = page.context.new_cdp_session(page)
        expect(page.locator("#shapes canvas")).to_have_attribute("height", "90")

    def _at(self, point):
        box = self.page.locator("#shapes .stage").bounding_box()
        return box["x"] + point[0] * box["width"], box["y"] + point[1] * box["height"]

    def press(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        button.tap() if self.touches else button.click()

    def tap(self, *points):
        for point in points:
            (self.page.touchscreen.tap if self.touches else self.page.mouse.click)(*self._at(point))

    def drag(self, *strokes):
        """A start and an end for each finger."""
        steps = np.stack([np.linspace(*map(self._at, stroke), 8) for stroke in strokes], axis=1)
        if not self.touches:
            self.page.mouse.move(*steps[0, 0])
            self.page.mouse.down()
            self.page.mouse.move(*steps[-1, 0], steps=8)
            self.page.mouse.up()
            return
        for number, fingers in enumerate([*steps, steps[-1], []]):
            kind = "touchStart" if not number else "touchMove" if len(fingers) else "touchEnd"
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
            self._devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            self.page.wait_for_timeout(100 if number == len(steps) else 20)  # no fling

    def save(self):
        self.press("Save")
        expect(self.page.locator("#shapes .unsaved")).to_be_hidden()


@pytest.fixture
def app(service, empty):
    return service({"hall": {"source": empty, "zones": {"inner": INNER, "outer": OUTER}}})


def saved(app):
    return read_config(app.config_file, ServiceConfig).cameras["hall"]


def assert_near(points, expected):
    np.testing.assert_allclose(points, expected, atol=0.012)


@pytest.mark.parametrize("screen", ["laptop", "phone"])
def test_shapes_are_selected_changed_drawn_and_saved(app, open_page, screen):
    page = open_page(f"{app.url}/#shapes/hall", screen)
    hand, name = Hand(page, screen), page.locator("#shapes .name")
    hand.tap((0.2, 0.5))
    expect(name).to_have_value("outer")
    hand.tap((0.5, 0.5))
    expect(name).to_have_value("inner")
    expect(page.locator("#shapes .unsaved")).to_be_hidden()
    hand.drag([INNER[1], (0.995, 0.2)])
    hand.tap((0.5, 0.7))  # on the edge
    hand.drag([(0.5, 0.7), (0.5, 0.8)])
    hand.tap(INNER[0])
    hand.press("Delete corner")
    name.fill('<b>off: "#1"')
    hand.press("Delete zone")
    hand.press("Undo")
    expect(page.locator("#shapes .unsaved")).to_be_visible()
    hand.save()
    zones = saved(app).zones
    assert list(zones) == ['<b>off: "#1"', "outer"] and zones["outer"] == OUTER
    assert_near(zones['<b>off: "#1"'], [(1, 0.2), INNER[2], (0.5, 0.8), INNER[3]])
    assert zones['<b>off: "#1"'][0][0] == 1

    hand.press("Add line")
    hand.tap((0.5, 0.2), (0.5, 0.9))
    hand.press("Swap in and out")
    hand.press("Add mask")
    hand.tap((0.01, 0.02), (0.4, 0.02))
    expect(page.locator("#shapes .save")).to_be_disabled()
    hand.tap((0.01, 0.4))
    hand.press("Finish")
    hand.press("outer")
    hand.press("Delete zone")
    hand.save()
    camera = saved(app)
    assert list(camera.zones) == ['<b>off: "#1"']
    assert_near(camera.lines["Line 1"], [(0.5, 0.9), (0.5, 0.2)])
    assert_near(camera.masks, [[(0, 0), (0.4, 0), (0, 0.4)]])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_scrolling_and_pinching_draw_nothing(app, open_page):
    page = open_page(f"{app.url}/#shapes/hall", "phone")
    page.set_viewport_size({"width": 390, "height": 560})
    hand = Hand(page, "phone")
    hand.press("Add zone")
    hand.drag([(0.5, 0.6), (0.5, 0.2)])
    assert page.evaluate("scrollY") > 0
    expect(page.locator(".handle:visible")).to_have_count(0)
    hand.press("Undo")
    hand.press("inner")
    page.locator("#shapes .stage").scroll_into_view_if_needed()
    hand.drag([INNER[0], (0.1, 0.2)], [(0.55, 0.5), (0.9, 0.6)])  # one finger is on a corner
    assert page.evaluate("visualViewport.scale") > 1
    expect(page.locator("#shapes .unsaved")).to_be_hidden()


def test_unsaved_work_is_not_lost_in_silence(app, open_page, empty):
    page = open_page(f"{app.url}/#shapes/hall")
    hand, asked = Hand(page, "laptop"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    hand.tap((0.5, 0.5))
    page.keyboard.press("Delete")
    page.get_by_role("link", name="History").click()
    expect(page).to_have_url(f"{app.url}/#shapes/hall")
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert asked == ["confirm", "beforeunload"]
    app.save_shapes("hall", zones=[{"name": "theirs", "points": INNER}])
    expect(page.locator("#shapes .hint")).to_contain_text("changed elsewhere")
    hand.press("Save")
    expect(page.locator("#shapes .outcome")).to_contain_text("nothing was saved")
    expect(page.locator("#shapes .list button")).to_have_text(["outer"])
    page.keyboard.press("Control+z")
    expect(page.locator("#shapes .list button")).to_have_text(["theirs"])


def test_a_read_only_file_gets_steps_that_work(app, open_page):
    page = open_page(f"{app.url}/#shapes/hall")
    hand, text = Hand(page, "laptop"), app.config_file.read_text()
    app.config_file.chmod(0o400)
    hand.press("Add line")
    hand.tap((0.5, 0.2), (0.5, 0.9))
    with page.expect_response("**/save/shapes") as answer:
        hand.press("Save")
    (step,) = answer.value.json()["steps"]
    expect(page.locator("#shapes .outcome li")).to_contain_text(
        f"In line 1, at column {step['column']}"
    )
    assert app.config_file.read_text() == text and app.camera("hall")["lines"] == []
    app.config_file.chmod(0o600)
    app.config_file.write_text(followed(text, [step | {"new": page.input_value("textarea")}]))
    app.reload()
    expect(page.locator("#shapes .unsaved")).to_be_hidden()
    assert list(saved(app).lines) == ["Line 1"]
