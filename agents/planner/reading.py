"""Reads a task's stages from the look-ahead, and gives each the toll of its resource.

Like resources, such as the processors of a group of devices, share one toll, since each alone sees
too few tasks to learn from.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.fades import PresentFades, known_block_s
from edgelark.agents.planner.history import DeviceHistory
from edgelark.agents.planner.stages import DEVICE_CPU, FIXED, SCALED, UPLOAD, Target, TaskStage
from edgelark.agents.planner.tolls import Toll
from edgelark.agents.planner.uploads import UploadSettings
from edgelark.simcore.api import (
    DeviceView,
    LinkView,
    Offer,
    ProcessorView,
    Stage,
    TargetStages,
    Task,
    View,
    scenario_of,
    stages_by_target,
)
from edgelark.simcore.scenario.values import span

NEVER_S: Final = 1e9  # stands for infinity, which would give NaN
_LEAST_SLOWDOWN: Final = 1.001  # less is rounding, not sharing


@final
@mypyc_attr(serializable=True)
class Host:
    """What stays the same about one server, or about the processors of one group of devices."""

    def __init__(self, spec: Any, toll: Toll) -> None:
        self.toll = toll
        self.yields_to_later: bool = spec is not None and spec.queue.order != "fcfs"
        self.waiting_places: float = math.inf
        if spec is not None:
            self.waiting_places = float(span(spec.queue.waiting_places)[0])
        self.batches: bool = hasattr(spec, "batch")
        self.has_memory: bool = spec is not None and spec.memory is not None
        self.server: ProcessorView | None = None
        self.helper: DeviceView | None = None


@final
@mypyc_attr(acyclic=True)
class Reading:
    """The targets of one variant of a task, `local` first, and the settings of its upload."""

    def __init__(self, targets: list[Target], settings: UploadSettings) -> None:
        self.targets = targets
        self.settings = settings

    def postpone(self, turn_s: float) -> None:
        """Let all start in `turn_s`, when an upload has a shared link to itself."""
        slowdown = 1.0
        for target in self.targets:
            target.stages[0].ready_s = max(target.stages[0].ready_s, turn_s)
            upload = target.upload
            if upload is not None and upload.slowdown > 1.0:
                slowdown, upload.slowdown, upload.occupancy = upload.slowdown, 1.0, 1.0
        for setting in self.settings.starts:
            setting.rate_bps *= slowdown


@final
@mypyc_attr(serializable=True)
class StageReader:
    """Reads each task's targets. It lasts for the run, and owns the tolls."""

    def __init__(self, view: View) -> None:
        radio, scenario = view.radio, scenario_of(view)
        self.sets_power: bool = scenario.allows("power")
        self.sets_width: bool = scenario.allows("subcarriers")
        self.sets_clock: bool = scenario.allows("clock")
        self.per_station_j: float = view.objective.station_energy
        self.band: float = getattr(radio, "subcarriers", 0.0)  # 0 unless it is ofdma or nr
        # Whether a station's uploads compete for its radio.
        self.is_divided = 0.0 < self.band < math.inf or getattr(radio, "model", "") == "shared"
        # Whether a transfer keeps the subcarriers that it asks for, while later ones wait.
        self.keeps_width: bool = getattr(radio, "scheduler", "") == "fcfs"
        self.block_s = 0.0  # of fading, if the present one can be known
        if getattr(radio, "scheduler", "") in ("fcfs", "even") and not scenario.slot:
            self.block_s = known_block_s(view)
        self.shared_bps: float = getattr(radio, "rate", 0.0)
        self.station_groups = {station.name: station.group for station in view.stations}
        self.links: dict[str, LinkView] = {each.name: each.link for each in view.stations}
        self.devices_in = dict(Counter([device.group for device in view.devices]))
        self.devices_in |= {
            name: each.size for name, each in scenario.devices.items() if each.serves
        }
        devices = sum([each.size for each in scenario.devices.values()])
        self.devices_per_station: float = max(devices / max(len(self.station_groups), 1), 1.0)
        self.has_direct_links = scenario.direct is not None
        self.stations_in = dict(Counter(self.station_groups.values()))
        self.group_tolls: dict[tuple[str, str], Toll] = {}  # by kind of resource and group
        self.radio_tolls: dict[str, Toll] = {}  # by station
        self.backhaul_tolls: dict[str, Toll] = {}  # by link
        self.servers: dict[str, Host] = {}  # by target
        self.cpus: dict[str, Host] = {}  # by group

    def read(
        self,
        task: Task,
        view: View,
        device: DeviceView,
        history: DeviceHistory,
        most_share: float,
        offers: list[Offer] | None,
    ) -> Reading:
        """Read the `offers` of one variant, or the task as it is, within a share of the band."""
        settings = self.settings(view, device, most_share)
        targets: list[Target] = []
        upload: TaskStage | None = None  # the same on the way to each server
        total_hz = 0.0
        for listed in _stages_at_targets(task, view, offers):
            name, offer = listed.target, None if offers is None else offers[len(targets)]
            is_local = name == "local"
            host = self.cpu_host(view, device) if is_local else self.server_host(view, name)
            processor = device.cpu if is_local else host.server
            # The stages are those of one core's piece, and the pieces travel one after another.
            pieces = 1.0 if processor is None else float(processor.cores_per_part)
            stages: list[TaskStage] = []
            alone_s = energy_j = others_j = 0.0
            helper = host.helper
            for stage in listed.stages:
                kind, length_s = stage.kind, min(stage.length_s, NEVER_S)
                alone_s += length_s
                energy_j += stage.energy_j * pieces if stage.node == device.name else 0.0
                if helper is not None and stage.node == name:
                    others_j += stage.energy_j * pieces
                    energy_j += stage.received_j * pieces
                elif helper is not None:
                    others_j += stage.received_j * pieces
                stage.ready_s = min(stage.ready_s, NEVER_S)
                stage.backlog_s = min(stage.backlog_s, NEVER_S)
                if not 0.0 < length_s < NEVER_S or kind == "latency" or kind == "off":
                    stages.append(TaskStage(FIXED, stage.ready_s, length_s))
                elif helper is not None and kind == "cpu" and processor is not None:
                    stages.append(on_helper(stage, host, processor))
                elif helper is not None and (kind == "uplink" or stage.node == name):
                    stages.append(self.direct(device, helper, stage, pieces))
                elif kind == "uplink":
                    if upload is None or upload.bits != stage.amount * pieces:
                        upload = self.upload(view, device, history, stage, pieces)
                        upload.backlog_s = max(upload.backlog_s, settings.wait_s)
                        settings.stage = stage
                        if self.block_s and not stages and upload.ready_s == 0.0:
                            self._note_fades(settings, view, device)
                    stages.append(upload)
                elif kind == "server" and processor is not None:
                    stages.append(self.on_server(stage, host, processor))
                    total_hz += stages[-1].capacity_hz
                elif kind == "cpu" and processor is not None:
                    stages.append(
                        on_device(history.cpu_free_s - view.now_s, stage, host, processor)
                    )
                else:
                    stages.append(self.transfer(stage, pieces))
            if host.has_memory and processor is not None:
                variant = None if offer is None else offer.part.variant
                need_bits = task.variants[variant].memory_bits if variant else task.memory_bits
                _note_memory(stages, host.toll, processor, need_bits)
            target = Target(name, stages, alone_s, energy_j)
            target.helper, target.others_j = helper, others_j
            if offer is not None:
                target.variant, target.money = offer.part.variant, offer.terms["money"]
                target.terms_cost, target.miss_cost = offer.terms_cost, offer.miss_cost
            targets.append(target)
        for target in targets:
            for each in target.stages:
                if each.is_pooled():
                    each.capacity_share = each.capacity_hz / total_hz
        return Reading(targets, settings)

    def settings(self, view: View, device: DeviceView, most_share: float) -> UploadSettings:
        settings, station = UploadSettings(device), device.station
        if self.band == 0.0 or station is None or device.name in self.station_groups:
            return settings
        narrowest, most = device.subcarrier_range
        widest: i64 = device.subcarriers  # an unlimited band stands for a channel of its own
        if not self.sets_width:
            narrowest = widest
        elif self.band < math.inf:
            widest = max(min(most, int(most_share * self.band)), narrowest)
        settings.band = self.band if device.max_power_w else 0.0
        settings.narrowest, settings.widest, settings.most = narrowest, widest, widest
        if narrowest < widest and self.band < math.inf and self.keeps_width:
            settings.widest = max(min(widest, self._fair_width(device, station)), narrowest)
        settings.sets_power, settings.free = self.sets_power, self.links[station].free
        settings.wait_s = min(device.radio_wait_s(widest), NEVER_S)
        return settings

    def _fair_width(self, device: DeviceView, station: str) -> i64:
        """Return a width that leaves room for the uploads which usually want the band meanwhile."""
        toll = self.radio_tolls.get(station)
        if toll is None or toll.in_force().step_s == 0.0:  # for all it knows, all may send at once
            return max(int(self.band / self.devices_per_station), device.subcarriers)
        uploads = i64(min(1.0 + toll.in_force().others(), self.devices_per_station) + 0.5)
        return i64(self.band) // uploads

    def _note_fades(self, settings: UploadSettings, view: View, device: DeviceView) -> None:
        if settings.band and (self.keeps_width or float(settings.free) == self.band):
            settings.fades = PresentFades(view, device, self.block_s)

    def upload(
        self, view: View, device: DeviceView, history: DeviceHistory, stage: Stage, pieces: float
    ) -> TaskStage:
        ready_s, station = 0.0, device.station
        if float(device.uplink.length) >= stage.places:
            ready_s = max(history.radio_free_s - view.now_s, 0.0)
            if self.has_direct_links:  # others' results and paused transfers are in no plan
                ready_s = max(ready_s, stage.ready_s)
        if self.band == 0.0:  # or else the wait for subcarriers depends on the setting
            ready_s = max(ready_s, stage.ready_s)
        upload = TaskStage(UPLOAD, ready_s, stage.length_s * pieces)
        upload.bits, upload.loss, upload.backlog_s = stage.amount * pieces, stage.loss, ready_s
        if self.is_divided and station is not None:
            if station not in self.radio_tolls:
                self.radio_tolls[station] = self._station_toll("radio", station)
            upload.toll, upload.occupancy = self.radio_tolls[station], 1.0
            upload.backlog_s = max(stage.ready_s, ready_s)
            if self.band == 0.0:  # a shared link, whose backlog shows as a lower rate
                upload.slowdown = max(self.shared_bps / (device.rate_bps() or 1.0), 1.0)
                upload.occupancy, upload.yields_to_later = 1.0 / upload.slowdown, True
                upload.backlog_s += upload.length_s - upload.length_s / upload.slowdown
            else:  # a scheduler that divides the band anew gives later uploads their share
                upload.yields_to_later = not self.keeps_width
        elif stage.places < math.inf:
            upload.toll = self._group_toll("uplink", device.group, self.devices_in)
            upload.occupancy, upload.is_private = 1.0 / stage.places, True
        return upload

    def direct(
        self, device: DeviceView, helper: DeviceView, stage: Stage, pieces: float
    ) -> TaskStage:
        """Read a transfer to a helper or from it, which has its sender's own settings."""
        found = TaskStage(SCALED, stage.ready_s, stage.length_s * pieces)
        found.backlog_s, found.loss = stage.backlog_s, stage.loss
        found.sends = found.is_private = stage.node == device.name
        found.energy_j = (stage.energy_j if found.sends else stage.received_j) * pieces
        found.spread, found.fade_s = device.rate_spread(None, None, helper.name)
        if found.sends and stage.places < math.inf:
            found.toll = self._group_toll("uplink", device.group, self.devices_in)
            found.occupancy = 1.0 / stage.places
        return found

    def on_server(self, stage: Stage, host: Host, server: ProcessorView) -> TaskStage:
        found = TaskStage(SCALED, stage.ready_s, stage.length_s)
        found.station_cost = self.per_station_j * stage.energy_j * float(server.cores_per_part)
        found.backlog_s, found.is_server = stage.backlog_s, True
        if stage.places < math.inf and stage.node != "cloud":
            found.capacity_hz = stage.places * server.frequency_hz
        _note_queue(found, stage, host, server)
        return found

    def transfer(self, stage: Stage, pieces: float) -> TaskStage:
        """Read a stage on the backhaul or the downlink."""
        found = TaskStage(SCALED, stage.ready_s, stage.length_s * pieces)
        found.backlog_s, found.energy_j = stage.backlog_s, stage.energy_j * pieces
        found.station_cost, found.loss = self.per_station_j * stage.station_j * pieces, stage.loss
        if stage.kind == "backhaul" and stage.places < math.inf:
            if stage.node not in self.backhaul_tolls:
                self.backhaul_tolls[stage.node] = Toll(1.0, None)
            found.toll, found.occupancy = self.backhaul_tolls[stage.node], 1.0 / stage.places
        return found

    def cpu_host(self, view: View, device: DeviceView) -> Host:
        host = self.cpus.get(device.group)
        if host is None:
            spec = getattr(scenario_of(view).devices.get(device.group), "cpu", None)
            toll = self._group_toll("cpu", device.group, self.devices_in)
            host = self.cpus[device.group] = Host(spec, toll)
        return host

    def server_host(self, view: View, target: str) -> Host:
        host = self.servers.get(target)
        helper = view.helper(target) if host is None else None
        if helper is not None:  # its processor has the one toll, whoever's tasks come to it
            cpu = scenario_of(view).devices[helper.group].cpu
            toll = self._group_toll("cpu", helper.group, self.devices_in)
            host = self.servers[target] = Host(cpu, toll)
            host.server, host.helper = helper.cpu, helper
        if host is None:
            scenario, group = scenario_of(view), self.station_groups.get(target)
            spec = scenario.cloud if group is None else scenario.stations[group].server
            host = self.servers[target] = Host(spec, self._station_toll("server", target))
            host.server = view.server(target)
        return host

    def _station_toll(self, kind: str, station: str) -> Toll:
        group = self.station_groups.get(station, "")
        has_like = self.stations_in.get(group, 1) > 1
        return Toll(1.0, self._group_toll(kind, group, self.stations_in) if has_like else None)

    def _group_toll(self, kind: str, group: str, members: dict[str, int]) -> Toll:
        if (kind, group) not in self.group_tolls:
            self.group_tolls[kind, group] = Toll(float(members.get(group, 1)), None)
        return self.group_tolls[kind, group]


