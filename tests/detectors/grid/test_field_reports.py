"""What goes wrong in the field, each with several seeds of sensor noise."""

import cv2
import numpy as np
import pytest

from model_export.synthesis.dice import Dice
from model_export.synthesis.lookalikes import flag
from nvr_plugin import open_detector
from nvr_plugin.steps import Moment
from nvr_plugin.visits import Visits
from tests.staging import FPS, Camera, Figure, Prop, backdrop, walk

SITTER = Figure("sitting", 320, 228, 92)


@pytest.fixture(params=range(3))
def camera(request):
    return Camera(seed=request.param)


def counts(results):
    return [int(people.confirmed.sum()) for people in results]


def seat(camera):
    camera.hold(2)
    camera.follow(walk(100, 320, 220, 110, 3))
    assert counts(camera.hold(4, SITTER))[-1] == 1


def coat(x=320, y=215):
    outline = np.array([(20, 0), (6, 14), (0, 50), (4, 90), (36, 90), (40, 50), (34, 14)])
    alpha = cv2.fillPoly(np.zeros((91, 41), np.float32), [outline], 1)
    return Prop((45 + 8 * np.sin(np.arange(41) / 2) * np.ones((91, 1))).astype("B"), alpha, x, y)


def test_a_static_look_alike_is_never_counted_whatever_passes_it(camera):
    statue = Figure("standing-2", 320, 215, 110)
    seen = camera.hold(30, statue)
    assert statue.is_in(seen[-1])
    seen += [camera.show(statue, Prop.blob(x, 262, 50, 26)) for x in range(200, 440, 8)]
    camera.follow(walk(100, 600, 220, 110, 6), statue)
    assert not any(counts(seen + camera.hold(30, statue)[3 * FPS :]))


def test_a_sitter_is_held_with_the_score_last_seen_clearly(camera):
    seat(camera)
    held = camera.hold(600, SITTER, fps=1)
    assert all(map(SITTER.is_confirmed_in, held))
    assert min(people.confidence[0] for people in held) >= 0.7  # Frigate's default threshold


@pytest.mark.parametrize(("width", "seconds"), [(130, 6), (630, 6), (130, 60)])
def test_a_hidden_sitter_is_counted_again_under_the_same_id(camera, width, seconds):
    seat(camera)
    (track_id,) = camera.show(SITTER).track_id
    assert counts(camera.hold(seconds, SITTER, Prop.sheet(320, 180, width, 350)))[-1] == 0
    again = camera.hold(20, SITTER)[2 * FPS :]
    assert {(*people.track_id[people.confirmed],) for people in again} == {(track_id,)}


def test_a_sitter_who_left_while_hidden_is_not_counted_again(camera):
    seat(camera)
    camera.hold(6, Prop.sheet(320, 180, 130, 350))
    assert not any(counts(camera.hold(30)))


def test_the_ghost_of_someone_there_at_the_start_is_nobody_and_heals(camera):
    camera.hold(20, Figure("walk-00", 320, 220, 110))
    camera.follow(walk(320, 600, 220, 110, 3))
    assert not any(map(len, camera.hold(60)[3:]))
    assert not camera.detector.inspect().foreground.any()


def test_moths_and_webs_are_nobody(camera):
    camera.hold(2)
    for step in range(100):
        frame = camera.frame(
            Prop.blob(320 + 200 * np.sin(step), 180 + 99 * np.cos(step / 3), 30, 60, 250)
        )
        for strand in range(4):
            cv2.line(frame, (150 + 30 * strand, 0), (220 + round(20 * np.sin(step)), 360), 235, 3)
        assert not camera.show_frame(frame).confirmed.any()


