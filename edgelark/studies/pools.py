"""What keeps workers busy, and the pool of processes on this machine."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from edgelark.studies.worker import Outcome, RunRequest, work
from edgelark.studies.worker_start import ctrl_c_held, new_executor


class Pool:
    """Keeps its workers busy, and yields each outcome as it comes."""

    def __init__(self) -> None:
        self.finished: SimpleQueue[tuple[RunRequest, Any]] = SimpleQueue()

    def run(self, requests: Iterable[RunRequest]) -> Iterator[tuple[RunRequest, Outcome]]:
        waiting, running = iter(requests), 0
        while True:
            while running < self.room() and (request := next(waiting, None)):
                self._start(request)
                running += 1
            if not running:
                return
            try:
                request, future = self.finished.get(timeout=1)
            except Empty:
                self.check()
                continue
            if (outcome := self.outcome(request, future)) is None:
                self._start(request)
            else:
                running -= 1
                yield request, outcome

    def _start(self, request: RunRequest) -> None:
        self.submit(request).add_done_callback(lambda future: self.finished.put((request, future)))

    def room(self) -> int:
        """Return how many requests may be under way."""
        raise NotImplementedError

    def submit(self, request: RunRequest) -> Any:
        raise NotImplementedError

    def outcome(self, request: RunRequest, future: Any) -> Outcome | None:
        """Return what came of a request, or None to try it again."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise an error if no outcome can come."""

    def close(self) -> None:
        raise NotImplementedError


class LocalPool(Pool):
    """An executor for each worker, so that one that dies takes no other's request with it.

    A pool of one does built-in requests in this process, which saves starting a worker.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        # loky renews a worker that has grown, as one does by importing torch, and says so.
        warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while", module="loky")
        self.size = size
        self.idle: list[Any] = []
        self.busy: dict[Any, Any] = {}
        self.retried: set[str] = set()

    def room(self) -> int:
        return self.size

    def submit(self, request: RunRequest) -> Any:
        if self.size == 1 and request.is_built_in:
            done: Future[Outcome] = Future()
            done.set_result(work(request))
            return done
        while self.idle:
            try:
                return self._give(self.idle.pop(), request)
            except RuntimeError:  # it died while idle
                continue
        fresh = new_executor()
        with ctrl_c_held():
            return self._give(fresh, request)

    def _give(self, executor: Any, request: RunRequest) -> Any:
        future = executor.submit(work, request)
        self.busy[future] = executor
        return future

    def outcome(self, request: RunRequest, future: Any) -> Outcome | None:
        if (executor := self.busy.pop(future, None)) is None:
            return dict(future.result())
        if future.exception() is None:
            self.idle.append(executor)
            return dict(future.result())
        executor.shutdown(kill_workers=True)
        if request.key in self.retried:
            return {"error": "Its process died twice. It may need more memory than there is."}
        self.retried.add(request.key)
        return None

    def close(self) -> None:
        for executor in self.busy.values():
            executor.shutdown(kill_workers=True)
        for executor in self.idle:
            executor.shutdown()
