scenario: pair.yaml
agents: [local, {train: ppo, steps: 64, seeds: 1, net_arch: [2]}]
seeds: 2
