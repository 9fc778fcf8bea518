# One harvesting device computes, offloads or drops each task: the set-up of LODCO
#
# Mao, Zhang and Letaief, IEEE JSAC 34(12), 2016, section VI. The study mao-2016 has its rivals.
duration: 60 s
warmup: 20 s
agent: {model: lodco, v: 1.6e-4, max_energy: 2 mJ, min_energy: 0.02 mJ}
choices: [target, drop, power, clock]
objective: {energy: 0, miss: 0.002, latency: 1}   # in seconds: a drop counts as 2 ms
radio:
  model: ofdma
  subcarriers: 1
  subcarrier_bandwidth: 1 MHz
  noise: 1e-13 W
  path_loss: {reference_loss: 40 dB, reference_distance: 1 m, exponent: 4}
  fading: {model: rayleigh, coherence_time: 2 ms}
stations:
  edge: {position: [0 m, 0 m], server: {frequency: unlimited}}
devices:
  phone:
    position: [50 m, 0 m]
    cpu: {frequency: 1.5 GHz, capacitance: 1e-28}
    transmitter: {power: 1 W, subcarriers: 1}
    battery: {capacity: 18.048 mJ}   # LODCO's target, and the greatest harvest of a slot
    harvester: {model: constant, power: 24 mW, slot: 2 ms, factor: {uniform: [0, 1]}}
    tasks:
      arrivals: {model: bernoulli, slot: 2 ms, probability: 0.6}
      size: 1 kbit
      cycles_per_bit: 737.5
      deadline: 2 ms
      late: drop
