"""Files that belong together, and the forms in which users bring them."""

import gzip
import io
import math
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

import edgelark
from edgelark import InputError
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.positions import Positions
from edgelark.simcore.inputs.projection import project
from edgelark.simcore.inputs.task_file import read_tasks

DEGREE_M = 111_195.08


@pytest.fixture
def moves(save):
    def keys(content, name="moves.csv", **more):
        source = {"model": "file", "file": str(save(content, name)), "format": "csv"}
        return {"mobility": source | more}

    return keys


@pytest.fixture
def jobs(save):
    def flow(content, name="jobs.csv", **more):
        time = {"column": "time", "unit": "s"}
        source = {"model": "file", "file": str(save(content, name)), "time": time}
        return {"name": name[:-4], "arrivals": source | more}

    return flow


@pytest.fixture
def solar(save):
    def keys(content, format="csv", **more):
        weather = {"file": str(save(content, "sun.csv")), "format": format} | more
        return {
            "battery": {"capacity": "9 kWh", "initial": 0},
            "harvester": {"model": "solar", "area": "1 m2", "efficiency": 1, "weather": weather},
        }

    return keys


def load(group, duration="100 s", **top):
    devices = {"d": {"cpu": {"frequency": "1 GHz"}} | group}
    return edgelark.load({"duration": duration, "devices": devices} | top)


def ways(group, **top):
    scenario = load(group, **top)
    group = scenario.devices["d"]
    return [way.tolist() for way in scenario.joined().waypoints(group.mobility, group.size)]


def arrivals(scenario):
    return edgelark.run(scenario).tasks[["device", "arrival_s"]].values.tolist()


def harvested_j(scenario):
    return edgelark.run(scenario).summary["energy"]["harvested_j"]


BUSES = "time,id,x,y\n0,red,0,0\n0,blue,50,0\n9,red,5,0\n9,blue,55,0\n"


def test_a_label_is_one_member_in_movement_and_tasks(moves, jobs):
    tasks = jobs("time,bus\n1,red\n2,Blue\n", device="bus")
    assert arrivals(load(moves(BUSES) | {"tasks": tasks})) == [["d-1", 1], ["d-0", 2]]
    with pytest.raises(InputError, match=r'"green" names no member in .*moves\.csv'):
        load(moves(BUSES) | {"tasks": jobs("time,bus\n1,red\n2,green\n", device="bus")})


def test_a_label_is_one_member_in_positions_and_tasks(save, jobs):
    position = {"file": str(save("id,x,y\n01,0,0\n00,9,9\n"))}
    tasks = jobs("time,who\n1,0\n", device="who")
    assert arrivals(load({"position": position, "tasks": tasks})) == [["d-1", 1]]


def test_a_label_is_one_member_in_two_task_files(jobs):
    first = jobs("time,who\n1,p\n2,q\n", device="who")
    second = jobs("time,who\n3,q\n", "more.csv", device="who")
    assert arrivals(load({"count": 2, "tasks": [first, second]}))[1:] == [["d-1", 2], ["d-1", 3]]


TRIP = "time,id,x,y\n2030-01-01 00:00:00,a,0,0\n2030-01-01 00:01:00,a,600,0\n"


def test_dated_files_share_time_0(moves, jobs):
    group = moves(TRIP) | {"tasks": jobs("time\n2030-01-01 00:00:40\n")}
    assert arrivals(load(group)) == [["d-0", 40]]
    assert "Time 0 is 2030-01-01 00:00:00." in load(group).notes()
    later = load(group, start="2030-01-01 00:00:30")
    assert arrivals(later) == arrivals(edgelark.load(later.plain())) == [["d-0", 10]]
    assert ways(group, start="2030-01-01 00:00:30") == [[[0, 300, 0], [30, 600, 0]]]


def test_unix_times_need_the_zone_of_local_times_beside_them(moves, jobs):
    # 1,893,456,000 s is 2030-01-01 00:00 UTC.
    tasks = jobs("t\n1893452420250\n1893452425000\n", time={"column": "t", "unit": "ms"})
    assert arrivals(load({"tasks": tasks})) == [["d-0", 0], ["d-0", 4.75]]
    group = moves(TRIP) | {"tasks": tasks}
    with pytest.raises(InputError, match="zone of the local times"):
        load(group)
    assert arrivals(load(group, start="2030-01-01 00:00+01:00"))[0] == ["d-0", 20.25]


