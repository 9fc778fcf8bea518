"""What an agent is, and what it may answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from edgelark.simcore.errors import InputError, nearest

if TYPE_CHECKING:
    from edgelark.simcore.kernel.views.device import DeviceView
    from edgelark.simcore.kernel.views.resources import LinkView, ServerView, StationView, Transfer
    from edgelark.simcore.kernel.views.subtask import Subtask
    from edgelark.simcore.kernel.views.task import Task, WorkView
    from edgelark.simcore.kernel.views.world import View
    from edgelark.simcore.scenario.schema import Scenario


class Part(NamedTuple):
    """Where and how a share of a task runs. What is left out takes the node's setting.

    Args:
        target: "local", "serving", "home", "cloud", a station, or a device that serves.
        share: Its share of the task's bits, cycles and result. Shares add up to 1.
        via: The station that receives the upload; by default, the serving one. Or a list of
            devices that relay it, which may end in a station.
        power_w: The power of the upload, under `ofdma`.
        subcarriers: How many the upload asks for, under `ofdma`.
        frequency_hz: The clock of the core that runs it.
        cores: Makes it so many equal parts, which run side by side.
        variant: One of the flow's `variants`, for the whole task.
    """

    target: str
    share: float = 1.0
    via: str | Sequence[str] | None = None
    power_w: float | None = None
    subcarriers: int | None = None
    frequency_hz: float | None = None
    cores: int | None = None
    variant: str | None = None


@dataclass(frozen=True)
class Schedule:
    """A graph's `parts` by name, with an order: each key of `follows` waits for its value's end."""

    parts: Mapping[Any, Part]
    follows: Mapping[Any, Any]


Plan = Part | Sequence[Part] | Mapping[Any, Part] | Schedule


@dataclass(frozen=True)
class Hold:
    """Keep a task until a later `Place` or `Drop`."""


@dataclass(frozen=True)
class Place:
    """Place a held task. A started one starts again, and its energy stays spent.

    Args:
        parts: A plan, as `on_task` returns it.
        keep_progress: Whether the parts divide only the share that is not yet computed.
            What a server holds of that goes on from there, over the backhaul.
    """

    task: Task
    parts: Plan
    keep_progress: bool = False


@dataclass(frozen=True)
class Drop:
    """Give a task up."""

    task: Task


class Submit:
    """Make a new task now. Attributes that are left out are drawn as for the flow's others.

    Args:
        device: A device, or a station that has `tasks`.
        flow: The flow's name.
        **attributes: `size_bits`, `cycles`, `cycles_per_bit`, `deadline_s`, `priority`,
            `result_bits`, `download_bits` and `service` as numbers, or the scenario's own keys with
            units, such as `size="2 Mbit"`. `attributes` is a dictionary for some of the flow's own.
    """

    def __init__(
        self, device: str | DeviceView | StationView, flow: str = "default", **attributes: Any
    ) -> None:
        self.device = device
        self.flow = flow
        self.attributes = attributes


@dataclass(frozen=True)
class Set:
    """Change the given settings of a device, for running work too, or of a station.

    Args:
        device: A device; with `charging_w`, `battery_share` or `price`, a station; or "cloud".
        power_w: The power of its uploads. Zero pauses sending.
        frequency_hz: The clock of its processor.
        subcarriers: How many its uploads ask for, under `ofdma`.
        battery_share: The battery's part of a shortfall, from 0 to 1, if it also has the grid.
        charging_w: What the station's charger radiates.
        price: What parts that are placed from now on pay there, for each 10⁹ cycles.
    """

    device: str | DeviceView | StationView
    power_w: float | None = None
    frequency_hz: float | None = None
    subcarriers: int | None = None
    battery_share: float | None = None
    charging_w: float | None = None
    price: float | None = None


@dataclass(frozen=True)
class Move:
    """Send a node straight to a point, where it stays. This replaces any earlier goal.

    Args:
        node: A station or device whose `mobility` is `steered`.
        to_m: The point, as (x, y).
        speed_m_s: By default, the node's `max_speed`.
    """

    node: str | DeviceView | StationView
    to_m: Sequence[float]
    speed_m_s: float | None = None


@dataclass(frozen=True)
class Cache:
    """Say which services a cache under `policy: agent` holds. All others go at once.

    Args:
        station: The cache's station.
        services: Their numbers. Those that it lacks are fetched from the cloud, in this order.
    """

    station: str | StationView
    services: Iterable[int]


@dataclass(frozen=True)
class Migrate:
    """Send a flow's `state` from its home to another server, which is its home once that arrives.

    This replaces a move that is under way to anywhere else.

    Args:
        device: A device, or a station that has `tasks`.
        station: A station with a server, "serving" or "cloud".
        flow: The flow's name; by default, the device's only flow that has a state.
    """

    device: str | DeviceView | StationView
    station: str | StationView
    flow: str | None = None


@dataclass(frozen=True)
class Wake:
    """Call this agent's `on_wake` once, after a time.

    Args:
        after_s: The wait, from 0 up. A wake that would come at or after the run's end never does.
        tag: Anything, such as a task. `on_wake` is given it.
    """

    after_s: float
    tag: Any = None


Command = Place | Drop | Submit | Set | Move | Cache | Migrate | Wake
Commands = Command | Sequence[Command] | None
Answer = Plan | Hold | Drop | Sequence[Plan | Hold | Command]


def split_answer(task: Task, answer: Any) -> tuple[Any, list[Any]]:
    """Return what `on_task` has answered for its task, and the commands that it gave beside."""
    if isinstance(answer, Part) or not isinstance(answer, (list, tuple, Command)):
        return answer, []
    own: list[Any] = []
    commands: list[Any] = []
    for each in answer if isinstance(answer, (list, tuple)) else [answer]:
        is_own = not isinstance(each, Command) or (isinstance(each, Drop) and each.task == task)
        (own if is_own else commands).append(each)
    if len(own) == 1 and not isinstance(own[0], Part):
        return own[0], commands
    if not commands:
        return answer, []
    return own[0] if len(own) == 1 else own or commands[0], commands


@dataclass(frozen=True)
class Grant:
    """A transfer's part of a station's radio.

    Under `ofdma`: `subcarriers`, a count (the lowest free ones) or their indices, and `power_w`.
    Under `shared`: `share` of the rate. What is left out is what the transfer asked for, or
    the whole rate.
    """

    subcarriers: int | Sequence[int] | None = None
    power_w: float | None = None
    share: float | None = None


_LOCAL = Part("local")


class Agent:
    """Decides for devices. Override the hooks that you care about."""

    tick_s: float | None = None
    """The time between calls of `on_tick`; None for no ticks."""

    def check(self, scenario: Scenario) -> None:
        """Called as a scenario is loaded. Raise InputError if the agent cannot work in it."""

    def on_start(self, view: View) -> Commands:
        """Called once, before the first event."""
        return None

    def on_task(self, task: Task, view: View) -> Answer:
        """A task has arrived: say where it runs, hold it, or drop it. A list may add commands."""
        return _LOCAL

    def on_ready(self, subtask: Subtask, view: View) -> Part | Drop:
        """A subtask's predecessors have ended, and its task's plan left it out: place it."""
        raise NotImplementedError

    def on_tick(self, view: View) -> Commands:
        """Called at 0 and every `tick_s`."""
        return None

    def on_wake(self, tag: Any, view: View) -> Commands:
        """The time of a `Wake` has come, which had this `tag`."""
        raise NotImplementedError

    def on_done(self, task: Task, view: View) -> Commands:
        """A task has ended or was dropped."""
        return None

    def on_link(self, link: LinkView, view: View) -> Mapping[Transfer, Grant]:
        """With `radio.scheduler: agent`, divide a station's radio. Other transfers pause."""
        raise NotImplementedError

    def on_server(self, server: ServerView, view: View) -> Mapping[WorkView, float]:
        """With `scheduler: agent` on a server, give its parts their hertz. The others pause."""
        raise NotImplementedError

    def constant_plan(self) -> Plan | None:
        """Return the plan that every task gets, if there is one. `on_task` is then skipped."""
        return None if overrides(self, "on_task") else _LOCAL


def overrides(agent: Agent, hook: str) -> bool:
    """Say whether the agent has a hook of its own, so that unused hooks cost no events."""
    return getattr(getattr(agent, hook), "__func__", None) is not getattr(Agent, hook)


def skips_on_task(agent: Agent) -> bool:
    """Say whether graphs go straight to `on_ready`: they do if it is the newer of the two hooks."""
    for owner in (agent, *type(agent).__mro__):
        own = getattr(owner, "__dict__", ())
        if "on_task" in own or "on_ready" in own:
            return "on_task" not in own
    return False


def check_hooks(agent: Agent) -> None:
    """Refuse a method that looks like a hook and would never be called."""
    hooks = [name for name in vars(Agent) if name.startswith("on_")]
    for name in dir(type(agent)):
        if name.startswith("on_") and name not in hooks and callable(getattr(type(agent), name)):
            raise InputError(
                f"{type(agent).__name__}.{name} is no hook, and would never be called. "
                f"{nearest(name, hooks)} A method of your own needs another prefix."
            )


class Ask:
    """An answer from `on_task` or `on_tick` that stops the kernel until the real one comes."""


class HoldForTick(Hold):
    """Holds a task for a tick that comes before any work on it could start. That is no choice."""
