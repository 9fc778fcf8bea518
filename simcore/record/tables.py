"""The tables of a run folder, in Arrow. That of the tasks is in `tasks`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from edgelark.simcore.arrays import viewed
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.radio.medium import Medium
from edgelark.simcore.kernel.radio.nr.cell import Cell
from edgelark.simcore.kernel.radio.path_loss import IN_SIGHT, UNTOLD
from edgelark.simcore.record.air_time import air_time_table
from edgelark.simcore.record.buildings import building_table
from edgelark.simcore.record.edges import edge_table
from edgelark.simcore.record.figures import Columns
from edgelark.simcore.record.ledger import STATION_USES, USES, Accounts
from edgelark.simcore.record.record import Record
from edgelark.simcore.record.sampler import Sampler
from edgelark.simcore.record.subtasks import subtasks_table
from edgelark.simcore.record.tasks import attribute_column
from edgelark.simcore.record.tracks import track_table
from edgelark.simcore.storage.columns import coded, flags, numbers, table, texts


def _used_ns(medium: Medium) -> float:
    """Return capacity times time. A 5G cell's use is that in the slots of its direction."""
    if isinstance(medium, Cell):
        return medium.used_ns * medium.frame.spacing_s / medium.carrier.slot_s
    return medium.used_ns


def _floats(values: Any) -> Any:
    return numbers(
        np.array(values if isinstance(values, list | np.ndarray) else list(values), float)
    )


def _attributes(nodes: Collection[Node]) -> dict[str, Any]:
    found = {}
    for name in {name: None for node in nodes for name in node.attributes or ()}:
        values = [(node.attributes or {}).get(name) for node in nodes]
        is_text = any(isinstance(value, str | bool) for value in values)
        found[f"attributes.{name}"] = attribute_column(values, is_text)
    return found


def _ledger(accounts: Accounts, meters: Columns, uses: Sequence[str]) -> dict[str, Any]:
    columns = {
        "consumed_j": np.sum([meters[name] for name in uses], axis=0),
        **meters,
        "battery_capacity_j": accounts.capacities_j(),
        "battery_initial_j": accounts.initial_j,
        "battery_final_j": accounts.levels_j(),
    }
    return {name: numbers(values) for name, values in columns.items()}


