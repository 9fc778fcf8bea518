"""Imports the folders that lie beside this package, in a clone that has no symbolic links.

Git on Windows writes each link in edgelark/ as a small text file. A wheel holds real folders.
Adding the clone to `__path__` would also put setup.py and the tests into the package.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

for _name in ("simcore", "agents", "analysis", "scenarios"):
    if (_PACKAGE / _name).is_file():
        _spec = PathFinder.find_spec(f"edgelark.{_name}", [str(_PACKAGE.parent)])
        assert _spec and _spec.loader
        _module = sys.modules[_spec.name] = module_from_spec(_spec)
        setattr(sys.modules["edgelark"], _name, _module)
        _spec.loader.exec_module(_module)
