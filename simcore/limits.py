"""The stated limits. Past them a scenario is refused before it takes time or memory."""

from typing import Final

DEVICES: Final = 1_000_000
STATIONS: Final = 100_000
CORES: Final = 1_000_000
CORES_PER_PART: Final = 1024
SUBCARRIERS: Final = 100_000
ANTENNAS: Final = 1024  # of one node
DURATION_S: Final = 100 * 365 * 86_400.0  # nanoseconds stay well inside 64 bits
EVENTS_AT_ONE_INSTANT: Final = 1_000_000
EVENTS_WORTH_A_WARNING: Final = 10**8
SUBTASKS: Final = 100_000  # in one graph
EDGES: Final = 1_000_000
