# Harvesting sensors sample when the agent says; try --agent age-threshold
duration: 120 s
warmup: 10 s
agent: {model: max-age-first, tick: 50 ms}
objective: {energy: 0, miss: 0, age: 1}
radio: {model: shared, rate: 250 kbit/s, sharing: serial}
stations:
  gateway:
    position: [50 m, 50 m]
    server: {frequency: 1 GHz}
devices:
  sensor:
    count: 12
    transmitter: {power: 50 mW}   # 1.6 mJ for each update
    battery: {capacity: 20 mJ, initial: 50%, restart: 25%}
    harvester: {model: constant, power: {uniform: [1 mW, 5 mW]}, slot: 1 s, probability: 60%}
    tasks:
      arrivals: on_demand
      size: 8 kbit
      cycles: 1e6
      result: {to: station}
