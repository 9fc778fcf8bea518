"""The features of all sources of samples at a tick."""

from __future__ import annotations

import math
from typing import Any, Final

from edgelark.agents.envs.scales import Values
from edgelark.agents.envs.sources import Source, Sources

FEATURES: Final = (
    *("possible", "urgency", "age", "busy", "others_busy", "rank", "on", "charge", "stored"),
    *("harvest", "snr", "fade", "weight", "energy", "delay", "failures"),
)


def observe(sources: Sources, tick_s: float) -> Any:
    """Return a row for each source, with its rank left at 0."""
    count = len(sources.in_order)
    values, round_s = Values(count * len(FEATURES)), tick_s * count
    busy = float(len([source for source in sources.in_order if source.busy]))
    round_cost = sources.age_weight * sources.mean_weight * math.pow(round_s, 2.0) + 1e-30
    for source in sources.in_order:
        _add_present(values, source, round_s, busy)
        values.add(math.log(source.haste + 0.01))
        spent_j = source.energy_j + source.others_j
        values.add(math.log(1.0 + sources.energy_weight * spent_j / round_cost))
        values.add(math.log(1.0 + source.delay_s / tick_s) / 2.0)
        values.add(2.0 * max(source.failures, source.device.loss))
    return values.array().reshape(count, -1)


def _add_present(values: Values, source: Source, round_s: float, all_busy: float) -> None:
    """Add the features up to "fade". The rest come from its earlier samples."""
    device, seen, need_j = source.device, source.seen, source.energy_j + 1e-30
    age, busy = device.age_s(source.flow) / round_s, 1.0 if source.busy else 0.0
    stored, harvest = 2.0, 1.0
    if not seen.has_grid:
        stored -= 16.0 / (4.0 + seen.stored_j() / need_j)
        harvest -= 2.0 / (1.0 + device.harvest_w * round_s / need_j)
    values.add(1.0 if source.is_possible() else 0.0)
    values.add(math.log(age * source.haste + 0.01))
    values.add(age / 2.0)
    values.add(busy)
    values.add(math.log(1.0 + all_busy - busy))
    values.add(0.0)
    values.add(1.0 if device.on else 0.0)
    values.add(2.0 * device.charge - 1.0)
    values.add(stored)
    values.add(harvest)
    values.add(seen.snr())
    values.add(seen.fade(()))
