"""A traced device exists only while its file has samples of it."""

from typing import final

from edgelark.simcore.kernel.core.node import Node, Stays
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.events.clock import WORLD, Clock
from edgelark.simcore.kernel.events.heap import Event


def schedule_stays(clock: Clock, stays_ns: Stays, event: Event) -> None:
    """Let an event happen each time that a node enters or leaves during the run."""
    for enters_ns, leaves_ns in stays_ns:
        for at_ns in (enters_ns, leaves_ns):
            if enters_ns < leaves_ns and 0 < at_ns < clock.end_ns:
                clock.schedule(at_ns, WORLD, event)


@final
class Presence(Event):
    def __init__(self, context: Context, device: Node) -> None:
        super().__init__()
        self.context = context
        self.device = device

    def start(self) -> None:
        schedule_stays(self.context.clock, self.device.stays_ns, self)

    def happen(self) -> None:
        device, router = self.device, self.context.router
        device.present = not device.present
        self.context.trace.note("enter" if device.present else "leave", 0, device.member.code)
        if not device.present:
            helps = device.on_switch is not None
            router.drop(router.tasks_through(device) if helps else router.tasks_of(device), "left")
        elif self.context.clock.now_ns > device.leaves_ns:
            device.come_back()
        if device.supply is not None:
            device.supply.set_present(device.present)
        if device.on_switch is not None:
            device.on_switch.happen()
