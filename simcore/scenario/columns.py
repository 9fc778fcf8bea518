"""Schema: a data file, with the keys that say how to read its table."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.movement import ONE_NODE
from edgelark.simcore.inputs.positions import DEGREES, METRES
from edgelark.simcore.scenario.spec import EXISTING_FILE, Spec, fault


def _parse_header(raw: Any) -> str:
    if isinstance(raw, bool) or not isinstance(raw, str | int) or raw in ("", 0):
        raise ValueError("must be a column's header, or its number from 1.")
    return str(raw)


_Header = Annotated[str | None, PlainValidator(_parse_header)]


class Columns(Spec):
    time: _Header = None
    """The column of times."""
    node: Annotated[
        str | bool | None, PlainValidator(lambda raw: raw is not False and _parse_header(raw))
    ] = None
    """The column that says whose row it is, or `false` if the file is one node's track."""
    x: _Header = None
    """The column of x, in metres."""
    y: _Header = None
    """The column of y, in metres."""
    latitude: _Header = None
    """The column of latitudes, in decimal degrees."""
    longitude: _Header = None
    """The column of longitudes, in decimal degrees."""
    name: _Header = None
    """The column of the members' labels."""
    ghi: _Header = None
    """The column of global horizontal irradiance."""

    def faults(self) -> Iterator[Fault]:
        if (self.x or self.y) and (self.latitude or self.longitude):
            yield fault("", "gives both metres and degrees. Keep one pair.")


class TimeSpelling(Spec):
    unit: str | None = None
    """The unit of times that are numbers."""
    format: str | None = None
    """The spelling of dates, in the codes of Python's `strptime`."""


class DataFile(Spec):
    file: Annotated[Path, EXISTING_FILE]
    """The file to read."""
    columns: Columns | None = None
    """The headers of a table to use in place of the usual ones, or the columns' numbers from 1."""
    skip_empty: bool | None = None
    """Whether to leave out a row with an empty cell in a column that is used. Default: `false`."""

    def layout(self, time: TimeSpelling | None = None) -> Layout:
        given = self.columns.plain() if self.columns else {}
        return Layout(
            tuple((role, name or ONE_NODE) for role, name in given.items()),
            bool(self.skip_empty),
            time.unit if time else None,
            time.format if time else None,
        )

    def unused(self, keys: str, roles: tuple[str, ...], what: str) -> Iterator[Fault]:
        """Refuse `keys`, and columns other than `roles`, which mean nothing in such a file."""
        columns = (role for role, _ in self.layout().columns if role not in roles)
        found = list(filter(self.changed, keys.split())) or [f"columns.{role}" for role in columns]
        return (fault(key, f"has no effect on {what}. Remove it.") for key in found)


POSITION_ROLES = (*METRES, *DEGREES)
