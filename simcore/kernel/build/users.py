"""Users' own models, behind the interfaces that the built-in ones have."""

import copy
import math
from collections.abc import Iterator
from typing import Any, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.extension import checked_loss_db, checked_number
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.energy.harvest import Profile
from edgelark.simcore.kernel.events.clock import Clock, to_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.lookahead.stand_ins import Served, stage_of
from edgelark.simcore.kernel.mobility.paths import Path
from edgelark.simcore.kernel.radio.fading import Fading
from edgelark.simcore.kernel.radio.path_loss import Geometry, PathLoss
from edgelark.simcore.kernel.views.task import view_of
from edgelark.simcore.kernel.workload.arrivals import Arrivals
from edgelark.simcore.randomness import restart
from edgelark.simcore.series import LinkSeries, sample


@final
class UsersPathLoss(PathLoss):
    """With `rises`, the loss is taken to grow with distance, so that a search can stop early."""

    def __init__(self, model: Any, shadowing_db: float, shadowing_m: float, rises: bool) -> None:
        super().__init__(shadowing_db, shadowing_m)
        self.model = model
        self.rises = rises

    def mean_db(self, link: Geometry) -> float:
        return checked_loss_db(self.model, link.distance_m)

    def least_db(self, ground_m: float) -> float:
        return checked_number(self.model, self.model.loss_db(ground_m)) if self.rises else -math.inf


@final
class UsersFading(Fading):
    def __init__(self, clock: Clock, checked: Any) -> None:
        super().__init__(clock, checked.coherence_time_s)
        self.checked = checked

    def gain(self, key: u64, subcarrier: i64) -> float:
        return float(self.checked.gain(key, subcarrier))


@final
class UsersSeries(Fading):
    """A link's series gives all its subcarriers one gain."""

    def __init__(self, clock: Clock, model: Any) -> None:
        super().__init__(clock, float(model.coherence_time_s))
        self.series = LinkSeries(model)
        self.flat = True

    def reseed(self, salt: u64) -> None:
        self.series.reseed(self.block(), salt)

    def fill_link(
        self,
        gains: vec[float],
        link: u64,
        device: Node,
        station: Node,
        block: i64,
        subcarriers: vec[i64],
        count: i64,
    ) -> None:
        gain = self.series.gain(link, min(block, self.last_block()))
        for index in range(count):
            gains[index] = gain

    def sample(self, antenna: i64, count: i64) -> list[float]:
        return sample(self.series.model, antenna=antenna)


@final
class UsersArrivals(Arrivals):
    def __init__(self, times_s: Iterator[float], rng: Any, rate_per_s: float) -> None:
        self.times_s = times_s
        self.rng = rng
        self.rate = rate_per_s

    def reseed(self, salt: u64) -> None:
        restart(self.rng, salt)

    def next_ns(self, key: u64, count: i64, last_ns: i64) -> i64:
        return to_ns(next(self.times_s, math.inf))

    def rate_per_s(self, end_ns: i64) -> float:
        return self.rate


@final
class UsersProfile(Profile):
    def __init__(self, steps: Iterator[tuple[float, float]], rng: Any) -> None:
        super().__init__(0.0)
        self.steps = steps
        self.rng = rng

    def reseed(self, salt: u64) -> None:
        restart(self.rng, salt)

    def advance(self) -> None:
        duration_s, self.power_w = next(self.steps, (math.inf, 0.0))
        self.until_ns = min(self.until_ns + to_ns(duration_s), NEVER)


@final
class UsersPath(Path):
    def __init__(self, x_m: float, y_m: float, waypoints: Iterator[Any], rng: Any) -> None:
        super().__init__(x_m, y_m)
        self.waypoints = waypoints
        self.rng = rng

    def reseed(self, salt: u64) -> None:
        restart(self.rng, salt)

    def plan(self) -> None:
        waypoint = next(self.waypoints, None)
        if waypoint is not None and waypoint[0] < math.inf:
            self.head_for(waypoint[0], waypoint[1], waypoint[2])


@final
class UsersOrder(Order):
    """Estimates ask a copy of the model, since ranking may change it, and so the run."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.model_copy: Any = None
        self.is_copied = False  # since the model last ranked a part

    def rank(self, part: PartState) -> float:
        if isinstance(part.steps.steps[0], Served):  # the look-ahead's copy of a part
            stage = stage_of(part)
            if stage.part.resource is stage.resource:  # the copy was given only what is left
                part.total = stage.part.total
            return self._foreseen_rank(part)
        self.is_copied = False
        return checked_number(self.model, self.model.rank(view_of(part)))

    def rank_with(self, part: PartState, resource: Resource, left: float, entry: i64) -> float:
        if part.resource is resource:
            return self._foreseen_rank(part)
        there = PartState(part.task, part.index, part.route, part.steps)
        there.resource, there.total, there.left, there.entry = resource, left, left, entry
        return self._foreseen_rank(there)

    def rank_later(self, rank: float, left_share: float) -> float:
        """Only the model knows, so the look-ahead has to play the parts out."""
        return math.nan

    def _foreseen_rank(self, part: PartState) -> float:
        if not self.is_copied:
            self.is_copied = True
            try:
                self.model_copy = copy.deepcopy(self.model)
            except TypeError:  # it holds an open file, say
                self.model_copy = None
        if self.model_copy is None:
            return math.inf  # so a new part is taken to go last
        return checked_number(self.model, self.model_copy.rank(view_of(part)))
