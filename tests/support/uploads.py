"""Radios of one subcarrier or one rate, uploads for them, and an agent that estimates."""

from edgelark import Agent, Part
from support.build import OFDMA, SHARED, sender, tasks

ONE = OFDMA | {"subcarriers": 1}
NOMA = ONE | {"access": {"model": "noma", "users": 2}}
ALOHA = SHARED | {"sharing": "aloha"}


def upload(watts=1, mbit=1, at_s=0, **transmitter):
    return sender(tasks(at_s, mbit=[mbit]), watts, **transmitter)


class Estimating(Agent):
    def __init__(self):
        self.seen = []

    def on_task(self, task, view):
        self.seen.append(view.estimate(task, Part("s-0")))
        return Part("s-0")
