"""WfCommons' WfFormat 1.4 to 1.6."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.workflows.jobs import Job, Jobs, Place

_KINDS: dict[type, str] = {dict: "a mapping", list: "a list"}


def read_wfformat(path: Path, text: str) -> Jobs:
    jobs = Jobs(path, partial(_line, text))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = (
            f"this is neither XML nor whole JSON ({getattr(error, 'msg', 'too large a value')})."
        )
        jobs.refuse(getattr(error, "lineno", 1), f"{cause} Name a WfFormat or Pegasus DAX file.")
    workflow = _part(jobs, data, "workflow", dict)
    if (version := str(data.get("schemaVersion"))) in ("1.0", "1.1", "1.2", "1.3"):
        message = f"this is WfFormat {version}. Convert it to a version from 1.4 to 1.6."
        jobs.refuse(("schemaVersion",), message)
    (_with_specification if "specification" in workflow else _with_tasks)(jobs, workflow)
    return jobs


def _with_tasks(jobs: Jobs, workflow: dict[str, Any]) -> None:
    """Read 1.4. Pegasus' edges hold names, and Nextflow gives one name to all tasks of a step."""
    tasks = _part(jobs, workflow, "tasks", list)
    counts = Counter(names := [_name(jobs, task, "name", ("tasks",)) for task in tasks])
    by_id = {}
    for name, task in zip(names, tasks, strict=True):
        if counts[name] > 1 and "id" in task:
            job = jobs.add(f"{name}_{task['id']}", ("tasks", "id", str(task["id"])))
        else:
            job = jobs.add(name, ("tasks", "name", name))
        if "id" in task:
            by_id[str(task["id"])] = job.name
        _runtime(jobs, job, task, job.place)
        for file in _list(jobs, task, "files", job.place):
            own = _name(jobs, file, "name", job.place)
            whole = f"{str(file['path']).rstrip('/')}/{own}" if file.get("path") else own
            jobs.use(job, whole, file.get("link"), file.get("sizeInBytes"), job.place)
    for job, task in zip(jobs.by_name.values(), tasks, strict=True):
        for edge in _edges(jobs, job, task):
            parent, child = (end if end in jobs.by_name else by_id.get(end, end) for end in edge)
            if shared := next((end for end in (parent, child) if counts[end] > 1), None):
                problem = (
                    f"an edge names {quoted(shared)}, and {counts[shared]} tasks have that name."
                )
                jobs.refuse(job.place, f"{problem} Write the id of each one that it means.")
            jobs.link(parent, child, job.place)


def _with_specification(jobs: Jobs, workflow: dict[str, Any]) -> None:
    specification, sizes = _part(jobs, workflow, "specification", dict), {}
    for file in _list(jobs, specification, "files", ("files",)):
        name = _name(jobs, file, "id", ("files",))
        if (size := file.get("sizeInBytes")) is not None:
            sizes[name] = jobs.amount(size, "size", name, ("files", "id", name))
    for task in _part(jobs, specification, "tasks", list):
        name = _name(jobs, task, "id", ("specification",))
        job = jobs.add(name, ("specification", "id", name))
        for parent, child in _edges(jobs, job, task):
            jobs.link(parent, child, job.place)
        for link in ("input", "output"):
            for name in map(str, _list(jobs, task, f"{link}Files", job.place)):
                jobs.use(job, name, link, sizes.get(name), job.place)
    if "execution" not in workflow:
        jobs.refuse(("workflow",), 'there is no "execution", so no task has a runtime. Add it.')
    for task in _part(jobs, workflow["execution"], "tasks", list):
        name = _name(jobs, task, "id", ("execution",))
        place = "execution", "id", name
        if name not in jobs.by_name:
            jobs.refuse(place, f"{quoted(name)} is no task of the specification. Remove it.")
        if jobs.by_name[name].runtime_s is not None:
            jobs.refuse(place, f"{quoted(name)} has two runtimes. Keep one.")
        _runtime(jobs, jobs.by_name[name], task, place)


def _edges(jobs: Jobs, job: Job, task: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the parent and child of each edge that a task lists."""
    yield from ((str(parent), job.name) for parent in _list(jobs, task, "parents", job.place))
    yield from ((job.name, str(child)) for child in _list(jobs, task, "children", job.place))


def _runtime(jobs: Jobs, job: Job, task: dict[str, Any], place: Place) -> None:
    if (runtime := task.get("runtimeInSeconds")) is not None:
        job.runtime_s = jobs.amount(runtime, "runtime", job.name, place)


def _part(jobs: Jobs, owner: Any, key: str, kind: type) -> Any:
    if not isinstance(owner, dict) or not isinstance(owner.get(key), kind):
        jobs.refuse((key,), f'"{key}" is missing, or is not {_KINDS[kind]}. Name a WfFormat file.')
    return owner[key]


def _list(jobs: Jobs, owner: dict[str, Any], key: str, place: Place) -> list[Any]:
    if not isinstance(found := owner.get(key) or [], list):
        jobs.refuse(place, f'"{key}" is not a list. Put it in brackets.')
    return found


def _name(jobs: Jobs, entry: Any, key: str, place: Place) -> str:
    if not isinstance(entry, dict) or not isinstance(entry.get(key), str | int):
        jobs.refuse(place, f'an entry here has no "{key}": {quoted(str(entry))}. Add it.')
    return str(entry[key])


def _line(text: str, section: str, key: str = "", name: str = "") -> int:
    """Find a section, or an entry of it. Only a refusal needs to, so the parser keeps no lines."""
    found = re.search(rf'"{section}"\s*:', text)
    if found and key:
        spellings = (json.dumps(name, ensure_ascii=plain)[1:-1] for plain in (True, False))
        entry = rf'"{key}"\s*:\s*"?(?:{"|".join(map(re.escape, spellings))})["\s,}}]'
        found = re.compile(entry).search(text, found.end()) or found
    return text.count("\n", 0, found.start()) + 1 if found else 1
