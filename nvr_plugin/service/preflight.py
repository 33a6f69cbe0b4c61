"""Faults in the files that a camera names, which show without connecting to anything."""

from nvr_plugin.config import CameraSettings
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.errors import InputError
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.video import VideoFile
from nvr_plugin.visits import PERSON


def check_source_file(name: str, camera: CameraConfig) -> None:
    if camera.file is None:
        return
    try:
        with VideoFile(camera.file):
            pass
    except (InputError, OSError) as error:
        cause = str(error)
        # A URL that lacks its scheme is taken for a file, and may hold a password.
        if set(camera.file.as_posix()) & set("@?=:") and not camera.file.exists():
            cause = "no such file; a URL must start with rtsp:// or http://"
        raise InputError(f"cameras.{name}.source: {cause}") from None


def open_camera_detector(name: str, settings: CameraSettings) -> Pipeline:
    try:
        return build_detector(settings)
    except InputError as error:
        raise InputError(f"cameras.{name}: {error}") from None


def check_objects(name: str, settings: CameraSettings) -> None:
    """Raises only for a fault of `objects`: the same detector opens when it is asked for people."""
    try:
        build_detector(settings.model_copy(update={"objects": [PERSON]}))
    except InputError:
        return
    open_camera_detector(name, settings)
