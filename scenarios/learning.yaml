# Each learner with its defaults, from nothing, against the built-in agents
seeds: 20
quick: {duration: 2 s, warmup: 0 s}
metrics: [cost]
parts:
  own-agent:
    scenario: own-agent
    baseline: greedy
    agents: &all
      - greedy
      - planner
      - {train: ppo}
      - {train: a2c}
      - {train: dqn}
      - {train: sac}
      - {train: td3}
      - {train: ddpg}
  congested-edge:
    scenario: congested-edge
    baseline: greedy
    agents: *all
  correcting:
    scenario: congested-edge
    baseline: planner
    agents: [planner, {train: ppo, base: planner}]
  tang-wong:
    scenario: tang-wong
    baseline: random
    agents: [random, greedy, planner, {train: ppo}]
  drone-collection:
    scenario: drone-collection
    baseline: hover
    agents: [hover, chase-age, {train: ppo}]
  status-updates:
    scenario: status-updates
    baseline: age-threshold
    agents: [age-threshold, planner, {train: ppo}]
  harvest-control:
    scenario: harvest-control
    baseline: planner
    agents:
      planner: planner
      3% power: {model: constant-power, power: 3%}
      7% power: {model: constant-power, power: 7%}
      ppo: {train: ppo}
