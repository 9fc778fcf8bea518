"""Untidy tables, offsets, patterns, GPX and DOT, against values worked out by hand."""

import numpy as np
import openpyxl
import pytest

import edgelark
from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs import positions
from edgelark.simcore.inputs.containers import workbook_rows
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.movement import read_movement
from edgelark.simcore.inputs.task_file import read_tasks
from edgelark.simcore.inputs.workflows.reader import read_workflow

NAMED = Layout((("time", "time"),), time_unit="s")
NUMBERED = Layout((("time", "2"),), time_unit="s")
LONG = "".join(f"{row},{row},padding padding\n" for row in range(100, 6000))  # read by Arrow


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("; Version: 2.2\n; 64 nodes; 3 jobs\n" * 40 + "  1   4  -1\n  2   9  -1\n", NUMBERED),
        ("# made at 12:30\n# 2 rows\n1 4\n# 1 left\n2 9\n", NUMBERED),
        (";4\n;9\n", NUMBERED),
        ("# time, in seconds\nid,time\n1,4\n# 2,6\n#lost\n3,9\n", NAMED),
        ("# time,id\n4,1\n9,2\n", NAMED),
        ("id,time\n#1,4\n#2,9\n", NAMED),
        ("id,time\n1,4\n\n2,9\n\ntime: in seconds\n(c) Someone, 2001 to 2023\n", NAMED),
        (b"time,note\n4,caf\xe9\n9,\n", NAMED),
        ("id,time\n1,4\n2,NA\n3,nan\n4,9\n", NAMED._replace(skip_empty=True)),
        ("0,255,3\n7\n1,4\n2,9\n", NUMBERED._replace(skip_lines=2)),
        ("id,time\n1,104\n2,109\n", NAMED._replace(offset=100.0)),
        ("id,time\n1,1700000004\n2,1700000009\n", NAMED._replace(offset=1.7e9)),
        ("time\n2025-01-31 08:00:04\n2025-01-31 08:00:09\n", NAMED._replace(offset="08:00")),
        (
            "time,clock\n2025-01-31,23:59:59\n2025-02-01,00:00:04\n",
            NAMED._replace(more_time=("clock",), offset="31 Jan 23:59:55"),
        ),
    ],
)
def test_untidy_tables_give_their_two_rows(save, text, layout):
    times = read_tasks(save(text), layout).times
    assert (times.seconds.tolist(), times.origins_ns) == ([4, 9], ())


@pytest.mark.parametrize("odd", ["# 7,7,old\n", "7,NA,\n", "\nThe end\n"])
def test_a_long_table_is_read_as_a_short_one_is(save, odd):
    found = read_tasks(save(f"id,time,note\n{LONG}{odd}"), NAMED._replace(skip_empty=True))
    assert found.times.seconds.tolist() == list(range(100, 6000))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("id,time\n1,4\n\nSecond day\n2,9\n", 4, "expected 2 cells"),
        ("id,time\n1,4\n2,NA\n", 3, "skip_empty"),
        (b"id,time\ncaf\xe9,4\n", 2, "UTF-8"),
        (b"\x89HDF\r\n\x1a\n\0\0\0", 1, "DataFrame"),
        ('[{"id": 1, "at": 4}]', 1, "DataFrame"),
    ],
)
def test_what_cannot_be_left_out_is_refused(save, refused, text, line, words):
    layout = NAMED._replace(columns=(("time", "time"), ("node", "id")))
    refused(line, words, read_tasks, save(text), layout)


def test_a_late_file_is_told_its_offset_and_runs_with_it(save):
    mobility = {"model": "file", "format": "bonnmotion", "update": "1 s"}
    mobility["file"] = save("28800 500 0 28802 530 0\n")
    scenario = {"duration": "5 s", "devices": {"car": {"mobility": mobility}}}
    with pytest.raises(InputError, match='"offset: 28800 s"'):
        edgelark.load(scenario)
    tracks = edgelark.run(scenario, overrides={"devices.car.mobility.offset": "28800 s"}).tracks
    assert (tracks["x_m"].min(), tracks["x_m"].max()) == (500, 530)


