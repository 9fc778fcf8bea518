"""How one task's parts would disturb each other, when they go to different stations at once."""

from edgelark.simcore.kernel.core.claim import Claim
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.medium import STALLED_BPS


def slow_down(band: Band, by_station: dict[Node, list[Claim]]) -> None:
    """Lower the speeds of claims that each station has already divided."""
    if band.pick is not None:
        _slow_down_at_random(band, by_station)
        return
    sending: list[tuple[Node, Claim]] = []
    for station, claims in by_station.items():
        taken = {subcarrier for claim in claims for subcarrier in claim.subcarriers}
        for claim in claims:
            if claim.speed:
                sending.append((station, claim))
                if not claim.subcarriers:  # it takes the lowest free ones, and keeps them
                    width = int(station.uplink.taken_by(claim.part))
                    free = [each for each in range(len(taken) + width) if each not in taken]
                    claim.subcarriers = free[:width]
                    taken.update(claim.subcarriers)
    for station, claim in sending:
        noise = 1.0 + station.uplink.interference(station)
        noises = dict.fromkeys(claim.subcarriers, noise)
        for elsewhere, other in sending:
            if elsewhere is not station:
                leak = _snr(band, other, station, len(other.subcarriers))
                for subcarrier in other.subcarriers:
                    if subcarrier in noises:
                        noises[subcarrier] += leak
        snr = _snr(band, claim, station, len(claim.subcarriers))
        alone_bps = float(len(noises)) * band.mean_rate_bps(snr / noise)
        rate_bps = sum([band.mean_rate_bps(snr / each) for each in noises.values()])
        if alone_bps:
            claim.speed *= max(rate_bps, STALLED_BPS) / alone_bps


def _slow_down_at_random(band: Band, by_station: dict[Node, list[Claim]]) -> None:
    """Another part is on a given subcarrier as often as its share of the band says."""
    sending = [
        (station, claim, int(station.uplink.taken_by(claim.part)))
        for station, claims in by_station.items()
        for claim in claims
        if claim.speed
    ]
    for station, claim, width in sending:
        noise = 1.0 + station.uplink.interference(station)
        clear, leaks = 1.0, 0.0  # the chance that none is there, and their mean power
        for elsewhere, other, other_width in sending:
            if elsewhere is not station:
                share = other_width / band.subcarriers
                clear *= 1.0 - share
                leaks += share * _snr(band, other, station, other_width)
        snr = _snr(band, claim, station, width)
        alone_bps = band.mean_rate_bps(snr / noise)
        if alone_bps and clear < 1.0:
            met_bps = band.mean_rate_bps(snr / (noise + leaks / (1.0 - clear)))
            claim.speed *= max(clear * alone_bps + (1.0 - clear) * met_bps, STALLED_BPS) / alone_bps


def _snr(band: Band, claim: Claim, station: Node, width: int) -> float:
    device = claim.part.task.node
    power_w = claim.part.route.power_w or device.transmitter.power_w
    return band.snr(device, station, power_w, width)
