"""Reads YAML as the text that was typed, and remembers the line of every key.

Nothing is guessed to be a number or a boolean here: the schema converts what it wants. No message
quotes a value, because any value may hold a password.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from nvr_plugin.errors import InputError

MAX_BYTES = 1_000_000
BOM = "\ufeff"
Place = tuple[str | int, ...]

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_FRIGATES_VARIABLE = re.compile(r"(?<!\$)\{FRIGATE_\w+\}")
_ADDRESS = re.compile(r":/+\S|\S:\S*@|[?&]\w+=")
_NULLS = ("null", "Null", "NULL", "~")
_MISSING_SPACE = re.compile(r"\s*([A-Za-z_]+):[^\s/]")
_QUOTING_HINT = "check the indentation, and put values with special characters in 'single quotes'"


class Null(str):
    """An unquoted `null` or `~`. It is text like any other, though it may be meant as nothing."""


@dataclass
class Document:
    """A YAML file as dicts, lists and strings. A key with no value holds an empty dict."""

    path: Path
    lines: list[str]
    data: Any = None
    line_of: dict[Place, int] = field(default_factory=dict)

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    def typing_slip(self, *candidates: int) -> InputError | None:
        """The error for the first of these lines that has a well-known slip."""
        for line in candidates:
            text = self.lines[line - 1] if 0 < line <= len(self.lines) else ""
            if slip := _MISSING_SPACE.match(text):
                return self.error(line, f"put a space after '{slip[1]}:'")
            if "\t" in text.split(" #")[0]:
                return self.error(line, "YAML does not allow a tab here; use spaces")
        return None


def read_yaml(path: Path) -> Document:
    """Parse a file, replacing `${NAME}` in values with that environment variable."""
    return parse_yaml(path, read_text(path))


def parse_yaml(path: Path, text: str, variables: bool = True) -> Document:
    """`path` is for messages. Without `variables`, `${NAME}` stays as it is."""
    text = text.removeprefix(BOM)
    document = Document(path, text.split("\n"))
    if pasted := re.search(r"(?m)^ *\xa0|:\xa0", text):
        line = text.count("\n", 0, pasted.start()) + 1
        raise document.error(line, "a non-breaking space was pasted here; use ordinary spaces")
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
        if root is None:
            raise InputError(f"{path}: the file holds no settings")
        document.data = _Builder(document, variables).build(root, ())
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(document, error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise document.error(line, "a control character is not allowed here") from None
    except RecursionError:
        raise InputError(f"{path}: the settings are nested too deeply") from None
    return document


def read_text(path: Path) -> str:
    """With its BOM and line ends, so that it can be written back."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a configuration may be at most 1 MB")
        return content.decode("utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None


def _syntax_error(document: Document, error: yaml.MarkedYAMLError) -> InputError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    began = error.context_mark.line + 1 if error.context_mark else line - 1
    if "simple key" in (error.context or "") or "quoted scalar" in (error.context or ""):
        line = began  # the parser notices these only further down
    # PyYAML quotes what it found, which may be part of a password.
    problem = re.sub(r",? but (found|got).*|(?<=alias) .*|(?<=handle) .*", "", error.problem or "")
    problem = re.sub(r"character '.*'", "a character", problem)
    if "single document" in (error.context or ""):
        return document.error(line, "a second YAML document starts here; remove the '---'")
    slip = document.typing_slip(line, began)
    return slip or document.error(line, f"not valid YAML ({problem}); {_QUOTING_HINT}")


class _Builder:
    """Turns nodes into plain data, within a budget that aliases cannot get around."""

    def __init__(self, document: Document, variables: bool) -> None:
        self._document, self._variables = document, variables
        self._budget = 2 * MAX_BYTES

    def build(self, node: yaml.Node, place: Place) -> Any:
        self._document.line_of.setdefault(place, node.start_mark.line + 1)
        self._budget -= 20 + len(node.value) + len(place)
        if self._budget < 0:
            raise self._error(node, "the file is too large once its aliases are expanded")
        if node.tag not in {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}:
            raise self._error(
                node, "tags are not supported: write ${NAME} for a secret, or quote a leading '!'"
            )
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, index)) for index, item in enumerate(node.value)]
        if _is_blank(node):
            return {}
        self._refuse_frigates_variable(node, node.value)
        if isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS:
            return Null(node.value)
        if not self._variables:
            return node.value
        return VARIABLE.sub(lambda found: self._variable(found[1], node), node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = self._key(key, bare=bool(node.flow_style) and _is_blank(value))
            if name in own:
                first = self._document.line_of[(*place, name)]
                raise self._error(key, f"'{name}' was already given on line {first}")
            if name == "<<":
                merged |= self._merged(value, place)
            else:
                self._document.line_of[(*place, name)] = key.start_mark.line + 1
                own[name] = self.build(value, (*place, name))
        return merged | own

    def _key(self, key: yaml.Node, bare: bool) -> str:
        if not isinstance(key, yaml.ScalarNode):
            raise self._error(key, f"a key must be plain text; {_QUOTING_HINT}")
        if _ADDRESS.search(key.value):
            raise self._error(
                key, "a URL stands where a name belongs; write `porch: {source: URL}`"
            )
        self._refuse_frigates_variable(key, f"{{{key.value}}}" if bare else "")
        if bare:
            raise self._error(
                key,
                "a key inside { } has no value: put a space after each colon, "
                "and quote values that hold commas or braces",
            )
        return str(key.value)

    def _merged(self, node: yaml.Node, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for part in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(part, yaml.MappingNode):
                raise self._error(part, "'<<' merges only mappings")
            merged = self.build(part, place) | merged
        return merged

    def _refuse_frigates_variable(self, node: yaml.Node, text: str) -> None:
        if found := _FRIGATES_VARIABLE.search(text):
            cure = f"write '${found[0]}' in quotes, and set that environment variable"
            raise self._error(node, f"{found[0]} is Frigate's form, which is not replaced; {cure}")

    def _variable(self, name: str, node: yaml.Node) -> str:
        if name not in os.environ:
            raise self._error(node, f"the environment variable {name} is not set")
        return os.environ[name]

    def _error(self, node: yaml.Node, cause: str) -> InputError:
        return self._document.error(node.start_mark.line + 1, cause)


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.value and not node.style
