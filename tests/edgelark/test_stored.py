"""Runs start fresh, folders repeat after a move, and no user's file is replaced."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest

import edgelark
from edgelark import InputError, RunError
from edgelark.storing import copies

MINE = """
from pathlib import Path
from edgelark import Agent
import stored_helper

class Mine(Agent):
    runs, level = [], 1
    def __init__(self, table="table.txt"):
        self.table = float(open(table).read())
    def on_start(self, view):
        import stored_lazy
        self.runs.append(1)
        stored_helper.RUNS.append(1)
        stored_lazy.RUNS.append(1)
        view.record("runs", len(self.runs) + len(stored_helper.RUNS) + len(stored_lazy.RUNS))
        view.record("read", self.table + float(Path(__file__).with_suffix(".txt").read_text()))
        view.record("level", self.level * stored_helper.FACTOR)
"""
FILES = {
    "code/stored_mine.py": MINE,
    "code/stored_helper.py": "RUNS, FACTOR = [], 1",
    "code/stored_lazy.py": "RUNS = []",
    "code/stored_mine.txt": "20",
    "table.txt": "3",
    "jobs.csv": "time\n1\n2\n",
    "s.yaml": """
duration: 5 s
agent: code/stored_mine.py:Mine
devices:
  d:
    tasks: {arrivals: {model: file, file: jobs.csv, time: {column: time, unit: s}}}
""",
}
FRESH = {"runs": 3, "read": 23, "level": 1}


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (tmp_path / "work/code").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(sys, "path", sys.path[:])
    for name, text in FILES.items():
        Path(name).write_text(text)
    yield
    for name in ("stored_mine", "stored_helper", "stored_lazy"):
        sys.modules.pop(name, None)


def run(source="s.yaml", **options):
    return edgelark.run(source, trace=False, report=False, **options).summary


def study(**keys):
    return edgelark.study({"scenario": "s.yaml", "seeds": 2} | keys, "out", jobs=1, report=False)


def imported():
    sys.path.insert(0, str(Path("code").resolve()))
    return importlib.import_module("stored_mine")


def send_away(folder, monkeypatch):
    work = Path.cwd()
    shutil.move(folder, "../sent")
    monkeypatch.chdir("..")
    shutil.rmtree(work)


def test_each_run_starts_fresh_and_leaves_the_callers_modules_alone():
    helper = imported().stored_helper
    assert [run()["custom"] for _ in range(2)] == [FRESH] * 2
    assert (sys.modules["stored_helper"], helper.RUNS) == (helper, [])
    Path("code/stored_helper.py").write_text("RUNS, FACTOR = [], 2")
    assert run()["custom"]["level"] == 2


def test_a_studys_runs_start_fresh_notice_files_and_repeat_after_a_move(monkeypatch):
    assert study().runs["custom.runs"].tolist() == [3, 3]
    Path("table.txt").write_text("4")
    assert study().runs["custom.read"].tolist() == [24, 24]
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    assert study().new_runs == 0
    Path("code/stored_mine.txt").write_text("30")
    command = study().runs["repeat"][0]
    send_away("out", monkeypatch)
    assert run(Path("sent", command.split()[2]))["custom"] == FRESH | {"read": 34}


def test_a_study_copies_a_class_as_it_is_in_memory():
    mine = imported()
    mine.Mine.level, mine.stored_helper.FACTOR = 5, 2
    runs = study(agents=[mine.Mine]).runs
    assert (runs["custom.level"].tolist(), runs["custom.runs"].tolist()) == ([10, 10], [3, 3])
    assert study(agents=[mine.Mine]).new_runs == 0
    mine.stored_helper.FACTOR = 3
    assert study(agents=[mine.Mine]).runs["custom.level"][0] == 15


@pytest.mark.parametrize("way", ["file", "option", "class"])
def test_a_run_folder_repeats_after_a_move(way, monkeypatch):
    option = {"model": "code/stored_mine.py:Mine", "table": str(Path("table.txt").resolve())}
    agent = imported().Mine if way == "class" else option if way == "option" else None
    first = run(agent=agent, out="run")
    send_away("run", monkeypatch)
    assert "work" not in Path("sent/scenario.yaml").read_text().replace("working", "")
    Path("table.txt").write_text("900")
    assert run("sent/scenario.yaml", out="again") == first
    shutil.rmtree("sent")
    assert run(edgelark.open_run("again").scenario) == first


def test_a_policy_is_copied(monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "formats/1", "old")
    first = run("old/pair.yaml", agent="old/policy", out="run")
    send_away("run", monkeypatch)
    assert run("sent/scenario.yaml")["fingerprint"] == first["fingerprint"]


def test_a_class_that_was_changed_in_memory_is_not_repeated_from_its_file():
    mine = imported()
    mine.Mine.level = 5
    run(agent=mine.Mine, out="run")
    with pytest.raises(InputError, match="other values in memory"):
        run("run/scenario.yaml")


def test_a_file_that_code_names_in_full_must_not_have_changed():
    Path("code/stored_mine.py").write_text(
        MINE.replace("open(table)", f"open({str(Path('table.txt').resolve())!r})")
    )
    run(out="run")
    Path("table.txt").write_text("4")
    with pytest.raises(RunError, match=r"table\.txt has changed"):
        run("run/scenario.yaml")


@pytest.mark.parametrize("name", ["jobs.csv", "table.txt"])
def test_a_large_file_is_named_with_its_hash(name, monkeypatch):
    monkeypatch.setattr(copies, "LARGE_BYTES", 2000)
    Path(name).write_text(FILES[name] + "\n" * 2000)
    first = run(out="run")
    assert not [path for path in Path("run").rglob(name) if not path.is_symlink()]
    assert run("run/scenario.yaml") == first
    Path(name).write_text(FILES[name])
    with pytest.raises(InputError, match=f"{name} has changed"):
        run("run/scenario.yaml")


def test_a_hidden_file_is_not_copied():
    Path(".env").write_text("KEY=1")
    Path("code/stored_lazy.py").write_text("RUNS, KEY = [], open('.env').read()")
    run(out="run")
    assert not list(Path("run").rglob(".env"))


@pytest.mark.parametrize(
    "name", ["scenario.yaml", "summary.json", "report.html", "inputs/jobs.csv"]
)
@pytest.mark.parametrize("after_a_run", [False, True])
def test_force_replaces_no_file_of_the_users(name, after_a_run):
    if after_a_run:
        run(out="run")
    (mine := Path("run", name)).parent.mkdir(parents=True, exist_ok=True)
    mine.write_text("mine")
    if after_a_run and name == "summary.json":  # Edgelark's own, damaged
        assert run(out="run", force=True)["custom"] == FRESH
        return
    with pytest.raises(InputError, match="not replaced"):
        run(out="run", force=True)
    assert mine.read_text() == "mine"


def test_a_study_leaves_files_of_the_users_under_its_own_names():
    study(agents=["local"])
    for name in ("failures.csv", "report.html"):
        Path("out", name).write_text("mine")
    study(agents=["local"])
    assert [Path("out", n).read_text() for n in ("failures.csv", "report.html")] == ["mine"] * 2


def test_control_characters_are_spelt_out_in_tables():
    Path("code/stored_mine.py").write_text(MINE.replace('"level"', r'"a\x1b[2J\x00"'))
    study()
    for name in ("runs.csv", "summary.csv", "table.tex"):
        text = Path("out", name).read_text()
        assert ("x1b" in text, set(text) & {"\x1b", "\0"}) == (True, set())
