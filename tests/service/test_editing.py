"""The page's edits of the YAML text, and the steps that are offered for a read-only file."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from nvr_plugin.config import safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.config_file import ConfigFile, ConflictError
from nvr_plugin.service.editing.edits import (
    CameraEdit,
    CameraRemoval,
    PicturesEdit,
    ShapesEdit,
    settings_revision,
    shapes_revision,
)
from nvr_plugin.service.editing.offer import steps_between
from nvr_plugin.service.editing.saving import draft
from nvr_plugin.service.editing.yaml_text import YamlText

BLOCK = """\
# The house
web:
defaults:
  username: viewer
  password: ${EDITING_PASSWORD}  # note one

cameras:
  porch:  # note two
    source: rtsp://porch.test/sub?key=hunter2
    zones:
      # note three
      Steps: [[0.3, 0.6], [0.7, 0.6], [0.8, 1]]  # note four
      Path:
        - [0, 0]  # note five
        - [1, 0]
        - [1, 1]
    masks:
    - 0,0,1,0,1,0.25  # note six
    - [[0, 0], [0.5, 0], [0.5, 0.5]]

  # note seven
  012: {source: "rtsp://shed.test/sub"}
"""
LAYOUTS = {
    "block": BLOCK,
    "windows": "\ufeff" + BLOCK.replace("\n", "\r\n"),
    "four spaces": BLOCK.replace("    - 0,0", "      - 0,0")
    .replace("    - [[", "      - [[")
    .replace("  ", "    "),
    "mixed line ends": BLOCK.replace("\n", "\r\n", 9).replace("[1, 0]\n", "[1, 0]\r"),
    "readme": 'web:\ncameras:\n  porch: {source: "rtsp://me:hunter2@porch.test/sub"}',
    "one line": '{"web": {}, "cameras": {"porch": {"source": "rtsp://p/hunter2", "zones": {},},}}',
    "frigate": """\
---
web:
defaults: {masks: "0,0,1,0,1,1"}
cameras:
  porch:
    source: >-
      rtsp://porch.test/hunter2

    zones:
      Gate:
        coordinates: 0.1,0.2,0.9,0.2,0.5,1
    lines:
...
""",
    "aliases": """\
web:
cameras:
  first: &base
    source: rtsp://me:hunter2@porch.test/sub
    zones: &shared {Steps: [[0, 0], [1, 0], [1, 1]]}
    masks: [[0, 0], [1, 0], [1, 1]]
  porch: *base
""",
}
TRIANGLE = [(0.1, 0.2), (1.0, 0.2), (0.5, 0.9)]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDITING_PASSWORD", "hunter2")
        yield ConfigFile(tmp_path_factory.mktemp("editing") / "config.yaml")


def edited(file, text, kind, camera="porch", **fields):
    """The new text and its meaning."""
    file.path.write_bytes(text.encode())
    if camera in (cameras := file.parse(text).cameras):
        seen = {
            "camera": camera,
            "settings_revision": settings_revision(cameras[camera]),
            "shapes_revision": shapes_revision(cameras[camera]),
        }
        fields = {key: seen[key] for key in seen.keys() & kind.model_fields.keys()} | fields
    return draft(file, kind(**fields))[1:]


def followed(text, steps):
    """Does with the text what each step tells the user to."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    for step in steps:
        start = (
            sum(map(len, text.splitlines(keepends=True)[: step["line"] - 1])) + step["column"] - 1
        )
        old = re.match(re.escape(step["old"]).replace(re.escape("***"), ".*"), text[start:])
        text = text[:start] + step["new"] + text[start + old.end() :]
    return text


