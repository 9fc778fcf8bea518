"""A node's energy: its sources first, then the battery, then the grid."""

from __future__ import annotations

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.budget import Budget
from edgelark.simcore.kernel.core.draw import Draw
from edgelark.simcore.kernel.core.resource import Context, Resource
from edgelark.simcore.kernel.energy.battery import Battery
from edgelark.simcore.kernel.events.clock import WORLD, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.kernel.events.timer import Timer


class Source(Event):
    """Feeds a supply with a power that it can change at any time."""

    def __init__(self, supply: Supply, power_w: float) -> None:
        super().__init__()
        self.supply = supply
        self.power_w = power_w

    def start(self) -> None:
        """The run begins."""

    def set_power(self, power_w: float, cause: i64 = 0) -> None:
        self.power_w = power_w
        self.supply.change_harvest(cause)


@final
class Supply(Timer):
    """Integrates power exactly. As a timer, it is the next time that its node goes off or on.

    Filling up, and running empty on the grid, need no event: `settle` splits the interval.
    """

    def __init__(
        self,
        context: Context,
        code: i64,
        battery: Battery,
        has_grid: bool,
        idle_w: float,
        present: bool,
        resources: list[Resource],
    ) -> None:
        super().__init__(context.clock, WORLD)
        self.trace = context.trace
        self.code = code
        self.battery = battery
        self.has_grid = has_grid
        self.idle_w = idle_w
        self.present = present
        self.sources: list[Source] = []
        self.resources: list[Resource] = []
        self.draws: list[Draw] = []
        self.budget: Budget | None = None  # hears of each change of the power drawn
        self.on = True
        self.on_switch: Event | None = None  # hears when it goes off or on
        self.battery_share = 1.0
        self.load_w = 0.0
        self.loads: i64 = 0
        self.harvest_w = 0.0
        self.net_w = 0.0
        self.settled_ns: i64 = 0
        self.off_since_ns: i64 = 0
        self.past_off_ns: i64 = 0
        self.recharged = False  # to the restart level, since it went off
        self.harvest_ns: i64 = 0  # since when the harvest has been the same
        self.past_harvest_j = 0.0
        self.grid_j = 0.0
        self.event: i64 = 0
        self.switch_event: i64 = 0
        self.traced_slope_w = math.nan
        for resource in resources:
            self.feed(resource)

    def feed(self, resource: Resource) -> None:
        resource.supply = self
        resource.on = self.on
        self.resources.append(resource)

    def carry(self, draw: Draw) -> None:
        """Take on a further load, before the run starts."""
        draw.switch(self.present)
        draw.supply = self
        self.draws.append(draw)
        self.loads += i64(draw.power_w != 0.0)
        self.load_w += draw.power_w

    def start(self) -> None:
        for source in self.sources:
            source.start()
        self._read_sources()
        self._predict()

    def change_load(self, was_w: float, power_w: float) -> None:
        """Let one load draw another power."""
        self.settle()
        self.loads += i64(was_w == 0.0) - i64(power_w == 0.0)
        # With nothing running the load is exactly zero, whatever the rounding of the sum.
        self.load_w = self.load_w + power_w - was_w if self.loads else 0.0
        self._predict()

    def change_harvest(self, cause: i64) -> None:
        self.settle()
        self._read_sources()
        self.trace.note("harvest", cause if cause else self.event, self.code, a=self.harvest_w)
        self._predict()

    def set_battery_share(self, share: float) -> None:
        self.settle()
        self.battery_share = share
        self._predict()

    def set_idle_w(self, idle_w: float) -> None:
        self.settle()
        self.idle_w = idle_w
        self._predict()

    def set_present(self, present: bool) -> None:
        self.settle()
        self._book_off_time()
        self.present = present
        self._read_sources()
        self._predict()
        self._switch_draws()

    def settle(self) -> None:
        battery = self.battery
        if not battery.plain:
            self._settle_with_losses()
            return
        net_j = self._net_j()
        self.settled_ns = self.clock.now_ns
        if net_j >= 0.0:
            battery.charge(net_j)
        else:
            from_grid_j = self._from_grid_j(net_j)
            self.grid_j += from_grid_j
            battery.level_j += net_j + from_grid_j

    def harvested_j(self) -> float:
        return self.past_harvest_j + self.harvest_w * to_s(self.clock.now_ns - self.harvest_ns)

    def level_now_j(self) -> float:
        return self.battery.level_after_j(
            self.slope_w() * to_s(self.clock.now_ns - self.settled_ns)
        )

    def charge(self) -> float:
        full_j = self.battery.full_j
        return min(self.level_now_j() / full_j, 1.0) if full_j else 1.0

    def grid_now_j(self) -> float:
        if self.battery.plain:
            return self.grid_j + self._from_grid_j(self._net_j())
        return self.grid_j + (self._unmet_j() if self.has_grid else 0.0)

    def slope_w(self) -> float:
        """Return how fast the level changes, until it is full or empty."""
        return self.battery.slope_w(self._offered_w()) if self.present else 0.0

    def off_ns(self) -> i64:
        """Return the time spent off so far."""
        if self.on or not self.present:
            return self.past_off_ns
        return self.past_off_ns + self.clock.now_ns - self.off_since_ns

    def delay_s(self, energy_j: float, active_s: float) -> float:
        """Estimate how much later work ends that takes so much energy over so long a time."""
        if self.has_grid:
            return 0.0
        wait_s, stored_j = 0.0, self.level_now_j()
        if not self.on:
            wait_s = to_s(self.due_ns - self.clock.now_ns) if self.due_ns < NEVER else math.inf
            stored_j = max(stored_j, self.battery.restart_j)
        if energy_j > stored_j:
            steady_w = self.idle_w + self.battery.leakage_w
            for draw in self.draws:
                steady_w += 0.0 if draw.is_suspended else draw.asked_w
            short_j = energy_j - stored_j - (self.harvest_w - steady_w) * active_s
            if short_j > 0.0:
                refill_w = self.battery.slope_w(self.harvest_w)
                wait_s += short_j / refill_w if refill_w > 0.0 else math.inf
        return wait_s

    def ring(self) -> None:
        self.settle()
        self._book_off_time()
        self.on = not self.on
        self.recharged = False
        self.switch_event = self.trace.note("on" if self.on else "off", self.event, self.code)
        for resource in self.resources:
            if self.on:
                resource.thaw()
            else:
                resource.freeze()
        self._predict()
        self._switch_draws()
        if self.on_switch is not None:
            self.on_switch.happen()

    def _switch_draws(self) -> None:
        for draw in self.draws:
            draw.switch(self.on and self.present)

    def _offered_w(self) -> float:
        """Return the surplus that goes to the battery, or minus the load that falls to it."""
        return self.net_w * self.battery_share if self.net_w < 0.0 else self.net_w

    def _unmet_j(self) -> float:
        """Return the load since the last settling that neither harvest nor battery has met."""
        offered_w, elapsed_s = self._offered_w(), to_s(self.clock.now_ns - self.settled_ns)
        return (offered_w - self.net_w) * elapsed_s + self.battery.lacking_j(offered_w, elapsed_s)

    def _settle_with_losses(self) -> None:
        now_ns = self.clock.now_ns
        if self.present and now_ns != self.settled_ns:
            unmet_j = self._unmet_j()
            self.battery.run(self._offered_w(), to_s(now_ns - self.settled_ns))
            if self.has_grid:
                self.grid_j += unmet_j
            else:
                self.battery.level_j -= unmet_j
        self.settled_ns = now_ns

    def _net_j(self) -> float:
        return self.net_w * to_s(self.clock.now_ns - self.settled_ns)

    def _from_grid_j(self, net_j: float) -> float:
        if net_j >= 0.0 or not self.has_grid:
            return 0.0
        return -net_j - min(-net_j * self.battery_share, self.battery.level_j)

    def _book_off_time(self) -> None:
        self.past_off_ns, self.off_since_ns = self.off_ns(), self.clock.now_ns

    def _read_sources(self) -> None:
        self.past_harvest_j, self.harvest_ns = self.harvested_j(), self.clock.now_ns
        self.harvest_w = 0.0
        if self.present:
            for source in self.sources:
                self.harvest_w += source.power_w

    def _predict(self) -> None:
        was_w, battery = self.net_w, self.battery
        if not self.present:
            self.net_w, self.due_ns = 0.0, NEVER
        elif not self.on:
            self.net_w = self.harvest_w
            self._predict_restart(was_w)
        else:
            net_w = self.net_w = self.harvest_w - (self.idle_w + self.load_w)
            if net_w < 0.0 and not self.has_grid:
                self.set(self.settled_ns + to_ns(max(battery.level_j, 0.0) / -self.slope_w()))
            else:
                self.due_ns = NEVER
        if self.budget is not None:
            self.budget.use_steadily(self.idle_w + self.load_w if self.on else 0.0)
        slope_w = self.slope_w()
        if battery.capacity_j and slope_w != self.traced_slope_w:
            self.traced_slope_w = slope_w
            self.event = self.trace.charged(self.code, max(battery.level_j, 0.0), slope_w)

    def _predict_restart(self, was_w: float) -> None:
        battery, slope_w = self.battery, self.slope_w()
        missing_j = battery.restart_j - battery.level_j
        # Within half a nanosecond counts, or a harvest that ends just then would strand it.
        self.recharged = self.recharged or missing_j <= max(battery.slope_w(was_w), 0.0) * 5e-10
        charge_s = 0.0 if self.recharged else missing_j / slope_w if slope_w > 0.0 else math.inf
        earliest_ns = self.off_since_ns + battery.min_off_ns
        self.set(min(max(self.settled_ns + to_ns(charge_s), earliest_ns), NEVER))
