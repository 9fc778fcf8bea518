"""A budget's virtual queue. The cpu draws 1 W while it works."""

import pytest
from support.build import ONE_WATT_CPU, alone, cell, device, near, tasks
from support.two_cells import watched

import edgelark
from edgelark.simcore.errors import ImpossibleAction


def debts(scenario, name, times_s):
    return watched(scenario, lambda view: view.devices[0].debt(name), times_s)


def test_a_debt_grows_with_use_shrinks_at_the_budget_and_stops_at_zero():
    scenario = alone(tasks(1, 12, work_s=[2, 1]), ONE_WATT_CPU, budget={"power": "250 mW"})
    assert debts(scenario, "power", [1, 2, 3, 7, 11, 13]) == near([0, 0.75, 1.5, 0.5, 0, 0.75])


def test_idle_power_counts_but_not_while_the_device_is_off():
    cpu, battery = ONE_WATT_CPU | {"idle_power": "1 W"}, {"capacity": "4 J"}
    scenario = alone([], cpu, budget={"power": "250 mW"}, battery=battery) | {"warmup": "3 s"}
    assert debts(scenario, "power", [2, 4, 8]) == near([1.5, 3, 2])


def test_a_payment_adds_to_the_debt_of_money_at_once():
    scenario = cell(d=device(tasks(0, 10, work_s=[2, 4]), budget={"money": "60 /min"}))
    scenario["stations"]["s"]["server"]["price"] = 3
    assert debts(scenario, "money", [0.5, 2, 9, 13]) == near([0, 5, 0, 11])


def test_a_device_tells_which_budgets_it_has():
    def look(view):
        own = view.devices[0]
        with pytest.raises(ImpossibleAction, match="no budget 'energy'"):
            own.debt("energy")
        return [own.budget("power"), own.budget("money"), own.debt("money")]

    assert watched(alone([], budget={"power": "2 W"}), look, [1]) == [[2, None, 0]]


def test_a_budget_alone_changes_no_run():
    free = alone(tasks(1, 2, work_s=[2, 1]), ONE_WATT_CPU | {"idle_power": "1 W"})
    limited = edgelark.load(free, {"devices.d.budget.power": "9 W"})
    first, second = (edgelark.run(each).summary for each in (free, limited))
    assert first["fingerprint"] == second["fingerprint"]
    assert second["energy"] == pytest.approx(first["energy"])


@pytest.mark.parametrize(
    ("budget", "words"),
    [({}, "limits nothing"), ({"power": "0 W"}, "above 0"), ({"money": 3}, "0.01 /s")],
)
def test_a_budget_that_says_nothing_clear_is_refused(budget, words):
    with pytest.raises(edgelark.InputError, match=words):
        edgelark.load(alone([], budget=budget))
