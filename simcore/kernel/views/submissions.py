"""Checks what an agent gives `Submit`."""

import math
from collections.abc import Mapping
from typing import Any, Final

from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.kernel.plans.bounds import whole, within
from edgelark.simcore.kernel.workload.flow import ATTRIBUTES, SERVICE, Flow
from edgelark.simcore.kernel.workload.submission import Submission
from edgelark.simcore.scenario import workload

# What `Submit` takes: the attribute that it sets, the one that it replaces, and its rule.
_SUBMITTED: Final[dict[str, tuple[str, str, Any]]] = {
    "size_bits": ("size", "", workload.SIZE),
    "cycles": ("cycles", "cycles_per_bit", workload.CYCLES),
    "cycles_per_bit": ("cycles_per_bit", "cycles", workload.CYCLES),
    "deadline_s": ("deadline", "", workload.DEADLINE),
    "priority": ("priority", "", workload.PRIORITY),
    "result_bits": ("result.size", "result.ratio", workload.SIZE),
    "download_bits": ("download.size", "", workload.SIZE),
}
_WITH_UNITS: Final = {"size": "size_bits", "deadline": "deadline_s"}
_KEYS: Final = list(ATTRIBUTES)


def checked_submission(flow: Flow, given: Mapping[str, Any]) -> Submission:
    """Return the flow's next submitted task, with the agent's attributes on top."""
    submission = Submission(flow)
    for name, value in given.items():
        if name == "service":
            submission.values[SERVICE] = _service(flow, value)
            continue
        if name == "attributes":
            submission.attributes = _attributes(flow, value)
            continue
        plain = _WITH_UNITS.get(name, name)
        if plain not in _SUBMITTED:
            remedy = nearest(name, [*_SUBMITTED, "service", "attributes"])
            raise ImpossibleAction(f'Submit has no "{name}". {remedy}')
        if flow.graphs is not None and plain not in ("deadline_s", "priority"):
            raise ImpossibleAction(f"the flow is a graph, so Submit takes no {name}.")
        key, replaced, rule = _SUBMITTED[plain]
        variants = flow.kind.variants
        if variants is not None and all(
            f"variants.{each}.{key}" in flow.kind.keys for each in variants.names
        ):
            raise ImpossibleAction(
                f"the flow's variants have their own {key}, so Submit takes none."
            )
        submission.values[_KEYS.index(key)] = _number(name, key, value, rule)
        if replaced:
            submission.values[_KEYS.index(replaced)] = 0.0
    for index, key in enumerate(flow.kind.keys):
        if math.isnan(submission.values[index]):
            name = key.removeprefix("attributes.")
            if name == key and key != "service" and key not in _KEYS:
                raise ImpossibleAction(
                    f"the flow's {key} comes from a file, and Submit cannot give one. "
                    "Submit to a flow that draws it."
                )
            if name == key or name not in (submission.attributes or {}):
                raise ImpossibleAction(f"the flow's {name} comes from a file, so Submit needs one.")
    return submission


def _service(flow: Flow, value: Any) -> float:
    labels = flow.kind.labels
    if labels is None or not labels.services:
        raise ImpossibleAction("Submit gives a service, but the scenario has no services.")
    return -1.0 if value is None else float(whole("service", value, 0, float(labels.services - 1)))


def _attributes(flow: Flow, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ImpossibleAction(f"Submit's attributes are {given!r}. Give a dictionary.")
    labels = flow.kind.labels
    for name, value in given.items():
        if labels is None or name not in labels.constants:
            raise ImpossibleAction(
                f'the flow has no attribute "{name}". Give it one in the scenario, as a default.'
            )
        if name not in labels.texts or not isinstance(value, (str, bool)):
            within(f"the attribute {name}", value, -1e300, 1e300)
    return dict(given)


def _number(name: str, key: str, value: Any, rule: Any) -> float:
    if value is None and key == "deadline":
        return math.inf
    if name not in _WITH_UNITS and not isinstance(value, str):
        return within(name, value, max(float(rule.low), -1e300), min(float(rule.high), 1e300))
    try:
        return float(rule.number(value))
    except ValueError as error:
        raise ImpossibleAction(f"Submit's {name} {error}") from None
