"""The length of a satellite's pass, from spherical geometry.

Above the equator at a radius r, and seen from the latitude φ at an elevation of ε or more, it lasts
2 acos(cos ψ / cos φ)/(n − ω). Here ψ = acos(R cos ε / r) − ε, and n and ω are the angular speeds of
the satellite and the Earth.
"""

from __future__ import annotations

import math

from edgelark.validation.case import Case, Data, Figure, read

EARTH_KM, GRAVITY_KM3_S2, SIDEREAL_DAY_S = 6371.0, 398_600.4, 86_164.1
ALTITUDE_KM, ELEVATION_DEG, NORTH_KM = 550.0, 10.0, 800.0
DURATION_S, PROBE_S = 800, 5


def pass_s(altitude_km: float, elevation_deg: float, north_km: float) -> float:
    """Return how long a satellite above the equator is in view of a point north of it."""
    radius_km, elevation = EARTH_KM + altitude_km, math.radians(elevation_deg)
    footprint = math.acos(EARTH_KM / radius_km * math.cos(elevation)) - elevation
    half_arc = math.acos(math.cos(footprint) / math.cos(north_km / EARTH_KM))
    over_ground = math.sqrt(GRAVITY_KM3_S2 / radius_km**3) - math.tau / SIDEREAL_DAY_S
    return 2 * half_arc / over_ground


def probed_pass(scale: float) -> Data:
    """Return one pass at any scale, with tasks that end if, and only if, it is under way."""
    period = f"{PROBE_S} s"
    arrivals = {"model": "periodic", "period": period, "start": {"uniform": ["0 s", period]}}
    probes = {"arrivals": arrivals, "size": "1 bit", "deadline": "1 ns", "late": "drop"}
    orbit = {"model": "orbit", "altitude": f"{ALTITUDE_KM} km", "inclination": "0 deg"}
    reach = {"min_elevation": f"{ELEVATION_DEG} deg", "propagation": False}
    return {
        "duration": f"{DURATION_S} s",
        "origin": [0, 24],  # which the satellite is above halfway through the run
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "unlimited"} | reach,
        "stations": {"satellite": {"mobility": orbit | {"update": "250 ms"}}},
        "devices": {"probe": {"position": ["0 m", f"{NORTH_KM} km"], "tasks": probes}},
    }


CASES = [
    Case(
        "Satellite pass",
        probed_pass,
        [
            Figure(
                "length (s)",
                pass_s(ALTITUDE_KM, ELEVATION_DEG, NORTH_KM),
                lambda s: DURATION_S * (read(s, "completion_rate") or 0.0),
            )
        ],
    ),
]
