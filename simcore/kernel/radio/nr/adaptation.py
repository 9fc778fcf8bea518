"""Link adaptation: what a station knows of a channel, and the width and MCS that it chooses."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.radio.nr.carrier import Carrier
from edgelark.simcore.kernel.radio.nr.coding import Format, elements_in
from edgelark.simcore.kernel.radio.nr.connection import Connection

_LEAST_SNR: Final = 2.0  # 3 dB, which an uplink grant is narrowed to keep on a resource block


def widest(carrier: Carrier, group_snr: float, antennas: i64, asked: i64) -> i64:
    """Return the most groups to grant, given one antenna's SNR with all power on one."""
    most = min(asked, len(carrier.sizes))
    if carrier.frame.is_downlink:  # each group has its own part of the station's power
        return most
    return max(i64(min(group_snr * float(antennas) / _LEAST_SNR, float(most))), 1)


def measure(carrier: Carrier, connection: Connection, slot: i64) -> None:
    """Give a connection the fades of its last report."""
    fading = carrier.band.channel.fading
    if fading is None:
        block = i64(0)
    else:
        block = carrier.frame.measured_slot(slot) * carrier.frame.slot_ns // fading.block_ns
    if block == connection.measured_block:
        return
    connection.measured_block = block
    if block == connection.fades_block:
        connection.measured = connection.fades[:]
    else:
        _fill(carrier, connection, connection.measured, block)


def fade(carrier: Carrier, connection: Connection) -> None:
    """Give a connection the present fades."""
    fading = carrier.band.channel.fading
    block = i64(0) if fading is None else fading.block()
    if block != connection.fades_block:
        connection.fades_block = block
        _fill(carrier, connection, connection.fades, block)


def _fill(carrier: Carrier, connection: Connection, fades: vec[float], block: i64) -> None:
    device, station = connection.device, connection.station
    carrier.band.channel.fill_at(fades, device, station, block, connection.all_groups)


def rate_groups(carrier: Carrier, connection: Connection, group_snr: float, slot: i64) -> None:
    """Note the bits that each group would carry if it were the only one granted."""
    elements = elements_in(float(carrier.frame.symbols_in(slot)))
    sinr = group_snr * connection.offset / connection.noise
    for group in range(len(carrier.sizes)):
        bits = carrier.coding.bits_per_element(sinr * connection.measured[group])
        connection.rates_bits[group] = bits * elements * float(carrier.sizes[group])


def granted_elements(carrier: Carrier, connection: Connection, slot: i64) -> i64:
    return resource_blocks(carrier, connection) * i64(
        elements_in(float(carrier.frame.symbols_in(slot)))
    )


def resource_blocks(carrier: Carrier, connection: Connection) -> i64:
    count: i64 = 0
    for group in connection.groups:
        count += carrier.sizes[group]
    return count


def chosen_format(carrier: Carrier, connection: Connection, slot: i64) -> Format:
    sinrs, sinr = carrier.sinrs, connection.snr / connection.noise
    sinrs.clear()
    for group in connection.groups:
        sinrs.add(sinr * connection.measured[group], float(carrier.sizes[group]))
    elements = granted_elements(carrier, connection, slot)
    return carrier.coding.best(sinrs, connection.offset, elements)


def received_sinr(
    carrier: Carrier, connection: Connection, noises: vec[float], beta: float
) -> float:
    """Return the effective SINR of the present transmission."""
    sinrs, groups = carrier.sinrs, connection.groups
    fade(carrier, connection)
    sinrs.clear()
    for place in range(len(groups)):
        group = groups[place]
        sinr = connection.snr * connection.fades[group] / noises[place]
        sinrs.add(sinr, float(carrier.sizes[group]))
    return sinrs.effective(beta)
