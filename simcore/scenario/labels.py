"""Which member of a group each label in its task files means."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.table import tidied

_MOST_COMPARED = 5000  # names, so that the search for a near spelling stays quick


class Roster(NamedTuple):
    """The names that a positions or movement file gives to a group's members, in their order."""

    file: Path
    names: Sequence[str]


def members_of(
    labels: Sequence[str], rosters: Sequence[Roster], group: str, count: int
) -> dict[str, int]:
    """Return each label's member. `labels` come in order of first appearance."""
    found = [each for roster in rosters if (each := _by_roster(labels, roster))]
    if any(each != found[0] for each in found):
        raise InputError(
            f"two columns of {rosters[0].file} have these labels. Say which names the members, "
            'as in "columns: {name: HEADER}".'
        )
    if found:
        if (last := max(labels, key=found[0].__getitem__)) and found[0][last] >= count:
            raise InputError(
                f"{quoted(last)} is number {found[0][last] + 1} in {rosters[0].file}, and the "
                f"group has {count}. Raise its count."
            )
        return found[0]
    prefix = f"{tidied(group).casefold()}-"
    numbers = [label.casefold().removeprefix(prefix) for label in labels]
    own_names = [label.casefold().startswith(prefix) for label in labels]
    numbered = any(name.isdecimal() for roster in rosters for name in roster.names)
    if all(_is_index(n, count) for n in numbers) and (all(own_names) or not numbered):
        return dict(zip(labels, map(int, numbers), strict=True))
    if rosters:
        keys = set(map(_key, labels))
        file, names = max(rosters, key=lambda each: len(keys.intersection(map(_key, each.names))))
        known = set(map(_key, names))
        label = next(label for label in labels if _key(label) not in known)
        shown = (quoted(name)[1:-1] for name in names[:_MOST_COMPARED])
        raise InputError(
            f"the label {quoted(label)} names no member in {file}. {nearest(label, shown)} "
            'If another column there has the labels, name it with "columns".'
        )
    distinct = list(dict.fromkeys(map(str.casefold, labels)))
    if len(distinct) > count or any(own_names):
        raise InputError(
            f"the tasks name {len(distinct)} devices, such as {quoted(labels[-1])}, and the group "
            f"has {count}. Raise its count."
        )
    if all(number.isdecimal() for number in numbers):  # numbered from 1, say: keep their order
        distinct.sort(key=lambda label: (len(_key(label)), _key(label)))
    places = {label: index for index, label in enumerate(distinct)}
    return {label: places[label.casefold()] for label in labels}


def _is_index(text: str, count: int) -> bool:
    return text.isdecimal() and len(text) < 10 and text == str(int(text)) and int(text) < count


def _key(label: str) -> str:
    """A spreadsheet drops the zeros of 007."""
    return label.lstrip("0") or "0" if label.isdecimal() else label.casefold()


def _by_roster(labels: Sequence[str], roster: Roster) -> dict[str, int] | None:
    for key in (str, _key):
        places = {key(name): index for index, name in enumerate(roster.names)}
        if all(key(label) in places for label in labels):
            counts = Counter(map(key, roster.names))
            if twice := [label for label in labels if counts[key(label)] > 1]:
                raise InputError(f"{roster.file} names {quoted(twice[0])} twice. Rename one.")
            return {label: places[key(label)] for label in labels}
    return None
