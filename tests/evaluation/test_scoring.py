import pytest

from nvr_plugin.detectors.results import People, Person
from nvr_plugin.evaluation.clips import find_clips
from nvr_plugin.evaluation.scoring import pool_scenes, score_clips
from nvr_plugin.vision.boxes import Box
from tests.videos import noise, write_clip


class SeesOneBox:
    def __init__(self, lens):
        self.lens, self.times = lens, []

    def detect(self, frame, timestamp):
        self.times.append(timestamp)
        return People.of([Person(Box(5, 10, 10, 20), (5, 20), 0.9)], (99, 99))


def test_clips_of_one_scene_are_pooled_and_scenes_weigh_the_same(tmp_path):
    hit, miss = (-1, 0, 0, 10, 20, 1), (-1, 50, 50, 10, 20, 1)
    write_clip(tmp_path / "bed-1", noise(3), [(n, *hit) for n in (1, 2, 3)], scene="bedroom")
    write_clip(tmp_path / "bed-2", noise(1), [(1, *miss)], scene="bedroom")
    write_clip(tmp_path / "hall", noise(1), [(1, *hit)])
    write_clip(tmp_path / "road", noise(2), [], labels="empty")
    write_clip(tmp_path / "shop", noise(1), [(1, *miss)], lens="fisheye")
    write_clip(tmp_path / "unlabelled", noise(1), [], labels="none")
    opened = []

    def new_detector(lens):
        opened.append(SeesOneBox(lens))
        return opened[-1]

    report = score_clips(find_clips(tmp_path), new_detector)
    assert [scene.name for scene in report.scenes] == ["bed-*", "hall", "road", "shop"]
    assert report.groups["people"].recall == pytest.approx((0.75 + 1) / 2)
    assert report.groups["empty"].fppi == 1
    assert report.groups["ceiling"].ap50 == 0
    assert [detector.lens for detector in opened] == ["perspective"] * 4 + ["fisheye"]
    assert opened[0].times == [0, 0.2, 0.4]


def test_the_validation_footage_falls_into_its_stated_groups(footage):
    groups = [scene.group for scene in pool_scenes(find_clips(footage / "val"))]
    assert groups == ["people"] * 9 + ["empty"] * 4 + ["ceiling"]
