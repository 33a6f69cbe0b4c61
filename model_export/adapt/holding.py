"""Which stretch of the footage is held back from training, to compare the models on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from model_export.adapt.labelling import Example
from model_export.adapt.recordings import Recording
from nvr_plugin.errors import InputError

_HELD_SHARE = 0.2
_GAP_SECONDS = 1.0  # frames nearer than this are nearly the same frame
_LEAST_PEOPLED_FRAMES = 10


@dataclass(frozen=True)
class Split:
    taught: list[Example]
    held: list[Example]
    starts: dict[Recording, float]  # the second from which a recording is held back


def hold_back(examples: Sequence[Example], recordings: Sequence[Recording]) -> Split:
    """The end of the footage, with a fifth of the frames with people, and of each empty video."""
    peopled = [example.moment for example in examples if example.people]
    if len(peopled) < _LEAST_PEOPLED_FRAMES:
        raise InputError(
            f"the footage has too few people: the teacher saw some in {len(peopled)} frames, "
            f"and {_LEAST_PEOPLED_FRAMES} are needed"
        )
    first = peopled[int(len(peopled) * (1 - _HELD_SHARE))]
    later = recordings[recordings.index(first.recording) + 1 :]
    starts = {first.recording: first.seconds}
    starts |= {each: each.seconds * (1 - _HELD_SHARE) if each.empty else 0.0 for each in later}

    def seconds_into(example: Example) -> float:
        return example.moment.seconds - starts.get(example.moment.recording, math.inf)

    taught = [each for each in examples if seconds_into(each) < -_GAP_SECONDS]
    return Split(taught, [each for each in examples if seconds_into(each) >= 0], starts)
