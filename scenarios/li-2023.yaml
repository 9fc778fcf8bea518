# Federated DDPG against its rivals and the exact optimum (Li et al., 2023)
#
# Trainings differ widely, and a few end far behind the rest, so each learner has eight seeds.
scenario: factory-offloading
seeds: 10
baseline: optimal-split
metrics: [energy.device_j, deadline_miss_rate]
quick: {devices.machine.tasks.arrivals.total: 300 kbit}
agents:                       # of the sweeps, which train for the paper's 1,500 steps
  optimal-split: optimal-split
  local: {model: local, clock: slowest}
  IF-DDPG: {train: if-ddpg, seeds: 8, steps: 1500, each_variant: true}
  DDPG: {train: li-ddpg, seeds: 8, steps: 1500, each_variant: true}
  DQN: {train: li-dqn, seeds: 8, steps: 1500, each_variant: true}
  dueling DQN: {train: li-dueling-dqn, seeds: 8, steps: 1500, each_variant: true}
  actor-critic: {train: li-actor-critic, seeds: 8, steps: 1500, each_variant: true}
parts:
  convergence:
    description: Reward and energy as each method learns, with its defaults (Figures 6 and 7)
    set: {stations.edge.count: 4}
    seeds: 30
    agents:
      optimal-split: optimal-split
      local: {model: local, clock: slowest}
      IF-DDPG: {train: if-ddpg, seeds: 8}
      DDPG: {train: li-ddpg, seeds: 8}
      DQN: {train: li-dqn, seeds: 8}
      dueling DQN: {train: li-dueling-dqn, seeds: 8}
      actor-critic: {train: li-actor-critic, seeds: 8}
      split-ddpg: {train: split-ddpg, seeds: 8}
  search:
    description: >-
      Learning against exhaustive search (Table 3), and the paper's literal settings, whose last
      policy is kept; run times are in times.csv
    seeds: 30
    agents:
      optimal-split: optimal-split
      exhaustive-search: exhaustive-search
      local: {model: local, clock: slowest}
      IF-DDPG: {train: if-ddpg, seeds: 8}
      split-ddpg: {train: split-ddpg, seeds: 8}
      literal:
        {train: if-ddpg, seeds: 8, enforce_deadline: false, miss_penalty: 0, log_reward: false, steps: 1500,
         actor_rate: 1e-4, critic_rate: 2e-4, rate_decay: 1, noise_decay: 1, leave_bounds: false,
         trials: 1}
      literal, deadline enforced:
        {train: if-ddpg, seeds: 8, miss_penalty: 0, log_reward: false, steps: 1500,
         actor_rate: 1e-4, critic_rate: 2e-4, rate_decay: 1, noise_decay: 1, leave_bounds: false,
         trials: 1}
  placements:
    description: The optimum in many placements, beside the 0.178 J of Table 3
    seeds: 500
    agents: [optimal-split]
  scarce:
    description: >-
      Federated against alone when data is scarce. The last policy is kept, since trials would be
      further data
    seeds: 30
    baseline: DDPG
    vary: {agent.steps: [200, 400, 800]}
    agents:
      IF-DDPG:
        {train: if-ddpg, seeds: 8, updates: 4, trials: 1, actor_rate: 3e-4, noise: 0.2, noise_decay: 0.25}
      DDPG:
        {train: li-ddpg, seeds: 8, updates: 4, trials: 1, actor_rate: 3e-4, noise: 0.2, noise_decay: 0.25}
  rates:
    description: The five learning-rate schemes of IF-DDPG (Table 2, Figures 4 and 5)
    set: {stations.edge.count: 4}
    agents:
      optimal-split: optimal-split
      scheme 1: {train: if-ddpg, seeds: 8, steps: 1500, rate_decay: 1, actor_rate: 1e-2, critic_rate: 2e-2}
      scheme 2: {train: if-ddpg, seeds: 8, steps: 1500, rate_decay: 1, actor_rate: 1e-3, critic_rate: 2e-3}
      scheme 3: {train: if-ddpg, seeds: 8, steps: 1500, rate_decay: 1, actor_rate: 1e-4, critic_rate: 2e-4}
      scheme 4: {train: if-ddpg, seeds: 8, steps: 1500, rate_decay: 1, actor_rate: 1e-5, critic_rate: 2e-5}
      scheme 5: {train: if-ddpg, seeds: 8, steps: 1500, rate_decay: 1, actor_rate: 1e-6, critic_rate: 2e-6}
  servers:
    description: Energy against servers (Figure 8)
    vary: {stations.edge.count: [1, 2, 4]}
  devices:
    description: Energy against devices (Figure 9)
    set: {stations.edge.count: 4}
    vary: {devices.machine.count: [2, 4, 6]}
  cores:
    description: Energy against cores (Figure 10, in which DDPG is the only rival)
    set: {stations.edge.count: 4}
    in_step:
      devices.machine.cpu.cores: [2, 4, 8]
      devices.machine.cpu.cores_per_part: [2, 4, 8]
    agents:
      optimal-split: optimal-split
      local: {model: local, clock: slowest}
      IF-DDPG: {train: if-ddpg, seeds: 8, steps: 1500, each_variant: true}
      DDPG: {train: li-ddpg, seeds: 8, steps: 1500, each_variant: true}
