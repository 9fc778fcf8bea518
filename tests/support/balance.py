"""What must hold in every run, worked out again from its tables."""

from collections import Counter

import numpy as np
import pytest

STAGES = [
    *("held_s", "uplink_wait_s", "uplink_s", "backhaul_s"),
    *("cpu_wait_s", "cpu_s", "downlink_s", "off_s"),
]
MOST_GROUPS = 18  # of resource blocks
STATUSES = ("on_time", "late", "dropped", "unfinished")


def check_balances(result):
    """Check a traced run."""
    check_counts(result)
    check_stage_times(result)
    check_ledger(result)
    check_task_energy(result)
    check_battery_range(result)
    check_cost(result, age_s2=check_age(result))
    check_money(result)
    check_budgets(result)
    events = result.trace.table().to_pydict()
    check_causes(events)
    radio = result.scenario.get("radio") or {}
    radios = [radio, radio.get("downlink") or {}, result.scenario.get("direct") or {}]
    pools = [each["subcarriers"] for each in radios if "subcarriers" in each]
    pools += [MOST_GROUPS] * (radio.get("model") == "nr")
    users = max(each.get("access", {}).get("users", 1) for each in radios)
    check_subcarriers(events, None if "unlimited" in pools else max(pools, default=None), users)
    check_off_devices_rest(events)
    check_ended_tasks_rest(events)
    check_each_task_ends_once(result, events)
    check_down_stations_rest(events)


def arrays(result, table):
    stored = result.table(table)
    return {name: stored[name].to_numpy() for name in stored.column_names}


def check_counts(result):
    tasks, summary = arrays(result, "tasks"), result.summary
    counted = tasks["status"][tasks["arrival_s"] >= summary["warmup_s"]].tolist()
    expected = {"arrived": len(counted)} | {status: counted.count(status) for status in STATUSES}
    assert summary["tasks"] == expected
    for parts in (summary["groups"], summary["flows"]):
        assert {key: sum(p["tasks"][key] for p in parts.values()) for key in expected} == expected
    assert tasks["id"].tolist() == list(range(len(tasks["id"])))
    assert (np.diff(tasks["arrival_s"]) >= 0).all()
    assert (tasks["arrival_s"] < summary["duration_s"]).all()
    finished = ~np.isnan(tasks["latency_s"])
    assert (finished == np.isin(tasks["status"], ["on_time", "late"])).all()
    assert ((tasks["end_s"] > tasks["due_s"]) == (tasks["status"] == "late"))[finished].all()
    has_reason = [reason is not None for reason in result.table("tasks")["reason"].to_pylist()]
    assert has_reason == (tasks["status"] == "dropped").tolist()


def check_stage_times(result):
    """Stages fill a task's whole stay, whether it finished, was dropped or was cut off."""
    tasks = arrays(result, "tasks")
    stay_s = np.nan_to_num(tasks["end_s"], nan=result.summary["duration_s"]) - tasks["arrival_s"]
    assert all((tasks[stage] >= 0).all() for stage in STAGES)
    np.testing.assert_allclose(sum(tasks[stage] for stage in STAGES), stay_s, atol=1e-10)
    finished = ~np.isnan(tasks["latency_s"])
    np.testing.assert_allclose(tasks["latency_s"][finished], stay_s[finished], atol=1e-10)


def check_ledger(result):
    energy, cloud = result.summary["energy"], result.scenario.get("cloud")
    assert energy["device_j"] == pytest.approx(_balanced_j(result, "devices"))
    rest_j = energy["station_j"] - _balanced_j(result, "stations")  # the cloud's
    assert rest_j > -1e-6 and (cloud or rest_j < 1e-6)


def _balanced_j(result, table):
    """Check the balance of each node, and return what all consumed."""
    joules = {k: np.nan_to_num(v) for k, v in arrays(result, table).items() if k[-2:] == "_j"}
    gained = joules["battery_initial_j"] + joules["harvested_j"] + joules["grid_j"]
    spent = joules["consumed_j"] + joules["spilled_j"] + joules["battery_final_j"]
    spent += joules["battery_loss_j"]
    np.testing.assert_allclose(gained, spent, rtol=1e-9, atol=1e-12)
    assert all((values >= -1e-12).all() for values in joules.values())
    return joules["consumed_j"].sum()