def test_a_pattern_makes_a_node_of_each_file(save, refused):
    save("time,x,y\n2025-01-31 08:00:10,5,0\n2025-01-31 08:00:20,6,0\n", "cab[1]_10.csv")
    folder = save("time,x,y\n2025-01-31 08:00:00,1,0\n", "cab[1]_9.csv").parent
    found = read_movement(folder / "cab[1]_*.csv", "csv")
    assert (found.names, found.starts) == (["cab[1]_9", "cab[1]_10"], [0, 1, 3])
    assert found.times.seconds.tolist() == [0, 10, 20]
    both = save("time,id,x,y\n0,a,1,0\n0,b,2,0\n1,b,3,0\n", "cab[1]_11.csv")
    with pytest.raises(InputError, match="has 2 nodes") as error:
        read_movement(folder / "cab[1]_*.csv", "csv")
    assert str(both) in str(error.value)


def gpx(*tracks):
    return f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{"".join(tracks)}</gpx>'


def segment(latitude, time):
    return f'<trkseg><trkpt lat="{latitude}" lon="2"><time>{time}</time></trkpt></trkseg>'


def test_gpx_has_a_node_for_each_track(save, refused):
    walk = segment(41, "2023-04-02T09:00:00Z") + segment(42, "2023-04-02T11:00:15+02:00")
    ride = segment(43, "2023-04-02T09:00:05.5")
    found = read_movement(save(gpx(f"<trk><name>a</name>{walk}</trk><trk>{ride}</trk>")), "gpx")
    assert found.names == ["2", "a"]
    assert found.times.seconds.tolist() == [5.5, 0, 15]
    assert found.positions.points.tolist() == [[43, 2], [41, 2], [42, 2]]
    refused(1, "no time", read_movement, save(gpx(f"<trk>{segment(1, '')}</trk>")), "gpx")
    refused(1, "not valid GPX", read_movement, save("time,x,y"), "gpx")


def test_sumo_without_vehicles_gives_its_persons(save):
    xml = '<fcd-export><timestep time="0"><person id="p" x="400" y="3"/></timestep></fcd-export>'
    table = "timestep_time;person_id;person_x;person_y\n0;p;400;3\n"
    for text in (xml, table):
        assert read_movement(save(text), "sumo").positions.points.tolist() == [[400, 3]]


def test_dot_gives_cycles_and_bytes_and_its_parallel_edges_add_up(save, refused):
    text = '// daggen\ndigraph G {\n1 [size="2e9"]\n1 -> 2 [size ="10"]\n1 -> 2 [size="5"]\n%s\n}'
    first, second = read_workflow(save(text % '2 [size="7", alpha="0.1"]'), None).graph.subtasks
    assert (first.cycles, second.cycles, second.after) == (2e9, 7, ((0, 120),))
    refused(6, "negative", read_workflow, save(text % '2 [size="-7"]'), None)
    refused(6, '"runtime"', read_workflow, save(text % "2 [label=b]"), None)
    refused(1, "networkx", read_workflow, save("task,parent\n"), None)


def test_a_workbook_past_the_row_limit_is_refused_unread(tmp_path, refused, monkeypatch):
    book = openpyxl.Workbook()
    book.create_sheet("hidden", 0).sheet_state = "hidden"
    for row in [("x", "y"), *np.arange(24_000).reshape(-1, 2).tolist()]:
        book["Sheet"].append(row)
    book.active = 1
    book.save(path := tmp_path / "places.xlsx")
    assert workbook_rows(path, 10**8) == 12_001
    monkeypatch.setattr(positions, "MAX_ROWS", 11_999)
    monkeypatch.delattr(openpyxl, "load_workbook")
    refused(1, "more than 11,999 rows", positions.read_positions, path)