def test_a_doubtful_date_is_refused_where_it_matters(moves, jobs):
    with pytest.raises(InputError, match="could come first"):
        load(moves(TRIP) | {"tasks": jobs("time\n01/02/2030 00:00\n")}, "40 d")


def test_rows_after_the_end(jobs):
    (warning,) = load({"tasks": jobs("time\n5\n100\n300\n") | {"cycles": 1}}).warnings()
    assert "jobs.csv has 2 of its 3 rows after the end" in warning
    with pytest.raises(InputError, match=r"no row of .*jobs\.csv falls within"):
        load({"tasks": jobs("time\n200\n")})
    with pytest.raises(InputError, match="spreadsheet's number for a date"):
        load({"tasks": jobs("t\n46000.5\n", time={"column": "t", "unit": "d"})})


def test_day_numbers_are_not_taken_for_seconds(moves):
    with pytest.raises(InputError, match="spreadsheet's number for a date"):
        load(moves("t,x,y\n46000.5,0,0\n46000.5006944,9,9\n"), "1 d")


def test_the_area_is_the_box_of_the_files_and_is_stored_so(save):
    sites = {"s": {"position": {"file": str(save("x,y\n500,-900\n2500,100\n"))}}}
    scenario = load({"count": 4, "position": "grid"}, stations=sites)
    for each in scenario, edgelark.load(scenario.plain()):
        points = edgelark.run(each).devices[["x_m", "y_m"]].values.tolist()
        assert points == [[1000, -650], [2000, -650], [1000, -150], [2000, -150]]


def test_distances_hold_far_out_and_beside_a_stray_point():
    degrees = [[60, 10], [60, 10], [60, 10], [64, 10], [64, 10.02], [-30, -100]]
    (points,) = project((Positions(np.array(degrees, float), True),))
    assert math.dist(*points[2:4]) == pytest.approx(4 * DEGREE_M, rel=1e-3)
    east_m = 0.02 * DEGREE_M * math.cos(math.radians(64))
    assert math.dist(*points[3:5]) == pytest.approx(east_m, rel=2e-3)


@pytest.mark.parametrize(
    ("text", "words", "columns"),
    [
        (
            "t,id,x,y\n0,a,8.54321,47.3\n9,a,8.54321,47.301\n",
            "like degrees",
            {"latitude": "y", "longitude": "x"},
        ),
        (
            "t,id,trip,lat,lon\n0,1,a,47.3,8\n9,2,a,47.301,8\n",
            "no node would move",
            {"node": "trip"},
        ),
        ("t,id,lat,lon\n0,1,47.3,8\n9,2,47.301,8\n", "no node would move", {"node": False}),
        ("when,lat,lon\n0,47.3,8\n9,47.301,8\n", 'no column "time"', {"time": "when"}),
        (
            "a,0,47.3,8\na,9,47.301,8\n",
            "no header",
            {"node": 1, "time": 2, "latitude": 3, "longitude": 4},
        ),
        ("47.3 8 0\n47.301 8 9\n", "no header", {"time": 3, "latitude": 1, "longitude": 2}),
    ],
)
def test_columns_settle_what_names_do_not(moves, text, words, columns):
    with pytest.raises(InputError, match=words):
        load(moves(text))
    ((_, end),) = ways(moves(text, columns=columns))
    assert end == pytest.approx([9, 0, DEGREE_M / 1000], abs=0.01)


def test_tracks_are_not_merged_for_want_of_a_node_column(moves):
    with pytest.raises(InputError, match='If "uid" or another names the nodes'):
        load(moves(BUSES.replace("id", "uid")))


def test_packed_tables_give_the_plain_result(moves):
    frame, book, sheet = (
        pd.read_csv(io.StringIO(TRIP), parse_dates=["time"]),
        openpyxl.Workbook(),
        io.BytesIO(),
    )
    for row in ["Trip"], [], list(frame), *frame.values.tolist():
        book.active.append(row)
    book.save(sheet)
    packed = {
        "a.csv.gz": gzip.compress(TRIP.encode()),
        "a.parquet": frame.to_parquet(),
        "a.xlsx": sheet.getvalue(),
    }
    for name, content in packed.items():
        assert ways(moves(content, name)) == [[[0, 0, 0], [60, 600, 0]]]
        with pytest.raises(InputError, match="no readable"):
            load(moves(content[:40], name))


