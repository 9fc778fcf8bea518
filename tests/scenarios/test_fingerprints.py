"""Fingerprints detect change, not correctness. A commit that changes one says why."""

import pytest

import edgelark
from edgelark.loading.bundled import bundled

FINGERPRINTS = {
    "campus": "f69c4475d65e1413",
    "cars-helping": "2ba4e56a476f84b0",
    "congested-edge": "0feebb61fda6248f",
    "drone-collection": "a8737641a2e1c364",
    "drone-offloading": "e6b0c6072b8ec07b",
    "edge-inference": "25b9583508c57975",
    "factory-hall": "8d1ffd1a8048d413",
    "factory-offloading": "744e53fb447a0830",
    "federated-learning": "9a87508522c1132a",
    "gas-leak-uniform": "e07c4375131a8111",
    "gas-leak": "a35cda0fc5388a60",
    "harvest-control": "f03fe2076f059da4",
    "harvesting-device": "b694d6b8dcb3e9a5",
    "minimal": "25d5f9c9152d9fd7",
    "own-agent": "fbfb80f6c6568e54",
    "own-models": "1794e83fbb9065d4",
    "powered-frames": "42d93694d38bb1bb",
    "road": "8303ea522e5789d5",
    "service-caching": "8a4a6fb31306115e",
    "simpy-process": "70607e4bd9ebbb6f",
    "solar-sensors-tight": "0f1ea4a35a008cd6",
    "solar-sensors": "fd14c965681bf4ba",
    "low-orbit": "6fd667e9ee0b7cf3",
    "station-failure": "062a603f1f799f23",
    "status-updates": "1702b9f4853b1ab9",
    "street": "8e294d26b07ce268",
    "tang-wong": "faa76d952298fc43",
    "unreliable-sensors": "a9411d05bd48af69",
    "video-pipeline": "19f2c142ef3cfda9",
    "wireless-power": "8b7b26804f7ccbf0",
}
# What no bundled scenario does as it is: a scenario, its changes, and their fingerprint.
VARIANTS = {
    "even": ("road", {"radio.scheduler": "even"}, "c19849f75da87dd5"),
    "lowest": ("road", {"radio.pick": "lowest"}, "00b1000c708bd771"),
    "planner": ("campus", {"agent": "planner"}, "2ac9ab413848fd51"),
    "lyapunov": ("campus", {"agent": "lyapunov"}, "795f8b0b0f746164"),
    "heft": ("video-pipeline", {"agent": "heft"}, "ee1679810e798a6a"),
}


def fingerprint(name, changes=None):
    whole = edgelark.load(name, changes)
    scenario = edgelark.load(whole, {"duration": f"{min(whole.duration, 12)} s", "warmup": "0 s"})
    return edgelark.run(scenario).summary["fingerprint"]


def test_every_bundled_scenario_is_pinned():
    texts = {name: path.read_text(encoding="utf-8") for name, path in bundled().items()}
    assert {
        name for name, text in texts.items() if "duration" in text and "seeds:" not in text
    } == set(FINGERPRINTS)


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_a_bundled_scenario_keeps_its_fingerprint(name):
    assert fingerprint(name) == FINGERPRINTS[name]


@pytest.mark.parametrize(("name", "changes", "pinned"), VARIANTS.values(), ids=VARIANTS)
def test_a_variant_keeps_its_fingerprint(name, changes, pinned):
    assert fingerprint(name, changes) == pinned
