"""A 5G cell in `why`, the debugger, the exports and the report.

Under DDDSU at 30 kHz, an uplink slot begins at 2 ms and every 2.5 ms after. A device that has
data at time 0 asks in the S slot, too late for the first of those, and is granted the one at
4.5 ms. Its first block has one group, since the station does not yet know its buffer. At MCS 28,
that holds 2,976 bits, and a block of the whole band 36,896.
"""

import json
import re

import pytest
from hypothesis import given, settings
from support.cell import with_cell
from support.graphs import graph_scenarios
from support.links import with_links
from support.scenarios import scenarios

import edgelark
from edgelark.analysis.study import metrics
from edgelark.analysis.trace import slices
from edgelark.analysis.trace.perfetto import write_perfetto
from edgelark.analysis.trace.text import state_text
from edgelark.analysis.trace.windows import choose_window

FADING = {"model": "rayleigh", "speed": "60 km/h"}


def cell(size, times_ms=(0,), loss_db=80, radio=None, count=1, duration="50 ms", **flow):
    path_loss = {"reference_loss": f"{loss_db} dB", "reference_distance": "1 m", "exponent": 0}
    arrivals = {"model": "list", "times": [f"{time_ms} ms" for time_ms in times_ms]}
    device = {"count": count, "transmitter": {"power": "23 dBm"}}
    return {
        "duration": duration,
        "radio": {"model": "nr", "path_loss": path_loss} | (radio or {}),
        "stations": {"s": {}},
        "devices": {"d": device | {"tasks": {"arrivals": arrivals, "size": size} | flow}},
    }


def run(scenario, trace=True):
    return edgelark.run(scenario, "offload", trace=trace)


def crowded():
    keys = {"result": {"size": "6 kB"}, "deadline": "15 ms", "duration": "400 ms"}
    return cell("2 kB", (0, 0.2, 1, 30, 31, 60), 112, {"fading": FADING}, 3, **keys)


def page(result, tmp_path):
    result.report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("size", "radio", "told"),
    [
        (
            "100 B",
            {},
            "5 ms: 4.5 ms waiting for a grant, 500 µs on the air. It was one block, at MCS 28.",
        ),
        (
            "100 B",
            {"grant": "configured"},
            "2.5 ms: 2 ms waiting for an uplink slot, 500 µs on the air.",
        ),
        (
            "30 kB",  # the small block, and seven of the whole band
            {},
            "22.5 ms: 4.5 ms waiting for a grant, 14 ms waiting for an uplink slot, 4 ms on the "
            "air. Of 8 blocks at MCS 28, none failed.",
        ),
    ],
)
def test_why_divides_an_upload(size, radio, told):
    why = run(cell(size, radio=radio)).trace.why(0)
    assert f"Its upload to s-0 took {told}" in why
    assert not re.search("rate|signal", why)


def test_a_thousand_slots_take_one_line():
    bits = 2_976 + 999 * 36_896
    why = run(cell(f"{bits} bit", duration="3 s")).trace.why(0)
    assert why.splitlines()[4:] == [
        "Its upload to s-0 took 2.5 s: 4.5 ms waiting for a grant, 2 s waiting for an uplink "
        "slot, 500 ms on the air. Of 1,000 blocks at MCS 28, none failed."
    ]


def test_why_divides_a_download():
    """The result is ready at 5 ms. Four downlink slots do not hold it, so it waits out a U."""
    why = run(cell("100 B", result={"size": "20 kB"})).trace.why(0)
    assert (
        "Its download from s-0 took 3 ms: 500 µs waiting for a downlink slot, 2.5 ms on the air. "
        "Of 5 blocks at MCS 28, none failed."
    ) in why
    assert "It waited" not in why


def test_a_failed_slot_and_its_resend_count_as_resends(tmp_path):
    radio = {"fading": FADING, "grant": "configured"}
    result = run(cell("4 B", range(0, 2000, 50), 112, radio, duration="2 s", deadline="4 ms"))
    (task, *_) = result.tasks.query("0.0049 < latency_s < 0.0051").index
    why = result.trace.why(task)
    assert "took 5 ms: 2 ms waiting for an uplink slot, 3 ms on resends. Of 1 block at" in why
    assert "1 failed at first, with 1 resend." in why
    assert why.endswith("The main cause of the miss: resends on the uplink.")
    assert "cause was “resends on the uplink”, with 100%" in page(result, tmp_path)
    bars = slices.picture(result.trace, choose_window(result.trace, None, None, 10_000)).slices
    states = [bar.state for bar in bars if bar.task == task]
    assert states == ["paused", "failed", "paused", "served"]


def test_the_times_add_up_to_the_stages():
    result = run(crowded())
    assert result.summary["counts"]["uplink"]["resends"]
    assert "in the queue" in result.trace.why(6)
    for task in result.tasks.itertuples():
        why = result.trace.why(task.id)
        stages_s = {"upload": task.uplink_wait_s + task.uplink_s, "download": task.downlink_s}
        for word, stage_s in stages_s.items():
            line = re.search(f"Its {word} .*", why)[0]
            times = re.findall(r"([\d.]+) (ms|µs)", line)
            total_s, *spent_s = (float(n) * (1e-3 if unit == "ms" else 1e-6) for n, unit in times)
            assert total_s == pytest.approx(stage_s, rel=0.005)  # of three digits
            assert sum(spent_s) == pytest.approx(stage_s, rel=0.005)


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (cell("100 B", deadline="1 ms"), "waiting for an uplink grant"),
        (cell("30 kB", deadline="1 ms"), "waiting for an uplink slot"),
        # The second waits 22 ms for the first, and then 14 ms between its own slots.
        (cell("30 kB", (0, 0), deadline="30 ms"), "waiting for uplink"),
        (cell("30 kB", radio={"pattern": "fdd"}, deadline="1 ms"), "sending"),
    ],
)
def test_a_miss_is_put_down_to_the_longest_wait(scenario, cause, tmp_path):
    assert f"cause was “{cause}”" in page(run(scenario), tmp_path)


