"""Builds the link model, and what loses each device's attempts."""

from __future__ import annotations

from typing import cast

from edgelark.simcore.kernel.radio.codewords import Code
from edgelark.simcore.kernel.radio.link_model import LinkModel, Shannon
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.users_link import UsersLink
from edgelark.simcore.laws import Certain, Law
from edgelark.simcore.scenario import dynamics
from edgelark.simcore.scenario.links import Link, ShortPacketLink
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.radio import OfdmaRadio, Radio
from edgelark.simcore.scenario.values import Distribution, mean


def link_model(spec: Link) -> LinkModel:
    if isinstance(spec, Plugin):
        return UsersLink(spec.make())
    return spec.make() if spec else Shannon()


class Losses:
    """What the radio settles for every transmitter."""

    def __init__(self, radio: Radio | None, is_downlink: bool = False) -> None:
        self.is_downlink = is_downlink
        self.spec = (radio and radio.loss) or dynamics.Loss.model_construct()
        self.code: Code | None = None
        if isinstance(radio, OfdmaRadio) and isinstance(link := radio.link, ShortPacketLink):
            self.code = Code(link.blocklength / radio.subcarrier_bandwidth, link.error)
        self.collides = bool(radio and radio.collides)
        backoff = self.spec.backoff
        self.backoff: Law | None = None
        if backoff:
            self.backoff = backoff.law() if isinstance(backoff, Distribution) else Certain(backoff)
        self.mean_backoff_s = mean(backoff or 0.0)
        # What a transmitter asks for if it writes no subcarriers: under even, all that it can get.
        is_even = isinstance(radio, OfdmaRadio) and radio.scheduler == "even"
        self.unwritten_width = int(cast(OfdmaRadio, radio).subcarriers) if is_even else 1
        self.usual = self.at(self.spec.probability)

    def at(self, probability: float) -> Loss:
        retries = self.spec.retries
        return Loss(
            probability,
            retries,
            self.backoff,
            self.mean_backoff_s,
            self.collides,
            self.code,
            self.is_downlink,
        )
