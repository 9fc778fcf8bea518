# Cars on a 3 km road hand over between six roadside stations that share one band
#
# The values are plausible, not measured. Try --set radio.handover.margin="0 dB".
duration: 40 s
agent: greedy
radio:
  model: ofdma
  subcarriers: 50
  subcarrier_bandwidth: 180 kHz
  noise: -165 dBm/Hz
  path_loss: {reference_loss: 128.1 dB, reference_distance: 1 km, exponent: 3.76, min_distance: 10 m}
  shadowing: 6 dB
  fading: {model: rayleigh, coherence_time: 10 ms}
  interference: co_channel
  handover: {margin: 3 dB, interruption: 50 ms}
  loss: {probability: 5%, retries: 2}
  downlink_rate: 20 Mbit/s
stations:
  roadside:
    count: 6
    position: [{sequence: [250 m, 750 m, 1250 m, 1750 m, 2250 m, 2750 m]}, 40 m]
    server: {cores: 2, frequency: 4 GHz, queue: edf}
backhaul: {rate: 1 Gbit/s, latency: 3 ms}
devices:
  eastbound: &car
    count: 15
    position: [{uniform: [0 m, 1800 m]}, 5 m]
    mobility: {model: linear, velocity: [{uniform: [20 m/s, 30 m/s]}, 0 m/s]}
    cpu: {frequency: 1 GHz, capacitance: 1e-27}
    transmitter: {power: 23 dBm, subcarriers: 10}
    tasks:
      name: perception
      arrivals: {model: periodic, period: 250 ms, start: {uniform: [0 s, 250 ms]}}
      size: {uniform: [200 kbit, 400 kbit]}
      cycles: 1.6e8
      deadline: 130 ms
      result: {size: 40 kbit}
  westbound:
    <<: *car
    position: [{uniform: [1200 m, 3000 m]}, 15 m]
    mobility: {model: linear, velocity: [{uniform: [-30 m/s, -20 m/s]}, 0 m/s]}
