"""Schema: what every model of a radio has, and all that the rest of a run asks of one.

The same spec makes an uplink, a downlink or the direct links.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeVar

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.codewords import Code
from edgelark.simcore.kernel.radio.medium import Medium
from edgelark.simcore.scenario import links, rules
from edgelark.simcore.scenario.downlink import Downlink, downlinks
from edgelark.simcore.scenario.dynamics import Handover, Loss
from edgelark.simcore.scenario.spec import Keys, Spec, fault, one_of
from edgelark.simcore.scenario.values import Rule

_S = TypeVar("_S", bound=Spec)
MODELS: dict[str, type[Radio]] = {}  # `radio.py` fills it
DOWNLINK = downlinks(MODELS)


class Setting(NamedTuple):
    """What the builder gives a spec to make the media of one kind of link."""

    context: Context
    channel: Channel
    stations: int
    warmup_ns: int
    is_downlink: bool
    has_direct_links: bool  # on the same band


class Media(NamedTuple):
    """What a spec makes of that."""

    new: Callable[[], Medium]  # is called for each station, or each device that can be sent to
    band: Band | None = None  # that they all use
    code: Code | None = None  # if attempts are lost by their codewords
    unwritten_width: int = 1  # what a transmitter asks for if it writes no subcarriers


def _with_default(spec: _S, key: str, value: object) -> _S:
    """The key does not count as written by this, so that an override chooses anew."""
    return spec.model_construct(set(spec.model_fields_set), **(vars(spec) | {key: value}))


class ReachKeys(Spec):
    """How far a radio's links go, and whether a signal takes time."""

    model: str
    range: Annotated[
        float | None, Rule(units.LENGTH, positive=True, unlimited=True, varies=False)
    ] = None
    """The longest link, in three dimensions. Default: `unlimited`."""
    min_elevation: Annotated[float | None, Rule(units.ANGLE, high=90.0, varies=False)] = None
    """The least angle at which a station must stand above a device."""
    propagation: Annotated[str, one_of("auto", "true", "false")] = "auto"
    """Whether each hop takes distance / c. Under `auto`, links of over 30 km do."""

    @property
    def is_limited(self) -> bool:
        return math.isfinite(self.range or math.inf) or self.min_elevation is not None

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if not self.changed("propagation"):
            data.pop("propagation", None)
        return data


