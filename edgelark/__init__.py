"""Edgelark: a discrete-event simulator for wireless edge computing.

Names load when they are first used, so that `edgelark --help` answers at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgelark.registration import register
from edgelark.simcore import VERSION as __version__
from edgelark.simcore.errors import AgentError, EdgelarkError, InputError, RunError
from edgelark.simcore.hooks import Agent, Drop, Grant, Hold, Part, Place, Set, Submit

if TYPE_CHECKING:
    from edgelark.agents.learning.sb3_export import as_agent, export
    from edgelark.analysis.result import Result, open_run
    from edgelark.analysis.study.result import Study, open_study
    from edgelark.environments import aec_env, parallel_env
    from edgelark.loading import load
    from edgelark.simcore.kernel.desk import ProcessView
    from edgelark.simcore.kernel.views import Task, WorkView
    from edgelark.simcore.kernel.world_view import View
    from edgelark.simcore.scenario.schema import Scenario
    from edgelark.simulation import Simulation, run
    from edgelark.studies.runner import study
    from edgelark.training import train

_HOMES = {
    "ProcessView": "simcore.kernel.desk",
    "Result": "analysis.result",
    "Scenario": "simcore.scenario.schema",
    "Simulation": "simulation",
    "Study": "analysis.study.result",
    "Task": "simcore.kernel.views",
    "View": "simcore.kernel.world_view",
    "WorkView": "simcore.kernel.views",
    "aec_env": "environments",
    "as_agent": "agents.learning.sb3_export",
    "export": "agents.learning.sb3_export",
    "load": "loading",
    "open_run": "analysis.result",
    "open_study": "analysis.study.result",
    "parallel_env": "environments",
    "run": "simulation",
    "study": "studies.runner",
    "train": "training",
}
__all__ = [
    "Agent",
    "AgentError",
    "Drop",
    "EdgelarkError",
    "Grant",
    "Hold",
    "InputError",
    "Part",
    "Place",
    "ProcessView",
    "Result",
    "RunError",
    "Scenario",
    "Set",
    "Simulation",
    "Study",
    "Submit",
    "Task",
    "View",
    "WorkView",
    "__version__",
    "aec_env",
    "as_agent",
    "export",
    "load",
    "open_run",
    "open_study",
    "parallel_env",
    "run",
    "study",
    "train",
]

register()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgelark' has no attribute {name!r}")
    return getattr(import_module(f"edgelark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
