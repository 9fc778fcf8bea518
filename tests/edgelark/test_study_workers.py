"""Studies whose processes are stopped, die, or are somewhere else."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from support.build import DATA

import edgelark

AGENT = """
import os, time
from pathlib import Path
from edgelark import Agent
from notes_of_worker import NUMBER

class Moody(Agent):
    def on_start(self, view):
        view.record("number", NUMBER)
        # The process counts its runs, since the class starts anew with each.
        started = os.environ["STARTED"] = os.environ.get("STARTED", "") + "I"
        mood = os.environ.get("MOOD")
        if mood == "stuck" and started == "III":
            time.sleep(600)
        if mood == "deadly" or (mood == "frail" and started == "III"):
            os._exit(9)

class Placed(Moody):
    def __init__(self, tables):
        self.table = Path(tables, "t.txt")
    def on_start(self, view):
        super().on_start(view)
        view.record("table", float(self.table.read_text()))
        view.record("is_original", "edgelark-" not in __file__)
        if (beside := Path(__file__).with_name("be" + "side.txt")).exists():
            view.record("sum", float(beside.read_text()) + float(open("a/b/c.txt").read()))
"""
STUDY = """
scenario: minimal
set: {duration: 2 s, devices.phone.count: 2, devices.phone.position: {file: data/sites.csv}}
agents: [agent.py:Moody, random]
seeds: 4
"""
COMMAND = [sys.executable, "-m", "edgelark", "study", "study.yaml", "--out", "out"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STARTED", "")  # a run in this process counts too
    shutil.copytree(DATA, "data")
    Path("agent.py").write_text(AGENT)
    Path("notes_of_worker.py").write_text("NUMBER = 1")
    Path("study.yaml").write_text(STUDY)


def study(out, **options):
    return edgelark.study("study.yaml", out, report=False, **options)


def tables(out):
    return [Path(out, name).read_bytes() for name in ("runs.csv", "summary.csv")]


def wait_for(condition):
    deadline_s = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


@pytest.mark.usefixtures("no_lone_worker")
@pytest.mark.parametrize(
    ("stop", "code", "jobs"),
    [(signal.SIGKILL, -9, 1), (signal.SIGKILL, -9, 2), (signal.SIGINT, 130, 2)],
)
def test_a_stopped_study_goes_on_and_gives_the_same_tables(home, stop, code, jobs):
    # Each worker sticks in its third run.
    Path("study.yaml").write_text(STUDY.replace(", random]", "]").replace("seeds: 4", "seeds: 8"))
    process = subprocess.Popen(
        [*COMMAND, "--jobs", str(jobs)],
        env=os.environ | {"MOOD": "stuck"},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    results = Path("out/results.jsonl")
    wait_for(lambda: results.exists() and results.read_bytes().count(b"\n") == 2 * jobs)
    with pytest.raises(edgelark.InputError, match="Another command is writing"):
        study("out")
    process.send_signal(stop)
    _, complaint = process.communicate(timeout=60)  # which waits for its worker too
    assert (process.returncode, b"Traceback" in complaint) == (code, False)
    assert study("out", jobs=1).new_runs == 8 - 2 * jobs
    study("unbroken", jobs=1)
    assert tables("out") == tables("unbroken")


def test_the_command_replaces_a_dead_worker(home):
    words = [*COMMAND, "--jobs", "2", "--no-report"]
    subprocess.run(words, env=os.environ | {"MOOD": "frail"}, check=True, capture_output=True)
    assert len(pd.read_csv("out/runs.csv")) == 8


def test_a_dead_worker_is_replaced_and_a_deadly_run_is_reported(home, monkeypatch):
    monkeypatch.setenv("MOOD", "frail")
    assert len(study("out", jobs=1).runs) == 8
    monkeypatch.setenv("MOOD", "deadly")
    with pytest.raises(edgelark.RunError, match=r"(?s)1 of 2 runs failed.*died twice"):
        study("other", jobs=1, seeds=1)


@pytest.mark.usefixtures("no_lone_worker")
def test_a_dask_cluster_gets_the_files_and_gives_the_same_tables(home):
    from distributed import LocalCluster

    study("local", jobs=1)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        study("cluster", scheduler=cluster.scheduler_address)
        assert tables("cluster") == tables("local")
        (tables_folder := Path("far/away").resolve()).mkdir(parents=True)
        (tables_folder / "t.txt").write_text("5")
        agents = f"{{Placed: {{model: agent.py:Placed, tables: {tables_folder}}}}}"
        changed = STUDY.replace("[agent.py:Moody, random]", agents)
        Path("study.yaml").write_text(changed + "measure: {x: m.py:x}")
        Path("m.py").write_text("x = lambda r: len(r.devices) * float(open('beside.txt').read())")
        Path("notes_of_worker.py").write_text("NUMBER = 22")
        Path("beside.txt").write_text("3")
        Path("a/b").mkdir(parents=True)
        Path("a/b/c.txt").write_text("4")
        study("cluster", scheduler=cluster.scheduler_address)
    runs = pd.read_csv("cluster/runs.csv").query("agent == 'Placed'")
    assert set(runs["custom.is_original"]) == {0}  # the workers ran copies
    assert set(runs["custom.number"]) == {22}
    assert set(runs["custom.sum"]) == {7}
    assert set(runs["custom.table"]) == {5}
    assert set(runs["custom.x"]) == {6}
