# Cameras far from any mast classify their pictures, or send them to solar-powered satellites
#
# The values are plausible, not measured. The shell has gaps, and a busy pass can empty a battery.
duration: 30 min
origin: [-30, 125]  # inland Australia
area: [600 km, 600 km]
agent: greedy
objective: {energy: 1, miss: 5}
radio:
  model: ofdma
  subcarriers: 12
  subcarrier_bandwidth: 180 kHz
  noise: -170 dBm/Hz
  # Free space at 2 GHz, less 30 dB for the satellite's antenna
  path_loss: {reference_loss: 68.5 dB, reference_distance: 1 km, exponent: 2}
  min_elevation: 25 deg
  handover: {margin: 3 dB, interruption: 100 ms}
  downlink_rate: 1 Mbit/s
stations:
  satellite:
    count: 288
    mobility: {model: orbit, altitude: 550 km, inclination: 53 deg, planes: 24, phasing: 1}
    server: {cores: 2, frequency: 5 GHz, capacitance: 1e-28, idle_power: 1 W}
    battery: {capacity: 1 Wh, initial: {uniform: [20%, 100%]}, restart: 10%}  # the server's share
    harvester:
      model: solar
      irradiance: 1361 W/m2
      area: 100 cm2
      efficiency: 30%
backhaul: {rate: 100 Mbit/s, latency: 5 ms}
devices:
  camera:
    count: 100
    cpu: {frequency: 200 MHz, capacitance: 1e-26}
    transmitter: {power: 23 dBm, efficiency: 40%, subcarriers: 1}
    tasks:
      name: picture
      arrivals: {model: poisson, rate: 1 /min}
      size: {uniform: [0.5 Mbit, 3 Mbit]}
      cycles: {uniform: [2e9, 6e9]}
      deadline: 40 s
      late: drop
      result: {size: 1 kbit}
