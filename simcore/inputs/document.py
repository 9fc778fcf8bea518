"""YAML 1.2 and JSON documents as plain data that remembers its lines.

The data is built from the parser's events, so no tag can run code, and aliases are measured
before they are copied.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.tag import Tag

from edgelark.simcore.errors import InputError, Key, dotted
from edgelark.simcore.inputs.files import MB, quoted, read_text

MAX_BYTES = 10 * MB
MAX_DEPTH = 50

Scalar = str | int | float | bool | None

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}(_[0-9]{3}){0,9}")
_OTHER_BASE = re.compile(r"0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


@dataclass(slots=True)
class _Node:
    """A value and its line. Aliases share what is inside."""

    value: "Scalar | list[_Node] | dict[str, _Node]"
    line: int
    size_bytes: int = 0  # with aliases expanded
    height: int = 0

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def child(self, step: str | int) -> "_Node | None":
        name = str(step)
        if isinstance(self.value, list):
            inside = name.isdecimal() and int(name) < len(self.value)
            return self.value[int(name)] if inside else None
        if isinstance(self.value, dict):
            caseless = (
                node for key, node in self.value.items() if key.strip().lower() == name.lower()
            )
            return self.value.get(name) or next(caseless, None)
        return None


@dataclass
class Document:
    """A file's data, and the `file:line: ...` faults that did not stop it from being read."""

    path: Path
    data: dict[str, Any]
    faults: list[str]
    _root: _Node = field(repr=False)

    def where(self, key: Key) -> str:
        """Return `file:line` of the deepest step of `key` that the file has."""
        node = self._root
        for step in key:
            if (child := node.child(step)) is None:
                break
            node = child
        return f"{self.path}:{node.line}"


def read_document(path: Path) -> Document:
    text = read_text(path, MAX_BYTES)
    if Path(path).suffix.lower() == ".json":
        text = text.replace("\t", " ")  # JSON has tabs only as spacing, where YAML may refuse them
    builder = _Builder(text, lambda line: f"{path}:{line}")
    root = builder.build()
    if root.value is None:
        builder.refuse(1, 'the file is empty. Write keys and values, such as "duration: 60 s".')
    if not isinstance(root.value, dict):
        builder.refuse(root.line, 'the top level is not a mapping. Write "key: value" lines.')
    return Document(path, root.plain(), builder.faults, root)


def parse_value(text: str) -> object:
    """Read the VALUE of `--set KEY=VALUE` as YAML."""
    builder = _Builder(text, lambda _: quoted(text))
    if len(text) > MAX_BYTES:
        builder.refuse(1, f"the value is larger than {MAX_BYTES // MB} MB. Shorten it.")
    root = builder.build()
    if builder.faults:
        raise InputError("\n".join(builder.faults))
    return root.plain()


