"""Studies of quality, money, a user's own term and budgets."""

import pytest
from support.build import ONE_WATT_CPU, cell, device, near

import edgelark

VARIANTS = {"small": {"cycles": 1e8, "quality": 0.5}, "large": {"cycles": 4e8, "quality": 0.8}}
PENALTY = "def each(task):\n    return {}\n"


def fixed(target, variant):
    return {"model": "fixed", "parts": [{"target": target, "variant": variant}]}


def design(**keys):
    """20 tasks, each of 0.1 or 0.4 J on the device, where the budget allows 0.25 J."""
    arrivals = {"model": "periodic", "period": "1 s", "start": "0 s"}
    flow = {"arrivals": arrivals, "variants": VARIANTS}
    scenario = cell(
        d=device(flow, cpu=ONE_WATT_CPU, transmitter={"power": 0}, budget={"power": "250 mW"})
    )
    scenario["stations"]["s"]["server"]["price"] = 5
    scenario["objective"] = {"energy": 0, "quality": 1}
    agents = {"small": fixed("local", "small"), "large": fixed("local", "large")}
    return {"scenario": scenario, "agents": agents, "seeds": 2} | keys


def means(study, metric):
    return study.summary.query("metric == @metric")["mean"].tolist()


def test_the_terms_are_stored_and_resumed_until_the_users_function_changes(tmp_path):
    (own := tmp_path / "mine.py").write_text(PENALTY.format(2))
    plan = design(
        agents={"paid": fixed("serving", "large")}, set={"objective.custom": f"{own}:each"}
    )
    out = tmp_path / "study"
    edgelark.study(plan, out=out, jobs=2, report=False)
    stored = edgelark.open_study(out)
    found = [means(stored, name)[0] for name in ("quality.mean", "money", "custom_cost", "cost")]
    assert found == near([0.8, 20 * 2, 20 * 2, 20 * 2.2])
    assert {"quality.mean", "money", "custom_cost"} <= set(stored.parts[0].metrics)
    assert edgelark.study(plan, out=out, jobs=2, report=False).new_runs == 0
    own.write_text(PENALTY.format(30))
    assert means(edgelark.study(plan, out=out, jobs=1, report=False), "custom_cost") == [600]


def test_the_star_goes_to_the_best_row_that_keeps_to_its_budget(tmp_path):
    study = edgelark.study(design(metrics=["quality.mean"]), out=tmp_path / "study", jobs=1)
    page = (study.folder / "report.html").read_text()
    assert means(study, "budget_excess") == near([0, 0.6])
    assert "★ 0.500" in page
    assert "★ 0.800" not in page
    assert "large (60% over budget)" in page
    assert "overspent" in " ".join(study.warnings())


def curves(plan, folder):
    plan |= {"metrics": ["cost"], "trade_offs": [{"x": "energy.device_j", "y": "quality.mean"}]}
    edgelark.study(plan, out=folder, jobs=1, report=False)
    figure = edgelark.open_study(folder).figures()["quality-mean-against-energy-device_j"]
    return [line.get_xydata().ravel().tolist() for line in figure.axes[0].lines]


def test_a_trade_off_has_a_curve_for_each_agent_through_the_variants(tmp_path):
    found = curves(design(vary={"devices.d.cpu.capacitance": [1e-27, 2e-27]}), tmp_path / "study")
    assert near([2, 0.5, 4, 0.5]) in found
    assert near([8, 0.8, 16, 0.8]) in found


def test_a_trade_off_follows_an_agents_own_vary(tmp_path):
    parts = [fixed("local", name)["parts"] for name in VARIANTS]
    plan = design(agents=[{"model": "fixed", "vary": {"parts": parts}}, "offload"])
    found = curves(plan, tmp_path / "study")
    assert near([2, 0.5, 8, 0.8]) in found
    assert near([0, 0.5]) in found


def test_a_trade_off_of_an_unknown_metric_is_refused(tmp_path):
    with pytest.raises(edgelark.InputError, match=r'"quality" is no figure.*quality\.mean'):
        edgelark.study(design(trade_offs=[{"x": "cost", "y": "quality"}]), out=tmp_path / "study")


class Choosing(edgelark.Agent):
    def __init__(self, variant="large"):
        self.variant = variant

    def on_task(self, task, view):
        return edgelark.Part("local", variant=self.variant)


@pytest.mark.usefixtures("no_lone_worker")
def test_tuning_prefers_values_that_keep_to_the_budget(tmp_path):
    tuning = {"trials": 8, "seeds": 1}
    entry = {"model": Choosing, "tune": {"variant": {"choice": [*VARIANTS]}}, "tuning": tuning}
    study = edgelark.study(design(agents=[entry]), out=tmp_path / "study", jobs=1, report=False)
    assert study.tuned.value.tolist() == ["small"]
