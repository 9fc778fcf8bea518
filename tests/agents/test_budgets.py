"""Built-in agents under budgets, and among variants."""

import copy

import pytest
from support.build import CPU, FIXED, ONE_WATT_CPU, alone, cell, column, device, near, run, tasks

import edgelark
from edgelark import InputError

VARIANTS = {"small": {"cycles": 1e8, "quality": 0.5}, "large": {"cycles": 4e8, "quality": 0.8}}


def camera(count=400, period_s=1.0, watts=1.0, weight=1.0, share=0.25):
    """A core of so many `watts` is busy for 0.1 or 0.4 of each period. The budget is a share."""
    hz = 1e9 / period_s
    cpu = {"frequency": f"{hz} Hz", "capacitance": watts / hz**3}
    flow = {"arrivals": {"model": "poisson", "rate": f"{1 / period_s} /s"}, "variants": VARIANTS}
    return {
        "duration": f"{count * period_s} s",
        "agent": "lyapunov",
        "objective": {"energy": 0, "miss": 0, "quality": weight},
        "devices": {"d": device(flow, cpu=cpu, budget={"power": f"{share * watts} W"})},
    }


def used(result, name="power"):
    rate = "w" if name == "power" else "per_s"
    return (result.devices[f"{name}_used_{rate}"] / result.devices[f"{name}_budget_{rate}"]).mean()


@pytest.mark.parametrize(
    "scales",
    [{}, {"period_s": 1e-3, "watts": 1e-6, "weight": 1e6}, {"period_s": 1e3, "weight": 1e-6}],
)
def test_lyapunov_spends_a_power_budget_at_any_scale(scales):
    result = edgelark.run(camera(**scales))
    assert used(result) == pytest.approx(1, abs=0.02)
    # The budget pays for 100 periods of work: 0.1 for each task, and 0.3 for each large one.
    count = result.summary["tasks"]["arrived"]
    quality = 0.5 + 0.3 * (100 - 0.1 * count) / 0.3 / count
    assert result.summary["quality"]["mean"] == pytest.approx(quality, abs=0.01)


def test_a_costly_miss_that_would_save_energy_does_not_keep_the_budget_from_being_spent():
    scenario = camera() | {"objective": {"energy": 0, "miss": 1e4, "quality": 1}}
    group = scenario["devices"]["d"] | {"transmitter": {"power": "1 mW", "rate": "50 kbit/s"}}
    arrivals = {"model": "periodic", "period": "1 s"}
    group["tasks"] |= {"arrivals": arrivals, "size": "100 kbit", "deadline": "1 s"}
    result = edgelark.run(cell() | scenario | {"devices": {"d": group}})
    assert result.summary["deadline_miss_rate"] == 0
    assert used(result) == pytest.approx(1, abs=0.02)


def test_many_devices_with_few_tasks_each_spend_their_budgets():
    scenario = camera(40)
    scenario["devices"]["d"]["count"] = 20
    result = edgelark.run(scenario)
    assert used(result) == pytest.approx(1, abs=0.05)
    assert result.summary["budget_excess"] < 0.05


def test_a_helpers_budget_limits_what_it_is_given():
    flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "cycles": 2e8}
    silent = {"transmitter": {"power": 0}}
    owner = device(flow, cpu={"frequency": "500 MHz", "capacitance": 0}, **silent)
    helper = {"cpu": ONE_WATT_CPU, "serves": True, "budget": {"power": "100 mW"}} | silent
    scenario = camera(200) | {"objective": {"energy": 0, "latency": 1}, "direct": FIXED}
    result = edgelark.run(scenario | {"devices": {"d": owner, "h": helper}})
    assert used(result) == pytest.approx(1, abs=0.03)


def test_savings_of_the_warm_up_are_not_spent_after_it():
    scenario = camera() | {"warmup": "200 s"}
    times = [f"{200 + index} s" for index in range(200)]
    scenario["devices"]["d"]["tasks"]["arrivals"] = {"model": "list", "times": times}
    assert used(edgelark.run(scenario)) == pytest.approx(1, abs=0.02)


def test_a_budget_that_is_ample_is_not_wasted():
    scenario = camera(50, share=9) | {"objective": {"energy": 1}}
    assert set(column(edgelark.run(scenario), "variant")) == {"small"}


def paid(flow, **budget):
    """A large task takes 0.4 J on its device, or pays 2 at the server."""
    scenario = cell(d=device(flow, cpu=ONE_WATT_CPU, transmitter={"power": 0}, budget=budget))
    scenario["stations"]["s"]["server"]["price"] = 5
    return scenario | {"agent": "lyapunov", "objective": {"energy": 0, "miss": 0, "quality": 1}}


def test_lyapunov_spends_both_budgets_at_once():
    flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "variants": VARIANTS}
    result = edgelark.run(paid(flow, power="100 mW", money="0.6 /s") | {"duration": "400 s"})
    assert [used(result), used(result, "money")] == pytest.approx([1, 1], abs=0.03)
    # They pay for 1e8 and 1.2e8 cycles a task, so that 40% of the tasks can be large.
    assert result.summary["quality"]["mean"] == pytest.approx(0.62, abs=0.01)


