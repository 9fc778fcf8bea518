"""Scenarios and studies with slips in them: a refusal or a checked result, and nothing else."""

import copy
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgelark
from edgelark import InputError
from edgelark.loading.drafts import draft
from edgelark.simcore.inputs.document import dump_yaml, parse_value
from edgelark.studies.plan import Plan

SCENARIOS = ("minimal", "campus", "road", "station-failure", "own-models")
STUDY = {
    "name": "load",
    "scenario": "minimal",
    "set": {"duration": "2 s"},
    "vary": {"devices.phone.count": [2, 5], "agent.v": [1, 10]},
    "in_step": {"radio.rate": ["1 Mbit/s"], "warmup": ["1 s"]},
    "cases": {"busy": {"devices.phone.tasks.arrivals.rate": "3 /s"}},
    "agents": [{"model": "lyapunov"}],
    "seeds": [1, 2],
    "metrics": ["energy.device_j"],
    "series": [{"name": "queue", "against": "time"}],
    "quick": {"duration": "1 s"},
    "parts": {"one": {"seeds": 2}},
}
WORDS = "model file uniform sequence column choice agent tasks train seed count 0 ² a.b ~nobody/x"
ODD = [None, True, 0, -1, 1.5, 1e308, 10**30, float("nan"), float("inf"), "", " ", ":", "x:y"]
ODD += ["none", "unlimited", "1 s", "1e300 m", "1e-300 s", "a\0b", "x" * 300, *WORDS.split()]
keys = st.sampled_from([*WORDS.split(), "", 1, None])
values = st.recursive(
    st.sampled_from(ODD),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=3,
)


def slots(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


@st.composite
def mangled(draw, clean):
    data = copy.deepcopy(clean)
    for _ in range(draw(st.integers(1, 2))):
        found = list(slots(data))
        parent, key = found[draw(st.integers(0, len(found) - 1))]
        slip = draw(st.sampled_from(["replace", "replace", "remove", "add"]))
        if slip == "remove":
            del parent[key]
        else:
            parent[draw(keys) if slip == "add" and isinstance(parent, dict) else key] = draw(values)
    return data


@given(st.sampled_from(SCENARIOS).flatmap(lambda name: mangled(draft(name).data)))
def test_a_mangled_scenario_is_refused_or_can_be_stored_as_it_was_understood(data):
    try:
        understood = edgelark.load(data).plain()
    except InputError as refusal:
        assert str(refusal).startswith("scenario: ")
    else:
        assert parse_value(dump_yaml(understood)) == understood


@given(st.lists(st.sampled_from(["devices", "phone", "radio", "area", *WORDS.split()])), values)
def test_any_change_is_refused_or_made(steps, value):
    with suppress(InputError):
        assert edgelark.load("minimal", {".".join(steps): value}).devices


@given(mangled(STUDY))
def test_a_mangled_study_is_refused_or_planned_whole(data):
    with suppress(InputError):
        assert all(len(part.cells) * len(part.seeds) == part.runs for part in Plan(data).parts)


def shouted(data, names=False):
    """Return the data with each key in capitals and spaces, except the names that users choose."""
    if isinstance(data, list):
        return [shouted(item) for item in data]
    if not isinstance(data, dict):
        return data
    own = ":" in str(data.get("model"))  # its options are Python's names
    return {
        key if names or (own and key != "model") else f" {key.upper()} ": shouted(
            value, key in ("devices", "stations", "attributes", "cases", "parts")
        )
        for key, value in data.items()
    }


@pytest.mark.parametrize("name", SCENARIOS)
def test_letter_case_and_spaces_in_a_scenarios_keys_change_nothing(name):
    assert edgelark.load(shouted(draft(name).data)).plain() == edgelark.load(name).plain()


def test_letter_case_and_spaces_in_a_studys_keys_change_nothing():
    cells = Plan(shouted(STUDY)).parts[0].cells
    found = [(c.scenario.devices["phone"].count, *c.scenario.agent.options.values()) for c in cells]
    assert found == [(2, 1), (2, 10), (5, 1), (5, 10)]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"vary": {"warmup": [0], "Warmup ": ["1 s"]}}, "under vary too"),
        ({"vary": {"warmup": [0]}, "cases": {"late": {"warmup": "1 s"}}}, "under vary too"),
        ({"parts": {"a": {"in_step": {"WARMUP": [0]}}}, "vary": {"warmup": [0]}}, "under vary"),
        ({"set": {"warmup": 0, "Warmup": "1 s"}}, "given twice"),
        ({"cases": {"other": {"Seed": 4}}}, "Use seeds"),
        ({"cases": {"other": {"agent": "greedy"}}, "agents": ["local"]}, "Use agents"),
    ],
)
def test_a_change_that_another_would_undo_is_refused(keys, said):
    with pytest.raises(InputError, match=said):
        Plan({"scenario": "minimal"} | keys)


@pytest.mark.parametrize("key", ["Warmup", "seed"])
def test_so_is_an_override(key):
    with pytest.raises(InputError, match=key):
        Plan({"scenario": "minimal", "vary": {"warmup": [0]}}, {key: 0})
