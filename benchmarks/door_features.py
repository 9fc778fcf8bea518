"""The features that doors.py times: a bundled scenario for each, with the keys that turn it on."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from common import HERE


class Feature(NamedTuple):
    scenario: str
    environment: str = "Offload"  # or Control, Sample, or Parallel for PettingZoo's
    agent: str | None = None  # if it is not the scenario's own
    changes: Mapping[str, Any] = {}


def blocks(columns: int, rows: int, step_m: int) -> list[dict[str, Any]]:
    """Return a grid of buildings, with streets as wide as they are."""
    corners_m = [(x * step_m, y * step_m) for x in range(columns) for y in range(rows)]
    return [
        {"corners": [[f"{x + d} m", f"{y + d} m"] for d in (0, step_m / 2)], "height": "12 m"}
        for x, y in corners_m
    ]


STATE = {f"devices.{cars}.tasks.state": "2 Mbit" for cars in ("eastbound", "westbound")}
DOWNLINK = {
    "radio.downlink_rate": None,
    "radio.downlink": {"model": "ofdma"},
    "stations.roadside.transmitter": {"power": "10 W"},
}
FAIR = {"radio.scheduler": "proportional_fair"}
SOLAR_STATIONS = {
    "stations.roadside.server.capacitance": 1e-28,
    "stations.roadside.battery": {"capacity": "20 J", "restart": "20%"},
    "stations.roadside.harvester": {
        "model": "solar",
        "area": "0.05 m2",
        "efficiency": "20%",
        "irradiance": "400 W/m2",
    },
}

FEATURES = {
    "OFDMA and batteries": Feature("campus"),
    "planner": Feature("congested-edge", agent="planner"),
    "movement and interference": Feature("road"),
    "outages": Feature("station-failure"),
    "wireless power": Feature("wireless-power", "Control"),
    "drone": Feature("drone-collection", "Control"),
    "task graphs": Feature("video-pipeline"),
    "caches": Feature("service-caching"),
    "slots": Feature("tang-wong"),
    "sampling": Feature("status-updates", "Sample"),
    "power control": Feature("solar-sensors", "Control"),
    "Wei's batches": Feature("gas-leak"),
    "5G cell": Feature("factory-hall"),
    "direct links and relays": Feature("cars-helping"),
    "orbits": Feature("low-orbit"),
    "buildings": Feature("factory-hall", changes={"buildings": blocks(8, 4, 16)}),
    "variants and budgets": Feature("edge-inference"),
    "memory and batches": Feature("edge-inference", agent="offload"),
    "migration": Feature("road", agent="follow", changes=STATE),
    "stations with batteries": Feature("road", changes=SOLAR_STATIONS),
    "OFDMA downlink": Feature("road", changes=DOWNLINK),
    "proportional fair": Feature("edge-inference", agent="offload", changes=FAIR),
    "the same without fading": Feature(
        "edge-inference", agent="offload", changes=FAIR | {"radio.fading": None}
    ),
    "timers": Feature("congested-edge", agent=f"{HERE / 'patient.py'}:Patient"),
    "planner on graphs": Feature("video-pipeline", agent="planner"),
    "planner on caches": Feature("service-caching", agent="planner"),
    "many agents": Feature("drone-offloading", "Parallel"),
}
# What the nodes cover, in scenarios that place them without an `area`.
AREAS_M = {"solar-sensors": (1000, 1000)}
ROADS_M = {"road": 3000, "cars-helping": 3000}
