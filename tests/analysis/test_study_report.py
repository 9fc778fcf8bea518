"""The study report, from figures that are written out here, so that nothing is simulated."""

import re
from html import unescape
from itertools import product

import numpy as np
import pytest
from support import browsers

from edgelark.analysis.study import (
    cautions,
    cell_names,
    comparison,
    metrics,
    page_tables,
    report,
    tables,
)
from edgelark.analysis.study.part import StudyPart
from edgelark.analysis.study.precision import reached
from edgelark.analysis.study.selection import Selection
from edgelark.analysis.study.trade_offs import pareto_front

ENERGY, MISSES = "energy.device_j", "deadline_miss_rate"


def part_of(agents, vary=None, series=None, extra=None, **keys):
    """`agents` maps a label to its figures, each with a value for each seed.

    A function in their place gives them for a variant's values.
    """
    vary, results, cells = vary or {}, {}, []
    for values, (agent, given) in product(product(*vary.values()), agents.items()):
        key, figures = str(len(cells)), given(*values) if callable(given) else given
        for seed, row in enumerate(zip(*figures.values(), strict=True), start=1):
            results[f"{key}-{seed}"] = {
                "figures": dict(zip(figures, row, strict=True)),
                "series": {"x": list(enumerate(series[seed - 1]))} if series else {},
                "warnings": [],
                "cpu_s": 0.1,
            }
        variant, replicas = (
            dict(zip(vary, values, strict=True)),
            [{"key": key, "scenario": "a-b-c"}],
        )
        cells.append({"variant": variant, "agent": agent, "replicas": replicas})
        cells[-1] |= (extra or {}).get(agent, {})
    entry = {"name": "", "description": None, "metrics": None, "baseline": next(iter(agents))}
    entry |= {"dimensions": [[key] for key in vary], "seeds": list(range(1, seed + 1))}
    entry |= {"series": [["x", "step"]] * bool(series), "cells": cells}
    return StudyPart(entry | keys, results, {})


def column(found, heading):
    """Return each agent's cell under a heading, in a study of one variant."""
    (table,) = (table for table in found if heading in table.header)
    return {row[0]: row[table.header.index(heading)] for row in table.rows}


def page_of(folder, part):
    (folder / "results.jsonl").touch()
    manifest = {"name": "s", "description": None, "version": "1"}
    return report.write_report(folder, manifest, [part], [])


@pytest.mark.parametrize(
    ("keys", "first"),
    [
        ({"objective": {"energy": 1, "miss": 1}}, ["cost", ENERGY, MISSES, "completion_rate"]),
        ({"objective": {"energy": 0, "age": 2}}, ["aoi.mean_s", "cost", ENERGY]),
        (
            {"objective": {"age": 1, "station_energy": 1}},
            ["cost", "aoi.mean_s", "energy.station_j"],
        ),
        ({"objective": {"age": 1}, "vary": {"objective.energy": [0, 1]}}, ["cost", ENERGY]),
        ({"objective": {"age": 1}, "metrics": [MISSES, "cost"]}, [MISSES, "cost"]),
        ({}, ["cost", ENERGY]),
    ],
)
def test_the_objective_leads_unless_the_user_gives_an_order(keys, first):
    figures = {name: [1, 2] for name in metrics.FIGURES}
    assert comparison.shown_metrics(part_of({"a": figures}, **keys))[: len(first)] == first


