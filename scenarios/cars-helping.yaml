# Small cars on a highway give work to stronger cars where no roadside unit is in reach
#
# The path loss is TR 37.885's. The other values are plausible, not measured.
# Try --agent offload, or --set direct.range="50 m".
duration: 40 s
agent: greedy
radio:
  model: ofdma
  subcarriers: 50
  subcarrier_bandwidth: 180 kHz
  noise: -165 dBm/Hz
  carrier: 5.9 GHz
  path_loss: v2v_highway
  fading: {model: rayleigh, coherence_time: 2 ms}
  range: 300 m
  downlink_rate: 20 Mbit/s
direct:
  model: ofdma
  subcarriers: 50
  subcarrier_bandwidth: 180 kHz
  noise: -165 dBm/Hz
  carrier: 5.9 GHz
  path_loss: v2v_highway
  fading: {model: rayleigh, coherence_time: 2 ms}
  range: 150 m
stations:
  roadside:
    count: 2
    position: [{sequence: [600 m, 2400 m]}, 30 m]
    server: {cores: 4, frequency: 4 GHz}
backhaul: {rate: 1 Gbit/s, latency: 3 ms}
devices:
  eastbound: &small
    count: 12
    position: [{uniform: [0 m, 1800 m]}, 5 m]
    mobility: &east {model: linear, velocity: [{uniform: [22 m/s, 33 m/s]}, 0 m/s]}
    cpu: {frequency: 1 GHz, capacitance: 1e-27}
    transmitter: &sidelink {power: 23 dBm, subcarriers: 20}
    tasks:
      name: perception
      arrivals: {model: periodic, period: 500 ms, start: {uniform: [0 s, 500 ms]}}
      size: {uniform: [400 kbit, 800 kbit]}
      cycles: {uniform: [1.5e8, 4.5e8]}
      deadline: 250 ms
      late: drop
      result: {size: 40 kbit}
  westbound:
    <<: *small
    position: [{uniform: [1200 m, 3000 m]}, 15 m]
    mobility: &west {model: linear, velocity: [{uniform: [-33 m/s, -22 m/s]}, 0 m/s]}
  strong_east: &strong
    count: 6
    serves: true
    position: [{uniform: [0 m, 1800 m]}, 5 m]
    mobility: *east
    cpu: {cores: 2, frequency: 3 GHz, capacitance: 2e-28}
    transmitter: *sidelink
  strong_west:
    <<: *strong
    position: [{uniform: [1200 m, 3000 m]}, 15 m]
    mobility: *west
