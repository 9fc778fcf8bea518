"""An agent that does everything it is allowed to, at random, and a user's own models."""

import math

from edgelark import Agent, Cache, Drop, Grant, Hold, Migrate, Move, Part, Place, Set, Submit, Wake


class Chaos(Agent):
    """Holds, splits, places again, drops, submits, sets, schedules and has itself woken."""

    tick_s = 0.1

    def on_start(self, view):
        self.rng = view.rng
        self.pool = view.stations[0].link.subcarriers if view.stations else None
        self.wired = {"serving", "cloud", "home", *(station.name for station in view.stations)}

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, options):
        return options[int(self.rng.random() * len(options))]

    def on_task(self, task, view):
        answer = Hold() if self.chance(0.2) else self.plan(task, view)
        return [answer, Wake(self.pick([0, 0.01, 0.07]), task)] if self.chance(0.2) else answer

    def on_wake(self, tag, view):
        if tag in view.held:
            return Place(tag, self.plan(tag, view))
        return self.commands(view, submit=0.05)

    def on_tick(self, view):
        view.record("open", len(view.tasks))
        return self.commands(view, submit=0.2)

    def on_done(self, task, view):
        return self.commands(view, submit=0.05) if self.chance(0.3) else None

    def plan(self, task, view):
        shares = self.pick([[1], [1], [0.5, 0.5], [0.25, 0, 0.75], [0.2, 0.3, 0.5]])
        plan = [self.part(task, share, view) for share in shares]
        estimate = view.estimate(task, plan)
        assert estimate.delay_s >= 0 and estimate.energy_j >= 0 and estimate.cost >= 0
        return plan

    def part(self, task, share, view, target=None):
        device, target = view.device(task.device), target or self.pick(view.targets(task))
        is_device = target not in self.wired
        processor = (
            view.device(device.name if target == "local" else target).cpu
            if is_device
            else view.server(target)
        )
        choices = {}
        if view.stations and self.chance(0.3) and (target == "local" or not is_device):
            choices["via"] = self.pick(view.stations).name
        relays = [name for name in device.neighbours if name != target]
        if relays and self.chance(0.4):
            choices["via"] = [*relays[: self.pick([1, 2])], *filter(None, [choices.get("via")])]
        # A direct link may have no band, or a narrower one.
        has_band = (
            self.pool
            and (target == "local" or not is_device)
            and not isinstance(choices.get("via"), list)
        )
        if has_band and self.chance(0.3):
            choices["power_w"] = device.max_power_w * self.pick([0.5, 1])
        if has_band and self.chance(0.3):
            choices["subcarriers"] = self.width()
        if processor and self.chance(0.3):
            choices["frequency_hz"] = processor.max_frequency_hz * self.pick([0.5, 1])
        return Part(target, share, **choices)

    def width(self):
        return int(min(self.pick([1, 2, 3]), self.pool))

    def commands(self, view, submit):
        commands = []
        for task in view.tasks[:12]:
            if self.chance(0.05):
                commands.append(Drop(task))
            elif self.chance(0.1 if task.target else 0.5):
                commands.append(Place(task, self.plan(task, view), self.chance(0.3)))
        for device in view.devices:
            if self.chance(0.3):
                commands.append(self.setting(device))
            if device.flows and self.chance(submit):
                size_bits = self.pick([0, 5e4, 2e5])
                commands.append(Submit(device, self.pick(device.flows), size_bits=size_bits))
        servers = [station for station in view.stations if station.server]
        for device in view.devices:
            has_state = device.flows and device.state_bits(device.flows[0]) is not None
            if has_state and servers and self.chance(submit):
                commands.append(Migrate(device, self.pick(servers), device.flows[0]))
        for station in view.stations:
            if station.cache and station.cache.policy == "agent" and self.chance(submit):
                sizes_bits, service = view.service_sizes_bits, self.pick(range(4))
                fits = sizes_bits[service] <= station.cache.capacity_bits
                commands.append(Cache(station, [service] * fits))
            # Like a submission, this changes the world that devices meet.
            if station.max_charging_w and self.chance(submit):
                power_w = station.max_charging_w * self.pick([0, 0.5, 1])
                commands.append(Set(station, charging_w=power_w))
        for node in (*view.stations, *view.devices):
            if node.max_speed_m_s and self.chance(submit):
                to_m = self.pick([node.position_m, self.rng.uniform(0, 100, 2)])
                commands.append(Move(node, to_m, self.pick([None, 10])))
        return commands

    def setting(self, device):
        choices = {}
        if device.max_power_w and self.chance(0.5):
            shares = [0, 0.5, 1, 1] if self.pool else [0, 1, 1]
            choices["power_w"] = device.max_power_w * self.pick(shares)
        if self.pool and self.chance(0.5):
            choices["subcarriers"] = self.width()
        if (cpu := device.cpu) and self.chance(0.5):
            highest_hz = cpu.max_frequency_hz
            choices["frequency_hz"] = self.pick([cpu.min_frequency_hz, highest_hz / 2, highest_hz])
        if device.has_grid and device.capacity_j and self.chance(0.5):
            choices["battery_share"] = self.pick([0, 0.5, 1])
        return Set(device, **choices)

    def on_server(self, server, view):
        chosen = [part for part in server.parts[:8] if self.chance(0.8)]
        most_hz = server.max_frequency_hz * min(server.cores / max(len(chosen), 1), 1)
        return {part: most_hz * self.pick([0, 0.5, 1, 1]) for part in chosen}

    def on_link(self, link, view):
        chosen = [transfer for transfer in link.transfers if self.chance(0.8)]
        if not self.pool:
            return {
                transfer: Grant(share=self.pick([0, 1, 1]) / len(chosen)) for transfer in chosen
            }
        free, grants = self.rng.permutation(int(min(self.pool, 8))).tolist(), {}
        for transfer in chosen:
            width = self.width()
            mine, free = free[:width], free[width:]
            power_w = self.pick([None, None, 0, transfer.power_w / 2])
            grants[transfer] = Grant(self.pick([mine, len(mine)]), power_w)
        return grants


class FreeSpace:
    def loss_db(self, distance_m):
        return 40 + 20 * math.log10(1 + distance_m)


class OnOffFading:
    coherence_time_s = 0.1

    def gains(self, rng, count):
        return 2.0 * rng.integers(0, 2, count)


# These models give iterators and lists. A run that holds a generator could not be forked.
class Bursts:
    def times_s(self, rng):
        return BurstTimes(rng)


class BurstTimes:
    def __init__(self, rng):
        self.rng, self.time_s, self.count = rng, 0.0, 0

    def __iter__(self):
        return self

    def __next__(self):
        if self.count % 3 == 0:
            self.time_s += self.rng.exponential(0.5)
        self.count += 1
        return self.time_s


class Gusts:
    def steps(self, rng):
        return iter(lambda: (rng.uniform(0.05, 0.3), rng.uniform(0, 1)), None)


class LongestFirst:
    def rank(self, work):
        return -work.total


class Dash:
    """Back and forth across the area for two seconds."""

    def waypoints(self, start_m, rng):
        return [(0.4 * step, *rng.uniform(0, 100, 2)) for step in range(1, 6)]


class Erring:
    """A link that loses more attempts at a low SINR, and fewer with each retry."""

    def efficiency(self, sinr):
        return min(math.log2(1 + sinr), 6.0)

    def error(self, sinr, bits, attempt):
        return (0.2 + 0.5 / (1 + sinr)) / attempt
