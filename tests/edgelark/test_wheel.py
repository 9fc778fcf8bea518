import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("edgelark", "simcore", "agents", "analysis", "scenarios")


def test_a_wheel_holds_everything_and_runs_beside_a_users_own_modules(tmp_path):
    source, site, home = tmp_path / "source", tmp_path / "site", tmp_path / "home"
    skip = shutil.ignore_patterns("__pycache__")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=skip)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = [p for name in FOLDERS for p in (source / name).rglob("*") if p.is_file()]
    wanted = {
        f"edgelark/{p.relative_to(source).as_posix().removeprefix('edgelark/')}" for p in files
    }
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == wanted
        wheel.extractall(site)

    home.mkdir()
    for name in ("agents.py", "analysis.py"):
        (home / name).write_text("raise SystemExit('the wrong module was imported')")
    code = "import edgelark; edgelark.run('campus'); print(edgelark.simcore.__file__)"
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=home, env=environment, capture_output=True
    )
    assert done.stdout.decode().startswith(str(site)), done.stderr
