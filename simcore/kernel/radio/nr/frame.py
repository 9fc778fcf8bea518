"""The slots of one direction, and when a device can answer or ask."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.state import Constant

FDD: Final = "fdd"
_SYMBOLS: Final = 14  # of a slot
# Those that carry data. The others carry control and sounding, or part the two directions.
_UPLINK_SYMBOLS: Final = {"U": 12, "F": 12}
_DOWNLINK_SYMBOLS: Final = {"D": 13, "S": 9, "F": 13}
_CONTROL_SYMBOLS: Final = 2  # at the end of every slot but a D, in which devices ask and answer
_REQUEST_PERIOD: Final = 5  # slots
_REPORT_PERIOD: Final = 10  # slots, of a device's reports on the downlink's channel
_STATION_DELAY: Final = 1  # slots to decode and schedule
_DEVICE_DELAY: Final = 2  # slots to act on a grant or to answer a block: K2 and K1


def _gaps(marks: list[bool]) -> vec[i64]:
    """Return for each place of a cycle how far ahead the first marked one is."""
    twice = marks * 2
    return vec[i64]([twice.index(True, place) - place for place in range(len(marks))])


@final
class Frame(Constant):
    """Slots are numbered from time 0. A *data slot* is one that carries this direction's data."""

    def __init__(self, pattern: str, slot_ns: i64, is_downlink: bool) -> None:
        """`pattern` is `FDD`, or has a D, S or U for each slot."""
        self.slot_ns = slot_ns
        self.is_downlink = is_downlink
        kinds = "F" if pattern == FDD else pattern
        kinds *= math.lcm(len(kinds), _REQUEST_PERIOD) // len(kinds)
        self.cycle: i64 = len(kinds)
        by_kind = _DOWNLINK_SYMBOLS if is_downlink else _UPLINK_SYMBOLS
        symbols = [by_kind.get(kind, 0) for kind in kinds]
        self.symbols = vec[i64](symbols)
        self.data_places = vec[i64]([place for place, count in enumerate(symbols) if count])
        self.data_before = vec[i64]([sum(map(bool, symbols[:at])) for at in range(len(kinds))])
        self.to_control = _gaps([kind != "D" for kind in kinds])
        # A device can ask in the first slot with control symbols of each period.
        firsts = {at + self.to_control[at] for at in range(0, len(kinds), _REQUEST_PERIOD)}
        self.to_request = _gaps([place in firsts for place in range(len(kinds))])
        self.spacing_s = float(slot_ns * self.cycle) / 1e9 / float(len(self.data_places))  # mean
        self.mean_symbols = float(sum(symbols)) / float(len(self.data_places))

    def symbols_in(self, slot: i64) -> i64:
        return self.symbols[slot % self.cycle]

    def number(self, slot: i64) -> i64:
        """Return how many data slots come before a slot."""
        return slot // self.cycle * len(self.data_places) + self.data_before[slot % self.cycle]

    def data_slot(self, number: i64) -> i64:
        count = len(self.data_places)
        return number // count * self.cycle + self.data_places[number % count]

    def next_data_slot(self, slot: i64) -> i64:
        """Return the first at or after a slot."""
        return self.data_slot(self.number(slot))

    def slot_from(self, time_ns: i64) -> i64:
        """Return the first slot that begins at or after a time."""
        return (time_ns + self.slot_ns - 1) // self.slot_ns

    def granted_slot(self, arrival_ns: i64) -> i64:
        """Return the first slot that a device can be granted, for data that it must ask to send."""
        slot = self.slot_from(
            max(arrival_ns - self.slot_ns * (_SYMBOLS - _CONTROL_SYMBOLS) // _SYMBOLS, 0)
        )
        return slot + self.to_request[slot % self.cycle] + _STATION_DELAY + _DEVICE_DELAY

    def answered_slot(self, slot: i64) -> i64:
        """Return the first slot in which the sender can act on the fate of a block."""
        slot += _DEVICE_DELAY
        if self.is_downlink:
            slot += self.to_control[slot % self.cycle]
        return slot + _STATION_DELAY

    def measured_slot(self, slot: i64) -> i64:
        """Return the slot whose channel the scheduler of a data slot knows."""
        if not self.is_downlink:  # every uplink slot has sounding
            return self.data_slot(max(self.number(slot) - 1, 0))
        due = max(slot - _STATION_DELAY - 1, 0) // _REPORT_PERIOD * _REPORT_PERIOD
        while due >= 0:
            reported = due + self.to_control[due % self.cycle]
            if reported + _STATION_DELAY <= slot:
                return reported
            due -= _REPORT_PERIOD
        return 0
