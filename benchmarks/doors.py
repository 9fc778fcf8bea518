"""Each feature through the command line, Python, a study and an environment: python doors.py

The scenarios are the bundled ones as they are, then ten times as long, and with ten times the
devices and stations. Use an idle machine. Name some features to time only those.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium
from common import edgelark as command

import edgelark

# The scenario, the agent if it is not the scenario's own, and the environment.
FEATURES = {
    "OFDMA and batteries": ("campus", None, "Offload"),
    "planner": ("congested-edge", "planner", "Offload"),
    "movement and interference": ("road", None, "Offload"),
    "outages": ("station-failure", None, "Offload"),
    "TR 38.901 and 5G": ("factory-hall", None, "Offload"),
    "wireless power": ("wireless-power", None, "Control"),
    "drone": ("drone-collection", None, "Control"),
    "task graphs": ("video-pipeline", None, "Offload"),
    "caches": ("service-caching", None, "Offload"),
    "slots": ("tang-wong", None, "Offload"),
    "sampling": ("status-updates", None, "Sample"),
    "power control": ("solar-sensors", None, "Control"),
    "Wei's batches": ("gas-leak", None, "Offload"),
}
# What the nodes cover, in scenarios that place them without an `area`.
AREAS_M = {"road": (3000.0, 20.0), "solar-sensors": (1000.0, 1000.0)}
STEPS = 2000


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start_s = time.perf_counter()  # not CPU time, which leaves out a study's worker
    result = action()
    return time.perf_counter() - start_s, result


def wider(scenario: edgelark.Scenario) -> dict[str, Any]:
    """Return ten times the members of each group, over ten times the area."""
    sides_m = AREAS_M.get(scenario.name, scenario.area)
    changes: dict[str, Any] = {"area": [f"{side_m * 10**0.5} m" for side_m in sides_m]}
    for kind in ("stations", "devices"):
        for name, group in getattr(scenario, kind).items():
            changes[f"{kind}.{name}.count"] = 10 * group.size
            changes[f"{kind}.{name}.position"] = "grid" if kind == "stations" else "uniform"
    return changes


def python_us(scenario: edgelark.Scenario) -> float:
    spent_s, result = timed(lambda: edgelark.run(scenario))
    return 1e6 * spent_s / result.summary["tasks"]["arrived"]


def study_us(scenario: edgelark.Scenario) -> float:
    design = {"scenario": scenario, "seeds": 10}
    with tempfile.TemporaryDirectory() as out:
        spent_s, study = timed(lambda: edgelark.study(design, out, jobs=1, report=False))
    return float(1e6 * spent_s / study.runs["tasks.arrived"].sum())


def step_us(scenario: edgelark.Scenario, kind: str) -> float:
    env = gymnasium.make(f"edgelark/{kind}-v0", scenario=scenario)
    env.action_space.seed(1)
    actions = [env.action_space.sample() for _ in range(STEPS // (1 if kind == "Offload" else 4))]

    def play() -> None:
        env.reset(seed=1)
        for action in actions:
            if env.step(action)[3]:
                env.reset()

    return 1e6 * timed(play)[0] / len(actions)


def command_s(name: str, agent: str | None, duration_s: float) -> float:
    with tempfile.TemporaryDirectory() as out:
        flags = ["--agent", agent] if agent else []
        return command("run", name, "--out", out, f"--set=duration={duration_s} s", *flags).cpu_s


def row(name: str, agent: str | None, kind: str) -> list[str]:
    usual = edgelark.load(name, agent=agent)
    long = edgelark.load(usual, {"duration": f"{10 * usual.duration} s"})
    wide = edgelark.load(usual, wider(usual))
    edgelark.run(usual)  # its imports
    seconds = [command_s(name, agent, each.duration) for each in (usual, long)]
    micros = [*map(python_us, (usual, long, wide)), study_us(usual)]
    micros += [step_us(usual, kind), step_us(wide, kind)]
    return [*(f"{each:.1f}" for each in seconds), *(f"{each:,.0f}" for each in micros)]


if __name__ == "__main__":
    study_us(edgelark.load("minimal"))  # its imports
    print("| Feature | Command (s) | long | Python (µs a task) | long | wide ", end="")
    print("| Study (µs a task) | Environment (µs a step) | wide |\n|---" + "|--:" * 8 + "|")
    for feature in sys.argv[1:] or FEATURES:
        name, _, kind = FEATURES[feature]
        cells = [f"{feature}: `{name}`, {kind}-v0", *row(*FEATURES[feature])]
        print(f"| {' | '.join(cells)} |", flush=True)
