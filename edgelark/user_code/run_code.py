"""The users' code of one run: it starts fresh, and what it reads is noted."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext

from edgelark.simcore.inputs.reads import Reads
from edgelark.simcore.scenario.plugins import plugins_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workspace import FILE_MODULE, Workspace, current_roots


class RunCode:
    """Code that is named by its file is run anew. Classes and objects are the caller's own."""

    shared_by_forks = True

    def __init__(self, scenario: Scenario, watched: bool) -> None:
        self._scenario, self._watched = scenario, watched
        self._plugins = plugins = list(plugins_of(scenario))
        self.workspace: Workspace | None = None
        self.reads = Reads()
        modules = [sys.modules.get(p.kind.__module__) for p in plugins if p.value is not None]
        scripts = [m.__workspace__ for m in modules if m and m.__name__.startswith(FILE_MODULE)]
        named = [p for p in plugins if p.value is None]
        notes = [plugin.stored_with for plugin in named if plugin.stored_with]
        if not (scripts or notes or any(p.file or ".py:" in str(p.options) for p in named)):
            return
        roots = [root for each in notes for root in each.get("import_from", ())]
        roots += [root for script in scripts for root in script.roots]
        folder = next(filter(None, (each.get("working_folder") for each in notes)), None)
        self.workspace = Workspace(roots + current_roots(), folder)
        self.reads = self.workspace.reads
        for script in scripts:
            self.workspace.modules |= script.modules
            self.reads.files |= script.reads.files
        self.workspace.modules |= {module.__name__: module for module in modules if module}

    def __reduce__(self) -> tuple[object, ...]:
        return RunCode, (self._scenario, self._watched)

    def running(self) -> AbstractContextManager[object]:
        if self.workspace:
            return self.workspace.entered()
        return self.reads.watching() if self._watched else nullcontext()

    def check(self) -> None:
        for plugin in self._plugins:
            plugin.refuse_other_values()
