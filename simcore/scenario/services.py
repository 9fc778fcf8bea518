"""Schema: services, the caches that hold them, and the service that a task needs.

A fetch continues while its station is down. A part that waits for it is dropped if the station is
still down when it ends. With a cloud but no backhaul, a fetch takes no time.
"""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from edgelark.simcore import laws
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.plugins import bare
from edgelark.simcore.scenario.spec import Spec, one_of
from edgelark.simcore.scenario.values import Rule, Value

MOST_SERVICES = 1_000_000


class Services(Spec):
    count: Annotated[int, Rule(units.NUMBER, 1, MOST_SERVICES, integer=True, varies=False)]
    """How many services there are, up to 1,000,000. They are numbered from 0."""
    size: Annotated[Value, Rule(units.DATA, high=1e18, positive=True)]
    """The size of a service. A distribution is drawn once for each service."""


class Cache(Spec):
    shorthand = "capacity"
    capacity: Annotated[Value, Rule(units.DATA, unlimited=True)]
    """The total size of the services that it holds."""
    policy: Annotated[str, one_of("lru", "fifo", "lfu", "agent")] = "lru"
    """Which service is evicted to make room."""


class Zipf(Spec):
    """Service i, from 0, has a chance in proportion to (i + 1) to the power of minus `zipf`."""

    zipf: Annotated[float, Rule(units.NUMBER, high=50.0, varies=False)]
    """The exponent α: service i has a chance in proportion to (i + 1)^−α."""

    def law(self, count: int) -> laws.Law:
        weights = np.arange(1.0, count + 1) ** -self.zipf
        return laws.Weighted(map(float, range(count)), weights.tolist())


class _Service(Rule):
    def parse(self, raw: object) -> Any:
        if isinstance(raw, dict) and "zipf" in map(bare, raw):
            return Zipf.model_validate(raw)
        return super().parse(raw)


SERVICE = _Service(units.NUMBER, integer=True, column=True)