def _resolve(text: str) -> Scalar:
    """Return what unquoted text means in YAML 1.2's core schema, which has no dates."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text


class _Builder:
    def __init__(self, text: str, where: Callable[[int], str]) -> None:
        self.text = text
        self.where = where
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.anchors: dict[str, _Node | None] = {}  # None while the anchor's value is being read
        self.faults: list[str] = []
        self.size_bytes = 0
        self.line = 1

    def refuse(self, line: int, message: str) -> NoReturn:
        raise InputError(f"{self.where(line)}: {message}") from None

    def build(self) -> _Node:
        self.next()
        if isinstance(self.next(), events.StreamEndEvent):
            return _Node(None, 1)
        root = self.node(self.next(), ())
        self.next()
        if not isinstance(self.next(), events.StreamEndEvent):
            self.refuse(self.line, 'a second document starts here. Remove the "---".')
        return root

    def next(self) -> Any:
        try:
            event = next(self.events)
        except MarkedYAMLError as error:
            self.refuse_syntax(error)
        except ReaderError as error:
            line = self.text.count("\n", 0, error.position) + 1
            self.refuse(line, "there is a control character here. Save the file as UTF-8 text.")
        except (AssertionError, OverflowError, ValueError):  # from %YAML 1.9 and "\UFFFFFFFF"
            self.refuse(self.line, "a directive or a \\ escape is not valid YAML. Remove it.")
        self.line = event.start_mark.line + 1
        return event

    def refuse_syntax(self, error: Any) -> NoReturn:
        line = (error.problem_mark or error.context_mark).line + 1
        cause = error.problem or error.context
        if error.context_mark and error.context_mark.line + 1 != line:
            cause += f", {error.context} from line {error.context_mark.line + 1}"
        remedy = "Check the indentation, brackets and quotes"
        if "'\\t'" in cause:
            remedy = "Use spaces, not tabs"
        elif ":\N{NO-BREAK SPACE}" in self.text:
            remedy = 'Replace each no-break space after a ":" with an ordinary space'
        self.refuse(line, f"the syntax is wrong: {cause}. {remedy}.")

    def node(self, event: Any, key: Key) -> _Node:
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor, key)
        if event.tag is not None and event.tag not in _PLAIN_TAGS:
            self.refuse(self.line, f"the tag {quoted(event.tag)} is not plain data. Remove it.")
        if event.anchor:
            self.anchors[event.anchor] = None
        node, before_bytes = _Node(None, self.line), self.size_bytes
        if isinstance(event, events.ScalarEvent):
            self.grow(len(event.value) + 1, len(key))
            node.value = self.scalar(event)
        else:
            self.grow(2, len(key) + 1)
            fill = self.mapping if isinstance(event, events.MappingStartEvent) else self.sequence
            fill(node, key)
        node.size_bytes = self.size_bytes - before_bytes
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def grow(self, size_bytes: int, depth: int) -> None:
        self.size_bytes += size_bytes
        if depth > MAX_DEPTH:
            self.refuse(self.line, f"values nest more than {MAX_DEPTH} deep. Flatten them.")
        if self.size_bytes > MAX_BYTES:
            self.refuse(
                self.line,
                f"the document is larger than {MAX_BYTES // MB} MB once its aliases are expanded. "
                "Use fewer aliases.",
            )

    def alias(self, name: str, key: Key) -> _Node:
        if name not in self.anchors:
            self.refuse(self.line, f"the alias *{name} has no anchor. Write &{name} above it.")
        if (node := self.anchors[name]) is None:
            self.refuse(self.line, f"the alias *{name} is inside its own anchor. Move it out.")
        self.grow(node.size_bytes, len(key) + node.height)
        return _Node(node.value, self.line, node.size_bytes, node.height)

    def scalar(self, event: Any) -> Scalar:
        is_text = event.tag == _TAG + "str" or (event.style and event.tag is None)
        return self.text_of(event) if is_text else _resolve(event.value)

    def text_of(self, event: Any) -> str:
        try:  # JSON escapes a rare character as two halves, which the parser leaves apart
            return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            self.refuse(self.line, "a \\u escape is only half a character. Remove it.")

    def sequence(self, node: _Node, key: Key) -> None:
        items: list[_Node] = []
        while not isinstance(event := self.next(), events.SequenceEndEvent):
            items.append(self.node(event, (*key, len(items))))
        node.value, node.height = items, 1 + max((item.height for item in items), default=0)

    def mapping(self, node: _Node, key: Key) -> None:
        own: dict[str, _Node] = {}
        merged: dict[str, _Node] = {}
        while not isinstance(event := self.next(), events.MappingEndEvent):
            name, line = self.name(event, key), self.line
            child = self.node(self.next(), (*key, name))
            child.line = line
            if name == "<<" and not event.style:
                self.merge(child, merged)
            elif own.setdefault(name, child) is not child:
                self.faults.append(
                    f"{self.where(line)}: {dotted((*key, name))} is repeated "
                    f"(first on line {own[name].line}). Keep one of them."
                )
        node.value = merged | own
        node.height = 1 + max((child.height for child in node.value.values()), default=0)

    def name(self, event: Any, key: Key) -> str:
        if not isinstance(event, events.ScalarEvent):
            self.refuse(self.line, "a key is a list, a mapping or an alias. Write it as a name.")
        self.node(event, key)
        return self.text_of(event)

    def merge(self, node: _Node, merged: dict[str, _Node]) -> None:
        for source in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(source.value, dict):
                self.refuse(node.line, '"<<" merges only mappings. Write "<<: *name".')
            for name, child in source.value.items():
                merged.setdefault(name, child)


def dump_yaml(data: object) -> str:
    """Return readable YAML, in key order, that reads back equal to `data`."""
    yaml, stream = YAML(typ="safe", pure=True), StringIO()
    yaml.width = MAX_BYTES
    yaml.indent(mapping=2, sequence=4, offset=2)
    start = events.StreamStartEvent(), events.DocumentStartEvent()
    end = events.DocumentEndEvent(), events.StreamEndEvent()
    yaml.emit([*start, *_events(data, top=True), *end], stream)
    return stream.getvalue()


def _events(data: object, top: bool = False) -> Iterator[object]:
    if isinstance(data, Mapping):
        yield events.MappingStartEvent(None, None, True, flow_style=not top and _is_short(data))
        for key, value in data.items():
            yield _scalar_event(str(key))
            yield from _events(value)
        yield events.MappingEndEvent()
    elif isinstance(data, list | tuple):
        yield events.SequenceStartEvent(None, None, True, flow_style=_is_short(data))
        for value in data:
            yield from _events(value)
        yield events.SequenceEndEvent()
    else:
        yield _scalar_event(data)


def _is_short(data: Mapping[Any, Any] | list[Any] | tuple[Any, ...]) -> bool:
    values = data.values() if isinstance(data, Mapping) else data
    return not any(isinstance(value, Mapping) for value in values) and len(str(data)) <= 80


def _scalar_event(value: object) -> object:
    style = None
    if isinstance(value, str):
        text = value
        misread = _resolve(text) is not text or text == "<<" or text.startswith(("?", ":"))
        style = '"' if misread or not text.isprintable() else None
    elif value is None or isinstance(value, bool):
        text = "null" if value is None else str(value).lower()
    elif isinstance(value, int | float):
        text = str(value).replace("inf", ".inf").replace("nan", ".nan")
    else:
        raise TypeError(f"{type(value).__name__} is not plain data")
    return events.ScalarEvent(None, Tag(suffix=_TAG + "str"), (True, True, True), text, style=style)
