"""A private, versioned SQLite file that threads share. Trouble with it never stops the service."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nvr_plugin.state import set_aside

logger = logging.getLogger(__name__)


class Database:
    CONTENT: str  # what warnings call it
    FORMAT_VERSION: int
    TABLES: str
    PRAGMAS = ""

    def __init__(self, path: Path | None = None) -> None:
        """Without a path, nothing outlasts the process."""
        self._path, self._lock = path, threading.Lock()
        self.is_new = self.is_durable = False
        try:
            self._database = self._open_or_replace(path)
        except (OSError, sqlite3.Error) as error:
            self._warn(error)
            self._database = self._open(None)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _open_or_replace(self, path: Path | None) -> sqlite3.Connection:
        if path is None:
            return self._open(None)
        try:
            return self._open(path)
        except sqlite3.OperationalError:
            raise  # a full or read-only disk, and no fault of the file
        except sqlite3.DatabaseError as error:
            set_aside(path, error)
            return self._open(path)

    def _open(self, path: Path | None) -> sqlite3.Connection:
        if path and not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600)
        database = sqlite3.connect(path or ":memory:", check_same_thread=False)
        try:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > self.FORMAT_VERSION:
                raise sqlite3.DatabaseError("it is from a newer release")
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            database.executescript(self.PRAGMAS)
            database.execute("PRAGMA journal_mode = WAL")  # one flush for each change, not three
            self.is_new, self.is_durable = not version, path is not None
            if self.is_new:
                stamp = f"PRAGMA user_version = {self.FORMAT_VERSION};"
                database.executescript(f"BEGIN; {self.TABLES} {stamp} COMMIT;")
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            self._warn(error)

    def _warn(self, error: Exception) -> None:
        logger.warning("%s: %s cannot be saved: %s", self._path, self.CONTENT, error)
