"""Compiles the kernel with mypyc on every core, and takes from a cache what has not changed."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kernel_checks import without_needless_checks
from kernel_units import Header, short_functions, unit
from setuptools import Distribution, Extension
from setuptools.command.build_ext import build_ext

PACKAGE = Path("edgelark")
COMPILED = ("simcore", "agents")  # the parts that have compiled modules
CACHE_DAYS = 7  # for which a file is kept after its last use
_MODULE = "__native_edgelark"  # how the name of a module's C file begins
_PRELUDE = "prelude.h"
_MAIN = "__native__kernel.c"
_HEADERS = ("__native__kernel.h", "__native_internal__kernel.h")


def compile_kernel(root: Path, modules: list[Path], cache: Path) -> None:
    """Put an extension beside each module under `root`, and the library that they all load."""
    # Windows cannot remove a file that is still open, as mypy's cache may be.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, chdir(scratch):
        for part in COMPILED:
            shutil.copytree(root / part, PACKAGE / part, ignore=_not_source)
        Path("edgelark/__init__.py").touch()
        library, *loaders = _translate([PACKAGE / each.relative_to(root) for each in modules])
        _make_units(library)
        compiler = Compiler(library, cache)
        largest_first = sorted(library.sources, key=os.path.getsize, reverse=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = pool.map(
                lambda name: compiler.compiled(name, Path(name).name.startswith(_MODULE)),
                largest_first,
            )
            built = list(
                pool.map(lambda e: compiler.linked(e, map(compiler.compiled, e.sources)), loaders)
            )
            built.append(compiler.linked(library, sorted(objects)))
        for extension, file in zip([*loaders, library], built, strict=True):
            target = root.joinpath(*extension.name.split(".")[1:])
            shutil.copy(file, f"{target}{EXTENSION_SUFFIXES[0]}")
    for file in cache.iterdir():
        if file.stat().st_mtime < time.time() - CACHE_DAYS * 86_400:
            file.unlink()


def _not_source(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.endswith((".so", ".pyd", "__pycache__"))]


def _translate(modules: list[Path]) -> list[Extension]:
    """Write the C, and return the library and then each module's loader."""
    from mypyc.build import mypycify

    # Blind to other packages, the result cannot depend on which of them are installed.
    options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    return mypycify(
        [*options, "--config-file=", *map(str, modules)],
        group_name="edgelark.simcore._kernel",
        opt_level=os.environ.get("MYPYC_OPT_LEVEL", "2"),
        debug_level="0",
        multi_file=True,
    )


def _make_units(library: Extension) -> None:
    texts = {
        Path(name): without_needless_checks(Path(name).read_text("utf-8"))
        for name in library.sources
    }
    main = next(path for path in texts if path.name == _MAIN)
    header = Header("".join(main.with_name(name).read_text("utf-8") for name in _HEADERS))
    modules = [path for path in texts if path.name.startswith(_MODULE)]
    inlines = sys.platform != "win32" and "-O0" not in library.extra_compile_args
    short = short_functions(texts[p] for p in texts if p != main) if inlines else {}
    tables = []
    for path in modules:
        text, table = unit(path.stem, texts[path], header, short)
        path.write_text(text, "utf-8")
        tables.append(table)
    # With the headers in it, its text too says all that its machine code depends on.
    headers = [main.with_name(name).read_text("utf-8") for name in _HEADERS]
    main.write_text("".join([*headers, texts[main], *tables]), "utf-8")


def _flags() -> list[str]:
    # A fused multiply-add would round otherwise than Python does.
    if sys.platform == "win32":
        return ["/fp:precise"]  # which fuses nothing from Visual Studio 2022 on
    flags = ["-ffp-contract=off", "-Wno-error", "-Werror=implicit-function-declaration"]
    flags += ["-fno-schedule-insns2", "-fno-tree-vectorize", "-fno-gcse"]  # slow, and no gain here
    return [*flags, "-fno-plt"] if sys.platform == "linux" else flags


class Compiler:
    """Keeps each file that it makes under a hash of all that went into it."""

    def __init__(self, library: Extension, cache: Path) -> None:
        self.command: Any = build_ext(Distribution({"ext_modules": [library]}))
        self.command.build_extensions = lambda: None  # so that `run` only sets the compiler up
        self.command.ensure_finalized()
        self.command.run()
        self.includes = library.include_dirs
        self.flags = [*library.extra_compile_args, *_flags()]
        tools = getattr(self.command.compiler, "compiler_so", None), sysconfig.get_platform()
        self.setting = repr((sys.version, version("mypy"), tools, self.flags))
        self.cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        self.prelude = self._precompiled_headers() if sys.platform == "linux" else []

    def _precompiled_headers(self) -> list[str]:
        """Return the flags with which a module need not parse Python's headers once more."""
        Path(_PRELUDE).write_text("#include <Python.h>\n#include <CPy.h>\n")
        compiler = self.command.compiler
        folders = [f"-I{each}" for each in [*self.includes, *compiler.include_dirs]]
        made = ["-x", "c-header", _PRELUDE, "-o", f"{_PRELUDE}.gch"]
        subprocess.run([*compiler.compiler_so, *folders, *self.flags, *made], check=True)
        return ["-include", _PRELUDE]

    def compiled(self, source: str, is_module: bool = True) -> str:
        kept = self._place(Path(source).read_text("utf-8"), self.command.compiler.obj_extension)
        if not kept.exists():
            flags = self.flags + self.prelude * is_module
            (made,) = self.command.compiler.compile(
                [source], "objects", include_dirs=self.includes, extra_postargs=flags
            )
            self._keep(made, kept)
        kept.touch()
        return str(kept)

    def linked(self, extension: Extension, objects: Any) -> str:
        objects = list(objects)
        kept = self._place(repr([Path(each).name for each in objects]), ".library")
        if not kept.exists():
            made = f"linked/{self.command.get_ext_filename(extension.name)}"
            self.command.compiler.link_shared_object(
                objects,
                made,
                libraries=self.command.get_libraries(extension),
                export_symbols=self.command.get_export_symbols(extension),
                build_temp="objects",
            )
            self._keep(made, kept)
        kept.touch()
        return str(kept)

    def _place(self, text: str, suffix: str) -> Path:
        return self.cache / f"{hashlib.sha256((self.setting + text).encode()).hexdigest()}{suffix}"

    def _keep(self, made: str, kept: Path) -> None:
        """An interrupted build must leave no half of a file in the cache."""
        Path(shutil.copy(made, f"{kept}.{os.getpid()}")).replace(kept)
