"""Keeps each cell's scenario and inputs, from which any of its runs can be repeated."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple

from edgelark.analysis.study import store
from edgelark.simcore.inputs.document import dump_yaml
from edgelark.simcore.inputs.reads import digest
from edgelark.simcore.scenario.plugins import plugins_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.storage.folder import reserve, write_text
from edgelark.simcore.storage.ownership import WRITTEN
from edgelark.simcore.storage.references import INPUTS
from edgelark.storing.copies import Copies
from edgelark.storing.inputs import Inputs
from edgelark.studies.cells import PartPlan
from edgelark.studies.worker import RunRequest
from edgelark.studies.worker_scenario import WorkerScenario


class _Stored(NamedTuple):
    """A scenario that the folder keeps, and the parts that run it."""

    plain: dict[str, Any]
    inputs: Inputs
    sent: WorkerScenario
    parts: list[PartPlan]


class ScenarioFiles:
    def __init__(self) -> None:
        self.stored: dict[str, _Stored] = {}  # by the name of the file

    def add(self, part: PartPlan, agent: str, scenario: Scenario, sent: WorkerScenario) -> str:
        """Return the name of the file that will hold the scenario."""
        stem = re.sub(r"[^a-z0-9]+", "-", agent.lower()).strip("-")[:24] or "agent"
        name = f"{store.SCENARIOS}/{stem}-{sent.key[:10]}.yaml"
        if name not in self.stored:
            inputs = Inputs(plain := scenario.plain(), plugins_of(scenario))
            inputs.files |= sent.inputs.files  # the measures' code too
            self.stored[name] = _Stored(plain, inputs, sent, [])
        self.stored[name].parts.append(part)
        return name

    def write(self, folder: Path, results: store.Results) -> None:
        for _, inputs, sent, parts in self.stored.values():
            for seed in {seed for part in parts for seed in part.seeds}:
                found = results.reads[RunRequest(sent, seed).key]
                inputs.add(sent.reads_now(found) or found.get("reads", {}))
        policies = (folder / store.POLICIES).resolve()
        copies = Copies((each.inputs for each in self.stored.values()), policies)
        # Each version of the inputs has a folder, since earlier scenarios still name theirs.
        home, texts, linked = f"{INPUTS}/{copies.key}", {}, set[Path]()
        for name, (plain, inputs, _, _) in self.stored.items():
            data, links = copies.scenario(plain, inputs, f"../{home}")
            if (policy := Path(data["agent"]["model"])).parent == policies:
                data["agent"]["model"] = f"../{store.POLICIES}/{policy.name}"
            texts[name] = dump_yaml(data)
            linked |= links
        copies.write(folder / home, linked)
        written = store.written(folder)
        digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
        if new := [name for name in texts if digest(folder / name) != digests[name]]:
            reserve(written, new)
            for name in new:
                write_text(folder / name, texts[name])
            written.files |= digests
            write_text(folder / WRITTEN, written.text())
