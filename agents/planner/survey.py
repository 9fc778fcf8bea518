"""Reads a task's ways from the view, and puts each resource under its market."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.budget import Account
from edgelark.agents.planner.market import Market
from edgelark.agents.planner.sending import Ladder
from edgelark.agents.planner.ways import CLOCKED, FIXED, SCALED, SENDING, Leg, Way
from edgelark.simcore.api import DeviceView, Part, ProcessorView, Stage, Task, View, scenario_of
from edgelark.simcore.scenario.values import span

_NEVER_S: Final = 1e9  # stands for infinity, which would give NaN
_LOCAL: Final[Any] = Part("local")


@final
@mypyc_attr(serializable=True)
class Site:
    """What stays the same about one server, or about the processors of one group."""

    def __init__(self, part: Any, spec: Any, market: Market) -> None:
        self.part = part
        self.market = market
        self.is_exposed: bool = spec is not None and spec.queue.order != "fcfs"
        self.buffer: float = math.inf if spec is None else float(span(spec.queue.waiting_places)[0])
        self.server: ProcessorView | None = None


@final
@mypyc_attr(serializable=True)
class Survey:
    def __init__(self, view: View) -> None:
        radio, scenario = view.radio, scenario_of(view)
        self.sets_power: bool = scenario.allows("power")
        self.sets_width: bool = scenario.allows("subcarriers")
        self.sets_clock: bool = scenario.allows("clock")
        self.station_energy: float = view.objective.station_energy
        self.band: float = getattr(radio, "subcarriers", 0.0)
        self.is_divided = 0.0 < self.band < math.inf or getattr(radio, "model", "") == "shared"
        self.shared_bps: float = getattr(radio, "rate", 0.0)
        self.groups = {station.name: station.group for station in view.stations}
        self.members = dict(Counter([device.group for device in view.devices]))
        self.like_stations = dict(Counter(self.groups.values()))
        self.pools: dict[tuple[str, str], Market] = {}  # by kind and group
        self.radios: dict[str, Market] = {}  # by station
        self.wires: dict[str, Market] = {}
        self.servers: dict[str, Site] = {}
        self.cpus: dict[str, Site] = {}  # by group

    def ladder(self, view: View, device: DeviceView, most_share: float) -> Ladder:
        station = device.station
        if self.band == 0.0 or station is None or device.name in self.groups:
            return Ladder(device, 0.0, 0)
        fewest, most = device.subcarrier_range
        widest: i64 = device.subcarriers  # an unlimited band stands for a channel of its own
        if not self.sets_width:
            fewest = widest
        elif self.band < math.inf:
            widest = max(min(most, int(most_share * self.band)), fewest)
        ladder = Ladder(device, self.band if device.max_power_w else 0.0, widest)
        ladder.fewest, ladder.free = fewest, view.station(station).link.free
        ladder.sets_power = self.sets_power
        ladder.wait_s = min(device.radio_wait_s(widest), _NEVER_S)
        return ladder

    def ways(self, task: Task, view: View, device: DeviceView, own: Account) -> list[Way]:
        ways: list[Way] = []
        upload: Leg | None = None  # the same on the way to each server
        upload_s = total_hz = 0.0
        for target in view.targets(task):
            is_local = target == "local"
            site = self._cpu(view, device) if is_local else self._server(view, target)
            processor = device.cpu if is_local else site.server
            # The stages are those of one core's piece, and the pieces travel one after another.
            pieces = 1.0 if processor is None else float(processor.cores_per_part)
            legs: list[Leg] = []
            cycles = alone_s = 0.0
            for stage in view.stages(task, site.part):
                kind, length_s = stage.kind, min(stage.length_s, _NEVER_S)
                alone_s += length_s
                stage.ready_s = min(stage.ready_s, _NEVER_S)
                stage.backlog_s = min(stage.backlog_s, _NEVER_S)
                if not 0.0 < length_s < _NEVER_S or kind == "latency" or kind == "off":
                    legs.append(Leg(FIXED, stage.ready_s, length_s, 0.0))
                elif kind == "uplink":
                    if upload is None or upload_s != length_s * pieces:
                        upload_s = length_s * pieces
                        upload = self._sending(view, device, own, stage, upload_s)
                    legs.append(upload)
                elif kind == "server" and processor is not None:
                    legs.append(self._served(task, stage, site, processor))
                    total_hz += legs[-1].capacity_hz
                elif kind == "cpu" and processor is not None:
                    legs.append(_clocked(task, view, own, stage, site, processor))
                    cycles = task.cycles
                else:
                    legs.append(self._carried(stage, pieces))
            ways.append(Way(target, legs, cycles))
            ways[-1].alone_s = alone_s
        for way in ways:
            for leg in way.legs:
                if leg.capacity_hz:
                    leg.portion = leg.capacity_hz / total_hz
        return ways

    def _sending(
        self, view: View, device: DeviceView, own: Account, stage: Stage, length_s: float
    ) -> Leg:
        rate_bps, ready_s = device.rate_bps() or 1.0, 0.0
        if rate_bps == math.inf:
            return Leg(FIXED, stage.ready_s, length_s, 0.0)
        if float(device.uplink.length) >= stage.places:
            ready_s = max(own.link_free_s - view.now_s, 0.0)
        if self.band == 0.0:
            ready_s = max(ready_s, stage.ready_s)
        # Its length counts the attempts that will be lost. Only its rate is left to choose.
        leg = Leg(SENDING, ready_s, length_s * rate_bps, 0.0)
        leg.backlog_s, station = ready_s, device.station
        if self.is_divided and station is not None:
            if station not in self.radios:
                self.radios[station] = self._of_station("radio", station)
            leg.market, leg.weight = self.radios[station], 1.0
            leg.backlog_s = max(stage.ready_s, ready_s)
            if self.band == 0.0:
                leg.crowding = max(self.shared_bps / rate_bps, 1.0)
                leg.weight, leg.is_exposed = 1.0 / leg.crowding, True
                leg.backlog_s += length_s - length_s / leg.crowding
        elif stage.places < math.inf:
            leg.market = self._pool("uplink", device.group, self.members)
            leg.weight, leg.is_private = 1.0 / stage.places, True
        return leg

    def _served(self, task: Task, stage: Stage, site: Site, server: ProcessorView) -> Leg:
        cost = self.station_energy * stage.energy_j * float(server.cores_per_part)
        leg = Leg(SCALED, stage.ready_s, stage.length_s, cost)
        leg.backlog_s, leg.is_server = stage.backlog_s, True
        if stage.places < math.inf and stage.node != "cloud":
            leg.capacity_hz = stage.places * server.frequency_hz
        _share_out(leg, stage, site, server, task.cycles)
        return leg

    def _carried(self, stage: Stage, pieces: float) -> Leg:
        """Return a leg on the backhaul or the downlink."""
        leg = Leg(SCALED, stage.ready_s, stage.length_s * pieces, 0.0)
        leg.backlog_s, leg.energy_j = stage.backlog_s, stage.energy_j * pieces
        if stage.kind == "backhaul" and stage.places < math.inf:
            if stage.node not in self.wires:
                self.wires[stage.node] = Market(1.0, None)
            leg.market, leg.weight = self.wires[stage.node], 1.0 / stage.places
        return leg

    def _cpu(self, view: View, device: DeviceView) -> Site:
        """The devices of a group are alike, and each has too few tasks to learn from."""
        site = self.cpus.get(device.group)
        if site is None:
            spec = getattr(scenario_of(view).devices.get(device.group), "cpu", None)
            market = self._pool("cpu", device.group, self.members)
            site = self.cpus[device.group] = Site(_LOCAL, spec, market)
        return site

    def _server(self, view: View, target: str) -> Site:
        site = self.servers.get(target)
        if site is None:
            scenario, group = scenario_of(view), self.groups.get(target)
            spec = scenario.cloud if group is None else scenario.stations[group].server
            site = self.servers[target] = Site(
                Part(target), spec, self._of_station("server", target)
            )
            site.server = view.server(target)
        return site

    def _of_station(self, kind: str, name: str) -> Market:
        group = self.groups.get(name, "")
        has_like = self.like_stations.get(group, 1) > 1
        return Market(1.0, self._pool(kind, group, self.like_stations) if has_like else None)

    def _pool(self, kind: str, group: str, members: dict[str, int]) -> Market:
        if (kind, group) not in self.pools:
            self.pools[kind, group] = Market(float(members.get(group, 1)), None)
        return self.pools[kind, group]


def _clocked(
    task: Task, view: View, own: Account, stage: Stage, site: Site, cpu: ProcessorView
) -> Leg:
    leg = Leg(CLOCKED, stage.ready_s, stage.length_s * cpu.frequency_hz, 0.0)
    leg.is_private = True
    if stage.backlog_s:
        longer = max((own.cpu_free_s - view.now_s) / stage.backlog_s, 1.0)
        leg.ready_s, leg.backlog_s = longer * stage.ready_s, longer * stage.backlog_s
    _share_out(leg, stage, site, cpu, task.cycles)
    return leg


def _share_out(leg: Leg, stage: Stage, site: Site, processor: ProcessorView, cycles: float) -> None:
    cores, clock_hz = float(processor.cores_per_part), processor.frequency_hz
    crowding = stage.length_s * clock_hz * cores / cycles
    if crowding > 1.001:
        leg.crowding = crowding
        leg.backlog_s = (processor.backlog + processor.inbound_cycles) / clock_hz / stage.places
    leg.weight, leg.spare_s = cores / stage.places / leg.crowding, stage.spare_s
    if site.buffer < math.inf:
        present = float(processor.length + processor.inbound_parts)
        if present + cores > stage.places + site.buffer:  # it or another would be dropped
            leg.spare_s = 0.0
    leg.market, leg.is_exposed = site.market if stage.places < math.inf else None, site.is_exposed
