"""Adds links between any two nodes to random scenarios. A new mechanism is one more line here."""

import copy

from hypothesis import strategies as st

from support.scenarios import FIXED, OFDMA, SHARED, among, keys, merged

LOSS = {"probability": "30%", "retries": 2}
REACH = keys(range=among("40 m", "80 m"), propagation=True)
V2V = {"path_loss": "v2v_urban", "carrier": "5.9 GHz"}
BAND = {"model": "ofdma", "subcarrier_bandwidth": "50 kHz", "noise": "-80 dBm"}
DOWNLINK = keys(
    BAND
    | {
        "subcarriers": among(2, 5),
        "scheduler": among("fcfs", "even", "proportional_fair"),
        "access": "orthogonal",
        "path_loss": {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3},
        "fading": among("none", {"model": "rayleigh", "coherence_time": "50 ms"}),
        "interference": among("none", "co_channel"),
        "loss": among("none", LOSS),
        "link": among("shannon", "cqi"),
    }
)
STATION_TRANSMITTER = keys({"power": "2 W"}, efficiency="50%")
BUILDINGS = [
    {"corners": [["40 m", "10 m"], ["60 m", "35 m"]], "height": "12 m"},
    {"corners": [["10 m", "60 m"], ["50 m", "70 m"], ["20 m", "90 m"]], "height": "5 m"},
]
ORBIT = {"model": "orbit", "altitude": "550 km", "inclination": "50 deg", "update": "100 ms"}
SATELLITES = keys({"count": 2, "mobility": ORBIT}, server={"frequency": "2 GHz"})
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
    vehicles = st.just(BAND | V2V | {"subcarriers": 4})
    scenario["direct"] = draw(merged(st.one_of(*shared_band, OWN_RADIO, vehicles), REACH))
    for group in scenario["devices"].values():
        group["serves"] = draw(among(True, True, False))
    stations = scenario["stations"]["s"]
    if draw(st.booleans()):
        radio.pop("downlink_rate", None)
        radio["downlink"], stations["transmitter"] = draw(DOWNLINK), draw(STATION_TRANSMITTER)
    if draw(st.booleans()):
        for group in scenario["devices"].values():
            group["tasks"][0]["state"] = "100 kbit"
    place = draw(among(None, "buildings", "orbit"))
    has_sight = (
        radio.get("path_loss") == "umi" or scenario["direct"].get("path_loss") == "v2v_urban"
    )
    if place == "buildings" and has_sight and "sight" not in str(radio):
        scenario["buildings"] = BUILDINGS
    elif place == "orbit":
        scenario["stations"]["sat"] = draw(SATELLITES) | (
            {"transmitter": {"power": "2 W"}} if "transmitter" in stations else {}
        )
        backhaul = scenario.setdefault("backhaul", {})
        backhaul.pop("links", None)
        backhaul.setdefault("latency", "5 ms")  # satellites need one to reach the cloud
        if not _suits_devices(radio):  # nor does it hold in orbit
            del scenario["stations"]["sat"]
    return scenario


def with_fixed_rates(scenario):
    """Take out all that couples the transfers of different devices."""
    fixed = {"model": "fixed", "rate": "1 Mbit/s", "propagation": True}
    scenario |= {"radio": fixed | {"downlink_rate": "2 Mbit/s"}, "direct": fixed}
    scenario.pop("buildings", None)
    for group in (*scenario["stations"].values(), *scenario["devices"].values()):
        group.pop("antennas", None)
        group.pop("antenna_gain", None)
    for group in scenario["stations"].values():
        group.pop("charger", None)
        group.pop("transmitter", None)
    for group in scenario["devices"].values():
        group.pop("receiver", None)
        group["transmitter"].pop("subcarriers", None)
    return scenario
