"""The figures of summary.json."""

import json

from support.build import CPU, ONE_WATT_CPU, alone, column, device, each, near, run, tasks

WIDE = ONE_WATT_CPU | {"cores": "unlimited"}


def test_rates_leave_out_tasks_that_fall_due_after_the_run():
    # On time, late, overdue; then one early and one open, neither yet due; one with no deadline.
    due = tasks(0, 0, 10, 18, 18, work_s=[1, 6, 30, 1, 30], deadline="5 s", name="due")
    summary = run(alone([due, tasks(0, work_s=[1], name="free")], WIDE)).summary
    assert list(summary["tasks"].values()) == [6, 3, 1, 0, 2]
    assert summary["deadline_miss_rate"] == near(2 / 3)
    assert summary["completion_rate"] == near(2 / 4)
    assert summary["flows"]["free"]["deadline_miss_rate"] is None


def test_with_none_unfinished_every_deadline_counts():
    summary = run(alone(tasks(0, 18, work_s=[6, 1], deadline="5 s"))).summary
    assert summary["deadline_miss_rate"] == 0.5


def test_latency_covers_late_tasks_but_not_dropped_ones():
    kept = tasks(0, 0, 0, work_s=[1, 2, 6], deadline="3 s", name="kept")
    lost = tasks(0, work_s=[9], deadline="8 s", late="drop", name="lost")
    latency = run(alone([kept, lost], WIDE)).summary["latency"]
    assert [latency[key] for key in ("mean_s", "p50_s", "max_s")] == near([3, 2, 6])


def test_cost_weighs_energy_misses_latency_and_age():
    # 4 J, 1 miss, 4 s. The age rises to 6, then from 4 to 18: 18 + 154 s².
    scenario = alone(tasks(2, work_s=[4], deadline="1 s"), ONE_WATT_CPU)
    assert run(scenario).summary["cost"] == near(5)
    objective = {"energy": 1000, "miss": 100, "latency": 10, "age": 0.5}
    assert run(scenario | {"objective": objective}).summary["cost"] == near(4140 + 86)


def test_only_a_newer_finished_task_refreshes_the_age():
    # Ends: 9 (stale), 6, 14 (late). Areas: 0→6, 2→10, 4→10 give 18 + 48 + 42.
    flow = tasks(2, 4, 10, work_s=[7, 2, 4], deadline="3 s")
    result = run(alone(flow, WIDE))
    expected = {"mean_s": 5.4, "peak_mean_s": 8, "max_s": 10, "never_refreshed": 0}
    assert {name: result.summary["aoi"][name] for name in expected} == near(expected)
    assert result.devices["aoi_mean_s"].tolist() == near([5.4])


def test_age_is_taken_for_each_flow_and_then_averaged():
    flows = [
        tasks(5, 10, 15, name="often"),  # mean 2.5, peaks 5
        tasks(10, name="once"),  # mean 5, peak 10
        tasks(1, work_s=[9], deadline="1 s", late="drop", name="never"),  # mean 10
        tasks(1, track_age=False, name="untracked"),
    ]
    summary = run(alone(flows)).summary
    expected = {"mean_s": 17.5 / 3, "peak_mean_s": 7.5, "max_s": 20, "never_refreshed": 1}
    assert {name: summary["aoi"][name] for name in expected} == near(expected)
    assert summary["flows"]["untracked"]["aoi"]["mean_s"] is None


def test_the_warmup_is_left_out_of_figures_but_not_of_the_table():
    flow = tasks(8, 10, work_s=[4, 1])
    result = run(alone(flow, ONE_WATT_CPU, battery={"capacity": "9 J"}) | {"warmup": "10 s"})
    assert column(result, "end_s") == [12, 13]
    assert result.summary["tasks"]["arrived"] == 1
    assert result.summary["energy"]["device_j"] == near(3)
    assert result.devices["battery_initial_j"].tolist() == near([7])
    assert result.summary["aoi"]["mean_s"] == near((22 + 4.5 + 45.5) / 10)  # 10→12, 4→5, 3→10


def test_groups_have_figures_of_their_own():
    groups = {"a": device(tasks(0, work_s=[2]), cpu=WIDE, count=2), "b": device(tasks(0, 1, 2))}
    found = run({"duration": "5 s", "devices": groups}).summary["groups"]
    assert [found[name]["tasks"]["arrived"] for name in "ab"] == [2, 3]
    assert [found[name]["energy"]["per_on_time_task_j"] for name in "ab"] == near([2, 0])


def test_undefined_figures_are_null():
    summary = json.loads(json.dumps(run(alone([])).summary, allow_nan=False))
    assert summary["deadline_miss_rate"] is summary["completion_rate"] is None
    assert set(summary["latency"].values()) == {None}
    assert summary["aoi"]["mean_s"] is None


def test_the_fingerprint_follows_the_outcomes():
    def fingerprint(work_s=1, seed=1):
        flow = tasks(0, work_s=[work_s], size={"uniform": ["1 bit", "9 bit"]}, priority=each([1]))
        return run(alone(flow, CPU), seed=seed).summary["fingerprint"]

    assert fingerprint() == fingerprint()
    assert len({fingerprint(), fingerprint(1.000000001), fingerprint(seed=2)}) == 3


def test_a_start_is_caused_by_the_end_that_freed_the_core():
    trace = run(alone(tasks(0, 1, work_s=[2]))).trace.frame()
    start = trace.query("kind == 'start' and task == 1").iloc[0]
    assert trace.loc[int(start["cause"]), ["kind", "task", "time_s"]].tolist() == ["finish", 0, 2]
