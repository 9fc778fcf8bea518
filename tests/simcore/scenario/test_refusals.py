"""Each scenario here would mislead or never end, and is refused with its key and cause."""

import pytest

import edgelark

OFDMA = {
    "model": "ofdma",
    "subcarriers": 4,
    "subcarrier_bandwidth": "1 MHz",
    "noise": "-174 dBm/Hz",
    "path_loss": {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3},
}
BASE = {
    "duration": "10 s",
    "radio": {"model": "fixed", "rate": "1 Mbit/s"},
    "stations": {"edge": {"count": 2, "server": {"frequency": "2 GHz"}}},
    "devices": {
        "d": {
            "cpu": {"frequency": "1 GHz"},
            "tasks": {
                "arrivals": {"model": "periodic", "period": "1 s"},
                "size": "1 kbit",
                "cycles": 1e6,
            },
        }
    },
}
PRICED = {"devices.d.cpu.capacitance": 1e-27, "devices.d.transmitter.power": "1 W"}


def fixed(**part):
    return {"agent": {"model": "fixed", "parts": [{"target": "edge-0", **part}]}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"durations": "1 s"}, ["durations", 'Did you mean "duration"']),
        ({"stations.edge.server.power": "5 W"}, ["not a key", "capacitance to P / f³"]),
        ({"stations.edge.server.idle_powr": "5 W"}, ['Did you mean "idle_power"']),
        ({"duration": 10}, ["duration", "unit"]),
        ({"duration": "-1 s"}, ["duration", "at least"]),
        ({"duration": True}, ["duration"]),
        ({"warmup": "10 s"}, ["warmup", "below duration"]),
        ({"seed": 1.5}, ["seed", "whole number"]),
        ({"format": 3}, ["later Edgelark"]),
        ({"area": ["1 m"]}, ["area", "pair"]),
        ({"agent": "gredy"}, ['Did you mean "greedy"']),
        ({"agent": {"model": "lyapunov", "w": 1}}, ['no option "w"']),
        ({"agent": "cloud"}, ["no cloud"]),
        ({"agent": "missing.py:Agent"}, ["missing.py"]),
        ({"radio.model": "ofmda"}, ['Did you mean "ofdma"']),
        ({"radio.shadowing": "8 dB"}, ["shadowing", "not a key of fixed"]),
        ({"radio.rate": {"uniform": ["1 bps", "2 bps"]}}, ["one value"]),
        ({"radio.scheduler": "agent"}, ["nothing to divide"]),
        ({"radio.model": "shared", "radio.scheduler": "agent"}, ["no on_link"]),
        ({"radio.model": "shared", "radio.sharing": "sqrt_battery"}, ["power", "above 0"]),
        ({"radio": None, "agent": "offload"}, ["no radio"]),
        ({"devices.d.mobility": {"model": "file", "file": "m"}}, ["format is missing", "ns2, csv"]),
        ({"stations": None}, ["no station"]),
        ({"radio": OFDMA, "agent": "greedy"}, ["transmitter.power", "needed under ofdma"]),
        ({"radio": OFDMA, **PRICED, "devices.d.transmitter.subcarriers": 5}, ["station has 4"]),
        ({"radio": OFDMA, **PRICED, **fixed(power="2 W")}, ["above the transmitter"]),
        ({"radio": OFDMA | {"fading": "rayleigh"}}, ["coherence_time", "missing"]),
        ({"devices.d.transmitter.subcarriers": 2}, ["no effect under fixed"]),
        ({"devices.d.cpu.capacitance": 1e-27}, ["sending would be free"]),
        ({"devices.d.transmitter.power": "1 W"}, ["computing would be free"]),
        ({**PRICED, **fixed(power="1 W")}, ["buys no rate"]),
        ({**PRICED, "devices.d.cpu.frequency": "unlimited"}, ["capacitance", "finite"]),
        (fixed(share="50%"), ["add up to 0.5"]),
        (fixed(via="edge-2"), ["edge-2", "no station"]),
        (fixed(frequency="3 GHz"), ["outside the range"]),
        ({"devices.d.cpu": None}, ["no cpu"]),
        ({"devices.d.cpu.cores": 1.5}, ["whole number"]),
        ({"devices.d.cpu.min_frequency": "2 GHz"}, ["min_frequency"]),
        ({"devices.d.cpu.queue": "fifo"}, ["fifo", "unknown"]),
        ({"devices.d.cpu.queue.preemptive": True}, ["no effect under fcfs"]),
        ({"devices.d.cpu.queue.overflow": "drop_oldest"}, ["unlimited waiting_places"]),
        ({"devices.d.battery": {"capacity": "1 J", "restart": 0}}, ["restart", "above 0"]),
        ({"devices.d.battery": {"capacity": "1 J", "initial": 50}}, ["initial", "at most"]),
        ({"devices.d.grid_power": False}, ["no battery"]),
        ({"devices.d.harvester": {"model": "constant", "power": "1 W", "factor": 2}}, ["slot"]),
        ({"devices.d.tasks.late": "drop"}, ["without a deadline"]),
        ({"devices.d.tasks.cycles_per_bit": 10}, ["beside cycles"]),
        ({"devices.d.tasks.size": {"uniform": ["2 bit", "1 bit"]}}, ["lower end first"]),
        ({"devices.d.tasks.size": {"gaussian": ["2 bit", "1 bit"]}}, ["unknown distribution"]),
        ({"devices.d.tasks.size": {"column": "S", "unit": "bit"}}, ["model file"]),
        ({"devices.d.count": 600_000, "devices.e": {"count": 600_000}}, ["1,000,000"]),
        ({"devices.e.count": 2}, ['no group "e"']),
        ({"devices.edge": {}}, ["Rename"]),
        ({"backhaul.links": [{"between": ["edge-0", "edge-9"]}]}, ["edge-9", "no station"]),
        ({"backhaul.links": [{"between": ["edge-0", "cloud"]}]}, ["no path from edge-1"]),
    ],
)
def test_refused(changes, words):
    with pytest.raises(edgelark.InputError) as refusal:
        edgelark.run(edgelark.load(BASE, changes))
    for word in words:
        assert word in str(refusal.value)


