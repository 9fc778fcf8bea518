format: 1
scenario: pair.yaml
vary: {devices.phone.transmitter.power: [200 mW, 400 mW]}
agents: [local, offload]
seeds: 2
