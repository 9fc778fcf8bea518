"""A model's networks and its optimisers' moments, as plain arrays. A replay buffer is not kept."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.agents.learning.design import Design, meaning
from edgelark.agents.policy import Policy, Tensors
from edgelark.simcore.api import InputError

MISFIT = "The checkpoint is of another algorithm, network or layout."


def check_design(policy: Policy, design: Design | None) -> None:
    if meaning(policy.settings.get("design")) != meaning(design.plain if design else None):
        raise InputError(
            "The checkpoint has another observe, act or reward. Give those that it was "
            "trained with, whose code is in its policy.json, or train anew."
        )


def state_of(model: Any) -> Tensors:
    found: Tensors = {}
    for owner, values in model.get_parameters().items():
        if "state" in values:
            moments = values["state"].items()
            values = {f"{i}/{name}": each[name] for i, each in moments for name in each}
        found |= {f"{owner}/{name}": np.asarray(value) for name, value in values.items()}
    return found


def restore(model: Any, state: Tensors) -> None:
    import torch

    parameters = model.get_parameters()
    try:
        for path, values in state.items():
            owner, *index, name = path.split("/")
            place = parameters[owner]
            (place["state"].setdefault(int(index[0]), {}) if index else place)[name] = torch.tensor(
                values
            )
        model.set_parameters(parameters)
    except (KeyError, RuntimeError, ValueError) as error:
        raise InputError(MISFIT) from error
