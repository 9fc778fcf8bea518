# Fifty devices and five servers in slotted time, the set-up of Tang and Wong (2022)
#
# IEEE Transactions on Mobile Computing 21(6). The values are those of public copies of its
# environment code, and were not checked against the paper. Its learner is not included.
# A run is one episode from empty queues: 100 slots, and 10 more in which their tasks fall due.
duration: 11 s
slot: 100 ms
agent: random
choices: [target]   # a task runs whole, at a fixed clock
candidates: unlimited
radio: {model: fixed, rate: 14 Mbit/s}
stations:
  edge:
    count: 5
    server: {frequency: 41.8 GHz, queue: device_sharing}
devices:
  mobile:
    count: 50
    cpu: {frequency: 2.5 GHz}
    tasks:
      arrivals: {model: bernoulli, slot: 100 ms, probability: 0.3}
      size:
        choice: [
          2 Mbit, 2.1 Mbit, 2.2 Mbit, 2.3 Mbit, 2.4 Mbit, 2.5 Mbit, 2.6 Mbit, 2.7 Mbit,
          2.8 Mbit, 2.9 Mbit, 3 Mbit, 3.1 Mbit, 3.2 Mbit, 3.3 Mbit, 3.4 Mbit, 3.5 Mbit,
          3.6 Mbit, 3.7 Mbit, 3.8 Mbit, 3.9 Mbit, 4 Mbit, 4.1 Mbit, 4.2 Mbit, 4.3 Mbit,
          4.4 Mbit, 4.5 Mbit, 4.6 Mbit, 4.7 Mbit, 4.8 Mbit, 4.9 Mbit]
      cycles_per_bit: 297
      deadline: 1 s
      late: drop
