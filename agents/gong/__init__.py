"""Cross-domain knowledge transfer for age and energy (Gong, Cui and Ni, 2024)."""

AGENTS = {"random-linear": "gong.acting:RandomStart"}
LEARNERS = {"gong-transfer": "gong.learners:Transfer", "pg-ella": "gong.learners:PgElla"}
KINDS = {"gong": "gong.acting:WarmStart"}
