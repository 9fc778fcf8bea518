# The smallest start: five phones send their tasks to one edge server
duration: 60 s
agent: offload
radio: {model: fixed, rate: 10 Mbit/s}
stations:
  edge:
    server: {frequency: 3 GHz}
devices:
  phone:
    count: 5
    cpu: {frequency: 1 GHz, capacitance: 1e-27}
    transmitter: {power: 200 mW}
    tasks:
      arrivals: {model: poisson, rate: 2 /s}
      size: 200 kbit
      cycles: 1.5e8
      deadline: 200 ms
