"""What each device can give to the round that starts now (eq. 1 and 2), and how long it takes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgelark.agents.learning.network import Array
from edgelark.simcore.api import DeviceView, View, cycle_energy_j


class Work(NamedTuple):
    """What a round asks of a device."""

    steps: int
    step_flop: float
    model_bits: int
    flops_per_cycle: Array  # of each device


class Resources:
    """The devices at one instant. Each attribute has an entry for each.

    Attributes:
        rate_bps: Its uplink's rate; 0 if it is off or has no connection.
        steps: The steps that its battery pays for, besides the upload; at most the round's.
        flops: Its FLOPS, times the share of the round's steps that it can pay for.
        step_s: The time of one step.
        upload_s: The time of the upload, while it is on and connected.
        transfers_s: That and the download.
    """

    @np.errstate(divide="ignore")
    def __init__(self, work: Work, view: View) -> None:
        assert view.radio is not None
        devices = view.devices
        cpus = [device.cpu for device in devices]
        cycles_per_s = [cpu.frequency_hz * cpu.cores_per_part for cpu in cpus if cpu]
        peak_flops = work.flops_per_cycle * cycles_per_s
        link_bps = np.array([device.rate_bps() if device.station else 0.0 for device in devices])
        self.rate_bps = np.where([d.on and d.connected for d in devices], link_bps, 0.0)
        self.step_s = work.step_flop / peak_flops
        self.upload_s = work.model_bits / link_bps
        self.transfers_s = work.model_bits / view.radio.downlink_rate + self.upload_s
        self.steps = np.where(self.rate_bps > 0, work.steps, 0)
        for index in self._on_batteries(devices):
            paid = _paid_steps(devices[index], self.step_s[index], self.upload_s[index])
            self.steps[index] = int(min(paid, work.steps))
        self.flops = np.where(self.steps, peak_flops, 0) * (self.steps / work.steps)

    def _on_batteries(self, devices: Sequence[DeviceView]) -> list[int]:
        """Return those that can be reached, and have a battery and no grid."""
        return [
            index
            for index, device in enumerate(devices)
            if not device.has_grid and device.battery_j is not None and self.rate_bps[index]
        ]


def _paid_steps(device: DeviceView, step_s: float, upload_s: float) -> float:
    """Return how many steps leave enough for the upload, if the harvest stays as it is."""
    cpu, drain_w = device.cpu, device.idle_w - device.harvest_w
    assert cpu is not None and device.battery_j is not None
    cycles_per_s = cpu.frequency_hz * cpu.cores_per_part
    computing_w = cycles_per_s * cycle_energy_j(cpu.capacitance, cpu.frequency_hz)
    step_j = (computing_w + cpu.busy_power_w + drain_w) * step_s
    spare_j = device.battery_j - max(device.drawn_w() + drain_w, 0.0) * upload_s
    if spare_j <= 0:
        return 0
    return spare_j / step_j if step_j > 0 else math.inf
