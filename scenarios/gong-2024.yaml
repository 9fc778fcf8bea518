# Warm starts from a three-layer knowledge base against PG-ELLA, PPO and constant power (Gong et al., 2024)
scenario: solar-sensors
seeds: 12
quick: {duration: 0.4 s}
baseline: random
metrics:
  - custom.paper_cost
  - custom.grid_cost
  - custom.green_cost
  - custom.mixed_cost
  - custom.paper_age_in_slots
  - custom.paper_queue_in_packets
  - custom.paper_grid_energy_j
  - custom.paper_battery_energy_j
agents:
  random: random-linear
  positive random: {model: random-linear, weights: positive}
  three layers: {train: gong-transfer}
  PG-ELLA: {train: pg-ella}
  group mean: {train: gong-transfer, use: {start: mean}}
  PPO: {train: ppo, env: control, tick: 20 ms, placement: local, steps: 360000, batch_size: 480}
  100% power: {model: constant-power, power: 100%, placement: local}
  70% power: {model: constant-power, power: 70%, placement: local}
  50% power: {model: constant-power, power: 50%, placement: local}
  40% power: {model: constant-power, power: 40%, placement: local}
  30% power: {model: constant-power, power: 30%, placement: local}
  20% power: {model: constant-power, power: 20%, placement: local}
  15% power: {model: constant-power, power: 15%, placement: local}
  10% power: {model: constant-power, power: 10%, placement: local}
parts:
  ample: {}
  tight: {scenario: solar-sensors-tight}
  # Paired against the best of the constant powers above.
  against-constant:
    scenario: solar-sensors-tight
    baseline: 20% power
    metrics: [custom.paper_cost, custom.grid_cost, custom.green_cost, custom.mixed_cost]
    agents:
      20% power: {model: constant-power, power: 20%, placement: local}
      three layers: {train: gong-transfer}
      PG-ELLA: {train: pg-ella}
      group mean: {train: gong-transfer, use: {start: mean}}
      PPO: {train: ppo, env: control, tick: 20 ms, placement: local, steps: 360000, batch_size: 480}
  groups:
    cases:
      one group: {devices.green.count: 0, devices.mixed.count: 0}
      two groups: {devices.mixed.count: 0}
      three groups: {}
    metrics: [custom.paper_cost, custom.grid_cost]
    agents:
      random: random-linear
      three layers: {train: gong-transfer, each_variant: true}
      PG-ELLA: {train: pg-ella, each_variant: true}
  # Unseen devices go on learning by eNAC. A window is one batch, and a metric is the last window's.
  learning:
    seeds: 4
    set:
      duration: 120 s
      processes: [{model: "edgelark.agents.gong.meter:meter", window: 20 s}]
    quick:
      processes: [{model: "edgelark.agents.gong.meter:meter", window: 0.2 s}]
    series:
      - paper_cost
      - grid_cost
      - green_cost
      - mixed_cost
      - mixed_age_in_slots
      - mixed_queue_in_packets
      - mixed_grid_energy_j
      - mixed_battery_energy_j
      - green_age_in_slots
      - green_battery_energy_j
    metrics: [custom.paper_cost]
    agents:
      random: {model: random-linear, learn: true}
      positive random: {model: random-linear, weights: positive, learn: true}
      three layers: {train: gong-transfer, use: {learn: true}}
      PG-ELLA: {train: pg-ella, use: {learn: true}}