shares = st.integers(0, 1000).map(lambda n: n / 1000)
polygons = st.lists(st.tuples(shares, shares), min_size=3, max_size=5)
awkward = [
    "off",
    "012",
    "a: b",
    "#1",
    "${HOME}",
    "it's",
    '"',
    "null",
    "Café ☕",
    "- x",
    "*a",
    "Steps",
    "Path",
]
names = st.sampled_from(awkward)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12)
@given(data=st.data())
def test_edit_after_edit_the_file_means_what_was_drawn(file, layout, data):
    text = LAYOUTS[layout]
    for _ in range(2):
        before = file.parse(text)
        old = before.cameras["porch"]

        def drawn(earlier, fresh):
            kept = [
                {"was": was, "points": data.draw(st.just(list(points)) | fresh)}
                for was, points in earlier
                if data.draw(st.integers(0, 2))
            ]
            return kept + [{"points": each} for each in data.draw(st.lists(fresh, max_size=2))]

        def named(shapes):
            size = {"min_size": len(shapes), "max_size": len(shapes)}
            chosen = data.draw(st.lists(names, unique_by=safe_id, **size))
            return [shape | {"name": name} for shape, name in zip(shapes, chosen, strict=True)]

        zones = named(drawn(old.zones.items(), polygons))
        lines = named(
            drawn(
                old.lines.items(), st.tuples(shares, shares).map(lambda y: [(0, y[0]), (1, y[1])])
            )
        )
        masks = drawn(enumerate(old.masks), polygons)
        new, config = edited(file, text, ShapesEdit, zones=zones, lines=lines, masks=masks)
        wanted = {
            "zones": {zone["name"]: zone["points"] for zone in zones},
            "lines": {line["name"]: tuple(line["points"]) for line in lines},
            "masks": [mask["points"] for mask in masks],
        }
        assert config.cameras == before.cameras | {"porch": old.model_copy(update=wanted)}
        assert new.count("hunter2") == text.count("hunter2")
        assert new.count("\n") == new.count("\r\n") or layout != "windows"
        steps = [step._asdict() for step in steps_between(text, new)]
        assert "hunter2" not in str(steps)
        assert file.parse(followed(text, steps)) == config
        text = new


def test_only_what_was_changed_is_rewritten(file):
    zones = [
        {"was": "Steps", "name": "Front steps", "points": [(0.3, 0.6), (0.7, 0.6), (0.8, 1)]},
        {"was": "Path", "name": "Path", "points": TRIANGLE},
    ]
    masks = [{"was": 0, "points": [(0, 0), (1, 0), (1, 0.25)]}]
    lines = [{"name": "Gate", "points": TRIANGLE[:2]}]
    new, _ = edited(file, BLOCK, ShapesEdit, zones=zones, masks=masks, lines=lines)
    path = "Path:\n        - [0, 0]  # note five\n        - [1, 0]\n        - [1, 1]"
    assert new == (
        BLOCK.replace("Steps:", "Front steps:")
        .replace(path, "# note five\n      Path: [[0.1, 0.2], [1, 0.2], [0.5, 0.9]]")
        .replace("- [[0, 0], [0.5, 0], [0.5, 0.5]]", "lines:\n      Gate: [[0.1, 0.2], [1, 0.2]]")
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_camera_is_added_renamed_changed_and_removed(file, layout):
    text, before = LAYOUTS[layout], file.parse(LAYOUTS[layout])
    login = {"username": "me", "password": "p#: 'x' \"{y}\" $z"}
    text, config = edited(
        file, text, CameraEdit, None, name="Yard", source="rtsp://y.test", **login
    )
    assert config.cameras["Yard"].login_password == login["password"]
    changes = {"fps": 2, "snapshots": True, "aspect": "16:9"}
    text, config = edited(file, text, CameraEdit, name="no", settings=changes)
    assert list(config.cameras) == [n.replace("porch", "no") for n in before.cameras] + ["Yard"]
    assert config.cameras["no"] == before.cameras["porch"].model_copy(
        update=changes | {"aspect": 16 / 9}
    )
    text, config = edited(file, text, PicturesEdit, pictures=True)
    assert config.history.pictures
    for name in reversed(config.cameras):
        text, config = edited(file, text, CameraRemoval, name)
    assert config.cameras == {}
    text, config = edited(file, text, CameraEdit, None, name="Again", source="rtsp://a.test/sub")
    assert list(config.cameras) == ["Again"]


@pytest.mark.parametrize(
    "text",
    [
        BLOCK,
        "cameras:\n  porch: {source: rtsp://porch.test/sub, username: me, password: hunter2}",
        "cameras:\n  a: &a {source: rtsp://porch.test, username: me, password: hunter2}\n"
        "  porch: {<<: *a}",
    ],
)
@pytest.mark.parametrize(
    ("camera", "typed", "keeps_login"),
    [
        ("porch", {"source": "rtsp://PORCH.test/main"}, True),
        ("porch", {"source": "rtsp://other.test/sub"}, False),
        ("porch", {"source": "rtsp://porch.test:8554/sub"}, False),
        ("porch", {"source": "http://porch.test/sub"}, False),
        ("porch", {"source": "rtsp://porch.test@other.test/sub"}, False),
        ("porch", {"source": "rtsp://other.test/sub", "username": "viewer"}, False),
        (None, {"source": "rtsp://other.test/sub"}, False),
        (None, {"source": "rtsp://other.test/sub", "username": "viewer"}, False),
    ],
)
def test_a_stored_password_goes_only_to_its_own_host(file, text, camera, typed, keeps_login):
    _, config = edited(file, text, CameraEdit, camera, name="new", **typed)
    assert ("hunter2" in config.cameras["new"].url()) == keeps_login


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"source": "video.mp4"}, "only the file can name a video"),
        ({"source": "file:///video.mp4"}, "a URL must start with"),
        ({"source": "rtsp://a.test/${HOME}"}, "environment variable"),
        ({"password": "${HOME}"}, "environment variable"),
        ({"settings": {"aspect": "${HOME}"}}, "environment variable"),
        ({"settings": {"model": "a.onnx"}}, "Input should be"),
        ({"settings": {"password": ""}}, "Input should be"),
        ({"username": "a\nmodel: b"}, "printable"),
        ({"settings": {"fps": 0}}, "^cameras.porch.fps: Input should be greater than 0"),
        ({"name": "012"}, "already a camera named 012"),
        ({"name": " "}, "1 to 64"),
    ],
)
def test_what_the_page_may_not_set_is_refused(file, fields, message):
    with pytest.raises((InputError, ValidationError), match=message):
        edited(file, BLOCK, CameraEdit, **{"name": "porch"} | fields)


