from datetime import datetime, timedelta

import pytest

from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.table import read_table
from edgelark.simcore.inputs.task_file import read_tasks


def column(path, name):
    table = read_table(path, [name])
    return table.columns([table.place([name])])[0]


def read_numbers(path, name):
    return column(path, name).numbers()


def read_labels(path, name):
    names, codes = column(path, name).labels()
    return [names[code] for code in codes]


def read_times_s(path, name, unit, date_format):
    return read_tasks(path, Layout((("time", name),), False, unit, date_format)).times.seconds


@pytest.mark.parametrize(
    "text",
    [
        "time,size,device\n1500,1200.5,Zoë\n0.5,3,门\n",
        "\ufeff Time , SIZE ,Device\r\n1500, 1200.5 ,Zoë\r\n0.5,3,门",
        "time;size;device\n1500;1.200,5;Zoë\n0,5;3;门\n",
        "time;size;device\n1.500;1200,5;Zoë\n0,5;3;门\n",
        "time\tsize\tdevice\r1500\t1 200,5\tZoë\r0,5\t3\t门\r",
        'time,size,device\n1500,"1,200.5",Zoë\n0.5,3,"门"\n',
        "Time,,\nmeasured in May; by us\n\ntime,size,device\n,,\n1500,1200.5,Zoë\n\n0.5,3,门\n",
        ',time,size,device,note\n0,1500,1200.5,Zoë,"two\nlines"\n1,0.5,3,门,\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(save, text):
    path = save(text)
    assert read_times_s(path, "time", "ms", None).tolist() == [1.5, 0.0005]
    assert read_numbers(path, "size").tolist() == [1200.5, 3]
    assert read_labels(path, "device") == ["Zoë", "门"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a\n1,5\n", 1.5),
        ("a,b\n1.500,2\n", 1.5),
        ("a;b\n1,500;2,5\n", 1.5),
        ("a;b\n1.500;2,5\n", 1500),
        ('a,b\n"1,500",2.5\n', 1500),
    ],
)
def test_other_cells_settle_the_decimal_mark(save, text, value):
    assert read_numbers(save(text), "a").tolist() == [value]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("size\n", 1, "no rows"),
        ("Title\nid,sise\n1,2\n", 2, 'Did you mean "sise"?'),
        ("Size,SIZE\n1,2\n", 1, "could both be"),
        ("id,size\n1,2\n\n2,1,5\n", 4, "expected 2 cells in this row but found 3"),
        ("id,size\n1,1,5\n", 2, "found 3"),
        ("id,size\n1,2\n3\n", 3, "found 1"),
        ("id,size\n1,\n", 2, "is empty"),
        ("id,size\n1,n/a\n", 2, "not a number"),
        ("id,size\n1,NaN\n", 2, "not a finite number"),
        ("id;size\n1;1,500\n", 2, "ambiguous"),
        ("id;size\n1;1.500\n", 2, "ambiguous"),
        ("id;size\n1;1.5\n2;2,5\n", 3, "Use one mark"),
        ("id,size\n1,2\nTotal,2\n", 3, "sums up"),
        ('size,note\n1,"open\n2,b\n3,c\n', 2, "quote is not closed"),
        ("size\n1\n".encode("utf-16"), 1, "UTF-8"),
        pytest.param("size\n" + "1," * 1_500_000, 2, "over 1 MB", id="long line"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(save, refused, text, line, words):
    refused(line, words, read_numbers, save(text), "size")


def test_lines_count_titles_and_empty_rows(save):
    path = save("Tasks\n\nid,size\n1,5\n\n2,6\n")
    assert list(column(path, "size").lines) == [4, 6]


def test_a_result_is_shared_and_read_only_until_the_file_changes(save):
    first = read_times_s(path := save("a\n1\n"), "a", "s", None)
    assert read_times_s(path, "a", "s", None) is first
    assert not first.flags.writeable
    assert read_times_s(save("a\n22\n"), "a", "s", None).tolist() == [22]


@pytest.mark.parametrize(
    ("later", "earlier", "date_format"),
    [
        ("2025-02-01 00:00:00.25", "2025-01-31 23:00:00", None),
        ("2025-02-01T01:00:00.250+01:00", "2025-01-31T23:00:00Z", None),
        ("01.02.2025 00:00:00,25", "31.01.2025 23:00", None),
        ("2/1/25 12:00:00.25 AM", "1/31/25 11:00 PM", None),
        ("Sat, 1 Feb 2025 00:00:00.25 GMT", "Fri, 31 Jan 2025 18:00:00 -0500", None),
        ("February 1st, 2025 0:00:00.25", "31-Jan-2025 23:00", None),
        ("01/02/2025 11:00:00.25", "01/02/2025 10:00", None),  # either order gives the same
        ("02/01/2025 00:00:00.25", "01/01/2025 23:00:00.0", "%d/%m/%Y %H:%M:%S.%f"),
        ("110000.25", "100000.0", "%H%M%S.%f"),
    ],
)
def test_date_times_count_from_the_earliest(save, later, earlier, date_format):
    path = save(f"t;id\n{later};1\n{earlier};2\n")
    assert read_times_s(path, "t", None, date_format).tolist() == [3600.25, 0]


@pytest.mark.parametrize(
    ("cells", "unit", "date_format", "line", "words"),
    [
        ("1\n2", None, None, 2, '"unit" under "time"'),
        ("1\n-2e12", "s", None, 3, "out of range"),
        ("1\n2", "kbit", None, 1, "a data size"),
        ("01/01/2025\n02/01/2025", None, None, 3, '"format" under "time"'),
        ("25-01-31\n25-01-30", None, None, 2, "or the year could come first"),
        ("13/01/2025\n01/13/2025", None, None, 3, "fits the other rows"),
        ("2025-01-01\n2025-02-30", None, None, 3, "nor a date"),
        ("2025-01-01 10:00Z\n2025-01-01 11:00", None, None, 3, "time zone"),
        ("2025-01-01 10:00 CET", None, None, 2, "nor a date"),
        ("2025-01-01", None, "%d/%m/%Y", 2, "does not fit the format"),
    ],
)
def test_doubtful_times_are_refused(save, refused, cells, unit, date_format, line, words):
    refused(line, words, read_times_s, save(f"t\n{cells}\n"), "t", unit, date_format)


def test_names_that_look_alike_are_one_device(save):
    path = save("came\u0301ra\nZo\u00eb A\nZoe\u0308\u00a0A\nZo\u00eb  A\n")
    assert read_labels(path, "cam\u00e9ra") == ["Zoë A"] * 3


def test_names_that_differ_only_in_letter_case_are_refused(save, refused):
    path = save("device\ncamera\ndoor\nCamera\n")
    refused(4, 'differs from "camera" only in letter case', read_labels, path, "device")


def test_a_year_of_two_digits_is_not_guessed(save, refused):
    path = save("time\n25-01-31 10:00\n25-02-01 10:00\n")  # a day apart, or thirty years
    refused(2, "or the year could come first", read_times_s, path, "time", None, None)
    assert read_times_s(path, "time", None, "%y-%m-%d %H:%M").tolist() == [0, 86_400]


def test_iso_8601_needs_no_separators(save):
    path = save("time\n20250131T235959Z\n20250201T010001.5+0100\n")
    assert read_times_s(path, "time", None, None).tolist() == [0, 2.5]


def long_table(change=None):
    """Row n is 61.25 n seconds after 23:00 on 30 January. It is long enough for Arrow's reader."""
    start = datetime(2025, 1, 30, 23)
    rows = [
        f"{start + timedelta(seconds=61.25 * n):%d/%m/%Y %H:%M:%S.%f};{n},5;robot {n % 3}"
        for n in range(3000)
    ]
    if change:
        rows[2500] = rows[2500].replace(*change, 1)
    return "\n".join(["time;size;device", *rows])


def read_long(path, date_format=None, skip_empty=False):
    layout = Layout((("time", "time"), ("node", "device")), skip_empty, None, date_format)
    return read_tasks(path, layout, ("size",))


@pytest.mark.parametrize("date_format", [None, "%d/%m/%Y %H:%M:%S.%f"])
def test_a_long_table_has_its_dates_numbers_and_labels(save, date_format):
    tasks = read_long(save(long_table((";2500,5", ";"))), date_format, skip_empty=True)
    rows = [n for n in range(3000) if n != 2500]
    assert tasks.times.seconds.tolist() == [61.25 * n for n in rows]
    assert tasks.times.origin_ns == (20_118 * 24 + 23) * 3600 * 10**9
    assert tasks.numbers["size"].tolist() == [n + 0.5 for n in rows]
    assert tasks.devices.codes.tolist() == [n % 3 for n in rows]
    assert list(tasks.lines) == [n + 2 for n in rows]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("01/02", "30/02"), "nor a date"),
        ((";", "Z;"), "time zone"),
        ((",5", ".5"), "decimal mark"),
        (("robot", "Robot"), "letter case"),
    ],
)
def test_a_long_table_is_refused_with_the_line(save, refused, change, words):
    refused(2502, words, read_long, save(long_table(change)))


def test_each_of_many_small_files_is_read_once(save):
    paths = [save("t\n1\n", f"{n}.csv") for n in range(40)]
    first = [read_times_s(path, "t", "s", None) for path in paths]
    assert all(read_times_s(p, "t", "s", None) is was for p, was in zip(paths, first, strict=True))
