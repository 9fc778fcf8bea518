"""Orbits, against spherical geometry by hand. The Earth's radius is 6,371 km."""

import math
import sys

import pytest
from support.build import OFDMA, column, ends, run, tasks

import edgelark
from edgelark.simcore.errors import InputError

LOW = {"model": "orbit", "altitude": "550 km", "inclination": "0 deg"}
PERIOD_S = 5730.1  # 2π √(6921³ / 398600.4)
LIGHT_KM_S = 299_792.458
# The first of the test cases of Vallado, Crawford, Hujsak and Kelso (2006)
VANGUARD = (
    "1 00005U 58002B   00179.78495062  .00000023  00000-0  28098-4 0  4753\n"
    "2 00005  34.2682 348.7242 1859667 331.7664  19.3264 10.82419157413667\n"
)


def sky(orbit=LOW, count=1, at_km=(0, 0), times_s=(0,), radio=None, **keys):
    device = {"position": [f"{km} km" for km in at_km], "tasks": tasks(*times_s, size="1 bit")}
    return {
        "duration": "10 s",
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "unlimited"} | (radio or {}),
        "stations": {"sat": {"count": count, "mobility": orbit}},
        "devices": {"d": device},
    } | keys


class Watcher(edgelark.Agent):
    def __init__(self):
        self.seen = []

    def on_task(self, task, view):
        self.seen.append([(*each.position_m, each.height_m) for each in view.stations])
        return edgelark.Part("serving")


def places_km(scenario):
    run(scenario, watcher := Watcher())
    return [[[m / 1e3 for m in place] for place in each] for each in watcher.seen]


def test_a_signal_takes_the_slant_range_of_a_round_earth():
    # 1,500 km are 13.490°, and the law of cosines gives 1,653.9 km. Flat ground would give 1,597.7.
    assert ends(sky(at_km=(900, 1200)))[0] * LIGHT_KM_S == pytest.approx(1653.9, abs=0.2)


@pytest.mark.parametrize(("radio", "rises_s"), [({}, 632), ({"min_elevation": "25 deg"}, 879)])
def test_a_satellite_is_in_reach_once_it_has_risen(radio, rises_s):
    # It gains 0.058648°/s on the ground, and is seen from 22.996° away, or at 25° from 8.457°.
    scenario = sky(radio=radio, origin=[0, 60], duration="20 min")
    assert ends(scenario)[0] == pytest.approx(rises_s, abs=1.02)


def test_a_device_far_from_the_origin_has_its_own_horizon():
    scenario = sky(at_km=(60 * 111.195, 0), duration="20 min")
    assert ends(scenario)[0] == pytest.approx(632, abs=1.02)


def test_a_device_in_orbit_reaches_a_station_that_sees_it():
    scenario = sky(origin=[0, 60], duration="20 min", radio={"min_elevation": "25 deg"})
    scenario["stations"] = {"ground": {"position": [0, 0]}}
    scenario["devices"] = {"camera": {"mobility": LOW, "tasks": tasks(0, size="1 bit")}}
    assert ends(scenario)[0] == pytest.approx(879, abs=1.02)


@pytest.mark.parametrize(("count", "completed"), [(7, 0), (8, 8)])
def test_the_earth_hides_satellites_from_each_other(count, completed):
    # They see each other up to 2 × 22.996° apart: at 45°, and not at 51.4°.
    group = {"count": count, "mobility": LOW, "serves": True, "cpu": {"frequency": "1 GHz"}}
    scenario = {
        "duration": "3 s",
        "direct": {"model": "fixed", "rate": "1 Mbit/s"},
        "devices": {"sat": group | {"tasks": tasks(0, size="1 kbit", cycles=1e6)}},
    }

    class Next(edgelark.Agent):
        def on_task(self, task, view):
            return edgelark.Part(f"sat-{(int(task.device[4:]) + 1) % count}")

    assert run(scenario, Next()).tasks["end_s"].notna().sum() == completed


def test_a_polar_orbit_is_above_the_pole_after_a_quarter_turn():
    orbit = LOW | {"inclination": "90 deg", "update": f"{PERIOD_S / 4} s"}
    scenario = sky(orbit, times_s=(0, 1500), origin=[90, 0], duration="30 min")
    (first,), (later,) = places_km(scenario)
    assert first == pytest.approx([0, -10_007.6, 550], abs=0.1)
    assert later == pytest.approx([0, 0, 550], abs=0.2)


def test_a_shell_is_spaced_by_planes_spread_and_phasing():
    # Seen from the pole, the second plane is on the meridian 45° east, and 90° further on.
    orbit = LOW | {"inclination": "60 deg", "planes": 2, "spread": "90 deg", "phasing": 1}
    (places,) = places_km(sky(orbit, 4, origin=[90, 0]))
    near, far = 30 * 111.195 / math.sqrt(2), 150 * 111.195 / math.sqrt(2)
    expected = [(0, -10_007.6), (0, 10_007.6), (near, near), (-far, -far)]
    assert [place[:2] for place in places] == [pytest.approx(each, abs=0.1) for each in expected]


