"""Builds the terms of the cost that tasks have values for."""

from pkgutil import resolve_name

from edgelark.simcore.kernel.core.terms import TaskTerms
from edgelark.simcore.objective import TERMS
from edgelark.simcore.scenario.schema import Scenario


def task_terms(scenario: Scenario) -> TaskTerms:
    weights = scenario.objective.weights()
    made = (
        resolve_name(f"edgelark.simcore.kernel.{term.model}")(
            term.key, term.metric, weights.get(term.key, 0.0)
        )
        for term in TERMS
        if term.model
    )
    return TaskTerms([term for term in made if term.set_up(scenario)])
