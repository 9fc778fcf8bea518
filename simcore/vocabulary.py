"""The names and codes that the kernel, the stored tables and the analysis share."""

from typing import Final

from mypy_extensions import i64

STAGES: Final = (
    "held_s",
    "uplink_wait_s",
    "uplink_s",
    "backhaul_s",
    "cpu_wait_s",
    "cpu_s",
    "downlink_s",
    "off_s",
)
HELD: Final[i64] = 0
UPLINK_WAIT: Final[i64] = 1
UPLINK: Final[i64] = 2
BACKHAUL: Final[i64] = 3
CPU_WAIT: Final[i64] = 4
CPU: Final[i64] = 5
DOWNLINK: Final[i64] = 6
OFF: Final[i64] = 7

STATUSES: Final[tuple[str, ...]] = ("unfinished", "on_time", "late", "dropped")
UNFINISHED: Final[i64] = 0
ON_TIME: Final[i64] = 1
LATE: Final[i64] = 2
DROPPED: Final[i64] = 3

REASONS: Final[tuple[str | None, ...]] = (
    None,
    "deadline",
    "queue_full",
    "agent",
    "lost",
    "outage",
    "left",
)
# What a scenario's `choices` can allow its agents to decide.
BUDGETS: Final[tuple[str, ...]] = ("power", "money")
CHOICES: Final[tuple[str, ...]] = (
    *("target", "split", "drop", "hold"),
    *("power", "subcarriers", "clock", "cores", "variant"),
)

RESOURCES: Final = ("", "cpu", "uplink", "backhaul", "downlink")

TABLES: Final = (
    *("tasks", "devices", "stations", "flows"),
    *("resources", "batteries", "tracks", "series", "air_time", "subtasks", "edges", "buildings"),
)

# Of the measured time. An unfinished task without a deadline is a miss once it is older.
OVERDUE_SHARE: Final = 0.1

# Each kind of event, with the columns that its four numbers go to. A trace stores a kind's place
# here, so a new one goes last.
KINDS: Final[dict[str, tuple[str, ...]]] = {
    "begin": (),
    "arrive": ("size_bits", "cycles", "due_s"),
    "estimate": ("delay_s", "energy_j", "value", "others_j"),
    "hold": (),
    "place": ("share", "power_w", "subcarriers", "frequency_hz"),
    "recall": (),
    "wait": ("remaining", "value"),
    "start": ("remaining", "rate", "power_w"),
    "rate": ("remaining", "rate", "power_w"),
    "pause": ("remaining",),
    "finish": (),
    "travel": ("delay_s", "rate"),
    "done": ("delay_s", "energy_j", "value"),
    "drop": ("delay_s",),
    "battery": ("level_j", "power_w"),
    "harvest": ("power_w",),
    "off": (),
    "on": (),
    "fade": (),
    "tick": (),
    "schedule": (),
    "set": ("share", "power_w", "subcarriers", "frequency_hz"),
    "record": ("value",),
    "move": (),
    "handover": (),
    "lost": ("value",),
    "down": (),
    "up": (),
    "enter": (),
    "leave": (),
    "charger": ("power_w",),
    "steer": ("x_m", "y_m", "speed_m_s"),
    "position": ("x_m", "y_m", "speed_m_s"),
    "hit": ("value",),
    "miss": ("value",),
    "fetch": ("value", "size_bits"),
    "fetched": ("value", "size_bits"),
    "evict": ("value", "size_bits"),
    "bind": (),
    "home": (),
    "migrate": ("size_bits",),
    "migrated": ("delay_s",),
    "abandon": (),
    "aside": ("remaining",),
    "price": ("value",),
    "wake": ("delay_s",),
    "effect": (),
    "variant": ("size_bits", "cycles", "value"),
}

# In the trace, why a part waits although a core is free, and what goes before a batch's size:
FOR_MEMORY: Final = "for memory"
FOR_BATCH: Final = "for a batch to fill"
IN_BATCH: Final = "batch of "
