"""Variants and quality. A device's 1 GHz core draws 1 W, and its link carries 1 Mbit/s."""

import copy
import pickle

import pytest
from support.build import ONE_WATT_CPU, Script, cell, column, device, near, run, tasks

import edgelark
from edgelark import Agent, Hold, Part, Place, Submit

VARIANTS = {
    "small": {"size": "100 kbit", "cycles": 1e8, "quality": 0.5},
    "large": {"size": "400 kbit", "cycles": 6e8, "quality": 0.8},
}


def camera(*times_s, variants=VARIANTS, weight=2, **keys):
    flow = tasks(*times_s, variants=variants, **keys)
    objective = {"energy": 1, "miss": 0.5, "quality": weight}
    return cell(d=device(flow, cpu=ONE_WATT_CPU, transmitter={"power": 0})) | {
        "objective": objective
    }


def test_the_first_variant_is_the_default():
    result = run(camera(0), "local")
    assert (column(result, "variant"), column(result, "cycles")) == (["small"], [1e8])
    assert result.summary["cost"] == near(0.1 + 2 * 0.5)
    assert "variant" not in result.summary["choices"]


def test_a_part_chooses_the_variant_of_the_whole_task():
    plan = [Part("local", 0.5), Part("serving", 0.5, variant="large")]
    result = run(camera(0), Script(plan))
    assert column(result, "latency_s") == near([0.2 + 0.15])
    assert column(result, "quality") == [0.8]
    assert "variant" in result.summary["choices"]


def test_a_miss_delivers_nothing_and_an_open_task_is_left_out():
    scenario = camera(0, 1, 19.9, deadline={"sequence": ["1 s", "0.2 s", "1 s"]})
    result = run(scenario, Script(Part("local", variant="large")))
    assert column(result, "quality") == near([0.8, 0, None])
    assert result.summary["quality"] == {"mean": near(0.4)}
    assert result.summary["cost"] == near(1.3 + 0.5 + 2 * (0.2 + 1))


def test_estimates_have_each_target_with_each_variant():
    class Looks(Agent):
        def on_task(self, task, view):
            found = [pickle.loads(pickle.dumps(each)) for each in view.estimates(task)]
            Looks.seen = [(e.target, e.variant, e.delay_s, e.quality, e.cost) for e in found]
            Looks.rest = view.targets(task), task.variant, task.cycles, list(task.variants)
            return view.cheapest(task)

    result = run(camera(0, deadline="0.65 s"), Looks)
    assert [each[:2] for each in Looks.seen] == [
        *(("local", "small"), ("s-0", "small")),
        *(("local", "large"), ("s-0", "large")),
    ]
    assert [list(each[2:]) for each in Looks.seen] == [
        near([0.1, 0.5, 0.1 + 1]),
        near([0.15, 0.5, 1]),
        near([0.6, 0.8, 0.6 + 0.4]),
        near([0.7, 0, 0.5 + 2]),
    ]
    assert Looks.rest == (["local", "s-0"], "small", 1e8, ["small", "large"])
    assert result.summary["cost"] == near(1)


def test_a_stage_is_that_of_its_variant_and_survives_a_copy():
    class Looks(Script):
        def on_task(self, task, view):
            stages = view.stages(task, Part("local", variant="large"))
            Looks.seen = [(each.amount, each.energy_j) for each in map(copy.copy, stages)]
            return Part("local")

    run(camera(0), Looks())
    assert Looks.seen == [near((6e8, 0.6))]


def test_greedy_keeps_to_the_default_unless_variants_are_a_choice():
    assert column(run(camera(0), "greedy"), "variant") == ["large"]
    assert column(run(camera(0) | {"choices": ["target"]}, "greedy"), "variant") == ["small"]
    with pytest.raises(edgelark.AgentError, match="it chooses variant"):
        run(camera(0) | {"choices": ["target"]}, Script(Part("local", variant="large")))


def test_what_a_variant_leaves_out_is_the_flows():
    variants = {"half": {"size": "500 kbit"}, "fixed": {"cycles": 1e8, "result": {"size": 0}}}
    scenario = camera(0, variants=variants, size="1 Mbit", cycles_per_bit=400, quality=0.9)
    for name, size_bits, cycles in [("half", 5e5, 2e8), ("fixed", 1e6, 1e8)]:
        task = run(scenario, Script(Part("local", variant=name))).tasks.iloc[0]
        assert (task.size_bits, task.cycles, task.quality) == (size_bits, cycles, 0.9)


def test_all_variants_meet_the_same_draws():
    variants = {name: {"cycles": {"uniform": [n, 2 * n]}} for name, n in (("a", 1e7), ("b", 3e7))}
    a, b = (
        run(camera(0, 1, 2, variants=variants), Script(Part("local", variant=name))).tasks.cycles
        for name in variants
    )
    assert len(set(a)) == 3
    assert b.tolist() == near((3 * a).tolist())


