"""A finished run's summary."""

from __future__ import annotations

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from edgelark.simcore import VERSION
from edgelark.simcore.drift import Course, drift_warning
from edgelark.simcore.kernel.core.tally import Tally
from edgelark.simcore.kernel.events.clock import to_ns, to_s
from edgelark.simcore.kernel.plans.choices import names
from edgelark.simcore.kernel.world import World
from edgelark.simcore.record import figures
from edgelark.simcore.record.budgets import budget_columns, budget_warnings, mean_excess
from edgelark.simcore.record.figures import Columns
from edgelark.simcore.record.ledger import Ledger
from edgelark.simcore.record.reach import reach_warnings

FORMAT = 2


def _rows_by(names: Iterable[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, name in enumerate(names):
        rows[name].append(row)
    return rows


def _picked(columns: Columns, rows: list[int]) -> Columns:
    indices = np.array(rows, dtype=np.intp)
    return {name: values[indices] for name, values in columns.items()}


def _amounts(tallies: Sequence[Tally], flows: Columns) -> dict[str, float]:
    """Return what three weights of the objective multiply."""
    return {
        "miss": sum(tally.misses for tally in tallies),
        "latency": sum(tally.charged_s for tally in tallies),
        "age": float(np.nansum(flows["aoi_mean_s"] * flows["measured_s"] * flows["age_weight"])),
    }


class Record:
    """Settles a world that has reached its end, and keeps what it leaves as NumPy columns."""

    def __init__(self, world: World, ledger: Ledger, course: Course) -> None:
        ledger.settle()
        world.router.close_run()
        self.world = world
        self.ledger = ledger
        self.course = course
        self.end_ns = world.clock.end_ns
        self.measured_s = to_s(self.end_ns - to_ns(world.scenario.warmup))
        self._task_figures: dict[tuple[Tally, ...], dict[str, Any]] = {}

    @cached_property
    def devices(self) -> Columns:
        has_budgets = any(group.budget for group in self.world.scenario.devices.values())
        budgets = budget_columns(self.world.devices) if has_budgets else {}
        return self.ledger.devices.meters() | budgets

    @cached_property
    def stations(self) -> Columns:
        meters = self.ledger.stations.meters()
        return meters | {"server_j": meters["compute_j"] + meters["idle_j"]}

    @cached_property
    def flows(self) -> Columns:
        flows = self.world.flows
        values = chain.from_iterable(flow.age.figures(self.end_ns) for flow in flows)
        measured_s, *seconds, refreshes = np.fromiter(values, float).reshape(-1, 5).T
        tracked = np.array([flow.kind.tracks_age for flow in flows], dtype=bool) & (measured_s > 0)
        named = zip(("aoi_mean_s", "aoi_peak_mean_s", "aoi_max_s"), seconds, strict=True)
        return {
            "track_age": tracked,
            "measured_s": measured_s,
            **{name: np.where(tracked, values, math.nan) for name, values in named},
            "aoi_violation_share": np.array([f.age.violation_share(self.end_ns) for f in flows]),
            "age_weight": np.array([flow.age.weight for flow in flows]),
            "refreshes": refreshes.astype(np.int64),
        }

    def summary(self, warnings: Sequence[str]) -> dict[str, Any]:
        world, scenario = self.world, self.world.scenario
        overall = self._figures(world.tallies, self.flows, self.devices)
        energy, totals = overall["energy"], {k: float(v.sum()) for k, v in self.stations.items()}
        server_j = totals["server_j"] + self.ledger.cloud_j()
        charging_j, propulsion_j = totals["charging_j"], totals["propulsion_j"]
        station_j = server_j + charging_j + propulsion_j + totals["transmit_j"]
        energy["propulsion_j"] += propulsion_j
        energy.update(server_j=server_j, charging_j=charging_j, station_j=station_j)
        overall["cost"] += scenario.objective.station_energy * station_j
        overall["cost_terms"] = self._cost_terms(energy)
        station_s = len(world.stations) * self.measured_s
        overall["down_share"] = totals["down_s"] / station_s if station_s else None
        hits = sum(int(cache.hits) for cache in world.caches.values())
        requests = hits + sum(int(cache.misses) for cache in world.caches.values())
        overall["cache_hit_rate"] = hits / requests if requests else None
        overall["revenue"] = {
            "stations": sum(station.revenue for station in world.stations.values()) + 0.0,
            "cloud": world.cloud.revenue,
            "devices": sum(device.revenue for device in world.devices),
        }
        overall["migrations"] = int(world.homes.migrations)
        counts = self.ledger.counts()
        overall |= figures.block_figures(counts)
        if counts:
            overall["counts"] = counts
        return {
            "format": FORMAT,
            "version": VERSION,
            "name": scenario.name,
            "agent": scenario.agent_label(),
            "choices": names(world.choices.made),
            "seed": scenario.seed,
            "generator": "splitmix64",
            "duration_s": scenario.duration,
            "warmup_s": scenario.warmup,
            "fingerprint": self._fingerprint(),
            **overall,
            "custom": {name: value for name, _, value in world.series},
            "groups": self._by_group(),
            "flows": self._by_flow(),
            "warnings": list(dict.fromkeys([*warnings, *self._warnings()])),
        }

    def _cost_terms(self, energy: dict[str, float]) -> dict[str, float]:
        """Return what each term that has a weight adds to the cost."""
        world = self.world
        amounts = _amounts(world.tallies, self.flows)
        amounts |= {"energy": energy["device_j"], "station_energy": energy["station_j"]}
        for index, term in enumerate(world.terms.terms):
            total, count = figures.term_totals(world.tallies, index)
            amounts[term.key] = count * term.amount(total / count) if count else 0.0
        weights = world.scenario.objective.weights()
        return {key: float(weight * amounts[key]) for key, weight in weights.items()}

    def _fingerprint(self) -> str:
        labels = [f"{flow.node.name}/{flow.kind.name}" for flow in self.world.flows]
        text = "\0".join([*labels, str(self.world.router.log.fingerprint.digest)])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _warnings(self) -> Iterator[str]:
        for band in self.world.bands:
            yield from band.channel.warnings
        if count := sum(tally.stuck for tally in self.world.tallies):
            yield (
                f"{count:,} of the tasks are unfinished after more than a tenth of the measured "
                "time. The latency figures leave them out; the cost counts them."
            )
        dropped = self._of_tasks(self.world.tallies)["tasks"]["dropped"]
        if dropped and not self.world.weights.miss:
            yield (
                f"objective.miss is 0, so dropped tasks were free ({dropped:,} of them), and "
                "dropping more would lower the cost. Give a miss a weight."
            )
        yield from budget_warnings(self.devices.get("budget_excess"))
        yield from reach_warnings(self.world)
        if drift := drift_warning([self.course]):
            yield drift

    def _of_tasks(self, tallies: Sequence[Tally]) -> dict[str, Any]:
        """A lone group or flow has the figures of the whole, which need not be sorted again."""
        if (key := tuple(tallies)) not in self._task_figures:
            self._task_figures[key] = figures.task_figures(tallies) | figures.term_figures(
                tallies, self.world.terms
            )
        found = self._task_figures[key]
        return {
            name: dict(each) if isinstance(each, dict) else each for name, each in found.items()
        }

    def _figures(
        self, tallies: Sequence[Tally], flows: Columns, devices: Columns
    ) -> dict[str, Any]:
        found = self._of_tasks(tallies)
        energy = figures.energy_figures(devices, found["tasks"]["on_time"])
        present_s = devices["present_s"].sum()
        return found | {
            "cost": self.world.weights.cost(energy["device_j"], *_amounts(tallies, flows).values())
            + sum(tally.terms_cost for tally in tallies),
            "aoi": figures.age_figures(flows),
            "energy": energy,
            "budget_excess": mean_excess(devices.get("budget_excess")),
            "off_share": float(devices["off_s"].sum() / present_s) if present_s else None,
            **{name: int(devices[name].sum()) for name in ("handovers", "lost_attempts")},
        }

    def _by_group(self) -> dict[str, Any]:
        world = self.world
        tallies = _rows_by(tally.group for tally in world.tallies)
        flows = _rows_by(flow.tally.group for flow in world.flows)
        devices = _rows_by(device.member.group for device in world.devices)
        return {
            name: self._figures(
                [world.tallies[row] for row in tallies[name]],
                _picked(self.flows, flows[name]),
                _picked(self.devices, devices[name]),
            )
            for name in dict.fromkeys([*world.scenario.devices, *tallies])
        }

    def _by_flow(self) -> dict[str, Any]:
        world = self.world
        flows = _rows_by(flow.kind.name for flow in world.flows)
        return {
            name: self._of_tasks([world.tallies[row] for row in rows])
            | {"aoi": figures.age_figures(_picked(self.flows, flows[name]))}
            for name, rows in _rows_by(tally.flow for tally in world.tallies).items()
        }