def _stages_at_targets(task: Task, view: View, offers: list[Offer] | None) -> list[TargetStages]:
    if offers is None:
        return stages_by_target(view, task)
    return [TargetStages(each.part.target, view.stages(task, each.part)) for each in offers]


def on_device(planned_s: float, stage: Stage, host: Host, cpu: ProcessorView) -> TaskStage:
    """Read a stage on the device's processor, which earlier plans keep busy for `planned_s`."""
    # At an unlimited clock, only a batch's overhead takes time.
    kind = DEVICE_CPU if cpu.frequency_hz < math.inf else SCALED
    found = TaskStage(kind, stage.ready_s, stage.length_s)
    found.clock_hz, found.energy_j = cpu.frequency_hz, stage.energy_j * float(cpu.cores_per_part)
    found.is_private = True
    if cpu.busy_power_w:
        found.busy_j = min(cpu.busy_power_w * stage.amount / found.clock_hz, found.energy_j)
    if stage.backlog_s:  # earlier plans may run at lower clocks than the look-ahead assumes
        longer = max(planned_s / stage.backlog_s, 1.0)
        found.ready_s, found.backlog_s = longer * stage.ready_s, longer * stage.backlog_s
    _note_queue(found, stage, host, cpu)
    return found


def on_helper(stage: Stage, host: Host, cpu: ProcessorView) -> TaskStage:
    """Read a stage on a helper's processor, which keeps its own clock."""
    found = TaskStage(SCALED, stage.ready_s, stage.length_s)
    found.backlog_s, found.is_server = stage.backlog_s, True
    _note_queue(found, stage, host, cpu)
    return found


