"""Schema: the keys of the proportional fair scheduler, for each model of a radio that has it.

A device's mean rate follows it to other stations, and each band has its own. A transfer gets its
`min_subcarriers` together or not at all, and no subcarrier on which it has no rate. Without a grant
it draws nothing, and an upload's time counts as `uplink_wait_s`. Without fading a block is 1 ms. A
station knows the present fades, and the mean interference from the grants that other cells hold.
Under `slot`, a transfer starts on a boundary, and competes in every block from then on. A
downlink's subcarriers have their own power, so spreading costs nothing there.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.links import with_flat_scheduler
from edgelark.simcore.scenario.medium import Radio
from edgelark.simcore.scenario.spec import fault
from edgelark.simcore.scenario.values import Rule

FAIR = "proportional_fair"


class FairKeys(Radio):
    """`average` is the number of blocks over which a device's mean rate is taken."""

    average: Annotated[int, Rule(units.NUMBER, 1, 1e9, integer=True, varies=False)] = 100
    """Under `proportional_fair`, the number of fading blocks, or of data slots under `nr`, over
    which a device's mean rate is taken."""

    @classmethod
    def _sort_keys(cls, raw: Mapping[Any, Any]) -> tuple[dict[str, Any], list[Fault]]:
        return super()._sort_keys(with_flat_scheduler(raw))

    @property
    def is_fair(self) -> bool:
        return self.scheduler == FAIR

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if "average" in self.model_fields_set and not self.is_fair:
            yield fault("average", f'has no effect without "scheduler: {FAIR}". Remove it.')

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if not self.is_fair:
            data.pop("average", None)
        return data
