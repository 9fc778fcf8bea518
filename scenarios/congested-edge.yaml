# A hundred phones share one edge server, so each offload delays the others: for learning agents
#
# The server is offered 1.25 times what it can do. A phone can finish most of its own tasks in
# time, at a price in energy. The values are plausible, not measured.
duration: 20 s
agent: greedy
objective: {energy: 1, miss: 1}
radio: {model: fixed, rate: 20 Mbit/s}
stations:
  edge:
    server: {frequency: 16 GHz}
devices:
  phone:
    count: 100
    cpu: {frequency: 1 GHz, capacitance: 1e-27}
    transmitter: {power: 200 mW}
    tasks:
      arrivals: {model: poisson, rate: 1 /s}
      size: {uniform: [100 kbit, 1 Mbit]}
      cycles: {uniform: [0.5e8, 3.5e8]}
      deadline: {uniform: [150 ms, 600 ms]}
