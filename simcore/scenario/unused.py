"""Settings that have no effect, or cannot work, because of what the rest of a scenario says.

They get a warning and are not refused: earlier releases accepted them, and a study may vary the
other key alone. A default never gets one, since a resolved scenario writes them all.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgelark.simcore.scenario.schema import Scenario


def unused_warnings(scenario: Scenario) -> Iterator[str]:
    for name, group in scenario.devices.items():
        if group.battery and group.battery.changed("charge_efficiency") and not group.harvester:
            yield f"devices.{name}.battery.charge_efficiency has no effect without a harvester."
