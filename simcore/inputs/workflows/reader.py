"""A workflow file of any format."""

import io
import re
from functools import partial
from pathlib import Path

from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.files import MB, cached, decoded
from edgelark.simcore.inputs.positions import is_graph
from edgelark.simcore.inputs.topology import line_of, parse_graph
from edgelark.simcore.inputs.workflows.attributed import attributed, parse_dot
from edgelark.simcore.inputs.workflows.dax import read_dax
from edgelark.simcore.inputs.workflows.subtasks import Subtasks, Workflow
from edgelark.simcore.inputs.workflows.wfformat import read_wfformat

MAX_BYTES = 200 * MB
_DOT = re.compile(r"(?i)(?<![^\r\n])[ \t]*(?:strict\s+)?(?:di)?graph\b")


@cached(4)
def read_workflow(path: Path, frequency_hz: float | None) -> Workflow:
    """Return the graph whose subtasks take their runtimes at this clock, or raise `NoClock`."""
    text = decoded(path, read_unpacked(path, MAX_BYTES))
    if is_graph(path):
        import networkx as nx

        graph = nx.relabel_nodes(parse_graph(path, text), str)
        return attributed(Subtasks(path, partial(_graph_line, text)), graph, frequency_hz)
    first = text[:1000].lstrip()[:1]
    if first not in "<{" and _DOT.search(text):
        text = io.StringIO(text, newline=None).read()
        graph = parse_dot(path, text)
        return attributed(Subtasks(path, partial(_dot_line, text)), graph, frequency_hz)
    subtasks = (read_dax if first == "<" else read_wfformat)(path, text)
    return subtasks.workflow(subtasks.clock_hz(frequency_hz))


def _graph_line(text: str, *names: str) -> int:
    return line_of(text, "node" if len(names) == 1 else "edge", {}, *names)


def _dot_line(text: str, *names: str) -> int:
    ends = r"\s*->\s*".join(f'"?{re.escape(name)}"?' for name in names)
    found = re.search(rf"(?m)^[ \t]*{ends}\s*\[", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
