"""Frames in which a station first charges its devices, and then hears the senders in turn.

Devices always have data. In each frame, each spends what it harvests on computing throughout, or
on its upload. The rates that are recorded count the bits of the tasks that the kernel finished.
"""

from __future__ import annotations

import math

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.huang.allocation import Allocator, FrameDivision
from edgelark.agents.huang.checks import ACCEPTS, unmet_needs
from edgelark.agents.options import one_of
from edgelark.simcore.api import (
    Agent,
    Command,
    Commands,
    DeviceView,
    Floats,
    ImpossibleAction,
    InputError,
    Part,
    Set,
    Submit,
    Task,
    View,
    group_spec,
    scenario_of,
)
from edgelark.simcore.scenario.schema import Scenario

# Times are rounded to nanoseconds, and a device that empties its battery goes off.
_SPARE_S, _USABLE = 2e-9, 1 - 1e-6
_MOST_ENUMERATED = 16


class Framed(Agent):
    """A subclass says which modes to compare in a frame. The best of them is carried out."""

    def __init__(self, flow: str = "default") -> None:
        self.flow = flow

    def candidates(self, gains: Floats) -> Floats:
        """Return rows with 1 for each device that sends, and 0 for each that computes."""
        raise NotImplementedError

    def chosen(self, division: FrameDivision, view: View) -> None:
        """Hear which of the candidates was best."""

    def check(self, scenario: Scenario) -> None:
        if needs := list(unmet_needs(scenario, self.flow)):
            raise InputError(
                "DROO and its rivals divide the frames of a wireless-powered cell whose devices "
                f"always have data, as in powered-frames. They need {'; '.join(needs)}."
            )
        accept_only(ACCEPTS, self, scenario)
        self.tick_s = scenario.radio.fading.coherence_time  # type: ignore[union-attr]

    def on_start(self, view: View) -> None:
        scenario, radio = scenario_of(view), view.radio
        self.check(scenario)
        if any(group.agent for group in scenario.devices.values()):
            raise ImpossibleAction("one agent divides the frame. Remove the groups' own agents.")
        self.frame_s: float = radio.fading.coherence_time
        self.width = int(radio.subcarriers)
        self.bandwidth_hz = self.width * radio.subcarrier_bandwidth
        self.noise_w = self.width * radio.noise_w
        self.weights = {device.name: _weight(device) for device in view.devices}
        self.cycles_per_bit = np.array(
            [group_spec(view, device).tasks[0].cycles_per_bit for device in view.devices]
        )
        self.capacitances = np.array(
            [device.cpu and device.cpu.capacitance for device in view.devices]
        )
        self.efficiencies = np.array([1 / device.drawn_w(1.0) for device in view.devices])
        weights = np.array(list(self.weights.values()))
        self.per_hz = weights / self.cycles_per_bit
        self.allocator = Allocator(weights * self.bandwidth_hz / math.log(2))
        self.plans: dict[str, Part] = {}
        self.open = self.measured = self.capped = 0
        self.total_bps = 0.0

    def on_tick(self, view: View) -> Commands:
        devices = view.devices
        gains = np.array([device.gains([0])[0] for device in devices])
        harvests_w = np.array([device.harvest_w for device in devices])  # the charger is on
        clocks_hz = np.cbrt(harvests_w / self.capacitances)
        snrs = harvests_w * self.efficiencies * gains / self.noise_w
        division = self.allocator.best(self.candidates(gains), clocks_hz * self.per_hz, snrs)
        self.chosen(division, view)

        share, self.start_s, self.bits = division.charging_share, view.now_s, 0.0
        self.turns: list[tuple[int, float, float, float]] = []
        self.is_capped, commands = False, []
        for index, device in enumerate(devices):
            if not division.modes[index]:
                clock_hz = float(clocks_hz[index]) * (share * _USABLE) ** (1 / 3)
                commands += self._compute(device, clock_hz, float(self.cycles_per_bit[index]))
            elif (length_s := float(division.sending_shares[index]) * self.frame_s) > 2 * _SPARE_S:
                energy_j = float(harvests_w[index]) * share * self.frame_s
                self.turns.append((index, length_s, energy_j, float(gains[index])))
        self.timer, self.sending = None, 0
        if self.turns:
            # No hook comes at a time that the agent picks, so a task of one cycle is the timer.
            self.timer = devices[self.turns[0][0]].name
            self.plans[self.timer] = Part("local", frequency_hz=1 / (share * self.frame_s), cores=1)
            commands.append(self._submit(self.timer, 0.0, 1.0, view.now_s))
        self.open = len(commands)
        if not commands:
            self._record(view)
        return commands

    def on_task(self, task: Task, view: View) -> Part:
        return self.plans[task.device]

    def on_done(self, task: Task, view: View) -> Commands:
        station, commands = view.stations[0], list[Command]()
        self.open -= 1
        if task.status == "on_time":
            self.bits += self.weights[task.device] * task.size_bits
        if task.device == self.timer:
            self.timer = None
            if task.status == "on_time":
                commands = [self._send(view, *turn) for turn in self.turns]
                self.sending = len(commands)
                self.open += self.sending
                commands.append(Set(station, charging_w=0.0))
        elif self.plans[task.device].target != "local":
            self.sending -= 1
            if not self.sending:
                commands.append(Set(station, charging_w=station.max_charging_w))
        if not self.open:
            self._record(view)
        return commands

    def _compute(self, device: DeviceView, clock_hz: float, per_bit: float) -> list[Submit]:
        assert device.cpu is not None
        clock_hz = self._within(clock_hz, device.cpu.max_frequency_hz)
        if not (cycles := clock_hz * (self.frame_s - _SPARE_S)):
            return []
        self.plans[device.name] = Part("local", frequency_hz=clock_hz, cores=1)
        return [self._submit(device.name, cycles / per_bit, cycles, self.start_s)]

    def _send(
        self, view: View, index: int, length_s: float, energy_j: float, gain: float
    ) -> Submit:
        """Each upload asks for the whole band, so the radio takes them in turn."""
        device = view.devices[index]
        energy_j = self._within(energy_j * _USABLE, (device.battery_j or 0.0) * (1 + _USABLE) / 2)
        power_w = energy_j * float(self.efficiencies[index]) / length_s
        power_w = self._within(power_w, device.max_power_w)
        bits = (
            self.bandwidth_hz * math.log2(1 + power_w * gain / self.noise_w) * (length_s - _SPARE_S)
        )
        self.plans[device.name] = Part("serving", power_w=power_w, subcarriers=self.width, cores=1)
        return self._submit(device.name, bits, bits * self.cycles_per_bit[index], view.now_s)

    def _submit(self, device: str, bits: float, cycles: float, now_s: float) -> Submit:
        left_s = self.start_s + self.frame_s - now_s
        return Submit(device, self.flow, size_bits=bits, cycles=cycles, deadline_s=left_s)

    def _within(self, wanted: float, most: float) -> float:
        self.is_capped |= wanted > most
        return min(wanted, most)

    def _record(self, view: View) -> None:
        rate_bps = self.bits / self.frame_s
        view.record("frame_rate_bps", rate_bps)
        if self.is_capped:
            self.capped += 1
            view.record("capped_frames", self.capped)
        if self.start_s >= scenario_of(view).warmup:
            self.measured += 1
            self.total_bps += rate_bps
            view.record("mean_rate_bps", self.total_bps / self.measured)


def _weight(device: DeviceView) -> float:
    weight = device.attributes.get("weight", 1.0)
    if not isinstance(weight, int | float) or weight <= 0:
        raise ImpossibleAction(f"the weight of {device.name} is {weight!r}. Give a number above 0.")
    return float(weight)


class BestModes(Framed):
    """Compares all 2^N modes in each frame or, with `among`, keeps all devices to one mode."""

    def __init__(self, among: str = "all", flow: str = "default") -> None:
        super().__init__(flow)
        self.among = one_of("among", among, ("all", "local", "offload"))

    def on_start(self, view: View) -> None:
        super().on_start(view)
        count = len(view.devices)
        if self.among != "all":
            self.modes = np.full((1, count), float(self.among == "offload"))
        elif count > _MOST_ENUMERATED:
            raise ImpossibleAction(
                f"{count} devices have too many modes to compare. The most is {_MOST_ENUMERATED}."
            )
        else:
            self.modes = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(float)

    def candidates(self, gains: Floats) -> Floats:
        return self.modes
