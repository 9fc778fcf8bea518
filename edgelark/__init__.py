"""Edgelark: a discrete-event simulator for wireless edge computing.

Names load when they are first used, so that `edgelark --help` answers at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgelark.simcore import VERSION as __version__
from edgelark.simcore.errors import AgentError, EdgelarkError, InputError, RunError
from edgelark.simcore.hooks import Agent, Drop, Grant, Hold, Part, Place, Set, Submit

if TYPE_CHECKING:
    from edgelark.analysis.result import Result, open_run
    from edgelark.analysis.study.result import Study, open_study
    from edgelark.loading import load
    from edgelark.simcore.kernel.desk import ProcessView
    from edgelark.simcore.kernel.views import Task, WorkView
    from edgelark.simcore.kernel.world_view import View
    from edgelark.simcore.scenario.schema import Scenario
    from edgelark.simulation import Simulation, run
    from edgelark.studies.runner import study

_HOMES = {
    "ProcessView": "simcore.kernel.desk",
    "Result": "analysis.result",
    "Scenario": "simcore.scenario.schema",
    "Simulation": "simulation",
    "Study": "analysis.study.result",
    "Task": "simcore.kernel.views",
    "View": "simcore.kernel.world_view",
    "WorkView": "simcore.kernel.views",
    "load": "loading",
    "open_run": "analysis.result",
    "open_study": "analysis.study.result",
    "run": "simulation",
    "study": "studies.runner",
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
    "load",
    "open_run",
    "open_study",
    "run",
    "study",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgelark' has no attribute {name!r}")
    return getattr(import_module(f"edgelark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
