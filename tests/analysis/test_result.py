import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import edgelark
from edgelark.simcore.errors import InputError
from edgelark.storing.opening import open_run

SCENARIO = {
    "name": "tiny",
    "duration": "3 s",
    "devices": {
        "d": {
            "cpu": {"frequency": "1 GHz"},
            "tasks": {"arrivals": {"model": "periodic", "period": "1 s"}, "cycles": 1e8},
        }
    },
}
TABLES = "tasks", "devices", "stations", "flows", "resources", "batteries", "series"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return edgelark.run(edgelark.load(SCENARIO), out=tmp_path_factory.mktemp("runs") / "tiny")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "copy")


def test_a_folder_gives_back_the_run(original, folder):
    opened = open_run(folder)
    assert opened.summary == original.summary
    assert list(opened.tasks.end_s) == pytest.approx([0.1, 1.1, 2.1])
    assert repr(opened).startswith("tiny: local, seed 1") and "3 arrived" in repr(opened)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(opened, name), getattr(original, name))


def test_opening_a_folder_runs_no_code(folder):
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    (folder / "scenario.yaml").write_text(json.dumps(SCENARIO | {"agent": "mine.py:Mine"}))
    assert open_run(folder).scenario["agent"] == "mine.py:Mine"
    assert not (folder / "ran").exists()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        open_run(tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("summary.json", None, "not a finished run"),
        ("summary.json", '{"format": 1, "tas', "summary.json is damaged"),
        ("summary.json", "[]", "summary.json is damaged"),
        ("summary.json", '{"format": 1}', "summary.json is damaged"),
        ("summary.json", '{"format": 3}', "format 3.*Upgrade"),
        ("scenario.yaml", None, "scenario.yaml is missing"),
        ("scenario.yaml", "name: x", "scenario.yaml is damaged"),
        ("tasks.parquet", None, "tasks.parquet is missing"),
        ("tasks.parquet", "PAR1", "tasks.parquet is damaged"),
    ],
)
def test_a_faulty_file_is_named(folder, name, content, message):
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        open_run(folder).figures()


def test_a_table_that_lost_a_column_is_named(folder):
    open_run(folder).tasks.drop(columns="due_s").to_parquet(folder / "tasks.parquet")
    with pytest.raises(InputError, match=r'tasks\.parquet is damaged: it has no column "due_s"'):
        open_run(folder).figures()


def test_importing_the_result_loads_nothing_heavy():
    code = "import sys, edgelark.analysis.result; print({'pandas', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
