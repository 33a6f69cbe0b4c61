"""How often each of a camera's lines has been crossed, kept across restarts."""

from collections.abc import Iterable

from nvr_plugin.config import safe_id
from nvr_plugin.state import Record, StateStore
from nvr_plugin.vision.lines import Direction
from nvr_plugin.visits import Change


class _TotalsRecord(Record):
    totals: dict[str, int] = {}  # noqa: RUF012 (pydantic copies defaults)


class LineTotals:
    def __init__(self, store: StateStore) -> None:
        self._store, self._record = store, store.read("lines", _TotalsRecord)

    def of(self, line: str, label: str, direction: Direction) -> int:
        return self._record.totals.get(f"{safe_id(line)}/{label}/{direction}", 0)

    def add(self, changes: Iterable[Change]) -> None:
        """On disk before it is published: Home Assistant takes a total that falls for a reset."""
        keys = [
            f"{crossing.line}/{change.after.label}/{crossing.direction}"
            for change in changes
            for crossing in change.crossed
        ]
        for key in keys:
            self._record.totals[key] = self._record.totals.get(key, 0) + 1
        if keys:
            self._store.write("lines", self._record)
