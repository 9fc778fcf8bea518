"""Runs the examples of README.md and of every page in docs/.

A page's fenced blocks run in order, in a folder that starts empty:

- `python` is executed, in one namespace for the whole page.
- `yaml` must parse. A whole scenario, one with `duration` and `devices`, is run, and must pass
  the JSON Schema.
- In `sh`, `bash`, `shell` and `console`, each line that starts with `edgelark` must exit with 0.
  There is no shell, so no pipes or variables. Other lines, such as `make test`, are left alone.
- Any other language, such as `text`, is ignored.

An HTML comment on the line before a block changes that:

    <!-- file: NAME -->    write the block, of any language, to NAME for later blocks to use
    <!-- skip: REASON -->  leave out a block that is slow or only illustrates
    <!-- exit: 2 -->       the block's commands must exit with this status

Keep examples to a second or two. A report takes longer, so pass `--no-report` where none is needed.
"""

import json
import re
import shlex
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import gallery
import jsonschema
import pytest
import results

import edgelark
from edgelark.cli import main
from edgelark.loading.bundled import SCHEMA, bundled, described
from edgelark.simcore.inputs.document import read_document

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(
    r"^(?: *<!-- *(?P<mark>file|skip|exit)\b:? *(?P<value>[^\n]*?) *-->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Block(NamedTuple):
    line: int
    language: str
    text: str
    mark: str | None
    value: str | None


def blocks(page):
    source = page.read_text(encoding="utf-8")
    for found in BLOCK.finditer(source):
        line = source.count("\n", 0, found.start("text"))
        text = re.sub(f"(?m)^{found['indent']}", "", found["text"])
        yield Block(line, found["language"], text, found["mark"], found["value"])


def run_commands(block, monkeypatch):
    expected = int(block.value) if block.mark == "exit" else 0
    for command in re.findall(r"(?m)^(?:\$ )?(edgelark\b.*)", block.text.replace("\\\n", " ")):
        monkeypatch.setattr(sys, "argv", shlex.split(command, comments=True))
        with pytest.raises(SystemExit) as stop:
            main()
        assert (stop.value.code or 0) == expected, command


def run_yaml(block):
    path = Path(f"line-{block.line}.yaml")
    path.write_text(block.text, encoding="utf-8")
    document = read_document(path)
    assert not document.faults
    if {"duration", "devices"} <= document.data.keys():
        edgelark.run(path)
        jsonschema.Draft7Validator(json.loads(SCHEMA.read_bytes())).validate(document.data)


def run_page(page, monkeypatch):
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for block in blocks(page):
        print(f"{page.name}:{block.line}")  # a failure's output ends with its block
        if block.mark == "skip":
            continue
        if block.mark == "file":
            Path(block.value).parent.mkdir(parents=True, exist_ok=True)
            Path(block.value).write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            exec(compile("\n" * block.line + block.text, page, "exec"), vars(module))
        elif block.language == "yaml":
            run_yaml(block)
        elif block.language in ("sh", "bash", "shell", "console"):
            run_commands(block, monkeypatch)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page, monkeypatch)


@pytest.mark.parametrize(
    ("example", "error"),
    [
        ("```python\n1 / 0\n```", ZeroDivisionError),
        ("```sh\nedgelark check nothing.yaml\n```", AssertionError),
        ("<!-- exit: 2 -->\n```sh\nedgelark list\n```", AssertionError),
        ("```yaml\nduration: 1\ndevices: {a: {}}\n```", edgelark.InputError),
    ],
)
def test_a_broken_example_fails(example, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text(f"<!-- skip: wrong -->\n```python\nunknown\n```\n\n{example}\n")
    with pytest.raises(error):
        run_page(page, monkeypatch)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.fixture(scope="module")
def api():
    generator = pytest.importorskip("api_reference")  # it needs the docs extra
    return generator, generator.Reference()


def test_every_public_name_and_parameter_has_its_text(api):
    _, reference = api
    assert reference.gaps == []
    assert set(edgelark.__all__) - {"__version__"} <= reference.names.keys()


def test_the_api_reference_is_current(api):
    generator, reference = api
    is_current = generator.PAGE.read_text(encoding="utf-8") == reference.text
    assert is_current, "Run: python tools/api_reference.py"


def test_a_missing_or_stale_text_is_found(api, monkeypatch):
    generator, reference = api
    package = reference.package
    monkeypatch.setattr(package["DeviceView.charge"], "docstring", None)
    docstring = package["load"].docstring
    monkeypatch.setattr(docstring, "value", docstring.value.replace("seed:", "sed:"))
    assert generator.Reference(package).gaps == [
        "load(seed)",
        "load describes sed, which it does not take",
        "DeviceView.charge",
        "StationView.charge",  # the same property
    ]


def test_the_gallery_has_all_that_is_bundled():
    text = gallery.PAGE.read_text(encoding="utf-8")
    pictures = {path.stem: path.stat().st_size for path in gallery.PICTURES.iterdir()}
    for name, path in bundled().items():
        is_study = described(path)[0] == "study"
        assert re.search(rf"edgelark {'study' if is_study else 'run'} {name}[ `\n]", text), name
        assert is_study or pictures.pop(name) < 40_000, name
    assert not pictures
    is_current = text == gallery.page()
    assert is_current, "Run: python tools/gallery.py minimal"


def test_a_study_writes_its_table_and_published_figures_stay(tmp_path):
    """Five tasks of 10⁸ cycles take κ f² c = 0.1 J each at 1 GHz, and a quarter at half that."""
    tasks = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "1 kbit", "cycles": 1e8}
    phone = {"cpu": {"frequency": "1 GHz", "capacitance": 1e-27}, "tasks": tasks}
    spec = {
        "name": "clocks",
        "scenario": {"duration": "4.9 s", "devices": {"phone": phone}},
        "cases": {"fast": {}, "slow": {"devices.phone.cpu.frequency": "500 MHz"}},
        "agents": ["local"],
        "metrics": ["energy.device_j"],
        "seeds": 2,
    }
    study = edgelark.study(spec, tmp_path / "clocks", jobs=1, report=False)
    mark = "<!-- results: {study: clocks, across: true} -->\n\n"
    other = "<!-- results: {study: other} -->\n\n| a |\n|---|\n| 1 |\n"
    stale = "| Setting | local | Published |\n|---|---|---|\n| slow (mJ) | 7 | 130 |\n"
    assert results.rewrite(f"{mark}{stale}\n{other}", study.name, study.parts) == (
        f"{mark}| Setting | local | Published |\n| --- | --- | --- |\n"
        f"| fast (mJ) | 500 ± 0 |  |\n| slow (mJ) | 125 ± 0 | 130 |\n\n{other}"
    )
    with pytest.raises(SystemExit, match="written by hand"):
        results.rewrite(mark + stale.replace("slow", "gone"), study.name, study.parts)

    agents = {"full": "local", "half": {"model": "local", "clock": "slowest"}}
    spec |= {"agents": agents, "cases": {"due": {"devices.phone.tasks.deadline": "0.2 s"}}}
    study = edgelark.study(spec, tmp_path / "savings", jobs=1, report=False)
    mark = "<!-- results: {study: clocks, across: true, saving: half, without: [full]} -->\n\n"
    header, _, row, *rest = results.rewrite(f"{mark}Text", study.name, study.parts).splitlines()[2:]
    assert rest == ["", "Text"]
    assert header == "| Setting | half | Saving (%) |"
    assert row.startswith("| due (mJ) | 125 ± 0 | 75.0 ")
