"""Writing files so that a crash never leaves half of one, and a slip harms nothing else."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

_OPEN_ALREADY = re.compile(r"/dev/(stdout|stderr)$|/(dev|proc/\w+)/fd/")


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe or a descriptor, which is added to and never replaced."""
    names = path.absolute(), path.readlink() if path.is_symlink() else path
    if any(_OPEN_ALREADY.match(os.path.normpath(name)) for name in names):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty draft, which replaces `path` if the block ends without an error.

    A stream is its own draft, so open the draft for appending.
    """
    if is_stream(path):
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid4().hex}.partial")
    try:
        old = target.stat() if target.is_file() else None
        draft.touch(0o600 if old else 0o666, exist_ok=False)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if old:
            with suppress(PermissionError, AttributeError):  # only root may, and not on Windows
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(old.st_mode & 0o777)
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        if draft.exists():
            draft.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` with `data`, or leave it as it was."""
    with replacing(path) as draft, draft.open("ab") as file:
        file.write(data)
