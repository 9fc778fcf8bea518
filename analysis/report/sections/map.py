"""The report's map of stations and devices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from edgelark.analysis.drawing import maps, style
from edgelark.analysis.drawing.map_names import name_stations
from edgelark.analysis.drawing.maps import POINTS_AS_PIXELS, Entries, Extent, places_of
from edgelark.analysis.drawing.page import Plot, Section
from edgelark.analysis.formatting import counted, quantity
from edgelark.analysis.run.data import Ints, RunData
from edgelark.analysis.run.tracks import line_m, lone_points, places_m, with_joins

MOST_DEVICES = 20_000
MOST_TRACKS = 25
_NARROWEST_PT = 205  # of a map in a page, beside its labels and the colour bar
_CELLS = 24  # across the map; moving devices' tasks are counted in each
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
    extent = Extent.around(places_of(grounded, stations, tracks))
    figure, axes = style.new_figure(1, 1 + coloured, 1.35 + 3.7 * extent.shape)
    caption = "Positions at time 0."
    if (run.frame("flows")["enters_s"] > 0).any():
        caption += " A device that comes later is shown where it enters."
    if satellites:
        caption += f" The map leaves out {counted(satellites, 'satellite')}."
    if len(devices) < len(grounded):
        caption += f" A random {len(devices):,} of the devices are shown."
    if len(tracks):
        caption += _draw_tracks(axes[0], tracks, devices)
    elif len(devices) <= maps.MOST_LINKS and len(stations):
        _draw_links(axes[0], devices, stations)
        caption += " A line joins each device to its serving station."
    if len(run.stations) and (len(tracks) or satellites):
        caption += f" The run had {counted(run.summary['handovers'], 'handover')}."
    names = run.group_names[: run.device_group.max() + 1]
    _, entries = maps.draw_devices(axes[0], places_of(devices), devices["shade"], names)
    axes[0].set_title("Devices by group")
    if len(flights := tracks[tracks["device"].isin(stations["station"])]):
        entries += _draw_flights(axes[0], flights)
    if len(tracks) and not tracks["joined"][tracks.duplicated("device")].all():
        caption += " A path is left out where it is not known, and small dots are samples of it."
    if coloured:
        marks, words = _measured_places(run, devices, tracks, measure, extent)
        _draw_measure(figure, axes[1], marks, measure)
        caption += words
        _draw_stations(axes[1], stations, len(marks), style.GREY)  # black reads as a high value
    entries += _draw_stations(axes[0], stations, len(devices), style.INK)
    corners = run.frame("buildings") if run.result.has_table("buildings") else pd.DataFrame()
    for panel in axes:
        buildings = maps.draw_buildings(panel, corners)
        extent.apply(panel)
    figure.set_layout_engine("compressed")  # the usual one cuts off the titles of square axes
    named = list(stations["station"])
    name_stations(axes[0], extent, _NARROWEST_PT, named, places_of(stations), places_of(devices))
    style.legend(figure, entries + buildings)
    title = "Stations and devices" if len(stations) else "Devices"
    return Section("Map", [Plot("map", figure, title, caption)])


def _draw_links(axes: Axes, devices: pd.DataFrame, stations: pd.DataFrame) -> None:
    ends = devices.dropna(subset="station").merge(stations, on="station", suffixes=("", "_to"))
    lines = ends[["x_m", "y_m", "x_m_to", "y_m_to"]].to_numpy(float).reshape(-1, 2, 2)
    axes.add_collection(
        LineCollection(list(lines), colors=maps.LINK_COLOUR, linewidths=0.5, zorder=1)
    )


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
        _draw_path(axes, path, linewidth=0.6, rasterized=len(tracks) > POINTS_AS_PIXELS, **look)
    return f" Thin lines show the paths of {counted(len(paths), 'moving device')}." * bool(paths)


def _draw_flights(axes: Axes, tracks: pd.DataFrame) -> Entries:
    """Draw the paths of stations, with a cross where each ends."""
    paths = [path for _, path in tracks.groupby("device", sort=False, observed=True)]
    for path in paths[:: -(-len(paths) // MOST_TRACKS)]:
        look = {"color": style.INK, "alpha": 0.6, "rasterized": len(tracks) > POINTS_AS_PIXELS}
        line = _draw_path(axes, path, linewidth=0.9, **look)
        line.set(marker="x", markevery=[-1], zorder=1.5)
    return [(Line2D([], [], color=style.INK, linewidth=0.9, marker="x"), "Station's path and end")]


def _measured_places(
    run: RunData, devices: pd.DataFrame, tracks: pd.DataFrame, measure: str, extent: Extent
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
    cell_m = extent.size_m[0] * extent.stretch[0] / _CELLS / extent.stretch
    cells = tasks.groupby([tasks["x_m"] // cell_m[0], tasks["y_m"] // cell_m[1]]).mean()
    words = (
        " In the miss rates, the tasks of moving devices count where the device was when they ended"
        f" or fell due, with a dot for each {' by '.join(quantity(m, 'm') for m in cell_m)}."
    )
    words += _distances(run, tasks.dropna(), tracks)
    if unknown := int(tasks["miss_rate"][tasks["x_m"].isna()].sum()):
        words += f" The stored tracks give no place for {unknown:,} of their"
        words += f" {int(tasks['miss_rate'].sum()):,} misses, which are left out."
    marks = pd.concat([devices[~moves], cells.assign(is_place=True)], ignore_index=True)
    return marks, words


def _distances(run: RunData, tasks: pd.DataFrame, tracks: pd.DataFrame) -> str:
    """Say how far from a station the misses were, if stations stand still."""
    stations, missed = run.stations, tasks["miss_rate"].to_numpy() > 0
    moves = run.is_in_orbit(stations) | stations["station"].isin(tracks["device"])
    if not len(stations) or moves.any() or missed.all() or not missed.any():
        return ""
    from scipy.spatial import KDTree

    distances_m, _ = KDTree(places_of(stations)).query(places_of(tasks))
    far, near = (quantity(np.median(distances_m[own]), "m") for own in (missed, ~missed))
    return (
        f" The median distance to the nearest station was {far} for their misses, and {near} for"
        " their other tasks."
    )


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
    dots = maps.draw_dots(axes, places_of(devices), devices[measure])
    dots.set(cmap=_HEAT, clim=(0, devices[measure].to_numpy().max(initial=0) or 1))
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


def _draw_stations(axes: Axes, stations: pd.DataFrame, devices: int, ink: str) -> Entries:
    _, entries = maps.draw_stations(axes, places_of(stations), stations["has_server"], devices, ink)
    if len(failed := stations[stations["down_s"] > 0]):
        area = 3 * maps.station_area(len(stations))
        axes.scatter(failed["x_m"], failed["y_m"], area, "none", edgecolors=style.RED, zorder=3)
        name = "Was down or off" if failed["off_s"].any() else "Had an outage"
        entries.append((maps.key("o", style.RED, 9, "none"), name))
    return entries
