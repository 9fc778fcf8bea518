# 100 unequal devices, some faulty or late, train a digit classifier under 10 edge nodes (Yan et al., 2023)
#
# The paper gives the numbers of devices and edge nodes. All else is chosen: see docs/papers/yan-2023.md.
duration: 1 h  # an upper bound: nothing happens after the last round
agent: credible-first
area: [1 km, 1 km]
radio: {model: fixed, rate: 20 kbit/s, downlink_rate: 1 Mbit/s}
backhaul: {rate: 1 Gbit/s, latency: 2 ms}
cloud: {frequency: 3 GHz}
stations:
  edge:
    count: 10
    position: grid
    server: {frequency: 1 GHz}
    tasks:
      - {name: merge, arrivals: on_demand}
      - {name: forward, arrivals: on_demand}
devices:
  node:
    count: 100
    # For the median device, a step of training takes 0.1 s and an upload 1 s.
    cpu: {frequency: {lognormal: [16 MHz, 1]}, capacitance: 1e-25}
    transmitter: {power: 100 mW, rate: {lognormal: [20 kbit/s, 1]}}
    attributes:
      flops_per_cycle: 0.02  # floating point in software
      deadline: 50% late
      split: shards
      fault: {choice: [stale, noisy, sign-flipped, label-flipped]}
      faulty_share: 0.3
    # The agent replaces each size and deadline, from the model and the attribute above.
    tasks:
      - name: train
        arrivals: on_demand
        download: {size: 1 bit, source: cloud}
        deadline: 1 s
        late: drop
        track_age: false
      - {name: upload, arrivals: on_demand, deadline: 1 s, late: drop, track_age: false}
