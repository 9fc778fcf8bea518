"""A device that receives results."""


def receiving(sizes, **keys):
    flow = {
        "arrivals": {"model": "list", "times": ["0 s"] * len(sizes)},
        "result": {"size": {"sequence": sizes}},
    }
    return {
        "duration": "10 s",
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "unlimited", "downlink_rate": "1 Mbit/s"},
        "stations": {"s": {"server": {"frequency": "unlimited"}}},
        "devices": {"d": {"receiver": {"power": "2 W"}, "tasks": flow} | keys},
    }
