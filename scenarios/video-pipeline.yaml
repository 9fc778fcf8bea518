# Sixteen cameras classify frames with AlexNet, split between camera, edge and cloud: a task graph
#
# Motion triggers a frame, which is decoded and acted on at the camera. The four blocks between
# have AlexNet's multiply-adds, at one a cycle, and its tensors at 8 bits. No one place will do:
# a camera alone takes 367 ms, the raw frames are 1.3 times what the radio carries, and the edge is
# offered 1.1 times what it can do. Clocks and rates are plausible, not measured.
duration: 20 s
agent: best-cut
objective: {energy: 1, miss: 1}
radio: {model: shared, rate: 30 Mbit/s, downlink_rate: unlimited}
stations:
  edge:
    server: {frequency: 20 GHz}
cloud: {frequency: 50 GHz}
backhaul: {rate: 5 Mbit/s, latency: 40 ms}
devices:
  camera:
    count: 16
    cpu: {frequency: 2 GHz, capacitance: 1e-28}
    transmitter: {power: 500 mW}
    tasks:
      arrivals: {model: poisson, rate: 2 /s}
      deadline: 300 ms
      subtasks:
        decode: {cycles: {uniform: [1e7, 2.6e7]}, at: local}
        conv1: {cycles: 70.3e6, after: {decode: 1204 kbit}}
        conv2: {cycles: 223.9e6, after: {conv1: 373 kbit}}
        conv3-5: {cycles: 361.3e6, after: {conv2: 260 kbit}}
        classify: {cycles: 58.6e6, after: {conv3-5: 74 kbit}}
        act: {cycles: 2e6, after: {classify: 8 kbit}, at: local}
