"""Sends users' classes and objects to a worker as they are in memory, and names them by that."""

from __future__ import annotations

import hashlib
import inspect
import io
import sys
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from edgelark.simcore.scenario.stored import names_used
from edgelark.simcore.scenario.workspace import own_modules


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, copied: dict[str, ModuleType]) -> None:
        super().__init__(file)
        self.copied = copied
        self.imported: dict[str, ModuleType] = {}  # within the functions that were copied

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if reduced is NotImplemented:
            return reduced
        if inspect.isfunction(obj):
            names = names_used(obj.__code__, "IMPORT_NAME")
            self.imported |= {name: self.copied[name] for name in names if name in self.copied}
        elif inspect.isclass(obj) and reduced[0].__name__.startswith("_make_skeleton"):
            # Without its random id, each load gives a new class, and equal classes equal bytes.
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


class _Namer(_Pickler):
    def persistent_id(self, obj: Any) -> Any:
        """Leave out what differs between processes: order in sets, identity of texts, places."""
        if type(obj) is str:
            return sys.intern(obj)
        if type(obj) in (set, frozenset) and all(type(item) is str for item in obj):
            return [type(obj).__name__, *sorted(obj)]
        if isinstance(obj, CodeType):
            names = obj.co_names, obj.co_varnames, obj.co_freevars
            counts = obj.co_argcount, obj.co_kwonlyargcount, obj.co_flags
            steps = obj.co_code, obj.co_exceptiontable
            return [ascii((names, counts, steps)), *obj.co_consts]
        return None


def _dump(kind: type[_Pickler], value: Any, homes: Iterable[str]) -> bytes:
    """Write the value, and then the user's modules that its functions import as they run."""
    copied = own_modules() | {name: sys.modules[name] for name in homes if name in sys.modules}
    added = [m for n, m in copied.items() if n not in cloudpickle.list_registry_pickle_by_value()]
    added = list({m.__name__: m for m in added if m.__name__ in sys.modules}.values())
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        imported: dict[str, ModuleType] = {}
        while True:
            pickler = kind(file := io.BytesIO(), copied)
            pickler.dump((value, imported))
            if pickler.imported.keys() <= imported.keys():
                return file.getvalue()
            imported = imported | pickler.imported
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def dumps(value: Any, homes: Iterable[str]) -> bytes:
    """Copy the code of users' modules, and of the modules `homes`. Other code goes by name."""
    return _dump(_Pickler, value, homes)


def loads(payload: bytes) -> Any:
    """Return the value. Call it within a workspace, which then holds the modules that came too."""
    value, imported = cloudpickle.loads(payload)
    sys.modules.update(imported)
    return value


def digest_of(value: Any, homes: Iterable[str]) -> str:
    return hashlib.sha256(_dump(_Namer, value, homes)).hexdigest()
