"""The report's map of stations and devices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.buildings import footprints
from edgelark.analysis.drawing.page import Plot, Section
from edgelark.analysis.formatting import counted, quantity
from edgelark.analysis.run.data import Ints, RunData
from edgelark.analysis.run.tracks import line_m, lone_points, places_m, with_joins
from edgelark.simcore.arrays import Floats

MOST_DEVICES = 20_000
MOST_LINKS = 1_000
MOST_TRACKS = 25
MOST_NAMES = 9
_AS_PIXELS = 1_000  # more marks than this are smaller as a picture than as shapes
_POINTS_AS_PIXELS = 10_000  # the same for the points of lines
_IN_KM_FROM_M = 20_000  # a wider map's labels in metres would run into each other
_SQUARES = 24  # across the map; moving devices' tasks are counted in each
_HEAT = ListedColormap(colormaps["magma_r"](np.linspace(0.1, 0.9, 40)))


def map_section(run: RunData) -> Section | None:
    # The map is of the ground, and a satellite's track would span the Earth.
    on_ground, stations = (
        ~run.is_in_orbit(run.devices),
        run.stations[~run.is_in_orbit(run.stations)],
    )
    satellites = len(run.stations) - len(stations) + int((~on_ground).sum())
    if on_ground.sum() + len(stations) < 2 or not on_ground.any():
        return None
    count = len(run.devices)  # codes past it are stations with tasks
    judged = np.bincount(run.device[run.judged], minlength=count)[:count]
    missed = np.bincount(run.device[run.missed], minlength=count)[:count]
    miss_rate = np.where(judged > 0, missed / judged.clip(1), np.nan)
    devices = run.devices.assign(miss_rate=miss_rate, shade=run.device_group)[on_ground]
    # A fixed shuffle, so that no group hides another by being drawn last.
    devices = devices.sample(min(len(devices), MOST_DEVICES), random_state=0)
    measure = "miss_rate" if missed.any() else "aoi_mean_s"
    coloured = bool(devices[measure].notna().any())
    tracks = with_joins(run.frame("tracks"))
    grounded = run.devices[on_ground]
    tracks = tracks[tracks["device"].isin([*grounded["device"], *stations["station"]])]
    (x_m, y_m), aspect = _extent_m(grounded, stations, tracks)
    figure, axes = style.new_figure(1, 1 + coloured, 1.2 + 3.7 * aspect)
    caption = "Positions at time 0."
    if satellites:
        caption += f" The map leaves out {counted(satellites, 'satellite')}."
    if len(devices) < len(grounded):
        caption += f" A random {len(devices):,} of the devices are shown."
    if len(tracks):
        caption += _draw_tracks(axes[0], tracks, devices)
    elif len(devices) <= MOST_LINKS and len(stations):
        _draw_links(axes[0], devices, stations)
        caption += " A line joins each device to its serving station."
    if len(run.stations) and (len(tracks) or satellites):
        caption += f" The run had {counted(run.summary['handovers'], 'handover')}."
    entries = _draw_groups(axes[0], devices, run.group_names[: run.device_group.max() + 1])
    if len(flights := tracks[tracks["device"].isin(stations["station"])]):
        entries += _draw_flights(axes[0], flights)
    if len(tracks) and not tracks["joined"][tracks.duplicated("device")].all():
        caption += " A path is left out where it is not known, and small dots are samples of it."
    if coloured:
        marks, words = _measured_places(run, devices, tracks, measure, np.ptp(x_m) / _SQUARES)
        _draw_measure(figure, axes[1], marks, measure)
        caption += words
        _draw_stations(axes[1], stations, style.GREY)  # black would read as a high value
    entries += _draw_stations(axes[0], stations, style.INK)
    if run.result.has_table("buildings") and len(corners := run.frame("buildings")):
        entries += _draw_buildings(list(axes), corners)
    for panel in axes:
        panel.grid(False)
        panel.set(xlabel="x (m)", ylabel="y (m)", xlim=x_m, ylim=y_m, aspect="equal")
        if np.ptp(x_m) > _IN_KM_FROM_M:
            panel.set(xlabel="x (km)", ylabel="y (km)")
            for axis in panel.xaxis, panel.yaxis:
                axis.set_major_formatter(lambda value_m, _: f"{value_m / 1e3:,g}")
    figure.set_layout_engine("compressed")  # the usual one cuts off the titles of square axes
    _name_stations(axes[0], stations)
    style.legend(figure, entries)
    title = "Stations and devices" if len(stations) else "Devices"
    return Section("Map", [Plot("map", figure, title, caption)])


def _extent_m(*tables: pd.DataFrame) -> tuple[Floats, float]:
    """Return the limits of x and y, widened to a shape that suits a page, and height over width."""
    places = np.vstack([nodes[["x_m", "y_m"]].to_numpy(float) for nodes in tables])
    low_m, high_m = places.min(axis=0), places.max(axis=0)
    width_m = 1.1 * max(*(high_m - low_m), 1.0)
    aspect = float(np.clip((high_m - low_m)[1] / width_m + 0.1, 0.45, 1))
    half_m = np.array([width_m, aspect * width_m]) / 2
    middle_m = (low_m + high_m) / 2
    return np.column_stack([middle_m - half_m, middle_m + half_m]), aspect


def _area(marks: int) -> float:
    return float(np.clip(6500 / max(marks, 1), 2.5, 36))


def _draw_buildings(panels: list[Axes], corners: pd.DataFrame) -> list[tuple[Artist, str]]:
    path, is_many = footprints(corners), len(corners) > _POINTS_AS_PIXELS
    for axes in panels:
        axes.add_artist(PathPatch(path, color=style.FAINT, lw=0, zorder=0, rasterized=is_many))
    return style.swatches({"Building": style.FAINT})


def _draw_links(axes: Axes, devices: pd.DataFrame, stations: pd.DataFrame) -> None:
    ends = devices.dropna(subset="station").merge(stations, on="station", suffixes=("", "_to"))
    lines = ends[["x_m", "y_m", "x_m_to", "y_m_to"]].to_numpy(float).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(lines), colors="#ccd2d9", linewidths=0.5, zorder=1))


def _draw_path(axes: Axes, track: pd.DataFrame, **look: Any) -> Line2D:
    if len(samples := lone_points(track)):
        axes.plot(samples["x_m"], samples["y_m"], ".", markersize=2, **look)
    return axes.plot(*line_m(track).T, **look)[0]


def _draw_tracks(axes: Axes, tracks: pd.DataFrame, devices: pd.DataFrame) -> str:
    shades = devices.set_index("device")["shade"]
    paths = [
        (name, path) for name, path in tracks.groupby("device", sort=False) if name in shades.index
    ]
    paths = paths[:: -(-len(paths) // MOST_TRACKS) or 1]
    for name, path in paths:
        look = {"color": style.colour(shades[name]), "alpha": 0.5, "zorder": 1}
        _draw_path(axes, path, linewidth=0.6, rasterized=len(tracks) > _POINTS_AS_PIXELS, **look)
    return f" Thin lines show the paths of {counted(len(paths), 'moving device')}." * bool(paths)


def _draw_flights(axes: Axes, tracks: pd.DataFrame) -> list[tuple[Artist, str]]:
    """Draw the paths of stations, with a cross where each ends."""
    paths = [path for _, path in tracks.groupby("device", sort=False, observed=True)]
    for path in paths[:: -(-len(paths) // MOST_TRACKS)]:
        look = {"color": style.INK, "alpha": 0.6, "rasterized": len(tracks) > _POINTS_AS_PIXELS}
        line = _draw_path(axes, path, linewidth=0.9, **look)
        line.set(marker="x", markevery=[-1], zorder=1.5)
    return [(Line2D([], [], color=style.INK, linewidth=0.9, marker="x"), "Station's path and end")]


def _draw_groups(axes: Axes, devices: pd.DataFrame, names: list[str]) -> list[tuple[Artist, str]]:
    last = len(style.PALETTE) - 1
    axes.scatter(
        devices["x_m"],
        devices["y_m"],
        _area(len(devices)),
        devices["shade"].clip(upper=last),
        cmap=ListedColormap(style.PALETTE),
        vmin=-0.5,
        vmax=last + 0.5,
        alpha=0.55 if len(devices) > _AS_PIXELS else 0.9,
        linewidths=0,
        rasterized=len(devices) > _AS_PIXELS,
        zorder=2,
    )
    axes.set_title("Devices by group")
    if len(names) > last + 1:
        names = [*names[:last], "Other groups"]
    return [
        (Line2D([], [], linestyle="", marker="o", color=style.colour(place)), name)
        for place, name in enumerate(names)
    ]


def _measured_places(
    run: RunData, devices: pd.DataFrame, tracks: pd.DataFrame, measure: str, square_m: float
) -> tuple[pd.DataFrame, str]:
    """Return the marks of a measure, and what the caption must say of them."""
    # Only some members of a large group are tracked.
    groups = run.devices["group"][run.devices["device"].isin(tracks["device"])]
    moves = devices["group"].isin(groups)
    if not moves.any():
        return devices, ""
    if measure != "miss_rate":
        return devices, " A moving device's mean age is that of its whole path."
    is_moving = np.isin(run.device, np.flatnonzero(run.devices["group"].isin(groups)))
    tasks = _located_tasks(run, np.flatnonzero(run.judged & is_moving), tracks)
    squares = tasks.groupby([tasks["x_m"] // square_m, tasks["y_m"] // square_m]).mean()
    words = (
        " On the right, the tasks of moving devices count where the device was when they ended or "
        f"fell due, with a dot for each square of {quantity(square_m, 'm')}."
    )
    if unknown := int(tasks["miss_rate"][tasks["x_m"].isna()].sum()):
        words += f" The stored tracks give no place for {unknown:,} of their"
        words += f" {int(tasks['miss_rate'].sum()):,} misses, which are left out."
    marks = pd.concat([devices[~moves], squares.assign(is_place=True)], ignore_index=True)
    return marks, words


def _located_tasks(run: RunData, rows: Ints, tracks: pd.DataFrame) -> pd.DataFrame:
    """Return `x_m` and `y_m` of some tasks, and a `miss_rate` of 1 or 0."""
    times_s = np.fmin(run.end_s[rows], run.due_s[rows])
    found_m = np.full((len(rows), 2), np.nan)
    by_code = pd.Series(times_s).groupby(run.device[rows]).indices
    codes = {name: code for code, name in enumerate(run.devices["device"])}
    for name, track in tracks.groupby("device", observed=True):
        if (own := by_code.get(codes.get(name))) is not None:
            found_m[own] = places_m(track, times_s[own])
    return pd.DataFrame(found_m, columns=["x_m", "y_m"]).assign(miss_rate=1.0 * run.missed[rows])


def _draw_measure(figure: Figure, axes: Axes, devices: pd.DataFrame, measure: str) -> None:
    devices = devices.dropna(subset=measure).sort_values(measure)  # the worst on top
    dots = axes.scatter(
        devices["x_m"],
        devices["y_m"],
        _area(len(devices)),
        devices[measure],
        cmap=_HEAT,
        vmin=0,
        vmax=devices[measure].to_numpy().max(initial=0) or 1,
        linewidths=0,
        rasterized=len(devices) > _AS_PIXELS,
    )
    bar = figure.colorbar(dots, cax=axes.inset_axes((1.025, 0, 0.035, 1)))
    if bar.solids:
        bar.solids.set(edgecolor="face", linewidth=0.4)  # or seams show between the colours
    bar.ax.spines[:].set_visible(False)
    if measure == "miss_rate":
        mark = "place" if "is_place" in devices else "device"
        axes.set_title(f"Deadline miss rate of each {mark}")
        style.percent_axis(bar.ax.yaxis, "")
    else:
        axes.set_title("Mean age of each device")
        style.unit_axis(bar.ax.yaxis, "Age", "s")


def _draw_stations(axes: Axes, stations: pd.DataFrame, ink: str) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    area = float(np.clip(4500 / max(len(stations), 1), 18, 90))
    for has_server, name in (True, "Station with a server"), (False, "Station, no server"):
        own = stations[stations["has_server"] == has_server]
        if len(own):
            fill, edge = (ink, "white") if has_server else ("white", ink)
            dots = axes.scatter(own["x_m"], own["y_m"], area, fill, marker="^", zorder=3)
            dots.set(edgecolor=edge, linewidth=0.5, rasterized=len(own) > _AS_PIXELS)
            key = Line2D([], [], linestyle="", marker="^", ms=7, mfc=fill, mec=ink)
            entries.append((key, name))
    if len(failed := stations[stations["down_s"] > 0]):
        axes.scatter(failed["x_m"], failed["y_m"], 3 * area, "none", edgecolors=style.RED, zorder=3)
        entries.append(
            (
                Line2D([], [], linestyle="", marker="o", ms=9, mfc="none", mec=style.RED),
                "Was down or off" if failed["off_s"].any() else "Had an outage",
            )
        )
    return entries


def _name_stations(axes: Axes, stations: pd.DataFrame) -> None:
    if len(stations) > MOST_NAMES:
        return
    box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
    places = stations[["station", "x_m", "y_m"]].sort_values(["y_m", "x_m"])
    is_row = len(places) > 4 and np.ptp(places["y_m"]) < np.ptp(places["x_m"]) / 20
    for turn, (name, x_m, y_m) in enumerate(places.itertuples(index=False)):
        offset = (0, -16 if is_row and turn % 2 else 8)  # in a row, neighbours would overlap
        text = axes.annotate(style.label(name, 18), (x_m, y_m), offset, textcoords="offset points")
        text.set(ha="center", fontsize=9, bbox=box, in_layout=False)
