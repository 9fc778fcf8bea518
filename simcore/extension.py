"""The small interfaces through which a scenario plugs in a user's own models."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgelark.simcore.errors import RunError
from edgelark.simcore.generators import Rekeyable
from edgelark.simcore.series import sample

if TYPE_CHECKING:
    from edgelark.simcore.kernel.views.task import WorkView

_TILE = 32


class PathLoss(Protocol):
    """For `radio.path_loss`."""

    def loss_db(self, distance_m: float) -> float:
        """Return the mean loss at `distance_m`."""


class Fading(Protocol):
    """For `radio.fading`, with independent blocks.

    Attributes:
        coherence_time_s: The length of a fading block.
    """

    coherence_time_s: float

    def gains(self, rng: np.random.Generator, count: int) -> ArrayLike:
        """Return `count` independent power gains with mean 1, drawn from `rng`."""


class LinkModel(Protocol):
    """For `radio.link`.

    It may also have `error(sinr, bits, attempt)`, which returns the chance that an attempt is lost.
    `sinr` is the attempt's effective SINR, which is linear, and the first `attempt` is 1.
    """

    def efficiency(self, sinr: float) -> float:
        """Return the bit/s/Hz of one subcarrier at `sinr`, which is linear and may be 0."""


def gives_errors(model: object) -> bool:
    return callable(getattr(model, "error", None))


class FadingSeries(Protocol):
    """For `radio.fading`, with a memory from block to block.

    Attributes:
        coherence_time_s: The length of a fading block.
    """

    coherence_time_s: float

    def series(self, rng: np.random.Generator) -> Iterable[float]:
        """Yield one link's power gain for each block from time 0, drawn from `rng`."""


def gives_series(model: object) -> bool:
    return callable(getattr(model, "series", None))


class Arrivals(Protocol):
    """For a flow's `arrivals`."""

    def times_s(self, rng: np.random.Generator) -> Iterable[float]:
        """Yield one device's arrival times in order, drawn from `rng`."""


class Harvester(Protocol):
    """For a device's `harvester`."""

    def steps(self, rng: np.random.Generator) -> Iterable[tuple[float, float]]:
        """Yield one device's (duration_s, power_w) from time 0, drawn from `rng`.

        After the last, there is no harvest.
        """


Waypoint = tuple[float, ...]  # time_s, x_m, y_m


class Mobility(Protocol):
    """For a node's `mobility`."""

    def waypoints(
        self, start_m: tuple[float, float], rng: np.random.Generator
    ) -> Iterable[Waypoint]:
        """Yield one node's (time_s, x_m, y_m) in order. It stays at the last.

        Args:
            start_m: Its position at time 0.
            rng: The generator to draw from.
        """


class QueueOrder(Protocol):
    """For `queue.order`."""

    def rank(self, work: WorkView) -> float:
        """Return a rank. The lowest goes first, and ties go to the earlier entry."""


class CheckedFading:
    """A user's model, whose gains are drawn for some subcarriers of one link and block at once."""

    def __init__(self, model: Fading) -> None:
        self.coherence_time_s = float(model.coherence_time_s)
        self.model = model
        self._rng = Rekeyable()
        self._tile = -1, -1
        self._gains: list[float] = []

    def gain(self, key: int, subcarrier: int) -> float:
        tile, place = divmod(subcarrier, _TILE)
        if (key, tile) != self._tile:
            self._tile = key, tile
            rng = self._rng.with_key(key, tile)
            self._gains = _checked_gains(self.model, rng, _TILE).tolist()
        return self._gains[place]


class CheckedTimes(Iterator[float]):
    """These three are no generators, so that a run can be copied if a model gives a list."""

    def __init__(self, model: Arrivals, rng: np.random.Generator) -> None:
        self.model, self.times_s, self.last_s = model, iter(model.times_s(rng)), 0.0

    def __next__(self) -> float:
        if not (time_s := next(self.times_s)) >= self.last_s:
            found = f"gave the time {time_s} after {self.last_s}."
            raise _broken(self.model, f"{found} Times never go back.")
        self.last_s = float(time_s)
        return self.last_s


class CheckedSteps(Iterator[tuple[float, float]]):
    def __init__(self, model: Harvester, rng: np.random.Generator) -> None:
        self.model, self.steps = model, iter(model.steps(rng))

    def __next__(self) -> tuple[float, float]:
        duration_s, power_w = next(self.steps)
        if not (duration_s >= 1e-9 and 0 <= power_w < math.inf):
            step = f"gave the step ({duration_s} s, {power_w} W)."
            raise _broken(self.model, f"{step} A step lasts 1 ns or more, at a power of 0 or more.")
        return float(duration_s), float(power_w)


