# Cameras under a power budget choose a model, and where it runs
# A camera runs only the small model in time, and can afford to send only some frames to the large
# one. The GPU cannot take them all, and the cloud is far away and costs money.
duration: 60 s
warmup: 5 s
area: [200 m, 200 m]
agent: planner                # compare with lyapunov, and with greedy, which ignores the budget
choices: [target, variant]
objective: {energy: 0, miss: 0.5, quality: 1, money: 1}
radio:
  model: ofdma
  subcarriers: 50
  subcarrier_bandwidth: 180 kHz
  noise: -167 dBm/Hz
  path_loss: {reference_loss: 128.1 dB, reference_distance: 1 km, exponent: 3.76, min_distance: 10 m}
  fading: {model: rayleigh, coherence_time: 20 ms}
  downlink_rate: 50 Mbit/s
backhaul: {rate: 100 Mbit/s, latency: 40 ms}
stations:
  gpu:
    position: [100 m, 100 m]
    server:
      frequency: 100 GHz
      memory: 16 GB
      busy_power: 250 W
      batch: {size: 8, overhead: 10 ms}
cloud: {cores: unlimited, frequency: 100 GHz, price: 0.02}
devices:
  camera:
    count: 20
    budget: {power: 10 mW}
    cpu: {frequency: 5 GHz, capacitance: 4e-32}
    transmitter: {power: 200 mW, efficiency: 30%}
    tasks:
      name: frame
      arrivals: {model: periodic, period: 250 ms, start: {uniform: [0 s, 250 ms]}}
      result: {size: 1 kbit}
      deadline: 200 ms
      late: drop
      variants:               # the quality is the model's accuracy
        small: {size: 100 kbit, cycles: 7e8, memory: 500 MB, quality: 0.565}
        large: {size: 400 kbit, cycles: 1.8e9, memory: 2 GB, quality: 0.698}
