"""What to refuse where buildings meet a scenario's path losses and nodes."""

from collections.abc import Iterator

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.path_loss import CLUTTER_KEYS, AirToGround, Factory, Sighted
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault


def building_faults(scenario: Scenario) -> Iterator[Fault]:
    if scenario.buildings is None:
        return
    laws = {key: channel.path_loss for key, channel in scenario.channels().items()}
    if laws.get("direct") is laws.get("radio"):
        laws.pop("direct", None)
    groups = [*scenario.stations.values(), *scenario.devices.values()]
    moves = {getattr(group.mobility, "model", None) for group in groups if group.size}
    decide_sight = any(isinstance(law, Sighted | AirToGround) for law in laws.values())
    if not (decide_sight or "steered" in moves):
        yield fault(
            "buildings",
            "has no effect, since no node is steered and no path loss has a line of sight. "
            "Use ofdma with one that has, such as umi or v2v_urban, or remove the buildings.",
        )
    if decide_sight and "orbit" in moves:
        yield fault("buildings", "stand on flat ground, and cannot decide the sight of an orbit.")
    for key, law in laws.items():
        if isinstance(law, Sighted):
            for name in filter(law.changed, ("sight", *CLUTTER_KEYS * isinstance(law, Factory))):
                message = "has no effect, since the buildings decide the line of sight. Remove it."
                yield fault(f"{key}.path_loss.{name}", message)
