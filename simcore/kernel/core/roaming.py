"""What movement and outages call on. `routing.handover` has the one that acts."""

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.state import State


class Follower(State):
    """Something that depends on where nodes are. It hears last, when gains are up to date."""

    def moved(self, nodes: list[Node], cause: i64) -> None:
        """Some members of one group, of stations or of devices, have new positions."""


class MovingGroup(Timer):
    """As a timer, it is the group's next update."""

    def catch_up(self) -> bool:
        """Bring the positions up to now, between updates. Return whether they were behind."""
        raise NotImplementedError


class Roaming(State):
    def __init__(self, devices: list[Node]) -> None:
        self.has_direct_links = False
        self.followers: list[Follower] = []
        self.moving_stations: list[MovingGroup] = []
        self.moving_devices: list[MovingGroup] = []
        self.attending: dict[str, list[Node]] = {}  # each group's devices, but those long absent
        for device in devices:
            self.attending.setdefault(device.member.group, []).append(device)

    def moved(self, nodes: list[Node], cause: i64) -> None:
        """Some members of one group have new positions."""
        for follower in self.followers:
            follower.moved(nodes, cause)

    def lay_out(self) -> None:
        """Stations have new positions, for the sake of devices that are about to be reassessed."""

    def switched(self, stations: list[Node], causes: list[int]) -> None:
        """Stations have gone down or come up, all at this instant."""
