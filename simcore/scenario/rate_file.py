"""Schema: a transmitter's measured rate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np

from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.rates import Rates, read_rates
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.radio.measured import MeasuredRate, RateSteps
from edgelark.simcore.scenario.columns import (
    LATEST_S,
    DataFile,
    Header,
    Offset,
    TimeSpelling,
)
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.plugins import bare
from edgelark.simcore.scenario.spec import Keys, fault, unreadable
from edgelark.simcore.scenario.timeline import Timeline
from edgelark.simcore.scenario.values import Distribution, Rule, Value


class RateFile(DataFile):
    feature = "measured rates"
    column: Header
    """The column of rates. Each row holds until the next."""
    unit: str
    """The unit of the rates, such as `kbit/s`."""
    time: TimeSpelling | None = None
    """How the table writes its times."""
    offset: Annotated[Value | str | None, Offset(units.TIME, high=LATEST_S)] = None
    """The file's time at which the run starts. From a distribution, each device draws its own."""

    @property
    def drawn_offset_s(self) -> Value:
        return self.offset if isinstance(self.offset, Distribution) else 0.0

    def rates(self) -> Rates:
        """Return the rows, whose times are still to be shifted by any `drawn_offset_s`."""
        offset = 0.0 if isinstance(self.offset, Distribution) else self.offset
        layout = self.layout(self.time, offset)
        columns = (*layout.columns, ("rate", self.column))
        return read_rates(self.file, layout._replace(columns=columns), self.unit)

    def make(self, members: Members, timeline: Timeline) -> list[MeasuredRate]:
        times, rates_bps = self.rates()
        changes = np.flatnonzero(np.diff(rates_bps)) + 1
        changes_s = timeline.seconds(times)[changes].clip(0.0)
        steps = RateSteps(map(to_ns, changes_s.tolist()), rates_bps[np.append(0, changes)].tolist())
        offsets_s = members.draw("offset", self.drawn_offset_s)
        return [MeasuredRate(steps, to_ns(offset_s)) for offset_s in offsets_s]

    def faults(self) -> Iterator[Fault]:
        yield from self.unused("", ("time",), "a measured rate")
        try:
            units.to_si(1.0, self.unit, units.DATA_RATE)
            self.rates()
        except InputError as error:
            yield unreadable("file", error)
        except ValueError as error:
            yield fault("unit", str(error))

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "A device sends at the rate that a file gives for that time, whatever others do."


class RateOrFile(Rule):
    """A rule for a rate, or for a file of measured ones."""

    def parse(self, raw: Any) -> Any:
        is_file = isinstance(raw, Mapping) and {"file", "column"} & set(map(bare, raw))
        if is_file or isinstance(raw, RateFile):
            return RateFile.model_validate(raw)
        return super().parse(raw)
