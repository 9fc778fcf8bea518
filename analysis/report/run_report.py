"""A run's report. To add a section, write a function of `RunData` and list it in `SECTIONS`."""

import math
from collections.abc import Callable
from numbers import Real
from pathlib import Path

from matplotlib.figure import Figure

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot, Section, write_page
from edgelark.analysis.formatting import counted, seconds
from edgelark.analysis.report.sections.age import age_section
from edgelark.analysis.report.sections.assumptions import assumption_section, file_name
from edgelark.analysis.report.sections.batteries import battery_section
from edgelark.analysis.report.sections.budgets import budget_section
from edgelark.analysis.report.sections.caches import cache_section
from edgelark.analysis.report.sections.cases import case_section, divide_stages
from edgelark.analysis.report.sections.cell import cell_section
from edgelark.analysis.report.sections.deadlines import deadline_section
from edgelark.analysis.report.sections.energy import energy_section
from edgelark.analysis.report.sections.graphs import graph_section
from edgelark.analysis.report.sections.latency import latency_section
from edgelark.analysis.report.sections.map import map_section
from edgelark.analysis.report.sections.neighbours import neighbour_section
from edgelark.analysis.report.sections.objective import cost_section, money_section, quality_section
from edgelark.analysis.report.sections.overview import headlines, outcome_section
from edgelark.analysis.report.sections.radio import radio_section
from edgelark.analysis.report.sections.resources import resource_section
from edgelark.analysis.report.sections.series import series_section
from edgelark.analysis.run.data import RunData
from edgelark.analysis.run.stored import StoredRun
from edgelark.simcore.errors import InputError

SECTIONS: tuple[Callable[[RunData], Section | None], ...] = (
    outcome_section,
    cost_section,
    quality_section,
    money_section,
    map_section,
    age_section,
    deadline_section,
    case_section,
    latency_section,
    graph_section,
    neighbour_section,
    energy_section,
    battery_section,
    budget_section,
    resource_section,
    cache_section,
    radio_section,
    cell_section,
    series_section,
    assumption_section,
)


def figures(result: StoredRun, age_threshold_s: float | None = None) -> dict[str, Figure]:
    sections = _sections(_run_data(result, age_threshold_s))
    blocks = (block for section in sections for block in section.blocks)
    return {block.name: block.figure for block in blocks if isinstance(block, Plot)}


def write_report(result: StoredRun, path: Path, age_threshold_s: float | None = None) -> Path:
    run, summary = _run_data(result, age_threshold_s), result.summary
    return write_page(
        path,
        kind="run report",
        title=summary.get("name") or "Unnamed scenario",
        about=_about(run),
        warnings=summary.get("warnings", []),
        headlines=headlines(run),
        sections=_sections(run),
        footer=f"Edgelark {summary.get('version')} · fingerprint {summary.get('fingerprint')}",
    )


def _run_data(result: StoredRun, age_threshold_s: object) -> RunData:
    if age_threshold_s is None:
        return RunData(result)
    if not isinstance(age_threshold_s, Real) or not 0 < float(age_threshold_s) < math.inf:
        raise InputError(
            f"The age threshold is {age_threshold_s!r}. Give seconds above zero, such as 0.5."
        )
    return RunData(result, float(age_threshold_s))


def _sections(run: RunData) -> list[Section]:
    divide_stages(run)
    with style.styled():
        return [section for build in SECTIONS if (section := build(run))]


def _about(run: RunData) -> list[str]:
    length = f"{seconds(run.duration_s)} simulated"
    if run.warmup_s:
        length += f", the first {seconds(run.warmup_s)} as warm-up"
    return [
        f"Agent {file_name(str(run.summary.get('agent')))}",
        counted(len(run.devices), "device"),
        counted(len(run.stations), "station") if len(run.stations) else "no station",
        length,
        f"seed {run.summary.get('seed')}",
    ]
