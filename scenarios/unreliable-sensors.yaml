# One sensor may send in each slot, over a lossy channel, and some ages matter more than others
#
# After Kadota, Sinha, Uysal-Biyikoglu, Singh and Modiano, IEEE/ACM ToN 26(6), 2018. The weights
# and losses are not the paper's. The study kadota-2018 compares the policies.
duration: 400 s
slot: 10 ms
agent: {model: max-weight, tick: 10 ms}
# 1 / (4 sensors × 400 s × 10 ms), so that the cost is the mean weighted age in slots.
objective: {energy: 0, miss: 0, age: 0.0625}
radio: {model: shared, rate: 100 kbit/s, sharing: serial}   # one sender at a time
stations:
  gateway: {position: [50 m, 50 m]}
devices:
  sensor:
    count: 4
    transmitter: {loss: {sequence: [75%, 50%, 25%, 0%]}}
    tasks:
      arrivals: on_demand
      size: 1 kbit   # one slot on the air
      result: {to: station}
      age_weight: {sequence: [4, 3, 2, 1]}
