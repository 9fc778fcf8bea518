"""Uploads, and agents that look at their gains and estimates."""

import edgelark
from edgelark import Agent, Part
from support.build import BAND, SHARED, sender, tasks

ONE = BAND | {"subcarriers": 1}


def upload(watts=1, mbit=1, at_s=0, **keys):
    return sender(tasks(at_s, mbit=[mbit], **keys), watts)


class Estimating(Agent):
    def on_task(self, task, view):
        self.foreseen_s = view.estimate(task, Part("s-0")).delay_s
        return Part("s-0")


class Sounding(Agent):
    tick_s = 0.001

    def __init__(self, indices):
        self.indices, self.gains = indices, []

    def on_tick(self, view):
        self.gains.append(view.devices[0].gains(self.indices))


def warnings_of(scenario):
    return " ".join(edgelark.run(scenario).summary["warnings"])


ALOHA = SHARED | {"sharing": "aloha"}
