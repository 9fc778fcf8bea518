"""Events and states in plain words."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from edgelark.analysis.formatting import as_variant, number, percent, quantity, seconds
from edgelark.analysis.trace.cell_events import transmission
from edgelark.analysis.trace.files import listed_subcarriers
from edgelark.analysis.trace.graphs import Graphs
from edgelark.simcore.storage.events import Event, PartId, State

_SETTINGS = {"power_w": "W", "frequency_hz": "Hz"}
_PAUSES = {
    "subcarriers": "for subcarriers",
    "turn": "for its turn",
    "scheduler": "for a grant",
    "off": "while it is off",
    "out of range": "while out of range",
    "zero power": "at zero power",
    "no signal": "for a stronger signal",
    "backoff": "in its backoff",
    "slot": "for a slot to begin",
    "slot end": "for the end of the slot",
    "handover": "for a handover",
    "outage": "for its station to come up",
}
OWN_WAIT = "for "  # a model's reason that begins so is told in its own words
_GROUPS = "groups"  # of resource blocks, which a 5G cell grants in the place of subcarriers
_IN_KM_FROM_M = 100_000
_NAMED = 8
_LINES = 30


def moment(time_s: float) -> str:
    """Write a time to the microsecond, as the trace's lines do."""
    return f"{time_s:.6f}".rstrip("0").rstrip(".") + " s"


def listed(items: Sequence[Any], most: int = _NAMED, word: Callable[[Any], str] = str) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(word, items[:most])) + more


def spans(indices: Sequence[int]) -> str:
    """Write 0, 1, 2, 7 as "0-2, 7"."""
    members = set(indices)
    starts = [index for index in indices if index - 1 not in members]
    stops = [index for index in indices if index + 1 not in members]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, stops, strict=True))


def point(x_m: float, y_m: float) -> str:
    if max(abs(x_m), abs(y_m)) >= _IN_KM_FROM_M:
        return f"({x_m / 1e3:.1f} km, {y_m / 1e3:.1f} km)"
    return f"({x_m:.1f} m, {y_m:.1f} m)"


def settings(event: Event) -> str:
    """Write what a `place` or `set` event chose, beyond its target and share."""
    found = event.numbers
    chosen = [quantity(found[key], unit) for key, unit in _SETTINGS.items() if key in found]
    if "subcarriers" in found:
        chosen.append(f"{found['subcarriers']:g} subcarriers")
    if event.kind == "set" and "share" in found:
        chosen.append(f"battery share {percent(found['share'])}")
    if event.kind == "place" and event.detail:
        chosen.append(f"via {event.detail}")
    return ", ".join(chosen)


def placement(event: Event) -> str:
    share = event.numbers["share"]
    where = event.target if share == 1 else f"{percent(share)} on {event.target}"
    return f"{where} ({chosen})" if (chosen := settings(event)) else str(where)


def estimate(event: Event) -> str:
    delay_s, energy_j = event.numbers["delay_s"], event.numbers["energy_j"]
    delay = "never" if delay_s == float("inf") else seconds(delay_s)
    others_j = event.numbers.get("others_j")
    helped = f" (helpers {quantity(others_j, 'J')})" if others_j else ""
    return f"{as_variant(event.target, event.detail)} {delay} and {quantity(energy_j, 'J')}{helped}"


def estimate_with_cost(event: Event) -> str:
    return f"{estimate(event)}, cost {number(event.numbers.get('value'))}"


def _work(event: Event) -> str:
    found = event.numbers
    return f"{quantity(found['size_bits'], 'bit')}, {quantity(found['cycles'], 'cycles')}"


def variant(event: Event) -> str:
    return f"{event.detail}: {_work(event)}, quality {number(event.numbers['value'])}"


def _price(price: float) -> str:
    return f"{number(price)} per Gcycle"


def _amount(event: Event, key: str) -> str:
    value = event.numbers.get(key)
    if event.resource == "cpu":
        return quantity(value, "Hz" if key == "rate" else "cycles")
    return quantity(value, "bit/s" if key == "rate" else "bit")


def _reason(event: Event) -> str:
    return (event.detail or "").partition(":")[0]


def _block(event: Event) -> str:
    """Write what a slot of a 5G cell carries."""
    at = f" at {_amount(event, 'rate')}" if event.numbers.get("rate") else ""
    return f"a block{at}{_grant(event, _GROUPS)}"


def _served(event: Event) -> str:
    reason, left = _reason(event), f"{_amount(event, 'remaining')} left"
    if transmission(reason):
        return f"{_link(event)}: {_block(event)}, {left}"
    if reason.startswith(OWN_WAIT) and not event.numbers.get("rate"):
        return f"{_link(event)} waits {reason}, {left}"
    text = f"{event.resource} at {_amount(event, 'rate')}, {left}"
    if event.target:
        text += f", to {event.target}"
    return text + _grant(event)


