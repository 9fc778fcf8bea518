"""A full disk, a folder that cannot be written, Ctrl-C and damage: nothing is lost or hidden."""

import errno
import json
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

import edgelark
from edgelark import InputError
from edgelark.analysis.study import report
from edgelark.simcore.storage import folder
from edgelark.simcore.storage.folder import claimed, replaced_together

RUN = ("run", "minimal", "--set", "duration=2 s", "--no-report", "--force", "--out", "out")
STUDY = {"scenario": "minimal", "set": {"duration": "1 s"}, "seeds": 4}
TABLES = ("runs.csv", "summary.csv", "table.tex")


def contents(place, names=None):
    files = (path for path in Path(place).rglob("*") if path.is_file())
    return {path.name: path.read_bytes() for path in files if not names or path.name in names}


@contextmanager
def room_for(size_bytes):
    """No file can grow past this size, which a write meets as it would a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def failing(number):
    def fail(*args, **kwargs):
        raise OSError(number, "refused")

    return fail


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return edgelark.study(STUDY, tmp_path_factory.mktemp("whole"), jobs=1, report=False).folder


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def test_a_full_disk_leaves_the_earlier_run(cli):
    cli(*RUN)
    before = contents("out")
    with room_for(1000):
        done = cli(*RUN, "--seed", 2)
    assert (done.code, contents("out")) == (1, before)
    assert "Cannot write to out: File too large. Make room." in done.err


def test_a_study_goes_on_after_a_full_disk(whole, tmp_path):
    half = (whole / "results.jsonl").stat().st_size * 5 // 8  # it ends within the third run's line
    with room_for(half), pytest.raises(edgelark.RunError, match="finished runs are stored"):
        edgelark.study(STUDY, tmp_path, jobs=1, report=False)
    assert edgelark.study(STUDY, tmp_path, jobs=1, report=False).new_runs == 2
    assert contents(tmp_path, TABLES) == contents(whole, TABLES)


def test_a_report_that_cannot_be_written_leaves_the_earlier_one(cli, copy, monkeypatch):
    (copy / "report.html").write_text(
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<title>a · Edgelark report</title><figure id="a">',
        encoding="utf-8",
    )
    (copy / "figures").mkdir()
    (copy / "figures/a.png").write_text("drawn")
    before = contents(copy)
    monkeypatch.setattr(report, "write_report", failing(errno.ENOSPC))
    done = cli("report", copy)
    assert (done.code, "No space left" in done.err, contents(copy)) == (1, True, before)


@pytest.mark.parametrize("command", [RUN[:-2], ("study", "scaling", "--quick")])
def test_a_folder_that_is_read_only_or_in_use_is_named(cli, command, monkeypatch):
    with claimed(Path("out")):
        assert "Another command is writing to out" in cli(*command, "--out", "out").err
    monkeypatch.setattr(folder.FileLock, "acquire", failing(errno.EROFS))
    done = cli(*command, "--out", "out")
    assert (done.code, "Cannot write to out: Read-only file system" in done.err) == (1, True)


def test_ctrl_c_between_two_files_still_puts_them_all_in_place(tmp_path, monkeypatch):
    def replace(source, target, replace=Path.replace):
        monkeypatch.undo()
        replace(source, target)
        raise KeyboardInterrupt

    for name in "abc":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt), replaced_together(tmp_path, "abc") as staging:
        for name in "ac":
            (staging / name).write_text("new")
    assert contents(tmp_path) == {"a": b"new", "c": b"new"}


def test_a_damaged_result_is_reported_and_then_made_again(whole, copy):
    first, *rest = (copy / "results.jsonl").read_text().splitlines()
    damaged = json.dumps(json.loads(first) | {"figures": {"cost": "low"}})
    (copy / "results.jsonl").write_text("\n".join([damaged, "\0\0", *rest]))
    assert "result is missing" in edgelark.open_study(copy).describe_failures()
    assert edgelark.study(STUDY, copy, jobs=1, report=False).new_runs == 1
    assert contents(copy, TABLES) == contents(whole, TABLES)


@pytest.mark.parametrize("change", [{"quick": None}, {"parts": []}, {"errors": [1]}])
def test_a_damaged_manifest_is_named(copy, change):
    manifest = json.loads((copy / "study.json").read_text())
    (copy / "study.json").write_text(json.dumps(manifest | change))
    with pytest.raises(InputError, match=rf"study.json is damaged \({min(change)}"):
        edgelark.open_study(copy)


class Estimating(edgelark.Agent):
    """Its estimates fill the trace, so pieces are written within its hook."""

    def on_task(self, task, view):
        for _ in range(12):
            view.estimate(task, edgelark.Part("local"))
        return edgelark.Part("local")


@pytest.mark.parametrize("agent", ["local", Estimating])
def test_a_full_disk_is_not_blamed_on_a_model_or_an_agent(tmp_path, agent):
    with room_for(1000), pytest.raises(edgelark.RunError, match=r"^Cannot write .* Make room"):
        edgelark.run("minimal", agent, out=tmp_path, report=False)
    assert contents(tmp_path) == {}


def small_run(out, seed, force=False):
    overrides = {"duration": "1 s"}
    return edgelark.run("minimal", None, seed, out, overrides=overrides, report=False, force=force)


def killed_copies(out, monkeypatch, work):
    """Return a copy of a folder before each move into it, as a kill would leave it."""
    copies = []

    def replace(source, target, replace=Path.replace):
        if target.parent == out:
            copies.append(shutil.copytree(out, out.with_name(f"killed-{len(copies)}")))
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        work()
    return copies


@pytest.mark.parametrize("force", [False, True])
def test_a_kill_between_two_files_does_not_block_the_folder(tmp_path, monkeypatch, force):
    out = tmp_path / "out"
    small_run(out, 1)
    (out / "notes.txt").write_text("mine")
    copies = killed_copies(out, monkeypatch, lambda: small_run(out, 2, force=True))
    assert len(copies) > 10
    small_run(out, 3, force=True)
    for each in copies:
        small_run(each, 3, force)
        assert contents(each) == contents(out)


def test_a_file_that_was_edited_after_a_kill_is_kept(tmp_path, monkeypatch):
    out = tmp_path / "out"
    small_run(out, 1)
    killed = killed_copies(out, monkeypatch, lambda: small_run(out, 2, force=True))[0]
    (killed / "scenario.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"scenario\.yaml is not as Edgelark wrote it"):
        small_run(killed, 3, force=True)
    assert (killed / "scenario.yaml").read_text() == "mine"


def test_force_removes_what_was_made_from_the_old_run_and_keeps_the_users_files(cli):
    cli(*RUN)
    cli("trace", "out", "--html", "out/a.html", "--perfetto", "out/more/b.json")
    cli("trace", "out", "--html", "out/edited.html", "--perfetto", "outside.json")
    edgelark.open_run("out").report("out/c.html")
    shutil.copy("out/a.html", "out/copy.html")
    with Path("out/edited.html").open("a") as file:
        file.write("<p>Mine")
    assert cli(*RUN, "--seed", 2).code == 0
    names = {"a.html", "b.json", "c.html", "edited.html", "copy.html", "outside.json"}
    assert set(contents(".", names)) == {"edited.html", "copy.html", "outside.json"}