def _note_queue(found: TaskStage, stage: Stage, host: Host, processor: ProcessorView) -> None:
    """Add what a processor's queue means for the toll."""
    cores, clock_hz = float(processor.cores_per_part), processor.frequency_hz
    slowdown = stage.length_s * clock_hz / stage.amount
    together = 1.0  # parts on one core
    if host.batches:
        together, found.is_batched = float(processor.batch_size), True
        found.length_s = min(stage.amount / clock_hz, stage.length_s)
        found.batch_s = stage.length_s - found.length_s
        found.overhead_s = processor.batch_overhead_s / together
    elif slowdown > _LEAST_SLOWDOWN:  # tasks share the cores, so a backlog shows as a longer stage
        found.slowdown = slowdown
        found.backlog_s = (processor.backlog + processor.inbound_cycles) / clock_hz / stage.places
    found.occupancy, found.spare_s = cores / stage.places / found.slowdown, stage.spare_s
    if host.waiting_places < math.inf:
        present = float(processor.length + processor.inbound_parts)
        if present + cores > stage.places * together + host.waiting_places:  # one would be dropped
            found.spare_s = 0.0
    found.toll = host.toll if stage.places < math.inf or host.has_memory else None
    found.yields_to_later = host.yields_to_later


def _note_memory(
    stages: list[TaskStage], toll: Toll, processor: ProcessorView, need_bits: float
) -> None:
    """Where memory runs out before the cores do, a part holds its share of that."""
    for stage in stages:
        if stage.toll is toll:
            share = min(need_bits / processor.memory_bits, 1.0)
            if stage.is_batched:  # fewer parts then bear the overhead
                stage.overhead_s = max(stage.overhead_s, processor.batch_overhead_s * share)
            stage.occupancy = max(stage.occupancy, share / stage.slowdown)
