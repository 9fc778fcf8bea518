"""Agents, learners and kinds of policy by name. Each is a reference, and loads only when used."""

from edgelark.agents import gong, li, wei, yan

AGENTS = {
    "local": "static:Local",
    "offload": "static:Offload",
    "cloud": "static:Cloud",
    "fixed": "static:Fixed",
    "random": "deciding:Random",
    "greedy": "deciding:Greedy",
    "lyapunov": "deciding:Lyapunov",
    "max-age-first": "sampling:MaxAgeFirst",
    "age-threshold": "sampling:AgeThreshold",
    "constant-power": "power:ConstantPower",
}
LEARNERS = {
    name: f"learning.sb3:{name.capitalize()}"
    for name in ("ppo", "a2c", "dqn", "ddpg", "td3", "sac")
}
# The agent for each kind of policy. A policy folder can only choose among these.
KINDS = {"offload": "learning.acting:OffloadPolicy", "control": "learning.acting:ControlPolicy"}

for _paper in (li, wei, gong, yan):
    AGENTS |= _paper.AGENTS
    LEARNERS |= _paper.LEARNERS
    KINDS |= _paper.KINDS