@pytest.mark.parametrize(
    ("metric", "title", "unit", "direction"),
    [
        ("cache_hit_rate", "Cache hit rate", "%", 1),
        ("aoi.violation_share", "Time above the age limit", "%", -1),
        ("latency.p999_s", "Latency, 99.9th percentile", "s", -1),
        ("groups.cam.completion_rate", "Completion rate, cam", "%", 1),
        ("energy.harvested_j", "Harvested energy", "J", 0),
        ("custom.mean_rate_bps", "Mean rate", "bit/s", 1),
        ("custom.offered_rate_bps", "Offered rate", "bit/s", 0),
        ("custom.backlog_bits", "Backlog", "bit", 0),
        ("custom.tasks_per_s", "Tasks per s", "", 0),
        ("custom.mean_age_in_slots", "Mean age in slots", "", -1),
        ("custom.energy_in_battery_j", "Energy in battery", "J", 0),
        ("custom.time_to_accuracy_s", "Time to accuracy", "s", 0),
        ("custom.not_on_time", "Not on time", "", 0),
        ("custom.avoided_cost", "Avoided cost", "", 0),
        ("custom.eavesdropper_rate_bps", "Eavesdropper rate", "bit/s", 0),
        ("custom.energy_efficiency", "Energy efficiency", "", 1),
        ("custom.coverage", "Coverage", "", 0),
        ("custom.cost_bound", "Cost bound", "", 0),
        ("custom.residual_energy_j", "Residual energy", "J", 0),
    ],
)
def test_a_name_gives_its_title_unit_and_direction(metric, title, unit, direction):
    found = metrics.title(metric), metrics.unit(metric), metrics.direction(metric)
    assert found == (title, unit, direction)


@pytest.mark.parametrize(
    ("name", "heading", "change", "best", "word"),
    [
        ("cost", "Cost: saving on a (%)", "−20.0", ["a"], "worse"),
        ("custom.throughput", "Throughput: gain on a (%)", "20.0", ["b"], "better"),
        ("custom.rounds", "Rounds: change from a (%)", "20.0", [], "higher"),
        ("-custom.rounds", "Rounds: gain on a (%)", "20.0", ["b"], "better"),
        ("+custom.reward", "Reward: saving on a (%)", "−20.0", ["a"], "worse"),
    ],
)
def test_a_rise_is_judged_by_the_metrics_direction(name, heading, change, best, word):
    asked, name = [name], name.lstrip("+-")
    part = part_of({"a": {name: [10, 10, 10]}, "b": {name: [12, 12, 12]}}, metrics=asked)
    header, _, row = tables.overview(part)
    assert (header[-1], row[-1].split()[0]) == (heading, change)
    means = column(page_tables.means(part), metrics.title(name))
    assert [agent for agent, cell in means.items() if "★" in cell.text] == best
    assert column(page_tables.differences(part), metrics.title(name))["b"].detail == f"+20%, {word}"


def test_every_metric_is_tested_in_pairs():
    # Differences of −2, −3, −4 have a half-width of 4.303 / √3 = 2.48, whatever the worlds' spread.
    base = {"cost": [100, 200, 300], ENERGY: [100, 200, 300], MISSES: [0, 0, 0]}
    other = {"cost": [98, 197, 296], ENERGY: [99, 198, 297], MISSES: [0.02, 0.03, 0.04]}
    found = list(page_tables.differences(part_of({"a": base, "b": other})))
    assert column(found, "Cost")["b"] == ("−3.0 ± 2.5", "better", "−1.5%, better")
    assert column(found, "Device energy (J)")["b"] == ("−2.0 ± 2.5", "plain", "−1%, n.s.")
    assert column(found, "Deadline misses (points)")["b"] == ("+3.0 ± 2.5", "worse", "worse")
    assert "not corrected" in found[-1].caption


def test_neither_one_seed_nor_rounding_makes_a_difference_significant():
    for ours, theirs, detail in ([2], [1], "−50%"), ([0.3] * 3, [0.1 + 0.2] * 3, "equal"):
        part = part_of({"a": {"cost": ours}, "b": {"cost": theirs}})
        assert column(page_tables.differences(part), "Cost")["b"][1:] == ("plain", detail)


@pytest.mark.parametrize(
    ("costs", "best"),
    [
        (([1, 1], [1, 1], [2, 2]), "ab"),
        (([1, 1], [1, 1], [1, 1]), ""),
        (([None, None], [3, 3], [2, 2]), "c"),
        (([1, None], [3, 3], [2, 2]), ""),
    ],
)
def test_the_best_is_shared_in_a_tie_and_withheld_if_its_mean_leaves_out_runs(costs, best):
    part = part_of({agent: {"cost": each} for agent, each in zip("abc", costs, strict=True)})
    assert "".join(cell.agent for cell in comparison.best(part, part.cells, "cost")) == best


