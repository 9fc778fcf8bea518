"""Lossy and unlimited batteries."""

from support.build import near, run

import edgelark

LOSSY = {"capacity": "10 J", "charge_efficiency": "50%", "leakage": "0.5 W"}


def meters(result, names):
    return result.devices.loc[0, names.split()].tolist()


def idler(battery, idle_w, harvest_w, duration_s=10, **keys):
    device = {
        "cpu": {"frequency": "1 GHz", "idle_power": f"{idle_w} W"},
        "battery": battery,
        "harvester": {"model": "constant", "power": f"{harvest_w} W"},
    }
    return {"duration": f"{duration_s} s", "devices": {"d": device | keys}}


def test_a_full_battery_takes_only_what_keeps_it_full():
    # 4 W over: it gains 1.5 W for 4 s, and then takes 1 W and spills 3 W for 6 s.
    result = run(idler(LOSSY | {"initial": "40%"}, 1, 5))
    assert meters(result, "battery_final_j battery_loss_j spilled_j") == near([10, 16, 18])


def test_an_empty_battery_leaks_only_what_comes_in():
    # 0.5 W over: it loses 0.25 W for 4 s, and the harvest still carries the load after that.
    result = run(idler(LOSSY | {"initial": "10%"}, 1, 1.5))
    assert meters(result, "battery_final_j battery_loss_j off_s") == near([0, 6, 0])


def test_losses_move_the_times_of_going_off_and_on():
    # It falls by 2.5 W for 2 s, rises by 0.5 W for 5 s, falls for 1 s, and is off for the last 2.
    result = run(idler(LOSSY | {"initial": "50%", "restart": "25%"}, 4, 2))
    assert meters(result, "off_s consumed_j battery_final_j") == near([7, 12, 1])


def test_the_grid_takes_over_from_a_leaking_battery():
    result = run(idler(LOSSY, 2, 0, grid_power=True))  # empty after 4 s
    assert meters(result, "grid_j battery_loss_j") == near([12, 2])


def test_an_unlimited_battery_has_energies_for_levels():
    seen = []

    def watch(env, view):
        yield env.timeout(1)
        device = view.devices[0]
        seen.extend([device.capacity_j, device.full_j, device.charge])

    battery = {"capacity": "unlimited", "initial": "4 J", "restart": "3 J"}
    result = run(idler(battery, 2, 1, 8) | {"processes": [watch]})
    assert meters(result, "off_s battery_final_j") == near([3, 2])
    assert seen == [float("inf"), 4, 0.75]
    stored = edgelark.run(idler(battery, 2, 1, 8)).scenario
    assert meters(edgelark.run(stored), "off_s battery_final_j") == near([3, 2])
