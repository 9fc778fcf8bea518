"""Whether a scenario can hold a federation."""

from edgelark.agents.accepting import ALOHA, SLOTS, USUAL
from edgelark.agents.yan.population import set_aside
from edgelark.agents.yan.settings import COMMON, TrainingSettings, Traits
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import Flow, OnDemand

# Rounds are planned with Shannon's rate up, and a rate down that each device has to itself.
ACCEPTS = USUAL | SLOTS | ALOHA

_EXAMPLE = "`edgelark new federated-learning` gives a scenario that fits."


def check_federation(scenario: Scenario, job: TrainingSettings) -> None:
    if not (scenario.radio and scenario.stations and scenario.cloud):
        raise InputError(f"federated learning needs a radio, stations and a cloud. {_EXAMPLE}")
    for name, stations in scenario.stations.items():
        _check_flows(f"stations.{name}", stations.tasks or [], ("merge", "forward"))
        if not stations.server:
            raise InputError(f"stations.{name} needs a server, to merge updates.")
    common, total = [], 0
    for name, group in scenario.devices.items():
        _check_flows(f"devices.{name}", group.tasks, ("train", "upload"))
        if not group.cpu or group.agent:
            raise InputError(f"devices.{name} needs a cpu, and no agent of its own.")
        if any(flow.late != "drop" for flow in group.tasks):
            raise InputError(f"the flows of devices.{name} need late: drop, for a round to end.")
        count = group.size
        drawn = {
            key: attribute.values(scenario.seed, key, count)
            for key, attribute in (group.attributes or {}).items()
        }
        for member in range(count):
            attributes = {key: values[member] for key, values in drawn.items()}
            Traits(attributes)
            common.append(tuple(map(attributes.get, COMMON)))
        total += count
    if len(set(common)) > 1:
        raise InputError(f"the attributes {', '.join(COMMON)} must be the same on all devices.")
    if job.per_round > total:
        raise InputError(f"per_round is {job.per_round}, but there are only {total} devices.")
    set_aside(job.images(), total)


def _check_flows(owner: str, flows: list[Flow], names: tuple[str, str]) -> None:
    endless = all(isinstance(f.arrivals, OnDemand) and f.arrivals.limit is None for f in flows)
    if not endless or {flow.name for flow in flows} != set(names):
        raise InputError(
            f"{owner} needs just the flows {' and '.join(names)}, on_demand and without a limit. "
            + _EXAMPLE
        )
