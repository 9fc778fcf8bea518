"""Agents that choose a target for each task, or for each subtask as it becomes ready."""

from __future__ import annotations

from typing import Any, TypeVar

from edgelark.agents.options import one_of
from edgelark.simcore.api import Agent, Part, Subtask, Task, View

T = TypeVar("T")


class Random(Agent):
    """Each whole task goes to one of its targets, as one of its variants, all equally likely."""

    def on_task(self, task: Task, view: View) -> Any:
        if task.variant:  # a variant may fit only some targets, and estimates list those pairs
            return _any_of(view.estimates(task), view).plan
        return {} if task.is_graph else Part(_any_of(view.targets(task), view))

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return Part(_any_of(view.targets(subtask), view))


def _any_of(options: list[T], view: View) -> T:
    return options[int(view.rng.random() * len(options))]


class Greedy(Agent):
    """Each whole task takes the target and variant of least estimated cost; the sooner on a tie.

    So does each subtask of a graph as it becomes ready or, with `graphs: whole`, all together.
    """

    graphs = "subtasks"

    def __init__(self, graphs: str = "subtasks") -> None:
        self.graphs = one_of("graphs", graphs, ("subtasks", "whole"))

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph and self.graphs == "subtasks" else view.cheapest(task)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return view.cheapest(subtask)
