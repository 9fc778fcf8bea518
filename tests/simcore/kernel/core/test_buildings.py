"""Buildings: the geometry, the losses that follow it, steering, and files."""

import json
import math

import numpy as np
import pytest

import edgelark
from edgelark import Move, Simulation
from edgelark.simcore.errors import InputError
from edgelark.simcore.kernel.core.buildings import Buildings
from tests.simcore.kernel.radio.test_path_loss import LOG_DISTANCE, site
from tests.simcore.kernel.radio.test_vehicles import ON_UPLINK, OWN_BAND, cars
from tests.support.build import Script


def ring(west, south, east, north):
    corners = [(west, south), (east, south), (east, north), (west, north)]
    return [[float(x), float(y)] for x, y in corners]


def points(*corners):
    return [[f"{x} m", f"{y} m"] for x, y in corners]


def house(*corners, height_m=5):
    return {"corners": points(*corners), "height": f"{height_m} m"}


BOX = [[ring(0, 0, 10, 10)]]
COURTYARD = [[ring(0, 0, 30, 30), ring(10, 10, 20, 20)]]
TERRACE = [[ring(0, 0, 10, 10)], [ring(0, 10, 10, 20)]]


@pytest.mark.parametrize(
    ("outlines", "start", "end", "is_blocked"),
    [
        (BOX, (0, 5, 1.5), (20, 5, 1.5), True),
        (BOX, (0, 11, 1.5), (20, 11, 1.5), False),
        (BOX, (-5, 10, 1), (20, 10, 1), False),  # along a wall
        (BOX, (-5, 5, 1), (5, 15, 1), False),  # past a corner
        (BOX, (-5, -5, 1), (15, 15, 1), True),  # through two corners
        (BOX, (0, 5, 1), (-9, 7, 1), False),  # away from a wall
        (BOX, (-5, 5, 5), (20, 5, 5), False),  # along the roof
        (BOX, (-10, 5, 9.1), (20, 5, 3.1), False),  # 5.1 m high at the far wall
        (BOX, (-10, 5, 8.9), (20, 5, 2.9), True),
        (BOX, (5, 5, 1), (5, 5, 50), True),  # up through the roof
        (BOX, (5, 5, 6), (5, 5, 50), False),
        (COURTYARD, (12, 12, 1), (18, 17, 1), False),
        (COURTYARD, (15, 15, 1), (40, 15, 1), True),
        (TERRACE, (-5, 10, 1), (20, 10, 1), True),  # along the wall that they share
        ([], (0, 0, 1), (9, 9, 1), False),
    ],
)
def test_what_blocks_a_line(outlines, start, end, is_blocked):
    town = Buildings(outlines, [5.0] * len(outlines))
    start, end = tuple(map(float, start)), tuple(map(float, end))
    assert town.blocks(start, end) == town.blocks(end, start) == is_blocked


def test_the_grid_agrees_with_trying_each_box():
    rng = np.random.default_rng(1)
    low = np.column_stack([rng.uniform(0, 1000, (300, 2)), np.full(300, -1.0)])
    high = low + rng.uniform(3, 30, (300, 3))
    boxes = [[ring(*a[:2], *b[:2])] for a, b in zip(low, high, strict=True)]
    town, blocked = Buildings(boxes, high[:, 2].tolist()), 0
    for start, end in rng.uniform([-200, -200, 0], [1200, 1200, 40], (500, 2, 3)):
        shares = np.sort([(low - start) / (end - start), (high - start) / (end - start)], axis=0)
        expected = (shares[0].max(axis=1).clip(0) < shares[1].min(axis=1).clip(None, 1)).any()
        assert town.blocks(tuple(start.tolist()), tuple(end.tolist())) == expected
        blocked += expected
    assert 100 < blocked < 400


def test_a_path_stops_at_a_slanting_wall_and_can_only_leave_it():
    town = Buildings([[[[10.0, -7.0], [30.0, 0.0], [20.0, 7.0]]]], [5.0])
    x_m, y_m = town.stop_m((0.0, 0.0, 1.0), (50.0, 0.0))
    assert (x_m, y_m) == pytest.approx((15, 0), abs=1e-6)
    for goal_m in (50.0, 0.0), (x_m + 1e-5, 0.0), (20.1, 7.0):
        assert town.stop_m((x_m, y_m, 1.0), goal_m) == (x_m, y_m)
    for goal_m in (0.0, 3.0), (25.0, 14.01):
        assert town.stop_m((x_m, y_m, 1.0), goal_m) == goal_m


def test_a_path_may_leave_the_building_that_it_starts_in():
    town = Buildings([*BOX, [ring(20, 0, 30, 10)]], [5.0, 5.0])
    assert town.stop_m((5.0, 5.0, 1.0), (50.0, 5.0)) == pytest.approx((20, 5))


WALL = [house((40, -10), (60, 10))]


@pytest.mark.parametrize("law", ["umi", {"model": "air_to_ground", "environment": "urban"}])
def test_a_device_far_enough_behind_sees_over(law):
    """From 10 m down to 1.5 m, the line is 5 m high at x = 60 m if it ends at 102 m."""
    scenario = site(law, [35, 50, 101, 103], 5, 10, 1.5) | {"buildings": WALL}
    assert edgelark.run(scenario).devices.in_sight.tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("law", "clear_db", "blocked_db"),
    [
        ("umi", 88.4122, 107.9432),
        ({"model": "air_to_ground", "environment": "urban"}, 87.4584, 106.4584),
    ],
)
def test_the_loss_follows_the_buildings(law, clear_db, blocked_db):
    scenario = site(law, [-100, 100], 5, 10, 1.5, shadowing="0 dB") | {"buildings": WALL}
    found = edgelark.run(scenario).devices.path_loss_db.tolist()
    assert found == pytest.approx([clear_db, blocked_db], abs=1e-3)


