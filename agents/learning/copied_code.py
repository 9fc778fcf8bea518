"""A copy of the source of users' functions, as plain data, and the functions made from it again."""

from __future__ import annotations

import ast
import builtins
import hashlib
import inspect
import symtable
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from edgelark.simcore.api import InputError
from edgelark.simcore.inputs.files import MB, read_bytes
from edgelark.simcore.scenario.plugins import IN_MEMORY, Plugin, blame, resolve
from edgelark.simcore.scenario.stored import class_values, names_used
from edgelark.simcore.scenario.workspace import FILE_MODULE, is_own_module

Files = dict[str, list[str]]  # the lines of each, by its path from the folder that it imports from
_SCRIPTS = ("__main__", "__mp_main__", "<run_path>")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFAULTS = ("__defaults__", "__kwdefaults__")
_REMEDY = 'Define it with def at the top level of a .py file, and give it as "file.py:name".'


def copied(functions: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `files` that some functions need, and where in them the `functions` are.

    A function that would not come out of the copy as it is now is refused.
    """
    plugins = {role: _as_plugin(role, given) for role, given in functions.items()}
    files: Files = {}
    places, sources = {}, dict[tuple[Path, str], set[str] | None]()
    for role, plugin in plugins.items():
        path, module, name = _place(role, plugin)
        if not (plugin.file or module in _SCRIPTS or is_own_module("", str(path))):
            places[role] = {"model": f"{module}:{name}"} | plugin.options
            continue
        depth = module.count(".") + (path.stem == "__init__")
        source = path.parents[depth], path.relative_to(path.parents[depth]).as_posix()
        places[role] = {"model": f"{source[1]}:{name}"} | plugin.options
        names = sources.get(source, set())
        sources[source] = names | {name} if module in _SCRIPTS and names is not None else None
    for (root, file), names in sources.items():
        _add(files, [root, *map(Path, sys.path)], root, file, names)
    code = {"functions": places, "files": files}
    again = Modules(files)
    for role, plugin in plugins.items():
        made = again.target(places[role]["model"])
        if plugin.value is not None and (other := _difference(plugin.value, made, role, set())):
            raise InputError(
                f"{role} cannot be kept in a policy folder: {other} is not as the top level of "
                "its file defines it. Define it there, or give it as an option of the function."
            )
    return code


def _as_plugin(role: str, given: Any) -> Plugin:
    if isinstance(given, partial) and not given.args:
        given = {"model": given.func, **given.keywords}
    try:
        plugin = Plugin.parse(given)
    except ValueError as error:
        raise InputError(f"{role} {error}") from None
    if plugin.value is None and ":" not in plugin.model:
        raise InputError(f'{role} is "{plugin.model}". Give a function, or "file.py:name".')
    if IN_MEMORY in Plugin(role, plugin.options).plain():
        raise InputError(f"{role} has options that no file can hold. Give numbers, texts or lists.")
    return plugin


def _place(role: str, plugin: Plugin) -> tuple[Path, str, str]:
    """Return a function's file, the name of its module, and its own."""
    if plugin.file and plugin.value is None:
        return plugin.file.resolve(), "", plugin.model.rpartition(":")[2]
    function = inspect.unwrap(plugin.target())
    is_top_level = inspect.isfunction(function) and function.__qualname__.isidentifier()
    # The code of a function that was sent to a worker names no file, but its globals do.
    path = Path(function.__globals__.get("__file__", "") if is_top_level else "")
    if path.suffix == ".py" and path.is_file():
        return path.resolve(), function.__module__ or "", function.__name__
    raise InputError(
        f"{role} cannot be kept in a policy folder, since no file describes it, as with a lambda, "
        f"an inner function, an object or a notebook's cell. {_REMEDY}"
    )


def _add(
    files: Files, roots: list[Path], root: Path, file: str, names: Collection[str] | None = None
) -> None:
    """Add a file, or what it takes to define `names`, and the user's files that this imports."""
    try:
        text = decode_source(read_bytes(root / file, MB))
        lines = text.split("\n") if names is None else _defining(text, names)
        tree = ast.parse("\n".join(lines), root / file)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"Cannot read {root / file}: {error}.") from error
    if files.setdefault(file, lines) != lines:
        raise InputError(f"Two different files are called {file}. Rename one.")
    for module in _imported(tree, ".".join(Path(file).parts[:-1])):
        stem = module.replace(".", "/")
        places = ((each, name) for each in roots for name in (f"{stem}/__init__.py", f"{stem}.py"))
        home, name = next(((r, n) for r, n in places if (r / n).is_file()), (None, ""))
        if home is None or name in files or module.partition(".")[0] in sys.stdlib_module_names:
            continue
        if is_own_module(module, str((home / name).absolute())):
            _add(files, roots, home, name)


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """Yield each name that may be an imported module, and the packages that it lies in."""
    names = [package]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += (f"{base}.{alias.name}" for alias in node.names)
    for parts in (name.split(".") for name in names if name):
        yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _defining(text: str, names: Collection[str]) -> list[str]:
    """Blank a script's lines that these names do not need, since the rest would train again."""
    wanted, statements = {*names, "*"}, ast.parse(text).body
    kept: set[ast.stmt] = set()
    while needed := {each for each in statements if wanted.intersection(_bound(each))} - kept:
        kept |= needed
        wanted.update(*map(_read, needed))
    lines, found = text.split("\n"), list[str]()
    for statement in (each for each in statements if each in kept):
        if isinstance(statement, _DEFINITIONS):
            first = min(each.lineno for each in (statement, *statement.decorator_list))
            own = lines[first - 1 : statement.end_lineno]
        else:  # which may share its line with others
            first = statement.lineno
            own = (ast.get_source_segment(text, statement) or "").split("\n")
        found += [""] * (first - 1 - len(found)) + own
    return found


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, _DEFINITIONS):
        return [statement.name]
    if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
        return ["*"]
    if isinstance(statement, _IMPORTS):
        return [(alias.asname or alias.name).partition(".")[0] for alias in statement.names]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        nodes = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return [node.id for node in nodes if isinstance(node.ctx, ast.Store)]
    return []