def test_all_variants_meet_a_devices_own_draws():
    variants = {
        name: {"cycles": {"exponential": {"uniform": [n, 2 * n]}}}
        for name, n in (("a", 1e7), ("b", 3e7))
    }
    scenario = camera(0, variants=variants)
    scenario["devices"]["d"]["count"] = 3
    a, b = (run(scenario, Script(Part("local", variant=name))).tasks.cycles for name in variants)
    assert b.tolist() == near((3 * a).tolist())


@pytest.mark.parametrize(("small", "warned"), [(1e8, []), (2.5e9, ["", "", "small", "small"])])
def test_a_run_warns_of_a_load_only_if_no_variant_escapes_it(small, warned):
    """Two tasks a second of over 2e9 cycles overload both the device and the server."""
    scenario = camera(variants={"large": {"cycles": 3e9}, "small": {"cycles": small}})
    scenario["devices"]["d"]["tasks"]["arrivals"] = {"model": "poisson", "rate": "2 /s"}
    loads = [each for each in run(scenario, "greedy").summary["warnings"] if "offered load" in each]
    assert ["small" if " as small" in each else "" for each in loads] == warned


def test_a_held_task_is_placed_as_a_variant_and_keeps_it():
    at = {
        1: lambda view: Place(view.held[0], Part("local", variant="large", frequency_hz=1e8)),
        2: lambda view: Place(view.tasks[0], Part("local"), keep_progress=True),
    }
    result = run(camera(0), Script(Hold(), at))
    assert (column(result, "variant"), column(result, "end_s")) == (["large"], near([2.5]))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Part("local", variant="larg"), "large"),
        ([Part("local", 0.5, variant=name) for name in VARIANTS], "a task has one"),
    ],
)
def test_a_wrong_variant_is_refused(answer, message):
    with pytest.raises(edgelark.AgentError, match=message):
        run(camera(0), Script(answer))


def test_targets_are_those_that_the_tasks_present_variant_fits():
    class Looks(Agent):
        def on_task(self, task, view):
            Looks.targets = view.targets(task)
            Looks.options = [(each.target, each.variant) for each in view.estimates(task)]
            return Part("local")

    needs = {"large": {"memory": "2 GB"}, "small": {"memory": "1 GB"}}
    scenario = camera(0, variants=needs, cycles=1e8)
    scenario["devices"]["d"]["cpu"] = ONE_WATT_CPU | {"memory": "1 GB"}
    with pytest.raises(edgelark.AgentError, match='2 GB of memory as the variant "large"'):
        run(scenario, Looks())
    assert Looks.targets == ["s-0"]
    assert Looks.options == [("s-0", "large"), ("local", "small"), ("s-0", "small")]


def test_progress_is_not_kept_across_variants():
    at = {1: lambda view: Place(view.tasks[0], Part("local", variant="large"), True)}
    with pytest.raises(edgelark.AgentError, match="another variant"):
        run(camera(0), Script(Part("local", frequency_hz=1e7), at))


def test_a_submitted_task_has_the_variants_too():
    result = run(camera(), Script(at={1: lambda view: Submit("d-0")}))
    assert column(result, "variant") == ["small"]
    with pytest.raises(edgelark.AgentError, match="have their own size"):
        run(camera(), Script(at={1: lambda view: Submit("d-0", size_bits=1)}))


@pytest.mark.parametrize("order", [("thumbnail", "full"), ("full", "thumbnail")])
def test_submit_gives_the_flows_value_to_variants_without_their_own(order):
    sizes = {"thumbnail": {"size": "10 bit"}, "full": {}}
    scenario = camera(variants={name: sizes[name] for name in order}, cycles=1e8)
    agent = Script(Part("local", variant="full"), {1: lambda view: Submit("d-0", size_bits=70)})
    assert column(run(scenario, agent), "size_bits") == [70]


def test_submit_says_that_it_cannot_give_a_quality_from_a_file(tmp_path):
    (tmp_path / "jobs.csv").write_text("time,score\n2,0.5\n")
    scenario = camera(variants={"only": {"cycles": 1e8, "quality": {"column": "score"}}})
    time = {"column": "time", "unit": "s"}
    arrivals = {"model": "file", "file": str(tmp_path / "jobs.csv"), "time": time}
    scenario["devices"]["d"]["tasks"]["arrivals"] = arrivals
    assert column(run(scenario, "local"), "quality") == [0.5]
    with pytest.raises(edgelark.AgentError, match="Submit cannot give one"):
        run(scenario, Script(at={1: lambda view: Submit("d-0")}))


def test_a_stored_scenario_gives_the_same_run():
    first = run(camera(0, variants={"a": {"result": {"ratio": 0.1}}} | VARIANTS), "greedy")
    assert run(first.scenario).summary["fingerprint"] == first.summary["fingerprint"]
