"""How long transfers were on the air at each SINR and at each rate."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.path_loss import TINY, decibels, from_decibels
from edgelark.simcore.state import State

BINS: Final = 241
BIN_DB: Final = 0.5  # each is centred on a multiple, so that a round value lies on no edge
LEAST_SINR_DB: Final = -40.0
LEAST_RATE_DB: Final = 0.0  # over 1 bit/s


@final
class AirTime(State):
    """Two histograms, in seconds after the warm-up. The outer bins take all that lies beyond."""

    def __init__(self, warmup_ns: i64) -> None:
        self.warmup_ns = warmup_ns
        self.by_sinr_s = vec[float]([0.0] * BINS)
        self.by_rate_s = vec[float]([0.0] * BINS)
        # A new rate is mostly in the bin of the last, and to see that takes no logarithm.
        edges_db = [LEAST_RATE_DB + (float(edge) - 0.5) * BIN_DB for edge in range(BINS + 1)]
        self.edges_bps = vec[float]([from_decibels(edge_db) for edge_db in edges_db])

    def note(self, transfer: TransferState, sinr: float, rate_bps: float, now_ns: i64) -> None:
        """A transfer has these from now on."""
        self.book(transfer, now_ns)
        if sinr != transfer.noted_sinr:
            transfer.noted_sinr, transfer.sinr_bin = sinr, _bin(sinr, LEAST_SINR_DB)
        transfer.noted_bps, edges_bps = rate_bps, self.edges_bps
        if not edges_bps[transfer.rate_bin] <= rate_bps < edges_bps[transfer.rate_bin + 1]:
            transfer.rate_bin = _bin(rate_bps, LEAST_RATE_DB)

    def book(self, transfer: TransferState, now_ns: i64) -> None:
        elapsed_ns = now_ns - max(transfer.noted_ns, self.warmup_ns)
        transfer.noted_ns = now_ns
        if elapsed_ns > 0:
            elapsed_s = to_s(elapsed_ns)
            self.by_sinr_s[transfer.sinr_bin] += elapsed_s
            self.by_rate_s[transfer.rate_bin] += elapsed_s


def _bin(value: float, least_db: float) -> i64:
    place = (decibels(value + TINY) - least_db) / BIN_DB + 0.5
    return i64(min(max(place, 0.0), float(BINS - 1)))
