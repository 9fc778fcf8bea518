"""The words for each stage and reason of the vocabulary: as a title, and within a sentence."""

from typing import NamedTuple


class Words(NamedTuple):
    title: str
    phrase: str


STAGE_WORDS = {
    "held_s": Words("Held by the agent", "held by the agent"),
    "uplink_wait_s": Words("Waiting for uplink", "waiting for the uplink"),
    "uplink_s": Words("Sending", "sending"),
    "backhaul_s": Words("Backhaul", "on the backhaul"),
    "cpu_wait_s": Words("Waiting for a core", "waiting for a core"),
    "cpu_s": Words("Computing", "computing"),
    "downlink_s": Words("Downlink", "on the downlink"),
    "off_s": Words("Battery empty", "on a node that was off"),
}
REASON_WORDS = {
    "deadline": Words("Deadline passed", "at its deadline"),
    "queue_full": Words("Queue was full", "by a full queue"),
    "agent": Words("Dropped by the agent", "by the agent"),
    "lost": Words("Lost on the air", "when its last attempt was lost"),
    "outage": Words("Station outage", "when its server's station went down"),
    "left": Words("A device left", "when its device or a helper left"),
}
