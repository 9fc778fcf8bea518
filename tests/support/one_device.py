"""One device and one server, at 1 Mbit/s and 1 GHz."""


def flow(*times_s, **keys):
    return {"arrivals": {"model": "list", "times": [f"{t} s" for t in times_s]}, **keys}


def cell(device, server=None, **keys):
    return {
        "duration": "20 s",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"s": {"server": {"frequency": "1 GHz", **(server or {})}}},
        "devices": {"d": device},
        **keys,
    }
