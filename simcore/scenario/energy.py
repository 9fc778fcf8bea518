"""Schema: batteries and harvesters."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from edgelark.simcore import extension
from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.weather import read_weather
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import EXISTING_FILE, Spec, fault, models, one_of, unreadable
from edgelark.simcore.scenario.values import Rule, Value


class Battery(Spec):
    capacity: Annotated[Value, Rule(units.ENERGY, positive=True)]
    initial: Annotated[Value, rules.SHARE] = 1.0
    restart: Annotated[Value, Rule(units.RATIO, high=1.0, positive=True)] = 0.01
    min_off: Annotated[Value, rules.TIME] = 0.1


class WeatherFile(Spec):
    file: Annotated[Path, EXISTING_FILE]
    format: Annotated[str, one_of("tmy3", "epw", "pvgis", "nsrdb")]
    offset: Annotated[Value, rules.TIME] = 0.0

    def faults(self) -> Iterator[Fault]:
        try:
            read_weather(self.file, self.format)
        except InputError as error:
            yield unreadable("file", error)


class _Harvester(Spec):
    model: str
    slot: Annotated[Value | None, rules.INTERVAL] = None
    probability: Annotated[Value, rules.SHARE] = 1.0
    factor: Annotated[Value, Rule(units.RATIO)] = 1.0

    def faults(self) -> Iterator[Fault]:
        for key in ("probability", "factor"):
            if self.slot is None and self.changed(key):
                yield fault(key, 'is drawn for each slot. Add one, such as "slot: 20 ms".')


class ConstantHarvester(_Harvester):
    model: str = "constant"
    power: Annotated[Value, rules.POWER]


class SolarHarvester(_Harvester):
    model: str = "solar"
    area: Annotated[Value, Rule(units.AREA)]
    efficiency: Annotated[Value, rules.SHARE]
    irradiance: Annotated[Value | None, Rule(units.IRRADIANCE)] = None
    weather: WeatherFile | None = None

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if (self.irradiance is None) == (self.weather is None):
            yield fault("", "needs either irradiance or weather, and not both.")


Harvester = ConstantHarvester | SolarHarvester | Plugin
HARVESTER = models({"constant": ConstantHarvester, "solar": SolarHarvester}, extension.Harvester)
