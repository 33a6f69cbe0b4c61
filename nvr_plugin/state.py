"""What a camera has learned, kept across restarts. Trouble here never stops detection."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from nvr_plugin.config import safe_id
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically

logger = logging.getLogger(__name__)


class Record(BaseModel):
    """Base of anything else that is stored beside a profile."""

    version: Literal[1] = 1


class _Origin(Record):
    """The `profile` setting that the saved profile grew from."""

    sha256: str = ""


Stored = TypeVar("Stored", bound=Record)


class StateStore:
    """The files `<id>.profile` and `<id>.<kind>.json` in a state folder."""

    def __init__(self, folder: Path, name: str) -> None:
        self._stem = folder / safe_id(name)
        self._profile_path = self._stem.with_suffix(".profile")

    def restore(self, detector: Pipeline) -> None:
        """Take up what was learned, unless the settings now name another profile."""
        with _reading(self._profile_path):
            if given := detector.settings.profile:
                origin = _Origin(sha256=hashlib.sha256(given.read_bytes()).hexdigest())
                if self.read("origin", _Origin) != origin:
                    self._profile_path.unlink(missing_ok=True)
                    self.write("origin", origin)
            if self._profile_path.exists():
                detector.load_profile(read_profile(self._profile_path))

    def save(self, detector: Pipeline) -> None:
        if (profile := detector.export_profile()) is not None:
            _write(self._profile_path, profile.model_dump_json().encode())

    def read(self, kind: str, model: type[Stored]) -> Stored:
        """The stored record, or one of defaults."""
        path = self._record_path(kind)
        with _reading(path):
            if path.exists():
                return model.model_validate_json(path.read_bytes())
        return model()

    def write(self, kind: str, record: Record) -> None:
        content = record.model_dump_json().encode()
        _write(self._record_path(kind), content)

    def remove(self, kind: str) -> None:
        with suppress(OSError):
            self._record_path(kind).unlink()

    def hand_over(self, heir: "StateStore") -> None:
        """For a camera that is renamed."""
        for path in [self._profile_path, *self._stem.parent.glob(f"{self._stem.name}.*.json")]:
            with suppress(OSError):
                path.replace(heir._stem.with_suffix("".join(path.suffixes)))

    def _record_path(self, kind: str) -> Path:
        return self._stem.with_suffix(f".{kind}.json")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        logger.warning("%s cannot be read (%s); starting afresh", path, error.strerror)
    except (InputError, ValidationError) as error:
        cause = error if isinstance(error, InputError) else "damaged, or of another version"
        set_aside(path, cause)


def set_aside(path: Path, cause: object) -> None:
    aside = path.with_name(f"{path.name}.damaged")
    logger.warning("%s is set aside as %s (%s); starting afresh", path, aside.name, cause)
    with suppress(OSError):
        path.replace(aside)


def _write(path: Path, content: bytes) -> None:
    try:
        if path.is_file() and path.read_bytes() == content:  # spares an SD card
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, content)
    except (OSError, InputError) as error:
        logger.warning("%s: state cannot be saved: %s", path.parent, error)
