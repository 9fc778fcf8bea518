"""What misses are put down to, whose they are, and how a rare rate is written."""

import pytest
from support.build import FIXED, run, sender, tasks

import edgelark
from edgelark import Agent, Migrate, Part
from edgelark.analysis.drawing import style
from edgelark.analysis.formatting import miss_rate
from edgelark.analysis.report.sections.cases import divide_stages
from edgelark.analysis.report.sections.deadlines import deadline_section
from edgelark.analysis.run.data import RunData
from edgelark.analysis.run.summary import told_miss_rate

pytestmark = pytest.mark.filterwarnings("error")

SERVER = {"frequency": "1 GHz"}


def pair(flow, west=None, **keys):
    """A device is served by west. Each of the two links to east takes 1 s for a Mbit."""
    return {
        "duration": "10 s",
        "radio": FIXED,
        "stations": {
            "west": {"position": [0, 0], "server": SERVER} | (west or {}),
            "east": {"position": ["100 m", 0], "server": SERVER},
        },
        "backhaul": {"rate": "1 Mbit/s"},
        "devices": {"d": sender(flow) | {"position": ["10 m", 0]}},
    } | keys


def untraced(scenario):
    return edgelark.run(scenario)


def to(target):
    return {"model": "fixed", "parts": [{"target": target}]}


def deadlines(result):
    """Return the text of the report's section, with a table's cells between bars."""
    divide_stages(data := RunData(result))
    with style.styled():
        blocks = deadline_section(data).blocks
    texts = [block for block in blocks if isinstance(block, str)]
    texts += [" | ".join(row) for block in blocks for row in getattr(block, "rows", ())]
    for legend in next(block for block in blocks if hasattr(block, "figure")).figure.legends:
        texts += [text.get_text() for text in legend.get_texts()]
    return "\n".join(texts)


def test_a_cache_fetch_is_told_from_the_backhaul():
    flow = tasks(0, mbit=[0.1], work_s=[0.1], deadline="1 s", service=0)
    west = {"server": SERVER | {"cache": {"capacity": "2 Mbit", "policy": "lru"}}}
    services = {"count": 1, "size": "2 Mbit"}
    scenario = pair(flow, west, services=services, cloud=SERVER, agent=to("west-0"))
    result = run(scenario)
    assert "cause was “waiting for a cache fetch”" in deadlines(result)
    assert "(10%), 2 s waiting for a cache fetch (200%)" in result.trace.why(0)
    assert "cause was “backhaul or cache fetch”" in deadlines(untraced(scenario))


def test_a_state_is_told_from_the_input_on_the_same_link():
    flow = tasks(0, mbit=[0.5], work_s=[0.1], deadline="1 s", state="3 Mbit")
    result = run(pair(flow, agent=to("east-0")))
    assert "cause was “bringing its state”" in deadlines(result)
    assert "1 s on the backhaul (100%), 6 s bringing its state" in result.trace.why(0)


def test_the_queue_behind_a_migration_is_a_cause():
    class Mover(Agent):
        def on_start(self, view):
            return Migrate("d-0", "east-0")

        def on_task(self, task, view):
            return Part("east-0")

    # The state holds the links until 4 s and 8 s. Inputs of 0.5 s a link come at 1.5 s and 2 s.
    kept = {"name": "kept", "state": "4 Mbit"} | tasks(9, mbit=[0.1], work_s=[0.1])
    sent = {"name": "sent"} | tasks(1, 1, mbit=[0.5], work_s=[0.1], deadline="1 s")
    result = run(pair([kept, sent]), Mover())
    assert "cause was “link busy with a migration”, with 100%" in deadlines(result)
    assert (
        "1 s on the backhaul (100%), 6 s waiting for a link that a migration" in result.trace.why(0)
    )
    assert (
        "2 s on the backhaul (200%), 5 s waiting for a link that a migration" in result.trace.why(1)
    )


@pytest.mark.parametrize("simulate", [run, untraced])
def test_the_report_counts_the_misses_during_an_outage(simulate):
    # West is down from 2 to 4 s. Three tasks of 1 s then queue at east, and two are late.
    flow = tasks(0, 3, 3, 3, 8, mbit=[0.01], work_s=[1], deadline="1.5 s")
    outages = {"outages": [{"start": "2 s", "duration": "2 s"}]}
    text = deadlines(simulate(pair(flow, outages, agent="offload")))
    assert "west-0 had an outage from 2 s to 4 s. Of the 3 tasks for which" in text
    assert "2 missed (66.7%). Of the 2 other tasks, 0 missed (0%)." in text
    assert "Outage of west-0" in text


def test_why_tells_of_an_outage_elsewhere_and_of_the_backlog_that_it_left():
    flow = tasks(3, 3, 3, 4.5, 8, 8, mbit=[0.01], work_s=[1], deadline="1.5 s")
    outages = {"outages": [{"start": "2 s", "duration": "2 s"}]}
    why = run(pair(flow, outages, agent=to("east-0"))).trace.why
    assert "While it was open, a station was down: west-0 had an outage from 2 s to 4 s" in why(2)
    assert "east-0 was given 1.5 tasks a second, against 0.375 in the rest" in why(2)
    assert "Ever since a station was down, east-0 had had tasks open" in why(3)
    assert "down" not in why(0) + why(5)  # on time, and late after the backlog had gone


def test_a_handover_back_to_a_station_that_came_up_is_named():
    flow = tasks(4.5, mbit=[0.1], work_s=[0.1], deadline="400 ms")
    outages = {"outages": [{"start": "2 s", "duration": "2 s"}]}
    radio = FIXED | {"handover": {"interruption": "1 s"}}
    result = run(pair(flow, outages, agent="offload", radio=radio))
    assert "cause was “interrupted by a handover”" in deadlines(result)
    assert "changing station as one came back up: west-0 had an outage" in result.trace.why(0)


def test_a_station_with_an_empty_battery_is_not_said_to_have_an_outage():
    west = {"server": SERVER | {"idle_power": "1 W"}, "battery": {"capacity": "2 J"}}
    scenario = pair(tasks(3, mbit=[1], work_s=[1], deadline="1 s"), west, agent="offload")
    text = deadlines(run(scenario))
    assert "west-0 had an empty battery from 2 s to 10 s" in text
    assert "Empty battery of west-0" in text
    assert "Stations were down 40% of the time." in deadlines(untraced(scenario))


def test_the_worst_devices_come_first():
    def computing(*work_s):
        return {"cpu": SERVER, "tasks": tasks(0, 3, 6, work_s=work_s, deadline="1.5 s")}

    devices = {"a": computing(1, 1, 2), "b": computing(1, 1, 1), "c": computing(2, 2, 2)}
    result = run({"duration": "10 s", "devices": devices})
    assert result.summary["deadlines"] == {"judged": 9, "missed": 4}
    rows = "c-0 | computing | 3 of 3 | 100% | 75%\na-0 | computing | 1 of 3 | 33.3% | 25%"
    assert rows in (text := deadlines(result))
    assert "b-0" not in text


def test_a_rare_miss_rate_has_its_digits_and_its_count():
    assert miss_rate(3, 7_000_000) == "0.0000429% (3 of 7,000,000)"
    assert [miss_rate(0, 5000), miss_rate(1, 4), miss_rate(0, 0)] == ["0%", "25%", "–"]
    figures = {"deadline_miss_rate": 1e-6, "deadlines": {"judged": 2_000_000, "missed": 2}}
    assert told_miss_rate(figures) == "0.0001% (2 of 2,000,000)"
    assert told_miss_rate(figures | {"deadlines": {"judged": None}}) == "0.0001%"
