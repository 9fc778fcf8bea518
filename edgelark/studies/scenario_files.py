"""Keeps each cell's scenario and inputs, from which any of its runs can be repeated."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from edgelark.analysis.study import store
from edgelark.simcore.inputs.document import dump_yaml
from edgelark.simcore.inputs.reads import digest
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.storage.folder import reserve, write_text
from edgelark.simcore.storage.ownership import WRITTEN
from edgelark.simcore.storage.references import INPUTS
from edgelark.storing.copies import Copies, Needs
from edgelark.studies.cells import PartPlan
from edgelark.studies.packing import PackedScenario
from edgelark.studies.worker import RunRequest


class _Stored(NamedTuple):
    """A scenario that the folder keeps, and the parts that run it."""

    needs: Needs
    packed: PackedScenario
    parts: list[PartPlan]


class ScenarioFiles:
    def __init__(self) -> None:
        self.stored: dict[str, _Stored] = {}  # by the name of the file

    def add(self, part: PartPlan, agent: str, scenario: Scenario, packed: PackedScenario) -> str:
        """Return the name of the file that will hold the scenario."""
        stem = re.sub(r"[^a-z0-9]+", "-", agent.lower()).strip("-")[:24] or "agent"
        name = f"{store.SCENARIOS}/{stem}-{packed.key[:10]}.yaml"
        if name not in self.stored:
            needs = Needs(scenario)
            needs.files |= packed.files  # the measures' code too
            self.stored[name] = _Stored(needs, packed, [])
        self.stored[name].parts.append(part)
        return name

    def write(self, folder: Path, results: store.Results) -> None:
        for needs, packed, parts in self.stored.values():
            for seed in {seed for part in parts for seed in part.seeds}:
                found = results.reads[RunRequest(packed, seed).key]
                needs.add(packed.reads_now(found) or found.get("reads", {}))
        policies = (folder / store.POLICIES).resolve()
        copies = Copies((each.needs for each in self.stored.values()), policies)
        # Each version of the inputs has a folder, since earlier scenarios still name theirs.
        home, texts, linked = f"{INPUTS}/{copies.key}", {}, set[Path]()
        for name, (needs, _, _) in self.stored.items():
            data, links = copies.scenario(needs, f"../{home}")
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