def _on(held: Sequence[int], granted: str) -> str:
    noun = granted.removesuffix("s") if granted == _GROUPS and len(held) == 1 else granted
    return f" on {noun} {spans(held)}" if held else ""


def _grant(event: Event, granted: str = "subcarriers") -> str:
    held, reason = listed_subcarriers(event.detail), _reason(event)
    return _on(held, granted) + f" ({reason})" * bool(reason)


def _link(event: Event) -> str:
    return f"{event.resource} to {event.target}" if event.target else str(event.resource)


def _waits(reason: str, otherwise: str) -> str:
    return reason if reason.startswith(OWN_WAIT) else _PAUSES.get(reason, otherwise)


def _travel(event: Event) -> str:
    delay_s = event.numbers.get("delay_s")
    if event.detail == "propagation":
        return f"{_link(event)}: the signal takes {seconds(delay_s)}"
    link = f"{event.resource} from {event.target}" if event.target else event.resource
    if transmission(reason := _reason(event)):
        return f"{link}: {_block(event)}"
    if delay_s is None:
        for_any = "for a station, its turn or a slot's boundary"
        return f"{link} waits {_waits(reason, for_any)}"
    rate = f" at {_amount(event, 'rate')}" if "rate" in event.numbers else ""
    return f"{link} for {seconds(delay_s)}{rate}{_grant(event)}"


def _state_move(event: Event) -> str:
    state = "the state" if event.detail == "default" else f"the state of {event.detail}"
    if event.kind == "migrate":
        return f"{state} sets out for {event.target}, {_amount(event, 'size_bits')}"
    if event.kind == "abandon":
        return f"{state} no longer moves to {event.target}"
    after = f", after {seconds(event.numbers['delay_s'])}" if event.kind == "migrated" else ""
    return f"{state} is on {event.target}{after}"


def _details(event: Event) -> str:
    found = event.numbers
    match event.kind:
        case "arrive":
            due = f", due at {moment(found['due_s'])}" if "due_s" in found else ""
            return f"{event.detail}: {_work(event)}{due}"
        case "variant":
            return variant(event)
        case "price":
            return _price(found["value"])
        case "wake":
            return f"{event.detail}, after {seconds(found['delay_s'])}"
        case "effect":
            return "the decision delay is over"
        case "estimate":
            return estimate_with_cost(event)
        case "place":
            return placement(event)
        case "wait":
            if (event.detail or "").startswith(OWN_WAIT):
                return f"in line for the {_link(event)}, waits {event.detail}"
            until = ", until the next slot at least" if event.detail == "slot" else ""
            return f"in line for the {_link(event)}{until}"
        case "start" | "rate":
            return _served(event)
        case "aside":
            why = f"{event.target} is {'down' if event.detail == 'outage' else event.detail}"
            return f"gives up its link while {why}, {_amount(event, 'remaining')} left"
        case "pause" if event.detail == "off" and event.target:
            return f"{event.resource} with {event.target} waits while one end is off"
        case "pause":
            return f"{_link(event)} waits {_waits(event.detail or '', 'at rate 0')}"
        case "bind":
            return f"serving is {event.target}"
        case "handover":
            return f"from {event.detail} to {event.target}"
        case "steer" | "position":
            to_or_at = "to" if event.kind == "steer" else "at"
            speed = quantity(found["speed_m_s"], "m/s")
            return f"{to_or_at} {point(found['x_m'], found['y_m'])}, {speed}"
        case "lost":
            cause = f" ({event.detail})" if event.detail else ""
            way = "from" if event.resource == "downlink" else "to"
            return f"attempt {found['value']:g} {way} {event.target}{cause}"
        case "home" | "migrate" | "migrated" | "abandon":
            return _state_move(event)
        case "travel":
            return _travel(event)
        case "done" | "drop":
            outcome = (event.detail or "").replace("_", " ")
            paid = f", paid {number(found['value'])}" if "value" in found else ""
            return f"{outcome}, after {seconds(found['delay_s'])}{paid}"
        case "battery":
            return (
                f"{quantity(found['level_j'], 'J')}, changing by {quantity(found['power_w'], 'W')}"
            )
        case "harvest":
            return quantity(found["power_w"], "W")
        case "charger":
            return quantity(found["power_w"], "W") + (f" ({event.detail})" if event.detail else "")
        case "hit" | "miss":
            return f"service {found['value']:.0f} at {event.target}"
        case "fetch" | "fetched" | "evict":
            fate = f", {event.detail}" if event.detail else ""
            return f"service {found['value']:.0f}, {quantity(found['size_bits'], 'bit')}{fate}"
        case "set":
            return settings(event)
        case "record":
            return f"{event.detail} = {number(found['value'])}"
    return " ".join(filter(None, (event.resource, event.target, event.detail)))


