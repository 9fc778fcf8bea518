"""The trace debugger: a position in a stored trace, and commands that answer in text."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable

import numpy as np

from edgelark.analysis.formatting import counted
from edgelark.analysis.trace import conditions
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.conditions import whole_number
from edgelark.analysis.trace.explain import misses
from edgelark.analysis.trace.store import Trace
from edgelark.analysis.trace.text import state_text
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs import units

SHORT = {"n": "next", "b": "back", "g": "goto", "c": "continue", "r": "reverse", "f": "follow"}
SHORT |= {"s": "state", "l": "list", "w": "why", "h": "help", "q": "quit"}
SHORT |= {"?": "help", "exit": "quit"}
_STEPS_SHOWN = 20
_MOST_LINES = 1000


class Debugger:
    """Each `do_` method is a command, and its docstring the command's help."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.position = 0
        self.breakpoints: dict[int, tuple[str, Ints]] = {}
        self.followed: tuple[str, Ints] | None = None
        self.done = False
        self.commands: dict[str, Callable[[str], str]] = {
            name[3:]: getattr(self, name) for name in vars(Debugger) if name.startswith("do_")
        }

    def execute(self, line: str) -> str:
        """Carry out one command and return its answer, or raise InputError."""
        word, rest = [*line.strip().split(None, 1), "", ""][:2]
        return self._command(word)(rest) if word else ""

    def _command(self, word: str) -> Callable[[str], str]:
        name = SHORT.get(word.lower(), word.lower())
        if name not in self.commands:
            raise InputError(f'There is no command "{word}". {nearest(word, self.commands)}')
        return self.commands[name]

    def completions(self, line: str) -> list[str]:
        """Return the words that may come next, or end the last word of a line."""
        *before, last = line.lstrip().split(" ")
        trace = self.trace
        choices: Iterable[str] = self.commands
        if before and (command := SHORT.get(before[0], before[0])) != "help":
            named = {"kind": trace.kinds, "resource": trace.resources, "age": trace.tasks.devices}
            if command == "break" and before[-1] in ("break", "and"):
                choices = [*conditions.SUBJECTS, *trace.kinds]
            elif command == "why" and len(before) == 1:
                choices = ["age"]
            elif command in ("break", "why", "state", "follow"):
                choices = named.get(before[-1], trace.nodes)
            else:
                choices = []
        return [choice for choice in choices if choice and choice.startswith(last)][:200]

    def do_next(self, rest: str) -> str:
        """next [N]: go forward N events, by default one."""
        return self._step(_count(rest, 1))

    def do_back(self, rest: str) -> str:
        """back [N]: go back N events."""
        return self._step(-_count(rest, 1))

    def do_goto(self, rest: str) -> str:
        """goto EVENT|TIME|end: go to an event, or the last one up to a time such as 2.5 s."""
        text = rest.removeprefix("#")
        if not text:
            raise InputError("Say where: goto 120, goto 2.5 s, or goto end.")
        if text.lower() == "end":
            self.position = len(self.trace) - 1
        elif text.isdecimal():
            self.position = self.trace.checked(whole_number(text, "event"))
        else:
            time_s, duration_s = (
                conditions.quantity(text, units.TIME, "The time"),
                self.trace.tasks.duration_s,
            )
            if not 0 <= time_s <= duration_s:
                raise InputError(f"The run lasts from 0 to {duration_s:g} s.")
            self.position = self.trace.at_time(time_s)
        return self._here()

    def do_break(self, rest: str) -> str:
        """break [CONDITION]: stop `continue` and `reverse` where it holds; alone, list them.

        break kind drop, break node edge-0, break task 17, break detail late,
        break battery < 10%, break battery < 1 J and node robot-3,
        break kind done and delay > 200 ms, break rate < 1 Mbit/s and time > 5 s
        """
        if not rest:
            lines = [self._breakpoint(number) for number in self.breakpoints]
            return "\n".join(lines) or "No breakpoints. See `help break`."
        number = max(self.breakpoints, default=0) + 1
        self.breakpoints[number] = rest, self.trace.find(rest).astype(np.int32)
        return self._breakpoint(number)

    def _breakpoint(self, number: int) -> str:
        condition, events = self.breakpoints[number]
        return f"Breakpoint {number}: {condition} ({counted(len(events), 'event')})"

    def do_delete(self, rest: str) -> str:
        """delete [N]: remove a breakpoint, or all of them."""
        if not rest:
            self.breakpoints.clear()
        elif self.breakpoints.pop(whole_number(rest, "breakpoint"), None) is None:
            raise InputError(f"There is no breakpoint {rest}. `break` lists them.")
        return f"{counted(len(self.breakpoints), 'breakpoint')} left."

    def do_continue(self, rest: str) -> str:
        """continue: go forward to the next breakpoint, or to the end."""
        return self._seek(rest, 1)

    def do_reverse(self, rest: str) -> str:
        """reverse: go back to the last breakpoint, or to the start."""
        return self._seek(rest, -1)

    def do_follow(self, rest: str) -> str:
        """follow [TASK|NODE]: step and list only its events; alone, all events again."""
        if not rest:
            self.followed = None
            return "Following every event."
        name = rest.removeprefix("task ").strip()
        if name.isdecimal():
            self.followed = f"task {name}", self.trace.of_task(whole_number(name, "task id"))
            self.position = int(self.followed[1][0])
        else:
            self.followed = name, self.trace.of_node(name)
        what, events = self.followed
        return f"Following {what}: {counted(len(events), 'event')}.\n{self._here()}"

    def do_state(self, rest: str) -> str:
        """state [NODE]: queues, running work, subcarriers, batteries and ages at this event."""
        if rest:
            self.trace.node_code(rest)
        tasks = self.trace.tasks
        cells = set(tasks.nodes) - set(tasks.devices) if self.trace.cell_directions else ()
        return state_text(self.trace.state(self.position), rest or None, tasks.graphs, cells)

    def do_list(self, rest: str) -> str:
        """list [N]: show about N events around this one."""
        count = min(_count(rest, 11), _MOST_LINES)
        before = self._beyond(-(count // 2))
        events = self.trace.events([*before, self.position, *self._beyond(count - len(before) - 1)])
        return "\n".join(
            f"{'>' if e.event == self.position else ' '} {self.trace.describe(e)}" for e in events
        )

    def do_cause(self, rest: str) -> str:
        """cause [EVENT]: show the chain of events that led to one, by default this."""
        event = whole_number(rest.removeprefix("#"), "event") if rest else self.position
        return "\n".join(map(self.trace.describe, self.trace.causes(self.trace.checked(event))))

    def do_misses(self, rest: str) -> str:
        """misses [N]: list the N worst tasks that were late, dropped or overdue."""
        return misses(self.trace, min(_count(rest, 10), _MOST_LINES))

    def do_why(self, rest: str) -> str:
        """why [TASK], why age DEVICE: explain an outcome, or a device's worst age."""
        word, _, device = rest.partition(" ")
        if word.lower() == "age":
            if not device.strip():
                raise InputError("Say whose: why age DEVICE.")
            return self.trace.why_age(device.strip())
        if rest:
            return self.trace.why(whole_number(rest.removeprefix("task "), "task id"))
        if (task := int(self.trace.task[self.position])) < 0:
            raise InputError("This event has no task. Write why TASK; `misses` lists some.")
        return self.trace.why(task)

    def do_help(self, rest: str) -> str:
        """help [COMMAND]: list the commands, or explain one."""
        if rest:
            return inspect.getdoc(self._command(rest)) or ""
        firsts = ((inspect.getdoc(c) or "").partition("\n")[0] for c in self.commands.values())
        return "\n".join("{:<28} {}".format(*first.split(": ", 1)) for first in firsts)

    def do_quit(self, rest: str) -> str:
        """quit: leave."""
        self.done = True
        return ""

    def _here(self) -> str:
        return self.trace.describe(self.trace[self.position])

    def _beyond(self, steps: int) -> range | Ints:
        """Return up to so many events after this one, or before it, in rising order."""
        here = self.position
        if self.followed is None:
            if steps < 0:
                return range(max(here + steps, 0), here)
            return range(here + 1, min(here + 1 + steps, len(self.trace)))
        events = self.followed[1]
        place = int(np.searchsorted(events, here, side="left" if steps < 0 else "right"))
        return events[max(place + steps, 0) : place] if steps < 0 else events[place:][:steps]

    def _step(self, steps: int) -> str:
        passed = self._beyond(steps)[:: 1 if steps > 0 else -1]
        lines = []
        if len(passed):
            self.position = int(passed[-1])
            shown = self.trace.events(passed[-_STEPS_SHOWN:])[:: 1 if steps > 0 else -1]
            lines = ["..."] * (len(passed) > _STEPS_SHOWN) + [
                self.trace.describe(event) for event in shown
            ]
        if len(passed) < abs(steps):
            whose = self.followed[0] if self.followed else "the trace"
            lines.append(f"That is the {'end' if steps > 0 else 'start'} of {whose}.")
        return "\n".join(lines)

    def _seek(self, rest: str, direction: int) -> str:
        if rest:
            raise InputError("That command takes nothing after it. Set a condition with `break`.")
        hits = []
        for number, (_, events) in self.breakpoints.items():
            if self.followed:
                events = events[np.isin(events, self.followed[1], kind="table")]
            ahead = (
                events[events > self.position][:1]
                if direction > 0
                else events[events < self.position][-1:]
            )
            hits += [(direction * int(event), number) for event in ahead]
        if not hits:
            self.position = len(self.trace) - 1 if direction > 0 else 0
            return (
                f"No breakpoint before the {'end' if direction > 0 else 'start'}.\n{self._here()}"
            )
        event, number = min(hits)
        self.position = abs(event)
        return f"Breakpoint {number}: {self.breakpoints[number][0]}\n{self._here()}"


def _count(text: str, default: int) -> int:
    if (count := whole_number(text, "count") if text else default) == 0:
        raise InputError("Give a count of 1 or more.")
    return count
