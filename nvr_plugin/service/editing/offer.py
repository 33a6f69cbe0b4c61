"""For a file that cannot be written: the steps that make a change by hand, without any secret."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, pairwise
from typing import NamedTuple

from nvr_plugin.service.editing.spans import Node, Span, comments, outline
from nvr_plugin.strict_yaml import BOM

_STAND_INS = {"source": "'ADDRESS'", "username": "'USERNAME'", "password": "'PASSWORD'"}


class Step(NamedTuple):
    """Lines and columns count from 1. Steps go from the file's end up, so that they stay right."""

    line: int
    column: int
    old: str  # what is replaced, with *** for a secret
    new: str
    instruction: str


class _Piece(NamedTuple):
    text: str
    key: str | None = None  # of a value that may hold a secret; `#` for a comment, which may too


def steps_between(old: str, new: str) -> list[Step]:
    """A secret that stays is never part of a step: the text on either side of it is."""
    before, after = _pieces(old), _pieces(new)
    matcher, steps = SequenceMatcher(None, before, after, autojunk=False), []
    for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if kind != "equal":
            lead = "".join(piece.text for piece in before[:start])
            gone = "".join("***" if piece.key else piece.text for piece in before[start:end])
            come = "".join(_to_paste(piece, before) for piece in after[new_start:new_end])
            steps.append(_step(lead, gone, come))
    return steps


def _step(lead: str, old: str, new: str) -> Step:
    is_whole = all(text[-1:] in ("", "\n") for text in (lead, old, new))
    if not is_whole:  # nobody can see the blanks at the ends of what they are to replace
        while old[:1].isspace() and old[0] == new[:1]:
            lead, old, new = lead + old[0], old[1:], new[1:]
        while old[-1:].isspace() and old[-1] == new[-1:]:
            old, new = old[:-1], new[:-1]
    line, column = lead.count("\n") + 1, len(lead) - lead.rfind("\n")
    if is_whole:
        last = line + old.count("\n") - 1
        lines = f"line {line}" if last == line else f"lines {line} to {last}"
        told = f"Replace {lines} with this" if new else f"Delete {lines}"
        told = told if old else f"Insert this after line {line - 1}"
    else:
        action = f"replace “{old}” with this" if new else f"delete “{old}”"
        told = f"In line {line}, at column {column}, {action if old else 'insert this'}"
    if used := [stand_in for stand_in in _STAND_INS.values() if stand_in in new]:
        told += f". Put the camera's own in the quotes of {', '.join(used)}, with any ' doubled"
    return Step(line, column, old, new, told)


def _to_paste(piece: _Piece, before: list[_Piece]) -> str:
    if piece.key == "#":
        return "#"
    is_plain = piece not in before and piece.key != "password" and not set(piece.text) & set("@=")
    if not piece.key or is_plain or piece.text == '""':
        return piece.text
    return _STAND_INS[piece.key]


def _pieces(text: str) -> list[_Piece]:
    """Lines, cut again round whatever may be secret."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix(BOM))
    root = outline(text)
    private = dict(_secrets(root)) | dict.fromkeys(comments(text, root, 0, len(text)), "#")
    pieces = []
    for span in pairwise(sorted({0, len(text), *chain(*private)})):
        part = text[slice(*span)]
        if span in private:
            pieces.append(_Piece(part, private[span]))
        else:
            pieces += map(_Piece, re.findall(r"[^\n]*\n|[^\n]+", part))
    return pieces


def _secrets(node: Node) -> Iterator[tuple[Span, str]]:
    for key, entry in node.entries.items():
        if entry.value.entries:
            yield from _secrets(entry.value)
        elif key in _STAND_INS:
            yield (entry.value.start, entry.value.end), str(key)
