"""Copies and pickles of a run at any event."""

from __future__ import annotations

import copyreg
import io
import pickle
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from types import CoroutineType, FunctionType, GeneratorType, ModuleType
from typing import Any, Self, TypeVar

import cloudpickle
import numpy as np

from edgelark.simcore import cloning
from edgelark.simcore.compilation import sources_digest
from edgelark.simcore.errors import RunError
from edgelark.simcore.generators import is_spawned
from edgelark.simcore.interrupts import promptly
from edgelark.simcore.randomness import restart
from edgelark.simcore.record.garbage import rare_collections
from edgelark.simcore.scenario.workspace import FILE_MODULE
from edgelark.simcore.state import State

T = TypeVar("T")
_MANY_DEVICES = 100_000
_kernel_digest = cache(sources_digest)
_new = copyreg.__newobj__  # type: ignore[attr-defined]


@contextmanager
def pickled_by_value(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Have cloudpickle copy the code of some modules, and not name it."""
    with ExitStack() as stack:
        for module in modules:
            name = module.__name__
            if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


class Copyable:
    """Holds a run, and can be pickled and deep-copied with all of it."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process has not run users' files, so their code goes along.
        ran = [module for name, module in sys.modules.items() if name.startswith(FILE_MODULE)]
        with pickled_by_value(ran):
            return _loads, (_Pickler().dumps(self), _kernel_digest())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return clone(self)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes each of the kernel's objects empty, and their states in later rounds."""

    def __init__(self) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file, protocol=5)
        self.empty: list[State] = []

    def dumps(self, value: Any) -> bytes:
        try:
            self.dump(value)
            while batch := self.next_round():
                self.dump(batch)
        except (TypeError, pickle.PicklingError) as error:
            raise RunError(f"This run cannot be copied: {error}.") from error
        self.dump(None)
        return self.file.getvalue()

    def next_round(self) -> list[Any]:
        batch, self.empty = self.empty, []
        return [(each, cloning.state_of(each)) for each in batch]

    def reducer_override(self, each: Any) -> Any:
        if isinstance(each, State):
            self.empty.append(each)
            return _new, (type(each),)
        if type(each) in cloning.VEC_TYPES:
            return cloning.reduced_vec(each)
        if isinstance(each, Copyable):
            return _new, (type(each),), each.__getstate__()
        if type(each) is object and each is getattr(sys.modules.get("simpy.events"), "PENDING", 0):
            return pkgutil.resolve_name, ("simpy.events:PENDING",)  # SimPy knows it by identity
        if isinstance(each, GeneratorType) and each.gi_frame is None:  # it has ended
            return iter, ((),)
        if isinstance(each, GeneratorType | CoroutineType):
            raise RunError(
                f"This run cannot be copied, since Python cannot copy {each.__qualname__}, a "
                "running generator or SimPy process. Write it as an agent's hook, or as an "
                "object with __next__."
            )
        return super().reducer_override(each)


class _Cloner(_Pickler):
    """Within a process, the kernel's objects are copied directly. What never changes is shared."""

    ready: dict[int, list[Any]] = {}  # noqa: RUF012 (for each copy that is being made)
    numbers = count()

    def __init__(self) -> None:
        super().__init__()
        self.number = next(self.numbers)
        self.kept = self.ready[self.number] = []
        self.twins = cloning.Twins()
        self.spawned: list[Any] = []  # generators that users' code spawned from the run's

    def next_round(self) -> list[Any]:
        if foreign := self.twins.take_foreign():
            return foreign
        last, self.spawned = self.spawned, []  # written again, so that their copies are known
        return last

    def reducer_override(self, each: Any) -> Any:
        if each is _ready:
            return NotImplemented
        if isinstance(each, State) or type(each) in cloning.VEC_TYPES:
            each = self.twins.of(each)
        elif not _never_changes(each):
            if is_spawned(each):
                self.spawned.append(each)
            return super().reducer_override(each)
        self.kept.append(each)
        return _ready, (self.number, len(self.kept) - 1)


def _never_changes(each: Any) -> bool:
    if isinstance(each, FunctionType):
        return not each.__closure__
    if isinstance(each, np.ndarray):
        return not each.flags.writeable
    if type(each) is getattr(sys.modules.get("pyarrow"), "Buffer", None):
        return True  # a finished piece of the trace
    return isinstance(each, type | ModuleType) or getattr(type(each), "shared_by_forks", False)


def _ready(number: int, place: int) -> Any:
    return _Cloner.ready[number][place]


def _read(content: bytes) -> tuple[Any, list[Any]]:
    """Return the value, and the items of all later rounds."""
    unpickler = pickle.Unpickler(io.BytesIO(content))
    return unpickler.load(), [item for batch in iter(unpickler.load, None) for item in batch]


def _loads(content: bytes, kernel_digest: str = "") -> Any:
    if kernel_digest != _kernel_digest():  # its objects may have other attributes
        raise RunError("Another Edgelark wrote this pickle. Load it with the one that wrote it.")
    value, states = _read(content)
    for each, state in states:
        cloning.fill(each, state)
    for each, _ in states:
        each.copied()
    return value


def clone(value: T, salt: int | None = None) -> T:
    """Return an independent copy. With a `salt`, all that it has still to draw is drawn anew."""
    with rare_collections(_MANY_DEVICES):  # all that is made here stays
        return promptly(lambda: _clone(value, salt))


def _clone(value: T, salt: int | None) -> T:
    cloner = _Cloner()
    try:
        copy: T
        copy, foreign = _read(cloner.dumps(value))
    finally:
        del cloner.ready[cloner.number]
    for each in cloner.twins.finish(foreign):
        each.copied()
        if salt is not None:
            each.reseed(salt)
    if salt is not None:
        for rng in foreign[len(cloner.twins.gaps) :]:
            restart(rng, salt)
    return copy
