import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvr_plugin.vision.boxes import Box, iou
from nvr_plugin.vision.detections import Detection, Overlaps, box_array, nms
from nvr_plugin.vision.frames import Pyramid, full_range
from nvr_plugin.vision.lens import Fisheye, Perspective, find_circle
from nvr_plugin.vision.sampling import sample
from nvr_plugin.vision.scene import Scene

places, lengths = st.floats(0, 100), st.floats(20, 100)
sides = st.tuples(places, places, lengths, lengths)


@given(sides, sides, st.floats(-3, 3))
def test_iou_agrees_with_counting_pixels(first, second, angle):
    outlines = [
        cv2.boxPoints((each[:2], each[2:], math.degrees(angle))) for each in (first, second)
    ]
    masks = [
        cv2.fillConvexPoly(np.zeros((1000, 1000), "B"), np.int32(outline * 4 + 300), 1)
        for outline in outlines
    ]
    expected = np.count_nonzero(masks[0] & masks[1]) / np.count_nonzero(masks[0] | masks[1])
    assert iou(Box(*first, angle), Box(*second, angle)) == pytest.approx(expected, abs=0.03)


def test_merge_keeps_the_best_of_each_person():
    weak, strong = Detection(Box(50, 50, 20, 60), 0.6), Detection(Box(52, 51, 20, 60), 0.9)
    neighbour = Detection(Box(66, 50, 20, 60), 0.7)
    assert nms([weak, neighbour, strong]) == [strong, neighbour]


def test_a_turned_window_comes_out_upright():
    picture = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    patch = sample(picture, Box(30, 20, 10, 20, math.pi / 2), (10, 20), 1, 1)
    assert patch.tolist() == np.rot90(picture[15:25, 20:40]).tolist()


@pytest.mark.parametrize("circle", [(320, 240, 230), (340, 230, 300), (300, 250, 200)])
def test_the_image_circle_is_found_even_when_cropped(circle):
    frame = cv2.circle(np.full((480, 640), 5, np.uint8), circle[:2], circle[2], 140, -1)
    cv2.putText(frame, "12:00", (4, 24), cv2.FONT_HERSHEY_PLAIN, 1.5, 255)
    found = find_circle(cv2.resize(frame, (192, 144), interpolation=cv2.INTER_AREA), (640, 480))
    assert (found.x, found.y, found.radius) == pytest.approx(circle, abs=6)


@pytest.mark.parametrize("box", [Box(250, 100, 30, 80, math.pi / 2), Box(250, 100, 80, 30)])
def test_feet_are_towards_the_centre_whether_or_not_the_box_is_turned(box):
    assert Fisheye(100, 100, 200).anchor(box) == pytest.approx((210, 100))


def test_someone_under_the_lens_stands_in_the_middle_of_their_box():
    assert Fisheye(100, 100, 200).anchor(Box(100, 100, 50, 50)) == (100, 100)


BOXES = st.builds(
    Box, *[st.floats(0, 99)] * 2, *[st.floats(1, 99)] * 2, st.sampled_from([0, 0.7, -2])
)


@given(st.lists(BOXES, max_size=4), st.lists(BOXES, max_size=4))
def test_arrays_and_single_boxes_overlap_alike(first, second):
    expected = np.reshape([[iou(a, b) for b in second] for a in first], (len(first), len(second)))
    assert Overlaps(box_array(first), box_array(second)).iou == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("gain", [1.0, 2.5])
def test_video_luma_gives_the_patches_of_its_full_range_grey(gain):
    luma = np.tile(np.linspace(0, 255, 400).astype(np.uint8), (90, 1))[:, 8:-8]
    raw, stretched = (
        Scene(luma, pyramid, Perspective(90)).grey_patch(Box(190, 20, 420, 90), (140, 30), gain)
        for pyramid in (Pyramid(luma, is_video_range=True), Pyramid(full_range(luma)))
    )
    assert np.abs(raw.astype(int) - stretched)[10:, 8:-8].max() <= 2 * gain
    assert raw[0, 0] == pytest.approx(128, abs=gain)
