"""What a transfer can expect of a cell: its first slot, its blocks, and their resends."""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.radio.nr.adaptation import widest
from edgelark.simcore.kernel.radio.nr.carrier import Carrier
from edgelark.simcore.kernel.radio.nr.coding import MCS_COUNT, Format, elements_in
from edgelark.simcore.kernel.radio.nr.connection import Connection
from edgelark.simcore.state import State

_MOST_COUNTED: Final = 1e9  # blocks, so that the number of the last one's slot fits 64 bits


@final
class Outlook(State):
    """The figures of the link that it has last looked at stay in its attributes."""

    def __init__(self, carrier: Carrier) -> None:
        self.carrier = carrier
        self.question = (-1.0, 0.0, 0.0, 0.0)  # an agent asks the same for each of its targets
        self.width: i64 = 1
        self.block_bits = 0.0  # of a block on that many groups
        self.first_bits = 0.0  # of one on a single group
        self.failures = 0.0  # the share of transmissions that fail
        frame = carrier.frame
        asked = [frame.granted_slot(slot * frame.slot_ns) for slot in range(frame.cycle)]
        firsts = asked if carrier.rules.needs_request else list(range(frame.cycle))
        waits = [frame.next_data_slot(first) - slot for slot, first in enumerate(firsts)]
        self.mean_access_s = (sum(waits) / len(waits) + 0.5) * carrier.slot_s
        gaps = [frame.next_data_slot(frame.answered_slot(at)) - at for at in frame.data_places]
        self.resend_s = sum(gaps) / len(gaps) * carrier.slot_s

    def look(
        self, device: Node, station: Node, known: Connection | None, power_w: float, asked: i64
    ) -> None:
        carrier = self.carrier
        is_downlink, typical = carrier.frame.is_downlink, carrier.band.typical_for(device, station)
        group_snr = carrier.band.snr(device, station, power_w, asked if is_downlink else i64(1))
        offset, noise = (1.0, 1.0) if known is None else (known.offset, known.noise)
        width = widest(carrier, group_snr, antennas_of(device, station), asked)
        question = group_snr / noise, offset, float(width), typical[0]
        if question == self.question:
            return
        self.question, self.width = question, width
        self.first_bits = self._format(device, station, question[0], offset, 1).bits
        chosen = self._format(device, station, question[0], offset, self.width)
        self.block_bits = chosen.bits
        self.failures = 1.0 - 1.0 / self._transmissions(chosen)
        is_adapted = carrier.coding.users is None and 0 < chosen.mcs < MCS_COUNT - 1
        if is_adapted and len(typical) > 1:  # under fading, the outer loop holds the target
            self.failures = carrier.coding.target

    def rate_bps(self) -> float:
        """Return the long-run rate with the cell to itself."""
        return self.block_bits * (1.0 - self.failures) / self.carrier.frame.spacing_s

    def group_slots(self, bits: float) -> float:
        """Return how many groups some bits take over all slots, with their resends."""
        return bits / self.block_bits * float(self.width) / (1.0 - self.failures)

    def blocks(self, bits: float, is_reported: bool) -> float:
        """Until it has reported its buffer, a device is granted one group."""
        if is_reported:
            return float(math.ceil(bits / self.block_bits))
        return 1.0 + float(math.ceil(max(bits - self.first_bits, 0.0) / self.block_bits))

    def transmissions(self, blocks: float) -> float:
        return blocks / (1.0 - self.failures)

    def length_s(self, blocks: float, first_slot: i64, crowded_slots: float) -> float:
        """Return the time from the first slot's start to the last one's end.

        `first_slot` is negative if it is not known. With the others in the cell, sending takes
        `crowded_slots`.
        """
        frame, failures = self.carrier.frame, self.failures
        length_s = (blocks - 1.0) * frame.spacing_s + self.carrier.slot_s
        if first_slot >= 0 and blocks < _MOST_COUNTED:
            last = frame.data_slot(frame.number(first_slot) + i64(blocks) - 1)
            length_s = to_s((last + 1 - first_slot) * frame.slot_ns)
        more_slots = max(self.transmissions(blocks), crowded_slots) - blocks
        # A resend takes a slot like any other, but that of the last block must await the answer.
        return (
            length_s + more_slots * frame.spacing_s + failures * (self.resend_s - frame.spacing_s)
        )

    def _format(
        self, device: Node, station: Node, sinr: float, offset: float, width: i64
    ) -> Format:
        carrier, typical = self.carrier, self.carrier.band.typical_for(device, station)
        resource_blocks: i64 = 0
        for group in range(width):
            resource_blocks += carrier.sizes[group]
        if not carrier.frame.is_downlink:
            sinr *= float(carrier.sizes[0]) / float(resource_blocks)
        carrier.sinrs.clear()
        for gain in typical:
            carrier.sinrs.add(sinr * gain, 1.0)
        elements = i64(float(resource_blocks) * elements_in(carrier.frame.mean_symbols))
        return carrier.coding.best(carrier.sinrs, offset, elements)

    def _transmissions(self, chosen: Format) -> float:
        """Return how many a block needs on average; infinity if it is never decoded."""
        sinr, undecoded, mean = self.carrier.sinrs.effective(chosen.beta), 1.0, 0.0
        for earlier in range(self.carrier.rules.transmissions):
            if not undecoded:
                break
            mean += undecoded
            undecoded *= self.carrier.coding.loss(
                chosen, sinr, sinr * float(earlier + 1), earlier + 1
            )
        return mean / (1.0 - undecoded) if undecoded < 1.0 else math.inf
