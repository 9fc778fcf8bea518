"""Direct links, relays, range and propagation in the trace, `why`, what-if and the report."""

import re

import pytest
from support.build import BAND, CPU, FIXED, ONE_WATT_CPU, Script, near, run, tasks

import edgelark
from edgelark import Migrate, Part
from edgelark.analysis.trace.explain import misses

RADIO = FIXED | {"range": "100 m"}


def at(x_m, **keys):
    return {"position": [f"{x_m} m", "0 m"], "transmitter": {"power": "1 W"}} | keys


def helper(x_m, **keys):
    return at(x_m, serves=True, cpu=ONE_WATT_CPU, **keys)


def driving(m_s):
    return {"model": "linear", "velocity": [f"{m_s} m/s", "0 m/s"], "update": "1 s"}


def street(*times_s, **groups):
    """Each task of d takes 2 s to send, 3 s of work, and 1 s to send back."""
    flow = tasks(*times_s, work_s=[3], mbit=[2], result={"size": "1 Mbit"}, deadline="10 s")
    return {"duration": "30 s", "direct": RADIO, "devices": {"d": at(0, tasks=flow)} | groups}


def relayed_to_a_station():
    scenario = street(0, 0.5, a=at(80))
    scenario["stations"] = {"s": {"position": ["160 m", "0 m"], "server": CPU}}
    return scenario | {"radio": RADIO | {"downlink_rate": "4 Mbit/s", "propagation": True}}


def leaving():
    """h is 95 m away at 4 s and 105 m at 5 s, just when the first result is ready."""
    return street(0, 0.5, h=helper(55, mobility=driving(10)))


def running_empty():
    """h has computed for 2 s when it goes off at 4 s, and is back 2 s later."""
    battery = {"capacity": "1 J", "restart": "100%"}
    solar = helper(50, battery=battery, harvester={"model": "constant", "power": "0.5 W"})
    return street(0, 4.5, h=solar)


def solar_station():
    """The server of s does what the cpu of h does above."""
    scenario = running_empty()
    own = scenario["devices"].pop("h")
    del scenario["direct"]
    station = {key: own[key] for key in ("position", "battery", "harvester")}
    return scenario | {"radio": RADIO, "stations": {"s": station | {"server": ONE_WATT_CPU}}}


def page(result, tmp_path):
    text = result.report(tmp_path / "report.html").read_text("utf-8")
    return " ".join(re.sub(r"(?s)<(svg|style).*?</\1>|<[^>]+>", " ", text).split())


def test_each_hop_has_its_sender_its_receiver_and_its_direction():
    trace = run(street(0, a=at(80), h=helper(160)), Script(Part("h-0", via=["a-0"]))).trace
    starts = trace.frame().query("kind == 'start' and resource != 'cpu'")
    assert starts[["node", "target", "resource"]].to_numpy().tolist() == [
        ["d-0", "a-0", "uplink"],
        ["a-0", "h-0", "uplink"],
        ["h-0", "a-0", "downlink"],
        ["a-0", "d-0", "downlink"],
    ]
    assert "It chose h-0 (via a-0)." in trace.why(0)
    assert "h-0 sent it to a-0 at 1 Mbit/s." in trace.why(0)


def test_propagation_is_on_the_radio_and_not_the_backhaul():
    trace = run(relayed_to_a_station(), Script(Part("s-0", via=["a-0", "s-0"]))).trace
    signals = trace.frame().query("kind == 'travel' and detail == 'propagation' and task == 0")
    assert signals[["node", "target", "resource"]].to_numpy().tolist() == [
        ["a-0", "s-0", "uplink"],
        ["s-0", "a-0", "downlink"],
    ]
    assert signals["delay_s"].tolist() == near([80 / 299_792_458] * 2)
    for words in ("(via a-0, s-0)", "came down from s-0 at 4 Mbit/s", "267 ns from a-0 to s-0"):
        assert words in trace.why(0)


@pytest.mark.parametrize(
    ("scenario", "plan"),
    [
        (relayed_to_a_station(), Part("s-0", via=["a-0"])),
        (solar_station(), Part("s-0")),
        (leaving() | {"direct": BAND}, Part("h-0")),
        (leaving(), Part("h-0")),
        (running_empty(), Part("h-0")),
    ],
)
def test_the_rebuilt_state_is_the_live_one(scenario, plan):
    simulation, live = edgelark.Simulation(scenario, Script(plan)), []
    while simulation.step():
        live.append(simulation.state())
    trace = simulation.run().trace
    assert [trace.state(state.event) for state in live] == live


def test_a_neighbour_out_of_range_is_named_as_the_cause(tmp_path):
    result = run(leaving(), Script(Part("h-0")))
    own = "Its transfer paused for 25 s while d-0 was out of range of h-0."
    assert own in result.trace.why(0)
    assert result.trace.state(len(result.trace) - 1).aside == ((0, 0), (1, 0))
    assert own in misses(result.trace, 2)
    assert "station" not in result.trace.why(0)
    assert "cause was “neighbour out of reach”" in page(result, tmp_path)


def test_the_battery_that_ran_empty_is_the_helpers():
    trace = run(running_empty(), Script(Part("h-0"))).trace
    assert "The battery of h-0 ran empty at 4 s" in trace.why(0)
    assert "battery of d-0" not in trace.why(0)
    assert re.search(r"It waited .* for h-0, which was off", trace.why(1))


