"""Lost attempts, retries and backoff."""

import numpy as np
import pytest
from support.build import (
    FIXED,
    cell,
    column,
    each,
    near,
    run,
    sender,
)
from support.two_cells import SERVER
from support.uploads import ALOHA, Estimating, upload

import edgelark


def test_lost_attempts_are_sent_again_whole_and_are_the_same_under_any_agent():
    radio = FIXED | {"loss": {"probability": "50%", "retries": 2}}
    flow = {"arrivals": {"model": "periodic", "period": "40 ms"}, "size": "10 kbit"}
    scenario = cell(radio, d=sender(flow, count=4)) | {"cloud": SERVER}
    table = run(scenario).tasks
    assert table.uplink_s.tolist() == near((0.01 * np.minimum(table.lost_attempts + 1, 3)).tolist())
    shares = table.lost_attempts.value_counts(normalize=True).sort_index()
    assert shares.tolist() == pytest.approx([0.5, 0.25, 0.125, 0.125], abs=0.035)
    assert ((table.reason == "lost") == (table.lost_attempts == 3)).all()
    assert edgelark.run(scenario, "cloud").tasks.lost_attempts.equals(table.lost_attempts)


def test_backoff_takes_time_and_no_energy():
    # Both collide. a is sent again from 3 s, and b from 4 s, after the first has got through.
    radio = ALOHA | {"loss": {"retries": 1, "backoff": "2 s"}}
    result = run(cell(radio, a=upload(), b=upload(mbit=1.5, at_s=0.5)))
    assert column(result, "end_s") == near([4, 5.5])
    assert column(result, "energy_j") == near([2, 3])
    assert "backed off for 2 s" in str(result.trace.why(0))


def test_a_device_has_a_loss_of_its_own():
    radio, agent = (
        FIXED | {"loss": {"probability": 0.5, "retries": 2, "backoff": "1 s"}},
        Estimating(),
    )
    result = run(cell(radio, d=upload(count=2, loss=each([0, 1]))), agent)
    assert column(result, "end_s") == near([1, 5])
    assert column(result, "lost_attempts") == [0, 3]
    assert [(each.delay_s, each.energy_j) for each in agent.seen] == [(1, 1), (5, 3)]
