import json
import time

import pytest

from benchmarks.service.programs import wait_until
from nvr_plugin.service import history as module
from nvr_plugin.service.history import History
from nvr_plugin.service.settings import HistoryConfig
from nvr_plugin.visits import Description
from tests.service.test_lines import walk
from tests.service.test_visits import Scene

DAY = 86_400


def visit(name, days_ago=0.0, camera="hall"):
    then = time.time() - days_ago * DAY
    return Description(id=name, camera=camera, camera_name=camera, frame_time=then, start_time=then)


def listed(history, camera=None, since=0, before=1e99):
    return history.visits(camera, since, (before, ""))


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "history.sqlite", HistoryConfig(pictures=True))


def test_visits_are_filtered_and_kept_for_their_days(history):
    for each in (visit("old", 30.1), visit("a", 29.9), visit("b", 1, "yard"), visit("c")):
        history.begin(each, [])
    history.prune()
    now = time.time()
    assert [row["id"] for row in listed(history)] == ["c", "b", "a"]
    assert [row["id"] for row in listed(history, "hall")] == ["c", "a"]
    assert [row["id"] for row in listed(history, None, now - 2 * DAY, now - 99)] == ["b"]


def test_to_fit_its_size_old_pictures_go_before_any_visit(history, monkeypatch, tmp_path):
    for n in range(200):
        history.begin(visit(str(n), (200 - n) / 100), [(0.123, 0.456)] * 40)
        history.set_picture(str(n), bytes(10_000))
    monkeypatch.setattr(module, "MAX_BYTES", 1_000_000)
    history.prune()
    assert history.picture("199") and not history.picture("0")
    assert listed(history, before=time.time() - 1.995 * DAY)[0]["id"] == "0"
    monkeypatch.setattr(module, "MAX_BYTES", 100_000)
    history.prune()
    assert listed(history)[0]["id"] == "199"
    assert (tmp_path / "history.sqlite").stat().st_size <= 100_000


def test_what_is_deleted_leaves_the_disk_and_does_not_return(history, tmp_path):
    for name in ("first", "second"):
        history.begin(visit(name), [])
        history.set_picture(name, f"{name} picture".encode())
    assert history.delete("first")
    history.update(visit("first"), [])
    history.set_picture("first", b"first picture")
    assert b"first" not in on_disk(tmp_path) and b"second picture" in on_disk(tmp_path)
    history.config = HistoryConfig(pictures=False)
    history.prune()
    assert b"second picture" not in on_disk(tmp_path)
    assert [row["id"] for row in listed(history)] == ["second"]


def test_a_long_path_keeps_its_ends_and_its_turn():
    scene = Scene()
    walk(scene, *range(100, 901, 40), *range(860, 499, -40))
    scene.show(6)
    (row,) = listed(scene.history)
    assert len(row["path"]) == 40
    assert [row["path"][0], max(row["path"]), row["path"][-1]] == [
        [x, 0.5] for x in (0.1, 0.9, 0.5)
    ]


def test_the_service_keeps_visits_through_a_crash_and_pictures_only_if_asked(
    service, crossing, tmp_path
):
    app = service({"Hall": {"source": crossing, "zones": {"All": "0,0,1,0,1,1,0,1"}}})
    wait_until(lambda: '"type": "end"' in app.output, "a visit")
    first = app.visits()[-1]
    assert (first["camera"], first["label"], first["entered_zones"]) == ("hall", "person", ["all"])
    assert first["end_time"] > first["start_time"] and first["path"][0][0] < first["path"][-1][0]
    assert b"JFIF" not in on_disk(tmp_path / "service/state")
    assert app.send("/save/pictures", {"pictures": True})[0] == 200
    pictured = wait_until(lambda: [v for v in app.visits() if v["has_picture"]], "a picture")[0]
    app.kill()
    app.start()
    assert app.visits()[-1] == first
    assert app.get(f"/visits/{pictured['id']}.jpg").startswith(b"\xff\xd8")
    files = (tmp_path / "service/state").glob("*.history.*")
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    assert '"type": "end"' in app.output and 'snapshot", ' not in app.output
    assert json.loads(app.get("/visits?camera=other"))["visits"] == []
