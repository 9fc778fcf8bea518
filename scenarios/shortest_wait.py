"""The agent of own-agent.yaml."""

from edgelark import Agent, Part, Task, View


class ShortestWait(Agent):
    def on_task(self, task: Task, view: View) -> Part:
        soonest = min(view.estimates(task), key=lambda estimate: estimate.delay_s)
        view.record("expected_delay_s", soonest.delay_s)
        return Part(soonest.target)
