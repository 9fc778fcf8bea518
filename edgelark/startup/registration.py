"""Registers the environments with Gymnasium, without making every command wait for its import."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def _register(gymnasium: ModuleType) -> None:
    for name in ("Offload", "Control", "Sample"):
        start = f"edgelark.environments:{name.lower()}"
        gymnasium.register(
            f"edgelark/{name}-v0", f"{start}_env", vector_entry_point=f"{start}_vector"
        )


class _AfterImport:
    """An import finder that adds the registration to Gymnasium's own loading, and then leaves.

    Gymnasium has had no entry point for plugins since 1.0, so nothing else can do this lazily.
    """

    searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium" or self.searching:
            return None
        self.searching = True
        spec: Any = find_spec(name)
        self.searching = False
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                _register(module)
                if self in sys.meta_path:
                    sys.meta_path.remove(self)

            spec.loader.exec_module = load_and_register
        return spec  # type: ignore[no-any-return]


def register() -> None:
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterImport())
