"""How far a task has come."""

from support.build import (
    alone,
    near,
    run,
    tasks,
)

from edgelark import Agent, Part


def test_a_dropped_task_shows_its_progress():
    class Noting(Agent):
        def on_task(self, task, view):
            return [Part("local", 0.2), Part("local", 0.8)]

        def on_done(self, task, view):
            view.record(f"task {task.id}", task.progress)

    flow = tasks(0, 0, 10, work_s=[5, 5, 1], deadline="3 s", late="drop")
    assert run(alone(flow), Noting()).summary["custom"] == near(
        {"task 0": 0.6, "task 1": 0, "task 2": 1}
    )
