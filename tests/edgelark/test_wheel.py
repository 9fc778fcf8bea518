import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.wheel

ROOT = Path(__file__).parents[2]
FOLDERS = ("edgelark", "simcore", "agents", "analysis", "scenarios")
UNSET = ("EDGELARK_PLAIN", "PYTHONDONTWRITEBYTECODE")  # without bytecode, each start compiles anew
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET}
RUN = ("-c", "import edgelark; edgelark.run('minimal'); edgelark.run('minimal')")
VERSION = ("-m", "edgelark", "--version")


def copied(tmp_path):
    """Copy the project, with only two tiny modules to compile: all of them would take minutes."""
    source = tmp_path / "source"
    skip = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd", "*.stamp")
    for name in (*FOLDERS, "tools"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=skip)
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    (source / "simcore/kernel/core/probe.py").write_text("ANSWER = 1\n")
    with (source / "simcore/compilation.py").open("a") as file:
        file.write('_COMPILED = {"simcore": ("limits.py", "kernel/core/probe.py")}\n')
    return source


def unlinked(source):
    """Write each link as git does on Windows: as a file that holds the target's name."""
    for name in FOLDERS[1:]:
        (source / "edgelark" / name).unlink()
        (source / "edgelark" / name).write_text(f"../{name}")
    return source


def installed(source, **environment):
    """Build a wheel, check that it holds every file, and unpack it."""
    site = source.with_name("site")
    files = [p for name in FOLDERS for p in (source / name).rglob("*") if p.is_file()]
    files = [p for p in files if p.name not in FOLDERS]  # links that became files
    wanted = {
        f"edgelark/{p.relative_to(source).as_posix().removeprefix('edgelark/')}" for p in files
    }
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True, env=ENVIRONMENT | environment)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info" not in name}
        assert {name for name in held if not name.endswith((".so", ".pyd", ".stamp"))} == wanted
        wheel.extractall(site)
    return site


def python(site, *words, cwd=None, **environment):
    environment = ENVIRONMENT | {"PYTHONPATH": str(site)} | environment
    command = [sys.executable, *words]
    return subprocess.run(
        command, cwd=cwd or site.parent, env=environment, text=True, capture_output=True, check=True
    )


def test_a_wheel_built_without_a_compiler_says_so_once_and_runs_beside_a_users_modules(tmp_path):
    site = installed(unlinked(copied(tmp_path)), CC="false")
    for name in ("agents.py", "analysis.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module was imported')")
    done = python(site, "-c", f"{RUN[1]}; print(edgelark.simcore.__file__)")
    assert done.stdout.startswith(str(site))
    assert done.stderr.count("kernel was not built") == 1
    assert "plain kernel" in python(site, *VERSION).stdout


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_compiled_kernel_runs_until_it_is_declined_or_its_source_is_edited(tmp_path):
    site = installed(copied(tmp_path), MYPYC_OPT_LEVEL="0")
    source = site / "edgelark/simcore/kernel/core/probe.py"
    where = ("-c", "from edgelark.simcore.kernel.core import probe; print(probe.__file__, end='')")
    extension = Path(python(site, *where).stdout)
    assert extension.parent == source.parent and extension.suffix in (".so", ".pyd")
    assert "compiled kernel" in python(site, *VERSION).stdout
    assert python(site, *RUN).stderr == ""
    assert python(site, *where, EDGELARK_PLAIN="1").stdout == str(source)

    source.write_text("ANSWER = 2\n")
    assert python(site, *where).stdout == str(source)
    assert "plain kernel" in python(site, *VERSION).stdout
    assert python(site, *RUN).stderr.count("older than its sources") == 1
    assert python(site, *RUN, EDGELARK_PLAIN="1").stderr == ""


def test_a_clone_without_links_runs_from_its_root_and_so_do_its_workers(tmp_path):
    source = unlinked(copied(tmp_path))
    (tmp_path / "mine.py").write_text(
        "import edgelark.simcore\n"
        "from edgelark import Agent, Part\n"
        "class Mine(Agent):\n"
        "    def on_task(self, task, view):\n"
        f"        assert edgelark.simcore.__file__ == {str(source / 'simcore/__init__.py')!r}\n"
        "        return Part('local')\n"
    )
    study = tmp_path / "study.yaml"
    study.write_text("{scenario: minimal, set: {duration: 2 s}, agents: [mine.py:Mine], seeds: 1}")
    words = ("-m", "edgelark", "study", study, "--jobs", "1", "--no-report", "--out", "out")
    python("", *words, cwd=source)
    assert len((source / "out/runs.csv").read_text().splitlines()) == 2
    stray = "import importlib.util as u; print(u.find_spec('edgelark.setup'))"
    assert python("", "-c", stray, cwd=source).stdout == "None\n"
