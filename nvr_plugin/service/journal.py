"""An instance's SQLite file: unacknowledged events, open visits and retained topics.

It is written only when one of those changes. Trouble with it never stops the service.
"""

import json
import sqlite3
from collections.abc import Collection
from typing import Any

from nvr_plugin.service.database import Database

Event = dict[str, Any]


class Journal(Database):
    CONTENT = "events"
    FORMAT_VERSION = 1
    TABLES = """
        CREATE TABLE events (number INTEGER PRIMARY KEY, event TEXT NOT NULL);
        CREATE TABLE open_visits (id TEXT PRIMARY KEY, visit TEXT NOT NULL);
        CREATE TABLE retained (topic TEXT PRIMARY KEY);
    """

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

    def forget_retained(self, topics: Collection[str]) -> None:
        with self._writing() as database:
            database.executemany("DELETE FROM retained WHERE topic = ?", zip(topics))

    def set_retained(self, topics: set[str]) -> None:
        if topics != self.retained():
            with self._writing() as database:
                database.execute("DELETE FROM retained")
                database.executemany("INSERT INTO retained VALUES (?)", zip(topics))


def _open_visit(database: sqlite3.Connection, visit: dict[str, Any]) -> None:
    database.execute("REPLACE INTO open_visits VALUES (?, ?)", (visit["id"], json.dumps(visit)))
