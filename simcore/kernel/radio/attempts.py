"""What a radio keeps about a part that it may lose."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.radio.codewords import Codewords
from edgelark.simcore.kernel.radio.reception import Reception
from edgelark.simcore.state import State


@final
class Attempts(State):
    def __init__(self) -> None:
        self.lost: i64 = 0
        self.whole_bits = 0.0  # of a download, which may go on from another station
        self.collided = False  # the present one
        self.backoff_ends_ns: i64 = 0
        self.codewords = Codewords()  # of the present one
        self.reception: Reception | None = None  # once it is on a link that has errors