@pytest.mark.parametrize("radio", [{}, {"min_elevation": "25 deg"}])
def test_the_search_finds_the_nearest_of_a_large_shell_anywhere(radio):
    orbit = LOW | {"inclination": "80 deg", "planes": 20, "phasing": 3}
    scenario = sky(orbit, 400, radio=radio, duration="1 s")
    anywhere = {"uniform": ["-14000 km", "14000 km"]}
    scenario["devices"]["d"] |= {"count": 60, "position": [anywhere, anywhere]}

    def direction(x_m, y_m):
        arc, bearing = math.hypot(x_m, y_m) / 6_371_008.8, math.atan2(y_m, x_m)
        return math.sin(arc) * math.cos(bearing), math.sin(arc) * math.sin(bearing), math.cos(arc)

    nearest = []

    class Judge(edgelark.Agent):
        def on_task(self, task, view):
            here = direction(*view.device(task.device).position_m)
            best = min(view.stations, key=lambda s: math.dist(direction(*s.position_m), here))
            apart = 2 * math.asin(math.dist(direction(*best.position_m), here) / 2)
            is_seen = math.degrees(apart) < (8.457 if radio else 22.996)
            nearest.append(best.name if is_seen else "serving")
            return edgelark.Part("serving")

    assert column(run(scenario, Judge()), "target") == nearest


def test_the_origin_is_by_default_that_of_the_files_degrees(tmp_path):
    (sites := tmp_path / "sites.csv").write_text("latitude,longitude\n0,60\n-5,50\n9,70\n")
    for origin in {}, {"origin": [3, 55]}:
        scenario = sky(duration="20 min", **origin)
        scenario["devices"]["d"] |= {"count": 1, "position": {"file": str(sites)}}
        assert ends(scenario)[0] == pytest.approx(632, abs=1.02)


def test_a_device_that_waits_for_its_first_pass_is_not_called_overloaded():
    scenario = sky(origin=[0, 60], radio=OFDMA)
    del scenario["radio"]["rate"]
    flow = {"arrivals": {"model": "poisson", "rate": "1 /s"}, "size": "1 kbit"}
    scenario["devices"]["d"] |= {"transmitter": {"power": "1 W"}, "tasks": flow}
    assert "offered load" not in " ".join(run(scenario).summary["warnings"])


def test_satellites_that_never_rise_get_no_warning_about_candidates():
    scenario = sky(count=12, agent="greedy")
    scenario["stations"]["sat"]["server"] = {"frequency": "1 GHz"}
    scenario["devices"]["d"]["tasks"]["cycles"] = 1e6
    assert "candidates" not in " ".join(run(scenario).summary["warnings"])


@pytest.fixture
def vanguard(tmp_path):
    (file := tmp_path / "one.tle").write_text(f"VANGUARD 1\n{VANGUARD}")
    return {"model": "orbit", "file": str(file), "update": "1 h"}


def test_sgp4_counts_from_the_epoch_or_from_start(vanguard):
    # The paper has (7022.465, −1400.083, 0.040) km at the epoch: 782.5 km above the equator, at
    # −11.275°. Greenwich is then at 198.769°, so the longitude is 149.956°.
    scenario = sky(vanguard, origin=[0, 149.956])
    assert places_km(scenario)[0][0] == pytest.approx([0, 0, 782.5], abs=0.3)
    scenario |= {"start": "2000-06-27 19:50:19.733+02:00", "duration": "2 h"}
    scenario["devices"]["d"]["tasks"] = tasks(3601, size="1 bit")
    assert places_km(scenario)[0][0] == pytest.approx([0, 0, 782.5], abs=0.3)


def test_a_run_folder_with_orbits_gives_the_same_run(vanguard):
    for orbit, longitude in (vanguard, 150), (LOW, 5):
        scenario = edgelark.load(sky(orbit, origin=[1, longitude]))
        assert ends(scenario.plain()) == column(edgelark.run(scenario), "end_s")


def test_a_fork_goes_on_along_the_same_orbits(vanguard):
    for orbit, longitude in (vanguard | {"update": "1 s"}, 150), (LOW, 5):
        simulation = edgelark.Simulation(sky(orbit, times_s=(1, 8), origin=[1, longitude]))
        simulation.run_until("5 s")
        twin, reseeded = simulation.fork(), simulation.fork(7)
        expected = column(simulation.run(), "end_s")
        assert column(twin.run(), "end_s") == column(reseeded.run(), "end_s") == expected
        assert 8 < expected[1] < 8.01