@pytest.mark.parametrize("design", range(4))
def test_a_waving_flag_is_nobody(camera, design):
    cloth = flag(Dice(design), backdrop((96, 96))).posed(110, 0, 0.7, False)
    camera.hold(2)
    for step in range(75):
        waving = cloth.posed(110, 6 * np.sin(step / 2), 1 + 0.2 * np.sin(step), False)
        prop = Prop(waving.picture, waving.alpha / np.float32(255), 320, 200)
        assert not camera.show(prop).confirmed.any()


def test_a_sitter_is_counted_through_darkness_and_the_switch_to_infrared(camera):
    seat(camera)
    camera.light = 0.02
    camera.hold(2, SITTER)
    camera.light, infrared = 1.0, (40 + 170 * np.linspace(0, 1, 256) ** 0.5).astype(np.uint8)
    seen = [camera.show_frame(cv2.LUT(camera.frame(SITTER), infrared)) for _ in range(150)]
    assert set(counts(seen[2 * FPS :])) == {1}


def test_a_toddler_is_counted_where_only_adults_have_been(camera):
    for _ in range(3):
        camera.hold(2)
        camera.follow(walk(100, 560, 220, 150, 3))
    camera.hold(5)
    toddler = [Figure("child", x, 260, 45) for x in range(200, 260, 4)]
    assert counts([camera.show(figure) for figure in toddler])[-1] == 1


def test_rain_and_headlights_are_nobody_and_their_work_is_capped(camera):
    networks, random, scanned = camera.detector.model.networks, camera.random, []
    finder = networks.finder
    networks.finder = lambda planes: scanned.append(planes[..., 0].size) or finder(planes)
    for step in range(40):
        beam = 1 + np.exp(-np.square(np.arange(640) - 16 * step) / 4000)
        frame = cv2.convertScaleAbs(camera.frame() * beam)
        for x, y in random.integers(0, (640, 360), (80, 2)).tolist():
            cv2.line(frame, (x, y), (x + 5, y + 30), 255, 2)
        scanned.clear()
        assert not camera.show_frame(frame).confirmed.any()
        assert 0 < sum(scanned) < 1.5 * camera.detector.model.limits.budget_px


def test_a_zone_does_not_flap_while_someone_sways_on_its_border(camera):
    visits, occupied = Visits("a", {"right": [(0.5, 0), (1, 0), (1, 1), (0.5, 1)]}), []
    camera.hold(2)
    swaying = [Figure("standing-0", 320 + 10 * np.sin(n / 2), 220, 110) for n in range(60)]
    for figure in walk(560, 330, 220, 110, 3) + swaying:
        visits.update(camera.show(figure), (640, 360), Moment(camera.seconds, camera.seconds))
        occupied.append(visits.count_in("right"))
    assert occupied == sorted(occupied) and occupied[-1] == 1


@pytest.mark.parametrize("thing", [coat(), Prop.blob(320, 255, 44, 36)], ids=["coat", "bag"])
def test_no_visit_outlives_the_person_who_left_something(camera, thing):
    camera.hold(2)
    camera.follow(walk(100, 320, 220, 110, 3))
    assert counts(camera.hold(3, thing, Figure("standing-0", 320, 220, 110)))[-1] == 1
    for figure in walk(320, 600, 220, 110, 4):
        camera.show(thing, figure)
    assert not any(counts(camera.hold(40, thing)[2 * FPS :]))


@pytest.mark.parametrize("step_px", [2, 8, 30])
def test_a_photo_that_a_turning_camera_carries_across_the_view_is_nobody(camera, step_px):
    wide = Camera((900, 400), seed=int(camera.random.integers(99)))
    photo = Figure("standing-1", 450, 220, 130)
    lefts = [0] * 15 + [*range(0, 240, step_px)] + [240] * 50
    seen = [camera.show_frame(wide.frame(photo)[20:380, x : x + 640]) for x in lefts]
    assert any(map(len, seen))
    assert not any(counts(seen))