def test_the_report_and_what_if_have_the_helpers_energy(tmp_path):
    scenario = street(0, h=helper(50)) | {"agent": {"model": "fixed", "parts": ["h-0"]}}
    result = run(scenario)
    text = page(result, tmp_path)
    assert "Where tasks ran: neighbour 100%" in text
    assert "Hosts and relays spent 4 J on the tasks of others, which is 66.7%" in text
    assert "No link is longer than 100 m" in text
    found = edgelark.what_if(result, 0, ["drop"])
    assert found.outcomes["others_j"].tolist() == near([4, 0])
    assert "Helpers' energy" in str(found)


def test_an_upload_waits_behind_one_whose_station_is_out_of_range():
    scenario = solar_station()
    scenario["stations"]["s"] = {"position": ["145 m", "0 m"], "server": CPU}
    scenario["devices"]["d"]["mobility"] = driving(10)  # in range from 5 s
    trace = run(scenario, Script(Part("s-0"))).trace
    assert "Its transfer paused for 5 s while s-0 was out of range of d-0." in trace.why(0)
    assert "For 500 ms it was behind a transfer that kept its link while s-0" in trace.why(1)


def test_a_stations_battery_is_in_the_trace_and_the_report(tmp_path):
    result = run(solar_station(), Script(Part("s-0")))
    assert result.trace.state(result.trace.at_time(4)).off == {"s-0"}
    assert "The battery of s-0 ran empty at 4 s" in result.trace.why(0)
    text = page(result, tmp_path)
    assert "Of 1 station with a battery, 1 ran out" in text
    assert "The ledger of each group's stations" in text.replace("&#39;", "'")
    assert "tuck" not in text


def test_the_map_leaves_out_satellites():
    scenario = street(0, 1, h=helper(50)) | {"radio": FIXED, "agent": "offload"}
    shell = {"model": "orbit", "altitude": "780 km", "inclination": "86 deg", "planes": 2}
    scenario["stations"] = {"sat": {"count": 4, "mobility": shell, "server": CPU}}
    low_m, high_m = run(scenario).figures()["map"].axes[0].get_xlim()
    assert -10 < low_m < 0 < 50 < high_m < 60


def test_a_migration_is_in_the_state_why_and_the_report(tmp_path):
    """The state takes 2 s on the wire from 1 s, and the second task comes meanwhile."""
    stations = {name: at(x_m, server=CPU) for name, x_m in (("a", 0), ("b", 90))}
    scenario = street(0, 2) | {"radio": FIXED, "direct": None, "stations": stations}
    for station in stations.values():
        del station["transmitter"]
    scenario["backhaul"] = {"links": [{"between": ["a-0", "b-0"], "rate": "1 Mbit/s"}]}
    scenario["devices"]["d"]["tasks"]["state"] = "2 Mbit"
    agent = Script(Part("home"), {1: lambda view: Migrate("d-0", "b-0")})
    simulation, live = edgelark.Simulation(scenario, agent), []
    while simulation.step():
        live.append(simulation.state())
    result = simulation.run()
    assert [result.trace.state(state.event) for state in live] == live
    assert live[-1].homes == {("d-0", "default"): "b-0"}
    moves = "Its state was on a-0.\nThe state set out for b-0 at 1 s, arrived at b-0 at 3 s."
    assert moves in result.trace.why(1)
    assert "made 1 migration between servers" in page(result, tmp_path)


def test_a_lost_download_came_from_its_station():
    scenario = street(0) | {"direct": None, "agent": "offload"}
    downlink = {"model": "ofdma", "loss": {"probability": "100%"}}
    scenario["radio"] = BAND | {"downlink": downlink}
    scenario["stations"] = {"s": at(0, server=CPU)}
    trace = run(scenario).trace
    assert "attempt 1 from s-0" in trace.describe(trace[trace.find("kind lost")[0]])
    assert "on subcarriers 0-3" in trace.describe(trace[trace.find("kind travel")[0]])


def test_the_map_of_a_stored_run_has_its_buildings(tmp_path):
    scenario = street(0, h=helper(50)) | {"agent": {"model": "fixed", "parts": ["h-0"]}}
    scenario["direct"] = BAND | {"carrier": "5.9 GHz", "path_loss": "v2v_urban"}
    scenario["buildings"] = [{"corners": [["20 m", "-5 m"], ["30 m", "5 m"]], "height": "9 m"}]
    edgelark.run(scenario, out=tmp_path / "run", report=False)
    (patch,) = edgelark.open_run(tmp_path / "run").figures()["map"].axes[0].patches
    assert patch.get_path().get_extents().extents.tolist() == [20, -5, 30, 5]


def test_a_run_without_stations_has_its_transmitters_and_no_false_warning():
    scenario = street(0, h=helper(50, receiver={"power": "1 W"})) | {"agent": "greedy"}
    result = run(scenario)
    assert not [text for text in result.summary["warnings"] if "no effect" in text]
    sending = result.resources.query("resource == 'uplink'")
    assert sending["mean_busy"].tolist() == near([2 / 30, 1 / 30])
    assert "h-0 6 s and 2 J (helpers 6 J)" in result.trace.why(0)
