"""The table of tasks, from the task log's blocks of rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from edgelark.simcore.arrays import viewed
from edgelark.simcore.kernel.core.task_rows import REAL, WHOLE, TaskRows
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.world import World
from edgelark.simcore.storage import columns
from edgelark.simcore.storage.columns import coded, numbers, required, texts
from edgelark.simcore.vocabulary import LATE, ON_TIME, REASONS, STAGES, STATUSES, UNFINISHED

Rows = tuple[int, Any, Any, Any, Any]  # the first's number, WHOLE, REAL, the labels and variants
_OPTIONAL = ("due_s", "end_s", "reason", "target", "latency_s")


def attribute_column(values: list[Any], is_text: bool) -> Any:
    if is_text:
        return texts(None if value is None else str(value) for value in values)
    return numbers(np.array(values, float))


class TaskTable:
    """Keeps the blocks, or with a `path` writes each at once, so that memory does not grow."""

    world: World  # the log that feeds it is a part of that, and so comes first

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._kept: list[Rows] = []
        self._writer: Any = None

    def __call__(self, rows: TaskRows) -> None:
        whole = viewed(rows.whole).reshape(len(WHOLE), -1)[:, : rows.filled]
        real = viewed(rows.real).reshape(-1, rows.stride)[:, : rows.filled]
        if self.path is None:
            self._kept.append((rows.first, whole, real, rows.labels, rows.variants))
            return
        piece = self._piece(rows.first, whole, real, rows.labels, rows.variants)
        self._writer = self._writer or columns.writer(self.path, piece.schema)
        self._writer.write_table(piece)

    def close(self) -> None:
        if self._writer:
            writer, self._writer = self._writer, None
            writer.close()

    def pieces(self) -> Iterator[Any]:
        return (self._piece(*rows) for rows in self._kept)

    @cached_property
    def _names(self) -> list[tuple[Any, Any]]:
        """The code of each flow's device and of its name, with the texts that they stand for."""
        found = []
        flows = self.world.flows
        for names in ([flow.node.name for flow in flows], [flow.kind.name for flow in flows]):
            codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
            found.append((np.array([codes[name] for name in names], dtype=np.int32), texts(codes)))
        return found

    def _piece(
        self, first: int, whole_columns: Any, real_columns: Any, labels: Any, variants: Any
    ) -> Any:
        terms = [term.column for term in self.world.terms.terms]
        whole, real = (
            dict(zip(WHOLE, whole_columns, strict=True)),
            dict(zip([*REAL, *terms], real_columns, strict=True)),
        )
        status, end_ns, due_ns = whole["status"], whole["end_ns"], whole["due_ns"]
        device, flow = (coded(codes[whole["flow"]], words) for codes, words in self._names)
        found = {
            "id": required(np.arange(first, first + len(status))),
            "device": device,
            "flow": flow,
            "arrival_s": required(whole["arrival_ns"] / 1e9),
            "due_s": numbers(due_ns / 1e9, due_ns < NEVER),
            "end_s": numbers(end_ns / 1e9, status != UNFINISHED),
            "status": coded(status, texts(STATUSES)),
            "reason": coded(whole["reason"], texts(r or "" for r in REASONS), zero_is_null=True),
            **{name: required(real[name]) for name in ("size_bits", "cycles", "priority")},
            "target": coded(
                whole["target"], texts(self.world.router.log.targets), zero_is_null=True
            ),
            "energy_j": required(real["energy_j"]),
            "others_j": required(real["others_j"]),
            "latency_s": numbers(
                (end_ns - whole["arrival_ns"]) / 1e9, (status == ON_TIME) | (status == LATE)
            ),
            **{name: required(real[name]) for name in (*STAGES, "cut_off_s")},
            "lost_attempts": required(whole["lost_attempts"]),
        }
        optional = {name: numbers(real[name]) for name in terms}
        if self.world.scenario.has_variants():
            optional["variant"] = texts(map(variants.get, range(len(status))))
        optional |= self._labels(labels, len(status))
        return columns.strict_table(found | optional, required=found.keys() - _OPTIONAL)

    def _labels(self, labels: dict[int, Any], count: int) -> Iterator[tuple[str, Any]]:
        scenario = self.world.scenario
        attributes = scenario.task_attributes()
        if not (scenario.services or attributes):
            return
        rows = [labels.get(row, (-1, {})) for row in range(count)]
        if scenario.services:
            services = np.array([service for service, _ in rows], dtype=np.int64)
            yield "service", numbers(services, services >= 0)
        for name, is_text in attributes.items():
            yield (
                f"attributes.{name}",
                attribute_column([own.get(name) for _, own in rows], is_text),
            )
