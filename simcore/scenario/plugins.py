"""References to users' code: `file.py:Name`, `module:Name`, or an object from a script."""

from __future__ import annotations

import copy
import importlib
import inspect
import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.scenario import workspace
from edgelark.simcore.scenario.stored import STORED_WITH, class_values

# Marks an object that a file cannot describe, so that the file refuses to run without it.
IN_MEMORY = "made_in_python"
SCALARS = frozenset((str, int, float, bool, type(None)))  # what a walk need not look into


def bare(key: object) -> str:
    """Return a key as the schema spells it: letter case and spaces around it play no part."""
    return str(key).strip().lower()


@dataclass(frozen=True)
class Plugin:
    """A model or agent: a name with options, or a Python object."""

    model: str
    options: dict[str, Any] = field(default_factory=dict)
    value: Any = None
    origin: str | None = None  # where in a script the object is
    stored_with: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, raw: object) -> Plugin:
        if isinstance(raw, Plugin):
            return raw
        if isinstance(raw, str | Path):
            return cls(str(raw).strip())
        if isinstance(raw, dict):
            options = {
                "model" if bare(key) == "model" else str(key).strip(): v for key, v in raw.items()
            }
            if "model" not in options:
                raise ValueError('needs a "model".')
            if options.pop(IN_MEMORY, False):
                raise ValueError("was an object made in Python. Run that program to repeat it.")
            named = cls.parse(options.pop("model"))
            if not isinstance(notes := options.pop(STORED_WITH, named.stored_with), dict):
                raise ValueError(f"has a {STORED_WITH} that is damaged. Remove it.")
            return replace(named, options=named.options | options, stored_with=notes)
        if raw is None or isinstance(raw, int | float | list):
            raise ValueError(f'is {raw!r}. Give a name, or a class as "file.py:Class".')
        return cls(_reference(raw if _is_code(raw) else type(raw)), value=raw)

    @property
    def file(self) -> Path | None:
        source = self.model.rpartition(":")[0]
        return Path(source) if source.endswith(".py") else None

    @property
    def label(self) -> str:
        return self.model.rpartition(":")[2] if ":" in self.model else Path(self.model).name

    @property
    def kind(self) -> Any:
        """The class or function that it was given as, or the class of its object."""
        return self.value if _is_code(self.value) else type(self.value)

    def _in_workspace(self) -> AbstractContextManager[object]:
        roots, folder = (self.stored_with.get(key) for key in ("import_from", "working_folder"))
        if self.value is not None or not (self.file or roots or folder):
            return nullcontext()
        return workspace.current(str(self.file), roots or (), folder).entered()

    def target(self) -> Any:
        if self.value is not None:
            return self.value
        with self._in_workspace():
            return resolve(self.model)

    def make(self) -> Any:
        """Return a fresh object, so that no run inherits another's state."""
        with self._in_workspace():
            target = self.target()
            if _is_code(target):
                return construct(target, self.options)
            if self.options:
                raise InputError(f"{self.label} is an object already, and takes no options.")
            return copy.deepcopy(target)

    def function(self) -> Any:
        """Return a function with its options, or else a fresh object that can be called."""
        target = self.target()
        found = partial(target, **self.options) if inspect.isroutine(target) else self.make()
        if not callable(found):
            raise InputError(f"{self.label} cannot be called. Give a function.")
        return found

    def refuse_other_values(self) -> None:
        """A stored scenario names a class by its file, which may not be what was in memory."""
        if (was := self.stored_with.get("class_values")) and class_values(self.target()) != was:
            raise InputError(
                f"{self.label} had other values in memory when this scenario was stored than its "
                "file gives it. Run the program that set them, or remove class_values."
            )

    def _notes(self) -> dict[str, Any]:
        return {STORED_WITH: self.stored_with} if self.stored_with else {}

    def plain(self) -> dict[str, Any]:
        """Describe it for a file, or say that no file can."""
        options = self.options
        if self.value is not None and not _is_code(self.value):
            options = _arguments(self.value)
        if "<" in self.model or not _is_plain(options):
            options = {IN_MEMORY: True}
        if IN_MEMORY in options and self.origin:
            return {"model": self.origin} | self.options
        return {"model": self.model} | options | self._notes()

    def expanded(self) -> dict[str, Any]:
        """Return it as a mapping in which options can be changed."""
        model = self.model if self.value is None else replace(self, options={})
        return {"model": model} | self.options | self._notes()


