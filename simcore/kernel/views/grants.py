"""Checks how an agent divides a station's radio."""

from collections.abc import Mapping
from heapq import heapify, heappop, heappush
from numbers import Integral
from typing import Any

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.hooks import Grant
from edgelark.simcore.kernel.plans.bounds import checked_power_w, checked_subcarriers, within
from edgelark.simcore.kernel.radio.band import OnBand
from edgelark.simcore.kernel.radio.medium import Allotment, Medium, TransferState
from edgelark.simcore.kernel.views import resources


def checked_grants(medium: Medium, answer: Any) -> list[Allotment]:
    if not isinstance(answer, Mapping):
        raise ImpossibleAction(f"the answer is {answer!r}. Give {{transfer: Grant(...)}}.")
    grants: list[tuple[TransferState, Any]] = []
    for view, grant in answer.items():
        unit = view._state.unit if isinstance(view, resources.Transfer) else None
        if not isinstance(unit, TransferState) or unit.medium is not medium:
            raise ImpossibleAction(f"{view!r} is not one of link.transfers.")
        if not isinstance(grant, Grant):
            raise ImpossibleAction(f"{grant!r} is no Grant.")
        grants.append((unit, grant))
    return _subcarriers(medium, grants) if isinstance(medium, OnBand) else _shares(grants)


def _shares(grants: list[tuple[TransferState, Any]]) -> list[Allotment]:
    found, total = list[Allotment](), 0.0
    for transfer, grant in grants:
        if grant.subcarriers is not None or grant.power_w is not None:
            raise ImpossibleAction("under the shared radio a Grant has only a share.")
        share = 1.0 if grant.share is None else within("share", grant.share, 0, 1)
        total += share
        found.append(Allotment(transfer, share, [], transfer.asked_w))
    if total > 1 + 1e-6:
        raise ImpossibleAction(f"the granted shares add up to {total:g}, which is above 1.")
    return found


def _subcarriers(medium: OnBand, grants: list[tuple[TransferState, Any]]) -> list[Allotment]:
    """Honour the subcarriers that are named, then give each count the lowest of the least used."""
    band, taken = medium.band, dict[int, int]()
    found: list[Allotment] = []
    counts: list[int] = []
    for transfer, grant in grants:
        if grant.share is not None:
            raise ImpossibleAction("under ofdma a Grant has subcarriers and power, no share.")
        asked: Any = transfer.asked_subcarriers if grant.subcarriers is None else grant.subcarriers
        is_count = isinstance(asked, Integral | float)
        counts.append(
            checked_subcarriers(band, transfer.device(), asked) if is_count and asked else 0
        )
        found.append(
            Allotment(
                transfer, 0.0, [] if is_count else _named(medium, transfer, asked, taken), 0.0
            )
        )
    total = sum(taken.values()) + sum(counts)
    if total > medium.capacity * float(medium.most_users):
        each = f" for {medium.most_users} users each" if medium.most_users > 1 else ""
        raise ImpossibleAction(f"{total} subcarriers are granted, of {medium.capacity:g}{each}.")
    # A heap of each subcarrier's users and index.
    pool = [(taken.get(k, 0), k) for k in range(int(min(float(total), medium.capacity)))]
    heapify(pool)
    for index, allotment in enumerate(found):
        picked = [heappop(pool) for _ in range(counts[index])]
        if picked and picked[-1][0] >= medium.most_users:
            raise ImpossibleAction(
                f"{allotment.transfer.device().name} is granted {counts[index]} subcarriers, but "
                "fewer have room for another user. Name the subcarriers, or grant fewer."
            )
        for users, subcarrier in picked:
            heappush(pool, (users + 1, subcarrier))
        allotment.subcarriers += sorted([pair[1] for pair in picked])
        allotment.power_w = _power_w(allotment, grants[index][1].power_w)
    return found


def _named(medium: OnBand, transfer: TransferState, asked: Any, taken: dict[int, int]) -> list[int]:
    band, most = medium.band, int(medium.most_users)
    if not hasattr(asked, "__iter__"):
        raise ImpossibleAction(f"subcarriers is {asked!r}. Give a count or a list of indices.")
    named = set[int]()
    for given in asked:
        if not isinstance(given, Integral) or not 0 <= int(given) < min(band.subcarriers, 1e7):
            raise ImpossibleAction(f"the station has no subcarrier {given!r}.")
        users = taken[int(given)] = taken.get(int(given), 0) + 1
        if int(given) in named or users > most == 1:
            raise ImpossibleAction(f"subcarrier {given} is granted twice.")
        if users > most:
            raise ImpossibleAction(
                f"subcarrier {given} is granted {users} times, for {most} users."
            )
        named.add(int(given))
    if named:
        checked_subcarriers(band, transfer.device(), len(named))
    return sorted(named)


def _power_w(allotment: Allotment, given: Any) -> float:
    transfer, width = allotment.transfer, len(allotment.subcarriers)
    if given is not None:
        return checked_power_w(transfer.device(), given, width)
    least_w, most_w = transfer.device().transmitter.hardware.power_range_w(width)
    return min(max(transfer.asked_w, least_w), most_w)
