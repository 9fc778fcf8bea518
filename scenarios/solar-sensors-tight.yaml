# solar-sensors with so little energy that full power empties the batteries
#
# Four values differ, and none is the paper's: irradiance, capacity, clock and η.
duration: 10 s
agent: local
# η = 0.2. Age weighs η / slot², and energy (1 - η) / 0.2 mJ, a slot at full power.
objective: {age: 500, energy: 4000, miss: 0}
processes: ["edgelark.agents.gong.meter:meter"]
radio:
  model: ofdma
  subcarriers: unlimited  # ours: a channel for each sensor, so no interference
  subcarrier_bandwidth: 180 kHz
  noise: -174 dBm/Hz
  path_loss: {reference_loss: 128.1 dB, reference_distance: 1 km, exponent: 3.76, min_distance: 35 m}
  shadowing: 8 dB
  fading: {model: rayleigh, coherence_time: 20 ms}  # ours: a slot of 20 ms
stations:
  base: {position: [500 m, 500 m]}
devices:
  grid:
    count: 10
    position: {model: disc, radius: 250 m, center: [750 m, 500 m]}  # ours: centres 250 m out
    cpu: &cpu {frequency: 250 MHz, capacitance: 1e-27, queue: {waiting_places: 9}}
    transmitter: &transmitter {power: 10 mW, queue: {waiting_places: 9}}  # ours: ten packets
    tasks: &tasks
      arrivals: {model: bernoulli, slot: 20 ms, probability: 0.2}  # ours
      size: {normal: [{uniform: [20 kbit, 60 kbit]}, 10%]}  # ours: the unit and the deviation
      cycles_per_bit: 40
      result: {ratio: 50%, to: station}  # ours
      max_age: 600 ms
  green:
    count: 10
    position: {model: disc, radius: 250 m, center: [375 m, 716.5 m]}
    cpu: *cpu
    transmitter: *transmitter
    tasks: *tasks
    battery: {capacity: 1 mJ, initial: 50%, min_off: 20 ms}
    harvester: &panel
      model: solar
      irradiance: 2 W/m2
      area: 34.2 cm2
      efficiency: 50%
      slot: 20 ms
      probability: 0.7
      factor: {uniform: [0.5, 1.5]}
  mixed:
    count: 10
    position: {model: disc, radius: 250 m, center: [375 m, 283.5 m]}
    cpu: *cpu
    transmitter: *transmitter
    tasks: *tasks
    battery: {capacity: 1 mJ, initial: 50%}
    harvester: *panel
    grid_power: true
