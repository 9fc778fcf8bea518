# The planner against the simple agents, on bundled scenarios: with all their choices, and at equal ones
seeds: 5
metrics: [cost, energy.device_j, deadline_miss_rate]
baseline: greedy
agents:
  greedy: greedy
  lyapunov: lyapunov
  planner: planner
cases:
  as bundled: {}
  target only: {choices: [target]}
quick: {duration: 6 s, warmup: 0 s}
parts:
  minimal: {scenario: minimal}
  congested-edge: {scenario: congested-edge}
  campus: {scenario: campus}
  road: {scenario: road}
  factory-hall: {scenario: factory-hall}
  station-failure: {scenario: station-failure}
  harvest-control: {scenario: harvest-control}
  service-caching: {scenario: service-caching}
  video-pipeline: {scenario: video-pipeline}
