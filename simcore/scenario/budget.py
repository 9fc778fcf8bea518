"""Schema: a device's budgets.

A debt stands still while its device is absent, and a mean is over the time present. Money counts
when it is paid, as a part leaves its processor. A device with both budgets has the larger excess.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.spec import Keys, Spec
from edgelark.simcore.scenario.values import Rule, Value


class Budget(Spec):
    power: Annotated[Value | None, replace(rules.POWER, positive=True)] = None
    """The limit on the device's long-run mean power."""
    money: Annotated[Value | None, Rule(units.MONEY_RATE, high=1e100, positive=True)] = None
    """The limit on what the device pays each second in the long run."""

    def faults(self) -> Iterator[Fault]:
        if self.power is None and self.money is None:
            yield Fault((), 'limits nothing. Give it a power or money, such as "power: 50 mW".')

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "A budget limits a device's long-run mean, and only its agent can keep to it."
