"""Adds links between any two nodes to random scenarios. A new mechanism is one more line here."""

import copy

from hypothesis import strategies as st

from support.scenarios import FIXED, OFDMA, SHARED, among, keys, merged

LOSS = {"probability": "30%", "retries": 2}
REACH = keys(range=among("40 m", "80 m"), propagation=True)
OWN_RADIO = merged(OFDMA | SHARED | FIXED, keys(loss=LOSS)).filter(
    lambda radio: (
        radio.get("scheduler") != "agent"
        and radio.get("sharing") != "aloha"
        and not ("access" in radio and radio["subcarriers"] == "unlimited")
        and _suits_devices(radio)
    )
)


def _suits_devices(radio):
    """Say whether its path loss, if it has one, holds between two low antennas."""
    law = radio.get("path_loss")
    return not (isinstance(law, str) or (isinstance(law, dict) and "model" in law))


@st.composite
def with_links(draw, scenarios):
    scenario = copy.deepcopy(draw(scenarios))
    radio = scenario["radio"]
    radio |= draw(merged(REACH, among({}, {}, {"min_elevation": "10 deg"})))
    may_share = radio["model"] == "ofdma" and radio.get("scheduler") != "agent"
    shared_band = [st.just({"band": "uplink"})] if may_share and _suits_devices(radio) else []
    scenario["direct"] = draw(merged(st.one_of(*shared_band, OWN_RADIO), REACH))
    for group in scenario["devices"].values():
        group["serves"] = draw(among(True, True, False))
    return scenario


def with_fixed_rates(scenario):
    """Take out all that couples the transfers of different devices."""
    fixed = {"model": "fixed", "rate": "1 Mbit/s", "propagation": True}
    scenario |= {"radio": fixed | {"downlink_rate": "2 Mbit/s"}, "direct": fixed}
    scenario["stations"]["s"].pop("charger", None)
    scenario["stations"]["s"].pop("transmitter", None)
    for group in scenario["devices"].values():
        group.pop("receiver", None)
        group["transmitter"].pop("subcarriers", None)
    return scenario
