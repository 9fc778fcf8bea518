"""The JSON Schema takes what Edgelark takes, and finds the slips that an editor should."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from jsonschema import Draft7Validator
from support.scenarios import BUILT_IN, scenarios

import edgelark
from edgelark.loading.bundled import SCHEMA, bundled
from edgelark.simcore.inputs.document import read_document
from edgelark.simcore.scenario.spec import Spec

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/reference/keys.md"
DATA = json.loads(SCHEMA.read_text(encoding="utf-8"))
VALIDATOR = Draft7Validator(DATA)
FILES = [
    *bundled().values(),
    *ROOT.glob("benchmarks/*.yaml"),
    *ROOT.glob("tests/formats/**/*.yaml"),
]


class Undescribed(Spec):
    size: bool = False


def scenarios_in(paths):
    found = {path: read_document(path).data for path in paths if path.suffix == ".yaml"}
    return {path: data for path, data in found.items() if "devices" in data}


@pytest.fixture(scope="module")
def made():
    return pytest.importorskip("scenario_schema").Schema()  # it needs the docs extra


def test_the_committed_schema_is_current_and_explains_every_key(made):
    Draft7Validator.check_schema(DATA)
    assert made.gaps == [], "Give each field a docstring."
    is_current = SCHEMA.read_text(encoding="utf-8") == made.text
    assert is_current, "Run: python tools/scenario_schema.py"


def test_a_key_without_a_docstring_is_found(monkeypatch):
    generator = pytest.importorskip("scenario_schema")
    monkeypatch.setattr(generator, "Scenario", Undescribed)
    assert generator.Schema().gaps == ["Undescribed.size"]


def test_the_reference_of_keys_is_current_and_has_every_spec(made):
    reference = pytest.importorskip("key_reference").Reference(made)
    assert reference.gaps == []
    is_current = PAGE.read_text(encoding="utf-8") == reference.text
    assert is_current, "Run: python tools/key_reference.py"


@pytest.mark.parametrize(
    "row",
    [
        "| `duration` | time | **required** |",
        "| `cores` | whole number ∞† | `1` |",
        "| `late` | `finish`, `drop` | `finish` |",
        "| `serves` | `true`, `false` | `false` |",
        "| `cpu` | [Processor](#processor) | none |",
    ],
)
def test_the_reference_says_what_a_key_takes_and_its_default(row):
    assert row in PAGE.read_text(encoding="utf-8")


def test_a_key_shows_its_meaning_unit_and_default():
    power = DATA["definitions"]["Processor"]["properties"]["idle_power"]
    assert power["default"] == "0 W"
    assert "whenever the node is on" in power["description"]
    assert '"200 mW"' in power["description"]
    # Keys of one name keep their own meanings.
    result, download = (
        DATA["definitions"]["TaskResult"],
        DATA["definitions"]["Download"]["anyOf"][0],
    )
    assert "result's size" in result["properties"]["size"]["description"]
    assert "to the device" in download["properties"]["size"]["description"]


def test_bundled_and_stored_scenarios_pass():
    found = scenarios_in(FILES)
    assert len(found) > 25
    for path, data in found.items():
        assert VALIDATOR.is_valid(data), path


@settings(max_examples=25)
@given(scenarios(BUILT_IN))
def test_random_scenarios_pass(scenario):
    VALIDATOR.validate(json.loads(json.dumps(scenario, default=lambda own: "mine.py:Class")))


def test_resolved_scenarios_pass():
    for path in scenarios_in(bundled().values()):
        VALIDATOR.validate(json.loads(json.dumps(edgelark.load(path).plain())))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("duraton", "1 s"),
        ("duration", 5),
        ("duration", {"uniform": ["1 s", "2 s"]}),
        ("radio.model", "ofdm"),
        ("radio.rate", "1 Mbit/s"),  # a key of another model
        ("radio.path_loss.exponnt", 3),
        ("radio.fading", "rayleigh"),  # which needs its coherence_time
        ("devices.robot.cpu.queue", "fifo"),
        ("devices.robot.battery.capcity", "1 J"),
        ("devices.robot.tasks.size", {"unifrom": ["1 bit", "2 bit"]}),
        ("devices.robot.tasks.size", {"uniform": ["1 bit"]}),
        ("devices.robot.tasks.arrivals", {"model": "periodic", "rate": "1 /s"}),
        ("devices.robot.position", {"model": "disc"}),
    ],
)
def test_a_slip_fails_as_it_does_in_edgelark(key, value):
    path_loss = {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3}
    band = {"subcarriers": 4, "subcarrier_bandwidth": "180 kHz", "noise": "-174 dBm/Hz"}
    robot = {
        "cpu": {"frequency": "1 GHz"},
        "battery": {"capacity": "1 J"},
        "tasks": {"arrivals": {"model": "poisson", "rate": "1 /s"}, "cycles": 1e6},
    }
    data = place = {
        "duration": "1 s",
        "radio": {"model": "ofdma", **band, "path_loss": path_loss},
        "stations": {"mast": None},
        "devices": {"robot": robot},
    }
    edgelark.load(data)
    VALIDATOR.validate(data)
    *parents, name = key.split(".")
    for parent in parents:
        place = place[parent]
    place[name] = value
    assert not VALIDATOR.is_valid(data)
    with pytest.raises(edgelark.InputError):
        edgelark.load(data)


@pytest.mark.parametrize(
    ("direct", "is_valid"),
    [
        ({"band": "uplink", "range": "100 m", "propagation": True}, True),
        ({"model": "fixed", "rate": "1 Mbit/s", "propagation": "auto"}, True),
        ({"band": "uplink", "subcarriers": 4}, False),  # those are the uplink's
        ({"model": "fixed", "rate": "1 Mbit/s", "propagation": "always"}, False),
    ],
)
def test_direct_links_have_a_radio_of_their_own_or_the_uplinks_band(direct, is_valid):
    scenario = {"duration": "1 s", "direct": direct, "devices": {"car": {"serves": True}}}
    assert VALIDATOR.is_valid(scenario) == is_valid
