# Each second a phone uploads for 0.1 s at 0.2 W and is served in 0.05 s, or computes for 0.5 s.
format: 1
duration: 4 s
agent: offload
radio: {model: fixed, rate: 10 Mbit/s}
stations:
  edge:
    server: {frequency: 10 GHz}
devices:
  phone:
    cpu: {frequency: 1 GHz, capacitance: 1e-27}
    transmitter: {power: 200 mW}
    tasks:
      arrivals: {model: list, times: [0 s, 1 s, 2 s, 3 s]}
      size: 1 Mbit
      cycles: 5e8
      deadline: 300 ms
