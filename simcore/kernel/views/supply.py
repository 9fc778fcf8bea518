"""What the views of devices and of stations say about energy."""

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.state import State


class EnergyView(State):
    """A node's battery, harvest and consumption."""

    def __init__(self, node: Node) -> None:
        self._node = node

    @property
    def has_grid(self) -> bool:
        """Whether the power grid covers what its battery and harvester do not."""
        return self._node.supply is None or self._node.supply.has_grid

    @property
    def capacity_j(self) -> float | None:
        """The battery's capacity, which may be infinite; None without one."""
        supply = self._node.supply
        return supply.battery.capacity_j if supply and supply.battery.capacity_j else None

    @property
    def full_j(self) -> float | None:
        """The level at which `charge` is 1: the capacity or, without a limit, the highest yet."""
        supply = self._node.supply
        if supply is None or not supply.battery.capacity_j:
            return None
        return max(supply.battery.full_j, supply.level_now_j())

    @property
    def battery_j(self) -> float | None:
        """The energy in its battery; None without one."""
        supply = self._node.supply
        return supply.level_now_j() if supply and supply.battery.capacity_j else None

    @property
    def charge(self) -> float:
        """The battery's level from 0 to 1; 1 without a battery."""
        return self._node.charge()

    @property
    def harvest_w(self) -> float:
        """What it harvests now."""
        return 0.0 if self._node.supply is None else self._node.supply.harvest_w

    @property
    def consumed_j(self) -> float:
        """All that it has consumed since time 0."""
        return self._node.consumed_j()

    @property
    def idle_w(self) -> float:
        """What it draws by being on."""
        cpu = self._node.processor
        return 0.0 if cpu is None else cpu.chip.idle_w

    @property
    def idle_j(self) -> float:
        """The part of `consumed_j` that it drew by being on."""
        return self._node.idle_j()

    @property
    def grid_j(self) -> float:
        """What it has drawn from the grid since time 0."""
        supply = self._node.supply
        return self.consumed_j if supply is None else supply.grid_now_j()
