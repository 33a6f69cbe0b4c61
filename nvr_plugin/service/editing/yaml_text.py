"""Changes single values in a YAML text, and leaves every other character as it is.

A library that loads and dumps the whole file would indent, quote and wrap it in its own way.
"""

import json
import re
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml

from nvr_plugin.errors import InputError
from nvr_plugin.service.editing.spans import Entry, Node, comments, outline
from nvr_plugin.strict_yaml import BOM, Place, parse_yaml

_INDENT = "  "
_LINE_END = re.compile(r"\r\n?|\n|\Z")
_SHARED = (
    "this setting is shared through a YAML anchor, or written in a form that the page cannot "
    "change safely; edit the file instead"
)


class YamlText:
    """Each change is read back, and refused unless it has changed that one value and no other."""

    def __init__(self, text: str) -> None:
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = _LINE_END.findall(text)[0] or "\n"
        self._text = text.removeprefix(BOM)
        self._data = _read(text)

    def __str__(self) -> str:
        return self._bom + self._text

    def get(self, place: Place) -> Any:
        """As typed, with `${NAME}` unchanged, or None."""
        try:
            return _at(self._data, place)
        except (LookupError, TypeError):
            return None

    def put(self, place: Place, value: Any) -> None:
        """A list grows by an index just past its end."""
        wanted = parent = deepcopy(self._data)
        for step in place[:-1]:
            parent = parent.setdefault(step, {})
        if isinstance(last := place[-1], int):
            parent[last : last + 1] = [value]
        else:
            parent[last] = value
        self._write(place, wanted)
        self._check(wanted)

    def remove(self, place: Place) -> None:
        wanted = deepcopy(self._data)
        del _at(wanted, place[:-1])[place[-1]]
        parent, depth = self._descend(place)
        if depth == len(place) - 1 and place[-1] in parent.entries:
            self._cut(parent, place[-1])
            if len(parent.entries) == 1 and not parent.is_flow:
                self._write(place[:-1], wanted)
        else:
            self._write(place[:-1], wanted)
        self._check(wanted)

    def rename(self, place: Place, name: str) -> None:
        wanted = deepcopy(self._data)
        siblings = _at(wanted, place[:-1])
        siblings[name] = siblings.pop(place[-1])
        parent, depth = self._descend(place)
        if depth == len(place) - 1 and (entry := parent.entries.get(place[-1])):
            self._splice(entry.start, entry.key_end, _flow(name))
        else:
            self._write(place[:-1], wanted)
        self._check(wanted)

    def _check(self, wanted: Any) -> None:
        try:
            self._data = _read(self._text)
        except InputError:
            raise InputError(_SHARED) from None
        if self._data != _as_read(wanted):
            raise InputError(_SHARED)

    def _descend(self, place: Place) -> tuple[Node, int]:
        """The deepest collection on the way to `place` that is written out, and its depth."""
        node, depth = outline(self._text), 0
        while depth < len(place) - 1 and (entry := node.entries.get(place[depth])):
            if isinstance(entry.value.event, yaml.AliasEvent) and depth == 1:
                # A camera that is an alias gets keys of its own, and no copy of any secret.
                start, end = entry.value.start, entry.value.end
                self._splice(start, end, f"{{<<: {self._text[start:end]}}}")
                return self._descend(place)
            if not entry.value.entries:
                break
            node, depth = entry.value, depth + 1
        return node, depth

    def _write(self, place: Place, wanted: Any) -> None:
        parent, depth = self._descend(place)
        key, value = place[depth], _at(wanted, place[: depth + 1])
        if key in parent.entries:
            self._replace(parent, parent.entries[key], value)
        elif parent.is_flow:
            end = [*parent.entries.values()][-1].value.end
            lead = "" if isinstance(key, int) else f"{_flow(key)}: "
            self._splice(end, end, f", {lead}{_flow(value)}")
        else:
            indent = " " * self._column(next(iter(parent.entries.values())).start)
            lines = _block([value] if isinstance(key, int) else {key: value})
            self._add_lines(parent.end, lines, indent)

    def _replace(self, parent: Node, entry: Entry, value: Any) -> None:
        """Comments inside the old value move to the lines above it."""
        text, old = self._text, entry.value
        notes = comments(text, old, entry.lead_end, old.end)
        if not parent.is_flow and _is_nested(value):
            self._add_lines(old.end, _block(value), " " * self._column(entry.start) + _INDENT)
            self._splice(entry.lead_end, old.end, "")
        elif old.start < old.end and old.start < self._line_end(entry.lead_end).start():
            self._splice(old.start, old.end, _flow(value))
        else:
            self._splice(entry.lead_end, old.end, f" {_flow(value)}")
        column = self._column(entry.start)
        moved = "".join(f"{' ' * column}{text[start:end]}\n" for start, end in notes)
        self._splice(entry.start - column, entry.start - column, moved)

    def _cut(self, parent: Node, key: str | int) -> None:
        entries, entry = [*parent.entries.values()], parent.entries[key]
        start, end, index = entry.start, entry.value.end, entries.index(entry)
        if not parent.is_flow:
            start, end = start - self._column(start), self._line_end(end).end()
        elif comma := re.compile(r"\s*, *").match(self._text, end):
            end = comma.end()
        elif index and "#" not in self._text[entries[index - 1].value.end : start]:
            start = entries[index - 1].value.end
        self._splice(start, end, "")

    def _add_lines(self, after: int, lines: list[str], indent: str) -> None:
        end = self._line_end(after).start()
        self._splice(end, end, "".join(f"\n{indent}{line}" for line in lines))

    def _splice(self, start: int, end: int, new: str) -> None:
        self._text = self._text[:start] + new.replace("\n", self._newline) + self._text[end:]

    def _column(self, index: int) -> int:
        return index - max(self._text.rfind(end, 0, index) for end in "\r\n") - 1

    def _line_end(self, index: int) -> re.Match[str]:
        return next(_LINE_END.finditer(self._text, index))


def _read(text: str) -> Any:
    return parse_yaml(Path(), text, variables=False).data


def _at(data: Any, place: Place) -> Any:
    for step in place:
        data = data[step]
    return data


def _as_read(value: Any) -> Any:
    """Our reader gives every scalar as text."""
    if isinstance(value, dict):
        return {key: _as_read(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_read(each) for each in value]
    return value if isinstance(value, str) else _flow(value)


def _is_nested(value: Any) -> bool:
    """Mappings and lists of polygons get a line for each entry. A polygon stays on one."""
    if isinstance(value, list) and value and isinstance(value[0], list):
        return isinstance(value[0][0], list | tuple)
    return isinstance(value, dict) and bool(value)


def _block(value: dict[str, Any] | list[Any]) -> list[str]:
    if isinstance(value, list):
        return [f"- {_flow(item)}" for item in value]
    lines = []
    for key, each in value.items():
        if _is_nested(each):
            lines += [f"{_flow(key)}:", *(_INDENT + line for line in _block(each))]
        else:
            lines.append(f"{_flow(key)}: {_flow(each)}")
    return lines


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_flow(key)}: {_flow(each)}' for key, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    is_word = isinstance(value, str) and re.fullmatch(r"[^\W\d_][\w -]*", value)
    return (
        value
        if is_word and yaml.safe_load(value) == value
        else json.dumps(value, ensure_ascii=False)
    )
