# The gas detectors with tasks spread evenly over time, so that uploads seldom meet (Wei et al., 2022)
#
# This follows the paper's words on arrivals, which gas-leak does not. Values are marked as there.
duration: 250 s
agent: marginal-cost
choices: [target, drop, hold, power]  # whole tasks at a fixed clock; on this radio, power only pauses
objective: {energy: 1, miss: 0.05}  # chosen
radio: {model: shared, rate: 800 Mbit/s, sharing: sqrt_battery}
stations:
  base: {count: 1}
cloud: {cores: unlimited, frequency: 10 GHz}
devices:
  detector:
    count: 10
    cpu: {frequency: 200 MHz, capacitance: 1.05e-27}  # capacitance: fitted
    transmitter: {power: {uniform: [100 mW, 200 mW]}}
    battery: {capacity: 5 J, initial: {uniform: [50%, 100%]}}  # chosen
    tasks:
      # Fitted: 1,000 tasks on average. Given their number, Poisson times are uniform.
      arrivals: {model: poisson, rate: 0.4 /s}
      size: {uniform: [10 Mbit, 40 Mbit]}
      cycles: {uniform: [1e7, 3e8]}
      deadline: {uniform: [0 s, 7.4 s]}  # fitted
      priority: {choice: [1, 2, 3, 4, 5]}  # chosen
