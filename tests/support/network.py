"""Two stations and a cloud on a backhaul."""

from support.build import CPU, FIXED, cell, device

STAR = {"rate": "4 Mbit/s", "latency": "100 ms"}


def network(flow, backhaul=STAR, cpu=CPU, count=1):
    """s-0 serves; s-1 is far away. The cloud runs at 4 GHz, and the downlink at 2 Mbit/s."""
    group = device(flow, cpu=cpu, position=[0, 0], count=count)
    scenario = cell(FIXED | {"downlink_rate": "2 Mbit/s"}, d=group)
    scenario["stations"]["s"] |= {"count": 2, "position": "grid"}
    cloud = {"frequency": "4 GHz", "cores": "unlimited"}
    return scenario | {"cloud": cloud} | ({"backhaul": backhaul} if backhaul else {})
