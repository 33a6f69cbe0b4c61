"""Which of Frigate's boxes need no crop, because they are only one of our own tracks."""

from collections.abc import Collection, Sequence

from nvr_plugin.vision.boxes import Box, is_covered

# Any other label may be on or beside a track, as a face, plate, parcel, bicycle or dog is.
_INDEPENDENT = frozenset(
    ["car", "bus", "truck", "school_bus", "boat", "train", "airplane", "bird", "bear", "deer",
     "fox", "rabbit", "raccoon", "skunk", "squirrel"]
)  # fmt: skip
_STRIDE = 0.35  # of its size; how far a track may have moved since the last frame
_EXPLAINED_SHARE = 0.8


def unexplained(
    boxes: Sequence[Sequence[float]], tracks: Sequence[Sequence[float]], others: Collection[str]
) -> list[int]:
    """The indices of the boxes in which Frigate may find one of its `others` labels."""
    ours = [Box.from_corners(*each) for each in tracks] if _INDEPENDENT.issuperset(others) else []
    reached = [box.grown(_STRIDE * box.size) for box in ours]
    return [
        index
        for index, corners in enumerate(boxes)
        if others and not is_covered(Box.from_corners(*corners), reached, _EXPLAINED_SHARE)
    ]
