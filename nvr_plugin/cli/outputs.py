"""Refusing, before any work, an output that cannot be written or would destroy something."""

import mimetypes
from pathlib import Path

from nvr_plugin.errors import InputError
from nvr_plugin.files import is_stream

RESULTS_START, PROFILE_START = b'{"format_version": 1, "frame"', b'{"format_version":1,"lens"'

_OTHER_SUFFIXES = {".yaml", ".yml", ".env", ".toml", ".py", ".md", ".profile", ".mkv"}


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
        if any(_is_same_file(path, other) for other in taken):
            raise InputError(f"writing {path} would overwrite another file of this command")
        taken.append(path)


def check_text_output(path: Path, own_start: bytes, other_start: bytes) -> None:
    """Text may replace text, but no picture, video, configuration or other kind of result."""
    if is_stream(path) or not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(4096)
    if not start or start.startswith(own_start):
        return
    is_media = (mimetypes.guess_type(path)[0] or "").startswith(("video", "image", "audio"))
    is_other = path.suffix.lower() in _OTHER_SUFFIXES or start.startswith(other_start)
    if is_media or is_other or b"\0" in start:
        raise refusal(path)


def refusal(path: Path) -> InputError:
    return InputError(
        f"{path} exists and was not written by this command; give another name, or remove it first"
    )


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