class Radio(ReachKeys):
    """A model must write `make` and `sentence`. The rest is right for one without a channel."""

    schedulers: ClassVar[tuple[str, ...]] = ("fcfs",)  # that it takes
    transmitter_keys: ClassVar[tuple[str, ...]] = ()  # that it reads, and other models do not
    has_channel: ClassVar[bool] = False  # so that power and distance decide the rate
    can_be_downlink: ClassVar[bool] = True
    can_be_direct: ClassVar[bool] = True
    needs_same_uplink: ClassVar[bool] = False  # to be a downlink
    usual_station_w: ClassVar[float] = 0.0  # on a downlink, if a station need not give its power

    downlink_rate: Annotated[float, rules.LINK_RATE] = math.inf
    """The rate that each result or download has to itself."""
    downlink: Annotated[links.SharedDownlink | Downlink | None, DOWNLINK] = None
    """In place of `downlink_rate`, a downlink that they share: a rate, or a radio model."""
    scheduler: Annotated[str, one_of("fcfs", "even", "proportional_fair", "agent")] = "fcfs"
    """Who divides the radio. `even` divides the subcarriers among all transfers, `fcfs` gives each
    what it asks for in turn, `proportional_fair` follows the fades, and `agent` calls your
    `on_link`. `shared` takes only `fcfs` and `agent`, and `fixed` only `fcfs`. Default: `even`
    under `ofdma` with a finite band, if no transmitter gives `subcarriers`; else `fcfs`."""
    handover: Handover | None = None
    """When a device changes its station, and what that costs."""
    loss: Loss | None = None
    """Lost attempts and their retries."""

    def make(self, setting: Setting) -> Media:
        raise NotImplementedError

    @classmethod
    def direct_sentence(cls, keys: Keys) -> str:
        return cls.sentence(keys)

    @classmethod
    def downlink_sentence(cls) -> str:
        """It cannot read keys, since those that are left out are the uplink's."""
        return f"The downlink's model is {cls.model_fields['model'].default}."

    @classmethod
    def usual_scheduler(cls, asks_subcarriers: bool) -> str:
        """Return the default, given whether any transmitter writes its `subcarriers`."""
        return str(cls.model_fields["scheduler"].default)

    @property
    def most_subcarriers(self) -> float:
        return 0.0

    @property
    def weighs_power(self) -> bool:
        """Whether a transfer's share depends on its power, although there is no channel."""
        return False

    @property
    def collides(self) -> bool:
        return False

    @property
    def loses_by_itself(self) -> bool:
        """Whether attempts get lost without any probability of loss."""
        return self.collides

    def faults(self) -> Iterator[Fault]:
        if (
            self.scheduler in ("even", "proportional_fair")
            and self.scheduler not in self.schedulers
        ):
            message = f"is {self.scheduler}, which divides subcarriers. Use ofdma, or remove it."
            yield fault("scheduler", message)
        if self.scheduler == "agent" and "agent" not in self.schedulers:
            message = f"has nothing to divide under {self.model}. Use shared or ofdma."
            yield fault("scheduler", message)
        if self.downlink and self.changed("downlink_rate"):
            yield fault("downlink", "takes the place of downlink_rate. Remove one of them.")
        if self.handover and self.handover.margin and not self.has_channel:
            yield fault(
                "handover.margin", "is in decibels, which only ofdma and nr have. Remove it."
            )

    def downlink_faults(self) -> Iterator[Fault]:
        """Yield what it cannot have as a downlink."""
        yield from ()

    def scenario_faults(self, scenario: Any) -> Iterator[Fault]:
        """Yield the keys elsewhere in a scenario that it cannot work with as the radio."""
        yield from ()

    def warnings(self, stations: int) -> Iterator[str]:
        """Yield what has no effect. Each text begins with its key."""
        yield from ()

    def downlink_radio(self) -> Radio | None:
        """Return a downlink that names a model, with the uplink's keys where it has none.

        A model that always has both directions returns its own downlink instead of None.
        """
        if not isinstance(downlink := self.downlink, Downlink):
            return None
        shared = type(downlink).model_fields.keys()
        inherited = {key: value for key, value in vars(self).items() if key in shared}
        own = {key: getattr(downlink, key) for key in downlink.model_fields_set}
        keys = inherited | own | {"scheduler": downlink.scheduler}
        return MODELS[downlink.model].model_construct(set(own), **keys)

    @property
    def loses_on_downlink(self) -> bool:
        """Whether a downlink takes over this radio's `loss`, and loses attempts."""
        down = self.downlink_radio()
        if down is None or "loss" in down.model_fields_set:
            return False
        return down.loses_by_itself or bool(down.loss and down.loss.probability)

    def scheduled(self, asks_subcarriers: bool) -> Self:
        """Return it with its scheduler: as written, or else the default for its transmitters."""
        if "scheduler" in self.model_fields_set:
            return self
        return _with_default(self, "scheduler", self.usual_scheduler(asks_subcarriers))

    def downlink_scheduled(self, asks_subcarriers: bool) -> Self:
        """Return it with its downlink's scheduler: as written, or else by the uplink's rule."""
        downlink = self.downlink
        if not isinstance(downlink, Downlink) or "scheduler" in downlink.model_fields_set:
            return self
        scheduler = MODELS[downlink.model].usual_scheduler(asks_subcarriers)
        if self.model == downlink.model and "scheduler" in self.model_fields_set:
            scheduler = self.scheduler
        return _with_default(self, "downlink", _with_default(downlink, "scheduler", scheduler))

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if "downlink_rate" not in self.model_fields_set:  # written, it says that this is meant
            data.pop("downlink_rate", None)
        return data