def test_without_a_trace_a_miss_is_put_down_to_its_stage(tmp_path):
    html = page(run(cell("30 kB", deadline="1 ms"), trace=False), tmp_path)
    assert "cause was “sending”" in html
    assert "sending includes later waits for grants, slots and resends" in html


def test_the_rebuilt_state_is_the_live_one():
    simulation, live = edgelark.Simulation(crowded(), "offload"), []
    while simulation.step():
        live.append(simulation.state())
    trace = simulation.run().trace
    assert [trace.state(state.event) for state in live] == live


@settings(max_examples=15)
@given(with_cell(scenarios() | graph_scenarios() | with_links(scenarios())))
def test_any_cell_is_rebuilt_and_explained(scenario):
    simulation, live = edgelark.Simulation(scenario), []
    while len(live) < 200 and simulation.step():
        live.append(simulation.state())
    trace = simulation.run().trace
    assert [trace.state(state.event) for state in live[::3]] == live[::3]
    for task in {*trace.misses()[:3], *range(min(len(trace.tasks), 3))}:
        assert not re.search("too weak|no rate|Its rate .*MCS", trace.why(task))


def test_a_station_receives_only_in_slots():
    trace = run(cell("1 kB")).trace
    in_slot, between = (trace.state(trace.at_time(time_s)) for time_s in (0.0046, 0.006))
    assert "s-0 radio: receiving 0 on group 0" in state_text(in_slot, cells=["s-0"])
    assert not between.sending
    assert between.queues["d-0", "uplink"].running == ((0, 0),)
    # 2,976 bits in 0.5 ms.
    sent = "uplink to s-0: a block at 5.95 Mbit/s on group 0 (MCS 28), 8 kbit left"
    assert sent in trace.describe(trace[in_slot.event])
    waits = "uplink to s-0 waits for an uplink slot, 5.02 kbit left"
    assert waits in trace.describe(trace[between.event])


def test_perfetto_has_a_slice_for_each_slot_and_wait(tmp_path):
    write_perfetto(run(cell("1 kB")).trace, tmp_path / "trace.json")
    records = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [(each["name"], each["ts"], each["dur"]) for each in records if each["ph"] == "X"] == [
        ("task 0 waits for a grant", 0, 4500),
        ("task 0 MCS 28", 4500, 500),
        ("task 0 waits for an uplink slot", 5000, 2000),
        ("task 0 MCS 28", 7000, 500),
    ]
    assert not [each for each in records if each["ph"] == "s"]


def test_a_part_keeps_its_row_between_slots():
    lane = "d-0", "uplink"
    spans = [(0, 2, 0), (1, 2, 1), (2, 3, 1), (2, 4, 0)]
    bars = [slices.Slice(start, end, task, 0, "served", lane) for start, end, task in spans]
    assert list(slices.stack(bars)) == [0, 1, 1, 0]


def test_a_saturated_cell_is_fully_used():
    """From 10 ms on, every uplink slot is full, though only one slot in five is the uplink's."""
    result = run(cell("1 kB", [0] * 200) | {"warmup": "10 ms"}, trace=False)
    use = result.resources.set_index("resource")["utilisation"]
    # Five parts share each block, and the one link.
    assert use.to_dict() == pytest.approx({"uplink": 1.0, "radio": 1.0})


def test_the_report_has_the_blocks_of_each_direction_in_use(tmp_path):
    result = run(crowded(), trace=False)
    for direction, axes in zip(("uplink", "downlink"), result.figures()["mcs"].axes, strict=True):
        counts = result.summary["counts"][direction]
        share = counts["first_failures"] / counts["blocks"]
        assert result.summary[f"{direction}_block_error_share"] == share
        assert sum(bar.get_height() for bar in axes.patches) == pytest.approx(1)
    html = page(result, tmp_path)
    assert "Station downlinks" in html
    assert "The downlink is 5G NR too" in html
    assert not re.search("packet loss|protocol overhead", html)  # as what is not modelled


def test_a_study_keeps_the_failed_share_but_no_count_by_mcs():
    figures = metrics.figures_of(run(cell("30 kB"), trace=False).summary)
    assert (figures["uplink_block_error_share"], figures["counts.uplink.blocks"]) == (0, 8)
    assert not [name for name in figures if "mcs" in name]
    assert metrics.direction("uplink_block_error_share") == -1


def test_a_downlink_that_carried_nothing_is_left_out(tmp_path):
    result = run(cell("30 kB"), trace=False)
    (axes,) = result.figures()["mcs"].axes
    assert [(bar.get_center()[0], bar.get_height()) for bar in axes.patches] == [(28, 1)]
    assert result.summary["uplink_block_error_share"] == 0
    assert result.summary["downlink_block_error_share"] is None
    html = page(result, tmp_path)
    assert "this share failed: 0% on the uplink." in html
    assert "downlink" not in html.lower()
