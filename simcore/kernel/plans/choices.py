"""Keeps agents to the scenario's `choices`, and notes which of them they have made.

A set of choices is one number, with a bit for each. A setting is a choice only where it differs
from the scenario's own.
"""

from collections.abc import Iterable
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import CHOICES


def _bit(choice: str) -> i64:
    return 1 << CHOICES.index(choice)


TARGET: Final[i64] = _bit("target")
SPLIT: Final[i64] = _bit("split")
DROP: Final[i64] = _bit("drop")
HOLD: Final[i64] = _bit("hold")
POWER: Final[i64] = _bit("power")
SUBCARRIERS: Final[i64] = _bit("subcarriers")
CLOCK: Final[i64] = _bit("clock")
CORES: Final[i64] = _bit("cores")
VARIANT: Final[i64] = _bit("variant")

_SAME: Final = 1e-6  # a learner's float32 may miss the scenario's own value by this share


@final
class Choices(State):
    def __init__(self, allowed: Iterable[str]) -> None:
        self.allowed: i64 = sum([_bit(choice) for choice in set(allowed)])
        self.made: i64 = TARGET

    def make(self, choices: i64) -> None:
        """Note that an agent makes these, or raise ImpossibleAction."""
        if choices & ~self.allowed:
            raise ImpossibleAction(
                f"it chooses {' and '.join(names(choices & ~self.allowed))}, but the scenario's "
                f"choices are only: {', '.join(names(self.allowed))}. Keep to those, or change "
                "that key for every agent that you compare."
            )
        self.made |= choices


def names(choices: i64) -> list[str]:
    return [choice for choice in CHOICES if choices & _bit(choice)]


def in_sending(device: Node, power_w: float | None, subcarriers: int | None) -> i64:
    """Return the choices in a power and a number of subcarriers. None is left to the device."""
    own, chosen = device.transmitter.hardware, i64(0)
    if subcarriers is not None and subcarriers != own.subcarriers:
        chosen |= SUBCARRIERS
    if power_w is not None:
        usual_w = own.power_range_w(subcarriers or device.transmitter.subcarriers)[1]
        chosen |= POWER if _differs(power_w, usual_w) else i64(0)
    return chosen


def in_clock(processor: Processor | None, frequency_hz: float) -> i64:
    differs = processor is not None and _differs(frequency_hz, processor.chip.max_hz)
    return CLOCK if differs else i64(0)


def _differs(value: float, usual: float) -> bool:
    return not usual * (1.0 - _SAME) <= value <= usual * (1.0 + _SAME)