@pytest.mark.parametrize(
    ("second", "said"), [([3, 5, 7], "each other agent is significant"), ([2, 4, 6], "is not")]
)
def test_the_page_names_what_was_run_and_who_leads(tmp_path, second, said):
    agents = {"a": {"cost": [9, 10, 11]}, "b": {"cost": second}, "<c>": {"cost": [1, 2, 3]}}
    about = {"scenario": "campus", "changes": {"duration": "9 s"}, "objective": {"age": 0.5}}
    page = page_of(tmp_path, part_of(agents, **about)).read_text(encoding="utf-8")
    assert "<c>" not in page
    text = unescape(re.sub(r"\s*(<[^>]*>\s*)+", " ", page))
    assert "Scenario campus Changes duration: 9 s Cost 0.5 × age" in text
    assert "Agents a, b, <c> Baseline a Seeds 1 to 3" in text
    assert re.search(f"the lowest mean, 2, is that of <c>. Its lead [^.]*{said}", text)


def test_a_large_study_draws_a_selection_and_keeps_every_row():
    figures = {"cost": [1, 2], ENERGY: [1, 2]}
    part = part_of({"a": figures, "b": figures}, {"n": range(1, 6), "m": range(1, 11)})
    some, every = (
        {plot.name: plot.figure for plot in report.plots([part], for_page=for_page)[part]}
        for for_page in (True, False)
    )
    assert set(some) == {"cost-by-n", "cost-by-m", "energy-device_j-by-m"}
    assert set(every) == {*some, "energy-device_j-by-n"}
    assert [axes.get_title("left") for axes in some["cost-by-m"].axes] == [
        "n = 1",
        "n = 3",
        "n = 5",
    ]
    assert len(every["cost-by-n"].axes) == 10
    rows = [row for table in page_tables.means(part) for row in table.rows]
    assert (len(rows), rows[0], rows[-3]) == (150, ["n = 1, m = 1"], ["n = 5, m = 10"])


def test_a_large_study_draws_the_first_five_of_a_long_list_and_tabulates_all():
    names = [f"custom.m{n}" for n in range(7)]
    part = part_of({"a": {name: [1, 2] for name in names}}, {"n": range(21)}, metrics=names)
    selection = Selection(part, for_page=True)
    assert (list(selection.wanted()), selection.leaves_some_out()) == (names[:5], True)
    assert list(Selection(part).wanted()) == names
    assert len(tables.overview(part)[0]) == 2 + 7


def test_many_values_of_an_agents_own_option_are_drawn_only_as_curves():
    extra = {f"b (v: {v})": {"family": "b", "own": {"v": v}} for v in range(21)}
    part = part_of({agent: {"cost": [1, 2]} for agent in ("a", *extra)}, extra=extra)
    assert [plot.name for plot in report.plots([part], for_page=True)[part]] == ["cost-by-own-v"]


@pytest.mark.parametrize(("first", "is_cut"), [(0.5, False), (50, True)])
def test_a_band_is_cut_only_where_it_would_flatten_the_curve(first, is_cut):
    # Two seeds at ±d have a half-width of 12.7 d.
    mean, spread = np.linspace(0, 10, 9), np.array([first, *[0.4] * 8])
    part = part_of({"a": {"cost": [1, 2]}}, series=[mean - spread, mean + spread])
    plot = report.plots([part])[part][-1]
    low, high = plot.figure.axes[0].get_ylim()
    assert high > 10 + 12.7 * 0.4
    assert (low > -12.7 * first, "past the axis" in plot.caption) == (is_cut, is_cut)


def test_a_users_accuracy_above_one_stays_on_its_axis():
    part = part_of({"a": {"custom.accuracy": [80, 82]}}, {"n": [1, 2]})
    low, high = report.plots([part])[part][0].figure.axes[0].get_ylim()
    assert low < 81 < high


