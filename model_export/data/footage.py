"""Reading clips, with the real background model's output beside each frame."""

from collections.abc import Iterator
from fnmatch import fnmatch

import cv2
import numpy as np

from model_export.data.ceiling import pieces_to_label, read_rotated, upright_pieces
from model_export.data.corpus import Label, Sample, labelled
from model_export.data.recipe import Source
from model_export.data.stills import shrunk
from nvr_plugin.evaluation.clips import Clip, read_clip
from nvr_plugin.vision.background import NEUTRAL, Background, small_size
from nvr_plugin.vision.boxes import Box, corner_array
from nvr_plugin.vision.frames import Pyramid, smallest_person_px
from nvr_plugin.vision.lens import find_circle

_SIDE_PX, _WHOLE_SIDE_PX = 640, 288  # whole frames are for networks that see 224 pixels
_FRAMES_A_CLIP = 160  # beside the labelled ones


def read_footage(source: Source, colour: bool) -> Iterator[Sample]:
    for path in sorted(source.folder.rglob("clip.json")):
        if not any(fnmatch(path.parent.name, pattern) for pattern in source.skip):
            samples = _samples(read_clip(path.parent), colour, source.whole_frames)
            yield from list(samples)[:: source.every]


def _samples(clip: Clip, colour: bool, whole_frames: bool) -> Iterator[Sample]:
    labels = clip.read_labels()
    every = -(-clip.frame_count // _FRAMES_A_CLIP)
    in_pieces = clip.lens == "fisheye" and not whole_frames
    rotated = read_rotated(clip.folder / "gt_rotated.txt") if in_pieces and labels else None
    background, held = None, []
    for number, seconds, frame in clip.frames(colour):
        pyramid = Pyramid(frame)
        small = pyramid.resized(small_size(pyramid.size))
        if background is None:
            background = Background(small, pyramid.size, seconds, None)
        else:
            background.observe(small, seconds, held)
        if known := labels.get(number):
            held = [Box.from_corners(*corners) for corners in known.people.tolist()]
        if (number - 1) % every and (not known or clip.labels == "empty"):
            continue
        if known:
            people, ignored = known.people, known.ignored
        else:  # left to a teacher, which misses people, so whatever moves is no sure negative
            smallest = smallest_person_px(pyramid.size) / 2
            people = np.zeros((0, 4))
            blobs = [blob for blob in background.blobs() if blob.size > smallest]
            ignored = corner_array(blobs + [box.grown(box.size / 4) for box in held])
        boxes = np.vstack([labelled(people, Label.PERSON), labelled(ignored, Label.IGNORE)])
        difference = cv2.addWeighted(small, 1, background.picture, -1, NEUTRAL)
        exact = clip.labels in ("authors", "empty")
        sample = Sample("clip", frame, boxes, "exact" if exact else "good", difference=difference)
        if not in_pieces:
            yield shrunk(sample, _WHOLE_SIDE_PX if whole_frames else _SIDE_PX)
        elif rotated is None:
            yield from pieces_to_label(sample, find_circle(small, pyramid.size))
        else:
            yield from upright_pieces(sample, rotated[number], find_circle(small, pyramid.size))
