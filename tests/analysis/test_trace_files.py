import json
from math import nan
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import edgelark
from edgelark.analysis.trace.debugger import Debugger
from edgelark.analysis.trace.files import open_trace
from edgelark.analysis.trace.perfetto import write_perfetto
from edgelark.analysis.trace.timeline import write_timeline
from edgelark.simcore.vocabulary import KINDS, RESOURCES

TEXTS = ["", "d-0", "tasks", "edge", "fading"]
# time_ns, cause, task, kind, node, target, detail, part, resource, a, b, c, d, subcarriers
ROWS = [
    (0, -1, -1, "begin", 0, 0, 0, -1, "", nan, nan, nan, nan, []),
    (5, 0, 0, "arrive", 1, 0, 2, -1, "", 8.0, 9.0, nan, nan, []),
    (5, 1, 0, "place", 1, 3, 0, 0, "", 1.0, 0.2, nan, nan, []),
    (5, 2, 0, "start", 1, 3, 0, 0, "uplink", 8.0, 4.0, 0.1, nan, [0, 2, 5, 6]),
    (10**9, 3, 0, "rate", 1, 3, 4, 0, "uplink", 4.0, 2.0, 0.3, nan, [1, 2]),
]
SCHEMA = pa.schema(
    [(name, pa.int64()) for name in ("time_ns", "cause", "task")]
    + [(name, pa.int32()) for name in ("kind", "node", "target", "detail", "part", "resource")]
    + [(name, pa.float64()) for name in "abcd"]
    + [("subcarriers", pa.list_(pa.int32()))]
)
ALL = np.arange(len(ROWS))


@pytest.fixture
def narrow(tmp_path):
    def write(footer=None, without=()):
        found = dict(zip(SCHEMA.names, zip(*ROWS, strict=True), strict=True))
        found["kind"] = [list(KINDS).index(kind) for kind in found["kind"]]
        found["resource"] = [RESOURCES.index(resource) for resource in found["resource"]]
        table = pa.table(found, SCHEMA).drop_columns(list(without))
        with pq.ParquetWriter(tmp_path / "trace.parquet", table.schema) as file:
            file.write_table(table, row_group_size=2)
            about = footer or json.dumps({"format": 2, "texts": TEXTS})
            file.add_key_value_metadata({"edgelark": about})
        return open_trace(tmp_path / "trace.parquet")

    return write


def test_a_number_is_found_in_the_column_that_its_kind_gives_it(narrow):
    file = narrow()
    np.testing.assert_equal(file.numbers("power_w", ALL), [nan, nan, 0.2, 0.1, 0.3])
    assert file.numbers("time_s", ALL[3:]).tolist() == [5e-9, 1.0]


def test_a_column_of_texts_names_only_its_own(narrow):
    file, nodes = narrow(), {"other": 0}
    assert file.whole("node", np.int32, nodes).tolist() == [-1, 1, 1, 1, 1]
    assert nodes == {"other": 0, "d-0": 1}
    assert file.texts("target", ALL[1:4]) == [None, "edge", "edge"]


def test_subcarriers_come_from_their_runs_and_only_under_ofdma(narrow):
    assert narrow().subcarriers(ALL[2:]) == [(), (0, 1, 5), (1,)]
    assert narrow(without=["subcarriers"]).subcarriers(ALL[3:]) == [(), ()]


@pytest.mark.parametrize(
    ("footer", "message"),
    [
        ('{"format": 3}', "format 3.*Upgrade"),
        ('{"format": 2}', "is damaged"),
        ("{", "is damaged"),
        ('{"format": 2, "texts": [""]}', "a node that is not of this run"),
    ],
)
def test_a_footer_that_cannot_be_used_is_named(narrow, footer, message):
    with pytest.raises(edgelark.InputError, match=message):
        narrow(footer).whole("node", np.int32, {})


def test_format_1_opens_whole():
    folder = Path(__file__).parents[1] / "formats/1/run"
    trace, rows = edgelark.open_run(folder).trace, pq.read_table(folder / "trace.parquet")
    assert trace.table().select(rows.column_names).to_pylist() == rows.to_pylist()
    assert [event.kind for event in trace.events(range(len(trace)))] == rows["kind"].to_pylist()
    debugger = Debugger(trace)
    for command in "break kind done", "continue", "state", "why 0", "list":
        assert debugger.execute(command)


def test_an_export_names_its_agent_and_seed(tmp_path):
    trace = edgelark.run(
        edgelark.load("minimal", {"duration": "1 s"}), "local", 7, trace=True
    ).trace
    write_timeline(trace, tmp_path / "t.html")
    write_perfetto(trace, tmp_path / "t.json")
    assert ">minimal, agent local, seed 7</h1>" in (tmp_path / "t.html").read_text("utf-8")
    about = json.loads((tmp_path / "t.json").read_text("utf-8"))["otherData"]
    assert about == {"run": "minimal, agent local, seed 7"}
