"""Actor-critic offloading with rate allocation (Wei et al., 2022), and its rivals."""

AGENTS: dict[str, str] = {}
LEARNERS: dict[str, str] = {}
KINDS: dict[str, str] = {}
