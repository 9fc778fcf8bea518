"""The one door for agents: all that a hook sees or may answer, and the kernel's own formulas."""

from edgelark.simcore.arrays import Floats
from edgelark.simcore.copying import Copyable
from edgelark.simcore.errors import (
    AgentError,
    EdgelarkError,
    Fault,
    ImpossibleAction,
    InputError,
    RunError,
    dotted,
    how_to_install,
    nearest,
)
from edgelark.simcore.hooks import (
    Agent,
    Answer,
    Cache,
    Command,
    Commands,
    Drop,
    Grant,
    Hold,
    Migrate,
    Move,
    Part,
    Place,
    Plan,
    Schedule,
    Set,
    Submit,
    Wake,
    check_hooks,
    overrides,
    skips_on_task,
)
from edgelark.simcore.kernel.compute.processor import cycle_energy_j
from edgelark.simcore.kernel.radio.shared import square_root_weight
from edgelark.simcore.kernel.views.budget_price import BudgetPrice
from edgelark.simcore.kernel.views.cache_costs import (
    displaced_by,
    holds_or_fetches,
    miss_and_hit_costs,
)
from edgelark.simcore.kernel.views.caches import CacheView
from edgelark.simcore.kernel.views.device import DeviceView
from edgelark.simcore.kernel.views.graph_stages import GraphStages, graph_stages
from edgelark.simcore.kernel.views.offers import Offer, dropped_terms_cost, offers_of, weighs_terms
from edgelark.simcore.kernel.views.process import ProcessView
from edgelark.simcore.kernel.views.resources import (
    LinkView,
    ProcessorView,
    QueueView,
    ServerView,
    StationView,
    Transfer,
)
from edgelark.simcore.kernel.views.stage import Stage, upload_under
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.target_stages import TargetStages, stages_by_target
from edgelark.simcore.kernel.views.task import Estimate, Task, WorkView
from edgelark.simcore.kernel.views.variant import Variant
from edgelark.simcore.kernel.views.world import View
from edgelark.simcore.randomness import key, stream
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.vocabulary import BUDGETS, CHOICES

__all__ = [
    "BUDGETS",
    "CHOICES",
    "Agent",
    "AgentError",
    "Answer",
    "BudgetPrice",
    "Cache",
    "CacheView",
    "Command",
    "Commands",
    "Copyable",
    "DeviceView",
    "Drop",
    "EdgelarkError",
    "Estimate",
    "Fault",
    "Floats",
    "Grant",
    "GraphStages",
    "Hold",
    "ImpossibleAction",
    "InputError",
    "LinkView",
    "Migrate",
    "Move",
    "Offer",
    "Part",
    "Place",
    "Plan",
    "ProcessView",
    "ProcessorView",
    "QueueView",
    "RunError",
    "Schedule",
    "ServerView",
    "Set",
    "Stage",
    "StationView",
    "Submit",
    "Subtask",
    "TargetStages",
    "Task",
    "Transfer",
    "Variant",
    "View",
    "Wake",
    "WorkView",
    "check_hooks",
    "cycle_energy_j",
    "displaced_by",
    "dotted",
    "dropped_terms_cost",
    "granted_subcarriers",
    "graph_stages",
    "group_spec",
    "holds_or_fetches",
    "how_to_install",
    "key",
    "miss_and_hit_costs",
    "nearest",
    "offers_of",
    "overrides",
    "scenario_of",
    "skips_on_task",
    "square_root_weight",
    "stages_by_target",
    "stream",
    "upload_under",
    "weighs_terms",
]


def scenario_of(view: View) -> Scenario:
    scenario: Scenario = view._world.scenario
    return scenario


def group_spec(view: View, device: DeviceView) -> DeviceGroup:
    """Return the scenario's keys for a device's group."""
    return scenario_of(view).devices[device.group]


def granted_subcarriers(part: WorkView) -> tuple[int, ...]:
    """Return the subcarriers that a part in an uplink's queue holds."""
    return Transfer(part._state, 0).granted
