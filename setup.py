"""Compiles the kernel's hot modules with mypyc. Where that fails, they run as plain Python."""

import os
import runpy
import shutil
import sysconfig
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext

KERNEL = Path("edgelark/simcore/kernel")


def compile_kernel(source: Path, modules: tuple[str, ...], target: Path) -> None:
    from mypyc.build import mypycify

    with TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(source.parent, KERNEL.parent)
        Path("edgelark/__init__.py").touch()
        # Blind to other packages, the result cannot depend on which of them are installed.
        options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
        extensions = mypycify(
            [*options, "--config-file=", *(str(KERNEL / f"{name}.py") for name in modules)],
            group_name=".".join([*KERNEL.parts, "hot"]),
            opt_level=os.environ.get("MYPYC_OPT_LEVEL", "2"),
            debug_level="0",
        )
        for extension in extensions if os.name == "posix" else ():
            # A fused multiply-add would round otherwise than Python does.
            extension.extra_compile_args += ["-ffp-contract=off", "-Wno-error"]
        command = build_ext(Distribution({"ext_modules": extensions}))
        command.build_lib = "built"
        command.ensure_finalized()
        command.run()
        shutil.copytree("built" / KERNEL, target, dirs_exist_ok=True)


class BuildKernel(build_ext):
    def run(self) -> None:
        source = Path("simcore/kernel" if self.inplace else self.build_lib / KERNEL).resolve()
        package = runpy.run_path(str(source / "__init__.py"), {"__path__": []})
        target = package["BUILT"]
        for stale in set(source.glob("_built_*")) - {target}:
            shutil.rmtree(stale)
        if not (target / f"hot__mypyc{sysconfig.get_config_var('EXT_SUFFIX')}").exists():
            try:
                compile_kernel(source, package["HOT"], target)
            except (Exception, SystemExit) as error:
                self.warn(f"The kernel is not compiled, and will run at half the speed: {error}")


class WithKernel(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(distclass=WithKernel, cmdclass={"build_ext": BuildKernel})
