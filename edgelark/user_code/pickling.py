"""Sends users' classes and objects to a worker as they are in memory, and names them by that."""

from __future__ import annotations

import hashlib
import inspect
import io
import re
import sys
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from edgelark.simcore.copying import pickled_by_value
from edgelark.simcore.scenario.stored import names_used
from edgelark.simcore.scenario.workspace import FILE_MODULE, own_modules

_CLASS_ID = re.compile("[0-9a-f]{32}")  # the UUID by which cloudpickle knows a class again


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
        elif inspect.isclass(obj):
            # Without its random id, each load gives a new class, and equal classes equal bytes.
            make, arguments, *rest = reduced
            kept = (None if type(a) is str and _CLASS_ID.fullmatch(a) else a for a in arguments)
            return make, tuple(kept), *rest
        return reduced


class _StablePickler(_Pickler):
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


def _dump(kind: type[_Pickler], value: Any, modules: Iterable[str]) -> bytes:
    """Write the value, and then the user's modules that its functions import as they run."""
    copied = own_modules() | {
        name: sys.modules[name] for name in sorted(filter(_is_copied, modules))
    }
    imported: dict[str, ModuleType] = {}
    with pickled_by_value(copied.values()):
        while True:
            pickler = kind(file := io.BytesIO(), copied)
            pickler.dump((value, imported))
            if pickler.imported.keys() <= imported.keys():
                return file.getvalue()
            imported = imported | pickler.imported


def _is_copied(module: str) -> bool:
    is_pythons = module.partition(".")[0] in sys.stdlib_module_names  # as that of a partial is
    is_by_name = is_pythons or module.startswith(("edgelark.", FILE_MODULE))
    return module in sys.modules and not is_by_name


def dumps(value: Any, modules: Iterable[str]) -> bytes:
    """Copy the code of users' modules, and of the installed `modules`. Other code goes by name."""
    return _dump(_Pickler, value, modules)


def loads(payload: bytes) -> Any:
    """Return the value. Call it within a workspace, which then holds the modules that came too."""
    value, imported = cloudpickle.loads(payload)
    sys.modules.update(imported)
    return value


def digest_of(value: Any, modules: Iterable[str]) -> str:
    return hashlib.sha256(_dump(_StablePickler, value, modules)).hexdigest()