def check_task_energy(result):
    """Every joule of computing, sending and receiving belongs to a task."""
    tasks, devices = arrays(result, "tasks"), arrays(result, "devices")
    used_j = devices["compute_j"] + devices["transmit_j"] + devices["receive_j"]
    own_j = np.array([tasks["energy_j"][tasks["device"] == d].sum() for d in devices["device"]])
    if result.scenario.get("direct"):  # a task does not say which of the others paid
        assert result.summary["warmup_s"] or (own_j <= used_j * (1 + 1e-9) + 1e-8).all()
        used_j, own_j = used_j.sum(), own_j.sum() + tasks["others_j"].sum()
    if result.summary["warmup_s"]:
        assert np.all(own_j >= used_j - 1e-8)
    else:
        assert own_j == pytest.approx(used_j, rel=1e-9, abs=1e-8)


def check_battery_range(result):
    devices, samples = arrays(result, "devices"), arrays(result, "batteries")
    for index in np.flatnonzero(~np.isnan(devices["battery_capacity_j"])):
        levels_j = samples["level_j"][samples["device"] == devices["device"][index]].tolist()
        levels_j += [devices["battery_initial_j"][index], devices["battery_final_j"][index]]
        assert 0 <= min(levels_j) <= max(levels_j) <= devices["battery_capacity_j"][index]


def check_age(result):
    """Integrate each flow's sawtooth from the task table. Return the weighted sum of the areas."""
    tasks, flows = arrays(result, "tasks"), arrays(result, "flows")
    finished = ~np.isnan(tasks["latency_s"])
    weighted_s2, shares = 0.0, np.full(len(flows["flow"]), np.nan)
    for index in np.flatnonzero(~np.isnan(flows["aoi_mean_s"])):
        mine = (tasks["device"] == flows["device"][index]) & (tasks["flow"] == flows["flow"][index])
        ends_s, arrivals_s = tasks["end_s"][mine & finished], tasks["arrival_s"][mine & finished]
        gaps_s = flows["gaps_s"][index] if "gaps_s" in flows else []
        edges_s = [flows["enters_s"][index], *gaps_s, flows["leaves_s"][index]]
        area_s2 = violated_s = measured_s = 0.0
        for newest_s, end_s in zip(edges_s[::2], edges_s[1::2], strict=True):
            last_s = max(result.summary["warmup_s"], newest_s)
            measured_s += max(end_s - last_s, 0)
            rows = zip(ends_s[ends_s <= end_s], arrivals_s[ends_s <= end_s], strict=True)
            for time_s, arrival_s in [*sorted(rows), (end_s, 0.0)]:
                if time_s > last_s:
                    ages_s = np.array([last_s, time_s]) - newest_s
                    above_s = np.fmax(ages_s - flows["max_age_s"][index], 0)
                    area_s2 += (np.diff(ages_s**2) - np.diff(above_s**2)).item() / 2
                    violated_s += np.diff(np.maximum(ages_s, flows["age_limit_s"][index])).item()
                    last_s = time_s
                newest_s = max(newest_s, arrival_s)
        assert flows["aoi_mean_s"][index] == pytest.approx(area_s2 / measured_s)
        weighted_s2 += flows["age_weight"][index] * area_s2
        shares[index] = violated_s / measured_s  # NaN without a limit
    np.testing.assert_allclose(flows["aoi_violation_share"], shares, atol=1e-9)
    limited = shares[~np.isnan(shares)]
    share = pytest.approx(limited.mean(), abs=1e-9) if len(limited) else None
    assert result.summary["aoi"]["violation_share"] == share
    return weighted_s2


def check_cost(result, age_s2):
    summary, tasks = result.summary, arrays(result, "tasks")
    tasks = {name: each[tasks["arrival_s"] >= summary["warmup_s"]] for name, each in tasks.items()}
    status, due_s, end_s = tasks["status"], tasks["due_s"], summary["duration_s"]
    stay_s = np.nan_to_num(tasks["end_s"], nan=end_s) - tasks["arrival_s"]
    is_stuck = stay_s > (end_s - summary["warmup_s"]) / 10 + 1e-10
    is_overdue = (status == "unfinished") & np.where(np.isnan(due_s), is_stuck, due_s <= end_s)
    amounts = {
        "energy": arrays(result, "devices")["consumed_j"].sum(),
        "miss": (np.isin(status, ["late", "dropped"]) | is_overdue).sum(),
        "latency": stay_s[status != "dropped"].sum(),
        "age": age_s2,
        "station_energy": summary["energy"]["station_j"],
    }
    weights = {"quality": 0, "money": 0} | result.scenario["objective"] | {"custom": 1}
    amounts["quality"] = np.nansum(1 - tasks.get("quality", np.ones(0)))
    amounts["money"] = tasks["money"].sum()
    amounts["custom"] = np.nansum(tasks.get("custom_cost", 0))
    assert summary["cost"] == pytest.approx(sum(weights[k] * each for k, each in amounts.items()))


