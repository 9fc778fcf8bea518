"""YAML 1.2 and JSON documents as plain data that remembers its lines.

The data is built from libyaml's events, so no tag can run code, scalars mean what YAML 1.2 says,
and aliases are measured before they are copied.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import yaml
from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from edgelark.simcore.errors import InputError, Key, dotted
from edgelark.simcore.inputs.document.rules import (
    MAX_BYTES,
    MAX_WRITTEN_BYTES,
    WRITTEN,
    resolve,
)
from edgelark.simcore.inputs.files import MB, quoted, read_text, uncollected

MAX_DEPTH = 50
_TOO_DEEP = f"values nest more than {MAX_DEPTH} deep. Flatten them."

# A scalar's line, or the line of a list or mapping and the places of what it holds.
_Place = int | tuple[int, "list[_Place] | dict[str, _Place]"]

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_JSON_ESCAPE = re.compile(
    r"(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})|\\."
)


@dataclass
class Document:
    """A file's data, and the `file:line: ...` faults that did not stop it from being read."""

    path: Path
    data: dict[str, Any]
    faults: list[str]
    _root: _Place = field(repr=False)

    def where(self, key: Key) -> str:
        """Return `file:line` of the deepest step of `key` that the file has."""
        place = self._root
        for step in key:
            if isinstance(place, int) or (child := _child(place[1], str(step))) is None:
                break
            place = child
        return f"{self.path}:{_line(place)}"


def _child(places: list[_Place] | dict[str, _Place], name: str) -> _Place | None:
    if isinstance(places, list):
        return places[int(name)] if name.isdecimal() and int(name) < len(places) else None
    if name in places:
        return places[name]
    return next((at for key, at in places.items() if key.strip().lower() == name.lower()), None)


def _line(place: _Place) -> int:
    return place if isinstance(place, int) else place[0]


def read_document(path: Path) -> Document:
    limit_bytes = MAX_WRITTEN_BYTES if _is_written(path) else MAX_BYTES
    text = read_text(path, limit_bytes)
    if Path(path).suffix.lower() == ".json":
        text = _json_as_yaml(text)
    builder = _Builder(text, lambda line: f"{path}:{line}")
    data, root = builder.build()
    if data is None:
        builder.refuse(1, 'the file is empty. Write keys and values, such as "duration: 60 s".')
    if not isinstance(data, dict):
        builder.refuse(_line(root), 'the top level is not a mapping. Write "key: value" lines.')
    return Document(path, data, builder.faults, root)


def _json_as_yaml(text: str) -> str:
    """JSON may space with tabs, and escapes an emoji as two halves. libyaml takes neither."""
    whole = _JSON_ESCAPE.sub(lambda at: json.loads(f'"{at[0]}"') if at["pair"] else at[0], text)
    return whole.replace("\t", " ")


def _is_written(path: Path) -> bool:
    with suppress(OSError, ValueError):  # the reader says what is wrong
        if Path(path).stat().st_size > MAX_BYTES:
            with open(path, encoding="utf-8-sig") as file:
                return file.read(len(WRITTEN)) == WRITTEN
    return False


def parse_value(text: str) -> object:
    """Read the VALUE of `--set KEY=VALUE` as YAML."""
    builder = _Builder(text, lambda _: quoted(text))
    if len(text) > MAX_BYTES:
        builder.refuse(1, f"the value is larger than {MAX_BYTES // MB} MB. Shorten it.")
    data, _ = builder.build()
    if builder.faults:
        raise InputError("\n".join(builder.faults))
    return data


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _unshared(item) for name, item in value.items()}
    return list(map(_unshared, value)) if isinstance(value, list) else value


class _Anchored(NamedTuple):
    value: Any
    place: _Place
    size_bytes: int  # with aliases expanded


