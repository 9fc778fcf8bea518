"""The number of events that a scenario is expected to take."""

from support.build import (
    ONE_WATT_CPU,
    alone,
    cell,
    sender,
    tasks,
)


def test_the_events_of_a_battery_that_flickers_are_foreseen(tmp_path, capsys):
    from edgelark.cli.running import check
    from edgelark.simcore.inputs.document import dump_yaml

    # 0.1 mJ comes in 1 ms and goes in 1/9 ms, so it switches 36,000 times in 20 s.
    battery = {"capacity": "10 mJ", "min_off": "0 s"}
    harvester = {"model": "constant", "power": "100 mW"}
    scenario = alone(tasks(0, work_s=[50]), ONE_WATT_CPU, battery=battery, harvester=harvester)
    (tmp_path / "s.yaml").write_text(dump_yaml(scenario))
    check(str(tmp_path / "s.yaml"))
    events = capsys.readouterr().out.split("About ")[1].split()[0]
    assert 18_000 < int(events.replace(",", "")) < 150_000


def test_the_events_of_a_station_that_flickers_are_foreseen(tmp_path, capsys):
    from edgelark.cli.running import check
    from edgelark.simcore.inputs.document import dump_yaml

    # The same cycle as above, from idle power alone.
    station = {
        "server": {"frequency": "1 GHz", "idle_power": "1 W"},
        "battery": {"capacity": "10 mJ", "min_off": "0 s"},
        "harvester": {"model": "constant", "power": "100 mW"},
    }
    scenario = cell(d=sender(tasks(0, work_s=[1]))) | {"stations": {"s": station}}
    (tmp_path / "s.yaml").write_text(dump_yaml(scenario))
    check(str(tmp_path / "s.yaml"))
    events = capsys.readouterr().out.split("About ")[1].split()[0]
    assert 18_000 < int(events.replace(",", "")) < 150_000
