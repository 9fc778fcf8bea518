"""Schema: the objective."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import PlainValidator, create_model

from edgelark.simcore.errors import EdgelarkError
from edgelark.simcore.objective import CUSTOM, TERMS, weights_of
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import Spec, is_users

_Weight = Annotated[float, rules.FIXED_NUMBER]
_OF_TASKS = [term.key for term in TERMS if term.model and term.key != CUSTOM]


def _function(raw: object) -> Plugin:
    try:
        plugin = Plugin.parse(raw)
        if is_users(plugin):
            plugin.function()
            return plugin
    except EdgelarkError as error:
        raise ValueError(f"cannot be used: {error}") from error
    except ValueError:
        if isinstance(raw, dict):
            raise
    raise ValueError('must be a function of a task, as "mine.py:penalty".')


class _Weights(Spec):
    """The weights of `cost`: per joule, per miss, per second of latency, per second² of age."""

    energy: _Weight = 1.0
    """The cost of a joule that a device consumes."""
    miss: _Weight = 1.0
    """The cost of a task that is late, dropped or overdue."""
    latency: _Weight = 0.0
    """The cost of a second of latency."""
    age: _Weight = 0.0
    """The cost of a second of age that is held for a second."""
    station_energy: _Weight = 0.0
    """The cost of a joule that a station or the cloud consumes."""
    custom: Annotated[Plugin | None, PlainValidator(_function)] = None
    """Your own function of each task, as `file.py:function`, with a weight of 1."""

    def weights(self) -> dict[str, float]:
        """Return those that are not 0, by key."""
        return weights_of(dict(self))

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        return {
            key: each for key, each in data.items() if key not in _OF_TASKS or self.changed(key)
        }


if not TYPE_CHECKING:  # each term of a task has a weight, which is 0 unless it is given
    _keys = dict.fromkeys(_OF_TASKS, (_Weight, 0.0))
    Objective = create_model("Objective", __base__=_Weights, __module__=__name__, **_keys)
else:

    class Objective(_Weights):
        quality: float
        """The cost of what a task's quality lacks from 1."""
        money: float
        """The cost of each unit of money that tasks pay."""

        def __getattr__(self, key: str) -> float:
            return 0.0
