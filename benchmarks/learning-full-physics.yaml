# PPO as a correction to the planner on full-physics.yaml: edgelark study learning-full-physics.yaml
scenario: full-physics.yaml
seeds: 20
metrics: [cost, energy.device_j, deadline_miss_rate]
baseline: planner
agents:
  greedy: greedy
  planner: planner
  planner + ppo: {train: ppo, base: planner}
