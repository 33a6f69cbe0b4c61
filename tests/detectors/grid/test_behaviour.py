"""What a household relies on, with the shipped weights."""

import math

import cv2
import numpy as np
import pytest

from nvr_plugin.detectors.grid.model import LIMITS
from tests.staging import FPS, Camera, Figure, walk


def arrive(camera, size_px=110, y=220):
    camera.hold(2)
    camera.follow(walk(100, 320, y, size_px, 3))


def test_an_empty_scene_gives_nobody():
    assert not any(map(len, Camera().hold(40)))


@pytest.mark.parametrize(
    ("size", "size_px"),
    [
        ((640, 360), 21),
        ((640, 360), 60),
        ((640, 360), 340),
        ((1920, 1080), 46),
        ((361, 641), 150),
        ((3840, 2160), 92),
    ],
)
def test_people_are_found_from_the_smallest_to_frame_filling(size, size_px):
    camera = Camera(size)
    camera.hold(2)
    middle = size[0] / 2
    stride = min(size_px, middle - size_px / 3)
    found = camera.follow(walk(middle - stride, middle + stride, size[1] * 0.52, size_px, 3))
    assert np.mean(found) >= 0.8


def test_a_clear_person_scores_well_and_keeps_one_confirmed_track():
    camera = Camera()
    camera.hold(2)
    seen = [camera.show(figure) for figure in walk(100, 500, 220, 110, 5)][4:]
    assert {len(people) for people in seen} == {1}
    assert len({people.track_id[0] for people in seen}) == 1
    assert all(people.confirmed[0] and people.confidence[0] > 0.8 for people in seen)
    assert seen[-1].anchor[0] == pytest.approx((500, 275), abs=12)


def test_a_small_slow_newcomer_is_found_within_two_seconds_after_a_quiet_spell():
    camera = Camera()
    camera.hold(600, fps=1)
    assert any(camera.follow(walk(300, 304, 180, 24, 2)))


@pytest.mark.parametrize("pose", ["standing-0", "sitting", "crouching"])
def test_someone_in_the_first_frame_is_found_by_appearance(pose):
    figure = Figure(pose, 300, 220, 120)
    assert all(map(figure.is_in, Camera().hold(3, figure)[FPS:]))


def test_someone_who_sits_still_for_an_hour_is_held_and_leaves_no_ghost():
    camera, sitter = Camera(), Figure("sitting", 320, 228, 92)
    arrive(camera)
    camera.hold(2, sitter)
    assert all(map(sitter.is_confirmed_in, camera.hold(3600, sitter, fps=0.5)))
    camera.follow(walk(320, 600, 220, 110, 3))
    assert not any(map(len, camera.hold(10)[3:]))
    assert not camera.detector.inspect().foreground.any()


@pytest.mark.parametrize("light", [0.3, 0.7, 1.3])
def test_a_sudden_change_of_light_loses_neither_a_walker_nor_a_sitter(light):
    camera, sitter = Camera(), Figure("sitting", 320, 228, 92)
    arrive(camera)
    camera.hold(5, sitter)
    camera.light = light
    assert np.mean(camera.follow(walk(60, 220, 200, 100, 2), sitter)) >= 0.8
    seen = camera.hold(30, sitter)[FPS:]
    assert all(len(people) == 1 and sitter.is_confirmed_in(people) for people in seen)


@pytest.mark.parametrize(("pose", "size_px"), [("child", 45), ("crouching", 60)])
def test_a_child_or_someone_crouching_is_found_after_an_hour_of_adults(pose, size_px):
    camera = Camera()
    for _ in range(6):
        arrive(camera, 150)
    profile = camera.detector.export_profile()
    assert np.sum(profile.votes) > 6
    profile.votes, profile.tracks = (np.array(profile.votes) * 100).tolist(), []
    camera.detector.load_profile(profile)
    camera.hold(5)
    assert np.mean(camera.follow([Figure(pose, x, 260, size_px) for x in range(200, 260, 6)])) > 0.7