def test_gzipped_bonnmotion_and_ns2_with_heights(moves):
    ns2 = '$node_(0) set X_ 0 ;# home\n$node_(0) set Y_ 0\n$ns_ at 0 "$node_(0) setdest 8 0 50 2"\n'
    ns2 += '$ns_ at 1 "$node_(0) set Z_ 3"\n'
    for text, format in ("0 0 0 4 8 0", "bonnmotion"), (ns2, "ns2"):
        assert ways(moves(gzip.compress(text.encode()), "a.gz", format=format))[0][-1] == [4, 8, 0]


def test_rows_with_an_empty_cell_are_skipped_whole(jobs):
    text, size = "time,bits\n1,\n,7\n3,9\n", {"size": {"column": "bits", "unit": "bit"}}
    with pytest.raises(InputError, match="skip_empty"):
        load({"tasks": jobs(text) | size})
    tasks = edgelark.run(load({"tasks": jobs(text, skip_empty=True) | size})).tasks
    assert tasks[["arrival_s", "size_bits"]].values.tolist() == [[3, 9]]


def test_a_task_file_needs_no_header(jobs):
    flow = jobs("4;2,5\n", time={"column": 2, "unit": "s"}) | {"size": {"column": 1, "unit": "B"}}
    tasks = edgelark.run(load({"tasks": flow})).tasks
    assert tasks[["arrival_s", "size_bits"]].values.tolist() == [[2.5, 32]]


@pytest.mark.parametrize("gap", ["", "\n", ",\n"])
def test_a_long_table_keeps_its_values_and_lines(save, gap):
    rows = [f"{datetime(2030, 1, 1) + timedelta(seconds=n)}+01:00, {n}\n" for n in range(4000)]
    path = save("Log\ntime,n\n" + "".join(rows[:9]) + gap + "".join(rows[9:]))
    tasks = read_tasks(path, Layout(), ("n",))
    assert tasks.times.seconds.tolist() == tasks.numbers["n"].tolist() == list(range(4000))
    assert (tasks.times.origin_ns, tasks.lines[-1]) == (1_893_452_400 * 10**9, 4002 + bool(gap))


FCD = """<fcd-export>
<timestep time="00:00:02"><vehicle id="v" x="8" y="47"/><person id="p" x="0" y="0"/></timestep>
<timestep time="00:00:05"><vehicle id="v" x="8" y="48"/></timestep></fcd-export>"""


def test_sumo_gives_vehicles_and_when_they_are_there(moves):
    table = "timestep_time;vehicle_id;vehicle_x;vehicle_y\n0;;;\n2;v;8;47\n5;v;8;48\n"
    for text in FCD, table:
        assert ways(moves(text, format="sumo")) == [[[2, 8, 47], [5, 8, 48]]]
        assert load(moves(text, format="sumo")).joined().stays_s("d")[0].tolist() == [[2, 5]]
    assert load(moves(FCD, format="sumo", present="always")).joined().stays_s("d") is None
    geo = f'<!-- <configuration><fcd-output.geo value="true"/></configuration> -->{FCD}'
    assert ways(moves(geo, format="sumo"))[0][1] == pytest.approx([5, 0, DEGREE_M], abs=0.1)
    with pytest.raises(InputError, match="DOCTYPE"):
        load(moves(f'<!DOCTYPE a [<!ENTITY b "c">]>{FCD}', format="sumo"))


def test_sumo_writes_persons_into_the_columns_of_vehicles(moves):
    header = "timestep_time;vehicle_id;vehicle_x;vehicle_y;vehicle_type;vehicle_lane;vehicle_edge\n"
    rows = "0;v;500;7;bus;e_0;\n0;p;900;1;child;;e\n1;v;510;7;bus;e_0;\n"
    without_lanes = rows.replace("e_0;", ";e").replace("child", "DEFAULT_PEDTYPE")
    for text in rows, without_lanes:
        assert ways(moves(header + text, format="sumo")) == [[[0, 500, 7], [1, 510, 7]]]


@pytest.mark.parametrize(("north", "metres"), [("50", 10), ("40.00009", 0.00009 * DEGREE_M)])
def test_sumos_speeds_tell_metres_from_degrees(moves, north, metres):
    steps = "".join(
        f'<timestep time="{n}"><vehicle id="v" x="8" y="{y}" speed="10"/></timestep>'
        for n, y in enumerate(["40", north])
    )
    text = f'<!-- <configuration><fcd-output.geo value="true"/> --><fcd-export>{steps}</fcd-export>'
    ((first, last),) = ways(moves(text, format="sumo"))
    assert last[2] - first[2] == pytest.approx(metres)


