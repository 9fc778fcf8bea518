# Learned node selection for federated learning against random choice and rules (Yan et al., 2023)
#
# The selector is trained on each setting on which it is judged, for a third of its default steps.
scenario: federated-learning
seeds: 12
metrics: [custom.accuracy, custom.elapsed_s, energy.device_j]
baseline: FedProx
quick: {agent.rounds: 2}
agents:
  FedProx: fedprox
  random and filter: {model: fedprox, filter: true}
  rule and filter: credible-first
  learned: {train: yan-reinforce, steps: 3000, each_variant: true}
  learned and filter: {train: yan-reinforce, steps: 3000, each_variant: true, use: {filter: true}}
parts:
  # The scenario as it is. For other images, add --set agent.dataset=... --set agent.folder=...
  mixed:
    seeds: 20
    series: &curves
      - {name: accuracy, against: step}
      - {name: accuracy, against: time}
      - {name: accuracy, against: energy_j}
    agents:
      FedProx: fedprox
      random and filter: {model: fedprox, filter: true}
      rule and filter: credible-first
      learned: {train: yan-reinforce, steps: 3000}
      learned and filter: {train: yan-reinforce, steps: 3000, use: {filter: true}}
      learned with threshold: {train: yan-reinforce, steps: 3000, use: {rule: threshold}}
      rule alone: {model: credible-first, filter: false}
      FedAvg: fedavg
      fastest first: fastest-first
  # Resources that are used up. A battery pays for two uploads of the median device.
  batteries:
    seeds: 20
    series: *curves
    set: {devices.node.battery: {capacity: 0.2 J}}
  # The paper's figures 3 and 4: nobody is faulty or late.
  splits:
    series: *curves
    set:
      devices.node.attributes.faulty_share: 0
      devices.node.attributes.deadline: 0% late
    cases:
      IID: {devices.node.attributes.split: iid}
      non-IID: {}
  # Figure 5. A lower concentration makes the devices' data less alike.
  data:
    set:
      devices.node.attributes.split: dirichlet
      devices.node.attributes.faulty_share: 0
      devices.node.attributes.deadline: 0% late
    vary: {devices.node.attributes.concentration: [0.03, 0.3]}
  # The number of users. A tenth of them take part in each round, and all share the same images.
  users:
    in_step:
      devices.node.count: [20, 50, 100, 200]
      agent.per_round: [2, 5, 10, 20]
  # Figures 6 and 7. With sigma 0, every device finishes all its work by the deadline.
  devices:
    set:
      devices.node.attributes.faulty_share: 0
      devices.node.attributes.deadline: 2 s
    cases:
      sigma 0:
        devices.node.cpu.frequency: 16 MHz
        devices.node.transmitter.rate: 20 kbit/s
      sigma 2:
        devices.node.cpu.frequency: {lognormal: [16 MHz, 2]}
        devices.node.transmitter.rate: {lognormal: [20 kbit/s, 2]}
  faults:
    vary: {devices.node.attributes.faulty_share: [0, 0.15, 0.3, 0.45]}
  extreme:
    set: {devices.node.attributes.deadline: 80% late}
    cases:
      80% late: {devices.node.attributes.faulty_share: 0}
      80% late, 40% sign-flipped:
        devices.node.attributes.fault: sign-flipped
        devices.node.attributes.faulty_share: 0.4
