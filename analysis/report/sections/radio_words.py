"""How the report's assumptions describe the radio's rates and access."""

from collections.abc import Mapping
from typing import Any

_LINKS = {
    "shannon": "the Shannon capacity of its subcarriers",
    "attenuated": "a share of the Shannon capacity of its subcarriers, between a least SINR and "
    "a highest efficiency",
    "cqi": "the efficiency of each subcarrier's CQI (TS 38.214), which follows the SINR at once",
    "short_packet": "the finite-blocklength rate of its subcarriers, in whole codewords",
}
_SCHEDULERS = {
    "even": "Each station divides its subcarriers evenly among its transfers.",
    "fcfs": "Transfers get the subcarriers that they ask for, first come, first served.",
    "agent": "The agent grants the subcarriers.",
}


def radio_text(radio: Mapping[str, Any]) -> str:
    text = _uplink(radio)
    if radio.get("downlink"):
        text += " Each station's downloads share one rate, whatever the distance."
    return text


def loses_attempts(scenario: Mapping[str, Any]) -> bool:
    radio = scenario.get("radio") or {}
    return (
        radio.get("loss") not in (None, "none")
        or radio.get("sharing") == "aloha"
        or _link(radio) == "short_packet"
        or any("loss" in sender for sender in _senders(scenario))
    )


def prices_amplifier(scenario: Mapping[str, Any]) -> bool:
    return any(
        sender.get("efficiency", "100%") != "100%" or sender.get("circuit_power", "0 W") != "0 W"
        for sender in _senders(scenario)
    )


def overhead_left_out(radio: Mapping[str, Any]) -> str:
    return "protocol and coding overhead" if _link(radio) == "shannon" else "protocol overhead"


def _senders(scenario: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [group.get("transmitter") or {} for group in scenario["devices"].values()]


def _link(radio: Mapping[str, Any]) -> str:
    link = radio.get("link") or "shannon"
    return str(link["model"] if isinstance(link, Mapping) else link)


def _uplink(radio: Mapping[str, Any]) -> str:
    if radio["model"] == "fixed":
        return "Each link has a fixed rate to itself, whatever the distance or the load."
    if radio.get("sharing") == "aloha":
        return (
            "ALOHA. Each attempt starts at once at the whole rate, and those that overlap at a "
            "station are all lost. There is no carrier sensing or capture."
        )
    if radio["model"] == "shared":
        return "Each station divides a fixed rate among its transfers, whatever the distance."
    law = _LINKS.get(_link(radio), "the rate that the user's link model gives its subcarriers")
    access = (
        "NOMA with perfect cancellation, the strongest first" if radio.get("access") else "OFDMA"
    )
    text = f"{access}. {_SCHEDULERS[radio.get('scheduler', 'fcfs')]}"
    if radio.get("pick") == "random":
        text += " They are drawn at random."
    return f"{text} A transfer spreads its power evenly, and runs at {law}."
