# PPO from the planner or a rule, at other scales: edgelark study learning-other-scales.yaml
seeds: 20
metrics: [cost]
parts:
  seconds:
    scenario: learning-seconds.yaml
    baseline: planner
    agents: [greedy, planner, {train: ppo, base: planner, seeds: 1}]
  minutes:
    scenario: learning-minutes.yaml
    baseline: planner
    agents:
      planner: {model: planner, tick: 5 s}
      max-weight: {model: max-weight, tick: 10 s}
      age-threshold: {model: age-threshold, tick: 5 s, threshold: 100 s}
      rule + ppo: {train: ppo, seeds: 1}
