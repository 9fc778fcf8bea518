"""A user's own measures: functions of a run's result."""

from __future__ import annotations

import copy
import inspect
import math
import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, partial
from numbers import Real
from typing import Any, NoReturn

from edgelark.analysis.result import Result
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.scenario.plugins import Plugin, blame

Measures = dict[str, Any]  # by name, each as `Plugin.expanded` gives it


def figure_of(name: str) -> str:
    return f"custom.{name}"


def checked(name: str, given: Any) -> dict[str, Any]:
    """Return a measure as a worker gets it, or raise InputError."""
    if not re.fullmatch(r"[\w-]{1,60}", name):
        raise InputError("must be named with up to 60 letters, digits, - and _.")
    if not (callable(given) or (isinstance(given, str) and ":" in given)):
        raise InputError('must be a function, "file.py:function" or "module:function".')
    is_homeless = getattr(given, "__module__", "") is None  # as one made by exec can be
    plugin = Plugin.parse(partial(given) if is_homeless else given)
    try:
        function = plugin.target()
    except InputError as error:
        raise InputError(f"cannot be used: {error}") from error
    if not callable(function):
        raise InputError(f"names {plugin.label}, which is no function.")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError(f"must take one argument, a Result. {plugin.label} does not.") from None
    except ValueError:  # a compiled function need not tell its arguments
        pass
    return plugin.expanded()


class _Untraced(Result):
    @property
    def trace(self) -> NoReturn:
        raise InputError("A study's runs keep no trace. Use the result's tables.")


def measured(result: Result, measures: Mapping[str, Any]) -> dict[str, float | None]:
    """Each function gets a result of its own, so that none sees what another has changed."""
    table, found = cache(result.table), {}
    for name, measure in measures.items():
        if name in result.summary["custom"]:
            raise RunError(
                f'The measure "{name}" has the name of a series that the run records. Rename it.'
            )
        own = _Untraced(
            copy.deepcopy(result.summary),
            copy.deepcopy(result.scenario),
            table,
            assumptions=result.assumptions,
        )
        try:
            value = Plugin.parse(measure).target()(own)
        except Exception as error:
            raise RunError(f'The measure "{name}" failed: {blame(error)}') from error
        found[figure_of(name)] = _number(name, value)
    return found


def _number(name: str, value: Any) -> float | None:
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if value is None or type(value).__name__ == "NAType":  # pandas' own, without importing it
        return None
    is_number = isinstance(value, Real | Decimal)
    if not is_number or math.isinf(value):
        what = value if is_number else f"a {type(value).__name__}"
        what = f"the text {reprlib.repr(value)}" if isinstance(value, str) else what
        raise RunError(
            f'The measure "{name}" returned {what}. '
            "Return one finite number, or None where it is undefined."
        )
    return None if math.isnan(value) else float(value)
