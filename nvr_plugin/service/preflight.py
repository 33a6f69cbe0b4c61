"""Faults that trying again cannot cure, found before the service starts."""

from nvr_plugin.errors import InputError
from nvr_plugin.service.settings import ServiceConfig
from nvr_plugin.video import VideoFile


def check_files(config: ServiceConfig) -> None:
    for name, camera in config.cameras.items():
        if camera.file is None:
            continue
        try:
            with VideoFile(camera.file):
                pass
        except (InputError, OSError) as error:
            cause = str(error)
            # A URL that lacks its scheme is taken for a file, and may hold a password.
            if set(camera.file.as_posix()) & set("@?=:") and not camera.file.exists():
                cause = "no such file; a URL must start with rtsp:// or http://"
            raise InputError(f"cameras.{name}.source: {cause}") from None