def test_tasks_that_arrive_together_count_before_they_have_paid():
    scenario = paid(tasks(*[10] * 100, work_s=[0.05]), money="0.5 /s")
    result = edgelark.run(scenario | {"objective": {"energy": 0, "latency": 1}})
    assert 0 < result.summary["money"] <= 0.5 * 20


def test_a_fork_goes_on_with_the_same_prices():
    simulation = edgelark.Simulation(camera(60))
    simulation.run_until(30)
    fork = copy.deepcopy(simulation)
    assert fork.run().summary["fingerprint"] == simulation.run().summary["fingerprint"]


def test_the_excess_is_the_mean_over_devices_with_a_budget():
    flow = tasks(0, 10, work_s=[3])  # 3 J in the 10 s after the warm-up, or 15 in money
    scenario = paid(flow, power="200 mW") | {"warmup": "10 s"}
    scenario["devices"] |= {
        "within": scenario["devices"]["d"] | {"budget": {"power": "1 W", "money": "1 /s"}},
        "free": device(flow),
    }
    result = run(scenario, "local")
    assert result.devices.budget_excess.tolist() == near([0.5, 0, None])
    assert result.summary["budget_excess"] == near(0.25)
    groups = result.summary["groups"]
    assert [groups[name]["budget_excess"] for name in groups] == [near(0.5), 0, None]
    assert "overspent their budgets by 25.0%" in " ".join(result.summary["warnings"])
    assert run(scenario, "offload").devices.budget_excess.tolist() == near([0, 0.5, None])


def test_an_excess_of_up_to_five_percent_gets_no_warning():
    summary = run(alone(tasks(0, work_s=[2.08]), ONE_WATT_CPU, budget={"power": "0.1 W"})).summary
    assert summary["budget_excess"] == near(0.04)
    assert "overspent" not in " ".join(summary["warnings"])


def test_the_report_tells_what_was_used(tmp_path):
    result = run(alone(tasks(0, work_s=[3]), ONE_WATT_CPU, budget={"power": "0.1 W"}))
    page = result.report(tmp_path / "report.html").read_text()
    assert "1 overspent" in page
    assert "150%" in page


def choice(agent, count=1, **keys):
    flow = tasks(*range(count), variants=VARIANTS)
    return edgelark.run(paid(flow, power="9 W") | {"duration": "200 s"} | keys, agent).tasks


@pytest.mark.parametrize("agent", ["greedy", "lyapunov"])
@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        ({"energy": 10, "money": 0.1, "quality": 10}, ["s-0", "large"]),
        ({"energy": 1, "money": 10, "quality": 10}, ["local", "large"]),
        ({"energy": 100, "money": 10, "quality": 10}, ["s-0", "small"]),
    ],
)
def test_variants_are_chosen_at_their_prices_and_qualities(agent, objective, expected):
    scenario = paid(tasks(0, variants=VARIANTS)) | {"objective": objective}
    del scenario["devices"]["d"]["budget"]
    assert edgelark.run(scenario, agent).tasks.loc[0, ["target", "variant"]].tolist() == expected


def test_the_drift_is_that_of_each_variants_own_amounts():
    variants = {"wide": {"size": "4 Mbit", "cycles": 1e8}, "narrow": {"size": "1 Mbit"}}
    scenario = cell(d={"tasks": tasks(0, cycles=2e8, variants=variants)})
    assert column(edgelark.run(scenario, {"model": "lyapunov", "v": 0}), "variant") == ["narrow"]


def test_random_draws_over_targets_and_variants():
    counts = choice("random", 200).groupby(["target", "variant"], observed=True).size()
    assert counts.tolist() == pytest.approx([50] * 4, abs=20)
    assert set(choice("random", 20, choices=["target"]).variant) == {"small"}


def test_heft_keeps_the_default_variant():
    scenario = alone(tasks(0, variants=dict(reversed(VARIANTS.items()))), CPU)
    assert column(edgelark.run(scenario, "heft"), "variant") == ["large"]


def test_fixed_takes_a_variant():
    def fixed(variant):
        return {"model": "fixed", "parts": [{"target": "local", "variant": variant}]}

    assert choice(fixed("large")).variant.tolist() == ["large"]
    with pytest.raises(InputError, match=r'"larg", which a flow of d lacks.*large'):
        choice(fixed("larg"))


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("devices.d.budget", {"power": "1 W"}, "budget"),
        ("devices.d.tasks.variants", VARIANTS, "variants"),
        ("devices.d.tasks.quality", 0.5, "quality"),
        ("stations.s.server.price", 1, "price"),
    ],
)
def test_a_papers_agent_refuses_them_by_name(key, value, words):
    scenario = edgelark.load(cell(d=device(tasks(0, work_s=[1]))), {key: value})
    with pytest.raises(InputError, match=f"does not model .*{words}"):
        edgelark.run(scenario, "lodco")