def _read(statement: ast.stmt) -> set[str]:
    """Return the names of its module that a statement reads, and not its local ones."""

    def of(table: symtable.SymbolTable) -> set[str]:
        own = (each for each in table.get_symbols() if each.is_global() and each.is_referenced())
        return {each.get_name() for each in own}.union(*map(of, table.get_children()))

    return of(symtable.symtable(ast.unparse(statement), "", "exec"))


def _difference(ours: Any, copy: Any, name: str, seen: set[int]) -> str | None:
    """Name a function or a global in memory that its copy lacks, or has otherwise."""
    if ours is copy or id(ours) in seen or inspect.ismodule(ours):
        return None if copy is not None or ours is None else name
    if inspect.isfunction(inspect.unwrap(ours)):
        seen.add(id(ours))
        ours, copy = inspect.unwrap(ours), inspect.unwrap(copy)
        if not inspect.isfunction(copy):
            return name
        used = dict.fromkeys(names_used(ours.__code__, "LOAD_GLOBAL"))
        pairs = [(ours.__globals__.get(each), copy.__globals__.get(each), each) for each in used]
        pairs += [(getattr(ours, n), getattr(copy, n), name) for n in _DEFAULTS]
        return next(filter(None, (_difference(*pair, seen) for pair in pairs)), None)
    if inspect.isclass(ours):
        return None if class_values(ours) == class_values(copy) else name
    try:
        np.testing.assert_equal(_state(ours), _state(copy))
    except AssertionError:
        return name
    return None


def _state(value: Any) -> Any:
    """An object of a user's class equals no copy, so its attributes stand for it."""
    is_plain = isinstance(value, int | float | str | list | tuple | dict | set | np.ndarray)
    return value if is_plain else value.__getstate__() if value is not None else None


class Modules:
    """The modules of copied files. Each runs when it is first needed, and imports the others."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.prefix = FILE_MODULE + hashlib.sha256(repr(files).encode()).hexdigest()[:16]
        self.made: dict[str, ModuleType] = {}

    def function(self, place: Mapping[str, Any]) -> Any:
        """Return the function at one of the places that `copied` gave, with its options."""
        return Plugin.parse({**place, "model": self.target(place["model"])}).function()

    def target(self, reference: str) -> Any:
        file, _, name = reference.rpartition(":")
        if not file.endswith(".py"):
            return resolve(reference)
        try:
            module = self._module(file[:-3].removesuffix("/__init__").replace("/", "."), file)
        except SystemExit as stop:
            raise InputError(f"The policy's copy of {file} called exit({stop.code!r}).") from None
        except Exception as error:
            raise InputError(
                f"The policy's copy of {file} does not run: {blame(error)}. "
                "The copy has Python files alone, and no data files or __file__."
            ) from error
        if not callable(found := getattr(module, name, None)):
            raise InputError(f'{file} defines no function "{name}" at its top level.')
        return found

    def _has(self, name: str) -> bool:
        stem = name.replace(".", "/")
        return any(file == f"{stem}.py" or file.startswith(f"{stem}/") for file in self.files)

    def _module(self, name: str, file: str | None = None) -> ModuleType:
        stem = name.replace(".", "/")
        file = file or (f"{stem}.py" if f"{stem}.py" in self.files else f"{stem}/__init__.py")
        parent, _, child = name.rpartition(".") if "/" in file else ("", "", name)
        above = self._module(parent) if parent else None
        if name not in self.made:
            # Dataclasses look for their module by its name.
            module = self.made[name] = ModuleType(f"{self.prefix}_{name}")
            sys.modules[module.__name__] = module
            package = name if file.endswith("__init__.py") else parent
            own = {"__import__": partial(self._import, package)}
            vars(module)["__builtins__"] = vars(builtins) | own
            text = "\n".join(self.files.get(file, ()))
            exec(compile(text, f"<policy>/{file}", "exec", dont_inherit=True), vars(module))
            if above:
                setattr(above, child, module)
        return self.made[name]

    def _import(
        self,
        package: str,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> ModuleType:
        name = resolve_name("." * level + name, package)
        if not self._has(name):
            return __import__(name, globals, locals, fromlist)
        module = self._module(name)
        for child in fromlist or ():
            if self._has(f"{name}.{child}"):
                self._module(f"{name}.{child}")
        return module if fromlist else self._module(name.partition(".")[0])
