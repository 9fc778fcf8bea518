"""The columns and figures that the run folders of earlier releases lack.

Each has the value that such a run had, as it did without the mechanism, or else is undefined.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

# By table, each with its type and its value.
ADDED_COLUMNS: dict[str, dict[str, tuple[str, Any]]] = {
    "tasks": dict.fromkeys(("others_j", "money"), ("double", 0.0)),
    "devices": {
        **dict.fromkeys(
            ("receive_j", "propulsion_j", "battery_loss_j", "revenue"), ("double", 0.0)
        ),
        **dict.fromkeys(("path_loss_db", "aoi_violation_share"), ("double", None)),
        "in_sight": ("bool", None),
    },
    "stations": {
        **dict.fromkeys(("charging_j", "propulsion_j", "transmit_j", "off_s"), ("double", 0.0)),
        **dict.fromkeys(("harvested_j", "spilled_j", "battery_loss_j", "revenue"), ("double", 0.0)),
        **dict.fromkeys(("compute_j", "idle_j"), ("double", None)),  # only their sum was kept
        **{f"battery_{name}_j": ("double", None) for name in ("capacity", "initial", "final")},
    },
    "flows": {
        **dict.fromkeys(("age_limit_s", "aoi_violation_share"), ("double", None)),
        "age_weight": ("double", 1.0),
    },
}
_OF_THE_RUN: dict[str, Any] = {"cache_hit_rate": None, "migrations": 0}
_OF_THE_RUN |= {"uplink_block_error_share": None, "downlink_block_error_share": None}
# Of the run, and of each group and flow that has the heading:
_BY_HEADING: dict[str, dict[str, Any]] = {
    "latency": {"p999_s": None},
    "aoi": {"violation_share": None},
    "energy": dict.fromkeys(("receive_j", "propulsion_j", "battery_loss_j"), 0.0),
}


def _presence(name: str, summary: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
    """In format 1, every device was there throughout."""
    end_s, start_s = summary["duration_s"], summary["warmup_s"]
    times_s = {
        "devices": {"present_s": end_s - start_s},
        "flows": {"enters_s": 0, "leaves_s": end_s},
    }
    return {column: ("double", time_s) for column, time_s in times_s.get(name, {}).items()}


def with_added_columns(name: str, table: pa.Table, summary: Mapping[str, Any]) -> pa.Table:
    import pyarrow as pa

    for column, (kind, value) in (ADDED_COLUMNS.get(name, {}) | _presence(name, summary)).items():
        if column not in table.column_names:
            table = table.append_column(column, pa.repeat(pa.scalar(value, kind), len(table)))
    if name == "stations" and {"server_j", "consumed_j"} & {*table.column_names} == {"consumed_j"}:
        return _with_station_totals(table)
    return table


def _with_station_totals(table: pa.Table) -> pa.Table:
    """`consumed_j` was the server's alone, and all came from the grid."""
    import pyarrow.compute as pc

    server_j = table["consumed_j"]
    total_j = pc.add(server_j, pc.add(table["charging_j"], table["propulsion_j"]))
    table = table.set_column(table.column_names.index("consumed_j"), "consumed_j", total_j)
    return table.append_column("server_j", server_j).append_column("grid_j", total_j)


def add_figures(summary: dict[str, Any]) -> None:
    for figures in (summary, *summary["groups"].values(), *summary["flows"].values()):
        for heading, added in _BY_HEADING.items():
            if isinstance(figures, Mapping) and isinstance(figures.get(heading), dict):
                _add(figures[heading], added)
        if isinstance(figures, dict):
            _add(figures, {"money": 0.0, "deadlines": dict.fromkeys(("judged", "missed"))})
    for figures in (summary, *summary["groups"].values()):
        if isinstance(figures, dict):
            _add(figures, {"budget_excess": None})
    revenue = dict.fromkeys(("stations", "cloud", "devices"), 0.0)
    _add(summary, _OF_THE_RUN | {"revenue": revenue, "cost_terms": {}})
    _add(summary["energy"], {"charging_j": 0.0, "station_j": summary["energy"].get("server_j")})


def _add(figures: dict[str, Any], added: Mapping[str, Any]) -> None:
    figures.update({name: value for name, value in added.items() if name not in figures})
