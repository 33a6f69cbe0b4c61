"""Past visits, and their pictures if those are asked for, in a SQLite file of bounded size."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nvr_plugin.config import safe_id
from nvr_plugin.service.database import Database
from nvr_plugin.service.settings import HistoryConfig
from nvr_plugin.vision.zones import Point
from nvr_plugin.visits import Description

MAX_BYTES = 250_000_000
PICTURE_SIDE = 640
PAGE_ROWS = 30
_BATCH = 50  # rows that are deleted at a time, so that no camera waits long for the file
_DAY_SECONDS = 86_400
_COLUMNS = ("id", "camera", "camera_name", "label", "start_time", "end_time")


class History(Database):
    CONTENT = "the history"
    FORMAT_VERSION = 1
    TABLES = """
        CREATE TABLE visits (
            id TEXT NOT NULL UNIQUE, camera TEXT NOT NULL, camera_name TEXT NOT NULL,
            label TEXT NOT NULL, start_time REAL NOT NULL, end_time REAL NOT NULL,
            details TEXT NOT NULL
        );
        CREATE INDEX by_time ON visits (start_time, id);
        CREATE INDEX by_camera ON visits (camera, start_time, id);
        CREATE TABLE pictures (
            id TEXT PRIMARY KEY REFERENCES visits (id) ON DELETE CASCADE, jpeg BLOB NOT NULL
        );
    """
    PRAGMAS = """
        PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL;
        PRAGMA auto_vacuum = FULL;
    """

    def __init__(self, path: Path | None = None, config: HistoryConfig | None = None) -> None:
        super().__init__(path)
        self.config = config or HistoryConfig()
        self.changes = 0  # tells an open page when to ask again

    @property
    def keeps_pictures(self) -> bool:
        return self.config.pictures and self.config.days > 0

    def begin(self, visit: Description, path: Sequence[Point]) -> None:
        if self.config.days:
            names = visit.id, visit.camera, visit.camera_name, visit.label
            values = *names, visit.start_time, visit.frame_time, _details(visit, path)
            self._change("INSERT INTO visits VALUES (?, ?, ?, ?, ?, ?, ?)", *values)

    def update(self, visit: Description, path: Sequence[Point]) -> None:
        """A visit that was deleted while it went on stays deleted."""
        query = "UPDATE visits SET end_time = ?, details = ? WHERE id = ?"
        self._change(query, visit.frame_time, _details(visit, path), visit.id)

    def set_picture(self, visit_id: str, jpeg: bytes) -> None:
        self._change("REPLACE INTO pictures SELECT id, ? FROM visits WHERE id = ?", jpeg, visit_id)

    def rename_camera(self, old: str, new: str) -> None:
        query = "UPDATE visits SET camera = ?, camera_name = ? WHERE camera = ?"
        self._change(query, safe_id(new), new, safe_id(old))

    def delete(self, visit_id: str) -> bool:
        was_there = self._change("DELETE FROM visits WHERE id = ?", visit_id) > 0
        self._empty_log()
        return was_there

    def visits(
        self, camera: str | None, since: float, before: tuple[float, str], label: str | None = None
    ) -> list[dict[str, Any]]:
        """One page, newest first. `before` is the start and id of the last page's last visit."""
        query = f"""
            SELECT details, EXISTS (SELECT 1 FROM pictures WHERE id = visits.id),
                {", ".join(_COLUMNS)}
            FROM visits WHERE start_time >= ? AND (start_time, id) < (?, ?)
            {"AND camera = ?" if camera else ""} {"AND label = ?" if label else ""}
            ORDER BY start_time DESC, id DESC LIMIT {PAGE_ROWS}
        """
        rows = self._read(query, since, *before, *filter(None, (camera, label)))
        return [
            dict(zip(_COLUMNS, row, strict=True), has_picture=bool(pictured), **json.loads(details))
            for details, pictured, *row in rows
        ]

    def picture(self, visit_id: str) -> bytes | None:
        rows = self._read("SELECT jpeg FROM pictures WHERE id = ?", visit_id)
        return rows[0][0] if rows else None

    def prune(self) -> None:
        """Drop what is too old or no longer wanted; then, to fit, old pictures before any visit."""
        changes, oldest = self.changes, time.time() - self.config.days * _DAY_SECONDS
        while self._drop("visits", "WHERE start_time < ?", oldest):
            pass
        while not self.keeps_pictures and self._drop("pictures", ""):
            pass
        while self._size() > MAX_BYTES and (
            self._drop("pictures", "ORDER BY rowid") or self._drop("visits", "ORDER BY start_time")
        ):
            pass
        if self.changes != changes:
            self._empty_log()

    def _drop(self, table: str, choice: str, *values: object) -> int:
        chosen = f"SELECT rowid FROM {table} {choice} LIMIT {_BATCH}"
        time.sleep(0)  # lets a camera that waits for the lock have it
        return self._change(f"DELETE FROM {table} WHERE rowid IN ({chosen})", *values)

    def _size(self) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        with self._writing() as database:
            return int(database.execute(query).fetchone()[0])
        return 0

    def _empty_log(self) -> None:
        """Or what was deleted could still be read in the write-ahead log."""
        with self._writing() as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _change(self, query: str, *values: object) -> int:
        with self._writing() as database:
            rows = database.execute(query, values).rowcount
            database.commit()
            self.changes += rows
            return rows
        return 0


def _details(visit: Description, path: Sequence[Point]) -> str:
    details = visit.model_dump(include={"entered_zones", "crossings", "top_score"})
    return json.dumps(details | {"path": path}, separators=(",", ":"))
