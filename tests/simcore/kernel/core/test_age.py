"""The cap on the age of information."""

import numpy as np
from support.build import (
    alone,
    near,
    run,
    tasks,
)

from edgelark.analysis.run import age
from edgelark.analysis.run.data import RunData


def test_age_stops_at_its_cap():
    # It rises to 4 by 4 s and stays there until 10 s; then from 1 to 4 by 13 s, and stays.
    result = run(alone(tasks(9, work_s=[1], max_age="4 s")))
    mean_s = (8 + 6 * 4 + 7.5 + 7 * 4) / 20
    expected = {"mean_s": mean_s, "peak_mean_s": 4, "max_s": 4, "never_refreshed": 0}
    assert {name: result.summary["aoi"][name] for name in expected} == near(expected)
    ramps = age.ramps(RunData(result), "default", np.array([0]))
    assert ramps.mean_s() == near(mean_s)
    assert ramps.share_above(np.array([3.0, 4.0])).tolist() == near([15 / 20, 0])
    assert ramps.over_time(2)[1].tolist() == near([3.2, 3.55])
    assert result.trace.state(result.trace.arrivals[0]).age_s == {("d-0", "default"): 4}
