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
# What a transfer in a 5G cell waits for, by direction. A queue has its stage's title.
CELL_WAITS = {
    "uplink": (
        Words("Waiting for an uplink grant", "waiting for a grant"),
        Words("Waiting for an uplink slot", "waiting for an uplink slot"),
        Words("Resends on the uplink", "on resends"),
        Words(STAGE_WORDS["uplink_wait_s"].title, "in the queue"),
    ),
    "downlink": (
        Words("Waiting for a downlink grant", "waiting for a grant"),
        Words("Waiting for a downlink slot", "waiting for a downlink slot"),
        Words("Resends on the downlink", "on resends"),
        Words(STAGE_WORDS["downlink_s"].title, "in the queue"),
    ),
}
STAGE_DIRECTIONS = {"uplink_wait_s": "uplink", "uplink_s": "uplink", "downlink_s": "downlink"}
REASON_WORDS = {
    "deadline": Words("Deadline passed", "at its deadline"),
    "queue_full": Words("Queue was full", "by a full queue"),
    "agent": Words("Dropped by the agent", "by the agent"),
    "lost": Words("Lost on the air", "when its last attempt was lost"),
    "outage": Words("Station outage", "when its server's station went down"),
    "left": Words("A device left", "when its device or a helper left"),
}
