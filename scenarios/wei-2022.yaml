# Actor-critic offloading for gas detectors against DQN, five metaheuristics and rules (Wei et al., 2022)
metrics: [energy.device_j, completion_rate, custom.tsc, cost]
baseline: local
parts:
  bursts:
    scenario: gas-leak
    seeds: 40
    quick: {duration: 6 s}
    agents: &rivals
      local: {model: metered, agent: local}
      offload: {model: metered, agent: offload}
      # 150 rounds. In so few, the default entropy can leave the actor offloading everything.
      actor-critic: {train: wei-aac, seeds: 5, entropy: 0.1, steps: 19500}
      DQN: {train: wei-dqn, seeds: 5, steps: 19500}
      GTO: gto
      BWOA: bwoa
      EEGWO: eegwo
      AVOA: avoa
      DTBO: dtbo
      marginal-cost: marginal-cost
      best-batch: best-batch
  # Constraint 7c: the same agents may also slow a detector's clock.
  clock:
    scenario: gas-leak
    seeds: 40
    set:
      choices: [target, drop, hold, power, clock]
      duration: 60 s  # so that the last tasks end, as they all do at the full clock
    quick: {duration: 6 s}
    agents:
      <<: *rivals
      local: {model: metered, agent: {model: local, clock: slowest}}
  # The paper gives eviction to the actor-critic alone. Here it is the other way round.
  eviction:
    scenario: gas-leak
    seeds: 40
    quick: {duration: 6 s}
    agents:
      local: {model: metered, agent: local}
      actor-critic alone: {train: wei-aac, seeds: 5, evict: false, entropy: 0.1, steps: 19500}
      DQN with eviction: {train: wei-dqn, seeds: 5, evict: true, steps: 19500}
  sharing:
    scenario: gas-leak
    seeds: 40
    quick: {duration: 6 s}
    vary: {radio.sharing: [sqrt_battery, equal, serial]}
    baseline: offload
    agents:
      offload: {model: metered, agent: offload}
      best-batch: best-batch
  # Nearly every batch here is one task, so each metaheuristic would decide as best-batch does.
  uniform:
    scenario: gas-leak-uniform
    seeds: 8
    quick: {duration: 6 s}
    agents:
      local: {model: metered, agent: local}
      offload: {model: metered, agent: offload}
      # A miss costs ten tasks here. With less entropy, early misses fix the actor on offloading.
      actor-critic: {train: wei-aac, seeds: 5, entropy: 0.25, steps: 10000, set: {duration: 30 s}}
      DQN: {train: wei-dqn, seeds: 5, steps: 10000, set: {duration: 30 s}}
      marginal-cost: marginal-cost
      best-batch: best-batch