def plugins_of(value: object) -> Iterator[Plugin]:
    """Yield each agent, process and user's model in a scenario, or in a part of one."""
    if isinstance(value, Plugin):
        yield value
    elif isinstance(value, list | dict) or hasattr(value, "__pydantic_fields_set__"):
        items = value if isinstance(value, list | dict) else vars(value)
        for item in items.values() if isinstance(items, dict) else items:
            if type(item) not in SCALARS:
                yield from plugins_of(item)


def construct(factory: Any, options: dict[str, Any]) -> Any:
    """Call a class with a scenario's options, and explain the ones that it does not take."""
    parameters = inspect.signature(factory).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        spelt = {bare(name): name for name in parameters if name not in options}
        options = {k if k in parameters else spelt.pop(bare(k), k): v for k, v in options.items()}
        for name in sorted(options.keys() - parameters.keys()):
            problem = f'{factory.__name__} has no option "{name}".'
            raise InputError(f"{problem} {nearest(name, parameters)}")
    try:
        return factory(**copy.deepcopy(options))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{factory.__name__} could not be made: {blame(error)}") from error


def resolve(reference: str) -> Any:
    """Return what `file.py:Name` or `module:Name` names. Dots go on into keys and items."""
    source, _, path = reference.rpartition(":")
    found: Any = run_file(Path(source)) if source.endswith(".py") else _import(source)
    for step in path.split("."):
        if hasattr(found, "model_fields_set"):  # a Scenario
            found = found.plain(resolved=False)
        if isinstance(found, list | tuple):
            found = {str(index): item for index, item in enumerate(found)}
        names = found if isinstance(found, dict) else vars(found)
        if step not in names:
            public = [name for name in names if not name.startswith("_")]
            raise InputError(f'{source} has no "{step}". {nearest(step, public)}')
        found = names[step]
    return found.target() if isinstance(found, Plugin) else found


def run_file(path: Path) -> ModuleType:
    """Run a user's file as a module, once in each run."""
    path = path.resolve()
    with workspace.current(str(path)).entered() as entered:
        try:
            return entered.run_file(path)
        except Exception as error:
            if isinstance(error, OSError) and error.filename == str(path):
                raise InputError(f"Cannot read {path}: {error.strerror}.") from error
            raise InputError(blame(error)) from error


def _import(module: str) -> ModuleType:
    if "" not in sys.path:
        sys.path.append("")  # `edgelark` finds what `python -m edgelark` would
    try:
        return importlib.import_module(module)
    except Exception as error:
        raise InputError(f'Cannot import "{module}": {blame(error)}') from error


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return the part of a traceback that lies outside Edgelark's own modules."""
    walked = traceback.walk_tb(error.__traceback__)
    ours = ("edgelark", "importlib", "pydantic")
    theirs = [f for f in walked if f[0].f_globals.get("__name__", "").split(".")[0] not in ours]
    return list(traceback.StackSummary.extract(iter(theirs)))


def blame(error: Exception) -> str:
    """Describe an exception from a user's code in one line, with its place."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}"
    place = "".join(f"{frame.filename}:{frame.lineno}: " for frame in users_frames(error)[:1])
    if isinstance(error, InputError):
        return "\n".join(place + line for line in str(error).splitlines())
    return f"{place}{type(error).__name__}: {error}"


def _is_code(value: object) -> bool:
    # From Python 3.14 a partial counts as a routine, though it has no name.
    return inspect.isclass(value) or (inspect.isroutine(value) and not isinstance(value, partial))


def _reference(code: Any) -> str:
    module = code.__module__
    if module == "__main__" or module.startswith(workspace.FILE_MODULE):
        module = getattr(sys.modules.get(module), "__file__", "<notebook>")
    return f"{module}:{code.__qualname__}"


def _arguments(instance: object) -> dict[str, Any]:
    """Return the options that make an equal object, if its attributes reveal them."""
    try:
        names = inspect.signature(type(instance)).parameters
        options = {name: getattr(instance, name) for name in names}
        if _is_plain(options) and vars(type(instance)(**options)) == vars(instance):
            return options
    except Exception:  # any failure means the same: the options cannot be told
        pass
    return {IN_MEMORY: True}


def _is_plain(options: dict[str, Any]) -> bool:
    try:
        return bool(json.loads(json.dumps(options, allow_nan=False)) == options)
    except (TypeError, ValueError):
        return False
