"""DROO: IEEE TMC 19(11), 2020. It learns as it runs, from its own best choices."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from edgelark.agents.huang.allocation import FrameDivision
from edgelark.agents.huang.frames import Framed
from edgelark.agents.learning.mlp import Trainable
from edgelark.agents.options import layer_widths, option, whole
from edgelark.simcore.api import Floats, View
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.values import Rule

_RATE = Rule(units.NUMBER, high=1.0, positive=True, varies=False)
_MEAN_INPUT = 3.0  # about what the authors' factor of 1e6 makes of their gains


def quantised(relaxed: Floats, count: int) -> Floats:
    """Return up to N + 1 modes that keep the order of a relaxed one, the nearest first.

    The first cuts at ½. The others cut at the entries that are nearest to ½, and flip that entry.
    """
    cuts = relaxed[np.argsort(abs(relaxed - 0.5), kind="stable")[: count - 1], None]
    others = np.where(cuts > 0.5, relaxed > cuts, relaxed >= cuts)
    return np.vstack([relaxed > 0.5, others]).astype(float)


class Droo(Framed):
    """A network maps the gains to a relaxed mode, of which K quantisations are compared.

    The best is stored, and every `interval` frames the network takes an Adam step towards a batch
    of stored ones. K starts at N. Every `adapt` frames it becomes one more than the highest place
    that won in them; with `adapt: 0` it stays. The defaults are those of the authors' code.

    `explore` is not in the paper, and is 0 by default. It adds so many modes that differ from the
    nearest in one device, each device in turn. Without them, a mode that the network has ruled out
    early is seldom tried.

    `hidden` gives the widths of the network's layers, `learning_rate` is Adam's, and `memory` is
    the number of frames that are stored. Tasks go to the flow that `flow` names.
    """

    def __init__(
        self,
        hidden: tuple[int, ...] | list[int] = (120, 80),
        learning_rate: float = 0.01,
        interval: int = 10,
        batch: int = 128,
        memory: int = 1024,
        adapt: int = 32,
        explore: int = 0,
        flow: str = "default",
    ) -> None:
        super().__init__(flow)
        self.hidden = layer_widths("hidden", hidden)
        self.learning_rate = option("learning_rate", learning_rate, _RATE)
        self.interval = whole("interval", interval)
        self.batch = whole("batch", batch)
        self.memory = whole("memory", memory)
        self.adapt = whole("adapt", adapt, low=0)
        self.explore = whole("explore", explore, low=0)

    def on_start(self, view: View) -> None:
        super().on_start(view)
        count = self.compared = len(view.devices)
        self.network = Trainable(1, [count, *self.hidden, count], self.learning_rate, view.rng)
        self.inputs, self.labels = np.zeros((2, self.memory, count), np.float32)
        self.frames = self.last_place = 0
        self.unit_gain = 0.0

    def candidates(self, gains: Floats) -> Floats:
        self.unit_gain = self.unit_gain or float(gains.mean()) / _MEAN_INPUT
        row = self.frames % self.memory
        self.inputs[row] = gains / (self.unit_gain or 1.0)
        logits = self.network(self.inputs[None, None, row])[0, 0]
        modes = quantised(expit(logits.astype(float)), self.compared)
        turns = np.arange(min(self.explore, len(gains)))
        flipped = (self.frames * len(turns) + turns[:, None]) % len(gains) == np.arange(len(gains))
        return np.vstack([modes, abs(modes[0] - flipped)])

    def chosen(self, division: FrameDivision, view: View) -> None:
        self.labels[self.frames % self.memory] = division.modes
        self.frames += 1
        if division.place < self.compared:
            self.last_place = max(self.last_place, division.place)
        if self.adapt and self.frames % self.adapt == 0:
            self.compared, self.last_place = min(self.last_place + 2, len(division.modes)), 0
            view.record("candidates", self.compared)
        if self.frames % self.interval == 0:
            network = self.network
            rows = view.rng.integers(min(self.frames, self.memory), size=self.batch)
            errors = expit(network(self.inputs[None, rows])) - self.labels[rows]
            network.descend(errors / errors.size)  # the slope of the mean cross-entropy
            network.layers = network.as_layers(network.values)  # a fork's are copies, not views
