# An agent of your own, in shortest_wait.py, decides where each task runs
duration: 60 s
agent: shortest_wait.py:ShortestWait
radio: {model: shared, rate: 40 Mbit/s}
stations:
  edge:
    server: {frequency: 3 GHz}
devices:
  phone:
    count: 10
    cpu: {frequency: 1 GHz, capacitance: 1e-27}
    transmitter: {power: 200 mW}
    tasks:
      arrivals: {model: poisson, rate: 2 /s}
      size: 200 kbit
      cycles: {uniform: [1e8, 2e8]}
      deadline: 250 ms
