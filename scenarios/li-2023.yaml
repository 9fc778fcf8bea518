# Federated DDPG against its rivals and the exact optimum (Li et al., 2023)
scenario: factory-offloading
seeds: 10
baseline: optimal-split
metrics: [energy.device_j, deadline_miss_rate]
quick: {devices.machine.tasks.arrivals.total: 300 kbit}
agents:
  optimal-split: optimal-split
  local: {model: local, clock: slowest}
  IF-DDPG: {train: if-ddpg, each_variant: true}
  DDPG: {train: li-ddpg, each_variant: true}
  DQN: {train: li-dqn, each_variant: true}
  dueling DQN: {train: li-dueling-dqn, each_variant: true}
  actor-critic: {train: li-actor-critic, each_variant: true}
  split-ddpg: {train: split-ddpg, each_variant: true}
parts:
  rates:
    description: The five learning-rate schemes of IF-DDPG (Table 2, Figures 4 and 5)
    set: {stations.edge.count: 4}
    agents:
      optimal-split: optimal-split
      scheme 1: {train: if-ddpg, actor_rate: 1e-2, critic_rate: 2e-2}
      scheme 2: {train: if-ddpg, actor_rate: 1e-3, critic_rate: 2e-3}
      scheme 3: {train: if-ddpg}
      scheme 4: {train: if-ddpg, actor_rate: 1e-5, critic_rate: 2e-5}
      scheme 5: {train: if-ddpg, actor_rate: 1e-6, critic_rate: 2e-6}
  convergence:
    description: Reward and energy as each method learns (Figures 6 and 7)
    set: {stations.edge.count: 4}
    seeds: 30
  search:
    description: >-
      Learning against exhaustive search (Table 3); run times are in times.csv. Without a penalty,
      IF-DDPG learns to miss deadlines, so an early policy is kept: see its learning curves
    seeds: 30
    agents:
      optimal-split: optimal-split
      exhaustive-search: exhaustive-search
      local: {model: local, clock: slowest}
      IF-DDPG: {train: if-ddpg}
      IF-DDPG, longer: {train: if-ddpg, steps: 10000, actor_rate: 1e-3, critic_rate: 2e-3}
      IF-DDPG, no penalty: {train: if-ddpg, miss_penalty: 0}
      split-ddpg: {train: split-ddpg}
  servers:
    description: Energy against servers (Figure 8)
    vary: {stations.edge.count: [1, 2, 4]}
  devices:
    description: Energy against devices (Figure 9)
    set: {stations.edge.count: 4}
    vary: {devices.machine.count: [2, 4, 6]}
  cores:
    description: Energy against cores (Figure 10)
    set: {stations.edge.count: 4}
    in_step:
      devices.machine.cpu.cores: [2, 4, 8]
      devices.machine.cpu.cores_per_part: [2, 4, 8]
    agents:
      optimal-split: optimal-split
      local: {model: local, clock: slowest}
      IF-DDPG: {train: if-ddpg, each_variant: true}
      DDPG: {train: li-ddpg, each_variant: true}
      split-ddpg: {train: split-ddpg, each_variant: true}
