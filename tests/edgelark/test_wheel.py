import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("edgelark", "simcore", "agents", "analysis", "scenarios")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "EDGELARK_PLAIN"}


def installed(tmp_path, **environment):
    """Build a wheel, check that it holds every file, and unpack it."""
    source, site = tmp_path / "source", tmp_path / "site"
    skip = shutil.ignore_patterns("__pycache__", "_built_*")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=skip)
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = [p for name in FOLDERS for p in (source / name).rglob("*") if p.is_file()]
    wanted = {
        f"edgelark/{p.relative_to(source).as_posix().removeprefix('edgelark/')}" for p in files
    }
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True, env=ENVIRONMENT | environment)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert {
            n for n in wheel.namelist() if ".dist-info" not in n and "_built_" not in n
        } == wanted
        wheel.extractall(site)
    return site


def output(site, *words, **environment):
    environment = ENVIRONMENT | {"PYTHONPATH": str(site)} | environment
    return subprocess.check_output(
        [sys.executable, *words], cwd=site.parent, env=environment, text=True
    )


def test_a_wheel_built_without_a_compiler_runs_beside_a_users_own_modules(tmp_path):
    site = installed(tmp_path, CC="false")
    for name in ("agents.py", "analysis.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module was imported')")
    code = "import edgelark; edgelark.run('campus'); print(edgelark.simcore.__file__)"
    assert output(site, "-c", code).startswith(str(site))
    assert "plain kernel" in output(site, "-m", "edgelark", "--version")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_compiled_kernel_runs_until_it_is_declined_or_its_source_is_edited(tmp_path):
    site, version = installed(tmp_path, MYPYC_OPT_LEVEL="0"), ("-m", "edgelark", "--version")
    assert "compiled kernel" in output(site, *version)
    assert "plain kernel" in output(site, *version, EDGELARK_PLAIN="1")
    code = "import edgelark; print(edgelark.run('minimal').summary['tasks']['arrived'] > 0)"
    assert output(site, "-c", code) == "True\n"

    with (site / "edgelark/simcore/kernel/queue.py").open("a") as file:
        file.write("print('edited')\n")
    assert output(site, "-c", code) == "edited\nTrue\n"
