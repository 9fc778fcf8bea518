"""What to refuse and warn of where orbits meet the rest of a scenario."""

from collections.abc import Iterator
from datetime import timedelta

from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.joined import orbit_of, weather_of
from edgelark.simcore.scenario.path_loss import FreeSpace, LogDistance, PathLossSpec
from edgelark.simcore.scenario.placement import UniformPositions
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault, unreadable

_FRESH = timedelta(days=14)  # elements drift by kilometres a day


def orbit_faults(scenario: Scenario) -> Iterator[Fault]:
    files = scenario.joined()
    if not files.orbits:
        if scenario.origin and not files.has_degrees:
            yield fault("origin", "has no effect without an orbit or a file in degrees. Remove it.")
        return
    yield from _backhaul_faults(scenario)
    for key, radio in _channels(scenario):
        law = radio.path_loss
        if isinstance(law, PathLossSpec) and not isinstance(law, FreeSpace | LogDistance):
            yield fault(
                f"{key}.path_loss",
                f"is {law.model}, which does not hold for a link to orbit. Use free_space, or "
                "log_distance with an exponent of 2, and give the nodes their antenna_gain.",
            )
    for name, orbit in files.orbits.items():
        section = "stations" if name in scenario.stations else "devices"
        for key in filter(files.groups[name].changed, ("height", "propulsion")):
            yield Fault((section, name, key), "cannot be combined with an orbit. Remove it.")
        if name in scenario.stations and scenario.stations[name].charger:
            yield Fault((section, name, "charger"), "cannot be combined with an orbit. Remove it.")
        if not isinstance(files.groups[name].position, UniformPositions):
            yield Fault(
                (section, name, "position"), "has no effect: the orbit gives it. Remove it."
            )
        if weather_of(files.groups[name]):
            yield Fault(
                (section, name, "harvester", "weather"),
                'is that of the ground, not of an orbit. Give "irradiance: 1361 W/m2" instead.',
            )
        elif files.meets_eclipses(name):
            try:
                files.sun()
            except InputError as error:
                yield fault("start", f"is needed to place the sun: {error}")
        try:
            for path in files.orbit_paths(name) if orbit.file else ():
                path.go(scenario.duration)
        except InputError as error:
            yield unreadable(f"{section}.{name}.mobility.file", error)


def _channels(scenario: Scenario) -> Iterator[tuple[str, ChannelKeys]]:
    """Yield the radios with a channel that a node in orbit uses."""
    if isinstance(scenario.radio, ChannelKeys):
        yield "radio", scenario.radio
    if isinstance(scenario.direct, ChannelKeys) and any(map(orbit_of, scenario.devices.values())):
        yield "direct", scenario.direct


def orbit_warnings(scenario: Scenario) -> Iterator[str]:
    files = scenario.joined()
    if not files.orbits:
        return
    for key, radio in _channels(scenario):
        if isinstance(law := radio.path_loss, LogDistance) and law.exponent != 2:
            yield (
                f"{key}.path_loss.exponent is {law.exponent:g}, but the way to orbit is free "
                "space, where it is 2."
            )
        if radio.shadowing and not radio.shadowing_distance:
            yield (
                f"{key}.shadowing is drawn anew at each update, since a satellite moves "
                f"kilometres a second. Set {key}.shadowing_distance, which counts along its orbit."
            )
    for name, orbit in files.orbits.items():
        if orbit.file:
            first, elements = files.zero_utc(), orbit.elements()[: files.groups[name].size]
            ends = first, first + timedelta(seconds=scenario.duration)
            age = max(abs(end - each.epoch) for end in ends for each in elements)
            if age > _FRESH:
                yield (
                    f"The run is up to {age.days:,} days from the epochs in {orbit.file.name}, so "
                    "passes will not come when the real ones do. Use elements of that time."
                )


def _backhaul_faults(scenario: Scenario) -> Iterator[Fault]:
    """The cloud has no place, so no distance gives the time that a satellite needs to reach it."""
    in_orbit = any(map(orbit_of, scenario.stations.values()))
    if not (in_orbit and (scenario.cloud or scenario.cached_groups())):
        return
    backhaul = scenario.backhaul
    if backhaul is None or not (backhaul.latency is not None or backhaul.links or backhaul.file):
        yield fault(
            "backhaul.latency",
            "is missing, and satellites would reach the cloud at once. Give one: light takes "
            "3.3 ms for each 1,000 km.",
        )
