"""Runs requests on a Dask cluster."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError, RunError, how_to_install
from edgelark.simcore.inputs.reads import digest
from edgelark.storing.sources import is_private
from edgelark.studies.mirror import Mirror, neighbours
from edgelark.studies.pools import Pool
from edgelark.studies.worker import Outcome, RunRequest, work

_CONNECTING_S = 10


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
        self.futures: dict[Any, Mirror] = {}
        self.asked: dict[str, set[Path]] = {}  # what each scenario's runs turned out to read
        self.others: dict[object, tuple[Path, ...]] = {}
        self.check()

    def room(self) -> int:
        return self._room

    def submit(self, request: RunRequest) -> Any:
        packed = request.packed
        mentioned = {Path(os.path.abspath(packed.working / name)) for name in packed.mentioned}
        asked = sorted(self.asked.setdefault(packed.key, mentioned))
        files = {path: digest(path) for path in asked} | packed.files
        for path, was in files.items():
            if str(was) not in self.contents:
                content = path.read_bytes()
                if hashlib.sha256(content).hexdigest() != was:
                    raise RunError(f"{path} has changed since the study began. Run it again.")
                # As a task and not scattered, so that it outlives the worker that holds it.
                self.contents[was] = self.client.submit(bytes, content, key=f"file-{was}")
        code = {path.parent for path in packed.files if path.suffix == ".py"}
        folders = frozenset(code | {packed.working} if packed.has_code else ())
        if folders not in self.others:
            self.others[folders] = tuple(neighbours(folders))
        mirror = Mirror(tuple(files.items()), self.others[folders], packed.working)
        contents = [self.contents[str(was)] for was in files.values()]
        future = self.client.submit(work, request, mirror, contents, pure=False)
        self.futures[future] = mirror
        return future

    def outcome(self, request: RunRequest, future: Any) -> Outcome | None:
        mirror = self.futures.pop(future)
        if future.cancelled():
            raise self._lost()
        try:
            outcome = dict(future.result())
        except Exception as error:
            return {"error": f"The cluster could not run it: {type(error).__name__}: {error}"}
        unlike = set()
        for name, was in outcome.get("reads", {}).items():
            path = Path(os.path.abspath(mirror.working / name))
            if path.is_file() and not is_private(path, mirror.working) and digest(path) != was:
                unlike.add(path)
        if wanted := unlike - dict(mirror.files).keys():
            self.asked[request.packed.key] |= wanted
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
