# Energy, misses and age against the number of cameras on the campus, for five policies
scenario: campus
set: {duration: 20 s}
vary:
  devices.camera.count: [10, 20, 40, 80]
agents: [local, offload, cloud, greedy, lyapunov]
baseline: local
seeds: 5
