"""What unfinished tasks cost."""

from support.build import (
    alone,
    near,
    run,
    tasks,
)


def test_unfinished_tasks_cost_their_time_and_a_miss_once_overdue():
    # None ends. They have waited 20, 3 and 1 s, and a tenth of the run is 2 s.
    scenario = alone(tasks(0, 17, 19, work_s=[50]))
    summary = run(scenario | {"objective": {"latency": 1, "miss": 100}}).summary
    assert summary["cost"] == near(24 + 200)
    assert "2 of the tasks are unfinished" in summary["warnings"][-1]
