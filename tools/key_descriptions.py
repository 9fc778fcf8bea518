"""Reads what the specs say of their keys, for the JSON Schema and the reference of keys.

A key's meaning is the docstring under its field. It ends in "Default: ..." where the default is not
the field's own value. The docstring of a `model` field says what that model does. Python keeps
no such docstrings, so griffe reads them from the source, and they cost a run nothing.
"""

import inspect
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import griffe

from edgelark.simcore.scenario.downlink import Downlink
from edgelark.simcore.scenario.processors import BatchingServer
from edgelark.simcore.scenario.spec import Spec, fields_of
from edgelark.simcore.scenario.values import Rule

# The keys within a value, which has no spec.
DISTRIBUTIONS = {
    "uniform": ("[a, b]", "from a to b; for a count, whole numbers with both ends included"),
    "exponential": ("mean", "from the exponential distribution"),
    "normal": ("[mean, sd]", "from the normal distribution"),
    "lognormal": ("[median, sigma]", "median × exp(sigma × a standard normal)"),
    "gamma": (
        "[mean, shape]",
        "from the gamma distribution; a shape of 1 is exponential, and a whole number is Erlang",
    ),
    "pareto": (
        "[least, shape]",
        "above x with the chance (least / x)^shape; with a shape of 1 or less and no `max`, the "
        "mean and the offered load are infinite",
    ),
    "weibull": ("[scale, shape]", "above x with the chance exp(−(x / scale)^shape)"),
    "choice": ("[a, b, ...]", "one of the values, each with equal chance or by `weights`"),
    "sequence": (
        "[a, b, ...]",
        "the values in turn, repeating: across a group's members, or each device's own tasks",
    ),
}
BESIDE_A_DISTRIBUTION = {
    "min": "A draw below this is drawn again.",
    "max": "A draw above this is drawn again.",
    "weights": "The proportions in which the values of a `choice` come, such as `[3, 1]`.",
}
OF_A_COLUMN = {
    "column": "The column of the task file that gives each task's value.",
    "unit": "The unit of that column's numbers.",
}
REQUIRED_AT_TIMES = ("coherence_time",)  # nr gives it a default


class Key(NamedTuple):
    owner: type[Spec]  # the class that describes it
    name: str
    meaning: str  # empty if it has no docstring
    default: str  # in Markdown; empty if it has none
    value: Any  # the default as a file would give it, if that is one plain value
    rule: Rule | None
    is_required: bool


def key_of(spec: type[Spec], name: str) -> Key:
    if issubclass(spec, Downlink):
        key = key_of(spec.radio, name)
        return key._replace(default="the uplink's", value=None, is_required=False)
    owners = (each for each in spec.__mro__ if name in inspect.get_annotations(each))
    owner = next(owners)
    meaning, _, default = _docstring(owner, name).partition(" Default: ")
    field, rule = spec.model_fields[name], fields_of(spec)[name].rule
    value = None
    if not default and isinstance(field.default, str | float | int):
        value = rule.show(field.default) if rule else field.default
        default = f"`{value if isinstance(value, str) else json.dumps(value).removesuffix('.0')}`"
    # A processor becomes a BatchingServer by giving `batch`.
    is_required = field.is_required() and owner is not BatchingServer
    return Key(owner, name, meaning, default.removesuffix("."), value, rule, is_required)


def has_chosen_model(spec: type[Spec]) -> bool:
    """Say whether `model` chooses this class, and so is no key of its own."""
    return "model" in spec.model_fields and not spec.model_fields["model"].metadata


def _docstring(owner: type[Spec], name: str) -> str:
    found = _module(owner.__module__)[owner.__name__].members.get(name)
    return " ".join(found.docstring.value.split()) if found and found.docstring else ""


@cache
def _module(name: str) -> Any:
    path = Path(inspect.getfile(sys.modules[name]))
    return griffe.visit(path.stem, path, path.read_text(encoding="utf-8"))
