"""Says when each `on_demand` flow sends a sample.

A flow is ready once its age is worth the price of a sample. A station takes one ready flow at a
time, as soon as its radio and server have room, since a sample that waits goes stale. It takes the
one that gains most for each second of them.
"""

from __future__ import annotations

import math
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner.deciding import Decisions
from edgelark.agents.planner.pricing import PricedPart, PricedPlan
from edgelark.simcore.api import DeviceView, Part, Submit, Task, View, Wake

# The wait before a flow is looked at again, as a share of its age or of its usual gap.
_LONGEST_WAIT: Final = 0.25  # since the price falls as a battery fills
_SHORTEST_WAIT: Final = 0.01
_IDLE_WAIT_S: Final = 0.05  # where nothing gives a scale, as after a sample that took no time
_MOST_SAMPLES: Final = 1e6  # of one flow in a run, if they are closer than that wait
_SLIGHTLY_LONGER: Final = 1.3  # times an upload's length, for which it gives up subcarriers
_CLOCK_STEP_S: Final = 1e-9
_LEAST_BUSY_S: Final = 1e-12  # so that a flow that has not been tried goes first


@final
@mypyc_attr(serializable=True)
class Source:
    """One flow of one device."""

    def __init__(self, device: DeviceView, flow: str) -> None:
        self.device = device
        self.flow = flow
        self.is_asked = False  # for a sample that has not arrived yet
        self.task: Task | None = None  # the sample under way
        self.asked_s = self.gap_s = 0.0  # the time of the latest, and since the one before
        self.price = 0.0  # of a sample, when it was last looked at
        self.band_share = math.inf  # that a sample needs, once known, where the band is divided
        # By the plan of the latest sample:
        self.chance = 1.0  # that it arrives
        self.busy_s = 0.0  # for how long it takes what the station's devices share
        self.free_s = 0.0  # when that has room again

    def per_age_s2(self, view: View) -> float:
        """Between samples τ apart, age costs this times τ²."""
        return 0.5 * float(view.objective.age) * self.device.age_weight(self.flow) * self.chance

    def gain_per_s(self, view: View) -> float:
        age_s = self.device.age_s(self.flow)
        # If it is passed over, it is so much older at its next turn.
        gain = self.per_age_s2(view) * age_s * (age_s + 2.0 * self.busy_s) - self.price
        return gain / max(self.busy_s, _LEAST_BUSY_S)


@final
@mypyc_attr(serializable=True)
class Cell:
    """The flows that are ready at one station."""

    def __init__(self) -> None:
        self.ready: list[Source] = []
        self.latest: Source | None = None  # the one that it took last, until there is room again
        self.wakes_s = -1.0  # the time of the last wake that waits for that room


