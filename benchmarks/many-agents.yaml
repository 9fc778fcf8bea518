# mappo and maddpg against rules that fly the same drones, all with the choice of a target alone
scenario: drone-offloading
seeds: 20
metrics: [cost, deadline_miss_rate]
baseline: hover
agents:
  still: greedy
  hover: hover
  centre: "drone_rules.py:Centre"
  cover: "drone_rules.py:Cover"
  mappo: {train: mappo}
  maddpg: {train: maddpg}
