"""Reads one placement of a graph as one `Target`, so that it is priced as a plain task's part is.

The target has a stage for each resource, with all the work that the graph asks of it. Its delay is
the look-ahead's: where subtasks run side by side, its `pace` shortens the sum of the stages, and
where they take longer than that sum, a wait is added. It counts as `local`, since the search then
chooses both the device's clock and the setting of its uploads.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple, final

from edgelark.agents.planner.graphs.bookings import Booking, Bookings
from edgelark.agents.planner.history import DeviceHistory
from edgelark.agents.planner.pricing import whole_slots_s
from edgelark.agents.planner.reading import NEVER_S, Reading, StageReader, on_device, on_helper
from edgelark.agents.planner.stages import DEVICE_CPU, FIXED, SCALED, Target, TaskStage
from edgelark.simcore.api import DeviceView, Estimate, Stage, Task, View, graph_stages, scenario_of


class GraphReading(NamedTuple):
    reading: Reading
    estimate: Estimate
    bookings: list[Booking]


@final
class GraphReader:
    """Reads the placements of one graph, among the targets that its subtasks have."""

    def __init__(
        self,
        reader: StageReader,
        bookings: Bookings,
        task: Task,
        view: View,
        history: DeviceHistory,
        targets: list[str],
    ) -> None:
        self.reader, self.bookings, self.history = reader, bookings, history
        self.task, self.view, self.device = task, view, view.device(task.device)
        self.slot_s = scenario_of(view).slot
        self.helpers = {each: helper for each in targets if (helper := view.helper(each))}
        servers = [view.server(each) for each in targets if each in reader.station_groups]
        self.pool_hz = sum([s.cores * s.frequency_hz for s in servers if s and s.cores < math.inf])

    def read(self, plan: Any, targets: tuple[str, ...]) -> GraphReading:
        """Read a plan that uses some `targets`."""
        found, now_s = graph_stages(self.view, self.task, plan), self.view.now_s
        helper = next((self.helpers[each] for each in targets if each in self.helpers), None)
        settings = self.reader.settings(self.view, self.device, 1.0)
        estimate, stages, starts_s = found.estimate, [], []
        on_links: list[tuple[TaskStage, str, float]] = []  # each with the time until it is reached
        end_s = own_j = 0.0
        for stage in found.stages:
            stage.ready_s = min(stage.ready_s, NEVER_S)
            stage.backlog_s = min(stage.backlog_s, NEVER_S)
            stages.append(self._stage(stage, helper))
            if stages[-1].sends and helper is None:
                settings.stage = stage
                stages[-1].backlog_s = max(stages[-1].backlog_s, settings.wait_s)
                own_j += stage.energy_j
            elif stage.kind == "backhaul" and stages[-1].toll is not None:
                on_links.append((stages[-1], stage.node, end_s))
            elif stages[-1].is_server and targets.count(stage.node) > 1:
                # Each subtask queues anew behind later graphs, unless those have other servers.
                stages[-1].yields_to_later |= stages[-1].capacity_share == 1.0
            own_j += stages[-1].energy_j
            starts_s.append(self._in_slots(max(end_s, stage.ready_s)))
            end_s = starts_s[-1] + self._in_slots(min(stage.length_s, NEVER_S))
        delay_s = min(estimate.delay_s, NEVER_S)
        stages.append(_rest(stages, starts_s, max(delay_s - end_s, 0.0), estimate.energy_j - own_j))
        _share_pool(stages)
        _keep_clock_before_queue(stages)
        target = Target("local", stages, delay_s, estimate.energy_j)
        target.pace = delay_s / end_s if delay_s < end_s else 1.0
        target.helper, target.others_j, target.money = helper, estimate.others_j, estimate.money
        target.terms_cost, target.miss_cost = found.offer.terms_cost, found.offer.miss_cost
        bookings = []
        for each, link, reached_s in on_links:
            work_s = each.length_s * each.occupancy
            bookings.append(Booking(now_s + reached_s * target.pace, work_s, link))
            self.bookings.queue_behind(each, bookings[-1], now_s)
        return GraphReading(Reading([target], settings), estimate, bookings)

    def _in_slots(self, time_s: float) -> float:
        return whole_slots_s(time_s, self.slot_s) if self.slot_s else time_s

    def _stage(self, stage: Stage, helper: DeviceView | None) -> TaskStage:
        """With a helper among its targets, a graph sends at the device's own settings."""
        reader, device, is_own = self.reader, self.device, stage.node == self.device.name
        if not 0.0 < stage.length_s < NEVER_S or stage.kind == "latency":
            return TaskStage(FIXED, stage.ready_s, min(stage.length_s, NEVER_S))
        if stage.kind in ("cpu", "server"):
            return self._computing(stage, is_own)
        if helper is not None and stage.kind == "uplink":
            return reader.direct(device, helper, stage, 1.0)
        if stage.kind == "uplink" and is_own:
            return reader.upload(self.view, device, self.history, stage, 1.0)
        return reader.transfer(stage, 1.0)

    def _computing(self, stage: Stage, is_own: bool) -> TaskStage:
        reader, view = self.reader, self.view
        host = (
            reader.cpu_host(view, self.device) if is_own else reader.server_host(view, stage.node)
        )
        processor = self.device.cpu if is_own else host.server
        assert processor is not None
        if stage.kind == "server":
            found = reader.on_server(stage, host, processor)
            found.capacity_share = found.capacity_hz / max(self.pool_hz, found.capacity_hz, 1.0)
            found.capacity_share = found.capacity_share if found.is_pooled() else 1.0
        elif is_own:
            found = on_device(self.history.cpu_free_s - view.now_s, stage, host, processor)
        else:
            found = on_helper(stage, host, processor)
        cores = processor.cores_per_part  # of which a subtask takes only one
        found.occupancy /= cores
        found.energy_j /= cores
        found.station_cost /= cores
        return found


def _share_pool(stages: list[TaskStage]) -> None:
    """Servers are priced as one, so the work that a graph gives one adds to the next's backlog."""
    work_s = 0.0
    for stage in stages:
        if stage.is_pooled():
            stage.backlog_s += work_s
            work_s += stage.length_s * stage.occupancy


def _keep_clock_before_queue(stages: list[TaskStage]) -> None:
    """A wait at a server seems to make a slower clock free, but later graphs would get ahead."""
    if any(stage.is_server and stage.ready_s > 0.0 for stage in stages):
        for stage in stages:
            stage.kind = SCALED if stage.kind == DEVICE_CPU else stage.kind


def _rest(
    stages: list[TaskStage], starts_s: list[float], delay_s: float, energy_j: float
) -> TaskStage:
    """Return a stage for the delay and the energy that the look-ahead has, and the stages lack.

    Subtasks queue anew, one after another. So that delay is a wait in the longest queue, if any.
    """
    rest = TaskStage(FIXED, 0.0, delay_s)
    rest.energy_j = energy_j if math.isfinite(energy_j) else 0.0
    longest = max(range(len(stages)), key=lambda at: stages[at].backlog_s, default=None)
    if delay_s and longest is not None and stages[longest].backlog_s:
        stage, rest.length_s = stages[longest], 0.0
        stage.ready_s = max(stage.ready_s, starts_s[longest] + delay_s)
    return rest
