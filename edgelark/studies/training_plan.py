"""From a learner's entry under `agents` to the plan of its training."""

from __future__ import annotations

from edgelark.simcore.errors import InputError
from edgelark.simcore.scenario.overrides import anchored
from edgelark.simcore.scenario.plugins import bare
from edgelark.studies.cells import CellScenarios, TrainingPlan
from edgelark.studies.spec import Changes, LearnerEntry
from edgelark.studies.study_file import StudyFile, checked

_QUICK_DIVISOR = 100  # of a learner's steps


def plan_training(
    file: StudyFile, keys: Changes, line: str, scenarios: CellScenarios, quick: bool
) -> TrainingPlan:
    """`keys` are the entry's: those of a `LearnerEntry`, and the learner's own options."""
    from edgelark.agents.learning.learner import make_learner

    ours = {k: v for k, v in keys.items() if bare(k) in LearnerEntry.model_fields}
    options = anchored({bare(k): v for k, v in keys.items() if k not in ours}, file.folder)
    ours = {k: anchored(v, file.folder) if bare(k) == "train" else v for k, v in ours.items()}
    entry: LearnerEntry = checked(LearnerEntry, ours, lambda key: line)
    trained_on = scenarios.variant if entry.each_variant else scenarios.unvaried
    scenario = file.changed(trained_on, entry.set, line).checked(to_run=False)
    try:
        learner = make_learner(entry.train, options)
        learner.check(scenario)
        start = learner.starts_from(scenario)
    except InputError as error:
        raise InputError(f"{line}: {error}") from error
    if quick:
        options["steps"] = max(learner.steps // _QUICK_DIVISOR, 1)
    return TrainingPlan(entry, options, scenario, entry.seeds[:1] if quick else entry.seeds, start)
