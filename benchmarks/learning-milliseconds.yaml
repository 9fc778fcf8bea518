# Milliseconds: haptic gloves with tiny tasks share a small server, under a budget of power
#
# It tries the learners' defaults at a scale of its own. The values are plausible, not measured.
duration: 2 s
agent: greedy
objective: {energy: 0, miss: 0.001}
radio: {model: fixed, rate: 100 Mbit/s}
stations:
  hub:
    server: {cores: 2, frequency: 1.6 GHz}
devices:
  glove:
    count: 8
    cpu: {frequency: 600 MHz, capacitance: 2e-28}
    transmitter: {power: 50 mW}
    budget: {power: 3 mW}
    tasks:
      arrivals: {model: poisson, rate: 250 /s}
      size: {uniform: [4 kbit, 20 kbit]}
      cycles: {uniform: [0.8e6, 3.2e6]}
      deadline: {uniform: [3 ms, 6 ms]}
