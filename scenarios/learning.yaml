# PPO against the best built-in agents: on a congested server, in sampling, and on harvested energy
seeds: 20
quick: {duration: 2 s, warmup: 0 s}
parts:
  congested:
    scenario: congested-edge
    metrics: [cost, energy.device_j, deadline_miss_rate]
    baseline: planner
    agents: [greedy, planner, {train: ppo, base: planner}]
  sampling:
    scenario: status-updates
    metrics: [cost, aoi.mean_s, off_share]
    baseline: planner
    agents:
      planner: planner
      max-weight: max-weight
      age-threshold: age-threshold
      tuned age-threshold: {model: age-threshold, tick: 50 ms, threshold: 0.6 s}
      rule + ppo: {train: ppo}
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
