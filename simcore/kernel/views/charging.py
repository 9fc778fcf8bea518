"""Checks what an agent asks of a charger."""

from typing import cast

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.energy.charging import Charger


def charger_of(station: Node) -> Charger | None:
    return cast("Charger | None", station.charger)


def charger_to_set(station: Node) -> Charger:
    charger = charger_of(station)
    if charger is None:
        raise ImpossibleAction(f"{station.name} has no charger for charging_w to set. Give it one.")
    return charger
