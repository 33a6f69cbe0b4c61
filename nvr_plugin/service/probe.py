"""One picture from a camera that is not saved yet."""

import time

from nvr_plugin.detectors.viewing import orientation_of
from nvr_plugin.errors import InputError
from nvr_plugin.service.history import PICTURE_SIDE
from nvr_plugin.service.logins import Account
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.snapshots import encode_jpeg
from nvr_plugin.service.sources import Source

_LONGEST_SECONDS = 25.0


def first_picture(config: CameraConfig) -> bytes:
    """An upright JPEG. It logs in once, since more tries could lock the camera's account."""
    source, deadline = (
        Source("test picture", config, Account()),
        time.monotonic() + _LONGEST_SECONDS,
    )
    source.start_once()
    try:
        while not (taken := source.frames.take(0.1)):
            if source.problem or source.frames.closed or time.monotonic() > deadline:
                raise InputError(source.problem or f"no picture within {_LONGEST_SECONDS:g} s")
    finally:
        source.stop()
    picture = taken[0].bgr()
    upright = orientation_of(picture, taken[0].pixel_aspect, config).upright(picture)
    return encode_jpeg(upright, PICTURE_SIDE)
