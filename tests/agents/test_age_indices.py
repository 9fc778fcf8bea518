import pytest

import edgelark
from edgelark import AgentError
from edgelark.agents.kadota.indices import MaxWeight, Whittle, least_age_ticks

WEIGHT, LOSS = "devices.sensor.tasks.age_weight", "devices.sensor.transmitter.loss"


def run(model, changes, **options):
    agent = {"model": model, "tick": "10 ms"} | options
    return edgelark.run(edgelark.load("unreliable-sensors", changes), agent=agent)


def test_the_indices_and_the_bound():
    assert MaxWeight().index(h=3, w=2, p=0.25) == 0.25 * 2 * 3 * 5
    assert Whittle().index(h=3, w=2, p=0.25) == 0.25 * 2 * 3 * (3 + 7)
    assert least_age_ticks([(4, 0.25), (1, 1)]) == 5**2 / 2 + 5
    assert least_age_ticks([(1, 1)] * 4, count=2) == 4 * 2  # each is 1 to 3 ticks old


@pytest.mark.parametrize("model", ["max-weight", "whittle"])
def test_without_loss_equal_sensors_take_turns_and_meet_the_bound(model):
    summary = run(
        model, {"duration": "2 s", "warmup": "1 s", WEIGHT: 1, LOSS: 0}, bound=True
    ).summary
    # Each age runs from 1 to 5 slots.
    assert summary["aoi"]["mean_s"] == pytest.approx(0.03)
    assert summary["custom"]["cost_bound"] == pytest.approx(summary["cost"])


def test_a_heavier_sensor_is_served_more_often():
    # 6 h (h + 2) is 18 at h = 1, which the light one's h (h + 2) passes at h = 4.
    changes = {"duration": "2 s", "devices.sensor.count": 2, WEIGHT: {"sequence": [6, 1]}, LOSS: 0}
    assert run("max-weight", changes).tasks.device.value_counts()["sensor-1"] in (49, 50)


@pytest.mark.parametrize("model", ["max-weight", "whittle"])
def test_with_one_weak_channel_they_come_near_the_optimum(model):
    # Value iteration gives 7.951 + 0.5 slots, and greatest age first has 10.196 + 0.5.
    changes = {"duration": "200 s", "devices.sensor.count": 2, WEIGHT: 1}
    summary = run(model, changes | {LOSS: {"sequence": [1 / 3, 0.9]}}).summary
    assert summary["aoi"]["mean_s"] == pytest.approx(0.08451, rel=0.08)


def test_ages_without_weight_are_refused():
    with pytest.raises(AgentError, match="has no weight"):
        run("whittle", {WEIGHT: 0})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"radio.loss": {"retries": 3}}, "with retries"),
        ({"devices.sensor.tasks.max_age": "20 ms"}, "with max_age"),
        ({"devices.sensor.tasks.arrivals": {"model": "poisson", "rate": "9 /s"}}, "on_demand"),
        ({"slot": None, "radio.rate": "1 Mbit/s"}, "one took 0.001 s"),
    ],
)
def test_a_bound_that_would_not_hold_is_refused(changes, words):
    with pytest.raises(AgentError, match=words):
        run("whittle", changes, bound=True)
