"""WfCommons' WfFormat 1.4 to 1.6."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.held import FOR_OTHER_GRAPHS
from edgelark.simcore.inputs.workflows.subtasks import Place, Subtask, Subtasks

_KINDS: dict[type, str] = {dict: "a mapping", list: "a list"}


def read_wfformat(path: Path, text: str) -> Subtasks:
    subtasks = Subtasks(path, partial(_line, text))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = (
            f"this is neither XML nor whole JSON ({getattr(error, 'msg', 'too large a value')})."
        )
        remedy = f"Name a WfFormat, Pegasus DAX, DOT or GraphML file. {FOR_OTHER_GRAPHS}"
        subtasks.refuse(getattr(error, "lineno", 1), f"{cause} {remedy}")
    workflow = _part(subtasks, data, "workflow", dict)
    if (version := str(data.get("schemaVersion"))) in ("1.0", "1.1", "1.2", "1.3"):
        message = f"this is WfFormat {version}. Convert it to a version from 1.4 to 1.6."
        subtasks.refuse(("schemaVersion",), message)
    (_with_specification if "specification" in workflow else _with_tasks)(subtasks, workflow)
    return subtasks


def _with_tasks(subtasks: Subtasks, workflow: dict[str, Any]) -> None:
    """Read 1.4. Pegasus' edges hold names, and Nextflow gives one name to all tasks of a step."""
    tasks = _part(subtasks, workflow, "tasks", list)
    counts = Counter(names := [_name(subtasks, task, "name", ("tasks",)) for task in tasks])
    by_id = {}
    for name, task in zip(names, tasks, strict=True):
        if counts[name] > 1 and "id" in task:
            subtask = subtasks.add(f"{name}_{task['id']}", ("tasks", "id", str(task["id"])))
        else:
            subtask = subtasks.add(name, ("tasks", "name", name))
        if "id" in task:
            by_id[str(task["id"])] = subtask.name
        _runtime(subtasks, subtask, task, subtask.place)
        for file in _list(subtasks, task, "files", subtask.place):
            own = _name(subtasks, file, "name", subtask.place)
            whole = f"{str(file['path']).rstrip('/')}/{own}" if file.get("path") else own
            subtasks.use(subtask, whole, file.get("link"), file.get("sizeInBytes"), subtask.place)
    for subtask, task in zip(subtasks.by_name.values(), tasks, strict=True):
        for edge in _edges(subtasks, subtask, task):
            parent, child = (
                end if end in subtasks.by_name else by_id.get(end, end) for end in edge
            )
            if shared := next((end for end in (parent, child) if counts[end] > 1), None):
                problem = (
                    f"an edge names {quoted(shared)}, and {counts[shared]} tasks have that name."
                )
                subtasks.refuse(subtask.place, f"{problem} Write the id of each one that it means.")
            subtasks.link(parent, child, subtask.place)


def _with_specification(subtasks: Subtasks, workflow: dict[str, Any]) -> None:
    specification, sizes = _part(subtasks, workflow, "specification", dict), {}
    for file in _list(subtasks, specification, "files", ("files",)):
        name = _name(subtasks, file, "id", ("files",))
        if (size := file.get("sizeInBytes")) is not None:
            sizes[name] = subtasks.amount(size, "size", name, ("files", "id", name))
    for task in _part(subtasks, specification, "tasks", list):
        name = _name(subtasks, task, "id", ("specification",))
        subtask = subtasks.add(name, ("specification", "id", name))
        for parent, child in _edges(subtasks, subtask, task):
            subtasks.link(parent, child, subtask.place)
        for link in ("input", "output"):
            for name in map(str, _list(subtasks, task, f"{link}Files", subtask.place)):
                subtasks.use(subtask, name, link, sizes.get(name), subtask.place)
    if "execution" not in workflow:
        subtasks.refuse(("workflow",), 'there is no "execution", so no task has a runtime. Add it.')
    for task in _part(subtasks, workflow["execution"], "tasks", list):
        name = _name(subtasks, task, "id", ("execution",))
        place = "execution", "id", name
        if name not in subtasks.by_name:
            subtasks.refuse(place, f"{quoted(name)} is no task of the specification. Remove it.")
        if subtasks.by_name[name].runtime_s is not None:
            subtasks.refuse(place, f"{quoted(name)} has two runtimes. Keep one.")
        _runtime(subtasks, subtasks.by_name[name], task, place)


def _edges(subtasks: Subtasks, subtask: Subtask, task: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the parent and child of each edge that a task lists."""
    yield from (
        (str(parent), subtask.name) for parent in _list(subtasks, task, "parents", subtask.place)
    )
    yield from (
        (subtask.name, str(child)) for child in _list(subtasks, task, "children", subtask.place)
    )


def _runtime(subtasks: Subtasks, subtask: Subtask, task: dict[str, Any], place: Place) -> None:
    if (runtime := task.get("runtimeInSeconds")) is not None:
        subtask.runtime_s = subtasks.amount(runtime, "runtime", subtask.name, place)


def _part(subtasks: Subtasks, owner: Any, key: str, kind: type) -> Any:
    if not isinstance(owner, dict) or not isinstance(owner.get(key), kind):
        subtasks.refuse(
            (key,), f'"{key}" is missing, or is not {_KINDS[kind]}. Name a WfFormat file.'
        )
    return owner[key]


def _list(subtasks: Subtasks, owner: dict[str, Any], key: str, place: Place) -> list[Any]:
    if not isinstance(found := owner.get(key) or [], list):
        subtasks.refuse(place, f'"{key}" is not a list. Put it in brackets.')
    return found


def _name(subtasks: Subtasks, entry: Any, key: str, place: Place) -> str:
    if not isinstance(entry, dict) or not isinstance(entry.get(key), str | int):
        subtasks.refuse(place, f'an entry here has no "{key}": {quoted(str(entry))}. Add it.')
    return str(entry[key])


def _line(text: str, section: str, key: str = "", name: str = "") -> int:
    """Find a section, or an entry of it. Only a refusal needs to, so the parser keeps no lines."""
    found = re.search(rf'"{section}"\s*:', text)
    if found and key:
        spellings = (json.dumps(name, ensure_ascii=plain)[1:-1] for plain in (True, False))
        entry = rf'"{key}"\s*:\s*"?(?:{"|".join(map(re.escape, spellings))})["\s,}}]'
        found = re.compile(entry).search(text, found.end()) or found
    return text.count("\n", 0, found.start()) + 1 if found else 1
