"""The report's statement of what was modelled and what was not."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import PureWindowsPath
from typing import Any

from edgelark.analysis.drawing.page import Facts, Listing, Section
from edgelark.analysis.formatting import counted, seconds
from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.data import RunData
from edgelark.simcore.inputs.document import dump_yaml

MOST_GROUPS = 12
MOST_FLOWS = 4  # of each group; the listing has more
MOST_ITEMS = 24
_ABBREVIATIONS = "cpu", "harq"
_NODES = "stations", "devices"
# Settings that change nothing at these values. They show only in the full listing.
_INERT = {
    "min_frequency": "0 Hz",
    "idle_power": "0 W",
    "preemptive": False,
    "waiting_places": "unlimited",
    "overflow": "drop_new",
    "probability": "100%",
    "factor": "100%",
    "priority": 1,
    "track_age": True,
    "interference": "none",
    "cores_per_part": 1,
    "min_power": "0 W",
    "circuit_power": "0 W",
    "efficiency": "100%",
    "min_subcarriers": 1,
    "max_subcarriers": "unlimited",
}


def file_name(text: str) -> str:
    """Strip the folders from an absolute path, so that a shared report tells nothing of them."""
    path = PureWindowsPath(text)  # it knows both kinds of separator
    return path.name if path.root else text


def assumption_section(run: RunData) -> Section:
    whole = _shareable(run.scenario)
    if "others_j" in run.tasks.filled and whole.get("radio"):  # its release had no propagation
        whole["radio"]["propagation"] = "false"
    scenario, sentences = _first_groups(whole), run.result.assumptions(whole)
    left_out = sentences.pop("not modelled")
    if cell_counts(run.summary).get("downlink", {}).get("blocks") and not whole["radio"].get(
        "downlink"
    ):
        sentences["radio"] += " The downlink is 5G NR too, with the uplink's settings."
    facts = [("Measurement", _measurement(run)), *_models(scenario, sentences), *_groups(scenario)]
    more = sum(len(run.scenario.get(kind) or {}) - len(scenario.get(kind, {})) for kind in _NODES)
    if more:
        facts.append(("Other groups", f"{counted(more, 'more group')}, in scenario.yaml."))
    facts.append(("Not modelled", left_out))
    listing = Listing("The scenario, with its defaults", dump_yaml(scenario))
    return Section("Assumptions", [Facts(facts), listing])


def _first_groups(scenario: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: dict(islice((part or {}).items(), MOST_GROUPS)) if key in _NODES else part
        for key, part in scenario.items()
    }


def _shareable(value: Any, key: str = "") -> Any:
    """Copy a scenario with paths cut to their file names and long lists cut short."""
    if isinstance(value, Mapping):
        if key in ("subtasks", "after") and (more := len(value) - MOST_ITEMS) > 0:
            value = {**dict(islice(value.items(), MOST_ITEMS)), "…": f"{more:,} more"}
        return {str(name): _shareable(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_shareable(item, key) for item in value[:MOST_ITEMS]]
        return items + [f"… {len(value) - MOST_ITEMS:,} more"] * (len(value) > MOST_ITEMS)
    return file_name(value) if isinstance(value, str) and key != "name" else value


def describe(value: Any, nested: bool = False) -> str:
    """Write part of a scenario on one line, such as `poisson (rate 2 /s)`."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return f"[{', '.join(describe(item, True) for item in value)}]"
    if not isinstance(value, dict):
        return f"{value:g}" if isinstance(value, float) else str(value)
    if value.get("model") == "file":
        value = {key: item for key, item in value.items() if key != "model"}
    words = _telling(value, "model")
    text = ", ".join(f"{word} {describe(item, True)}" for word, item in words.items())
    if "model" in value:
        return f"{value['model']} ({text})" if text else str(value["model"])
    if list(words) == ["order"]:
        return describe(words["order"], True)
    return f"({text})" if nested and len(words) > 1 else text


def _telling(part: Mapping[str, Any], *skipped: str) -> dict[str, Any]:
    """Return the settings that say something, with their keys as words."""
    return {
        key.replace("_", " "): value
        for key, value in part.items()
        if key not in skipped and value not in (None, [], {}, _INERT.get(key))
    }


def _settings(part: Mapping[str, Any], *skipped: str) -> str:
    """Write each setting as a short sentence, on a line of its own if it is long."""
    plain: list[str] = []
    compound: list[str] = []
    for word, value in _telling(part, *skipped).items():
        text = (
            f"{word.upper() if word in _ABBREVIATIONS else word.capitalize()}: {describe(value)}."
        )
        (compound if len(text) > 40 else plain).append(text)
    return "\n".join([" ".join(plain), *compound]).strip()


def _measurement(run: RunData) -> str:
    text = "The figures cover the whole run, which starts with empty queues and an age of zero."
    if run.warmup_s:
        text = f"The figures leave out a warm-up of {seconds(run.warmup_s)}."
    return f"{text} They come from one seed, so they carry no confidence interval."


def _models(scenario: Mapping[str, Any], sentences: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each part of the scenario with its specs' sentences, and then its settings."""
    parts = [key for key, part in scenario.items() if isinstance(part, Mapping)]
    for key in dict.fromkeys([*sentences, *parts]):
        part, settings = scenario.get(key), ""
        if key == "agent" and part:
            settings = f"Model: {describe(part)}."
        elif isinstance(part, Mapping) and key not in _NODES:
            settings = _settings(part, "model")
        if text := f"{sentences.get(key, '')}\n{settings}".strip():
            yield key.replace("_", " ").capitalize(), text


def _groups(scenario: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for kind in _NODES:
        for name, group in scenario.get(kind, {}).items():
            in_orbit = (group.get("mobility") or {}).get("model") == "orbit"
            yield (
                f"{kind.capitalize()}: {name}",
                _settings(group, "tasks", *["position"] * in_orbit),
            )
            flows = group.get("tasks") or []
            for flow in flows[:MOST_FLOWS]:
                yield f"Flow: {flow['name']} ({name})", _flow(flow)
            if len(flows) > MOST_FLOWS:
                yield f"Other flows ({name})", "See the scenario below."


def _flow(flow: Mapping[str, Any]) -> str:
    if "subtasks" in flow:
        return f"{_settings(flow, 'name', 'size', 'subtasks')}\nSubtasks: see the scenario below."
    return _settings(flow, "name", *["size"] * ("workflow" in flow or "network" in flow))
