"""What a learner started from, which is part of its label."""

from __future__ import annotations

import json
import re
from pathlib import Path

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.files import MB, read_bytes

_SAMPLED_FROM_THE_RULE = ("PPO", "A2C", "DQN")  # always, in release 0.2


def labelled(label: str, start: str | None) -> str:
    """Return a label such as "planner + ppo". One that names its start already stays as it is."""
    if not start or re.search(rf"\b{re.escape(start)}\b", label, re.IGNORECASE):
        return label
    return f"{start} + {label}"


def stored_start(policy: Path) -> str | None:
    """Return the start that a policy's folder shows, for a study that did not note it."""
    try:
        settings = json.loads(read_bytes(policy / "policy.json", 10 * MB))
        if settings["layout"].get("base") == "planner":
            return "planner"
        if "start" in settings or settings["kind"] != "sample":
            return None
        return "rule" if settings["algorithm"] in _SAMPLED_FROM_THE_RULE else None
    except (InputError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None  # the study's results open without its policies
