"""Two stations, 100 m apart, for tests of movement, handover and outages."""

import edgelark
from support.build import (
    FIXED,
    OFDMA,
    cell,
)

SERVER = {"frequency": "1 GHz"}
TWO = {
    "west": {"position": ["0 m", "0 m"], "server": SERVER},
    "east": {"position": ["100 m", "0 m"], "server": SERVER},
}
BREAK = {"handover": {"interruption": "0.5 s"}}
SQUARE_LAW = OFDMA | {"noise": "1 uW", "path_loss": OFDMA["path_loss"] | {"exponent": 2}}


def two_cells(radio=FIXED, west=None, **groups):
    return cell(radio, **groups) | {"stations": TWO | {"west": TWO["west"] | (west or {})}}


def watched(scenario, look, times_s):
    simulation = edgelark.Simulation(scenario)
    return [(simulation.run_until(time_s), look(simulation.view))[1] for time_s in times_s]