def test_an_edit_that_an_anchor_would_spread_is_refused(file):
    with pytest.raises(InputError, match="anchor"):
        edited(file, LAYOUTS["aliases"], CameraEdit, "first", name="first", source="rtsp://b.test")


def test_a_file_that_changed_before_the_write_is_left_alone(file):
    file.path.write_text("newer")
    with pytest.raises(ConflictError):
        file.write("older", "ours")
    assert [path.read_text() for path in file.path.parent.iterdir()] == ["newer"]


def test_the_steps_for_a_new_camera_leave_its_password_out(file):
    login = {"username": "me", "password": "hunter3"}
    new, _ = edited(file, BLOCK, CameraEdit, None, name="Yard", source="rtsp://y.test/a", **login)
    (step,) = steps_between(BLOCK, new)
    assert "hunter" not in str(step) and "quotes of 'PASSWORD'" in step.instruction
    pasted = followed(BLOCK, [step._asdict()]).replace("'PASSWORD'", "'hunter3'")
    assert file.parse(pasted) == file.parse(new)


def test_a_list_loses_its_last_item():
    text = YamlText("a:\n- 1\nb: 2\n")
    text.remove(("a", 0))
    assert str(text) == "a: []\nb: 2\n"


@pytest.mark.parametrize(
    "typed",
    ["", "objects: cat", "objects: [cat]", "objects:\n    - cat  # note\n    - dog"],
)
def test_objects_are_saved_as_one_list_however_they_were_typed(file, typed):
    text = f"cameras:\n  porch:\n    {typed}\n    source: rtsp://porch.test/sub\n"
    settings = {"objects": ["person", "car"]}
    new, config = edited(file, text, CameraEdit, name="porch", settings=settings)
    assert config.cameras["porch"].objects == ["person", "car"]
    assert "    objects: [person, car]\n" in new and ("# note" in new) == ("# note" in typed)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"objects": ["horse"]}, "use person, car, dog, cat"), ({"fps": ["car"]}, "porch.fps: ")],
)
def test_a_wrong_list_is_refused(file, settings, cause):
    with pytest.raises(InputError, match=cause):
        edited(file, BLOCK, CameraEdit, name="porch", settings=settings)
