"""Gives random scenarios the radio `nr`."""

import copy

from hypothesis import strategies as st

from support.scenarios import FADINGS, among, keys

# Narrow and noisy, so that uploads last, fail and meet each other.
NR = keys(
    {
        "model": "nr",
        "bandwidth": "5 MHz",
        "spacing": "15 kHz",
        "noise": among("-150 dBm/Hz", "-125 dBm/Hz"),
        "path_loss": {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3},
        "pattern": among("DDDSU", "DDDDDDDSUU", "DU", "fdd"),
        "fading": FADINGS | among("rayleigh", {"model": "rayleigh", "speed": "30 km/h"}),
    },
    grant="configured",
    harq=among({"transmissions": 1}, {"transmissions": 2, "target": "30%"}),
    interference="co_channel",
    scheduler="even",
)
KEPT = ("handover", "range", "min_elevation", "propagation", "downlink_rate")


@st.composite
def with_cell(draw, scenarios):
    scenario = copy.deepcopy(draw(scenarios))
    before = scenario["radio"]
    radio = scenario["radio"] = draw(NR) | {key: before[key] for key in KEPT if key in before}
    if before.get("scheduler") == "agent":
        radio["scheduler"] = "agent"
    if scenario.get("direct", {}).get("band"):
        scenario["direct"] = {"model": "fixed", "rate": "1 Mbit/s"}
    for key in ("slot", "buildings"):
        scenario.pop(key, None)
    for group in scenario["devices"].values():
        for key in ("loss", "rate"):
            group["transmitter"].pop(key, None)
    return scenario