def check_money(result):
    """What tasks pay is what nodes earn."""
    tasks, summary = arrays(result, "tasks"), result.summary
    paid = tasks["money"][tasks["arrival_s"] >= summary["warmup_s"]].sum()
    earned = [arrays(result, table)["revenue"].sum() for table in ("stations", "devices")]
    assert earned == pytest.approx([summary["revenue"][key] for key in ("stations", "devices")])
    assert [sum(summary["revenue"].values()), summary["money"]] == pytest.approx([paid] * 2)


def check_budgets(result):
    """What a budget has counted is what the ledger and the tasks say."""
    devices, tasks = arrays(result, "devices"), arrays(result, "tasks")
    if "budget_excess" not in devices:
        assert result.summary["budget_excess"] is None
        return
    counted = {"power_used_w": devices["consumed_j"]}
    if not result.summary["warmup_s"]:  # which payments and arrivals straddle differently
        paid = [tasks["money"][tasks["device"] == name].sum() for name in devices["device"]]
        counted["money_used_per_s"] = np.array(paid)
    for name, expected in counted.items():
        known = ~np.isnan(devices[name])
        used = devices[name] * devices["present_s"]
        np.testing.assert_allclose(used[known], expected[known], rtol=1e-7, atol=1e-7)


def check_causes(events):
    assert events["event"] == list(range(len(events["event"])))
    assert events["time_s"] == sorted(events["time_s"])
    assert events["cause"][0] is None
    assert all(0 <= cause < event for event, cause in enumerate(events["cause"]) if event)


def _rows(events, *names):
    return zip(*(events[name] for name in names), strict=True)


def check_subcarriers(events, pool, users=1):
    """Replay the grants. Within an instant they change hands, so look when time moves on."""
    held, now_s = {}, 0.0
    names = "time_s", "kind", "task", "part", "resource", "target", "detail"
    for time_s, kind, task, part, resource, station, detail in _rows(events, *names):
        if time_s > now_s:
            taken = [pair for pairs in held.values() for pair in pairs]
            assert max(Counter(taken).values(), default=0) <= users, (
                f"granted too often at {now_s} s"
            )
            assert not isinstance(pool, int) or all(index < pool for _, index in taken)
            now_s = time_s
        if kind in ("drop", "recall"):
            held = {key: pairs for key, pairs in held.items() if key[0] != task}
        elif resource == "uplink":
            indices = (detail or "").partition(":")[2].split()
            held[task, part] = [(station, int(index)) for index in indices]


def check_off_devices_rest(events):
    off, drained = set(), set()  # work that was done before may still wait for its slot's end
    for kind, node, resource, detail, *part in _rows(
        events, "kind", "node", "resource", "detail", "task", "part"
    ):
        was_drained = tuple(part) in drained
        (drained.add if detail == "slot end" else drained.discard)(tuple(part))
        if kind in ("off", "on"):
            assert (node in off) == (kind == "on")
            off ^= {node}
        assert was_drained or not (
            kind == "finish"
            and node in off
            and resource in ("cpu", "uplink")
            and detail != "propagation"
        )


def check_ended_tasks_rest(events):
    ended = set()
    for kind, task in _rows(events, "kind", "task"):
        assert task not in ended, f"task {task} has a {kind} event after its end"
        if kind in ("done", "drop"):
            ended.add(task)


def check_each_task_ends_once(result, events):
    """None is lost or delivered twice, and none waits for a station longer than it was open."""
    tasks = arrays(result, "tasks")
    ended = [task for kind, task in _rows(events, "kind", "task") if kind in ("done", "drop")]
    assert sorted(ended) == tasks["id"][tasks["status"] != "unfinished"].tolist()
    assert (tasks["cut_off_s"] <= sum(tasks[stage] for stage in STAGES) + 1e-8).all()


def check_down_stations_rest(events):
    """Whenever time moves on, nothing is sent to or computed on a station that is down."""
    down, at, now_s = set(), {}, 0.0
    names = "time_s", "kind", "node", "task", "part", "target"
    for time_s, kind, node, task, part, station in _rows(events, *names):
        if time_s > now_s:
            assert not down & set(at.values()), f"at {now_s} s"
            now_s = time_s
        if kind in ("down", "up"):
            down ^= {node}
        elif kind in ("drop", "recall"):
            at = {key: place for key, place in at.items() if key[0] != task}
        elif kind in ("start", "rate", "pause", "wait", "finish"):
            at[task, part] = (station or node) if kind in ("start", "rate") else None
