# Four servers with room for 5 of 40 services each, and an agent that knows who holds what
duration: 120 s
warmup: 20 s
agent: greedy
choices: [target]   # a task runs whole, on one core
objective: {energy: 0, miss: 1, latency: 1}
area: [200 m, 200 m]
radio: {model: shared, rate: 100 Mbit/s}
services: {count: 40, size: 4 MB}
stations:
  edge:
    count: 4
    position: grid
    server: {cores: 2, frequency: 4 GHz, cache: {capacity: 20 MB, policy: lru}}
cloud: {cores: unlimited, frequency: 1 GHz}
backhaul: {rate: 200 Mbit/s, latency: 5 ms}
devices:
  headset:
    count: 20
    tasks:
      arrivals: {model: mmpp, rates: [0.5 /s, 4 /s], mean_stays: [8 s, 2 s]}
      service: {zipf: 0.8}
      size: 200 kbit
      cycles: {gamma: [2.5e8, 8]}
      deadline: 200 ms
