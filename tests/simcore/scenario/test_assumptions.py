"""The report's assumptions are the sentences of a scenario's specs."""

from pathlib import Path

import pytest
from support.build import OFDMA, cell, sender, tasks

import edgelark
from edgelark.simcore.kernel.radio.fading import Rayleigh
from edgelark.simcore.scenario.assumptions import assumptions
from edgelark.simcore.scenario.fading import FADING
from edgelark.simcore.scenario.spec import Spec

FORMATS = Path(__file__).parents[2] / "formats"


class ShapedFading(Spec):
    model: str = "shaped"
    shape: int

    def make(self, clock, carrier_hz):
        return Rayleigh(clock, 1.0)

    @classmethod
    def sentence(cls, keys):
        return f"Fading has the shape {keys['shape']}."


def with_radio(**keys):
    return cell(OFDMA | keys, d=sender(tasks(0, mbit=[1]), 1))


def test_a_model_that_is_registered_has_its_sentence_in_a_stored_report(monkeypatch, tmp_path):
    monkeypatch.setitem(FADING.table, "shaped", ShapedFading)
    scenario = with_radio(fading={"model": "shaped", "shape": 3})
    edgelark.run(scenario, out=tmp_path / "run", report=False)
    page = edgelark.open_run(tmp_path / "run").report(tmp_path / "page.html").read_text("utf-8")
    assert "Fading has the shape 3." in page
    assert "There is no fading" not in page


def test_a_users_model_is_named_as_such_and_not_loaded():
    plain = edgelark.load(with_radio()).plain()
    plain["radio"]["fading"] = {"model": "absent.py:Mine"}
    assert "The fading model is the user's own." in assumptions(plain)["radio"]


@pytest.mark.parametrize(("folder", "words"), [("1/run", "fixed rate"), ("2/run", "first come")])
def test_folders_of_earlier_releases_have_their_sentences(folder, words):
    found = assumptions(edgelark.open_run(FORMATS / folder).scenario)
    assert words in found["radio"]
    assert "packet loss" in found["not modelled"]


def test_a_sentence_is_said_once_however_many_groups_have_it():
    group = sender(tasks(0, mbit=[1]), 1) | {"battery": {"capacity": "9 J"}}
    found = assumptions(edgelark.load(cell(OFDMA, a=group, b=group)).plain())
    assert found["devices"].count("Batteries lose only") == 1
