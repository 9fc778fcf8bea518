"""How a local worker comes to be. This imports little, so that it can act before the engine loads.

A worker spends most of its start on imports. So the command has one fresh process make them, while
it makes its own, and each worker is a fork of that process. A user's script gets loky's workers,
since a fork server's would run the script again.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Forks are unsafe beside macOS's libraries, and Python 3.11.0 lets any user reach a fork server.
_CAN_FORK = sys.platform == "linux" and sys.version_info >= (3, 11, 1)
_forks: Any = None  # the fork server's context, once that has been started


def start_fork_server() -> None:
    """Have the workers' imports begin now, if this process is the `edgelark` command."""
    global _forks
    program = Path(sys.argv[0]).as_posix().removesuffix("/__main__.py")
    if not _CAN_FORK or Path(program).name != "edgelark":
        return
    from multiprocessing import forkserver

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["edgelark.studies.fork_server"])
    before = dict(os.environ)
    # It must find the modules that this process does, and none in the working folder.
    os.environ.update(_ONE_THREAD, PYTHONPATH=os.pathsep.join(sys.path), PYTHONSAFEPATH="1")
    try:
        with suppress(OSError), ctrl_c_held():  # such as a temporary folder with too long a path
            forkserver.ensure_running()
            _forks = context
    finally:
        _set_environment(before)


def new_executor() -> Any:
    """Return an executor with one worker, which starts with its first request."""
    from loky import ProcessPoolExecutor

    if _forks is None:
        return ProcessPoolExecutor(
            1, initializer=_become_worker, initargs=(os.getpid(),), env=_ONE_THREAD
        )
    environment = os.environ | _ONE_THREAD
    return ProcessPoolExecutor(
        1, context=_forks, initializer=_become_forked_worker, initargs=(environment,)
    )


@contextmanager
def ctrl_c_held() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C while it starts up prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # loky would start it, which lets Ctrl-C through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def import_engine() -> None:
    """Imports make many objects and little garbage, so no collection need ever look at them."""
    gc.disable()
    import_module("edgelark.studies.worker")
    gc.freeze()
    gc.enable()


def _become_worker(parent: int) -> None:
    def wait_for_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)

    _leave_after(wait_for_parent)
    import_engine()


def _become_forked_worker(environment: dict[str, str]) -> None:
    study = multiprocessing.parent_process()
    assert study is not None
    _leave_after(study.join)
    _set_environment(environment)
    import_module("numpy.random").seed()  # or all workers would share its global stream


def _leave_after(wait_for_study: Any) -> None:
    def leave() -> None:
        wait_for_study()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the study stops its workers itself
    threading.Thread(target=leave, daemon=True).start()


def _set_environment(environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)
