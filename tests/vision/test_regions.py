import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvr_plugin.detectors.grid.model import LIMITS
from nvr_plugin.vision.boxes import Box, shared_area
from nvr_plugin.vision.frames import smallest_person_px
from nvr_plugin.vision.lens import TILT_RADIANS, Fisheye, Perspective
from nvr_plugin.vision.regions import RegionPlanner, full_sweep
from nvr_plugin.vision.scale_map import ScaleMap

shares = st.floats(0, 1)


def is_scanned(x, y, size_px, regions):
    return any(
        LIMITS.finds(size_px * scale) and shared_area(window, Box(x, y, 1, 1)) > 0.2
        for window, scale in regions
    )


@pytest.mark.parametrize("size", [(320, 240), (1920, 1080), (720, 1280)])
@pytest.mark.parametrize("fisheye", [False, True])
def test_the_sweep_covers_every_size_and_place_in_30_seconds_however_busy(size, fisheye):
    lens = Fisheye(size[0] / 2, size[1] / 2, max(size)) if fisheye else Perspective(size[1])
    scale_map = ScaleMap()
    scale_map.vote(0.4, 0.9, 1000)
    planner = RegionPlanner(size, lens, LIMITS, scale_map)
    busy = [Box(size[0] / 4, y, 40, size[1] / 4) for y in range(0, size[1], 40)]
    for _ in range(100):
        planner.plan([], busy, 0.2)
    regions = [region for _ in range(150) for region in planner.plan([], busy, 0.2)]
    regions = list(set(regions))

    @given(shares, shares, shares)
    def check(across, down, largeness):
        size_px = np.geomspace(smallest_person_px(size), max(size), 101)[round(100 * largeness)]
        place = np.multiply((across, down), size)
        if fisheye:  # turned tiles leave out the very corners, where nobody fits
            inset = np.minimum(size_px, size) / 2
            place = place.clip(inset, size - inset)
        assert is_scanned(*place, size_px, regions)

    check()


@given(shares, shares, st.floats(20, 360))
def test_movement_is_scanned_at_its_own_size_whatever_the_map_says(across, down, size_px):
    scale_map = ScaleMap()
    scale_map.vote(0.5, 0.9, 10_000)
    planner = RegionPlanner((640, 360), Perspective(360), LIMITS, scale_map)
    for _ in range(20):
        planner.plan([], [], 0)
    blob = Box(1 + 638 * across, 1 + 358 * down, size_px / 3, size_px)
    assert is_scanned(blob.x, blob.y, size_px, planner.plan([], [blob], 0))


def test_a_quiet_frame_costs_a_small_share_of_the_budget():
    planner = RegionPlanner((640, 360), Perspective(360), LIMITS, ScaleMap())
    costs = [sum(each.cost_px for each in planner.plan([], [], 0.2)) for _ in range(300)]
    assert 0 < np.mean(costs[100:]) < LIMITS.budget_px / 10


def test_a_learned_map_prunes_scales_but_never_coarsens_those_of_small_people():
    scale_map = ScaleMap()
    for size_px in 32, 60, 115:
        scale_map.vote(size_px / 288, 0.8, 100)
    cold, learned = (
        RegionPlanner((384, 288), Perspective(288), LIMITS, each)
        for each in (ScaleMap(), scale_map)
    )
    assert {band.typical for band in learned.bands} < {band.typical for band in cold.bands}
    person = [Box(200, 100, 12, 32)]
    assert learned.plan(person, [], 0)[-1] == cold.plan(person, [], 0)[-1]


def test_a_fisheyes_sweep_shows_everyone_nearly_upright_and_whole():
    lens = Fisheye(500, 480, 520)  # cropped above and below
    tiles = full_sweep((1000, 900), lens, LIMITS)

    @given(st.floats(-math.pi, math.pi), st.floats(70, 400))
    def check(angle, radius):
        person = Box(*Box(500, 480, 0, 0, angle).point(0, -radius), 30, 90, angle)
        assert any(
            LIMITS.finds(person.size * scale)
            and abs(math.remainder(window.angle - angle, math.tau)) <= TILT_RADIANS + 1e-3
            and shared_area(window, person) > 0.9 * person.area
            for window, scale in tiles
        )

    check()


def test_no_region_starves_when_each_takes_most_of_the_budget():
    planner = RegionPlanner((1920, 1080), Perspective(1080), LIMITS, ScaleMap())
    for _ in range(20):
        planner.plan([], [], 0)
    people = [Box(x, y, 30, 100) for x in range(50, 1900, 60) for y in range(100, 1000, 110)]
    frames = [planner.plan(people, [], 0) for _ in range(12)]
    assert all(sum(each.cost_px for each in frame) <= LIMITS.budget_px for frame in frames)
    regions = [each for frame in frames for each in frame]
    assert all(is_scanned(each.x, each.y, each.size, regions) for each in people)


def test_a_scrap_of_movement_beside_someone_adds_no_finer_scan():
    planner = RegionPlanner((640, 480), Perspective(480), LIMITS, ScaleMap())
    for _ in range(20):
        planner.plan([], [], 0)
    person = [Box(150, 300, 80, 240)]
    assert planner.plan(person, [Box(210, 400, 10, 25)], 0) == planner.plan(person, [], 0)
    assert len(planner.plan(person, [Box(500, 100, 10, 25)], 0)) > 1
