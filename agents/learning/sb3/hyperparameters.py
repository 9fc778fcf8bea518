"""The ranges of stable-baselines3's numeric arguments, most of which it does not check itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from edgelark.agents.options import POSITIVE, option
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.values import Rule

COUNT = Rule(units.NUMBER, 1, integer=True, varies=False)
AMOUNT = Rule(units.NUMBER, varies=False)
_SHARE = Rule(units.NUMBER, 0, 1, varies=False)

_OF_ALL = {"gamma": _SHARE, "n_steps": COUNT, "batch_size": COUNT}
ON_POLICY = _OF_ALL | {"gae_lambda": _SHARE, "n_epochs": COUNT, "vf_coef": AMOUNT}
ON_POLICY |= {"ent_coef": Rule(units.NUMBER, -float("inf"), varies=False)}
OFF_POLICY = _OF_ALL | {"tau": _SHARE, "buffer_size": COUNT, "learning_starts": AMOUNT}
OF_DQN = dict.fromkeys(("exploration_initial_eps", "exploration_final_eps"), _SHARE)
OF_DQN |= {"exploration_fraction": POSITIVE}


def in_range(given: Mapping[str, Any], rules: Mapping[str, Rule]) -> dict[str, Any]:
    """Return the arguments, of which those with a rule are read as numbers."""
    return {k: option(k, v, rules[k]) if k in rules else v for k, v in given.items()}
