"""DataFrames, Arrow tables and networkx graphs in place of files, and the copies that are kept."""

import shutil

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import edgelark
from edgelark.simcore.errors import InputError
from edgelark.storing import copies


def with_tasks(table, column="time"):
    arrivals = {"model": "file", "file": table, "time": {"column": column, "unit": "s"}}
    flow = {"arrivals": arrivals | {"skip_empty": True}, "cycles": {"column": "work"}}
    return {"duration": "9 s", "devices": {"d": {"cpu": {"frequency": "1 GHz"}, "tasks": flow}}}


ROWS = {"time": [0, 2, 4], "work": [1e9, float("nan"), 3e9]}
DATED = pd.to_datetime([f"2025-01-31 08:00:0{second}+01:00" for second in ROWS["time"]])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(ROWS | {"other": [[1], "a", 2.5]}, index=[7, 3, 5]),
        pd.DataFrame(ROWS).set_index("time"),
        pd.DataFrame({"work": ROWS["work"]}, index=DATED),
        pa.table(ROWS),
    ],
)
def test_a_table_stands_for_a_file(table):
    assert edgelark.run(with_tasks(table)).tasks["end_s"].tolist() == [1, 7]


def test_headers_that_count_from_0_are_not_taken_for_column_numbers():
    with pytest.raises(InputError, match="Name its columns"):
        edgelark.load(with_tasks(pd.DataFrame([[0, 5], [1, 6]]), column=1))


def test_a_run_folder_keeps_a_copy_however_large(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "LARGE_BYTES", 0)
    edgelark.run(with_tasks(pd.DataFrame(ROWS)), out=tmp_path / "run", report=False)
    (copy,) = (tmp_path / "run/inputs").iterdir()
    again = edgelark.load(tmp_path / "run/scenario.yaml")
    assert again.devices["d"].tasks[0].arrivals.file == copy
    assert edgelark.run(again).tasks["end_s"].tolist() == [1, 7]


def test_a_run_folder_keeps_each_file_of_a_pattern(tmp_path):
    (data := tmp_path / "data").mkdir()
    for name in ("a", "b"):
        (data / f"{name}.csv").write_text("time,x,y\n0,0,0\n1,50,0\n")
    mobility = {"model": "file", "format": "csv", "file": data / "*.csv"}
    scenario = {"duration": "1 s", "devices": {"car": {"mobility": mobility}}}
    edgelark.run(scenario, out=tmp_path / "run", report=False)
    shutil.rmtree(data)
    assert len(edgelark.run(tmp_path / "run/scenario.yaml").devices) == 2


def test_graphs_stand_for_a_workflow_a_backhaul_and_positions():
    workflow = nx.DiGraph()
    workflow.add_node(0, cycles=1e9, input="1 Mbit", tags=["any", "object"])
    workflow.add_node(1, runtime=2)
    workflow.add_edge(0, 1, bits=5)
    wires = nx.Graph()
    wires.add_node("mast", pos=(30, 40))
    wires.add_edge("mast", "cloud", rate="2 Mbit/s", latency_s=0.125)
    flow = {
        "arrivals": {"model": "list", "times": ["0 s"]},
        "workflow": {"file": workflow, "frequency": "1 GHz"},
    }
    result = edgelark.run(
        {
            "duration": "9 s",
            "agent": "offload",
            "radio": {"model": "fixed", "rate": "1 Mbit/s"},
            "stations": {"s": {"position": {"file": wires}}},
            "backhaul": {"file": wires},
            "cloud": {"frequency": "1 GHz"},
            "devices": {"d": {"tasks": flow}},
        }
    )
    assert result.stations[["x_m", "y_m"]].iloc[0].tolist() == [30, 40]
    # The radio, the wire, the work, and the wire back.
    assert result.tasks["latency_s"].tolist() == pytest.approx([1 + 0.625 + 3 + 0.125])


def test_a_study_varies_tables_and_keeps_each(tmp_path):
    tables = [pd.DataFrame({"time": [0], "work": [cycles]}) for cycles in (1e9, 2e9)]
    design = {"scenario": with_tasks(tables[0]), "agents": ["local"], "seeds": 1}
    design["vary"] = {"devices.d.tasks.arrivals.file": tables}
    study = edgelark.study(design, tmp_path, jobs=1, report=False)
    assert sorted(study.runs["latency.mean_s"]) == [1, 2]
    assert len(list(tmp_path.glob("inputs/*/table-*.parquet"))) == 2
