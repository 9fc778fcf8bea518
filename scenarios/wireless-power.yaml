# Tags live on the power that an access point beams at them, and compute or offload each task
#
# A far tag harvests little and also pays more to send. Light tasks are cheaper on the tag, and heavy
# ones on the server, so neither `local` nor `offload` does well. The values are plausible, not measured.
duration: 60 s
area: [24 m, 24 m]
agent: greedy
objective: {energy: 1000, miss: 1}
radio:
  model: ofdma
  subcarriers: 4
  subcarrier_bandwidth: 100 kHz
  noise: -80 dBm
  path_loss: {reference_loss: 22 dB, reference_distance: 1 m, exponent: 2.5}
  fading: {model: rician, k_factor: 3, coherence_time: 200 ms}
stations:
  ap:
    position: [12 m, 12 m]
    charger: {power: 3 W}
    server: {cores: 2, frequency: 2 GHz}
devices:
  tag:
    count: 12
    cpu: {frequency: 50 MHz, capacitance: 4e-27, idle_power: 2 uW}
    transmitter: {power: 1 mW, subcarriers: 1}
    battery: {capacity: 1 mJ, initial: 10%, restart: 2%, charge_efficiency: 90%, leakage: 1 uW}
    harvester: {model: rf, curve: logistic}
    tasks:
      arrivals: {model: poisson, rate: 1 /s}
      size: {uniform: [5 kbit, 50 kbit]}
      cycles_per_bit: {choice: [10, 10, 500]}
      deadline: 1 s
      late: drop
