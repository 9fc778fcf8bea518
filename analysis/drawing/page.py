"""Self-contained HTML pages, made of sections of text, tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import jinja2
from matplotlib.figure import Figure

from edgelark.analysis.drawing.panels import Pictures, pictures
from edgelark.analysis.drawing.style import WIDTH_IN
from edgelark.simcore.storage.folder import replaced
from edgelark.simcore.storage.ownership import require_own_page

MOST_ROWS = 60
_KINDS = {"page.html": "report", "timeline.html": "timeline"}


@dataclass(frozen=True)
class Plot:
    """A figure. `name` is its key in `Result.figures()`; `title` also serves screen readers.

    A figure without axes cannot be drawn narrower. It scrolls on a phone, unless `for_phone` has
    another layout of it.
    """

    kind: ClassVar[str] = "plot"
    name: str
    figure: Figure
    title: str
    caption: str
    for_phone: Figure | None = None

    @property
    def narrow(self) -> bool:
        return self.figure.get_figwidth() < 0.7 * WIDTH_IN

    def pictures(self) -> Pictures:
        return pictures(self.figure, self.for_phone)


class Marked(NamedTuple):
    """A number in a table, with a line under it. `look` only stresses what the text says."""

    text: str
    look: Literal["plain", "strong", "better", "worse"]
    detail: str = ""


class Command(str):
    """A command in a table, whose lines break only between its words."""

    is_command = True


@dataclass(frozen=True)
class Table:
    """Cells of text. The first `text_columns` align left and the rest, being numbers, right.

    A row of one cell, in a wider table, is a heading for the rows below it.
    """

    kind: ClassVar[str] = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]
    caption: str = ""
    text_columns: int = 1
    most_rows: int = MOST_ROWS


@dataclass(frozen=True)
class Facts:
    """Terms, each with a description."""

    kind: ClassVar[str] = "facts"
    entries: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Listing:
    """Preformatted text, folded away under its title."""

    kind: ClassVar[str] = "listing"
    title: str
    text: str


@dataclass(frozen=True)
class Case:
    """An example under its title, with a command that shows more of it."""

    kind: ClassVar[str] = "case"
    title: str
    text: str
    command: str = ""


Block = str | Plot | Table | Facts | Listing | Case  # a string is a paragraph


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def write_page(path: Path, template: str = "page.html", **content: Any) -> Path:
    """Render a template and put it at `path` whole or not at all. All text is escaped.

    `page.html` takes `kind`, `title`, `about` (phrases), `warnings`, `headlines`, `sections`
    and `footer`.
    """
    require_own_page(path, _KINDS[template])
    html = render_page(template, **content)
    with replaced(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    return path


def render_page(template: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(content)
