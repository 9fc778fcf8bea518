"""The channel's models in words, for the report's assumptions."""

from collections.abc import Iterator, Mapping
from typing import Any

_SITES = {
    "uma": "urban macro cell (UMa)",
    "umi": "urban street canyon (UMi)",
    "rma": "rural macro cell (RMa)",
    "inh_mixed": "mixed office (InH)",
    "inh_open": "open office (InH)",
    "inf_sl": "factory with sparse clutter and low stations (InF-SL)",
    "inf_dl": "factory with dense clutter and low stations (InF-DL)",
    "inf_sh": "factory with sparse clutter and high stations (InF-SH)",
    "inf_dh": "factory with dense clutter and high stations (InF-DH)",
}
_LAWS = {
    "log_distance": "The loss grows with the logarithm of the distance.",
    "free_space": "The loss is that of free space.",
    "air_to_ground": "The loss is Al-Hourani's mean for a link from the air to the ground.",
}
_SIGHTS = {
    "random": "Line of sight is drawn for each link, and anew as an end moves.",
    "always": "Every link is in sight.",
    "never": "No link is in sight.",
}


def channel_in_words(radio: Mapping[str, Any]) -> str:
    left_out = "Antenna patterns and correlation between links are left out."
    return " ".join([*_loss(radio), _fading(radio.get("fading")), left_out])


def _loss(radio: Mapping[str, Any]) -> Iterator[str]:
    law = radio["path_loss"]
    model = law.get("model", "log_distance")
    if model not in _SITES:
        yield _LAWS.get(model, "The loss comes from the user's own model.")
        return
    yield f"The loss is that of 3GPP TR 38.901 for the {_SITES[model]}, with no loss through walls."
    yield _SIGHTS[law.get("sight", "random")]
    own = "heights" if "shadowing" in radio else "shadowing and heights"
    yield f"Its own {own} hold where the scenario gives none."


def _fading(fading: object) -> str:
    if not isinstance(fading, Mapping):
        return "There is no fading."
    if fading["model"] == "file":
        return "Fading is read from a file, with one gain for each device and block."
    if fading["model"] not in ("rayleigh", "rician"):
        return "Fading comes from the user's own model."
    blocks = "correlated (Gauss-Markov)" if fading.get("correlation") else "independent"
    if "speed" in fading:
        blocks = "correlated (Clarke)"
    band = "equal on all subcarriers" if fading.get("flat") else "independent between subcarriers"
    return f"{fading['model'].capitalize()} fading is {blocks} from block to block, and {band}."
