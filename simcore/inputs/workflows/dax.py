"""Pegasus DAX 2.1 and 3.x."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from edgelark.simcore.inputs.held import FOR_OTHER_GRAPHS
from edgelark.simcore.inputs.workflows.subtasks import Subtasks

_SUBTASK_TAGS = ("job", "dag", "dax")  # the last two stand for a workflow within


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["_Element"] = field(default_factory=list)
    text: str = ""

    def within(self, *tags: str) -> Iterator["_Element"]:
        return (child for child in self.children if child.tag in tags)

    def stated(self, key: str) -> str | None:
        """Return an attribute, or else the profile or metadata that 3.x has in its place."""
        entries = self.within("profile", "metadata")
        texts = (each.text for each in entries if each.attributes.get("key") == key)
        return self.attributes[key] if key in self.attributes else next(texts, None)


def read_dax(path: Path, text: str) -> Subtasks:
    return _Reader(path).read(text)


class _Reader:
    """Holds one element under the root at a time."""

    def __init__(self, path: Path) -> None:
        self.subtasks = Subtasks(path)
        self.parser = expat.ParserCreate()
        self.open: list[_Element] = []

    def read(self, text: str) -> Subtasks:
        parser = self.parser
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler, parser.buffer_text = self.add_text, True
        # Entities can be declared only in a DOCTYPE, so none is ever expanded.
        parser.StartDoctypeDeclHandler = lambda *_: self.subtasks.refuse(
            parser.CurrentLineNumber, "a DAX has no DOCTYPE, and no entity is expanded. Remove it."
        )
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            message = f"the XML is broken or cut short ({error}). Save it again."
            self.subtasks.refuse(parser.CurrentLineNumber, message)
        return self.subtasks

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        element = _Element(tag.rpartition(":")[2], attributes, self.parser.CurrentLineNumber)
        if not self.open and element.tag != "adag":
            message = f"the root is not <adag>, so this is no Pegasus DAX. {FOR_OTHER_GRAPHS}"
            self.subtasks.refuse(element.line, message)
        if len(self.open) > 1:
            self.open[-1].children.append(element)
        self.open.append(element)

    def add_text(self, text: str) -> None:
        if self.open[-1].tag in ("profile", "metadata"):
            self.open[-1].text += text

    def end(self, _tag: str) -> None:
        subtasks, element = self.subtasks, self.open.pop()
        if len(self.open) != 1:
            return
        if element.tag in _SUBTASK_TAGS:
            self.add_subtask(element)
        elif element.tag == "child":
            for parent in element.within("parent"):
                subtasks.link(self.needed(parent, "ref"), self.needed(element, "ref"), parent.line)
        elif element.tag == "file":
            subtasks.size_bits(self.needed(element, "name"), element.stated("size"), element.line)

    def add_subtask(self, element: _Element) -> None:
        subtasks = self.subtasks
        subtask = subtasks.add(self.needed(element, "id"), element.line)
        if (runtime := element.stated("runtime")) is not None:
            subtask.runtime_s = subtasks.amount(runtime, "runtime", subtask.name, element.line)
        for use in element.within("uses"):
            given = use.attributes
            file = self.needed(use, "file" if "file" in given else "name")
            if given.get("type") != "executable" and given.get("executable") != "true":
                subtasks.use(subtask, file, given.get("link"), use.stated("size"), use.line)

    def needed(self, element: _Element, key: str) -> str:
        if key not in element.attributes:
            self.subtasks.refuse(element.line, f'this <{element.tag}> has no "{key}". Add it.')
        return element.attributes[key].strip()