@pytest.mark.parametrize("band", [ON_UPLINK, OWN_BAND])
def test_a_building_between_two_cars(band):
    scenario = cars(LOG_DISTANCE, band | {"path_loss": "v2v_urban"}) | {"buildings": WALL}
    expected_s = 1 / math.log2(1 + 10 ** (12 - 11.00605))
    assert edgelark.run(scenario).tasks.uplink_s[0] == pytest.approx(expected_s, rel=1e-4)


class Surveyor(edgelark.Agent):
    tick_s = 1.0

    def on_tick(self, view):
        for device in view.devices:
            best = max(device.mean_gain(f"s-{index}") for index in range(60))
            view.record("shortfall", 1 - device.mean_gain() / best)


@pytest.mark.parametrize(
    "law", ["umi", "v2v_urban", {"model": "air_to_ground", "environment": "high_rise"}]
)
def test_the_search_finds_the_best_station_among_buildings(law):
    corners_m = np.random.default_rng(2).uniform(0, 2000, (400, 2))
    scenario = site(law, [0]) | {
        "duration": "1.5 s",
        "area": ["2 km", "2 km"],
        "buildings": [house(low, low + 50, height_m=30) for low in corners_m],
        "stations": {"s": {"count": 60, "position": "uniform", "height": "8 m"}},
        "devices": {"d": {"count": 15, "position": "uniform"}},
    }
    assert edgelark.run(scenario, Surveyor()).summary["custom"]["shortfall"] == 0


@pytest.mark.parametrize(("height_m", "x_m"), [(1, 40), (6, 90)])
def test_a_steered_node_stops_at_a_wall_or_flies_over_also_in_a_fork(height_m, x_m):
    robot = {"position": ["0 m", "0 m"], "height": f"{height_m} m", "mobility": "steered"}
    scenario = {"duration": "20 s", "buildings": WALL, "devices": {"d": robot}}
    simulation = Simulation(scenario, Script(at={1: lambda _: [Move("d-0", (90, 0), 10)]}))
    fork = simulation.fork()
    for each in simulation, fork:
        each.run_until(15)
        assert each.view.devices[0].position_m == pytest.approx((x_m, 0))


@pytest.mark.parametrize(
    ("law", "buildings", "message"),
    [
        ("free_space", WALL, "buildings has no effect"),
        ({"model": "umi", "sight": "never"}, WALL, "radio.path_loss.sight has no effect"),
        ({"model": "inf_sl", "clutter_size": "3 m"}, WALL, "clutter_size has no effect"),
        ("umi", [house((0, 0), (0, 9))], "encloses no area"),
        ("umi", [house((0, 0), (9, 9), (9, 0), (0, 9))], "in order around it"),
        ("umi", [house((0, 0))], "two or more"),
        ("umi", WALL[0], "must be a list"),
    ],
)
def test_refusals(law, buildings, message):
    with pytest.raises(InputError, match=message):
        edgelark.load(site(law, [100]) | {"buildings": buildings})


M_PER_DEGREE = 111_195


def feature(tags, *rings_m):
    """On the equator at 10° east."""
    rings = [[[10 + x / M_PER_DEGREE, y / M_PER_DEGREE] for x, y in [*r, r[0]]] for r in rings_m]
    geometry = {"type": "Polygon", "coordinates": rings or [[]]}
    return {"type": "Feature", "properties": tags, "geometry": geometry}


def town(folder, *features, **keys):
    path = folder / "town.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    scenario = site("umi", [35, 101, 103]) | {"origin": [0, 10]}
    return scenario | {"buildings": {"file": str(path), **keys}}


@pytest.mark.parametrize(
    ("tags", "height_m"),
    [
        ({"height": 12.5, "building:levels": 9}, 12.5),
        ({"height": "12 m"}, 12),
        ({"height": "10'6\""}, 3.2004),
        ({"height": None, "building:levels": "4", "roof:levels": 1}, 15),
        ({"tags": {"height": "8"}}, 8),
        ({"height": -1}, 7),
        (None, 7),
    ],
)
def test_heights_in_a_file(tmp_path, tags, height_m):
    scenario = town(tmp_path, feature(tags, ring(40, -10, 60, 10)), height="7 m")
    (outline,) = edgelark.load(scenario).outlines()
    assert outline.height_m == pytest.approx(height_m)
    assert outline.rings_m[0] == pytest.approx(np.array(ring(40, -10, 60, 10)), abs=1e-3)


def test_only_the_buildings_of_a_map_block_and_the_resolved_scenario_agrees(tmp_path):
    park = feature({"leisure": "park"}, ring(10, -10, 20, 10))
    hall = feature({"building": "yes", "height": "5"}, ring(40, -10, 60, 10))
    for given in town(tmp_path, park, hall), site("umi", [35, 101, 103]) | {"buildings": WALL}:
        for each in given, edgelark.load(given).plain():
            assert edgelark.run(each).devices.in_sight.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([feature({}, ring(0, 0, 9, 9))], "buildings.height is missing, and 1 of the 1"),
        ([feature({"height": 5}, ring(0, 0, 9, 2e7))], "feature 1 .*EPSG:4326"),
        ([feature({"height": 5})], "fewer than three corners"),
        ([], "no feature is a Polygon"),
    ],
)
def test_bad_files(tmp_path, features, message):
    with pytest.raises(InputError, match=message):
        edgelark.load(town(tmp_path, *features))
