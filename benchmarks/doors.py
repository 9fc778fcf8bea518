"""Each feature through the command line, Python, a study and an environment: python doors.py

The scenarios are the bundled ones as they are, ten times as long, or with ten times the devices
and stations. All figures are CPU time. Name some features, or "maps", to time only those.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium
from common import edgelark as command
from door_features import AREAS_M, FEATURES, ROADS_M, Feature

import edgelark

SEEDS = 3
STEPS, TICKS = 1000, 200  # of an environment whose step is one task, and of the others
MAPS = "maps"


def cpu_s() -> float:
    """With that of a study's workers, once they have ended."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start_s = cpu_s()
    result = action()
    return cpu_s() - start_s, result


def wider(scenario: edgelark.Scenario) -> dict[str, Any]:
    """Return ten times the members of each group, over ten times the area."""
    sides_m = AREAS_M.get(scenario.name, scenario.area)
    changes: dict[str, Any] = {"area": [f"{side_m * 10**0.5} m" for side_m in sides_m]}
    for kind in ("stations", "devices"):
        for name, group in getattr(scenario, kind).items():
            changes[f"{kind}.{name}.count"] = 10 * group.size
            if getattr(group.mobility, "model", None) != "orbit":
                changes[f"{kind}.{name}.position"] = "grid" if kind == "stations" else "uniform"
    return changes | (longer_road(scenario) if scenario.name in ROADS_M else {})


def longer_road(scenario: edgelark.Scenario) -> dict[str, Any]:
    """A grid would put a road's stations side by side, so these stand in a row."""
    length_m, count = 10 * ROADS_M[scenario.name], 10 * scenario.stations["roadside"].size
    row_m = [f"{(index + 0.5) * length_m / count} m" for index in range(count)]
    return {
        "area": [f"{length_m} m", "20 m"],
        "stations.roadside.position": [{"sequence": row_m}, "40 m"],
    }


def longer(scenario: edgelark.Scenario) -> dict[str, Any]:
    return {"duration": f"{10 * scenario.duration} s"}


def settings(changes: dict[str, Any]) -> list[str]:
    return [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]


def python_us(scenario: edgelark.Scenario) -> float:
    spent_s, result = timed(lambda: edgelark.run(scenario))
    return 1e6 * spent_s / result.summary["tasks"]["arrived"]


def study_us(scenario: edgelark.Scenario) -> float:
    design = {"scenario": scenario, "seeds": SEEDS}
    with tempfile.TemporaryDirectory() as out:
        spent_s, study = timed(lambda: edgelark.study(design, out, jobs=1, report=False))
    return float(1e6 * spent_s / study.runs["tasks.arrived"].sum())


def step_us(scenario: edgelark.Scenario, kind: str) -> float:
    if kind == "Parallel":
        return agents_step_us(scenario)
    env = gymnasium.make(f"edgelark/{kind}-v0", scenario=scenario)
    env.action_space.seed(1)
    actions = [env.action_space.sample() for _ in range(STEPS if kind == "Offload" else TICKS)]

    def play() -> None:
        env.reset(seed=1)
        for action in actions:
            if env.step(action)[3]:
                env.reset()

    return 1e6 * timed(play)[0] / len(actions)


def agents_step_us(scenario: edgelark.Scenario) -> float:
    env = edgelark.parallel_env(scenario)
    env.reset(seed=1)
    for seed, agent in enumerate(env.agents):
        env.action_space(agent).seed(seed)
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}

    def play() -> None:
        for _ in range(TICKS):
            env.step(actions)
            if not env.agents:
                env.reset()

    return 1e6 * timed(play)[0] / TICKS


def command_s(feature: Feature, changes: dict[str, Any]) -> float:
    flags = ["--agent", feature.agent] if feature.agent else []
    flags += settings({**feature.changes, **changes})
    with tempfile.TemporaryDirectory() as out:
        return command("run", feature.scenario, "--out", out, *flags).cpu_s


def sizes(feature: Feature) -> tuple[edgelark.Scenario, edgelark.Scenario]:
    usual = edgelark.load(feature.scenario, feature.changes, agent=feature.agent)
    return usual, edgelark.load(usual, wider(usual))


def row(feature: Feature) -> list[str]:
    usual, wide = sizes(feature)
    edgelark.run(usual)  # its imports
    seconds = [command_s(feature, changes) for changes in ({}, longer(usual))]
    micros = [*map(python_us, (usual, wide)), study_us(usual)]
    micros += [step_us(each, feature.environment) for each in (usual, wide)]
    return [*(f"{each:.1f}" for each in seconds), *(f"{each:,.0f}" for each in micros)]


def print_features(names: list[str]) -> None:
    study_us(edgelark.load("minimal"))  # its imports
    print("| Feature | Scenario | Command (s) | long | Python (µs a task) | wide ", end="")
    print("| Study (µs a task) | Environment (µs a step) | wide |\n|---|---" + "|--:" * 7 + "|")
    for name in names:
        cells = [name, f"`{FEATURES[name].scenario}`", *row(FEATURES[name])]
        print(f"| {' | '.join(cells)} |", flush=True)


def print_maps() -> None:
    road = edgelark.load("road")
    print("\n| `edgelark trace` on `road` (s) | `--html` | `--gif` |\n|---|--:|--:|")
    for size, changes in {"usual": {}, "long": longer(road), "wide": wider(road)}.items():
        with tempfile.TemporaryDirectory() as out:
            command("run", "road", "--out", f"{out}/run", "--no-report", *settings(changes))
            html_s, gif_s = (
                command("trace", f"{out}/run", f"--{kind}", f"{out}/map.{kind}").cpu_s
                for kind in ("html", "gif")
            )
        print(f"| {size} | {html_s:.1f} | {gif_s:.1f} |", flush=True)


if __name__ == "__main__":
    asked = sys.argv[1:] or [*FEATURES, MAPS]
    if features := [name for name in asked if name != MAPS]:
        print_features(features)
    if MAPS in asked:
        print_maps()
