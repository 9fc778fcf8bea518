# A thousand cars in a town, 250 to the square kilometre, and a station for each 40
duration: 10 s
area: [2 km, 2 km]
agent: greedy
radio: {model: shared, rate: 100 Mbit/s, downlink_rate: 100 Mbit/s}
stations:
  roadside: {count: 25, server: {cores: 4, frequency: 3 GHz}}
devices:
  car:
    count: 1000
    mobility: {model: random_waypoint, speed: 10 m/s}
    cpu: {frequency: 2 GHz, capacitance: 1e-29}
    transmitter: {power: 200 mW}
    tasks:
      arrivals: {model: poisson, rate: 2 /s}
      size: 200 kbit
      cycles: 2e8
      deadline: 500 ms
      late: drop
      result: {size: 20 kbit}
