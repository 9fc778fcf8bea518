# The middle one of three busy stations fails for ten seconds, and its neighbours take its load
#
# The values are plausible, not measured. Try --agent offload, which cannot steer clear.
duration: 40 s
area: [900 m, 300 m]
agent: greedy
radio: {model: shared, rate: 40 Mbit/s, handover: {interruption: 200 ms}}
stations:
  outer:
    count: 2
    position: [{sequence: [150 m, 750 m]}, 150 m]
    server: &server {cores: 2, frequency: 3 GHz}
  middle:
    position: [450 m, 150 m]
    server: *server
    outages: [{start: 15 s, duration: 10 s}]
backhaul: {rate: 1 Gbit/s, latency: 5 ms}
devices:
  camera:
    count: 45
    cpu: {frequency: 500 MHz, capacitance: 2e-27}
    transmitter: {power: 200 mW}
    tasks:
      arrivals: {model: poisson, rate: 2 /s}
      size: 400 kbit
      cycles: {uniform: [1e8, 2e8]}
      deadline: 250 ms
      late: drop
