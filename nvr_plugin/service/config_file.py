"""The configuration file of a running service: reading it again, and saving the page's edits."""

import logging
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nvr_plugin.config import validate_config
from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing
from nvr_plugin.service.runtime import Runtime, Share
from nvr_plugin.service.settings import ServiceConfig
from nvr_plugin.strict_yaml import MAX_BYTES, parse_yaml, read_text

logger = logging.getLogger(__name__)

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class ConflictError(InputError):
    def __init__(self) -> None:
        super().__init__("this was changed elsewhere meanwhile, so nothing was saved")


class ReadOnlyError(InputError):
    def __init__(self, path: Path, cause: str | None, old: str, new: str) -> None:
        super().__init__(f"{path} cannot be written: {cause}")
        self.old, self.new = old, new


@dataclass
class ConfigFile:
    path: Path
    share_of: Callable[[ServiceConfig], Share] = Share  # applies the command line
    has_ingress: bool = False
    fault: str | None = None  # why the last reload changed nothing

    def parse(self, text: str) -> ServiceConfig:
        document = parse_yaml(self.path, text)
        return validate_config(document, ServiceConfig, has_ingress=self.has_ingress)

    def load(self) -> Share:
        return self.share_of(self.parse(read_text(self.path)))

    def reload(self, runtime: Runtime) -> None:
        try:
            with runtime.lock, runtime.changing_to(self.load(), {}):
                self.fault = None
            logger.info("%s is reloaded", self.path)
        except InputError as error:
            self.fault = str(error)
            logger.error("%s; the configuration is not reloaded", error)

    def write(self, old: str, new: str) -> None:
        """Replace the text `old`, unless the file holds another by now."""
        if len(content := new.encode()) > MAX_BYTES:
            raise InputError("a configuration may be at most 1 MB")
        try:
            # Replacing a file needs no right to it, and root has every right.
            if not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & _WRITABLE):
                raise ReadOnlyError(self.path, "it is read-only", old, new)
            with replacing(self.path) as draft, draft.open("ab") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # the slow step comes before the last look
                if read_text(self.path) != old:
                    raise ConflictError
        except OSError as error:
            raise ReadOnlyError(self.path, error.strerror, old, new) from None
