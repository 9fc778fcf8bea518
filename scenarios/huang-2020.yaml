# DROO against the enumerated optimum, and against all devices computing or offloading
description: A negative gain on the optimum is the share of its weighted rate that an agent misses.
scenario: powered-frames
seeds: 5
quick: {duration: 20 s, warmup: 10 s}
metrics: [custom.mean_rate_bps]
baseline: optimum
agents:
  optimum: best-modes
  droo: droo
  droo with exploration: {model: droo, explore: 1}
  all local: {model: best-modes, among: local}
  all offload: {model: best-modes, among: offload}
