import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

SCENARIO = """\
duration: 5 s
devices:
  d:
    cpu: {frequency: 1 GHz}
    tasks: {arrivals: {model: periodic, period: 1 s}, cycles: 5e8, deadline: 400 ms}
"""
AGENTS = """\
import edgelark

class Slower(edgelark.Agent):
    def on_task(self, task, view):
        view.estimates(task)
        return edgelark.Part("local", frequency_hz=5e8 if task.id >= 2 else None)

class Fragile(edgelark.Agent):
    def on_task(self, task, view):
        return [edgelark.Part("local")][task.id // 3]
"""


@pytest.fixture(autouse=True)
def stored(cli):
    Path("s.yaml").write_text(SCENARIO)
    Path("mine.py").write_text(AGENTS)
    cli("run", "s.yaml", "--no-report", "--out", "a")


def test_commands_go_on_after_a_mistake_and_the_status_tells(cli):
    done = cli("trace", "a", "-c", "why 9", "-c", "misses 1")
    assert done.code == 2
    assert "no task 9" in done.err
    assert "5 tasks missed" in done.out


def test_tasks_that_fill_a_deadline_exactly_are_on_time(cli):
    # Three tasks of 2/3 s fill 2 s, and the fourth ends 2/3 s later.
    Path("full.yaml").write_text(
        "duration: 5 s\ndevices: {d: {cpu: {frequency: 3 GHz}, tasks: "
        "{arrivals: {model: list, times: [0, 0, 0, 0]}, cycles: 2e9, deadline: 2 s}}}"
    )
    cli("run", "full.yaml", "--no-report", "--out", "full")
    assert "took 2 s: on time." in cli("trace", "full", "-c", "why 2").out
    assert "667 ms late." in cli("trace", "full", "-c", "why 3").out


def test_misses_says_how_many_had_no_deadline(cli):
    changes = ("devices.d.tasks.deadline=null", "devices.d.cpu.queue.waiting_places=0")
    changes += ("devices.d.tasks.cycles=1.5e9",)  # so those at 1 s and 3 s find the core busy
    cli("run", "s.yaml", "--no-report", "--out", "b", *(f"--set={each}" for each in changes))
    assert "That counts 2 dropped tasks with no deadline." in cli("trace", "b", "-c", "misses").out
    assert "That counts" not in cli("trace", "a", "-c", "misses").out


def test_the_debugger_stays_open_after_a_mistake(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("oops\nhelp\nwhy 0\nquit\nwhy 1\n"))
    done = cli("trace", "a")
    assert (done.code, "Task 0 " in done.out, "Task 1 " in done.out) == (0, True, False)


def test_a_trace_runs_none_of_the_users_code(cli):
    cli("run", "s.yaml", "--no-report", "--out", "b", "--agent", "mine.py:Slower")
    Path("mine.py").write_text("raise SystemExit(9)")
    assert "It chose local (500 MHz)" in cli("trace", "b", "-c", "why 2").out


def test_a_missing_cut_off_or_foreign_trace_is_explained(cli):
    cli("run", "s.yaml", "--no-report", "--out", "b", "--set", "duration=2 s")
    trace = Path("a/trace.parquet")
    for content, said in [
        (trace.read_bytes()[:-100], "cut off"),
        (Path("b/trace.parquet").read_bytes(), "tasks of this run"),
    ]:
        trace.write_bytes(content)
        done = cli("trace", "a", "-c", "next")
        assert (done.code, said in done.err) == (2, True)
    trace.unlink()
    assert "--no-trace" in cli("trace", "a").err


@pytest.mark.parametrize("traced", [[], ["--no-trace"]])
def test_diff_finds_where_runs_part(cli, traced):
    cli("run", "s.yaml", "--no-report", "--out", "b", "--agent", "mine.py:Slower", *traced)
    cli("run", "s.yaml", "--no-report", "--out", "same", "--agent", "greedy", *traced)
    assert cli("diff", "a", "same").code == 0
    done = cli("diff", "a", "b")
    assert done.code == 1
    assert ("first to differ is 2" if traced else "task 2    local (500 MHz)") in done.out
    assert "latency.mean_s" in done.out


def test_timelines_are_written(cli):
    assert cli("trace", "a", "--html", "t.html", "--perfetto", "t.json", "--to", "2 s").code == 0
    assert Path("t.html").exists() and Path("t.json").exists()
    assert cli("trace", "a", "--perfetto", "a/summary.json").code == 2


def test_a_timeline_opens_on_a_task(cli):
    done = cli("trace", "a", "--html", "t.html", "--perfetto", "t.json", "--task", "0")
    assert done.out.count("around task 0") == 2
    assert "There is no task 99999" in cli("trace", "a", "--html", "t.html", "--task", "99999").err
    assert "--html, --perfetto or --gif" in cli("trace", "a", "--task", "0").err


def test_the_report_explains_the_worst_miss(cli):
    cli("report", "a")
    assert "took 500 ms: 100 ms late" in Path("a/report.html").read_text(encoding="utf-8")


def debug(words, typed):
    command = [sys.executable, "-m", *words]
    return subprocess.run(command, input=typed, capture_output=True, text=True)


@pytest.mark.parametrize("traced", [[], ["--no-trace"]])
def test_a_failure_prints_the_command_that_stops_inside_the_agent(cli, traced):
    failed = cli("run", "s.yaml", "--agent", "mine.py:Fragile", *traced)
    done = debug(shlex.split(failed.err.splitlines()[-1]), "p 'id', task.id\nquit\n")
    assert "on_task()" in done.stdout
    assert "('id', 3)" in done.stdout
    assert (done.returncode, done.stderr) == (0, "")


def test_break_at_another_event_shows_the_state_before_it(cli):
    finish = cli("trace", "a", "-c", "break kind finish and task 1", "-c", "continue").out
    number = finish.splitlines()[-1].split()[0]
    done = debug(["edgelark", "run", "s.yaml", "--break-at", number], "p view.tasks\ncontinue\n")
    assert f"Before event {number}, at 1.5 s" in done.stdout
    assert "[Task(1 of d-0" in done.stdout
    assert "5 arrived" in done.stdout
    assert not Path("runs").exists()


def test_diff_says_when_the_runs_drew_from_different_generators(cli):
    cli("run", "s.yaml", "--no-report", "--out", "b")
    assert "draws differ" not in cli("diff", "a", "b").out
    summary = json.loads(Path("a/summary.json").read_bytes())
    summary.pop("generator", None)
    Path("a/summary.json").write_text(json.dumps(summary))
    Path("b/summary.json").write_text(json.dumps(summary | {"generator": "splitmix64"}))
    assert "NumPy and B from splitmix64, so their draws differ" in cli("diff", "a", "b").out
