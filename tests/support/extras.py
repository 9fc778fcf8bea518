"""Tells a test that stopped for want of an extra, which is then skipped, from one that failed."""

from importlib.util import find_spec

_MODULES = {
    "rl": ("torch", "stable_baselines3", "sklearn"),
    "orbits": ("sgp4",),
    "weather": ("pvlib",),
    "cluster": ("distributed",),
    "tune": ("optuna",),
}


def skip_for_absent_extra(report, path, failure):
    """Only if the text of the failure asks for an extra, and that is indeed not installed."""
    failure = " ".join(failure.split())
    for extra, modules in _MODULES.items():
        if absent := [name for name in modules if not find_spec(name)]:
            signs = [f'pip install ".[{extra}]"', *(f"No module named '{name}'" for name in absent)]
            if any(sign in failure for sign in signs):
                report.outcome = "skipped"
                report.longrepr = str(path), 1, f"needs the {extra} extra"
