"""The features and the commands of all devices at a tick."""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64

from edgelark.agents.envs.devices import Observed, Observer
from edgelark.agents.envs.scales import Values, log10, ratio
from edgelark.simcore.api import Set, Submit, granted_subcarriers

FEATURES: Final = (
    *("on", "charge", "stored", "harvest", "snr", "fade", "radio_in_use"),
    *("age", "oldest_task", "cpu_parts", "uplink_parts", "uplink_backlog"),
)
_NEW: Final[Any] = object.__new__


def observe(observer: Observer, tick_s: float, dynamic: bool, budgets: Any, width: i64) -> Any:
    """Return a row for each device. Those of its `width` features that are not its own are 0."""
    devices, has_budgets = observer.in_order(), bool(budgets)
    values = Values(len(devices) * width)
    for row, seen in enumerate(devices):
        values.written = row * width
        _add_features(values, seen, observer, tick_s)
        if dynamic:
            seen.add_network(values, observer)
        if has_budgets:
            values.add_all(seen.debts.observe(budgets))
    return values.array().reshape(-1, width)


def _add_features(values: Values, seen: Observed, observer: Observer, tick_s: float) -> None:
    """Add those that `FEATURES` names."""
    device, uplink, cpu = seen.device, seen.uplink, seen.cpu
    station, full_w = device.station, 1.0 if seen.max_power_w == 0.0 else seen.max_power_w
    running = uplink.running
    fade = backlog = in_use = age_s = waited_s = 0.0
    if station is not None:
        in_use = observer.links[station].utilisation
        if seen.fades:
            fade = seen.fade(granted_subcarriers(running[0]) if running else ())
        if running:
            tick_bits = device.rate_bps(None, seen.max_power_w) * tick_s
            backlog = ratio(uplink.backlog / (1e-9 if tick_bits == 0.0 else tick_bits))
    if running:
        waited_s = observer.view.now_s - running[0].task.arrival_s
    for flow in seen.flows:
        age_s = max(age_s, device.age_s(flow))
    values.add(1.0 if device.on else 0.0)
    values.add(2.0 * device.charge - 1.0)
    values.add(ratio(seen.stored_j() / (full_w * tick_s)) if seen.has_supply else 2.0)
    values.add(ratio(4.0 * device.harvest_w / full_w))
    values.add(seen.snr())
    values.add(fade)
    values.add(in_use)
    values.add(min(log10(1.0 + age_s / tick_s), 4.0))
    values.add(min(log10(1.0 + waited_s / tick_s), 4.0))
    values.add(0.0 if cpu is None else ratio(float(cpu.length)))
    values.add(ratio(float(uplink.length)))
    values.add(backlog)


@final
class _Columns:
    """The place of each control in a row of levels; -1 for one that is left out."""

    def __init__(self, controls: list[str], relative: bool) -> None:
        self.relative = relative
        places = {name: at for at, name in enumerate(controls)}
        self.power: i64 = places.get("power", -1)
        self.send: i64 = places.get("send", -1)
        self.sample: i64 = places.get("sample", -1)
        self.battery_share: i64 = places.get("battery_share", -1)


def commands(
    observer: Observer, controls: list[str], levels: list[float], relative: bool
) -> list[Any]:
    """Return the devices' settings and samples, given the levels of each row in turn."""
    columns = _Columns(controls, relative)
    busy = {(t.device, t.flow) for t in observer.view.tasks} if columns.sample >= 0 else set()
    found: list[Any] = []
    for row, seen in enumerate(observer.in_order()):
        start: i64 = row * len(controls)
        name = seen.device.name
        # A device must not add to a debt that is over its limit.
        may_send = not (observer.has_budgets and seen.debts.is_over("power"))
        may_sample = not (observer.has_budgets and seen.debts.any_over())
        _add_setting(found, seen, columns, levels, start, may_send)
        samples = columns.sample >= 0 and levels[start + columns.sample] > 0.0
        if samples and may_sample and seen.device.on:
            # A sample that has to wait is stale when it is sent, and delays every later one.
            found.extend(
                [Submit(name, flow) for flow in seen.on_demand if (name, flow) not in busy]
            )
    return found


def _add_setting(
    found: list[Any],
    seen: Observed,
    columns: _Columns,
    levels: list[float],
    start: i64,
    may_send: bool,
) -> None:
    """Leave out the controls that this device lacks, and a power that it has already."""
    device = seen.device
    power_w: float | None = None
    share: float | None = None
    if seen.max_power_w > 0.0 and columns.power >= 0:
        level = levels[start + columns.power]
        sends = may_send and level > -1.0
        power_w = seen.power_w(level, device.subcarriers, columns.relative) if sends else 0.0
    elif seen.max_power_w > 0.0 and columns.send >= 0:
        sends = may_send and levels[start + columns.send] > (-0.5 if columns.relative else 0.0)
        usual_w = seen.own_power_w if columns.relative and seen.own_power_w else seen.max_power_w
        power_w = usual_w if sends else 0.0
    if columns.battery_share >= 0 and seen.has_grid and device.capacity_j:
        level = levels[start + columns.battery_share]
        share = min(level + 1.0, 1.0) if columns.relative else (level + 1.0) / 2.0
    if share is not None or (power_w is not None and power_w != device.power_w):
        # A frozen dataclass's `__init__` would take as long as all the rest of this device's step.
        command = _NEW(Set)
        fields: dict[str, Any] = command.__dict__
        fields["device"], fields["power_w"], fields["battery_share"] = device.name, power_w, share
        found.append(command)
