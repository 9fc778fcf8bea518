"""A paper's method refuses, by name, each feature that it does not list."""

import pytest

import edgelark
from edgelark.agents import accepting
from edgelark.agents.kadota.indices import ACCEPTS as ALL_SO_FAR
from edgelark.agents.mao.lodco import Lodco
from edgelark.simcore.scenario.features import features
from edgelark.simcore.scenario.nodes import Transmitter
from edgelark.simcore.scenario.spec import Spec

SHARED = {"radio": {"model": "shared", "rate": "1 Mbit/s", "sharing": "aloha"}}


class Beaming(Transmitter):
    beams: int = 1


def with_transmitter(transmitter: Spec):
    scenario = edgelark.load("minimal")
    group = next(iter(scenario.devices.values())).model_copy(update={"transmitter": transmitter})
    return scenario.model_copy(update={"devices": {"d": group}})


def test_a_new_key_is_refused_until_it_is_listed_but_not_at_its_default():
    Lodco().check(with_transmitter(Beaming(beams=1)))
    scenario = with_transmitter(Beaming(beams=4))
    with pytest.raises(edgelark.InputError, match=r"lodco does not model devices.d.transmitter.b"):
        Lodco().check(scenario)
    accepting.accept_only(accepting.BASICS | {"transmitter.beams"}, Lodco(), scenario)


@pytest.mark.parametrize(
    ("name", "changes", "agent", "words"),
    [
        ("minimal", SHARED, "gto", "gto does not model radio.sharing: aloha. Remove"),
        ("powered-frames", {"radio.link": "cqi"}, "droo", "droo does not model radio.link"),
        ("powered-frames", {"radio.access": "noma"}, "droo", "droo does not model radio.access"),
    ],
)
def test_a_feature_is_refused_by_name(name, changes, agent, words):
    with pytest.raises(edgelark.InputError, match=words):
        edgelark.load(name, changes, agent=agent)


@pytest.mark.parametrize("name", ["minimal", "video-pipeline", "powered-frames", "status-updates"])
def test_written_defaults_add_no_feature(name):
    resolved = edgelark.load(edgelark.load(name).plain())
    assert {feature for feature, _ in features(resolved)} <= ALL_SO_FAR
