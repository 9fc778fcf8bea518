# A drone collects fresh pictures from cameras in a town; try --agent hover and --agent tour
#
# The values are plausible, not measured. A camera below the drone sends a picture in about a
# second, and one 500 m away needs half a minute. Each takes the next a second after that.
duration: 15 min
warmup: 2 min
area: [1200 m, 1200 m]
agent: chase-age
objective: {energy: 0, miss: 0, age: 1, station_energy: 0.5}
radio:
  model: ofdma
  carrier: 2 GHz
  subcarriers: 10
  subcarrier_bandwidth: 180 kHz
  noise: -167 dBm/Hz
  path_loss: {model: air_to_ground, environment: urban}
stations:
  drone:
    position: [600 m, 600 m]
    height: 100 m
    mobility: {model: steered, max_speed: 25 m/s, update: 500 ms}
    propulsion: rotary_wing
    server: {frequency: 2 GHz}
devices:
  camera:
    count: 10
    transmitter: {power: -10 dBm, subcarriers: 1, max_subcarriers: 1}   # a channel for each camera
    tasks:
      arrivals: {model: chain, gap: 1 s}
      size: 2 Mbit
      cycles: 1e8
      result: {to: station}
