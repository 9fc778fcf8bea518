# PPO and DQN against built-in agents: on a congested server, and on harvested energy
seeds: 20
quick: {duration: 2 s}
parts:
  congested:
    scenario: congested-edge
    metrics: [cost, energy.device_j, deadline_miss_rate]
    baseline: greedy
    agents: [local, offload, greedy, lyapunov, {train: ppo}, {train: dqn}]
  harvest:
    scenario: harvest-control
    metrics: [cost, aoi.mean_s, off_share]
    baseline: 7% power
    agents:
      100% power: {model: constant-power, power: 100%}
      10% power: {model: constant-power, power: 10%}
      7% power: {model: constant-power, power: 7%}
      5% power: {model: constant-power, power: 5%}
      3% power: {model: constant-power, power: 3%}
      2% power: {model: constant-power, power: 2%}
      1% power: {model: constant-power, power: 1%}
      ppo: {train: ppo}
