"""Breakpoint conditions. They are parsed here, and never evaluated as code.

A battery's level changes between events, so its breakpoint is the first event at or after the
moment at which the condition becomes true.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs import units

Mask = NDArray[np.bool_]
Comparison = Callable[[Any, Any], Any]
COMPARISONS: dict[str, Comparison] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
NAMES = ("kind", "node", "task", "resource", "target", "detail")
QUANTITIES = {
    "time": ("time_s", units.TIME),
    "delay": ("delay_s", units.TIME),
    "energy": ("energy_j", units.ENERGY),
    "power": ("power_w", units.POWER),
    "size": ("size_bits", units.DATA),
    "cycles": ("cycles", units.CYCLES),
    "rate": ("rate", units.DATA_RATE),
    "value": ("value", units.NUMBER),
}
SUBJECTS = (*NAMES, *QUANTITIES, "battery")
_SIGN = re.compile("(" + "|".join(COMPARISONS) + ")")
_MOST_TERMS = 8


def whole_number(text: str, what: str) -> int:
    digits = text.strip().replace(",", "").replace("_", "")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 19):
        raise InputError(f'"{text.strip()}" is no {what}. Give a whole number.')
    return int(digits)


def quantity(text: str, dimension: units.Dimension, what: str) -> float:
    try:
        return units.parse_quantity(text.strip(), dimension)
    except ValueError as error:
        raise InputError(f"{what} {error}") from None


def find(trace: TraceIndex, condition: str) -> Ints:
    """Return the events that meet terms such as `kind drop and node a-0` or `battery < 10%`."""
    terms = [_term(trace, text) for text in re.split(r"\sand\s", condition, maxsplit=_MOST_TERMS)]
    if battery := next((term for term in terms if term[0] == "battery"), None):
        others = [term for term in terms if term is not battery]
        if any(subject != "node" for subject, _, _ in others):
            raise InputError("A battery's level goes only with a node: battery < 10% and node a-0.")
        return _crossings(trace, battery[1], battery[2], others)
    found = np.ones(len(trace), dtype=bool)
    for term in terms:
        found &= _holds(trace, *term, found)
    return np.flatnonzero(found)


def _term(trace: TraceIndex, text: str) -> tuple[str, str, str]:
    """Return a term's subject, sign and value. A lone kind, node or task id stands for itself."""
    text = text.strip()
    if text in trace.nodes:
        return "node", "=", text
    if text.lower() in trace.kinds:
        return "kind", "=", text
    if text.isdecimal():
        return "task", "=", text
    head = re.match(r"[A-Za-z_]*", text)
    subject = head[0].lower() if head else ""
    if subject not in SUBJECTS:
        remedy = nearest(text.partition(" ")[0], [*SUBJECTS, *trace.kinds, *trace.nodes])
        raise InputError(f'"{text}" is no condition. {remedy}')
    rest = text[len(subject) :].strip()
    sign = _SIGN.match(rest)
    value = rest[sign.end() :].strip() if sign else rest
    if not value or (subject not in NAMES and not sign):
        example = f"{subject} NAME" if subject in NAMES else f"{subject} < VALUE"
        raise InputError(f'"{text}" is incomplete. Write "{example}".')
    return subject, sign[0] if sign else "=", value


def _holds(trace: TraceIndex, subject: str, sign: str, value: str, so_far: Mask) -> Mask:
    compare = COMPARISONS[sign]
    if subject == "task":
        task = trace.tasks.checked(whole_number(value, "task id"))
        found: Mask = np.asarray(compare(trace.task, task))
        found &= trace.task >= 0
        return found
    if subject in QUANTITIES:
        column, dimension = QUANTITIES[subject]
        limit = quantity(value, dimension, subject)
        if subject == "rate":
            so_far = so_far & (trace.resource != trace.resources["cpu"])
        events, found = np.flatnonzero(so_far), np.zeros(len(trace), dtype=bool)
        values = trace.file.numbers(column, events)
        found[events] = compare(values, limit) & ~np.isnan(values)
        return found
    if compare not in (operator.eq, operator.ne):
        raise InputError(f"A {subject} is a name. Compare it with = or !=.")
    codes, names = _codes(trace, subject)
    word = value if value in names else value.lower()
    if word not in names:
        raise InputError(f'No event has the {subject} "{value}". {nearest(value, names)}')
    return np.asarray(compare(codes, names[word]))


def _codes(trace: TraceIndex, subject: str) -> tuple[Ints, dict[str, int]]:
    if subject in ("kind", "node", "resource"):
        return getattr(trace, subject), getattr(trace, f"{subject}s")
    exact: dict[str, int] = {}
    codes = trace.file.whole(subject, np.int32, exact)
    names: dict[str, int] = {}  # without the subcarriers that follow an uplink's reason
    merged = [names.setdefault(re.sub(r":[\d ]+$", "", text), len(names)) for text in exact]
    return np.array([*merged, -1], dtype=np.int32)[codes], names


def _crossings(trace: TraceIndex, sign: str, value: str, nodes: list[tuple[str, str, str]]) -> Ints:
    """Return the first event at or after each moment at which a battery comes to meet a test."""
    if sign in ("=", "==", "!="):
        raise InputError("A battery's level is compared with <, <=, > or >=.")
    lines, compare = trace.batteries, COMPARISONS[sign]
    if not len(lines.events):
        raise InputError("No device in this run has a battery.")
    rows = np.argsort(lines.device, kind="stable")
    for _, equals, name in nodes:
        rows = rows[COMPARISONS[equals](lines.device[rows], trace.node_code(name))]
    if value.endswith("%"):
        if np.isinf(lines.capacity_j[rows]).any():
            raise InputError(f'An unlimited battery has no {value}. Give an energy, as in "1 mJ".')
        limit_j = quantity(value, units.RATIO, "battery") * lines.capacity_j[rows]
    else:
        limit_j = np.full(len(rows), quantity(value, units.ENERGY, "battery"))
    first = np.diff(lines.device[rows], prepend=-1) != 0
    start_s = lines.time_s[rows]
    stop_s = np.where(np.roll(first, -1), trace.tasks.duration_s, np.roll(start_s, -1))
    at_start = compare(lines.level_j[rows], limit_j)
    at_stop = compare(lines.levels_j(rows, stop_s), limit_j)
    begins = lines.events[rows[at_start & (first | ~np.roll(at_stop, 1))]]
    within = ~at_start & at_stop
    crossed_s = (
        start_s[within] + (limit_j - lines.level_j[rows])[within] / lines.slope_w[rows][within]
    )
    after = np.searchsorted(trace.time_s, np.minimum(crossed_s, stop_s[within]))
    after = np.maximum(after, lines.events[rows[within]] + 1)
    return np.unique(np.concatenate([begins, after[after < len(trace)]]))
