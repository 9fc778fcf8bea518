"""Schema: batteries, receivers, chargers and harvesters.

Harvest that serves the load directly loses nothing, and a battery does not leak while its device is
absent. A station that is off or in an outage still harvests, keeps its cache, and draws nothing for
its server or charger. If both hold at once, `down_s` counts the time once.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import PlainValidator

from edgelark.simcore import extension, limits
from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.dates import Times, moment_at, parse_moment, since_1970_ns
from edgelark.simcore.inputs.held import FOR_OTHER_TABLES
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.inputs.weather import FORMATS, Weather, read_weather
from edgelark.simcore.kernel.energy import battery, harvest, rectifier
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.columns import ANY_YEAR, DataFile, Offset, TimeSpelling
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import Keys, Spec, fault, models, one_of, spelling, unreadable
from edgelark.simcore.scenario.timeline import Timeline
from edgelark.simcore.scenario.values import Rule, Value

_CAPACITY = Rule(units.ENERGY, positive=True, unlimited=True)


class Battery(Spec):
    capacity: Annotated[Value, Rule(units.ENERGY, positive=True)]
    """The most energy that it stores."""
    initial: Annotated[Value, rules.SHARE] = 1.0
    """The charge at time 0."""
    restart: Annotated[Value, Rule(units.RATIO, high=1.0, positive=True)] = 0.01
    """The charge at which a node that went off comes back on."""
    min_off: Annotated[Value, rules.TIME] = 0.1
    """The least time that a node stays off after its battery has run empty."""
    charge_efficiency: Annotated[Value, Rule(units.RATIO, high=1.0, positive=True)] = 1.0
    """The share of what enters the battery that is stored."""
    leakage: Annotated[Value, rules.POWER] = 0.0
    """The power that the battery loses while it is not empty."""

    def make(self, members: Members) -> Iterator[battery.Battery]:
        for capacity_j, initial, restart, off_s, efficiency, leakage_w in members.draws(
            self, "capacity initial restart min_off charge_efficiency leakage"
        ):
            unit_j = capacity_j if capacity_j < math.inf else 1.0
            yield battery.Battery(
                capacity_j, unit_j * initial, unit_j * restart, to_ns(off_s), efficiency, leakage_w
            )

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Batteries lose only what their leakage and charge efficiency say."


class _Level(Rule):
    """A rule for an energy, where a share might be written by habit."""

    def parse(self, raw: Any) -> Any:
        if isinstance(raw, str) and "%" in raw:
            raise ValueError('is a share of an unlimited capacity. Give an energy, as in "1 mJ".')
        return super().parse(raw)


class UnlimitedBattery(Battery):
    capacity: Annotated[Value, _CAPACITY]
    """`unlimited`, for a battery that is never full."""
    initial: Annotated[Value, _Level(units.ENERGY)] = 0.0
    """The energy that it holds at time 0."""
    restart: Annotated[Value, _Level(units.ENERGY, positive=True)] = 1e-6
    """The energy at which a node that went off comes back on."""


def _parse_battery(raw: Any) -> Battery:
    capacity = raw.get(spelling("capacity", raw)) if isinstance(raw, Mapping) else None
    try:
        unlimited = _CAPACITY.parse(capacity) == math.inf
    except ValueError:
        unlimited = False  # `Battery` says what is wrong
    return (UnlimitedBattery if unlimited else Battery).model_validate(raw)


BATTERY = PlainValidator(_parse_battery)


class Receiver(Spec):
    power: Annotated[Value, rules.POWER]
    """The power that the device draws while it receives."""


class Charger(Spec):
    power: Annotated[Value, rules.POWER]
    """The most that the station radiates for wireless power."""


class Sunlight(NamedTuple):
    irradiance_w_m2: Floats
    edges_s: Floats  # where each step begins, and then where the last one ends
    offset_s: Value  # the run's time 0 on that scale


def _parse_irradiance_unit(raw: Any) -> str:
    units.to_si(1.0, str(raw), units.IRRADIANCE)
    return str(raw)


class WeatherFile(DataFile):
    format: Annotated[str, one_of(*FORMATS, otherwise=FOR_OTHER_TABLES)]
    """The layout of the file."""
    time: TimeSpelling | None = None
    """How a table writes its times."""
    unit: Annotated[str | None, PlainValidator(_parse_irradiance_unit)] = None
    """The unit of a table's irradiance, such as `uW/cm2`. Default: `W/m2`."""
    offset: Annotated[Value | str | None, Offset(units.TIME, high=limits.DURATION_S)] = None
    """The time in the file at which the run starts, or a date such as `21 Jun 12:00`. Default: `0
    s`."""

    def weather(self) -> Weather:
        return read_weather(self.file, self.format, self.layout(self.time), self.unit or "W/m2")

    def dated_rows(self) -> Times | None:
        """Return the times of a log that shares time 0 with the other dated files."""
        times = self.weather().logged
        return times if times and times.origins_ns and self.offset is None else None

    def sunlight(self, timeline: Timeline) -> Sunlight:
        weather = self.weather()
        offset_s: Value
        if isinstance(self.offset, str):
            yearless = parse_moment(self.offset, ANY_YEAR)
            if not (moment := yearless or parse_moment(self.offset)):
                raise InputError('its offset has no day. Write it as in "21 Jun 12:00".')
            offset_s = self._time_of(moment, bool(yearless))
        elif self.offset is not None:
            offset_s = self.offset
        elif weather.logged:
            offset_s = -timeline.shift_s(weather.logged)
        else:
            offset_s = self._time_of(timeline.start, True) if timeline.start else 0.0
        return Sunlight(weather.irradiance_w_m2, weather.edges_s, offset_s)

    def _time_of(self, moment: datetime, any_year: bool) -> float:
        weather = self.weather()
        if weather.stamps is None:
            raise InputError(
                f"{self.file} has no dates, or dates that can be read in two ways. "
                'Give the offset as a time, or the key "format" under "time".'
            )
        if moment.tzinfo and weather.zone_s is not None:
            moment = moment_at(since_1970_ns(moment), weather.zone_s)
        # A typical year takes each month from another year.
        time_s = weather.time_of(moment, any_year or self.format not in ("csv", "nsrdb"))
        if time_s is None:
            raise InputError(
                f"{self.file} does not cover {moment.day} {moment:%b %H:%M}. "
                "Give an offset within it."
            )
        return time_s

    def faults(self) -> Iterator[Fault]:
        keys = "" if self.format == "csv" else "columns skip_empty skip_lines time unit"
        yield from self.unused(keys, ("time", "ghi"), f"weather in the {self.format} format")
        try:
            self.weather()
        except InputError as error:
            yield unreadable("file", error)


