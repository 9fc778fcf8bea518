# Ten gas detectors release image tasks in bursts and share one link to the cloud (Wei et al., 2022)
#
# The paper gives the values that are not marked. Those marked "fitted" bring `local` and `offload`
# near its figures; those marked "chosen" cannot be told from it. See docs/papers/wei-2022.md.
duration: 26 s
agent: marginal-cost
choices: [target, drop, hold, power]  # whole tasks at a fixed clock; on this radio, power only pauses
objective: {energy: 1, miss: 0.05}  # chosen: a miss costs as much as a mean task on its detector
radio: {model: shared, rate: 800 Mbit/s, sharing: sqrt_battery}
stations:
  base: {count: 1}
cloud: {cores: unlimited, frequency: 10 GHz}
devices:
  detector:
    count: 10
    cpu: {frequency: 200 MHz, capacitance: 8e-27}  # capacitance: fitted
    transmitter: {power: {uniform: [100 mW, 200 mW]}}
    battery: {capacity: 5 J, initial: {uniform: [50%, 100%]}}  # chosen, so that drain shows
    tasks:
      arrivals: {model: periodic, period: 2 s, start: 0 s, limit: 13}  # fitted
      size: {uniform: [10 Mbit, 40 Mbit]}
      cycles: {uniform: [1e7, 3e8]}
      deadline: {uniform: [0 s, 5.8 s]}  # fitted
      priority: {choice: [1, 2, 3, 4, 5]}  # chosen
