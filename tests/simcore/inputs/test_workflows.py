"""Workflow files and neural networks as graphs."""

import json

import pytest

from edgelark import InputError
from edgelark.simcore import limits
from edgelark.simcore.inputs.networks import network_graph
from edgelark.simcore.inputs.workflows.reader import read_workflow

DAX = """<adag>
<job id="a" runtime="2">
<uses file="raw" link="input" size="4000"/><uses file="flat" link="output" size="1000"/></job>
<job id="b" runtime="0.5">
<uses file="flat" link="input" size="1000"/><uses file="sum" link="output" size="10"/></job>
<child ref="b"><parent ref="a"/></child>
</adag>"""
SIZES = {"raw": 4000, "flat": 1000, "sum": 10}
JOBS = [("a", [], 2, "raw", "flat"), ("b", ["a"], 0.5, "flat", "sum")]


def wfformat_14():
    tasks = [
        {
            "name": name,
            "parents": parents,
            "runtimeInSeconds": runtime_s,
            "files": [
                {"name": file, "link": link, "sizeInBytes": SIZES[file]}
                for file, link in zip(files, ("input", "output"), strict=True)
            ],
        }
        for name, parents, runtime_s, *files in JOBS
    ]
    return json.dumps({"schemaVersion": "1.4", "workflow": {"tasks": tasks}})


def wfformat_15():
    tasks = [
        {"id": name, "parents": parents, "inputFiles": [reads], "outputFiles": [writes]}
        for name, parents, _, reads, writes in JOBS
    ]
    files = [{"id": name, "sizeInBytes": size} for name, size in SIZES.items()]
    runs = [{"id": job[0], "runtimeInSeconds": job[2]} for job in JOBS]
    workflow = {"specification": {"tasks": tasks, "files": files}, "execution": {"tasks": runs}}
    return json.dumps({"schemaVersion": "1.5", "workflow": workflow})


def read(folder, text):
    (path := folder / "flow").write_text(text)
    return read_workflow(path, 2e9)[:2]


@pytest.mark.parametrize(
    "text",
    [DAX, f'<?xml version="1.0" encoding="shift_jis"?>{DAX}', wfformat_14(), wfformat_15()],
    ids=["dax", "dax that names an encoding", "1.4", "1.5"],
)
def test_each_format_gives_the_same_graph(tmp_path, text):
    graph, warnings = read(tmp_path, text)
    assert [subtask[:5] for subtask in graph.subtasks] == [
        ("a", 4e9, (), 32_000, 0),
        ("b", 1e9, ((0, 8_000),), 0, 80),
    ]
    assert not warnings


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</adag>", '<child ref="a"><parent ref="b"/></child></adag>', ":2: .* a after b after a"),
        ('parent ref="a"', 'parent ref="z"', ':6: the parent "z" is no task'),
        ('"0.5"', '"-1"', ':4: the runtime of "b" .* negative'),
        (' runtime="0.5"', "", ':4: the task "b" has no runtime'),
        ('id="b"', 'id="a"', ':4: two tasks are called "a"'),
        ("<adag>", '<!DOCTYPE adag [<!ENTITY e "1">]><adag>', ":1: .* no entity is expanded"),
        ("</adag>", "", ":7: the XML is broken"),
    ],
)
def test_a_fault_is_refused_with_its_line(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, DAX.replace(old, new))


def test_too_many_subtasks_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SUBTASKS", 1)
    with pytest.raises(InputError, match=":4: there are more than 1 tasks"):
        read(tmp_path, DAX)


def nextflow(*tasks):
    """Each task is its name, the file that it reads and the file that it writes."""
    listed = [
        {
            "name": name,
            "id": str(number),
            "parents": [],
            "runtimeInSeconds": 1,
            "files": [
                {"path": file[:-1], "name": file[-1], "link": link, "sizeInBytes": 10}
                for file, link in zip(files, ("input", "output"), strict=True)
            ],
        }
        for number, (name, *files) in enumerate(tasks, 1)
    ]
    return json.dumps({"schemaVersion": "1.4", "workflow": {"tasks": listed}})


def test_tasks_of_one_name_are_told_apart_and_take_their_edges_from_files(tmp_path):
    text = nextflow(("sum", "/2/b", "c"), ("cut", "a", "/1/b"), ("cut", "a", "/2/b"))
    graph, warnings = read(tmp_path, text)
    assert [subtask[:5] for subtask in graph.subtasks] == [
        ("sum", 2e9, ((2, 80),), 0, 80),
        ("cut_2", 2e9, (), 80, 80),
        ("cut_3", 2e9, (), 80, 0),
    ]
    assert not warnings


def test_a_parent_may_be_an_id_but_no_name_that_repeats(tmp_path):
    text = nextflow(("sum", "b", "c"), ("cut", "a", "x"), ("cut", "a", "b"))
    assert read(tmp_path, text.replace("[]", '["3"]', 1))[0].subtasks[0].after == ((2, 80),)
    with pytest.raises(InputError, match='"cut", and 2 tasks have that name'):
        read(tmp_path, text.replace("[]", '["cut"]', 1))


def test_a_file_that_is_changed_in_place_comes_from_the_task_that_changed_it(tmp_path):
    graph, _ = read(tmp_path, nextflow(("p", "a", "b"), ("q", "b", "b"), ("r", "b", "c")))
    assert [subtask.after for subtask in graph.subtasks] == [(), ((0, 80),), ((1, 80),)]


def test_of_several_writers_the_first_counts(tmp_path):
    text = nextflow(("p", "a", "b"), ("q", "a", "b"), ("r", "b", "c"))
    graph, (warning,) = read(tmp_path, text)
    assert graph.subtasks[2].after == ((0, 80),)
    assert "several writers" in warning


def test_a_file_travels_from_a_task_that_is_no_listed_parent(tmp_path):
    third = '<job id="c" runtime="1"><uses file="flat" link="input"/>'
    third += '<uses file="raw" link="output" size="1"/></job>'
    third += '<child ref="c"><parent ref="b"/></child></adag>'
    graph, warnings = read(tmp_path, DAX.replace("</adag>", third))
    assert graph.subtasks[2].after == ((1, 0), (0, 8000))
    assert graph.subtasks[0].input == 32_000  # which the last task overwrites
    assert not warnings


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (' size="4000"/>', '><metadata key="size"> 4000 </metadata></uses>'),
        ("<adag>", '<adag><file name="raw"><metadata key="size">4000</metadata></file>'),
    ],
)
def test_a_size_may_be_metadata(tmp_path, old, new):
    graph, warnings = read(tmp_path, DAX.replace(old, new).replace(' size="4000"', ""))
    assert (graph.subtasks[0].input, warnings) == (32_000, ())


def test_a_file_without_a_size_warns(tmp_path):
    graph, (warning,) = read(tmp_path, DAX.replace(' size="4000"', ""))
    assert graph.subtasks[0].input == 0
    assert "have no size" in warning


@pytest.mark.parametrize(
    ("model", "giga_macs"), [("alexnet", 0.71), ("vgg16", 15.47), ("resnet18", 1.81)]
)
def test_networks_have_the_multiply_adds_that_torchvision_states(model, giga_macs):
    layers = network_graph(model, 1, 32, 8).subtasks
    assert round(sum(layer.cycles for layer in layers) / 1e9, 2) == giga_macs
    assert (layers[0].input, layers[-1].output) == (3 * 224 * 224 * 8, 1000 * 32)
