"""The tracks of a GPX file, through gpxpy."""

from collections import Counter
from pathlib import Path

from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.positions import DEGREES, Positions, positions_of
from edgelark.simcore.inputs.table import MAX_BYTES, Column, Labels, Table, tidied
from edgelark.simcore.inputs.times import Times, times_of


def read_tracks(path: Path) -> tuple[Times, Labels, Positions]:
    """A track goes by its name, with its number from 1 if that is missing or repeats."""
    import gpxpy

    table = Table(path, b"", ",", ["time", "track", "lat", "lon"], 1)
    text = read_unpacked(path, MAX_BYTES).decode("utf-8-sig", errors="replace")
    if "<!ENTITY" in text:
        table.refuse(1, "XML entities are not read. Write their text in place.")
    try:
        tracks = gpxpy.parse(text.lstrip()).tracks
    except (gpxpy.gpx.GPXException, ValueError) as error:
        table.refuse(1, f"this is not valid GPX: {quoted(str(error))}. Export it again.")
    names = [tidied(track.name or "").replace("\N{REPLACEMENT CHARACTER}", "?") for track in tracks]
    counts, rows = Counter(map(str.casefold, names)), list[tuple[str, ...]]()
    for number, (track, name) in enumerate(zip(tracks, names, strict=True), 1):
        label = name if name and counts[name.casefold()] == 1 else f"{name} {number}".strip()
        for count, point in enumerate(track.walk(only_points=True), 1):
            if point.time is None:
                problem = f"point {count} of track {number} has no time that can be read."
                table.refuse(1, f"{problem} Use a recorded track, not a planned one.")
            stamp = point.time.isoformat() + "Z" * (point.time.tzinfo is None)  # GPX is in UTC
            rows.append((stamp, label, repr(point.latitude), repr(point.longitude)))
    if not rows:
        table.refuse(1, "the file has no track point. Use a recorded track, not a planned route.")
    cells = zip(table.header, zip(*rows, strict=True), strict=True)
    clock, nodes, *axes = (Column(table, name, list(own), [1] * len(rows)) for name, own in cells)
    return times_of(clock, None, None), nodes.labels(), positions_of(axes, DEGREES, Layout())
