"""An ordered set that its members link themselves into, so joining and leaving cost nothing."""

from __future__ import annotations

from typing import Generic, TypeVar, cast, final

from mypy_extensions import i64

from edgelark.simcore.state import State


class Linked(State):
    """Can be in one `Chain` at a time."""

    def __init__(self) -> None:
        self.before: Linked | None = None
        self.after: Linked | None = None


T = TypeVar("T", bound=Linked)


@final
class LinkedSet(State, Generic[T]):
    def __init__(self) -> None:
        self.first: T | None = None
        self.last: Linked | None = None
        self.size: i64 = 0

    def append(self, member: T) -> None:
        last = member.before = self.last
        if last is None:
            self.first = member
        else:
            last.after = member
        self.last = member
        self.size += 1

    def prepend(self, member: T) -> None:
        first = member.after = self.first
        if first is None:
            self.last = member
        else:
            first.before = member
        self.first = member
        self.size += 1

    def remove(self, member: T) -> None:
        before, after = member.before, member.after
        if before is None:
            self.first = cast("T | None", after)
        else:
            before.after = after
            member.before = None
        if after is None:
            self.last = before
        else:
            after.before = before
            member.after = None
        self.size -= 1

    def members(self) -> list[T]:
        found: list[T] = []
        member = self.first
        while member is not None:
            found.append(member)
            member = cast("T | None", member.after)
        return found
