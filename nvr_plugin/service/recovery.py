"""Taking up what an earlier run left: its queue, and visits that have had no `end`."""

from collections.abc import Iterable

from nvr_plugin.service.camera import Camera
from nvr_plugin.service.journal import Event, Journal
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.state import Record, StateStore
from nvr_plugin.visits import Change, Description


class _QueueFile(Record):
    """`<instance>.events.json`, in which release 0.1.0 kept unsent events."""

    events: list[Event] = []  # noqa: RUF012 (pydantic copies defaults)


def migrate_queue(store: StateStore, journal: Journal) -> None:
    """The old file goes only once the journal holds its events."""
    known = journal.events()
    events = [e for e in store.read("events", _QueueFile).events if e not in known.values()]
    if journal.add(dict(enumerate(events, max(known, default=0) + 1))):
        store.remove("events")


def settle_visits(cameras: Iterable[Camera], journal: Journal, outbox: Outbox) -> None:
    """A visit goes on if both the journal and its camera know it. Any other that is open ends."""
    announced = {visit["id"]: visit for visit in journal.open_visits()}
    for camera in cameras:
        visits = camera.reporter.visits.by_track
        for track_id, visit in list(visits.items()):
            if last := announced.pop(visit.description.id, None):
                visit.catch_up(Description.model_validate(last))
                continue
            if journal.is_new:
                journal.adopt(visit.description.model_dump())
            else:
                del visits[track_id]
    for orphan in map(Description.model_validate, announced.values()):
        outbox.add_event(Change("end", orphan, orphan.ended()).as_event())
