"""Node selection for federated learning (Yan et al., 2023), and its rivals."""

AGENTS: dict[str, str] = {}
LEARNERS: dict[str, str] = {}
KINDS: dict[str, str] = {}