class _Harvester(Spec):
    feature = "harvesting"
    model: str
    slot: Annotated[Value | None, rules.INTERVAL] = None
    """Makes the harvest random, in slots of this length."""
    probability: Annotated[Value, rules.SHARE] = 1.0
    """The chance that a slot harvests."""
    factor: Annotated[Value, Rule(units.RATIO)] = 1.0
    """What a slot's power is multiplied by. A distribution is drawn for each slot."""

    def faults(self) -> Iterator[Fault]:
        for key in ("probability", "factor"):
            if self.slot is None and self.changed(key):
                yield fault(key, 'is drawn for each slot. Add one, such as "slot: 20 ms".')

    def steady(self, members: Members, timeline: Timeline) -> list[harvest.Profile]:
        """Return each member's power before any slots."""
        raise NotImplementedError

    def make(self, members: Members, timeline: Timeline) -> list[harvest.Profile]:
        profiles = self.steady(members, timeline)
        if self.slot is None:
            return profiles
        each = zip(
            profiles,
            members.draws(self, "slot probability"),
            members.laws("factor", self.factor),
            members.keys("slots"),
            strict=True,
        )
        return [
            harvest.Slotted(base, to_ns(slot_s), probability, factor, key)
            for base, (slot_s, probability), factor, key in each
        ]


class ConstantHarvester(_Harvester):
    model: str = "constant"
    """It harvests a given power."""
    power: Annotated[Value, rules.POWER]
    """The harvested power."""

    def steady(self, members: Members, timeline: Timeline) -> list[harvest.Profile]:
        return [harvest.Profile(power_w) for power_w in members.draw("power", self.power)]


