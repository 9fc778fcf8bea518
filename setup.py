"""Lists the packages, and compiles the kernel with mypyc. If that fails, it runs uncompiled."""

import os
import runpy
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("edgelark")
CACHE = Path("build/kernel")
# One import name: a top-level `agents` would clash with other packages and with users' files.
PARTS = {f"edgelark.{name}": name for name in ("agents", "analysis", "scenarios", "simcore")}
FOLDERS = {"edgelark": "edgelark"} | PARTS


def packages() -> list[str]:
    found = set()
    for package, top in FOLDERS.items():
        for folder, _, files in os.walk(top):  # which does not follow the links in edgelark/
            if "__init__.py" in files:
                found.add(".".join([package, *Path(folder).relative_to(top).parts]))
    return sorted(found)


class BuildKernel(build_ext):
    def run(self) -> None:
        if os.environ.get("EDGELARK_SKIP_KERNEL"):  # the Makefile compiles it while pip works
            return
        sys.path.insert(0, str(Path("tools").resolve()))
        from kernel_build import COMPILED, compile_kernel

        root = Path("." if self.inplace else self.build_lib / PACKAGE).resolve()
        compilation = runpy.run_path(str(root / "simcore/compilation.py"))
        if compilation["is_built"]():
            return
        stamp, digest = compilation["STAMP"], compilation["sources_digest"]()
        stamp.unlink(missing_ok=True)
        for part in COMPILED:  # another Python's build has another suffix, and stays
            for stale in list((root / part).rglob(f"*{EXTENSION_SUFFIXES[0]}")):
                stale.unlink()
        try:
            compile_kernel(root, compilation["sources"](), CACHE.resolve())
        except (Exception, SystemExit) as error:
            self.warn(f"The kernel is not compiled, and will be slow: {error}")
        else:
            stamp.write_text(digest)


class WithKernel(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    packages=packages(),
    package_dir=FOLDERS,
    distclass=WithKernel,
    cmdclass={"build_ext": BuildKernel},
)
