"""Fingerprints detect change, not correctness. A commit that changes one says why."""

import pytest

import edgelark
from edgelark.loading.bundled import bundled

FINGERPRINTS = {
    "campus": "b94515cdbe5ec718",
    "congested-edge": "1b83cfc5592622dd",
    "drone-collection": "485ac619744deb84",
    "factory-hall": "34792fc61bb6bb62",
    "factory-offloading": "9430a7a817599b87",
    "federated-learning": "cb0cd37f5e82e836",
    "gas-leak-uniform": "b5f939ffc0ee14fd",
    "gas-leak": "0bcbadc30b57bb88",
    "harvest-control": "482f68a418ee0974",
    "harvesting-device": "b1019a65ace436c0",
    "minimal": "25d5f9c9152d9fd7",
    "own-agent": "8acebdeefc8af109",
    "own-models": "c72eeb58a5d67411",
    "powered-frames": "5af5af4ee6272b78",
    "road": "9c5fefe3bc0130b7",
    "service-caching": "a54f0c812325df6f",
    "simpy-process": "70607e4bd9ebbb6f",
    "solar-sensors-tight": "2e672d9382baa3dc",
    "solar-sensors": "1cec874fd1183081",
    "station-failure": "e360e8a6fc955efc",
    "status-updates": "1702b9f4853b1ab9",
    "street": "21485811de41d34b",
    "tang-wong": "faa76d952298fc43",
    "unreliable-sensors": "a9411d05bd48af69",
    "video-pipeline": "d3ba1b61d2032a1d",
    "wireless-power": "31c7edf716482f87",
}


def test_every_bundled_scenario_is_pinned():
    texts = {name: path.read_text(encoding="utf-8") for name, path in bundled().items()}
    assert {
        name for name, text in texts.items() if "duration" in text and "seeds:" not in text
    } == set(FINGERPRINTS)


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_a_bundled_scenario_keeps_its_fingerprint(name):
    whole = edgelark.load(name)
    scenario = edgelark.load(whole, {"duration": f"{min(whole.duration, 12)} s", "warmup": "0 s"})
    assert edgelark.run(scenario).summary["fingerprint"] == FINGERPRINTS[name]
