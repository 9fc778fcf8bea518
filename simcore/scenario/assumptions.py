"""What a scenario assumes, in its specs' own sentences.

It works on the plain data of a resolved scenario and validates nothing. So it opens no file, runs
no user's code, and describes the run folders of earlier releases too.
"""

from collections.abc import Iterator, Mapping
from typing import Any, get_args, get_origin

from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import Keys, Spec, fields_of

_PROPAGATION = {
    "auto": "A signal takes distance / c on links of over 30 km, and no time on others.",
    "true": "A signal takes distance / c on each hop.",
    "false": "A signal takes no time to travel.",
}


def assumptions(scenario: Keys) -> dict[str, str]:
    """Return the sentences under each top-level key that has any, and under some other headings."""
    found = {"agent": "Decisions take no time or energy."}
    if delay := scenario.get("decision_delay"):
        found["agent"] = (
            f"A plan takes effect {delay} after its task's arrival at the soonest, for no energy."
        )
    if "slot" in scenario:
        found["slot"] = (
            f"Time is in slots of {scenario['slot']}. A step starts on a boundary, and holds its "
            "core or link until one. It draws energy only while it works."
        )
    found["energy"] = (
        "A busy core draws capacitance × frequency³, a transfer draws its power while it sends, "
        "and a node that is on draws its idle power."
    )
    if scenario.get("stations") and "backhaul" not in scenario:
        found["backhaul"] = "Instant."
    for name, value in scenario.items():
        if text := " ".join(dict.fromkeys(filter(None, _sentences(Scenario, name, value)))):
            found[name] = text
    for name in ("radio", "direct"):
        if keys := scenario.get(name):
            found[name] = f"{found.get(name, '')} {_reach(keys)}".strip()
    return found | {"not modelled": ", ".join(_left_out(scenario)) + "."}


def _reach(radio: Keys) -> str:
    """Say how far any radio's links go, and whether their signals take time."""
    range_text, elevation = radio.get("range") or "unlimited", radio.get("min_elevation")
    said = [f"No link is longer than {range_text}."] * (range_text != "unlimited")
    if elevation is not None:
        said.append(f"A station must stand at least {elevation} above a device.")
    delays = _PROPAGATION[str(radio.get("propagation", "auto")).lower()]
    return " ".join([*(said or ["Range is unlimited."]), delays])


def _sentences(owner: type[Spec], name: str, value: Any) -> Iterator[str]:
    """Yield the sentences of the specs under one key of `owner`, and of all within them."""
    if not isinstance(value, Mapping | list) or name not in owner.model_fields:
        return
    annotation, choosing = owner.model_fields[name].annotation, fields_of(owner)[name].choosing
    types = list(_types_in(annotation))
    items = value if isinstance(value, list) else value.values() if dict in types else [value]
    for keys in (item for item in items if isinstance(item, Mapping)):
        model = choosing and (keys.get("model") or (choosing.implied and choosing.implied(keys)))
        if choosing and model is not None:
            kind = choosing.table.get(str(model))
            if model not in choosing.table:
                yield f"The {name.replace('_', ' ')} model is the user's own."
        else:
            kind = next((each for each in types if _describes(each, keys)), None)
        if kind:
            said = choosing and choosing.sentence
            yield said(kind, keys) if said else kind.sentence(keys)
            for key, item in keys.items():
                yield from _sentences(kind, key, item)


def _types_in(annotation: Any) -> Iterator[Any]:
    yield get_origin(annotation) or annotation
    for each in get_args(annotation):
        yield from _types_in(each)


def _describes(kind: Any, keys: Keys) -> bool:
    if not (isinstance(kind, type) and issubclass(kind, Spec)):
        return False
    model = kind.model_fields.get("model")
    return model is None or model.is_required() or model.default == keys.get("model")


def _loses(radio: Keys) -> bool:
    return bool(
        radio.get("loss", "none") != "none"
        or radio.get("model") == "nr"
        or radio.get("sharing") == "aloha"
        or radio.get("link", {}).get("model") == "short_packet"
    )


def _left_out(scenario: Keys) -> list[str]:
    absent = ["Memory limits", "the cost of switching between tasks"]
    if not (radios := [scenario[name] for name in ("radio", "direct") if scenario.get(name)]):
        return absent
    stations, devices = (scenario.get("stations") or {}).values(), scenario["devices"].values()
    radios += [each["downlink"] for each in radios if "downlink" in each]
    has_cell = any(each.get("model") == "nr" for each in radios)  # with its control and pilots
    absent += ["protocol headers" if has_cell else "protocol overhead"]
    if any("path_loss" in each for each in radios):
        absent += ["antenna patterns", "correlation between links"]
    modelled = {
        "the energy of receiving": any(group.get("receiver") for group in devices),
        f"interference between {'stations' if stations else 'receivers'}": any(
            each.get("interference", "none") != "none" for each in radios
        ),
        "packet loss": any(map(_loses, radios))
        or any("loss" in group.get("transmitter", {}) for group in devices),
        "movement": any(group.get("mobility") for group in (*stations, *devices)),
        "station outages": not stations or any(group.get("outages") for group in stations),
    }
    return absent + [name for name, is_modelled in modelled.items() if not is_modelled]