def test_local_times_beside_a_file_of_orbits_need_a_zone(vanguard, tmp_path):
    (log := tmp_path / "log.csv").write_text("time\n2000-06-28 10:00:00\n2000-06-28 10:00:05\n")
    scenario = sky(vanguard)
    scenario["devices"]["d"]["tasks"]["arrivals"] = {
        "model": "file",
        "file": str(log),
        "time": "time",
    }
    with pytest.raises(InputError, match='Give "start" with their zone'):
        edgelark.load(scenario)
    assert len(edgelark.run(scenario | {"start": "2000-06-28 10:00+02:00"}).tasks) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("name,epoch\nISS,2020\n", "starts no two-line element set"),
        (VANGUARD[:70], "starts no two-line element set"),
        (VANGUARD.replace("34.2682", "35.2682"), "checksum"),
        (VANGUARD * 2, "is also at"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, text, cause):
    (file := tmp_path / "bad.tle").write_text(text)
    pytest.importorskip("sgp4")
    with pytest.raises(InputError, match=cause):
        edgelark.load(sky({"model": "orbit", "file": str(file)}))


def test_a_file_without_sgp4_names_the_extra(vanguard, monkeypatch):
    monkeypatch.setitem(sys.modules, "sgp4", None)
    with pytest.raises(InputError, match=r"(?s)need sgp4.*\[orbits\]"):
        edgelark.load(sky(vanguard))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"stations.sat.mobility.planes": 2}, "multiple of the 2 planes"),
        ({"stations.sat.mobility.phasing": 1}, "below the number of planes"),
        ({"stations.sat.mobility.altitude": "550 m"}, "altitude"),
        ({"stations.sat.height": "5 m"}, "cannot be combined with an orbit"),
        ({"stations.sat.position": [0, 0]}, "the orbit gives it"),
        ({"cloud": {"frequency": "1 GHz"}, "backhaul": {"rate": "1 Gbit/s"}}, "cloud at once"),
        ({"origin": [120, 30]}, "latitude beyond 90"),
        ({"origin": [1, 2], "stations.sat.mobility": "none"}, "no effect without an orbit"),
        ({"radio": OFDMA | {"carrier": "2 GHz", "path_loss": "rma"}}, "link to orbit"),
    ],
)
def test_what_cannot_hold_in_orbit_is_refused(overrides, cause):
    with pytest.raises(InputError, match=cause):
        edgelark.load(sky(), overrides=overrides)


def test_stale_elements_get_a_warning(vanguard):
    def warnings(scenario):
        return " ".join(run(scenario).summary["warnings"])

    assert not warnings(sky(count=2))
    assert "days from the epochs" in warnings(sky(vanguard, start="2001-01-01"))


@pytest.mark.parametrize(
    ("target", "keys", "each_way_km"),
    [
        ("sat-1", {}, 3582.6),  # the chord of 30°, at 6,921 km from the centre
        ("sat-6", {}, 20308.7),  # two tangents of 2,703.8 km, and 134.01° along the ground
        ("sat-6", {"backhaul": {"latency": "5 ms"}}, 20308.7),
        ("sat-1", {"backhaul": {"latency": "10 ms"}}, 0.02 * LIGHT_KM_S),
    ],
)
def test_the_backhaul_between_satellites_is_never_faster_than_light(target, keys, each_way_km):
    class Far(edgelark.Agent):
        def on_task(self, task, view):
            return edgelark.Part(target)

    scenario = sky(count=12, **keys)
    scenario["stations"]["sat"]["server"] = {"frequency": "unlimited"}
    scenario["devices"]["d"]["tasks"] = tasks(0, size="1 bit", cycles=1)
    end_s = run(scenario, Far()).tasks.end_s[0]
    assert end_s * LIGHT_KM_S == pytest.approx(2 * (550 + each_way_km), abs=2)


@pytest.mark.parametrize(
    ("keys", "lit_s"),
    [
        # The shadow reaches 67.00° either side of midnight, and the satellite flies 0.062826°/s.
        ({"duration": "2500 s"}, 1798.6),
        ({"duration": "5730 s"}, 5730 - 2133.0),
        ({"duration": "2000 s", "origin": [0, 180]}, 2000 - 1066.5),
        # An equinox, when the sun is 7.4 minutes late at Greenwich
        ({"duration": "2000 s", "start": "2025-03-20 00:07:24"}, 2000 - 1066.5),
        # At a solstice the sun is 23.44° off the plane, and the shadow reaches 64.80°.
        ({"duration": "2000 s", "start": "2025-06-21 00:01:48"}, 2000 - 1031.4),
    ],
)
def test_solar_panels_give_nothing_in_the_shadow_of_the_earth(keys, lit_s):
    scenario = sky(LOW | {"update": "100 s"}, **keys)
    scenario["stations"]["sat"] |= {
        "battery": {"capacity": "1e4 J", "initial": "10%"},
        "harvester": {"model": "solar", "irradiance": "1 W/m2", "area": "1 m2", "efficiency": 1},
    }
    assert run(scenario).stations.battery_final_j[0] - 1000 == pytest.approx(lit_s, abs=1)
