# Learned node selection for federated learning against random choice and rules (Yan et al., 2023)
#
# One policy for each training seed serves every part. It learns on the scenario as it is.
scenario: federated-learning
seeds: 20
metrics: [custom.accuracy, custom.elapsed_s, energy.device_j]
baseline: FedProx
quick: {agent.rounds: 2}
agents:
  FedProx: fedprox
  FedAvg: fedavg
  fastest first: fastest-first
  rule and filter: credible-first
  learned: {train: yan-reinforce}
parts:
  mixed:
    series: &curves
      - {name: accuracy, against: step}
      - {name: accuracy, against: time}
      - {name: accuracy, against: energy_j}
    agents:
      FedProx: fedprox
      FedAvg: fedavg
      fastest first: fastest-first
      rule and filter: credible-first
      learned: {train: yan-reinforce}
      rule alone: {model: credible-first, filter: false}
      learned with threshold: {train: yan-reinforce, use: {rule: threshold}}
      learned and filter: {train: yan-reinforce, use: {filter: true}}
      learned with gamma 0: {train: yan-reinforce, gamma: 0}
  # The paper's figures 3 and 4: nobody is faulty or late.
  splits:
    series: *curves
    cases:
      IID:
        devices.node.attributes.split: iid
        devices.node.attributes.faulty_share: 0
        devices.node.attributes.deadline: 0% late
      non-IID:
        devices.node.attributes.faulty_share: 0
        devices.node.attributes.deadline: 0% late
  # Figure 5. A lower concentration makes the devices' data less alike.
  data:
    set:
      devices.node.attributes.split: dirichlet
      devices.node.attributes.faulty_share: 0
      devices.node.attributes.deadline: 0% late
    vary: {devices.node.attributes.concentration: [0.03, 0.3, 3]}
    agents:
      FedProx: fedprox
      FedAvg: fedavg
      fastest first: fastest-first
      rule and filter: credible-first
      learned:
        train: yan-reinforce
        set:  # back to the scenario's own values
          devices.node.attributes.split: shards
          devices.node.attributes.faulty_share: 0.3
          devices.node.attributes.deadline: 50% late
  # Figures 6 and 7. With sigma 0, every device finishes all its work by the deadline.
  devices:
    cases:
      sigma 0:
        devices.node.cpu.frequency: 16 MHz
        devices.node.transmitter.rate: 20 kbit/s
        devices.node.attributes.faulty_share: 0
        devices.node.attributes.deadline: 2 s
      sigma 1:
        devices.node.attributes.faulty_share: 0
        devices.node.attributes.deadline: 2 s
      sigma 2:
        devices.node.cpu.frequency: {lognormal: [16 MHz, 2]}
        devices.node.transmitter.rate: {lognormal: [20 kbit/s, 2]}
        devices.node.attributes.faulty_share: 0
        devices.node.attributes.deadline: 2 s
  faults:
    vary: {devices.node.attributes.faulty_share: [0, 0.15, 0.3, 0.45]}
  extreme:
    cases:
      80% late:
        devices.node.attributes.faulty_share: 0
        devices.node.attributes.deadline: 80% late
      80% late, 40% sign-flipped:
        devices.node.attributes.fault: sign-flipped
        devices.node.attributes.faulty_share: 0.4
        devices.node.attributes.deadline: 80% late
