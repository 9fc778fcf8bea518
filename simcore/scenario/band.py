"""What the radios that divide a band, `ofdma` and `nr`, do alike."""

from collections.abc import Iterator
from typing import Protocol

from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.interference import CoChannel, Interference
from edgelark.simcore.kernel.radio.link_model import LinkModel
from edgelark.simcore.kernel.radio.picking import RandomPick
from edgelark.simcore.scenario.medium import Setting


class BandKeys(Protocol):
    @property
    def interference(self) -> str: ...

    @property
    def subcarriers(self) -> float: ...

    @property
    def subcarrier_bandwidth(self) -> float: ...

    @property
    def noise_w(self) -> float: ...


def interference_warnings(keys: BandKeys, stations: int) -> Iterator[str]:
    if keys.interference == "co_channel" and stations == 1:
        yield "interference has no effect, since there is one station."


def make_band(
    keys: BandKeys,
    setting: Setting,
    link_model: LinkModel,
    cancels: bool = False,
    pick: RandomPick | None = None,
) -> Band:
    between_cells, interference = keys.interference == "co_channel", Interference()
    if between_cells or setting.has_direct_links:
        interference = CoChannel(
            setting.channel, setting.stations, keys.noise_w, between_cells, setting.is_downlink
        )
    band = Band(
        setting.context,
        setting.channel,
        link_model,
        interference,
        keys.subcarriers,
        keys.subcarrier_bandwidth,
        keys.noise_w,
        setting.warmup_ns,
        cancels,
        pick,
    )
    band.is_downlink = setting.is_downlink
    return band
