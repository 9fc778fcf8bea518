"""Users' spaces as plain data, and the way between their values and a network's numbers."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from edgelark.agents.learning.network import Array
from edgelark.simcore.api import InputError


def as_plain(space: Any, is_action: bool) -> dict[str, Any]:
    """An observation's bounds mean nothing to a network, and are left out."""
    plain: dict[str, Any] = {"space": type(space).__name__}
    if isinstance(space, spaces.Box):
        plain = {"space": "Box", "shape": list(space.shape)}
        if not is_action:
            return plain
        if not (space.is_bounded() and np.issubdtype(space.dtype or float, np.floating)):
            raise InputError("action_space must have finite bounds and real numbers, as a Box.")
        bounds = {"low": space.low.tolist(), "high": space.high.tolist()}
        return plain | bounds | {"dtype": str(space.dtype)}
    if isinstance(space, spaces.Discrete):
        return plain | {"n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        return plain | {"n": space.nvec.tolist(), "start": space.start.tolist()}
    if isinstance(space, spaces.MultiBinary):
        return plain | {"shape": list(space.shape)}
    if isinstance(space, spaces.Dict) and not is_action:
        return plain | {"parts": [[key, as_plain(each, False)] for key, each in space.items()]}
    if isinstance(space, spaces.Tuple) and not is_action:
        return plain | {"parts": [as_plain(each, False) for each in space]}
    role, more = ("action", "") if is_action else ("observation", ", or a Dict or Tuple of those")
    raise InputError(
        f"{role}_space is {space!r}. Give Gymnasium's Box, Discrete, MultiDiscrete or "
        f'MultiBinary{more}, or name one as "file.py:name".'
    )


def as_space(plain: dict[str, Any]) -> Space[Any]:
    match plain["space"]:
        case "Box":
            shape, kind = tuple(plain["shape"]), np.dtype(plain.get("dtype", "float32")).type
            low = np.full(shape, plain.get("low", -np.inf), kind)
            return spaces.Box(low, np.full(shape, plain.get("high", np.inf), kind), dtype=kind)
        case "Discrete":
            return spaces.Discrete(plain["n"], start=plain["start"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(plain["n"], start=plain["start"])
        case "MultiBinary":
            return spaces.MultiBinary(plain["shape"])
        case "Dict":
            return spaces.Dict([(key, as_space(each)) for key, each in plain["parts"]])
    return spaces.Tuple(as_space(each) for each in plain["parts"])


def learners_actions(space: Space[Any]) -> Space[Any]:
    """Return the space that a network acts in: flat, and within ±1 or counted from 0."""
    if isinstance(space, spaces.Discrete):
        return spaces.Discrete(space.n)
    if isinstance(space, spaces.MultiDiscrete):
        return spaces.MultiDiscrete(space.nvec.ravel())
    if isinstance(space, spaces.MultiBinary):
        return spaces.MultiDiscrete([2] * spaces.flatdim(space))
    return spaces.Box(-1, 1, (spaces.flatdim(space),), np.float32)


def users_action(space: Any, action: Any) -> Any:
    """Return an action of `learners_actions(space)` as one of `space`."""
    if isinstance(space, spaces.Discrete):
        return int(action) + int(space.start)
    values = np.reshape(action, space.shape)
    if isinstance(space, spaces.Box):
        values = space.low + (values + 1) / 2 * (space.high - space.low)
        return np.clip(values, space.low, space.high).astype(space.dtype)
    return (values + getattr(space, "start", 0)).astype(space.dtype)


def best_action(space: Space[Any], output: Array) -> Any:
    """Return the action that a network's output stands for, in a space that it acts in."""
    if isinstance(space, spaces.Discrete):
        return output.argmax()
    if isinstance(space, spaces.MultiDiscrete):
        return np.array([each.argmax() for each in np.split(output, space.nvec.cumsum()[:-1])])
    return output.clip(-1, 1)
