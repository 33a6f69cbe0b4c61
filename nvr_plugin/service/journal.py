"""An instance's SQLite file: unacknowledged events, open visits and retained topics.

It is written only when one of those changes. Trouble with it never stops the service.
"""

import json
import logging
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nvr_plugin.state import set_aside

logger = logging.getLogger(__name__)

Event = dict[str, Any]

FORMAT_VERSION = 1
_TABLES = f"""
BEGIN;
CREATE TABLE events (number INTEGER PRIMARY KEY, event TEXT NOT NULL);
CREATE TABLE open_visits (id TEXT PRIMARY KEY, visit TEXT NOT NULL);
CREATE TABLE retained (topic TEXT PRIMARY KEY);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Journal:
    def __init__(self, path: Path | None = None) -> None:
        """Without a path, nothing outlasts the process."""
        self._path, self._lock = path, threading.Lock()
        self.is_new = self.is_durable = False
        try:
            self._database = self._open_or_replace(path)
        except (OSError, sqlite3.Error) as error:
            logger.warning("%s: events cannot be saved: %s", path, error)
            self._database = self._open(None)

    def events(self) -> dict[int, Event]:
        rows = self._read("SELECT number, event FROM events ORDER BY number")
        return {number: json.loads(event) for number, event in rows}

    def open_visits(self) -> list[dict[str, Any]]:
        """The last published description of each visit that has had no `end`."""
        return [json.loads(visit) for (visit,) in self._read("SELECT visit FROM open_visits")]

    def retained(self) -> set[str]:
        return {topic for (topic,) in self._read("SELECT topic FROM retained")}

    def add(self, events: dict[int, Event]) -> bool:
        """One transaction with the visits that they open or close. Returns whether it was saved."""
        with self._writing() as database:
            for number, event in events.items():
                database.execute("REPLACE INTO events VALUES (?, ?)", (number, json.dumps(event)))
                if visit := event.get("after"):
                    database.execute("DELETE FROM open_visits WHERE id = ?", (visit["id"],))
                    if event["type"] != "end":
                        _open_visit(database, visit)
            database.commit()
            return self.is_durable
        return False

    def adopt(self, visit: dict[str, Any]) -> None:
        """Take up a visit that was announced before there was a journal."""
        with self._writing() as database:
            _open_visit(database, visit)

    def remove(self, numbers: Collection[int]) -> None:
        if not numbers:
            return
        with self._writing() as database:
            database.executemany("DELETE FROM events WHERE number = ?", zip(numbers))

    def set_retained(self, topics: set[str]) -> None:
        if topics != self.retained():
            with self._writing() as database:
                database.execute("DELETE FROM retained")
                database.executemany("INSERT INTO retained VALUES (?)", zip(topics))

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
            if version > FORMAT_VERSION:
                raise sqlite3.DatabaseError("it is from a newer release")
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            database.execute("PRAGMA journal_mode = WAL")  # one flush for each event, not three
            self.is_new, self.is_durable = not version, path is not None
            if self.is_new:
                database.executescript(_TABLES)
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _read(self, query: str) -> list[Any]:
        with self._lock:
            return self._database.execute(query).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            logger.warning("%s: events cannot be saved: %s", self._path, error)


def _open_visit(database: sqlite3.Connection, visit: dict[str, Any]) -> None:
    database.execute("REPLACE INTO open_visits VALUES (?, ?)", (visit["id"], json.dumps(visit)))
