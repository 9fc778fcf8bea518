# In each frame an access point charges ten devices, which compute or offload: the set-up of DROO
#
# Huang, Bi and Zhang, IEEE TMC 19(11), 2020, with the values of the authors' code. The agent
# learns during the warm-up. The study huang-2020 compares it with the optimum.
duration: 3000 s
warmup: 2000 s
agent: droo
choices: [target, power, clock]
radio:
  model: ofdma
  subcarriers: 1
  subcarrier_bandwidth: 1.818181818 MHz   # 2 MHz, over an overhead of 1.1
  noise: 1e-10 W
  path_loss: {reference_loss: 38.2 dB, reference_distance: 1 m, exponent: 2.8}
  fading: {model: rayleigh, coherence_time: 1 s}
stations:
  ap: {position: [0 m, 0 m], charger: {power: 3 W}, server: {frequency: unlimited}}
devices:
  d:
    count: 10
    position: [{uniform: [2.5 m, 5.2 m]}, 0 m]
    attributes: {weight: {sequence: [1, 1.5]}}
    cpu: {frequency: 1 GHz, capacitance: 1e-26}   # the harvest never pays for this clock
    transmitter: {power: 1 W, subcarriers: 1}     # or for this power
    battery: {capacity: unlimited}
    harvester: {model: rf, efficiency: 70%}
    tasks:
      arrivals: on_demand
      size: 1 kbit   # the agent gives each task its size and deadline
      cycles_per_bit: 100
      deadline: 1 s
      late: drop
