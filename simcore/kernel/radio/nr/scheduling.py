"""The built-in schedulers: who gets each group of a data slot."""

from librt.vecs import append
from mypy_extensions import i64

from edgelark.simcore.kernel.radio.nr.carrier import Carrier
from edgelark.simcore.kernel.radio.nr.connection import Connection


def share_out(carrier: Carrier, wanting: list[Connection], first_group: i64) -> None:
    """Give each group in turn to a resend, or else to new data, until all have what they want."""
    count = len(carrier.sizes)
    resends = _that_fit(wanting, count)
    fresh = [each for each in wanting if each.block is None]
    for turn in range(count):
        group = (first_group + turn) % count
        rivals = resends or fresh
        if not rivals:
            return
        winner = _winner(rivals, group, carrier.rules.is_even)
        winner.groups = append(winner.groups, group)
        winner.wanted_bits -= winner.rates_bits[group]
        is_covered = winner.block is None and winner.wanted_bits <= 0.0
        if is_covered or len(winner.groups) == winner.most_groups:
            rivals.remove(winner)


def _that_fit(wanting: list[Connection], groups: i64) -> list[Connection]:
    """Return the resends that get all the groups they need, the longest due first."""
    due = [(c.block.due_slot, at, c) for at, c in enumerate(wanting) if c.block is not None]
    fitting: list[Connection] = []
    for _, _, connection in sorted(due) if len(due) > 1 else due:
        if connection.most_groups <= groups:
            groups -= connection.most_groups
            fitting.append(connection)
    return fitting


def _winner(rivals: list[Connection], group: i64, is_even: bool) -> Connection:
    """On a tie, the one with the lowest mean rate wins."""
    best, most = rivals[0], _priority(rivals[0], group, is_even)
    for rival in rivals:
        priority = _priority(rival, group, is_even)
        if priority > most or (priority == most and rival.mean_bits < best.mean_bits):
            best, most = rival, priority
    return best


def _priority(connection: Connection, group: i64, is_even: bool) -> float:
    if is_even:
        return -float(len(connection.groups))
    return connection.rates_bits[group] / connection.mean_bits
