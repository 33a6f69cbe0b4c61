"""Where each key, value and comment stands in the text of a YAML file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import yaml

Span = tuple[int, int]

_COMMENT = re.compile(r"#[^\r\n]*")
_LEAD = re.compile(r"(?:\s|#[^\r\n]*)*+[-:]")


class Entry(NamedTuple):
    """A key and its value, or an item of a list."""

    start: int  # of the key, or of the item's dash
    key_end: int
    lead_end: int  # after the colon or the dash
    value: "Node"


@dataclass
class Node:
    start: int
    end: int
    event: yaml.NodeEvent
    entries: dict[str | int, Entry] = field(default_factory=dict)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    def leaves(self) -> Iterator[Span]:
        """The keys and scalars in it. A # outside them starts a comment."""
        if not isinstance(self.event, yaml.CollectionStartEvent):
            yield self.start, self.end
        for entry in self.entries.values():
            yield entry.start, entry.key_end
            yield from entry.value.leaves()


def outline(text: str) -> Node:
    """Of a text that `parse_yaml` accepts. Unlike composed nodes, an alias has its own place."""
    events = yaml.parse(text, Loader=yaml.BaseLoader)
    return _node(next(e for e in events if isinstance(e, yaml.NodeEvent)), events, text)


def comments(text: str, root: Node, start: int, end: int) -> list[Span]:
    found, gap_start = [], start
    inside = [span for span in root.leaves() if start <= span[0] < end]
    for gap_end, next_start in [*inside, (end, end)]:
        found += [each.span() for each in _COMMENT.finditer(text, gap_start, gap_end)]
        gap_start = next_start
    return found


def _span(event: yaml.Event, text: str) -> Span:
    assert event.start_mark and event.end_mark
    start = event.start_mark.index
    return start, start + len(text[start : event.end_mark.index].rstrip())


def _node(event: yaml.NodeEvent, events: Iterator[yaml.Event], text: str) -> Node:
    node = Node(*_span(event, text), event)
    if not isinstance(event, yaml.CollectionStartEvent):
        return node
    # A list that is not indented begins with its first dash.
    node.end -= not node.is_flow and text[node.start : node.end].endswith("-")
    while isinstance(following := next(events), yaml.NodeEvent):
        first = _node(following, events, text)
        if isinstance(event, yaml.MappingStartEvent):
            key: str | int = getattr(following, "value", "*")
            value = _node(cast(yaml.NodeEvent, next(events)), events, text)
            colon = _LEAD.match(text, first.end)
            entry = Entry(first.start, first.end, colon.end() if colon else first.end, value)
        else:
            dash = None if node.is_flow else _LEAD.match(text, node.end)
            start, end = (dash.end() - 1, dash.end()) if dash else (first.start, first.start)
            key, entry = len(node.entries), Entry(start, end, end, first)
        node.entries[key], node.end = entry, entry.value.end
    if node.is_flow:
        node.end = _span(following, text)[1]
    return node
