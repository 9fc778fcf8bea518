"""Schema: fading."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from edgelark.simcore import extension
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.gains import read_gains
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.kernel.events.clock import Clock, to_ns
from edgelark.simcore.kernel.radio import fading
from edgelark.simcore.kernel.radio.clarke import Clarke
from edgelark.simcore.kernel.radio.correlated import Correlated
from edgelark.simcore.kernel.radio.gauss_markov import Bridge
from edgelark.simcore.kernel.radio.path_loss import LIGHT_M_S
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.columns import LINES
from edgelark.simcore.scenario.plugins import Plugin, bare
from edgelark.simcore.scenario.spec import EXISTING_FILE, Keys, Spec, fault, models
from edgelark.simcore.scenario.values import Rule

AUTO = "auto"


class _DelaySpread(Rule):
    """A time, or `auto` for that of the path loss."""

    def parse(self, raw: object) -> Any:
        return AUTO if isinstance(raw, str) and raw.strip().lower() == AUTO else super().parse(raw)

    def show(self, value: Any) -> Any:
        return value if value == AUTO else super().show(value)


class DrawnFading(Spec):
    feature = "fading"
    model: str
    coherence_time: Annotated[float, rules.FIXED_INTERVAL]
    """The length of a block, for which a gain holds. Under `nr`, it is one slot unless given."""
    correlation: Annotated[float | None, Rule(units.RATIO, -1.0, 1.0, varies=False)] = None
    """The correlation of the complex amplitude from one block to the next."""
    speed: Annotated[float | None, Rule(units.SPEED, high=1e5, varies=False)] = None
    """In place of `correlation`, the speed whose Doppler shift at `carrier` gives Clarke's
    correlation at every lag."""
    flat: bool | None = None
    """Whether all subcarriers of a link share one gain. Default: `false`."""
    delay_spread: Annotated[
        float | str, _DelaySpread(units.TIME, high=1e-3, unlimited=True, varies=False)
    ] = AUTO
    """The spread of the echoes' delays, which correlates subcarriers. `auto` is the median of TR
    38.901 under its path losses, and elsewhere `unlimited`, which leaves them independent."""

    def faults(self) -> Iterator[Fault]:
        if self.correlation is not None and self.speed is not None:
            yield fault("speed", "gives the correlation too. Keep one of them.")
        if self.flat and self.changed("delay_spread"):
            yield fault("delay_spread", "has no effect on flat fading. Keep one of them.")

    def independent(self, clock: Clock) -> fading.Fading:
        """Return the model with independent blocks."""
        raise NotImplementedError

    def make(self, clock: Clock, carrier_hz: float) -> fading.Fading:
        model, k_factor = self.independent(clock), getattr(self, "k_factor", 0.0)
        if self.speed is not None:
            doppler_hz = self.speed * carrier_hz / LIGHT_M_S
            model = Correlated(model, k_factor, Clarke(doppler_hz * self.coherence_time))
        elif self.correlation:
            model = Correlated(model, k_factor, Bridge(self.correlation))
        model.flat = bool(self.flat)
        return model

    def taps(self, made: fading.Fading) -> Correlated:
        """Return what gives the echoes of a link, given the model from `make`."""
        if isinstance(made, Correlated):
            return made
        return Correlated(made, getattr(self, "k_factor", 0.0), Bridge(0.0))

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        blocks = "correlated (Gauss-Markov)" if keys.get("correlation") else "independent"
        blocks = "correlated (Clarke)" if "speed" in keys else blocks
        spread = keys.get("delay_spread", "unlimited")  # earlier run folders have none
        if keys.get("flat"):
            band = "equal on all subcarriers"
        elif spread == "unlimited":
            band = "independent between subcarriers"
        elif spread == AUTO:
            band = (
                "independent between subcarriers, except under TR 38.901, "
                "whose median delay spread correlates them"
            )
        else:
            band = f"correlated between subcarriers by a delay spread of {spread}"
        return f"{keys['model'].capitalize()} fading is {blocks} from block to block, and {band}."


class RayleighFading(DrawnFading):
    model: str = "rayleigh"
    """The power gain is exponential, with mean 1."""

    def independent(self, clock: Clock) -> fading.Fading:
        return fading.Rayleigh(clock, self.coherence_time)


class _KFactor(Rule):
    def parse(self, raw: object) -> Any:
        if isinstance(raw, str) and raw.strip().lower().endswith("db"):
            return 10 ** (rules.SIGNED_DECIBELS.number(raw) / 10)
        return super().parse(raw)


class RicianFading(DrawnFading):
    model: str = "rician"
    """A direct path adds to the scattered ones."""
    k_factor: Annotated[float, _KFactor(units.NUMBER, varies=False)]
    """The power of the direct path over that of the scattered ones, as a ratio or in dB."""

    def independent(self, clock: Clock) -> fading.Fading:
        return fading.Rician(clock, self.coherence_time, self.k_factor)


class FileFading(Spec):
    feature = "fading"
    model: str = "file"
    """The gains come from a table."""
    file: Annotated[Path, EXISTING_FILE]
    """A table of power gains, with a row for each block and a column for each device."""
    coherence_time: Annotated[float, rules.FIXED_INTERVAL]
    """The length of a block, for which a row holds."""
    skip_lines: Annotated[int | None, LINES] = None
    """How many lines at the top of the table to leave out. Default: 0."""

    def blocks(self, duration_s: float) -> int:
        return -(-to_ns(duration_s) // to_ns(self.coherence_time))

    def gains(self, devices: list[str]) -> Floats:
        return read_gains(self.file, tuple(devices), self.skip_lines or 0)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Fading is read from a file, with one gain for each device and block."


Fading = DrawnFading | FileFading | Plugin | None
FADING = models(
    {"none": None, "rayleigh": RayleighFading, "rician": RicianFading, "file": FileFading},
    extension.Fading,
    lambda raw: "file" if "file" in map(bare, raw) else None,
)
