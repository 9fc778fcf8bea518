"""DataFrames, Arrow tables and networkx graphs that stand for files.

Each is written once to a temporary file that is named after its content. From there on it is a
file like any other: it is read, copied to run folders and sent to workers in the same way.
"""

import atexit
import hashlib
import io
import numbers
import sys
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

from edgelark.simcore.errors import InputError

FOR_OTHER_TABLES = 'For any other format, load it in Python and give a pandas DataFrame as "file".'
FOR_OTHER_GRAPHS = 'For any other format, load it in Python and give a networkx graph as "file".'
_PREFIX = "edgelark-held-"


def is_table(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")


def is_held(value: object) -> bool:
    networkx = sys.modules.get("networkx")
    return is_table(value) or (networkx is not None and isinstance(value, networkx.Graph))


def was_held(path: Path) -> bool:
    """Say whether a file stands for an object, and so lasts only as long as its process."""
    return path.parent.name.startswith(_PREFIX)


def file_of(value: Any) -> Path:
    """Return a file with what a table or a graph holds now."""
    content = io.BytesIO()
    kind, suffix = ("table", "parquet") if is_table(value) else ("graph", "graphml")
    (_write_table if is_table(value) else _write_graph)(value, content)
    sha256 = hashlib.sha256(content.getbuffer()).hexdigest()
    path = Path(_folder().name, f"{kind}-{sha256[:12]}.{suffix}").resolve()
    if not path.exists():
        try:
            with NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(content.getbuffer())
            Path(draft.name).replace(path)
        except OSError as error:
            problem = f"A {kind} cannot be saved in {path.parent} ({error.strerror})."
            raise InputError(f"{problem} Make room there, or set TMPDIR.") from None
    return path


@cache
def _folder() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix=_PREFIX)
    atexit.register(folder.cleanup)
    return folder


def _write_table(table: Any, file: io.BytesIO) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(table, pandas.DataFrame):
        names, columns = _frame_columns(table, pandas)
        table = pa.table([pa.array(each, from_pandas=True) for each in columns], names=names)
    parquet.write_table(pa.table(table), file)


def _frame_columns(frame: Any, pandas: Any) -> tuple[list[str], list[Any]]:
    """A level of the index is a column too, after the others, if it has a name or holds times."""
    named = list(frame.items())
    for place, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(place)
        name = "time" if name is None and level.dtype.kind in "mM" else name
        if name is not None and name not in frame.columns:
            named.append((name, pandas.Series(level)))
    # A column of Python objects may mix types, which Arrow refuses. Cells are read as text anyway.
    columns = [each.astype("string") if each.dtype == object else each for _, each in named]
    return [str(name) for name, _ in named], columns


def _write_graph(graph: Any, file: io.BytesIO) -> None:
    import networkx as nx

    plain = nx.MultiDiGraph() if graph.is_directed() else nx.MultiGraph()
    for node, attributes in graph.nodes(data=True):
        place = dict(zip("xy", attributes["pos"], strict=False)) if _has_pos(attributes) else {}
        plain.add_nodes_from([(node, _as_texts(place | attributes))])
    edges = enumerate(graph.edges(data=True))
    plain.add_edges_from((a, b, key, _as_texts(own)) for key, (a, b, own) in edges)
    nx.write_graphml_xml(plain, file)


def _has_pos(attributes: dict[Any, Any]) -> bool:
    return hasattr(pos := attributes.get("pos"), "__len__") and not isinstance(pos, str)


def _as_texts(attributes: dict[Any, Any]) -> dict[str, str]:
    """GraphML gives each attribute one type, and has none for lists or objects."""
    return {
        str(name): str(value)
        for name, value in attributes.items()
        if isinstance(value, str | numbers.Real)
    }
