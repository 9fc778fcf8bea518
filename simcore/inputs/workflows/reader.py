"""A workflow file of either format."""

from pathlib import Path

from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.files import MB, cached, decoded
from edgelark.simcore.inputs.workflows.dax import read_dax
from edgelark.simcore.inputs.workflows.subtasks import Workflow
from edgelark.simcore.inputs.workflows.wfformat import read_wfformat

MAX_BYTES = 200 * MB


@cached(4)
def read_workflow(path: Path, frequency_hz: float) -> Workflow:
    """Return the graph whose subtasks take their runtimes at this clock."""
    text = decoded(path, read_unpacked(path, MAX_BYTES))
    is_xml = text[:1000].lstrip().startswith("<")
    subtasks = (read_dax if is_xml else read_wfformat)(path, text)
    return subtasks.workflow(frequency_hz)