class CheckedWaypoints(Iterator[Waypoint]):
    def __init__(
        self, model: Mobility, start_m: tuple[float, float], rng: np.random.Generator
    ) -> None:
        self.model, self.waypoints = model, iter(model.waypoints(start_m, rng))
        self.last_s, self.repeats = 0.0, 0

    def __next__(self) -> Waypoint:
        time_s, x_m, y_m = next(self.waypoints)
        self.repeats = self.repeats + 1 if time_s == self.last_s else 0
        if not (time_s >= self.last_s and math.isfinite(x_m + y_m)) or self.repeats > 1000:
            found = f"gave the waypoint ({time_s}, {x_m}, {y_m}) after {self.last_s} s."
            raise _broken(self.model, f"{found} Times go forward, and positions are finite.")
        self.last_s = float(time_s)
        return self.last_s, float(x_m), float(y_m)


def _check_mobility(model: Mobility) -> None:
    list(islice(CheckedWaypoints(model, (0.0, 0.0), np.random.default_rng(0)), 50))


def checked_number(model: object, value: float) -> float:
    if math.isnan(value):
        raise _broken(model, "returned NaN.")
    return float(value)


def checked_efficiency(model: LinkModel, sinr: float) -> float:
    efficiency = model.efficiency(sinr)
    if not (isinstance(efficiency, Real) and 0 <= float(efficiency) < math.inf):
        found = f"gave the efficiency {efficiency!r} at a SINR of {sinr:g}."
        raise _broken(model, f"{found} Return a finite number of bit/s/Hz, 0 or more.")
    return float(efficiency)


def checked_error(model: Any, sinr: float, bits: float, attempt: int) -> float:
    chance = model.error(sinr, bits, attempt)
    if not (isinstance(chance, Real) and 0 <= float(chance) <= 1):
        found = f"gave the error {chance!r} for attempt {attempt} of {bits:g} bit"
        raise _broken(model, f"{found} at a SINR of {sinr:g}. Return a chance from 0 to 1.")
    return float(chance)


def checked_loss_db(model: PathLoss, distance_m: float) -> float:
    loss_db = checked_number(model, model.loss_db(distance_m))
    if loss_db == -math.inf:
        raise _broken(model, f"gave a loss of -inf dB at {distance_m:g} m. No gain is infinite.")
    return loss_db


def _checked_gains(model: Fading, rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    gains = np.asarray(model.gains(rng, count), dtype=float)
    if gains.shape != (count,) or not 0 <= gains.min() <= gains.max() < math.inf:
        raise _broken(model, "must return `count` finite gains, none of them negative.")
    return gains


def _check_fading(model: Fading) -> None:
    if not 1e-9 <= getattr(model, "coherence_time_s", 0) < math.inf:
        raise _broken(model, "needs a coherence_time_s of 1 ns or more.")
    if gives_series(model):
        if not (start := sample(model, 1)) or start != sample(model, 1):
            raise _broken(model, "must give a series that depends on rng alone, and is not empty.")
        return
    count = 20_000
    first, again = (np.array(model.gains(np.random.default_rng(0), _TILE), float) for _ in range(2))
    if not np.array_equal(first, again, equal_nan=True):
        raise _broken(
            model,
            "keeps state between calls of gains(), or draws from more than rng, so the channel "
            "would depend on who looks. For fading with a memory, write series(rng) in its place.",
        )
    gains = _checked_gains(model, np.random.default_rng(0), count)
    if abs(gains.mean() - 1) > 1e-9 + 6 * gains.std() / math.sqrt(count):
        raise _broken(model, f"has a mean gain of {gains.mean():.3g}. Scale it to 1.")


def _check_link(model: LinkModel) -> None:
    for sinr in (10.0**power for power in range(-3, 7)):
        checked_efficiency(model, sinr)
        if gives_errors(model):
            checked_error(model, sinr, 1000.0, 1)


_CHECKS: dict[type, tuple[str, Any]] = {
    PathLoss: ("loss_db", lambda model: checked_number(model, model.loss_db(100.0))),
    Fading: ("gains", _check_fading),
    FadingSeries: ("series", _check_fading),
    Arrivals: ("times_s", lambda m: list(islice(CheckedTimes(m, np.random.default_rng(0)), 50))),
    Harvester: ("steps", lambda m: list(islice(CheckedSteps(m, np.random.default_rng(0)), 50))),
    Mobility: ("waypoints", _check_mobility),
    LinkModel: ("efficiency", _check_link),
    QueueOrder: ("rank", lambda model: None),
}


def check_model(model: object, interface: type) -> None:
    """Try `model` against `interface`, one of this module's. Raise RunError if it fails."""
    method, check = _CHECKS[
        FadingSeries if interface is Fading and gives_series(model) else interface
    ]
    if not callable(getattr(model, method, None)):
        raise _broken(model, f"needs a method {method}().")
    check(model)


def _broken(model: object, problem: str) -> RunError:
    return RunError(f"{type(model).__name__} {problem}")
