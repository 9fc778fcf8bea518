# Three drones carry servers to fifty users, after the set-up of Wang and others (2021)
#
# IEEE Transactions on Cognitive Communications and Networking 7(1), Table III. A user offloads
# only within 20 m of the point beneath a drone, and otherwise spends 250 times the energy on its
# own processor. The paper gives no clocks. Its two indices of fairness, and the metre that drones
# keep between them, are left out: the cost is the users' energy.
duration: 20 s
area: [100 m, 100 m]
agent: hover
choices: [target]   # a task runs whole, at a fixed clock and power
candidates: 1       # the drone that serves the user
radio:
  model: ofdma
  subcarriers: unlimited
  subcarrier_bandwidth: 10 MHz
  noise: -90 dBm
  path_loss: {reference_loss: 34.9 dB, reference_distance: 1 m, exponent: 2}
  range: 53.85 m    # 20 m along the ground
stations:
  drone:
    count: 3
    position: {sequence: [[10 m, 10 m], [90 m, 90 m], [10 m, 90 m]]}
    height: 50 m
    mobility: {model: steered, max_speed: 20 m/s, update: 1 s}
    server: {frequency: 10 GHz}
devices:
  user:
    count: 50
    cpu: {frequency: 1 GHz, capacitance: 1e-28}
    transmitter: {power: 100 mW, subcarriers: 1}
    tasks:
      arrivals: {model: periodic, period: 1 s, start: 0 s}
      size: {uniform: [10 kbit, 14 kbit]}
      cycles_per_bit: {uniform: [1800, 2000]}
      deadline: 1 s
      late: drop