def test_tables_of_two_keys_and_many_metrics_fit_a_laptop(tmp_path, monkeypatch):
    names = [*metrics.USUAL, *(f"custom.a_long_name_{n}" for n in range(8))]
    agents = {
        label: {name: [size * 1.001, size * 1.002, size * 1.004] for name in names}
        for label, size in (("lyapunov (v: 10, graphs: whole)", 123_456_789), ("greedy", 0.01234))
    }
    vary = {"devices.headset.tasks.arrivals.rate": ["1 /s"], "radio.subcarrier_bandwidth": [1, 2]}
    monkeypatch.setattr(report, "plots", lambda parts, for_page: {parts[0]: []})
    path = page_of(tmp_path, part_of(agents, vary))
    hidden = "[...document.querySelectorAll('.scroll')].map(e => e.scrollWidth - e.clientWidth)"
    with browsers.chromium(tmp_path) as page:
        page.open(path, 1280)
        assert set(page.evaluate(hidden)) == {0}
        page.open(path, 390)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        lines = "[...document.querySelectorAll('td code span')].map(e => e.getClientRects().length)"
        assert set(page.evaluate(lines)) == {1}


def test_a_part_with_no_defined_metric_still_has_a_page(tmp_path):
    part = part_of({agent: {"cost": [None, None]} for agent in "ab"}, {"n": [1, 2]})
    assert "Repeating a run" in page_of(tmp_path, part).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("keys", "starred"),
    [
        ({"objective": {"energy": 1, "miss": 1}}, ["idle"]),
        ({"objective": {"energy": 1, "miss": 0}}, []),
        ({"objective": {"energy": 1, "miss": 1}, "extra": {"idle": {"miss_weight": 0}}}, []),
    ],
)
def test_a_row_whose_dropped_tasks_were_free_gets_no_star(keys, starred):
    idle = {ENERGY: [1, 2], "tasks.dropped": [9, 0]}
    part = part_of({"busy": {ENERGY: [5, 6], "tasks.dropped": [0, 0]}, "idle": idle}, **keys)
    assert [cell.agent for cell in comparison.best(part, part.cells, ENERGY)] == starred


def test_the_lead_is_over_the_runner_up_and_its_significant_variants_are_named(tmp_path):
    # Leads of 2, 3, 4 and of 1, 2, 3 both have a half-width of 4.303 / √3 = 2.48.
    agents = {
        "base": {"cost": [900, 901, 902]},
        "second": lambda n: {"cost": [102, 203, 304] if n == 2 else [101, 202, 303]},
        "first": {"cost": [100, 200, 300]},
    }
    part = part_of(agents, {"n": [1, 2]})
    (table,) = page_tables.leads(part)
    assert table.rows == [
        ["n = 1", "first", "second", ("2.0 ± 2.5", "plain", "n.s.")],
        ["n = 2", "first", "second", ("3.0 ± 2.5", "better", "significant")],
    ]
    assert "runner-up is significant in 1 variant (n = 2)" in page_of(tmp_path, part).read_text()


def test_a_learners_lead_counts_the_spread_between_its_training_seeds():
    # It leads by 1, 2 or 3 as it was trained, whatever the seed: 2 ± 4.303 / √3.
    trained = {"replicas": [{"key": key, "scenario": "s"} for key in "012"]}
    costs = {"x": 9, "y": 8, "z": 7, "rule": 10, "learner": 0}
    part = part_of({a: {"cost": [c] * 5} for a, c in costs.items()}, extra={"learner": trained})
    del part.cells[:3]
    (lead,) = comparison.leads(part)
    assert (lead.best.agent, lead.size, lead.is_significant) == ("learner", 2, False)
    assert lead.margin == pytest.approx(2.484, abs=1e-3)


POINTS = {"a": (1, 5), "b": (2, 3), "c": (3, 4), "d": (4, 1), "e": (2, 3), "f": (4, 3)}


@pytest.mark.parametrize(
    ("signs", "front"), [((-1, -1), "abed"), ((1, 1), "fca"), ((1, -1), "d"), ((-1, 1), "a")]
)
def test_the_pareto_front_follows_each_metrics_direction(signs, front):
    part = part_of({agent: {"x": [x], "y": [y]} for agent, (x, y) in POINTS.items()})
    found = pareto_front(part, part.cells, dict(zip("xy", signs, strict=True)))
    assert "".join(cell.agent for cell in found) == front


