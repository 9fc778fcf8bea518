"""What a new transfer on a band can expect, and how often a link's errors would lose it."""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.state import State

_MOST_ASKED: Final = 32  # attempts. Later ones count as being like the last of these.
_NEGLIGIBLE: Final = 1e-12  # a chance


@final
class Prospect(State):
    """While it sends, it has `width` subcarriers, each with the best of `choices` fades."""

    def __init__(self, sinr: float, width: float, choices: float = 1.0) -> None:
        self.sinr = sinr  # on each, at the mean gain
        self.width = width
        self.choices = choices
        # Where transfers take turns:
        self.on_air = 1.0  # the share of the time in which it sends
        self.rate_bps = 0.0  # on average over all of the time

    def whole_width(self) -> i64:
        return max(i64(self.width + 0.5), 1)

    def chances(self, fades: i64) -> list[float]:
        """Return how likely it gets each of so many equally likely fades, from low to high."""
        below = [math.pow(float(rank) / float(fades), self.choices) for rank in range(fades + 1)]
        return [below[rank + 1] - below[rank] for rank in range(fades)]


def foreseen_losses(
    band: Band, stage: StageState, station: Node, prospect: Prospect, loss: Loss, chance: float
) -> list[float]:
    """Return the chance that the first attempt is lost, that the first two are, and so on.

    `stage` is one attempt, and `chance` that of its loss for any other cause. The list may end
    before the last retry.
    """
    device, attempt_s = stage.device(), stage.length_s
    fading, typical = band.channel.fading, band.typical_for(device, station)
    weights, memory_s, fades = prospect.chances(len(typical)), math.inf, 1.0
    if fading is not None:
        width, memory_s = prospect.whole_width(), fading.memory_s()
        fades = fading.independent_fades(device, station, width, width)
        fades *= max(attempt_s * prospect.on_air / memory_s, 1.0)
    nats = [math.log(1.0 + prospect.sinr * gain) for gain in typical]
    mean = sum([weights[index] * nats[index] for index in range(len(nats))])
    # The more fades an attempt spans, the nearer is its effective SINR to the mean.
    sinrs = [math.expm1(mean + (each - mean) / math.sqrt(fades)) for each in nats]
    if fading is None:
        sinrs = [prospect.sinr * typical[0]]
    # A retry meets the fade of the attempt before it, unless that has passed.
    stays = 1.0 if fading is None else max(1.0 - (attempt_s + loss.mean_backoff_s) / memory_s, 0.0)
    by_fade, all_lost, found = weights.copy(), 1.0, list[float]()
    for attempt in range(1, min(loss.retries + 1, _MOST_ASKED) + 1):
        for index in range(len(sinrs)):
            error = band.link_model.error(sinrs[index], stage.amount, attempt)
            meets = stays * by_fade[index] + (1.0 - stays) * all_lost * weights[index]
            by_fade[index] = meets * (1.0 - (1.0 - chance) * (1.0 - error))
        all_lost = min(math.fsum(by_fade), 1.0)
        found.append(all_lost)
        if all_lost < _NEGLIGIBLE:
            break
    return found
