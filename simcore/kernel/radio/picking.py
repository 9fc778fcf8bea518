"""Which of a station's free subcarriers a transfer gets, where cells share their band."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.randomness import bits, mixed, uniform
from edgelark.simcore.state import State

_PICKS: Final = 0x7069636B73  # sets these draws apart from a link's others


@final
class RandomPick(State):
    """A draw belongs to a link, an instant and a part, so other transfers do not shift it."""

    def __init__(self) -> None:
        self.salt: u64 = _PICKS

    def reseed(self, salt: u64) -> None:
        self.salt = mixed(self.salt ^ salt)

    def key(self, transfer: TransferState) -> u64:
        link = mixed(transfer.device().key ^ transfer.peer().key ^ self.salt)
        return bits(bits(link, transfer.clock.now_ns), transfer.carried().index)

    def fill(self, transfer: TransferState, users: vec[i64], free: i64) -> None:
        """Draw a transfer's subcarriers, in rising order, from the `free` ones without users."""
        key, chosen = self.key(transfer), transfer.subcarriers
        if len(chosen) * len(chosen) < free and 2 * free > len(users):
            _by_trial(key, chosen, users)
        else:
            _in_one_pass(key, chosen, users, free)


def _by_trial(key: u64, chosen: vec[i64], users: vec[i64]) -> None:
    """Try any subcarrier until one is free, which is quick for a few of many."""
    found: i64 = 0
    trials: i64 = 0
    while found < len(chosen):
        subcarrier = i64(uniform(key, trials) * float(len(users)))
        trials += 1
        at: i64 = 0
        while at < found and chosen[at] < subcarrier:
            at += 1
        if users[subcarrier] == 0 and (at == found or chosen[at] != subcarrier):
            for later in range(found, at, -1):
                chosen[later] = chosen[later - 1]
            chosen[at] = subcarrier
            found += 1


def _in_one_pass(key: u64, chosen: vec[i64], users: vec[i64], free: i64) -> None:
    """Take each free subcarrier with the chance: those still wanted over those still to come."""
    found: i64 = 0
    subcarrier: i64 = 0
    to_come = float(free)
    while found < len(chosen):
        if users[subcarrier] == 0:
            chosen[found] = subcarrier  # without a branch on the draw, which could not be predicted
            found += i64(i64(uniform(key, subcarrier) * to_come) < len(chosen) - found)
            to_come -= 1.0
        subcarrier += 1