class Tables:
    """Has a method for each table."""

    def __init__(self, record: Record, sampler: Sampler) -> None:
        self.record = record
        self.world = record.world
        self.sampler = sampler

    def devices(self) -> Any:
        record, devices = self.record, self.world.devices
        meters, first = record.devices, devices[0].row
        owners = np.array([flow.node.row - first for flow in self.world.flows], dtype=np.intp)

        def mean_of_flows(name: str) -> Any:
            known = ~np.isnan(record.flows[name])
            totals = np.bincount(owners[known], record.flows[name][known], len(devices))
            counts = np.bincount(owners[known], minlength=len(devices))
            return numbers(totals / np.maximum(counts, 1), counts > 0)

        links = self.sampler.first_links
        losses_db, sights = viewed(links.losses_db), viewed(links.sights)
        return table(
            device=texts(device.name for device in devices),
            group=texts(device.member.group for device in devices),
            x_m=numbers(viewed(self.sampler.first_x_m)[first:]),
            y_m=numbers(viewed(self.sampler.first_y_m)[first:]),
            station=texts(each.name if each else None for each in self.sampler.first_stations),
            path_loss_db=numbers(losses_db),
            in_sight=flags((sights == IN_SIGHT).tolist(), sights != UNTOLD),
            aoi_mean_s=mean_of_flows("aoi_mean_s"),
            aoi_violation_share=mean_of_flows("aoi_violation_share"),
            **_ledger(record.ledger.devices, meters, USES),
            revenue=_floats(device.revenue for device in devices),
            **_attributes(devices),
        )

    def stations(self) -> Any:
        record, stations = self.record, self.world.stations.values()
        return table(
            station=texts(station.name for station in stations),
            group=texts(station.member.group for station in stations),
            x_m=numbers(viewed(self.sampler.first_x_m)[: len(stations)]),
            y_m=numbers(viewed(self.sampler.first_y_m)[: len(stations)]),
            has_server=flags([station.processor is not None for station in stations]),
            **_ledger(record.ledger.stations, record.stations, STATION_USES),
            revenue=_floats(station.revenue for station in stations),
            **self._caches(),
            **_attributes(stations),
        )

    def _caches(self) -> dict[str, Any]:
        if not self.world.caches:
            return {}
        caches = [self.world.caches.get(name) for name in self.world.stations]
        hits, misses = np.array([(c.hits, c.misses) if c else (-1, -1) for c in caches]).T
        return {"cache_hits": numbers(hits, hits >= 0), "cache_misses": numbers(misses, hits >= 0)}

    def flows(self) -> Any:
        flows, ages = self.world.flows, dict(self.record.flows)
        del ages["measured_s"]
        limits_s = np.array([to_s(flow.age.limit_ns) for flow in flows], dtype=float)
        caps_s = np.array([flow.kind.max_age_s for flow in flows], dtype=float)
        return table(
            device=texts(flow.node.name for flow in flows),
            group=texts(flow.tally.group for flow in flows),
            flow=texts(flow.kind.name for flow in flows),
            track_age=flags(ages.pop("track_age").tolist()),
            age_at=texts("station" if flow.kind.to_station else "device" for flow in flows),
            enters_s=_floats(to_s(flow.node.stays_ns[0][0]) for flow in flows),
            leaves_s=_floats(to_s(min(flow.node.leaves_ns, self.record.end_ns)) for flow in flows),
            **self._gaps(),
            max_age_s=numbers(caps_s, np.isfinite(caps_s)),
            age_limit_s=numbers(limits_s, limits_s < to_s(NEVER)),
            **{name: numbers(values) for name, values in ages.items()},
        )

    def _gaps(self) -> dict[str, Any]:
        """Return when each flow's device left and came back, in turn, if any did."""
        devices = [flow.node for flow in self.world.flows]
        if not any(device.stay for device in devices):
            return {}
        import pyarrow as pa

        edges_ns = (np.ravel(device.stays_ns[: device.stay + 1])[1:-1] for device in devices)
        return {"gaps_s": pa.array([own_ns / 1e9 for own_ns in edges_ns])}

    def resources(self) -> Any:
        world = self.world
        can_send = bool(world.scenario.radios())
        rows = [
            (each.name, label, each.units, each.busy_ns)
            for each in world.resources()
            if ((label := each.kind.label) != "uplink" or can_send)
            and (label != "backhaul" or each.entries)
        ]
        media = ((name, station.uplink) for name, station in world.stations.items())
        rows += [(name, "radio", m.capacity, _used_ns(m)) for name, m in media if m.is_divided()]
        media = ((name, station.downlink) for name, station in world.stations.items())
        cells = ((name, m) for name, m in media if isinstance(m, Cell) and m.used_ns)
        rows += [(name, "downlink", m.capacity, _used_ns(m)) for name, m in cells]
        capacity = np.array([row[2] for row in rows], dtype=float)
        mean_busy = np.array([row[3] for row in rows]) / 1e9 / self.record.measured_s
        return table(
            node=texts(row[0] for row in rows),
            resource=texts(row[1] for row in rows),
            capacity=numbers(capacity),
            mean_busy=numbers(mean_busy),
            utilisation=numbers(mean_busy / capacity, np.isfinite(capacity)),
        )

    def batteries(self) -> Any:
        return self._sampled(self.sampler.charged, level_j=_floats(self.sampler.levels_j))

    def tracks(self) -> Any:
        return track_table(self.sampler)

    def air_time(self) -> Any:
        return air_time_table(self.world.band)

    def subtasks(self) -> Any:
        return subtasks_table(self.world)

    def edges(self) -> Any:
        return edge_table(self.world.scenario)

    def buildings(self) -> Any:
        return building_table(self.world.scenario)

    def series(self) -> Any:
        series = self.world.series
        return table(
            name=texts(row[0] for row in series),
            time_s=_floats(row[1] for row in series),
            value=_floats(row[2] for row in series),
        )

    def _sampled(self, devices: Sequence[Node], **values: Any) -> Any:
        times_s = self.sampler.times_s
        members = np.tile(np.arange(len(devices)), len(times_s))
        return table(
            time_s=_floats(np.repeat(times_s, len(devices))),
            device=coded(members, texts(device.name for device in devices)),
            **values,
        )