def test_a_visitor_who_is_there_from_the_first_frame_and_only_fidgets_is_counted(camera):
    fidgeting = [Figure(f"walk-0{n % 2 * 2}", 320 + n % 3, 200, 220) for n in range(8)]
    assert counts([camera.show(figure) for figure in fidgeting])[-1] == 1


@pytest.mark.parametrize("seconds", [1, 3, 10])
def test_someone_seen_in_three_frames_that_are_seconds_apart_is_counted(camera, seconds):
    for _ in range(5):
        camera.show(step_seconds=seconds)
    seen = [camera.show(each, step_seconds=seconds) for each in walk(200, 440, 220, 110, 0.6)]
    assert counts(seen)[-1] == 1


@pytest.mark.parametrize(
    ("settings", "pixel_aspect", "spoil"),
    [
        ({"rotate": 90}, 1, lambda frame: np.rot90(frame, 1)),
        ({"rotate": 180}, 1, lambda frame: np.rot90(frame, 2)),
        ({"rotate": 270, "aspect": "9:16"}, 1, lambda frame: np.rot90(frame[:, ::2], 3)),
        ({"aspect": "16:9"}, 1, lambda frame: frame[:, ::2]),
        ({}, 2, lambda frame: frame[:, ::2]),
    ],
)
def test_a_sideways_or_squeezed_camera_gives_boxes_in_its_own_frame(
    camera, settings, pixel_aspect, spoil
):
    def place_of(left, top, right, bottom):
        marked = np.zeros((360, 640), np.uint8)
        marked[top:bottom, left:right] = 1
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(spoil(marked)))
        return x, y, x + width, y + height

    detector, figures = open_detector(**settings), walk(100, 400, 220, 110, 3)
    for step, present in enumerate([()] * 10 + [(figure,) for figure in figures]):
        people = detector.detect(
            spoil(camera.frame(*present)), step / FPS, pixel_aspect=pixel_aspect
        )
    assert people.confirmed.tolist() == [True]
    assert people.xyxy[0] == pytest.approx(place_of(*map(round, figures[-1].box.corners())), abs=12)
    assert people.anchor[0] == pytest.approx(place_of(400, 274, 402, 276)[:2], abs=10)
    assert len(detector.inspect().regions)
    foreground = cv2.resize(detector.inspect().foreground, spoil(camera.frame()).shape[::-1])
    left, top, right, bottom = people.xyxy[0].astype(int)
    assert foreground[top:bottom, left:right].sum() > 0.8 * foreground.sum() > 0


def test_a_mask_stays_in_the_coordinates_of_a_sideways_frame(camera):
    detector = open_detector(rotate=90, masks=[[(0, 0.5), (1, 0.5), (1, 1), (0, 1)]])
    figures = [[]] * 10 + [[figure] for figure in walk(80, 560, 220, 110, 5)]
    seen = [
        len(detector.detect(np.rot90(camera.frame(*f)), n / FPS)) for n, f in enumerate(figures)
    ]
    assert not any(seen[:21]) and all(seen[26:])


def test_a_picture_shows_the_foreground_the_regions_and_what_was_refused(camera):
    camera.detector = open_detector(min_score=1)
    camera.hold(2)
    assert not any(camera.follow(walk(100, 320, 220, 110, 2)))
    inspection = camera.detector.inspect()
    assert inspection.foreground.any() and len(inspection.regions)
    assert inspection.refused[0] == pytest.approx((300, 165, 340, 275), abs=15)


def test_a_fisheye_that_starts_in_the_dark_finds_its_circle_and_keeps_it(camera):
    camera.detector, camera.backdrop = open_detector(lens="fisheye"), np.zeros((360, 640), "B")
    cv2.circle(camera.backdrop, (280, 180), 175, 160, -1)
    for camera.light in [*np.linspace(0.02, 1, 200), 0.02]:
        camera.show(step_seconds=5)
    lens = camera.detector.lens
    assert (lens.x, lens.y, lens.radius) == pytest.approx((280, 180, 175), abs=6)
