"""A task that an agent or a process adds to a flow."""

from typing import Any, final

from librt.vecs import vec

from edgelark.simcore.kernel.core.task import Follower
from edgelark.simcore.kernel.events.clock import SUBMISSION
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.workload.flow import SUBMITTED, Flow


@final
class Submission(Event):
    """Has draws of its own, so that it leaves the flow's other tasks as they were."""

    def __init__(self, flow: Flow) -> None:
        super().__init__()
        self.flow = flow
        self.values = vec[float]([0.0] * len(flow.kind.values))
        self.attributes: dict[str, Any] | None = None
        self.cause = flow.trace.cause
        self.follower: Follower | None = None
        flow.submitted_attributes.draw(self.values, flow.key ^ SUBMITTED, flow.drafts)
        flow.drafts += 1

    def send(self) -> None:
        clock = self.flow.clock
        clock.schedule(clock.now_ns, SUBMISSION, self)

    def happen(self) -> None:
        flow = self.flow
        if flow.can_submit() and flow.clock.now_ns < flow.clock.end_ns:
            flow.submissions += 1
            flow.trace.cause = self.cause
            flow.admit(self.values, self.follower, self.attributes)
        elif self.follower is not None:
            self.follower.follow(None)