def test_work_is_capped_when_everything_moves():
    camera, random = Camera((1280, 720)), np.random.default_rng(0)
    sizes = []
    scan = camera.detector.model.networks.finder
    camera.detector.model.networks.finder = lambda planes: (
        sizes.append(planes[..., 0].size) or scan(planes)
    )
    for index in range(30):
        frame = camera.frame()
        for x, y in random.integers(0, (1280, 720), (150, 2)).tolist():
            cv2.line(frame, (x, y), (x + 10, y + 50), 255, 3)
        sizes.clear()
        camera.detector.detect(frame, index / FPS)
        assert 0 < sum(sizes) < 1.5 * LIMITS.budget_px


def test_a_mask_hides_whoever_stands_in_it():
    camera = Camera(masks=[[(0, 0), (0.5, 0), (0.5, 1), (0, 1)]])
    camera.hold(2)
    assert not any(camera.follow(walk(60, 280, 220, 110, 3)))
    assert all(camera.follow(walk(400, 560, 220, 110, 2))[1:])


def test_a_restored_sleeper_is_confirmed_again_only_if_still_there():
    camera, sleeper = Camera(), Figure("lying", 320, 240, 115)
    arrive(camera)
    camera.hold(5, Figure("sitting", 320, 228, 92))
    assert sleeper.is_confirmed_in(camera.hold(5, sleeper)[-1])
    profile = camera.detector.export_profile()
    camera.detector.load_profile(profile)
    assert all(map(sleeper.is_confirmed_in, camera.hold(60, sleeper)))
    camera.detector.load_profile(profile)
    assert not any(map(len, camera.hold(5)))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_under_a_fisheye_heads_point_outwards_and_feet_to_the_centre(degrees):
    camera = Camera((600, 600), lens="fisheye", circle={"x": 0.5, "y": 0.5, "radius": 0.5})
    camera.backdrop = np.full((600, 600), 170, np.uint8)
    camera.hold(1)
    outwards = np.array([math.sin(math.radians(degrees)), -math.cos(math.radians(degrees))])
    figure = Figure("standing-1", *(300 + 170 * outwards), 90, degrees)
    people = camera.hold(1, figure)[-1]
    assert len(people) == 1
    assert figure.is_in(people)
    assert people.anchor[0] == pytest.approx(300 + 125 * outwards, abs=10)
    assert math.remainder(people.rotated[0, 4] - degrees, 360) == pytest.approx(0, abs=5)


def test_a_sleeper_is_held_through_a_slow_dusk():
    camera, sleeper = Camera(), Figure("lying", 320, 240, 115)
    arrive(camera)
    camera.hold(2, Figure("sitting", 320, 228, 92))
    camera.hold(2, sleeper)
    for camera.light in np.linspace(1, 0.2, 900):
        assert sleeper.is_confirmed_in(camera.show(sleeper, step_seconds=2)), camera.light


def test_a_crowd_larger_than_the_judges_share_is_reported():
    camera = Camera((1280, 720))
    camera.hold(2)
    for step in range(10):
        crowd = [
            Figure(
                f"walk-{(step + n) % 8:02}",
                60 + 110 * (n % 10) + 55 * (n // 10 % 2) + 9 * step,
                300 + 90 * (n // 10),
                75,
            )
            for n in range(40)
        ]
        people = camera.show(*crowd)
    assert sum(figure.is_in(people) for figure in crowd) >= 36


@pytest.mark.parametrize(
    ("pose", "x", "y", "degrees"),
    [("overhead", 305, 295, 0), ("sitting", 440, 300, 90), ("lying", 300, 170, 180)],
)
def test_under_a_fisheye_people_below_it_seated_and_lying_are_found(pose, x, y, degrees):
    camera = Camera((600, 600), lens="fisheye", circle={"x": 0.5, "y": 0.5, "radius": 0.5})
    camera.hold(2)
    figure = Figure(pose, x, y, 100, degrees)
    assert all(map(figure.is_in, camera.hold(5, figure)[2:]))


def test_a_dark_scene_is_brightened_but_not_what_lies_outside_it():
    camera, seen = Camera(), []
    camera.light, scan = 0.2, camera.detector.model.networks.finder
    camera.detector.model.networks.finder = lambda planes: (
        seen.append(planes[..., 0]) or scan(planes)
    )
    camera.hold(1)
    assert np.median(seen[-1]) > 2 * np.median(camera.frame())
    assert max((plane == 255).mean() for plane in seen) < 0.01
