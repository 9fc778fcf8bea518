import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgelark
from edgelark import InputError
from edgelark.simcore.inputs.movement import read_movement

# Node 0 waits until 2 s, then goes east at 10 m/s until 4 s, then north at 5 m/s until 6 s.
FILES = {
    "bonnmotion": "2 0 0 4 20 0 6 20 10\n\n0 7 7\n",
    "ns2": """# two nodes
$ns_ at 4.0 "$node_(0) setdest 20 10 5"
$node_(1) set X_ 7.0
$node_(1) set Y_ 7.0
$node_(0) set X_ 0
$node_(0) set Y_ 0
$node_(0) set Z_ 0
$god_ set-dist 0 1 1
$ns_ at 2.0 "$node_(0) setdest 100 0 10"
""",
    "csv": "Trace\nNode; Time ;x;y\ncar10;0;7;7\ncar2;6;20;10\ncar2;2,0;0;0\ncar2;4;20;0\n",
}


def scenario(path, layout, **keys):
    mobility = {"model": "file", "file": str(path), "format": layout}
    return {"duration": "9 s", "devices": {"d": {"mobility": mobility} | keys}}


@pytest.mark.parametrize("layout", FILES)
def test_each_format_gives_the_same_ways(save, layout):
    simulation = edgelark.Simulation(scenario(save(FILES[layout], "trace"), layout))
    for time_s, place_m in (1, (0, 0)), (3, (10, 0)), (5, (20, 5)), (8, (20, 10)):
        simulation.run_until(time_s)
        assert [d.position_m for d in simulation.view.devices] == [pytest.approx(place_m), (7, 7)]


def test_heights_are_left_out(save):
    movement = read_movement(save("#3D\n0 1 2 9 1 3 4 9 2 5 6 9\n", "trace"), "bonnmotion")
    assert movement.positions.points.tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("layout", "text", "line", "words"),
    [
        ("bonnmotion", "0 1 1\n0 1 1 5 2\n", 2, "no whole waypoints"),
        ("bonnmotion", "5 1 1 4 2 2\n", 1, "goes back"),
        ("bonnmotion", "0 1 nan\n", 1, "out of range"),
        ("bonnmotion", FILES["ns2"], 2, "check the format"),
        ("ns2", FILES["ns2"].replace("100 0 10", "100 0"), 9, "a speed"),
        ("ns2", FILES["ns2"].replace("$node_(1) set Y_ 7.0", ""), 3, "no first position"),
        ("ns2", "", 1, "no node"),
        ("csv", FILES["csv"].replace(";6;", ";-6e12;"), 4, "out of range"),
    ],
)
def test_a_bad_trace_is_refused(save, refused, layout, text, line, words):
    refused(line, words, read_movement, save(text, "trace"), layout)


def test_a_trace_needs_a_node_for_each_device(save):
    with pytest.raises(InputError, match=r"count is 3, but .*trace has 2 nodes"):
        edgelark.load(scenario(save(FILES["csv"], "trace"), "csv", count=3))


@given(st.sampled_from(list(FILES)), st.data())
def test_a_mangled_trace_is_refused_or_gives_finite_positions(tmp_path_factory, layout, data):
    words = FILES[layout].replace(";", " ; ").replace("\n", " \n ").split(" ")
    noise = st.sampled_from(
        ["", "0", "-1", "1e308", "1e-320", "inf", "\n", '"', "9999999999", "#3D"]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(noise | st.text(max_size=3))
    path = tmp_path_factory.mktemp("mangled") / "trace"
    path.write_text(" ".join(words), encoding="utf-8")
    try:
        simulation = edgelark.Simulation(scenario(path, layout), trace=False)
    except InputError as error:
        assert f"{path}:" in str(error)
    else:
        simulation.run_until(8)
        assert all(math.isfinite(sum(d.position_m)) for d in simulation.view.devices)
