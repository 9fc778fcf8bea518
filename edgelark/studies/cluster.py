"""Runs requests on a Dask cluster."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError, RunError, how_to_install
from edgelark.simcore.inputs.reads import digest
from edgelark.studies.pools import Pool
from edgelark.studies.worker import ONE_AT_A_TIME, Outcome, RunRequest, work
from edgelark.studies.worker_scenario import under

_CONNECTING_S = 10
_MOST_NAMES = 2000  # that are sent of one folder, with those inside it


def _work_on_copies(
    request: RunRequest, version: str, files: list[tuple[Path, bytes]], empty: str
) -> Outcome:
    """On a worker: lay the files out as the user has them, once for each version, and work.

    The `empty` files let code find what is beside it. A run that opens one is made again with it.
    """
    from distributed import get_worker

    root = Path(get_worker().local_directory, f"edgelark-{version}").resolve()
    with ONE_AT_A_TIME:
        if not (working := under(root, request.sent.inputs.working)).exists():
            for path, content in (
                dict.fromkeys(map(Path, json.loads(empty)), b"") | dict(files)
            ).items():
                under(root, path).parent.mkdir(parents=True, exist_ok=True)
                under(root, path).write_bytes(content)
            working.mkdir(parents=True, exist_ok=True)
        return work(request, root)


def _files_in(folders: Iterable[Path]) -> Iterator[Path]:
    """Yield the files in some folders and one level below, but for hidden ones."""
    for folder in folders:
        found = chain(folder.glob("[!.]*"), folder.glob("[!._]*/[!.]*"))
        yield from filter(os.path.isfile, islice(found, _MOST_NAMES))


class DaskPool(Pool):
    """Each file goes to the cluster once, and from there to the workers that need it."""

    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            from distributed import Client
        except ImportError:
            raise InputError(f"A scheduler needs Dask. {how_to_install('cluster')}") from None
        try:
            self.client: Any = Client(address, timeout=_CONNECTING_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self.address = address
        self.contents: dict[str, Any] = {}
        self.futures: dict[Any, set[Path]] = {}  # the files that each was sent
        self.asked: dict[str, set[Path]] = {}  # what each scenario's runs turned out to read
        self.beside: dict[object, str] = {}  # the files in some folders, as JSON: Dask walks a list
        self.check()

    def room(self) -> int:
        return self._room

    def submit(self, request: RunRequest) -> Any:
        inputs = request.sent.inputs
        mentioned = {Path(os.path.abspath(inputs.working / name)) for name in inputs.mentioned}
        asked = sorted(self.asked.setdefault(request.sent.key, mentioned))
        files = {path: digest(path) for path in asked} | inputs.files
        for path, was in files.items():
            if str(was) not in self.contents:
                content = path.read_bytes()
                if hashlib.sha256(content).hexdigest() != was:
                    raise RunError(f"{path} has changed since the study began. Run it again.")
                # As a task and not scattered, so that it outlives the worker that holds it.
                self.contents[was] = self.client.submit(bytes, content, key=f"file-{was}")
        code = {path.parent for path in inputs.files if path.suffix == ".py"}
        folders = frozenset(code | {inputs.working} if inputs.has_code else ())
        if folders not in self.beside:
            self.beside[folders] = json.dumps(list(map(str, _files_in(folders))))
        empty = self.beside[folders]
        version = hashlib.sha256(ascii((files, empty, inputs.working)).encode()).hexdigest()[:16]
        contents = [(path, self.contents[str(was)]) for path, was in files.items()]
        future = self.client.submit(_work_on_copies, request, version, contents, empty, pure=False)
        self.futures[future] = set(files)
        return future

    def outcome(self, request: RunRequest, future: Any) -> Outcome | None:
        sent = self.futures.pop(future)
        if future.cancelled():
            raise self._lost()
        try:
            outcome = dict(future.result())
        except Exception as error:
            return {"error": f"The cluster could not run it: {type(error).__name__}: {error}"}
        unlike = set()
        for name, was in outcome.get("reads", {}).items():
            if (path := request.sent.inputs.file_to_copy(name)) and digest(path) != was:
                unlike.add(path)
        if wanted := unlike - sent:
            self.asked[request.sent.key] |= wanted
            return None
        if unlike and "error" not in outcome:
            return {"error": f"The worker read another {min(unlike)} than this machine has."}
        return outcome

    def check(self) -> None:
        if self.client.status != "running":
            raise self._lost()
        self._room: int = max(4 * sum(self.client.nthreads().values()), 256)

    def _lost(self) -> RunError:
        return RunError(
            f"Lost the scheduler at {self.address}. The same command resumes the study."
        )

    def close(self) -> None:
        self.client.close()