def _part(part: PartId, graphs: Graphs | None) -> str:
    if graphs and (name := graphs.part_name(*part)):
        return f"{part[0]} ({name})"
    return f"{part[0]}.{part[1]}" if part[1] else str(part[0])


def describe(event: Event, graphs: Graphs | None = None) -> str:
    """Return an event as one line: its number, time, kind, node, task, details and cause."""
    task = "" if event.task is None else f"task {event.task}"
    if event.task is not None and event.part is not None:
        task = f"task {_part((event.task, event.part), graphs)}"
    what = f"{event.kind:<8} {event.node or '':<10} {task:<9}"
    head = f"#{event.event:<6} {event.time_s:11.6f} s  {what}"
    cause = "" if event.cause is None else f"  <- #{event.cause}"
    return f"{head} {_details(event)}".rstrip() + cause


def state_text(
    state: State, node: str | None = None, graphs: Graphs | None = None, cells: Collection[str] = ()
) -> str:
    """Write a state; for a node, only what is at it. `cells` are the stations of a 5G radio."""
    sections = [
        _queue_lines(state, node, graphs),
        _radio_lines(state, node, graphs, cells),
        _device_lines(state, node),
    ]
    lines = [f"After event #{state.event}, at {moment(state.time_s)}:"]
    for section in sections:
        found = list(section)
        lines += found[:_LINES]
        if len(found) > _LINES:
            lines.append(f"... and {len(found) - _LINES:,} more. `state NODE` shows one.")
    if node is None:
        lines += [f"held: {listed(state.held)}"] * bool(state.held)
        variants = listed([as_variant(*each) for each in state.variants.items()])
        lines += [f"variants: {variants}"] * bool(variants)
        lines += [f"on the way: {_parts(state.travelling, graphs)}"] * bool(state.travelling)
        lines += [f"set aside: {_parts(state.aside, graphs)}"] * bool(state.aside)
    return "\n  ".join(lines if len(lines) > 1 else [*lines, "idle"])


def _parts(parts: Sequence[PartId], graphs: Graphs | None) -> str:
    return listed(parts, word=lambda part: _part(part, graphs))


def _queue_lines(state: State, node: str | None, graphs: Graphs | None) -> Iterator[str]:
    busiest_first = sorted(state.queues.items(), key=lambda item: -len(item[1].waiting))
    for (name, resource), queue in busiest_first:
        if node in (None, name):
            waiting = f"; waiting {_parts(queue.waiting, graphs)}" if queue.waiting else ""
            running = _parts(queue.running, graphs) or "nothing"
            yield f"{name} {resource}: running {running}{waiting}"


def _radio_lines(
    state: State, node: str | None, graphs: Graphs | None, cells: Collection[str]
) -> Iterator[str]:
    own = state.queues.get((node or "", "uplink"))
    for station, transfers in state.sending.items():
        for part, held in transfers.items():
            if node in (None, station) or (own and part in own.running):
                on = _on(held, _GROUPS if station in cells else "subcarriers")
                yield f"{station} radio: receiving {_part(part, graphs)}{on}"


def _device_lines(state: State, node: str | None) -> Iterator[str]:
    facts: dict[str, list[str]] = {name: ["off"] for name in sorted(state.off)}
    facts |= {name: ["down"] for name in sorted(state.down)}
    for name, station in state.serving.items():
        facts.setdefault(name, []).append(f"served by {station}")
    for (name, flow), home in state.homes.items():
        label = "state" if flow == "default" else f"state of {flow}"
        facts.setdefault(name, []).append(f"{label} on {home}")
    for name, price in state.prices.items():
        facts.setdefault(name, []).append(f"price {_price(price)}")
    for name, place_m in state.position_m.items():
        facts.setdefault(name, []).append(f"at {point(*place_m)}")
    for name, level_j in state.battery_j.items():
        if node in (None, name):
            facts.setdefault(name, []).append(f"battery {quantity(level_j, 'J')}")
    for (name, flow), age_s in state.age_s.items():
        if node in (None, name):
            label = "age" if flow == "default" else f"age of {flow}"
            facts.setdefault(name, []).append(f"{label} {seconds(age_s)}")
    return (f"{name}: {', '.join(said)}" for name, said in facts.items() if node in (None, name))
