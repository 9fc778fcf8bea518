"""Cross-domain knowledge transfer for age and energy (Gong, Cui and Ni, 2024)."""

AGENTS: dict[str, str] = {}
LEARNERS: dict[str, str] = {}
KINDS: dict[str, str] = {}
