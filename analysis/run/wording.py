"""The words for each stage and reason of the vocabulary: as a title, and within a sentence."""

from typing import NamedTuple

from edgelark.analysis.run.stored import StoredRun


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
# What the stage `backhaul_s` holds. Only a trace tells them apart.
BACKHAUL_USES = (
    STAGE_WORDS["backhaul_s"],
    Words("Waiting for a cache fetch", "waiting for a cache fetch"),
    Words("Bringing its state", "bringing its state from its home"),
    Words("Link busy with a fetch", "waiting for a link that a cache fetch held"),
    Words("Link busy with a migration", "waiting for a link that a migration held"),
    Words("Link busy: fetch or state", "waiting for a link that a fetch or a migration held"),
)
# That stage undivided, by whether a run has cache misses and whether it has states.
WHOLE_BACKHAUL = {
    (False, False): STAGE_WORDS["backhaul_s"],
    (True, False): Words("Backhaul or cache fetch", "on the backhaul or waiting for a cache fetch"),
    (False, True): Words("Backhaul or state transfer", "on the backhaul or waiting for a state"),
    (True, True): Words(
        "Backhaul, fetch or state", "on the backhaul or waiting for a fetch or state"
    ),
}
STAGE_DIRECTIONS = {"uplink_wait_s": "uplink", "uplink_s": "uplink", "downlink_s": "downlink"}
REASON_WORDS = {
    "deadline": Words("Deadline passed", "at its deadline"),
    "queue_full": Words("Queue was full", "by a full queue"),
    "agent": Words("Dropped by the agent", "by the agent"),
    "lost": Words("Lost on the air", "when its last attempt was lost"),
    "outage": Words("Its server was down", "when its server's station went down"),
    "left": Words("A device left", "when its device or a helper left"),
}


def whole_backhaul(result: StoredRun) -> Words:
    """Name the stage `backhaul_s` by all that it can hold in a run."""
    groups = (
        *result.scenario["devices"].values(),
        *(result.scenario.get("stations") or {}).values(),
    )
    own = [group.get("tasks") or [] for group in groups]
    flows = [flow for each in own for flow in (each if isinstance(each, list) else [each])]
    has_fetches = result.summary.get("cache_hit_rate") not in (None, 1)
    return WHOLE_BACKHAUL[has_fetches, any(flow.get("state") for flow in flows)]
