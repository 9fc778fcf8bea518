# Four machines split a chain of tasks between four cores and two servers (Li et al., 2023)
# The values are the paper's Table 1. docs/papers/li-2023.md says how it was read.
duration: 60 s                # a chain takes 3 s on time, and under 30 s on one slow core
area: [100 m, 100 m]
agent: optimal-split
objective: {miss: 0.02}       # ours: a miss costs about ten tasks' energy
radio:
  model: ofdma
  subcarriers: unlimited
  subcarrier_bandwidth: 1 MHz
  noise: -100 dBm
  path_loss: {reference_loss: 50 dB, reference_distance: 1 m, exponent: 2}
stations:
  edge:
    count: 2
    server: {cores: unlimited, frequency: unlimited}
devices:
  machine:
    count: 4
    cpu:
      cores: 4
      cores_per_part: 4
      frequency: 0.2 GHz
      min_frequency: 0.1 GHz
      capacitance: 1e-27
    transmitter:
      power: 100 W
      subcarrier_power: [1 W, 10 W]
      max_subcarriers: 10
      links: unlimited
    tasks:
      arrivals: {model: chain, total: 2 Mbit}
      size: {uniform: [60 kbit, 80 kbit]}
      cycles_per_bit: 1000
      deadline: 100 ms