class _Builder:
    def __init__(self, text: str, where: Callable[[int], str]) -> None:
        self.text = text
        self.where = where
        self.content = self.text.encode(errors="surrogatepass")
        self.next: Callable[[], Any] = yaml.CBaseLoader(self.content).get_event
        self.anchors: dict[str, _Anchored | None] = {}  # None while its value is being read
        self.aliased: dict[int, tuple[int, object]] = {}  # shared values by id, with their heights
        self.names: dict[str, str] = {}  # so that equal keys share their memory
        self.faults: list[str] = []
        self.size_bytes, self.limit_bytes = 0, max(MAX_BYTES, len(text))

    def refuse(self, line: int, message: str) -> NoReturn:
        raise InputError(f"{self.where(line)}: {message}") from None

    def refuse_at(self, event: Any, message: str) -> NoReturn:
        self.refuse(event.start_mark.line + 1, message)

    def build(self) -> tuple[Any, _Place]:
        try:
            self.next()
            if isinstance(self.next(), yaml.StreamEndEvent):
                return None, 1
            with uncollected():
                data, root = self.node(first := self.next(), (), first.start_mark.line + 1)
            self.next()
            if not isinstance(last := self.next(), yaml.StreamEndEvent):
                self.refuse_at(last, 'a second document starts here. Remove the "---".')
        except yaml.MarkedYAMLError as error:
            self.refuse_syntax(error)
        except yaml.reader.ReaderError as error:
            line = self.content.count(b"\n", 0, error.position) + 1
            self.refuse(line, "there is a control character here. Save the file as UTF-8 text.")
        except UnicodeDecodeError:  # from a tag such as !%C0%80
            self.refuse(1, "a tag is not valid YAML. Remove it.")
        return _unshared(data) if self.aliased else data, root

    def refuse_syntax(self, error: Any) -> NoReturn:
        mark, cause = error.problem_mark, error.problem
        # libyaml ends a last line that has no end, and then counts one more.
        line = mark.line + (mark.index < len(self.text) or self.text.endswith(("\n", "\r")))
        line, found = max(line, 1), self.text[mark.index : mark.index + 1]
        if "Unicode character escape" in cause or "incompatible YAML" in cause:
            self.refuse(line, "a directive or a \\ escape is not valid YAML. Remove it.")
        if "nesting depth" in cause:  # libyaml looks ahead, and has a limit of its own
            self.refuse(line, _TOO_DEEP)
        if found and cause.startswith("did not find"):
            cause = f"{cause.removeprefix('did not find ')}, but found {found!r}"
        cause = cause.replace("found character that", f"found character {found!r} that")
        if error.context_mark and error.context_mark.line + 1 < line:
            cause += f", {error.context} from line {error.context_mark.line + 1}"
        remedy = "Check the indentation, brackets and quotes"
        if found == "\t":
            remedy = "Use spaces, not tabs"
        elif "alphabetic or numeric" in cause:
            remedy = 'Quote a text that starts with "&" or "*". Name anchors with A-Z, 0-9, _ and -'
        elif (found == ":" and "flow" in str(error.context)) or "unexpected ':'" in cause:
            remedy = 'Check the commas and brackets, and quote a text that has a ":"'
        elif re.search("[\u2028\u2029]", self.text):
            remedy = "Remove the invisible separators of lines, U+2028 and U+2029"
        elif ":\N{NO-BREAK SPACE}" in self.text:
            remedy = 'Replace each no-break space after a ":" with an ordinary space'
        self.refuse(line, f"the syntax is wrong: {cause}. {remedy}.")

    def node(self, event: Any, key: Key, line: int) -> tuple[Any, _Place]:
        kind, anchor, before_bytes = type(event), event.anchor, self.size_bytes
        if kind is yaml.AliasEvent:
            return self.alias(event, key, line)
        if event.tag is not None and event.tag not in _PLAIN_TAGS:
            self.refuse_at(event, f"the tag {quoted(event.tag)} is not plain data. Remove it.")
        if anchor:
            self.anchors[anchor] = None
        found: tuple[Any, _Place]
        if kind is ScalarEvent:
            self.grow(event, len(event.value) + 1, len(key))
            is_text = event.tag == _TAG + "str" or (event.style and event.tag is None)
            found = event.value if is_text else resolve(event.value), line
        else:
            self.grow(event, 2, len(key) + 1)
            found = (self.mapping if kind is MappingStartEvent else self.sequence)(key, line)
        if anchor:
            self.anchors[anchor] = _Anchored(found[0], found[1], self.size_bytes - before_bytes)
        return found

    def grow(self, event: Any, size_bytes: int, depth: int) -> None:
        self.size_bytes += size_bytes
        if depth > MAX_DEPTH:
            self.refuse_at(event, _TOO_DEEP)
        if self.size_bytes > self.limit_bytes:
            self.refuse_at(
                event,
                f"the document is larger than {self.limit_bytes // MB} MB once its aliases are "
                "expanded. Use fewer aliases.",
            )

    def alias(self, event: Any, key: Key, line: int) -> tuple[Any, _Place]:
        if (name := event.anchor) not in self.anchors:
            self.refuse_at(event, f"the alias *{name} has no anchor. Write &{name} above it.")
        if (anchored := self.anchors[name]) is None:
            self.refuse_at(event, f"the alias *{name} is inside its own anchor. Move it out.")
        self.grow(event, anchored.size_bytes, len(key) + self.height(anchored.value))
        place = anchored.place
        return anchored.value, line if isinstance(place, int) else (line, place[1])

    def height(self, value: Any) -> int:
        if not isinstance(value, (dict, list)):
            return 0
        if id(value) not in self.aliased:
            items = value.values() if isinstance(value, dict) else value
            self.aliased[id(value)] = 1 + max(map(self.height, items), default=0), value
        return self.aliased[id(value)][0]

    # These two loops take a bare scalar without a call of `node`, which halves their time.

    def sequence(self, key: Key, start_line: int) -> tuple[list[Any], _Place]:
        items: list[Any] = []
        places: list[_Place] = []
        while (kind := type(event := self.next())) is not SequenceEndEvent:
            place = event.start_mark.line + 1
            if kind is ScalarEvent and not (event.anchor or event.tag):
                self.size_bytes += len(event.value) + 1
                item = event.value if event.style else resolve(event.value)
            else:
                item, place = self.node(event, (*key, len(items)), place)
            items.append(item)
            places.append(place)
        return items, (start_line, places)

    def mapping(self, key: Key, start_line: int) -> tuple[dict[str, Any], _Place]:
        own: dict[str, Any] = {}
        places: dict[str, _Place] = {}
        merges = []
        while (kind := type(named := self.next())) is not MappingEndEvent:
            if kind is not ScalarEvent:
                self.refuse_at(named, "a key is a list, a mapping or an alias. Write it as a name.")
            name, place = named.value, named.start_mark.line + 1
            if named.anchor or named.tag:
                self.node(named, key, place)
            else:
                self.size_bytes += len(name) + 1
            name, event = self.names.setdefault(name, name), self.next()
            if type(event) is ScalarEvent and not (event.anchor or event.tag):
                self.size_bytes += len(event.value) + 1
                value = event.value if event.style else resolve(event.value)
            else:
                value, place = self.node(event, (*key, name), place)
            if name == "<<" and not named.style:
                merges += self.merged(value, place)
            elif name not in own:
                own[name], places[name] = value, place
            else:
                self.faults.append(
                    f"{self.where(_line(place))}: {dotted((*key, name))} is repeated "
                    f"(first on line {_line(places[name])}). Keep one of them."
                )
        if merges:
            inherited: dict[str, Any] = {}
            for name, value, place in merges:
                inherited.setdefault(name, value)
                places.setdefault(name, place)
            own = inherited | own
        return own, (start_line, places)

    def merged(self, value: Any, place: Any) -> list[tuple[str, Any, _Place]]:
        sources = (
            list(zip(value, place[1], strict=True)) if type(value) is list else [(value, place)]
        )
        if not all(isinstance(source, dict) for source, _ in sources):
            self.refuse(_line(place), '"<<" merges only mappings. Write "<<: *name".')
        return [(name, each[name], at[1][name]) for each, at in sources for name in each]
