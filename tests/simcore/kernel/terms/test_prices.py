"""Prices, and a user's own term. The server's cores have 2 GHz, and a price of 3."""

import pytest
from support.build import CPU, Script, alone, cell, column, device, near, run, tasks

import edgelark
from edgelark import Drop, Part, Set


def priced(flow, **keys):
    scenario = cell(d=device(flow)) | {"objective": {"energy": 0, "money": 0.5}} | keys
    scenario["stations"]["s"]["server"]["price"] = 3
    return scenario


def test_a_part_pays_for_its_cycles_on_anothers_processor():
    plan = [Part("local", 0.25), Part("serving", 0.5), Part("cloud", 0.25)]
    result = run(priced(tasks(0, work_s=[4]), cloud=CPU | {"price": 10}), Script(plan))
    assert column(result, "money") == near([2 * 3 + 1 * 10])
    assert result.summary["revenue"] == {"stations": near(6), "cloud": near(10), "devices": 0}
    assert result.stations.revenue.tolist() == near([6])
    assert result.summary["cost"] == near(8)


@pytest.mark.parametrize("target", ["local", "serving", "s-0"])
def test_a_stations_own_task_is_free_on_its_server(target):
    class Looks(Script):
        def on_task(self, task, view):
            Looks.money = view.estimate(task, Part(target)).money
            return Part(target)

    scenario = priced(tasks())
    scenario["stations"]["s"]["tasks"] = tasks(0, work_s=[4])
    summary = run(scenario, Looks()).summary
    assert summary["tasks"]["on_time"] == 1
    assert [Looks.money, summary["money"], summary["revenue"]["stations"]] == [0, 0, 0]


def test_a_part_keeps_the_price_of_its_placing():
    agent = Script(Part("serving"), {1: lambda view: Set("s-0", price=5)})
    assert column(run(priced(tasks(0, 2, work_s=[4, 4])), agent), "money") == near([12, 20])


def test_only_cycles_that_were_done_are_paid():
    agent = Script(Part("serving"), {1: lambda view: Drop(view.tasks[0])})
    result = run(priced(tasks(0, 19.5, work_s=[4, 4])), agent)
    assert column(result, "money") == near([2 * 3, 1 * 3])


def test_the_warm_up_counts_in_neither_money_nor_revenue():
    summary = run(priced(tasks(0, 1.5, work_s=[4, 1]), warmup="1 s")).summary
    assert [summary["money"], summary["revenue"]["stations"]] == near([3, 3])


def test_estimates_know_the_present_price():
    class Looks(Script):
        def on_task(self, task, view):
            estimate = view.estimate(task, Part("serving"))
            Looks.seen = [view.server("s-0").price, estimate.money, estimate.cost]
            return estimate.plan

    run(priced(tasks(2, work_s=[4])), Looks(at={1: lambda view: Set("s-0", price=5)}))
    assert Looks.seen == near([5, 20, 10])


def test_a_graphs_subtasks_pay_where_they_run():
    subtasks = {"a": {"cycles": 1e9}, "b": {"cycles": 2e9, "after": ["a"]}}
    plan = {"a": Part("local"), "b": Part("serving")}
    assert column(run(priced(tasks(0, subtasks=subtasks)), Script(plan)), "money") == near([6])


def test_only_a_node_that_serves_has_a_price():
    with pytest.raises(edgelark.AgentError, match="computes for no others"):
        run(priced(tasks()), Script(at={0: lambda view: Set("d-0", price=1)}))


def squared(task, scale=1):
    return scale * task.latency_s**2


@pytest.mark.parametrize(
    ("custom", "total"), [(squared, 5), ({"model": f"{__file__}:squared", "scale": 2}, 10)]
)
def test_a_users_function_is_asked_about_each_task_that_has_ended(custom, total):
    scenario = alone(tasks(0, 5, 19.5, work_s=[1, 2, 1]))
    result = run(scenario | {"objective": {"energy": 0, "custom": custom}})
    assert result.summary["cost"] == result.summary["custom_cost"] == near(total)
    assert column(result, "custom_cost") == near([0.2 * total, 0.8 * total, None])


def test_a_failure_of_that_function_names_the_task():
    scenario = alone(tasks(0, work_s=[2], deadline="1 s", late="drop"))
    with pytest.raises(edgelark.RunError, match=r"custom failed on task 0 \(dropped\).*TypeError"):
        edgelark.run(scenario | {"objective": {"custom": squared}})


def test_a_weight_in_place_of_a_function_is_refused():
    with pytest.raises(edgelark.InputError, match="must be a function"):
        edgelark.load(alone(tasks(0)) | {"objective": {"custom": 2}})