def test_a_scenario_loads_before_the_agent_that_it_needs_is_given():
    scenario = edgelark.load(BASE, {"devices.d.cpu": None})
    assert edgelark.run(scenario, agent="offload").summary["tasks"]["on_time"] == 10


def test_a_zero_that_is_written_out_prices_a_device():
    scenario = edgelark.load(BASE, PRICED | {"devices.d.transmitter.power": 0})
    assert edgelark.load(scenario.plain()).devices["d"].transmitter.power == 0


def test_all_faults_come_at_once_each_with_its_line(tmp_path):
    file = tmp_path / "s.yaml"
    file.write_text(
        "duration: 1 s\n"
        "duration: 2 s\n"
        "agent: cloud\n"
        "devices:\n"
        "  a:\n"
        "    cpu: {frequency: 5 W}\n"
        "    tasks:\n"
        "      arrivals: on_demand\n"
        "      siz: 1 bit\n"
        "  b:\n"
        "    tasks: {arrivals: on_demand}\n"
    )
    with pytest.raises(edgelark.InputError) as refusal:
        edgelark.load(file)
    places = [line.split(": ")[0] for line in str(refusal.value).splitlines()]
    assert places == [f"{file}:{line}" for line in (2, 3, 6, 9)]


def test_a_run_longer_than_its_weather_is_refused():
    pvlib = pytest.importorskip("pvlib")
    weather = {"file": f"{pvlib.__path__[0]}/data/723170TYA.CSV", "format": "tmy3"}
    harvester = {"model": "solar", "area": "1 m2", "efficiency": 0.2, "weather": weather}
    edgelark.load(BASE, {"devices.d.harvester": harvester, "duration": "365 d"})
    with pytest.raises(edgelark.InputError, match="covers 8760 h"):
        edgelark.load(BASE, {"devices.d.harvester": harvester, "duration": "366 d"})
