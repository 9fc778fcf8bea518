"""Federated DDPG for partial offloading (Li, Zhang and Pan, 2023), and its rivals."""

AGENTS: dict[str, str] = {}
LEARNERS: dict[str, str] = {}
KINDS: dict[str, str] = {}
