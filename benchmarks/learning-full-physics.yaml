# PPO with its defaults on full-physics.yaml: edgelark study learning-full-physics.yaml
scenario: full-physics.yaml
seeds: 20
metrics: [cost, energy.device_j, deadline_miss_rate]
agents:
  greedy: greedy
  lyapunov: lyapunov
  greedy at 30% power: {model: constant-power, power: 30%}
  ppo: {train: ppo}
