"""Seeds that are added until a stated precision."""

import math
from pathlib import Path

import numpy as np
import pytest

import edgelark
from edgelark import InputError
from edgelark.analysis.study.estimates import interval
from edgelark.analysis.study.precision import FIRST_SEEDS, reached, seeds_needed, shortfall
from edgelark.studies.plan import Plan

DESIGN = {
    "scenario": "minimal",
    "set": {"duration": "2 s"},
    "agents": ["local", "offload"],
    "metrics": ["energy.device_j"],
    "seeds": {"precision": "8%", "max": 100},
}


@pytest.fixture
def study(tmp_path):
    def run(out="out", jobs=1, **keys):
        return edgelark.study(DESIGN | keys, tmp_path / out, jobs=jobs, report=False)

    return run


def test_every_cell_gets_the_same_seeds_and_reaches_the_precision(study):
    done = study()
    energy = done.summary.query("metric == 'energy.device_j'")
    assert ((energy["high"] - energy["mean"]) / energy["mean"] <= 0.08).all()
    count = len(done.parts[0].seeds)
    assert FIRST_SEEDS < count < 100
    assert (list(energy["n"]), energy["pairs"].iloc[1]) == ([count, count], count)
    assert not [text for text in done.warnings() if "energy.device_j" in text]
    assert f"{count} seeds, for a precision of 8% in energy.device_j" in repr(done)


def test_the_count_depends_neither_on_jobs_nor_on_what_is_stored(study):
    runs = study("whole", jobs=2).runs
    study(seeds=13)
    resumed = study()
    assert resumed.runs.equals(runs) and resumed.new_runs == len(runs) - 26
    study(seeds=len(runs) // 2 + 5)
    assert study().runs.equals(runs)


def test_a_precision_that_is_not_reached_is_said(study):
    done = study(seeds={"precision": 0.001, "max": 12})
    assert len(done.runs) == 24
    assert any("not ±0.1%, at the max of 12 seeds" in text for text in done.warnings())
    done = study(
        seeds={"precision": "5%", "max": 30}, agents=["local"], metrics=["energy.transmit_j"]
    )
    # 1 − 0.05^(1/30) is 9.5%.
    assert any("0 in all 30 seeds" in text and "9.5% of runs" in text for text in done.warnings())


@pytest.mark.parametrize(
    ("values", "needed", "words"),
    [
        ([5] * 10, 10, None),
        ([0] * 10, 20, "no precise 0"),
        ([1, -1] * 5, 20, "a mean of 0"),
        ([5, 5] + [math.nan] * 8, 20, "a value in only 2 of 10"),
        ([math.nan] * 10, 10, "no value"),
        # The half-width is 2.262 × 0.5 / 3 = 0.377, or 1.257% of 30, which calls for 15.8 seeds.
        ([29.5, 30.5] * 5, 16, "±1.26%, not ±1%"),
    ],
)
def test_the_rule(values, needed, words):
    values = np.array([values], dtype=float)
    assert seeds_needed([reached(values)], 10, 0.01, 200) == needed
    said = shortfall(values, "x", 0.01)
    assert words in said if words else said is None


@pytest.mark.parametrize("fixed_count", [12, 40])
def test_intervals_still_cover_a_known_mean(fixed_count):
    wanted, covered = 1.96 * 0.2 / math.sqrt(fixed_count), 0
    for values in np.random.default_rng(1).normal(1, 0.2, (1500, 1, 200)):
        count = FIRST_SEEDS
        while (needed := seeds_needed([reached(values[:, :count])], count, wanted, 200)) > count:
            count = needed
        mean, margin, _ = interval(values[None, :, :count])
        covered += abs(mean[0] - 1) <= margin[0]
    assert 0.93 <= covered / 1500 <= 0.965  # the share has a standard deviation of 0.006


def test_seeds_and_quick_replace_it():
    for options, seeds in ({"seeds": 3}, [1, 2, 3]), ({"quick": True}, [1, 2]):
        (part,) = Plan(DESIGN, **options).parts
        assert (list(part.seeds), part.precision) == (seeds, None)


@pytest.mark.parametrize(
    ("seeds", "words"),
    [
        ("{precision: 1}", r"s.yaml:2: seeds\.precision .*such as 1%"),
        ("{precision: 0%}", r"seeds\.precision"),
        ("{max: 20}", r"seeds\.precision is missing"),
        ("{precision: 1%, max: 1}", r"seeds\.max"),
        ("{precision: 1%, max: 1000000}\nagents: [local, offload]", "2,000,000 runs"),
    ],
)
def test_a_wrong_precision_is_refused(tmp_path, seeds, words):
    Path(tmp_path, "s.yaml").write_text(f"scenario: minimal\nseeds: {seeds}")
    with pytest.raises(InputError, match=words):
        Plan(tmp_path / "s.yaml")