@final
@mypyc_attr(serializable=True)
class Sources:
    """Its wakes have the tag (itself, a source to look at or a cell to serve)."""

    def __init__(self, view: View, decisions: Decisions) -> None:
        self.decisions = decisions
        self.sources: dict[tuple[str, str], Source] = {
            (device.name, flow): Source(device, flow)
            for device in view.devices
            for flow in device.flows
            if (device.group, flow) in decisions.sampled
        }
        self.cells: dict[str | None, Cell] = {}
        self.least_gap_s = min(decisions.duration_s / _MOST_SAMPLES, _IDLE_WAIT_S)

    def start(self) -> list[Any]:
        return [Wake(0.0, (self, source)) for source in self.sources.values()]

    def on_plan(self, task: Task, view: View, plan: PricedPlan | None) -> None:
        """Note a task that has just been planned."""
        source = self.sources.get((task.device, task.flow))
        if source is None or not source.is_asked:
            return
        source.task, source.is_asked = task, False
        if plan is not None and not task.is_graph:
            source.chance = 1.0 - plan.first.target.loss
            self._find_band_share(source, task, view, plan.first)
            source.busy_s, free_s = plan.first.shared_s(plan.prices, source.band_share)
            if plan.end_s < self.decisions.span_s:  # one that never ends must not block the others
                source.free_s = view.now_s + free_s

    def on_done(self, task: Task, view: View) -> list[Any]:
        source = self._ended(task)
        if source is None:
            return []
        taken_s = view.now_s - source.asked_s
        wait_s = max(self.least_gap_s - taken_s, 0.0) if taken_s else _IDLE_WAIT_S
        commands = [Wake(wait_s, (self, source))] if wait_s else self.on_wake(source, view)
        cell, source.free_s = self._cell(source), view.now_s
        if cell.latest is source:
            commands.append(Wake(0.0, (self, cell)))
        return commands

    def on_wake(self, about: Source | Cell, view: View) -> list[Any]:
        if isinstance(about, Cell):
            return self._serve(about, view)
        if not about.device.can_submit(about.flow):
            return []
        wait_s = self._wait_s(about, view)
        if wait_s:
            return [Wake(wait_s, (self, about))]
        cell = self._cell(about)
        cell.ready.append(about)
        is_alone = len(cell.ready) == 1 and cell.latest is None
        return [Wake(0.0, (self, cell))] if is_alone else []  # after the others of this instant

    def at_tick(self, view: View) -> list[Any]:
        """Sample all that are ready, but only one for each station whose radio they share."""
        ready: list[tuple[float, int, Source]] = []
        for source in self.sources.values():
            task = source.task
            is_idle = task is None or task.status != "unfinished"
            if is_idle and source.device.can_submit(source.flow) and not self._wait_s(source, view):
                ready.append((-source.gain_per_s(view), len(ready), source))
        commands: list[Any] = []
        taken: set[str | None] = set()
        for _, _, source in sorted(ready):
            if source.device.station not in taken:
                commands.append(self._submit(source, view))
                if self.decisions.reader.is_divided:
                    taken.add(source.device.station)
        return commands

    def _find_band_share(self, source: Source, task: Task, view: View, part: PricedPart) -> None:
        """A weak link or a small sample needs little of the band. An idle band shows it best."""
        reader, width = self.decisions.reader, part.setting.width
        if reader.keeps_width or not width:
            return
        if source.band_share < math.inf and view.station(source.device.station).link.transfers:
            return
        for stage in view.stages(task, Part(part.target.name, variant=part.target.variant)):
            if stage.kind == "uplink":
                power_w, least = part.setting.power_w, source.device.subcarrier_range[0]
                most_s = _SLIGHTLY_LONGER * stage.under(None, power_w, width).length_s
                while (
                    width >= 2 * least and stage.under(None, power_w, width // 2).length_s < most_s
                ):
                    width //= 2
                source.band_share = float(width) / reader.band
                return

    def _ended(self, task: Task) -> Source | None:
        source = self.sources.get((task.device, task.flow))
        if source is None or source.task != task:
            return None
        source.task = None
        return source

    def _wait_s(self, source: Source, view: View) -> float:
        """Return 0 if a flow is ready, and else when to look again."""
        age_s, per_age_s2 = source.device.age_s(source.flow), source.per_age_s2(view)
        scale_s = max(age_s, source.gap_s, self.least_gap_s)
        if not source.device.on or per_age_s2 == 0.0:
            return _LONGEST_WAIT * scale_s
        source.price = self.decisions.sample_price(view, source.device, per_age_s2)
        wait_s = math.sqrt(source.price / per_age_s2) - age_s
        if wait_s <= 0.0:
            return 0.0
        return min(max(wait_s, _SHORTEST_WAIT * scale_s), _LONGEST_WAIT * scale_s)

    def _serve(self, cell: Cell, view: View) -> list[Any]:
        latest = cell.latest
        if latest is not None and latest.free_s > view.now_s + _CLOCK_STEP_S:
            if cell.wakes_s == latest.free_s:  # this wake was for an earlier sample
                return []
            cell.wakes_s = latest.free_s
            return [Wake(latest.free_s - view.now_s, (self, cell))]
        cell.latest = None
        if not cell.ready:
            return []
        chosen = cell.ready
        if latest is None or latest.busy_s:  # or else samples share nothing
            gains = [source.gain_per_s(view) for source in cell.ready]
            chosen = [cell.ready.pop(gains.index(max(gains)))]
        else:
            cell.ready = []
        cell.latest = chosen[-1]
        commands: list[Any] = [
            self._submit(source, view) if source.device.on else Wake(0.0, (self, source))
            for source in chosen
        ]
        return [*commands, Wake(0.0, (self, cell))]

    def _submit(self, source: Source, view: View) -> Any:
        source.gap_s, source.asked_s = view.now_s - source.asked_s, view.now_s
        source.is_asked = True
        return Submit(source.device, source.flow)

    def _cell(self, source: Source) -> Cell:
        station = source.device.station
        if station not in self.cells:
            self.cells[station] = Cell()
        return self.cells[station]
