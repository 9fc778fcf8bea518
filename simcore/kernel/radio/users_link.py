"""A user's law from SINR to bit/s/Hz, and to the chance of a loss if it gives one."""

from typing import Any, final

from mypy_extensions import i64

from edgelark.simcore.extension import checked_efficiency, checked_error, gives_errors
from edgelark.simcore.kernel.radio.link_model import LinkModel


@final
class UsersLink(LinkModel):
    def __init__(self, model: Any) -> None:
        self.model = model
        self.gives_errors = gives_errors(model)

    def efficiency(self, sinr: float) -> float:
        return checked_efficiency(self.model, sinr)

    def has_errors(self) -> bool:
        return self.gives_errors

    def error(self, sinr: float, bits: float, attempt: i64) -> float:
        return checked_error(self.model, sinr, bits, attempt) if self.has_errors() else 0.0
