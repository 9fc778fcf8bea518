"""How one task's parts would disturb each other, when they go to different stations at once."""

from typing import cast

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.radio.medium import STALLED_BPS


def slow_down(band: Band, by_station: dict[Node, list[StageState]]) -> None:
    """Lower the speeds of stages that each station has already divided."""
    if band.pick is not None:
        _slow_down_at_random(band, by_station)
        return
    sending: list[tuple[Node, StageState]] = []
    for station, stages in by_station.items():
        taken = {subcarrier for stage in stages for subcarrier in stage.subcarriers}
        for stage in stages:
            if stage.speed:
                sending.append((station, stage))
                if not stage.subcarriers:  # it takes the lowest free ones, and keeps them
                    width = int(band.medium_at(station).taken_by(stage))
                    free = [each for each in range(len(taken) + width) if each not in taken]
                    stage.subcarriers = free[:width]
                    taken.update(stage.subcarriers)
    for station, stage in sending:
        noise = _noise(band, stage, station)
        noises = dict.fromkeys(stage.subcarriers, noise)
        for elsewhere, other in sending:
            if elsewhere is not station:
                leak = _snr(band, other, station, len(other.subcarriers))
                for subcarrier in other.subcarriers:
                    if subcarrier in noises:
                        noises[subcarrier] += leak
        snr = _snr(band, stage, station, len(stage.subcarriers))
        antennas = antennas_of(stage.device(), station)
        alone_bps = float(len(noises)) * band.mean_rate_bps(snr / noise, antennas)
        rate_bps = sum([band.mean_rate_bps(snr / each, antennas) for each in noises.values()])
        if alone_bps:
            stage.speed *= max(rate_bps, STALLED_BPS) / alone_bps


def _slow_down_at_random(band: Band, by_station: dict[Node, list[StageState]]) -> None:
    """Another part is on a given subcarrier as often as its share of the band says."""
    sending = [
        (station, stage, int(band.medium_at(station).taken_by(stage)))
        for station, stages in by_station.items()
        for stage in stages
        if stage.speed
    ]
    for station, stage, width in sending:
        noise = _noise(band, stage, station)
        clear, leaks = 1.0, 0.0  # the chance that none is there, and their mean power
        for elsewhere, other, other_width in sending:
            if elsewhere is not station:
                share = other_width / band.subcarriers
                clear *= 1.0 - share
                leaks += share * _snr(band, other, station, other_width)
        snr = _snr(band, stage, station, width)
        antennas = antennas_of(stage.device(), station)
        alone_bps = band.mean_rate_bps(snr / noise, antennas)
        if alone_bps and clear < 1.0:
            met_bps = band.mean_rate_bps(snr / (noise + leaks / (1.0 - clear)), antennas)
            stage.speed *= max(clear * alone_bps + (1.0 - clear) * met_bps, STALLED_BPS) / alone_bps


def _noise(band: Band, stage: StageState, station: Node) -> float:
    return 1.0 + band.medium_at(station).interference(band.listener(stage.device(), station))


def _snr(band: Band, stage: StageState, station: Node, width: int) -> float:
    """Return how strong a stage's signal is for the receiver of a link with a station."""
    if band.is_downlink:  # all reach one device, with the same power on any width
        return band.snr(stage.device(), cast(Node, stage.peer), stage.power_w, stage.width)
    if not band.interference.reaches(cast(Node, stage.peer), station) and stage.peer is not station:
        return 0.0
    return band.snr(stage.device(), station, stage.power_w, width)
