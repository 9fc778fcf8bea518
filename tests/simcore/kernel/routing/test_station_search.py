"""The search through a grid finds the stations that trying all would."""

from unittest.mock import patch

import pytest
from support.build import CPU, sender, tasks

from edgelark import Simulation
from edgelark.simcore.kernel.build import builder

OUTAGES = {"mean_up": "1 s", "mean_down": "1 s"}


def city(position, shadowing_db, exponent):
    law = {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": exponent}
    radio = {"model": "ofdma", "subcarriers": 1, "subcarrier_bandwidth": "1 MHz", "noise": "1 pW"}
    moving = {"mobility": {"model": "linear", "velocity": ["900 m/s", "-50 m/s"], "update": "1 s"}}
    return {
        "duration": "2 s",
        "agent": "offload",
        "area": ["2 km", "1 km"],
        "radio": radio | {"path_loss": law, "shadowing": f"{shadowing_db} dB"},
        "stations": {
            "bare": {"count": 50, "position": position},
            "edge": {"count": 70, "position": position, "server": CPU, "outages": OUTAGES},
        },
        "devices": {
            "still": sender(tasks(), count=15) | {"position": "uniform"},
            "moving": sender(tasks(), count=5) | {"position": "uniform"} | moving,
        },
    }


@pytest.mark.parametrize("position", ["uniform", "grid", {"model": "disc", "radius": "100 m"}])
@pytest.mark.parametrize(("shadowing_db", "exponent"), [(0, 3), (8, 3.5), (12, 2), (0, 0)])
def test_the_best_stations_are_those_of_trying_all(position, shadowing_db, exponent):
    check_search(city(position, shadowing_db, exponent))


@pytest.mark.parametrize("law", ["uma", "umi", "rma", "inh_open", "inf_dh"])
def test_so_they_are_with_lines_of_sight_and_heights(law):
    scenario = city("uniform", 0, 0)
    scenario["radio"] |= {"path_loss": law, "carrier": "3.5 GHz", "shadowing": None}
    highest_m = 22 if law in ("uma", "umi") else 5
    scenario["devices"]["still"]["height"] = {"uniform": ["1.5 m", f"{highest_m} m"]}
    check_search(scenario)


def check_search(scenario):
    with patch.object(builder, "Handovers", wraps=builder.Handovers) as handovers:
        simulation = Simulation(scenario, trace=False)
    world, association = simulation._run.world, handovers.call_args.args[1]
    for time_s in (0, 2):
        simulation.run_until(time_s)
        for device in world.devices:
            up = [station for station in world.stations.values() if station.up]
            ranked = sorted(up, key=lambda station: association.channel.loss_db(device, station))
            servers = [station for station in ranked if station.processor]
            assert association.stations.search(device, None) == ranked[:4]
            assert association.servers.search(device, None) == servers[:4]
            assert time_s or device.station is ranked[0]
