"""The steps of Offload-v0 with its built-in observation and action, for one episode or many."""

from __future__ import annotations

from typing import Any, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.envs.arrival_actions import ArrivalActions
from edgelark.agents.envs.arrival_features import ArrivalFeatures, Options
from edgelark.agents.envs.episodes import ArrivalEpisode
from edgelark.agents.envs.scales import Values
from edgelark.simcore.api import Drop, Estimate
from edgelark.simcore.stepper import together


@final
@mypyc_attr(serializable=True)
class ArrivalSteps:
    """After the last task of its episode, `options` and `values` remain those of that task."""

    def __init__(
        self, episode: ArrivalEpisode, features: ArrivalFeatures, actions: ArrivalActions
    ) -> None:
        self.episode = episode
        self.features = features
        self.actions = actions
        self.options: Options = []
        self.values = Values(features.size)
        self._plan: Any = None
        self._outlook: Estimate | None = None

    def find_options(self) -> None:
        self.options = self.features.options(self.episode.subject, self.episode.view)

    def observe(self) -> None:
        episode = self.episode
        if episode.summary is None:
            subject = episode.subject
            self.options = self.features.options(subject, episode.view)
            self.values.written = 0
            self.features.write(self.values, subject, self.options, episode.observer)

    def choose(self, action: Any) -> None:
        """Check an action, and find its plan."""
        episode, subject = self.episode, self.episode.subject
        if self.actions.is_plain and not episode.observer.has_budgets:
            outlook = self.actions.choice(action, self.options)
            self._note(outlook.plan, outlook)
        else:
            self.choose_plan(self.actions.plan(action, subject, self.options, episode.observer))

    def choose_plan(self, plan: Any) -> None:
        episode = self.episode
        self._note(
            plan, None if isinstance(plan, Drop) else episode.view.estimate(episode.subject, plan)
        )

    def _note(self, plan: Any, outlook: Estimate | None) -> None:
        self._plan, self._outlook = plan, outlook

    def advance(self, is_guarded: bool) -> float:
        """Carry out what was chosen, and return the step's cost."""
        return self.episode.step(self.episode.subject, self._plan, self._outlook, is_guarded)


def step_all(
    steps: list[ArrivalSteps], actions: list[Any]
) -> tuple[Any, list[float], dict[str, Any]]:
    """Return the observations as one array, the rewards, and a list for each key of `info`.

    If an action is refused, no episode has moved on.
    """
    first = steps[0]
    for action in actions:
        first.actions.check(action)
    values = Values(len(steps) * first.features.size)
    pauses = [each.episode.pause for each in steps]
    devices = len(steps) * len(first.episode.view.devices)
    rewards = together(pauses, devices, _step_each, steps, actions, values)
    infos: dict[str, Any] = {
        "settled": [each.episode.settled for each in steps],
        "elapsed_s": [each.episode.elapsed_s for each in steps],
    }
    return values.array().reshape(len(steps), -1), rewards, infos


def _step_each(steps: list[ArrivalSteps], actions: list[Any], values: Values) -> list[float]:
    """Many runs outgrow the processor's cache. So each is visited once, and the order turns
    round at every step: those that came last are still in the cache.
    """
    count: i64 = len(steps)
    rewards, is_backward = [0.0] * count, steps[0].episode.steps % 2 == 1
    for turn in range(count):
        at = count - 1 - turn if is_backward else turn
        each = steps[at]
        each.choose(actions[at])
        rewards[at] = -each.advance(True)
        each.observe()
        values.written = at * each.features.size
        for value in each.values.items:
            values.add(value)
    return rewards
