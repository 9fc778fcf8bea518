# The showcase: solar cameras and sensors and AR headsets share four edge servers and a cloud
#
# The values are plausible, not measured. Try --agent local, offload, cloud or lyapunov.
# The supercapacitors hold a few seconds of work, so their levels settle within the warm-up.
name: campus
duration: 60 s
warmup: 5 s
seed: 1
area: [500 m, 500 m]
agent: greedy
objective: {energy: 1, miss: 1}   # a missed deadline is worth a joule

radio:
  model: ofdma
  subcarriers: 50                 # the resource blocks of a 10 MHz LTE carrier
  subcarrier_bandwidth: 180 kHz
  noise: -165 dBm/Hz              # thermal, plus a 9 dB noise figure
  path_loss: {reference_loss: 140.7 dB, reference_distance: 1 km, exponent: 3.67, min_distance: 10 m}
  shadowing: 6 dB
  fading: {model: rayleigh, coherence_time: 20 ms}
  downlink_rate: 50 Mbit/s

stations:
  edge:
    count: 4
    position: grid
    server: {cores: 4, frequency: 3 GHz, capacitance: 5e-28, idle_power: 20 W, queue: edf}
cloud: {cores: unlimited, frequency: 4 GHz}
backhaul: {rate: 200 Mbit/s, latency: 40 ms}

devices:
  camera:                         # a supercapacitor and a small panel on a dull day, some in shade
    count: 20
    cpu: {frequency: 1.2 GHz, capacitance: 5e-28, idle_power: 80 mW}
    transmitter: {power: 23 dBm, subcarriers: 8}
    battery: {capacity: 0.3 J, initial: {uniform: [30%, 90%]}, restart: 30%}
    harvester:
      model: solar
      area: 50 cm2
      efficiency: 20%
      irradiance: {uniform: [60 W/m2, 180 W/m2]}
      slot: 2 s                   # passing clouds
      factor: {uniform: [0.4, 1.6]}
    tasks:
      - name: detection
        arrivals: {model: poisson, rate: 1.5 /s}
        size: {uniform: [300 kbit, 700 kbit]}
        cycles_per_bit: 600
        deadline: 500 ms
        late: drop
        result: {size: 4 kbit, to: station}
      - name: heartbeat
        arrivals: {model: periodic, period: 2 s, start: {uniform: [0 s, 2 s]}}
        size: 8 kbit
        cycles: 2e6
        deadline: 1 s
        result: {size: 1 kbit, to: station}

  sensor:                         # vibration monitors on microcontrollers
    count: 40
    cpu: {frequency: 80 MHz, capacitance: 4e-26, idle_power: 0.5 mW}
    transmitter: {power: 14 dBm, subcarriers: 1}
    battery: {capacity: 10 mJ, initial: {uniform: [30%, 90%]}, restart: 50%}   # restarts with enough for an upload
    harvester:
      model: solar
      area: 4 cm2
      efficiency: 15%
      irradiance: {uniform: [25 W/m2, 80 W/m2]}
      slot: 2 s
      factor: {uniform: [0.4, 1.6]}
    tasks:
      name: vibration
      arrivals: {model: periodic, period: 1 s, start: {uniform: [0 s, 1 s]}}
      size: 48 kbit
      cycles_per_bit: 200
      deadline: 400 ms
      late: drop
      result: {size: 500 bit, to: station}

  headset:                        # a class in the square, nearly all in one cell
    count: 10
    position: {model: disc, radius: 60 m, center: [170 m, 170 m]}
    cpu: {frequency: 2 GHz, capacitance: 3e-28, idle_power: 500 mW}
    transmitter: {power: 23 dBm, subcarriers: 10}
    battery: {capacity: 5 Wh, initial: {uniform: [40%, 100%]}}
    tasks:
      name: tracking
      arrivals: {model: periodic, period: 200 ms, start: {uniform: [0 s, 200 ms]}}
      size: {uniform: [100 kbit, 300 kbit]}
      cycles: {lognormal: [1.5e8, 0.3]}
      deadline: 120 ms
      result: {size: 20 kbit, to: device}
