"""Gives random scenarios variants, prices, budgets and the other terms of the cost."""

import copy

from hypothesis import strategies as st

from edgelark import Set
from support import chaos
from support.scenarios import among, keys

VARIANTS = among(
    {"a": {"quality": 0.5}, "b": {"cycles": 4e8, "quality": {"uniform": [0.6, 1]}}},
    {"a": {"cycles_per_bit": 300}, "b": {"size": "20 kbit", "result": {"ratio": "10%"}}},
)
BUDGETS = among(
    None,
    {"power": "100 mW"},
    {"money": "0.2 /s"},
    {"power": {"uniform": ["10 mW", "2 W"]}, "money": "1 /s"},
)


def time_in_system(task):
    return task.end_s - task.arrival_s


class Trader(chaos.Chaos):
    """Also chooses variants and sets prices."""

    def plan(self, task, view):
        plan = super().plan(task, view)
        if task.variants and task.target is None:
            plan[0] = plan[0]._replace(variant=self.pick(view.estimates(task)).variant)
        return plan

    def commands(self, view, submit):
        sellers = ["cloud", *(station for station in view.stations if station.server)]
        prices = [Set(each, price=self.pick([0, 1, 4])) for each in sellers if self.chance(submit)]
        return super().commands(view, submit) + prices


@st.composite
def with_terms(draw, scenarios):
    scenario = copy.deepcopy(draw(scenarios))
    terms = keys({"quality": 2, "money": 0.5}, custom=st.just(time_in_system))
    scenario["objective"] = scenario.get("objective", {}) | draw(terms)
    groups = list(scenario["devices"].values())
    servers = [scenario["cloud"], *(each.get("server") for each in scenario["stations"].values())]
    for server in filter(None, servers + [each["cpu"] for each in groups if each.get("serves")]):
        server["price"] = draw(among(0.5, 2, {"uniform": [1, 3]}))
    for group in groups:
        if budget := draw(BUDGETS):
            group["budget"] = budget
    for flow in (flow for group in groups for flow in group["tasks"]):
        is_plain = "subtasks" not in flow and "total" not in flow["arrivals"]
        flow |= {"variants": draw(VARIANTS)} if is_plain else {"quality": 0.9}
    if scenario["agent"] is chaos.Chaos:
        scenario["agent"] = Trader
    if "choices" in scenario and draw(st.booleans()):
        scenario["choices"] = [*scenario["choices"], "variant"]
    return scenario