class SolarHarvester(_Harvester):
    model: str = "solar"
    """A panel harvests light, from `irradiance` or `weather`."""
    area: Annotated[Value, Rule(units.AREA)]
    """The panel's size."""
    efficiency: Annotated[Value, rules.SHARE]
    """The share of the light that the panel converts."""
    irradiance: Annotated[Value | None, Rule(units.IRRADIANCE)] = None
    """A constant irradiance."""
    weather: WeatherFile | None = None
    """A file of irradiance over time, in place of `irradiance`."""

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if (self.irradiance is None) == (self.weather is None):
            yield fault("", "needs either irradiance or weather, and not both.")

    def steady(self, members: Members, timeline: Timeline) -> list[harvest.Profile]:
        if self.weather is None:
            each = members.draws(self, "area efficiency irradiance")
            return [harvest.Profile(harvest.solar_power_w(*own)) for own in each]
        sun = self.weather.sunlight(timeline)
        last = np.append(np.diff(sun.irradiance_w_m2) != 0, True)  # a night is one step
        ends_ns = list(map(to_ns, sun.edges_s[1:][last].tolist()))
        sunshine = harvest.Sunshine(ends_ns, sun.irradiance_w_m2[last].tolist())
        offsets_ns = map(to_ns, members.draw("offset", sun.offset_s))
        return [
            harvest.Sunlit(sunshine, bisect_right(ends_ns, offset_ns), offset_ns, *panel)
            for offset_ns, panel in zip(
                offsets_ns, members.draws(self, "area efficiency"), strict=True
            )
        ]


_LOGISTIC = {"saturation": 0.024, "steepness": 150.0, "midpoint": 0.014}


class RfHarvester(Spec):
    feature = "harvesting"
    model: str = "rf"
    """A device harvests what the stations' chargers radiate."""
    curve: Annotated[str, one_of("linear", "logistic")] = "linear"
    """How the harvested power depends on the received power."""
    efficiency: Annotated[Value | None, rules.SHARE] = None
    """The share of the received power that the `linear` curve harvests, which needs it."""
    saturation: Annotated[float | None, Rule(units.POWER, positive=True, varies=False)] = None
    """The most that the `logistic` curve harvests. Default: `24 mW`."""
    steepness: Annotated[float | None, Rule(units.NUMBER, positive=True, varies=False)] = None
    """The steepness of that curve, per watt. Default: `150`."""
    midpoint: Annotated[float | None, Rule(units.POWER, varies=False)] = None
    """The received power at which that curve is steepest. Default: `14 mW`."""

    def faults(self) -> Iterator[Fault]:
        if self.curve == "linear":
            for key in filter(self.changed, _LOGISTIC):
                yield fault(key, 'has no effect on a linear curve. Add "curve: logistic".')
            if self.efficiency is None:
                yield fault("efficiency", 'is missing. Give one, or "curve: logistic".')
            return
        if self.efficiency is not None:
            yield fault("efficiency", "has no effect on the logistic curve. Remove it.")
        curve = self._logistic()
        in_w = curve.most_efficient_w()
        if (out_w := curve.output_w(in_w)) > in_w:
            yield fault(
                "curve",
                f"gives more power than it gets: {out_w * 1e3:.3g} mW from {in_w * 1e3:.3g} mW. "
                "Check saturation, midpoint and steepness, which is per watt.",
            )

    def make(self, members: Members) -> list[rectifier.Rectifier]:
        if self.curve == "linear":
            return members.make(rectifier.Rectifier, self, "efficiency")
        return [self._logistic()] * members.count

    def _logistic(self) -> rectifier.Logistic:
        given = {key: getattr(self, key) for key in filter(self.changed, _LOGISTIC)}
        return rectifier.Logistic(*(_LOGISTIC | given).values())


Profiled = ConstantHarvester | SolarHarvester | Plugin  # whose power depends on time alone
Harvester = Profiled | RfHarvester
HARVESTER = models(
    {"constant": ConstantHarvester, "solar": SolarHarvester, "rf": RfHarvester}, extension.Harvester
)
