"""Federated DDPG for partial offloading (Li, Zhang and Pan, 2023), and its rivals."""

AGENTS = {
    "optimal-split": "li.optimum:OptimalSplit",
    "exhaustive-search": "li.search:ExhaustiveSearch",
}
LEARNERS = {
    "if-ddpg": "li.ddpg:FederatedDdpg",
    "li-ddpg": "li.ddpg:Ddpg",
    "li-dqn": "li.rivals:Dqn",
    "li-dueling-dqn": "li.rivals:DuelingDqn",
    "li-actor-critic": "li.rivals:ActorCritic",
    "split-ddpg": "li.ddpg:SplitDdpg",
}
KINDS = {"li": "li.acting:DevicePolicies"}
