"""Tracks, and the map that is drawn from them."""

import numpy as np
import pytest

import edgelark
from edgelark.analysis.drawing.maps import Extent
from edgelark.analysis.report.sections.map import map_section
from edgelark.analysis.run.data import RunData
from edgelark.analysis.run.tracks import line_m, places_m, with_joins
from edgelark.simcore.kernel.mobility.track import Track

CORNERS_M = [(0, 0), (100, 0), (100, 100), (0, 100)]


def circling(folder, laps, **station):
    """A drone flies round a square of 100 m in 40 s, which is 10 m in each update."""
    rows = (f"{10 * n},{x},{y}" for n, (x, y) in enumerate([*CORNERS_M * laps, (0, 0)]))
    (folder / "laps.csv").write_text("\n".join(["time,x,y", *rows]))
    mobility = {"model": "file", "format": "csv", "file": str(folder / "laps.csv"), "update": "1 s"}
    return edgelark.run(
        {
            "duration": f"{40 * laps} s",
            "radio": {"model": "fixed", "rate": "1 Mbit/s"},
            "stations": {"drone": {"mobility": mobility, **station}},
            "devices": {"d": {"position": ["50 m", "50 m"], "tasks": _tasks(["1 s"])}},
        }
    )


def _tasks(times, **keys):
    return {"arrivals": {"model": "list", "times": times}, "size": "1 kbit", **keys}


def furthest_from_square_m(points_m):
    middles_m = (points_m[1:] + points_m[:-1]) / 2
    return np.nanmax(50 - np.abs(middles_m - 50).max(axis=1), initial=0)


def driving(count, update, **keys):
    """Cars go east at 10 m/s. A task takes 1 s, or 3 s if it is the one at 80 s, and has 2 s."""
    tasks = _tasks(["10 s", "80 s"], cycles={"sequence": [1e9, 3e9]}, deadline="2 s")
    car = {"count": count, "position": [0, 0], "cpu": {"frequency": "1 GHz"}, "tasks": tasks}
    car["mobility"] = {"model": "linear", "velocity": ["10 m/s", "0 m/s"], "update": update}
    return edgelark.run({"duration": "100 s", "agent": "local", "devices": {"car": car}, **keys})


def test_a_long_flight_is_drawn_as_it_was_flown(tmp_path):
    """The even samples are 30 s apart, so lines between them would cross the square."""
    result = circling(tmp_path, 150)
    (flight,) = map_section(RunData(result)).blocks[0].figure.axes[0].lines
    points_m = flight.get_xydata()
    assert furthest_from_square_m(points_m) < 0.2
    assert np.nansum(np.hypot(*np.diff(points_m, axis=0).T)) == pytest.approx(150 * 400, rel=0.001)
    assert len(result.tracks) <= 201 + 4 * 150 + 1


def test_samples_that_are_far_apart_are_not_joined(tmp_path):
    """Release 0.2 stored only the even samples."""
    tracks = circling(tmp_path, 150).tracks.query("time_s % 30 == 0").drop(columns="joined")
    tracks = with_joins(tracks)
    assert furthest_from_square_m(line_m(tracks)) == 0
    found_m = places_m(tracks, np.array([30.0, 45.0]))
    assert found_m[0] == pytest.approx([0, 100]) and np.isnan(found_m[1]).all()


def test_no_path_is_drawn_while_a_node_is_away(tmp_path):
    tracks = circling(tmp_path, 1, outages=[{"start": "12 s", "duration": "6 s"}]).tracks
    found_m = places_m(tracks, np.array([5.0, 15.1, 25.0]))
    assert found_m[[0, 2]].ravel() == pytest.approx([50, 0, 50, 100]) and np.isnan(found_m[1]).all()


def test_a_track_stops_growing_at_its_limit():
    sampler = edgelark.Simulation("station-failure")._run.sampler
    station = next(iter(sampler.world.stations.values()))
    track = Track(station, sampler.world.positions, 5)
    for second in range(100):
        sampler.world.positions.x_m[station.row] = float(second % 2)
        track.update(float(second))
    assert len(track.turns) == 3 * 6  # and the point at which it stopped
    assert list(track.gap_edges_s) == [6.0]


def test_a_moving_devices_misses_are_drawn_where_it_was():
    """The task that is on time ends at 11 s, and the other falls due at 82 s."""
    dots = map_section(RunData(driving(2, "100 ms"))).blocks[0].figure.axes[1].collections[0]
    assert dots.get_array().tolist() == [0, 1]
    assert dots.get_offsets().ravel().tolist() == pytest.approx([110, 0, 820, 0], abs=1.5)


def test_the_map_counts_the_misses_of_devices_that_have_no_track():
    """Of 502 cars, every other one is tracked."""
    result = driving(502, "10 s")
    assert "no place for 251 of their 502 misses" in map_section(RunData(result)).blocks[0].caption


def test_a_road_is_stretched_across_and_a_square_is_not():
    """Of the round factors, 20 is the largest that keeps 35 m within 30% of 3 km."""
    road_m = np.array([[0.0, 5], [3000, 40]])
    assert Extent.around(road_m).stretch.tolist() == [1, 20]
    assert Extent.around(road_m[:, ::-1]).stretch.tolist() == [20, 1]
    assert Extent.around(np.array(CORNERS_M, float)).stretch.tolist() == [1, 1]


@pytest.mark.parametrize("scenario", ["road", "street", "campus"])
def test_names_stay_within_the_axes_and_off_the_devices(scenario):
    result = edgelark.run(scenario, overrides={"duration": "1 s", "warmup": "0 s"})
    figure = map_section(RunData(result)).blocks[0].figure
    figure.draw_without_rendering()
    axes = figure.axes[0]
    devices = axes.transData.transform(result.devices[["x_m", "y_m"]].to_numpy(float))
    assert len(axes.texts) == len(result.stations)
    for name in axes.texts:
        box = name.get_bbox_patch().get_window_extent()
        assert axes.bbox.count_contains(box.corners()) == 4
        assert box.count_contains(devices) == 0


def test_the_map_says_how_far_from_a_station_the_misses_were():
    """The tasks end at 11 s and fall due at 82 s, which is 110 m and 820 m from the station."""
    station = {"stations": {"mast": {"position": [0, 0]}}}
    result = driving(2, "10 ms", radio={"model": "fixed", "rate": "1 Mbit/s"}, **station)
    caption = " ".join(map_section(RunData(result)).blocks[0].caption.split())
    assert "820 m for their misses, and 110 m for their other" in caption


@pytest.mark.parametrize("present", ["traced", "always"])
def test_the_caption_says_that_a_device_was_not_yet_there_at_time_0(tmp_path, present):
    (tmp_path / "m.csv").write_text("time,node,x,y\n2,a,0,0\n4,a,9,0\n0,b,0,0\n5,b,5,5\n")
    path = {"model": "file", "format": "csv", "file": str(tmp_path / "m.csv"), "present": present}
    car = {"mobility": path, "cpu": {"frequency": "1 GHz"}, "tasks": _tasks(["3 s"], cycles=1e6)}
    result = edgelark.run({"duration": "5 s", "devices": {"car": car}})
    caption = map_section(RunData(result)).blocks[0].caption
    assert ("shown where it enters" in caption) == (present == "traced")
