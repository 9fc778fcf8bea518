# The accuracy that cameras buy with their power budget
scenario: edge-inference
seeds: 10
quick: {duration: 10 s, warmup: 2 s}
vary: {devices.camera.budget.power: [4 mW, 7 mW, 10 mW, 13 mW, 16 mW]}
metrics: [quality.mean, energy.device_j, money, cost]
trade_offs: [{x: energy.device_j, y: quality.mean}]
baseline: local
agents: [planner, lyapunov, greedy, local]
