# The learners' defaults on scenarios of other scales: edgelark study learning-other-scales.yaml
seeds: 20
metrics: [cost]
parts:
  milliseconds:
    scenario: learning-milliseconds.yaml
    metrics: [cost, budget_excess]
    baseline: planner
    agents:
      - greedy
      - lyapunov
      - planner
      - {train: ppo, seeds: 1}
      - {train: a2c, seeds: 1}
      - {train: dqn, seeds: 1}
      - {train: sac, seeds: 1}
      - {train: td3, seeds: 1}
      - {train: ddpg, seeds: 1}
  seconds:
    scenario: learning-seconds.yaml
    baseline: planner
    agents:
      - greedy
      - planner
      - {train: ppo, seeds: 1}
      - {train: a2c, seeds: 1}
      - {train: dqn, seeds: 1}
      - {train: sac, seeds: 1}
      - {train: td3, seeds: 1}
      - {train: ddpg, seeds: 1}
  minutes:
    scenario: learning-minutes.yaml
    baseline: planner
    agents:
      planner: planner
      age-threshold: {model: age-threshold, tick: 5 s, threshold: 100 s}
      ppo: {train: ppo, seeds: 1}
