import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.document import dump_yaml, parse_value, read_document

seeded = settings(derandomize=True, deadline=None, max_examples=150)
awkward = st.text("01.e-+_:#?,[]{}&*!<>'\"~ \n\tx", max_size=5) | st.text(max_size=5)
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=8,
)


def test_scalars_follow_yaml_1_2_and_keys_are_text():
    data = parse_value("{a: 1e-27, on: no, 3: 010, t: 12:00, d: 2025-01-31, q: '1', n: ~, b: true}")
    assert data == {
        **{"a": 1e-27, "on": "no", "3": 10, "t": "12:00"},
        **{"d": "2025-01-31", "q": "1", "n": None, "b": True},
    }


def test_aliases_are_copies_and_own_keys_win_a_merge():
    data = parse_value("a: &a {x: [1], y: 2}\nb: {y: 3, <<: [*a, {x: 0, z: 4}]}\nc: *a")
    data["a"]["x"].append(9)
    assert data["b"] == {"x": [1], "y": 3, "z": 4}
    assert data["c"] == {"x": [1], "y": 2}


def test_json_may_have_tabs_a_byte_order_mark_and_escapes(save):
    data = {"name": "Zoë 🛰", "cpu": {"capacitance": 1e-27, "cores": [1, 2]}}
    document = read_document(save("\ufeff" + json.dumps(data, indent="\t"), "s.json"))
    assert document.data == data
    assert document.where(("cpu", "cores", 1)) == f"{document.path}:7"


@pytest.mark.parametrize(
    ("key", "line"),
    [((), 2), (("devices",), 3), (("devices", "robot", 1), 6), (("devices", "Robot", 7, "x"), 4)],
)
def test_where_gives_the_deepest_step_that_exists(save, key, line):
    path = save("# note\r\nseed: 1\r\ndevices:\r\n  Robot:\r\n    - a\r\n    - b\r\n", "s.yaml")
    assert read_document(path).where(key) == f"{path}:{line}"


def test_every_repeated_key_is_a_fault(save):
    path = save("a: 1\nb:\n  c: 1\n  c: 2\na: 3\n", "s.yaml")
    assert read_document(path).faults == [
        f"{path}:4: b.c is repeated (first on line 3). Keep one of them.",
        f"{path}:5: a is repeated (first on line 1). Keep one of them.",
    ]
    with pytest.raises(InputError, match="a is repeated"):
        parse_value("{a: 1, a: 2}")


# Level n holds 10 ** (n + 1) values of 4 bytes, so line 7 is the first past 10 MB.
BOMB = "".join(
    f"l{n}: &l{n} [{', '.join([f'*l{n - 1}' if n else 'lol'] * 10)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("# nothing\n", 1, "empty"),
        ("- a\n", 1, "not a mapping"),
        ("a: 1\nb: [1, 2\nc: 3\n", 3, "from line 2"),
        ("a:\n\tb: 1\n", 2, "not tabs"),
        ("a:\u00a01\nb: 2\n", 2, "no-break space"),
        (b"a: 1\nb: caf\xe9\n", 2, "UTF-8"),
        ("a: 1\nb: \x00\n", 2, "control character"),
        ("a: !!python/name:os.getcwd\n", 1, "not plain data"),
        ("a: &a [*a]\n", 1, "its own anchor"),
        ("a: *b\n", 1, "no anchor"),
        ("a: {<<: 1}\n", 1, "only mappings"),
        ("[a]: 1\n", 1, "a key is a list"),
        ('a: "\\UFFFFFFFF"\n', 1, "escape"),
        ("a: 1\n---\nb: 2\n", 2, "second document"),
        pytest.param("a: " + "[" * 50 + "]" * 50, 1, "50 deep", id="deep"),
        pytest.param("a: " + "[" * 5000, 1, "50 deep", id="far too deep"),
        pytest.param(f"a: &a {'[' * 49}{']' * 49}\nb: [*a]", 2, "50 deep", id="deep alias"),
        pytest.param(BOMB, 7, "aliases are expanded", id="aliases"),
        pytest.param("#" * 10_000_001, 1, "10 MB", id="large"),
    ],
)
def test_a_bad_document_is_refused_with_its_line(save, refused, content, line, words):
    refused(line, words, read_document, save(content, "s.yaml"))


def test_a_missing_file_and_a_folder_are_refused(tmp_path, refused):
    refused(1, "no such file", read_document, tmp_path / "s.yaml")
    refused(1, "cannot be read", read_document, tmp_path)


def test_short_leaves_are_written_on_one_line():
    data = {"seed": 1, "robot": {"cpu": {"frequency": "1 GHz"}, "at": ["1 m", "2"]}}
    assert dump_yaml(data) == 'seed: 1\nrobot:\n  cpu: {frequency: 1 GHz}\n  at: [1 m, "2"]\n'


@seeded
@given(documents)
def test_what_is_written_reads_back_equal(data):
    assert repr(parse_value(dump_yaml({"key": data}))) == repr({"key": data})


@seeded
@given(st.text("a1:-?,[]{}&*!|>'\"%@#\\ \n\t", max_size=12))
def test_any_text_gives_plain_data_or_a_refusal(text):
    try:
        data = parse_value(text)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert json.loads(json.dumps(data)) == data


def test_a_merged_key_has_the_line_of_its_anchor(save):
    path = save("a: &a\n  x: 1\n  y: 2\nb:\n  <<: *a\n  y: 3\n", "s.yaml")
    assert [read_document(path).where(("b", key)) for key in "xy"] == [f"{path}:2", f"{path}:6"]


def test_json_joins_the_halves_of_a_character_but_no_escaped_backslash(save):
    data = {"a": "🛰", "b": r"\ud83d\udef0"}
    assert read_document(save(json.dumps(data), "s.json")).data == data


def test_what_is_written_may_pass_the_limit_but_its_aliases_may_not(save, refused):
    data = {"description": "x" * 10_000_001}
    text = dump_yaml(data)
    assert read_document(save(text, "s.yaml")).data == data
    refused(1, "10 MB", read_document, save(text.partition("\n")[2], "s.yaml"))
    refused(3, "aliases", read_document, save(text.replace(": x", ": &x x") + "b: *x", "s.yaml"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("b: &cpu.fast 1", "Name anchors with"),
        ("b: {c: note:, d: 1}", "quote a text"),
        ("b: [:x]", "quote a text"),
        (r'b: "\ud83d\udef0"', "escape"),
    ],
)
def test_yaml_that_libyaml_cannot_read_is_refused_with_its_line(save, refused, text, words):
    refused(2, words, read_document, save(f"a: see &c.f above\n{text}\n", "s.yaml"))
