"""The finder's own mistakes: boxes that it takes for people where the labels have none."""

from collections.abc import Iterator

from model_export.data.corpus import Label, Sample
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.vision.boxes import Box, best_overlap, shared_area

_LEAST_SCORE = 0.03
_TOUCHING_SHARE = 0.25


def is_clear_of_people(box: Box, sample: Sample) -> bool:
    """Whether a box holds no telling part of anyone, nor lies on someone."""
    rows = sample.boxes[sample.boxes[:, 4] < Label.MOVER, :4].tolist()
    return all(
        shared_area(box, person) <= _TOUCHING_SHARE * min(box.area, person.area)
        for person in (Box.from_corners(*row) for row in rows)
    )


def mistakes_in(sample: Sample, detector: StillDetector) -> Iterator[Box]:
    """Only where nobody can be: in a clip with people, a teacher misses the hardest of them."""
    is_sure = sample.trust == "exact" or (sample.trust == "good" and sample.kind == "still")
    if sample.kind != "cutout" and is_sure and sample.shows_nobody:
        named = [Box.from_corners(*row[:4]) for row in sample.boxes.tolist()]
        for corners in detector.detect(sample.picture, _LEAST_SCORE).xyxy.tolist():
            if best_overlap(box := Box.from_corners(*corners), named) < _TOUCHING_SHARE:
                yield box
