# Harvesting sensors choose their power in each fading block, to keep their data fresh
#
# Full power empties the battery, and low power is slow. The values are plausible, not measured.
duration: 20 s
area: [400 m, 400 m]
agent: offload
objective: {energy: 0, miss: 0, age: 1}
radio:
  model: ofdma
  subcarriers: unlimited
  subcarrier_bandwidth: 180 kHz
  noise: -165 dBm/Hz
  path_loss: {reference_loss: 140.7 dB, reference_distance: 1 km, exponent: 3.67, min_distance: 10 m}
  fading: {model: rayleigh, coherence_time: 50 ms}
stations:
  gateway: {position: [200 m, 200 m]}
devices:
  sensor:
    count: 8
    transmitter:
      power: 100 mW
      queue: {order: lcfs, waiting_places: 1, overflow: drop_oldest}
    battery: {capacity: 20 mJ, initial: 50%, restart: 20%}
    harvester: {model: constant, power: {uniform: [2 mW, 20 mW]}, slot: 1 s, probability: 60%}
    tasks:
      arrivals: {model: poisson, rate: 5 /s}
      size: 40 kbit
      result: {ratio: 100%, to: station}
