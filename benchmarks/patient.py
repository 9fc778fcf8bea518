"""An agent with a timer for each task, as a user would write it."""

from edgelark import Agent, Hold, Part, Place, Wake


class Patient(Agent):
    def on_task(self, task, view):
        return [Hold(), Wake(0.01, task)]

    def on_wake(self, task, view):
        return Place(task, Part("serving")) if task.status == "unfinished" else None
