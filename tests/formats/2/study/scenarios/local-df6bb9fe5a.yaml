format: 1
name: pair
duration: 4 s
warmup: 0 s
seed: 1
area: [100 m, 100 m]
agent: {model: local}
objective: {energy: 1.0, miss: 1.0, latency: 0.0, age: 0.0, station_energy: 0.0}
candidates: 4
radio:
  model: fixed
  downlink_rate: unlimited
  scheduler: fcfs
  rate: 10 Mbit/s
stations:
  edge:
    count: 1
    position: {model: uniform}
    server:
      cores: 1
      frequency: 10 GHz
      min_frequency: 0 Hz
      idle_power: 0 W
      cores_per_part: 1
      queue:
        order: fcfs
        preemptive: false
        waiting_places: unlimited
        overflow: drop_new
devices:
  phone:
    count: 1
    position: {model: uniform}
    cpu:
      cores: 1
      frequency: 1 GHz
      min_frequency: 0 Hz
      capacitance: 1e-27
      idle_power: 0 W
      cores_per_part: 1
      queue:
        order: fcfs
        preemptive: false
        waiting_places: unlimited
        overflow: drop_new
    transmitter:
      power: 200 mW
      subcarriers: 1
      efficiency: 100%
      circuit_power: 0 W
      min_power: 0 W
      min_subcarriers: 1
      max_subcarriers: unlimited
      links: 1
      queue:
        order: fcfs
        preemptive: false
        waiting_places: unlimited
        overflow: drop_new
    tasks:
    - name: default
      arrivals: {model: list, times: [0 s, 1 s, 2 s, 3 s]}
      size: 1 Mbit
      cycles: 500000000.0
      deadline: 300 ms
      late: finish
      priority: 1.0
      result: {to: device}
      track_age: true
    grid_power: true
