"""Edgelark: a discrete-event simulator for wireless edge computing.

Names load when they are first used, so that `edgelark --help` answers at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgelark.startup import folders  # noqa: F401  (first, since it finds the others)
from edgelark.startup.registration import register

# isort: split
from edgelark.simcore import VERSION as __version__
from edgelark.simcore.errors import AgentError, EdgelarkError, InputError, RunError
from edgelark.simcore.hooks import (
    Agent,
    Cache,
    Drop,
    Grant,
    Hold,
    Migrate,
    Move,
    Part,
    Place,
    Schedule,
    Set,
    Submit,
    Wake,
)

if TYPE_CHECKING:
    from edgelark.agents.learning.acting import network_policy
    from edgelark.agents.learning.learner import Learner
    from edgelark.agents.learning.sb3.export import as_agent, export
    from edgelark.agents.policy import Policy
    from edgelark.analysis.result import Result
    from edgelark.analysis.study.result import Study, open_study
    from edgelark.analysis.what_if import WhatIf
    from edgelark.debugging.what_if import what_if
    from edgelark.environments import aec_env, parallel_env
    from edgelark.loading.drafts import load
    from edgelark.simcore.api import (
        DeviceView,
        Estimate,
        LinkView,
        ProcessorView,
        ProcessView,
        QueueView,
        ServerView,
        Stage,
        StationView,
        Subtask,
        Task,
        Transfer,
        Variant,
        View,
        WorkView,
    )
    from edgelark.simcore.scenario.schema import Scenario
    from edgelark.simulation import Simulation, run
    from edgelark.storing.opening import open_run
    from edgelark.studies.runner import study
    from edgelark.training import train

_NAMES_BY_MODULE = {
    "agents.learning.acting": ["network_policy"],
    "agents.learning.learner": ["Learner"],
    "agents.learning.sb3.export": ["as_agent", "export"],
    "agents.policy": ["Policy"],
    "analysis.result": ["Result"],
    "analysis.study.result": ["Study", "open_study"],
    "analysis.what_if": ["WhatIf"],
    "debugging.what_if": ["what_if"],
    "environments": ["aec_env", "parallel_env"],
    "loading.drafts": ["load"],
    "simcore.scenario.schema": ["Scenario"],
    "simulation": ["Simulation", "run"],
    "storing.opening": ["open_run"],
    "studies.runner": ["study"],
    "training": ["train"],
}
__all__ = [
    "Agent",
    "AgentError",
    "Cache",
    "DeviceView",
    "Drop",
    "EdgelarkError",
    "Estimate",
    "Grant",
    "Hold",
    "InputError",
    "Learner",
    "LinkView",
    "Migrate",
    "Move",
    "Part",
    "Place",
    "Policy",
    "ProcessView",
    "ProcessorView",
    "QueueView",
    "Result",
    "RunError",
    "Scenario",
    "Schedule",
    "ServerView",
    "Set",
    "Simulation",
    "Stage",
    "StationView",
    "Study",
    "Submit",
    "Subtask",
    "Task",
    "Transfer",
    "Variant",
    "View",
    "Wake",
    "WhatIf",
    "WorkView",
    "__version__",
    "aec_env",
    "as_agent",
    "export",
    "load",
    "network_policy",
    "open_run",
    "open_study",
    "parallel_env",
    "run",
    "study",
    "train",
    "what_if",
]

register()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'edgelark' has no attribute {name!r}")
    modules = (module for module, names in _NAMES_BY_MODULE.items() if name in names)
    return getattr(import_module(f"edgelark.{next(modules, 'simcore.api')}"), name)


def __dir__() -> list[str]:
    return __all__