@pytest.mark.parametrize("header", ["light", "irr,microW/cm^2", "E [µW cm⁻²]", "e_uw_cm2"])
@pytest.mark.parametrize("numbered", [False, True])
def test_irradiance_may_have_another_unit(solar, header, numbered):
    text = f"time;{header}\n0;300\n10;100\n"
    columns = {"time": 1, "ghi": 2} if numbered else {"ghi": header}
    indoors = solar(text, columns=columns, unit="uW/cm2")
    assert harvested_j(load(indoors, "20 s")) == pytest.approx(10 * 3 + 10 * 1)
    if header != "light":
        with pytest.raises(InputError, match=r'another unit than W/m2.* "unit: uW/cm2"'):
            load(solar(text, columns=columns), "20 s")


@pytest.mark.parametrize("header", ["lux", "sun (Wh/m2)", "MJ/m²"])
def test_a_header_of_what_is_no_irradiance_is_refused(solar, header):
    with pytest.raises(InputError, match="Convert them to W/m2"):
        load(solar(f"time,{header}\n0,3\n60,1\n", columns={"ghi": header}))


def test_watt_hours_in_each_hour_are_watts(solar):
    hourly = solar("time,Wh/m2\n0,3\n3600,1\n", columns={"ghi": "Wh/m2"})
    assert harvested_j(load(hourly)) == pytest.approx(300)


def test_times_and_metres_are_not_read_against_their_headers(moves):
    text, columns = "time (ms),time of day,x,x_km,y\n0,0,500,1,9\n2000,2,600,2,9\n", {"node": False}
    with pytest.raises(InputError, match='Write "unit: ms" under "time"'):
        load(moves(text, columns=columns | {"time": "time (ms)"}))
    with pytest.raises(InputError, match="Convert them to metres"):
        load(moves(text, columns=columns | {"time": "time of day", "x": "x_km"}))
    stated = moves(text, columns=columns | {"time": "time (ms)"}, time={"unit": "ms"})
    assert ways(stated) == [[[0, 500, 9], [2, 600, 9]]]


LOG = "time,ghi\n2030-01-01 00:00:00,-4\n2030-01-01 00:00:20,100\n2030-01-01 00:00:50,10\n"


def test_a_logged_value_holds_until_the_next(solar):
    assert harvested_j(load(solar(LOG), "60 s")) == pytest.approx(30 * 100 + 10 * 10)
    assert harvested_j(load(solar(LOG), "10 s", start="2030-01-01 00:00:45")) == pytest.approx(550)
    assert "no sun in sun.csv" in " ".join(load(solar(LOG), "20 s").warnings())
    with pytest.raises(InputError, match="begins 60 s after time 0"):
        load(solar(LOG), "9 s", start="2029-12-31 23:59")


@pytest.mark.parametrize(
    ("minute", "offset", "mean_w"),
    [(0, None, 150), (30, None, 100), (0, "3 Jul 11:00", 250), (0, "3 Jul 16:00 UTC", 250)],
)
def test_an_nsrdb_value_holds_around_its_stamp(solar, minute, offset, mean_w):
    text = "Source,Latitude,Longitude,Time Zone,Elevation,Local Time Zone\nNSRDB,40,-75,-5,9,-5\n"
    text += "Year,Month,Day,Hour,Minute,GHI\n"
    text += "".join(f"2021,7,3,{10 + n},{minute},{100 * n + 100}\n" for n in range(3))
    scenario = load(solar(text, "nsrdb", offset=offset), "1 h")
    assert harvested_j(edgelark.load(scenario.plain())) == pytest.approx(3600 * mean_w)
    assert "UTC-05:00" in scenario.notes()[0]


def test_a_tmy3_hour_ends_at_its_stamp(solar):
    text = '1,"T",NC,-5.0,36,-79,273\nDate (MM/DD/YYYY),Time (HH:MM),GHI (W/m^2)\n'
    text += "05/09/1990,12:00,100\n05/09/1990,13:00,300\n"
    assert harvested_j(load(solar(text, "tmy3", offset="9 May 12:00"), "1 s")) == 300
    assert harvested_j(load(solar(text, "tmy3"), "1 s", start="2030-05-09 12:30")) == 300
