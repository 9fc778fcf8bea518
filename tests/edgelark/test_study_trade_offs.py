"""Trade-offs that are asked of a finished study."""

import shutil
from pathlib import Path

import pytest

import edgelark
from edgelark.cli.running import report

STORED = Path(__file__).parents[1] / "formats" / "2" / "study"


def test_the_report_command_draws_a_pair_of_a_stored_study(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "study")
    report(folder, trade_offs=["latency.p99_s, -tasks.arrived"])
    assert (folder / "figures" / "tasks-arrived-against-latency-p99_s.pdf").exists()
    assert "Upper left is better" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("pairs", "words"),
    [(["cost", "cost"], "two metrics"), ([("cost", "energy.devce_j")], 'mean "energy.device_j"')],
)
def test_a_wrong_pair_is_refused(pairs, words):
    with pytest.raises(edgelark.InputError, match=words):
        edgelark.open_study(STORED, trade_offs=pairs)
