"""Schema: a station's transmitter."""

from dataclasses import replace
from typing import Annotated

from edgelark.simcore import limits
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.spec import Keys, Spec
from edgelark.simcore.scenario.values import Rule, Value


class StationTransmitter(Spec):
    mistaken = {"links": "A station's links are unlimited. Remove it."}  # noqa: RUF012

    power: Annotated[Value, replace(rules.POWER, positive=True)]
    """What the station radiates with all subcarriers of the downlink in use."""
    efficiency: Annotated[Value, replace(rules.SHARE, positive=True)] = 1.0
    """The share of what the station draws for sending that it radiates."""
    subcarriers: Annotated[
        int | None, Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, varies=False)
    ] = None
    """How many subcarriers a download gets under `fcfs`, and at most under `even`. Default: `1`
    under `fcfs`, else no limit.
    """

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Each subcarrier has an equal part of a station's power, and draws it while in use."
