"""The features that a paper's method accepts. It refuses a scenario that uses any other.

`simcore/scenario/features.py` names them. A new one is in no set here, so every method refuses it.
Add it to the `ACCEPTS` of those that are right under it, or to `BASICS` if all are.
"""

from collections.abc import Set

from edgelark.agents.catalogue import AGENTS, LEARNERS
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario.features import features
from edgelark.simcore.scenario.schema import Scenario


def keys(**of_owner: str) -> frozenset[str]:
    """Name features that are keys, as in `keys(battery="leakage min_off")`."""
    return frozenset(f"{owner}.{key}" for owner, text in of_owner.items() for key in text.split())


_PROCESSOR = "cores frequency capacitance cores_per_part queue cache scheduler=agent"
_SERVER = f"{_PROCESSOR} min_frequency idle_power"
_GROUP = "count position height mobility propulsion attributes tasks"

BASICS = keys(
    scenario="format name description duration warmup start seed area agent objective choices "
    "candidates radio services stations cloud backhaul devices processes",
    objective="energy miss latency age station_energy",
    radio="model=fixed model=shared model=ofdma rate downlink_rate handover loss scheduler=even "
    "scheduler=agent sharing=sqrt_battery sharing=serial subcarriers subcarrier_bandwidth noise "
    "interference=co_channel pick=lowest carrier path_loss shadowing shadowing_distance fading",
    handover="margin interruption",
    loss="probability retries backoff",
    backhaul="rate latency lanes links file attach",
    links="between rate latency lanes",
    services="count size",
    stations=f"{_GROUP} server charger outages",
    server=_SERVER,
    cloud=_SERVER,
    cache="capacity policy=fifo policy=lfu policy=agent",
    charger="power",
    outages="start duration mean_up mean_down",
    devices=f"{_GROUP} agent cpu transmitter receiver battery grid_power harvester",
    cpu=_PROCESSOR,
    queue="order preemptive waiting_places overflow=drop_oldest",
    transmitter="power subcarriers rate efficiency loss links queue "
    "min_subcarriers max_subcarriers",
    receiver="power",
    battery="capacity initial restart min_off",
    tasks="name arrivals size cycles cycles_per_bit deadline late=drop priority result download "
    "service attributes track_age max_age age_weight age_limit subtasks workflow network",
    result="size ratio to=station",
    download="size source=cloud",
    service="zipf",
) | {"arrivals", "positions", "movement", "propulsion", "harvesting", "path loss", "fading"}
# All but DROO accept these too: NOMA, antennas, energy lost beside the work, and a least
# clock and power.
USUAL = BASICS | keys(
    radio="access",
    stations="antennas antenna_gain",
    devices="antennas antenna_gain",
    access="model=noma users",
    battery="leakage charge_efficiency",
    cpu="idle_power min_frequency",
    transmitter="circuit_power min_power subcarrier_power",
)
SLOTS = keys(scenario="slot")
ALOHA = keys(radio="sharing=aloha")
LINK_MODELS = keys(radio="link") | {"link models other than Shannon's"}
DOWNLINK = keys(radio="downlink", downlink="rate sharing=serial")
GRAPHS = frozenset({"task graphs"})


def accept_only(accepted: Set[str], method: object, scenario: Scenario) -> None:
    """Refuse the first feature of the scenario that is not among the accepted."""
    for feature, key in features(scenario):
        is_stations_graph = feature in GRAPHS and key[0] == "stations"  # no device decides on it
        if feature not in accepted and not is_stations_graph:
            kind = type(method)
            reference = f"{kind.__module__.removeprefix('edgelark.agents.')}:{kind.__name__}"
            names = {each: name for name, each in (AGENTS | LEARNERS).items()}
            where = ".".join(map(str, key))
            what = where if "." in feature else f"{feature}, as in {where}"
            word = f": {feature.partition('=')[2]}" if "=" in feature else ""
            raise InputError(
                f"{names.get(reference, kind.__name__)} does not model {what}{word}. "
                "Remove that, or use another agent, such as greedy."
            )
