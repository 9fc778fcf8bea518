"""Variants, quality and money in the trace, the debugger, what-if, the summary and the report."""

import json

import pytest

import edgelark
from edgelark import Agent, Part, Place, Set, Wake
from edgelark.analysis.report.sections import objective
from edgelark.analysis.run.data import RunData
from edgelark.analysis.trace.perfetto import write_perfetto
from edgelark.analysis.trace.text import state_text

VARIANTS = {
    "small": {"size": "10 kbit", "cycles": 1e8, "quality": 0.5},
    "large": {"size": "100 kbit", "cycles": 2e9, "quality": 0.75},
}


def scenario(variants=VARIANTS, **keys):
    """The large variant is on time only on the server, in 0.1 + 0.5 s and for 0.2 of money."""
    arrivals = {"model": "list", "times": ["1 s", "5 s"]}
    tasks = {"arrivals": arrivals, "deadline": "1 s", "variants": variants}
    return {
        "duration": "10 s",
        "agent": "greedy",
        "objective": {"energy": 0, "miss": 1, "latency": 0.1, "quality": 2, "money": 0.5},
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"edge": {"server": {"frequency": "4 GHz", "price": 0.1}}},
        "devices": {"d": {"cpu": {"frequency": "1 GHz"}, "tasks": tasks}},
    } | keys


class Shrinks(Agent):
    def on_task(self, task, view):
        return [Part("local", variant="large"), Wake(0.25, task)]

    def on_wake(self, tag, view):
        return [Set("edge-0", price=3), Place(tag, Part("edge-0", variant="small"))]


@pytest.fixture(scope="module")
def result():
    return edgelark.run(scenario(), trace=True)


def test_why_names_the_variants_and_what_each_would_cost(result):
    why = result.trace.why(0)
    assert "local as small 100 ms and 0 J, cost 1.01;" in why
    assert "edge-0 as large 600 ms and 0 J, cost 0.66." in why
    assert "It chose edge-0, as large: 100 kbit, 2 Gcycles, quality 0.75." in why
    assert why.endswith("In the end: quality 0.75, money 0.2.")


def test_the_estimates_of_many_variants_do_not_push_the_choice_out():
    many = {f"v{n}": {"cycles": 1e8, "quality": n / 50} for n in range(1, 41)}
    why = edgelark.run(scenario(many), trace=True).trace.why(0)
    assert "edge-0 as v40 25 ms" in why and "It chose edge-0, as v40" in why


def test_the_state_and_the_bars_follow_a_change_of_variant_and_price(tmp_path):
    simulation = edgelark.Simulation(scenario(), Shrinks)
    states = []
    for time_s in (1.1, 1.26, 2):
        simulation.run_until(time_s)
        states.append(simulation.state())
    assert [each.variants for each in states] == [{0: "large"}, {0: "small"}, {}]
    assert [each.prices for each in states] == [{}, {"edge-0": 3}, {"edge-0": 3}]
    trace = simulation.run().trace
    for live in states:
        rebuilt = trace.state(live.event)
        assert (rebuilt.variants, rebuilt.prices) == (live.variants, live.prices)
    assert "edge-0: price 3 per Gcycle" in state_text(states[1])
    assert "3 per Gcycle" in trace.describe(trace[trace.find("kind price")[0]])
    assert "paid 0.3" in trace.describe(trace[trace.find("kind done")[0]])
    assert "At 1.25 s it started again: edge-0, as small" in trace.why(0)
    write_perfetto(trace, tmp_path / "trace.json", end_s=2)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = [each["name"] for each in events if each["ph"] == "X" and "task" in each["args"]]
    assert names == ["task 0 large", "task 0 small", "task 0 small"]


def test_what_if_tries_each_target_with_each_variant(result):
    found = edgelark.what_if(result, 0)
    rows = found.outcomes
    assert list(rows.index) == ["as run", "local as small", "edge-0 as small", "local as large"]
    assert list(rows.variant) == ["large", "small", "small", "large"]
    assert list(rows.quality) == [0.75, 0.5, 0.5, 0]
    assert list(rows.money) == pytest.approx([0.2, 0, 0.01, 0])
    assert list(rows.cost_change) == pytest.approx([0, 0.35, 0.3485, 2.54])
    assert "as run: edge-0 as large" in str(found) and "Quality  Money" in str(found)


def test_the_summary_has_the_cost_term_by_term(result):
    costs = {"miss": 0, "latency": 0.12, "quality": 1, "money": 0.2}
    assert result.summary["cost_terms"] == pytest.approx(costs)
    assert "1.32: miss 0, latency 0.12, quality 1, money 0.2" in str(result)
    assert "0.4; revenue: stations 0.4" in str(result)


def test_the_report_has_the_terms_the_variants_and_the_revenue(result):
    run = RunData(result)
    terms = objective.cost_section(run).blocks[0].rows
    assert terms[2] == ["Lacking quality", "0.5", "2", "1", "75.8%"]
    text, plot, table = objective.quality_section(run).blocks
    assert "quality of 0.75" in text
    assert [label.get_text() for label in plot.figure.legends[0].get_texts()] == ["Edge server"]
    assert table.rows == [["large", "2", "0%", "0.75", "600 ms", "0 J", "0.2"]]
    assert objective.money_section(run).blocks[-1].rows == [["edge-0", "0.4", "100%"]]


def test_a_scenario_without_them_shows_none():
    result = edgelark.run(edgelark.load("minimal", {"duration": "2 s"}), trace=True)
    sections = objective.cost_section, objective.quality_section, objective.money_section
    assert not any(section(RunData(result)) for section in sections)
    assert "Money" not in str(result) + str(edgelark.what_if(result, 0))
    assert "money" not in result.trace.why(0)