@pytest.mark.parametrize(("key", "fronts"), [("n", [[1], [2]]), ("agent.v", [[1]])])
def test_energy_is_drawn_against_latency_with_a_front_for_each_problem(key, fronts):
    agents = {
        "a": lambda n: {"latency.mean_s": [n], ENERGY: [n]},
        "b": {"latency.mean_s": [9], ENERGY: [9]},
    }
    part = part_of(agents, {key: [1, 2]})
    (plot,) = (each for each in report.plots([part])[part] if each.name == "energy-and-latency")
    lines = [line for line in plot.figure.axes[0].lines if line.get_label() == "Pareto front"]
    assert [list(line.get_xdata()) for line in lines] == fronts


def misses(counts):
    tasks = {"tasks.late": counts, "tasks.on_time": [100_000 - each for each in counts]}
    return {MISSES: [each / 100_000 for each in counts], **tasks}


def test_a_rare_event_has_one_interval_in_tables_figures_and_the_precision_rule():
    # Garwood's limits for 10 events are 4.795 and 18.39, and for none the upper one is 3.689.
    part = part_of({"a": misses([1] * 10), "b": misses([0] * 10)}, metrics=[MISSES])
    some, none = part.cells
    assert part.get(some, MISSES) == pytest.approx([1e-5, 4.795e-6, 18.39e-6], rel=1e-3)
    assert part.get(some, "tasks.late") == pytest.approx([1, 0.4795, 1.839], rel=1e-3)
    assert part.get(none, MISSES) == pytest.approx([0, 0, 3.689e-6], rel=1e-3)
    texts = ["0.00100 (0.00048 to 0.00184)", "0 (0 to 0.00037)"]
    assert [row[1] for row in tables.overview(part)[1:]] == texts
    assert column(page_tables.means(part), "Deadline misses (%)")["a"].text == texts[0]
    share = reached(some.values([MISSES])[0], MISSES, some.trials(MISSES))
    assert share == pytest.approx(0.839, rel=1e-3)
    assert report.plots([part])[part][0].figure.axes[0].get_xscale() == "symlog"


def test_a_share_near_one_keeps_the_digits_of_what_it_lacks():
    figures = misses([1] * 10) | {"completion_rate": [0.99999] * 10}
    part = part_of({"a": figures}, metrics=["completion_rate"])
    assert tables.overview(part)[1][1] == "99.99900 (99.99816 to 99.99952)"


def test_a_cell_without_misses_allows_for_the_bursts_of_another():
    part = part_of({"a": misses([50] + [0] * 9), "b": misses([0] * 10)})
    # One burst of 50, times (2.262 / 1.960)² for ten runs, times 3.689, in a million tasks.
    assert part.get(part.cells[1], MISSES)[2] == pytest.approx(245.7e-6, rel=1e-3)


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        (lambda agent, n, m: True, ""),
        (lambda agent, n, m: agent != "b", "a and c"),
        (lambda agent, n, m: n != 6, "every agent, n = 1 to 5, 7 or 8"),
        (lambda agent, n, m: (agent, m) == ("a", "y") or agent == "c", "a, m = y; c"),
        (lambda agent, n, m: agent == "a" and n <= 1 + (m == "y"), "a, n = 1, and n = 2, m = y"),
    ],
)
def test_cells_are_all_named_in_few_words(wanted, names):
    part = part_of({agent: {"cost": [1]} for agent in "abc"}, {"n": range(1, 9), "m": "xy"})
    cells = [cell for cell in part.cells if wanted(cell.agent, *cell.variant.values())]
    assert cell_names.of_cells(part, cells) == names


def test_a_warning_names_the_cells_of_each_part():
    parts = [
        part_of({a: {"cost": [1, None if a in gaps else 2]} for a in "abc"}, name=name)
        for name, gaps in {"p": "ab", "q": "c", "r": "ab", "s": ""}.items()
    ]
    (text,) = cautions.warnings(parts)
    assert text.startswith("In the sub-studies p and r (a and b) and the sub-study q (c): cost")
