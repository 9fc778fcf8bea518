"""Random valid scenarios that reach every model and option.

Each section of a scenario has a strategy of its own, so a new option is one more line in it.
Values are round, so that many things happen at the same instant.
"""

import copy

from hypothesis import strategies as st

from support import chaos
from support.build import DATA


def among(*options):
    return st.sampled_from(options)


def keys(required=None, **optional):
    """A mapping whose values are strategies or constants; keyword ones may be left out."""

    def drawn(values):
        return {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in values.items()}

    return st.fixed_dictionaries(drawn(required or {}), optional=drawn(optional))


def merged(*mappings):
    return st.tuples(*mappings).map(lambda parts: {k: v for p in parts for k, v in p.items()})


def varied(low, high):
    """One of two quantities, or any distribution made of them."""
    return among(
        *(low, high, low, high),
        {"uniform": [low, high]},
        {"exponential": high},
        {"normal": [high, low], "min": 0},
        {"lognormal": [low, 0.5]},
        {"gamma": [high, 2]},
        {"pareto": [low, 3]},
        {"weibull": [high, 1.5]},
        {"choice": [low, high], "weights": [3, 1]},
        {"choice": [low, high]},
        {"sequence": [high, low]},
    )


POSITIONS = among(
    "uniform",
    "grid",
    ["30 m", "40 m"],
    {"model": "disc", "radius": "50 m"},
    {"file": str(DATA / "sites.csv")},
)
RANKED = among("lcfs", "edf", "priority", "shortest", chaos.LongestFirst)
QUEUES = merged(
    keys({"order": "fcfs"}) | keys({"order": RANKED, "preemptive": st.booleans()}),
    keys() | keys({"waiting_places": among(0, 1, 3), "overflow": among("drop_new", "drop_oldest")}),
)
PROCESSORS = merged(
    keys({"frequency": among("1 GHz", "2 GHz"), "capacitance": among(1e-27, 1e-28, 0)})
    | keys({"frequency": among("1 GHz", "unlimited", {"uniform": ["1 GHz", "2 GHz"]})}).map(
        lambda cpu: cpu | {"capacitance": 0}
    ),
    among({}, {}, {"cores": 2}, {"cores": 3, "cores_per_part": 2}, {"cores": "unlimited"}),
    keys(
        min_frequency="100 MHz",
        idle_power=among("10 mW", "250 mW"),
        queue=st.one_of(QUEUES, st.just("processor_sharing")),
    ),
)


class Drifting:
    coherence_time_s = 0.1

    def series(self, rng):
        gain = 1.0
        while True:
            yield (gain := gain / 2 + rng.random())


FADINGS = among(
    "none",
    {"model": "rayleigh", "coherence_time": "50 ms"},
    {"model": "rician", "coherence_time": "100 ms", "k_factor": 4},
    {"model": "rayleigh", "coherence_time": "50 ms", "correlation": 0.9},
    {
        "model": "rician",
        "coherence_time": "100 ms",
        "k_factor": 2,
        "speed": "0.2 m/s",
        "flat": True,
    },
    {"model": "rayleigh", "coherence_time": "100 ms", "flat": True},
    {"model": "rayleigh", "coherence_time": "50 ms", "delay_spread": "1 us"},
    {"model": "rayleigh", "coherence_time": "50 ms", "delay_spread": "1 us", "speed": "1 m/s"},
    chaos.OnOffFading,
    Drifting,
)


def with_carrier(radio):
    law, fading = radio["path_loss"], radio["fading"]
    is_used = law == "umi" or any(
        isinstance(part, dict) and key in part for part, key in ((law, "model"), (fading, "speed"))
    )
    return radio | {"carrier": "2 GHz"} if is_used else radio


def where_it_applies(radio):
    """Take out the scheduler and the pick that a radio would refuse."""
    radio, is_finite = dict(radio), radio["subcarriers"] != "unlimited"
    if radio.get("scheduler") in ("even", "proportional_fair") and not is_finite:
        del radio["scheduler"]
    if radio.get("scheduler") == "proportional_fair":
        _remove(radio, "access")
    picks = radio.get("scheduler") not in ("agent", "proportional_fair")
    if not (is_finite and "interference" in radio and picks):
        _remove(radio, "pick")
    return radio


OFDMA = keys(
    {
        "model": "ofdma",
        "subcarriers": among(2, 3, 8, "unlimited"),
        "subcarrier_bandwidth": "50 kHz",
        "noise": among("-174 dBm/Hz", "-80 dBm"),
        "path_loss": among(
            {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3},
            chaos.FreeSpace,
            "umi",
            {"model": "rma", "sight": "never"},
            {"model": "air_to_ground", "environment": "urban"},
        ),
        "fading": FADINGS,
    },
    scheduler=among("fcfs", "even", "proportional_fair", "agent"),
    pick=among("random", "lowest"),
    shadowing="6 dB",
    interference="co_channel",
    link=among(
        "cqi",
        "attenuated",
        {"model": "short_packet", "blocklength": 100, "error": 0.1},
        chaos.Erring,
    ),
    access=among("noma", {"model": "noma", "users": 3}, {"model": "noma", "cancel": False}),
).map(lambda radio: where_it_applies(with_carrier(radio)))
SHARED = merged(
    keys({"model": "shared", "rate": "1 Mbit/s"}),
    among(
        *({"sharing": s} for s in ("equal", "sqrt_battery", "serial", "aloha")),
        {"scheduler": "agent"},
    ),
)
FIXED = keys({"model": "fixed", "rate": among("1 Mbit/s", "unlimited")})
RADIOS = merged(
    OFDMA | SHARED | FIXED,
    keys(downlink_rate="500 kbit/s")
    | keys(downlink=keys({"rate": "500 kbit/s", "sharing": among("equal", "serial")})),
    keys(
        handover={"interruption": "150 ms"},
        loss=among(
            {"probability": "30%", "retries": 2},
            {"probability": "20%"},
            {"probability": "10%", "retries": 3, "backoff": {"uniform": ["0 s", "0.2 s"]}},
        ),
    ),
).filter(lambda r: not ("access" in r and r["subcarriers"] == "unlimited"))
MOBILITIES = among(
    {"model": "linear", "velocity": ["-40 m/s", {"uniform": ["-30 m/s", "30 m/s"]}]},
    {"model": "random_waypoint", "speed": "150 m/s", "pause": "100 ms", "update": "50 ms"},
    {"model": "steered", "max_speed": "150 m/s"},
)
# Three nodes that come, go and come back. It takes the place of a position.
TRACED = {
    "position": "uniform",
    "mobility": {
        "model": "file",
        "file": str(DATA / "gaps.csv"),
        "format": "csv",
        "present": "traced",
        "max_gap": "0.3 s",
    },
}
# So light that it draws about a watt, as the other loads do.
PROPULSION = {
    "model": "rotary_wing",
    "weight": "0.2 N",
    "disc_area": "10 cm2",
    "fuselage_drag": 0.01,
}
OUTAGES = among(
    [{"start": {"choice": ["0 s", "0.5 s", "1 s"]}, "duration": "500 ms"}],
    {"mean_up": "500 ms", "mean_down": "200 ms"},
)
ARRIVALS = merged(
    st.one_of(
        keys(
            {"model": "periodic", "period": among("100 ms", "250 ms")}, start=varied("0.1 s", "1 s")
        ),
        keys({"model": "poisson", "rate": among("3 /s", "8 /s", {"uniform": ["1 /s", "5 /s"]})}),
        keys({"model": "bernoulli", "slot": "100 ms", "probability": among(0.5, 1, 0)}),
        keys(
            {"model": "mmpp", "rates": ["12 /s", "0 /s"], "mean_stays": ["0.2 s", "0.3 s"]},
            first_state="listed",
        ),
        keys({"model": "list", "times": ["0 s", "0 s", "0.1 s", "1 s", "1 s", "2 s"]}),
        keys(
            {"model": "file", "file": str(DATA / "tasks.csv"), "time": {"column": "T", "unit": "s"}}
        ),
        keys({"model": among("on_demand", chaos.Bursts)}),
    ),
    among({}, {}, {}, {"limit": 4}),
)
# Not among the others, since a chain's arrivals depend on the agent.
CHAIN = {
    "name": "chain",
    "arrivals": {"model": "chain", "gap": {"choice": ["0 s", "10 ms"]}, "total": "900 kbit"},
    "size": "200 kbit",
    "cycles_per_bit": 500,
}
FLOWS = merged(
    keys({"arrivals": ARRIVALS, "size": st.one_of(varied("50 kbit", "200 kbit"), st.just(0))}),
    keys({"cycles": varied(1e8, 3e8)}) | keys(cycles_per_bit=1000),
    keys({"deadline": varied("100 ms", "500 ms"), "late": among("finish", "drop")}) | keys(),
    keys(
        priority={"choice": [1, 2, 3]},
        result=merged(
            among({"size": "50 kbit"}, {"ratio": "50%"}), keys({"to": among("device", "station")})
        ),
        download={"size": "20 kbit", "source": "cloud"},
    ),
    among(
        {}, {}, {"track_age": False}, {"max_age": "300 ms"}, {"age_weight": 3, "age_limit": "0.2 s"}
    ),
)
SOLAR = {"model": "solar", "area": "20 cm2", "efficiency": "50%"}
WEATHER = {"file": str(DATA / "sun.csv"), "format": "nsrdb", "offset": "149 s"}
MEASURED = {
    "file": str(DATA / "rates.csv"),
    "column": "kbit/s",
    "unit": "kbit/s",
    "offset": {"choice": ["0 s", "0.25 s"]},
}
INDOORS = {"file": str(DATA / "indoor.csv"), "format": "csv", "unit": "uW/cm2"}
HARVESTERS = merged(
    among(
        {"model": "constant", "power": "250 mW"},
        {"model": "constant", "power": "1 W"},
        SOLAR | {"irradiance": "300 W/m2"},
        SOLAR | {"weather": WEATHER},
        SOLAR | {"weather": INDOORS},
    ),
    keys() | keys({"slot": "100 ms", "probability": 0.5}, factor={"uniform": [0.5, 1.5]}),
) | st.just(chaos.Gusts)
RF = among({"model": "rf", "efficiency": "70%"}, {"model": "rf", "curve": "logistic"})
LOSSES = keys(charge_efficiency="50%", leakage=among("50 mW", "500 mW"))
BATTERY = merged(keys({"capacity": among("0.1 J", "0.5 J")}, initial=among("0%", "50%")), LOSSES)
UNLIMITED = merged(keys({"capacity": "unlimited"}, initial="0.25 J", restart="50 mJ"), LOSSES)
RESTARTS = keys(restart=among("20%", "100%"), min_off=among("0 s", "300 ms"))
OWN_ENERGY = merged(
    keys({"battery": merged(BATTERY, RESTARTS) | UNLIMITED})
    | keys({"battery": BATTERY, "grid_power": True})
    | keys(),
    keys({"harvester": HARVESTERS}) | keys(),
)
SUPPLIES = merged(OWN_ENERGY, keys(receiver={"power": "500 mW"}))
ANTENNAS = keys(antennas=among(2, {"choice": [1, 3]}), antenna_gain=among("6 dB", "-3 dB"))
STATIONS = keys(
    {"count": st.integers(1, 3), "position": POSITIONS},
    server=PROCESSORS,
    outages=OUTAGES,
    height={"uniform": ["10 m", "25 m"]},
    mobility=MOBILITIES,
    propulsion=among(PROPULSION),
)


@st.composite
def device_groups(draw, radio):
    flows = draw(st.lists(FLOWS, min_size=1, max_size=2))
    for name, flow in zip(("default", "extra"), flows, strict=False):
        flow["name"] = name
        if flow["arrivals"]["model"] == "file":
            flow["size"] = {"column": "kbit", "unit": "kbit"}
    flows += copy.deepcopy(draw(among([], [], [CHAIN])))  # a service may be added to it
    links = 1 if radio.get("sharing") == "aloha" else among(1, 2, 3, "unlimited")
    transmitter = keys(
        {"power": among("500 mW", "1 W"), "links": links, "queue": QUEUES},
        efficiency="50%",
        circuit_power="250 mW",
        loss={"choice": [0, 0.5]},
        **({"subcarriers": 2} if radio["model"] == "ofdma" else {}),
        **({"rate": MEASURED} if radio["model"] == "fixed" else {}),
    )
    group = keys(
        {"count": st.integers(1, 3), "position": POSITIONS, "cpu": PROCESSORS},
        mobility=MOBILITIES,
        propulsion=among(PROPULSION),
    )
    sending = keys({"transmitter": transmitter, "tasks": flows})
    return draw(merged(group, among({}, {}, {}, TRACED), sending, SUPPLIES))


def backhauls(station_count):
    nodes = [*(f"s-{index}" for index in range(station_count)), "cloud"]
    links = [
        {"between": [a, b], "latency": f"{10 * (j - i) ** 2} ms"}
        for i, a in enumerate(nodes)
        for j, b in enumerate(nodes)
        if i < j
    ]
    return keys(
        {"rate": among("1 Mbit/s", "unlimited")},
        latency="50 ms",
        links=links,
        lanes=among(2, "unlimited"),
    )


SPLIT = {"model": "fixed", "parts": [{"target": t, "share": "50%"} for t in ("local", "serving")]}
BUILT_IN = among(
    *("local", "offload", "cloud", "random", "greedy", "lyapunov", SPLIT),
    *("max-age-first", {"model": "age-threshold", "threshold": "200 ms"}),
)
CHAOS = st.just(chaos.Chaos)


@st.composite
def scenarios(draw, agents=CHAOS | BUILT_IN):
    radio, stations = draw(RADIOS), draw(merged(STATIONS, OWN_ENERGY))
    groups = device_groups(radio)
    required = {
        "duration": "2 s",
        "seed": st.integers(0, 999),
        "agent": CHAOS if radio.get("scheduler") == "agent" else agents,
        "radio": radio,
        "stations": {"s": stations},
        "cloud": PROCESSORS,
        "devices": keys({"a": groups}, b=groups),
    }
    objective = {"energy": 1, "miss": 2, "latency": 1, "age": 0.5, "station_energy": 0.25}
    backhaul = backhauls(stations["count"])
    scenario = draw(
        keys(
            required,
            warmup="500 ms",
            slot=among("30 ms", "100 ms"),
            decision_delay=among("7 ms", "100 ms"),
            objective=objective,
            candidates=among(1, "unlimited"),
            backhaul=backhaul,
        )
    )
    flows = [flow for group in scenario["devices"].values() for flow in group["tasks"]]
    if flows and stations.get("server") and draw(st.booleans()):
        scenario["services"] = {"count": 4, "size": draw(varied("50 kbit", "150 kbit"))}
        cache = {"capacity": "200 kbit", "policy": draw(among("lru", "fifo", "lfu", "agent"))}
        stations["server"] = stations["server"] | {"cache": cache}
        for flow in flows:
            flow["service"] = draw(among(1, {"zipf": 0.8}, {"uniform": [0, 3]}))
            flow["attributes"] = {"kind": {"choice": ["a", "b"], "weights": [3, 1]}}
    _divide_servers(draw, scenario)
    if "path_loss" in radio:
        for group in stations, scenario["devices"]["a"]:
            group |= draw(ANTENNAS)
    if radio["model"] == "ofdma" and draw(st.booleans()):
        stations["charger"] = {"power": draw(among("3 W", "1e7 W"))}
        scenario["devices"]["a"]["harvester"] = draw(RF)
    if scenario["agent"] is chaos.Chaos and draw(st.booleans()):
        for group in scenario["devices"].values():  # a file's columns would need Submit's size
            if all(flow["arrivals"]["model"] != "file" for flow in group["tasks"]):
                group["agent"] = draw(agents)
                break
    elif scenario["agent"] is not chaos.Chaos:
        _sizes_for_samplers(scenario)
        needed = ["target", "split"] if scenario["agent"] == SPLIT else ["target"]
        if (others := draw(among(None, None, [], ["power", "clock"], ["drop"]))) is not None:
            scenario["choices"] = needed + others
    return scenario


def _divide_servers(draw, scenario):
    for owner, key in (scenario["stations"]["s"], "server"), (scenario, "cloud"):
        way, server = draw(among(None, None, "device", "agent")), dict(owner.get(key) or {})
        if server and way == "device":
            owner[key] = server | {"queue": "device_sharing", "cores_per_part": 1}
        elif server and way == "agent" and scenario["agent"] is chaos.Chaos:
            _remove(server, "queue")
            owner[key] = server | {"scheduler": "agent", "frequency": "2 GHz"}


def remove_schedulers(scenario):
    servers = [group.get("server") or {} for group in scenario["stations"].values()]
    for each in (scenario["radio"], scenario["cloud"], *servers):
        _remove(each, "scheduler")


def still(scenario):
    """Take out all that chance or time would change. A new model of that kind belongs here too.

    Tasks come on demand, nothing cuts them short, and no battery runs out.
    """
    scenario = copy.deepcopy(scenario) | {"duration": "1000 s"}
    remove_schedulers(scenario)
    scenario["stations"].pop("sat", None)
    for radio in (
        scenario["radio"],
        scenario["radio"].get("downlink", {}),
        scenario.get("direct", {}),
    ):
        _remove(radio, "fading", "loss", "range", "min_elevation")
        if "link" in radio:  # one that neither loses a task nor leaves it waiting
            radio["link"] = {"model": "attenuated", "factor": 0.8, "min_sinr": "-300 dB"}
    for group in scenario["stations"].values():
        _remove(group, "mobility", "propulsion", "outages", "battery", "harvester", "grid_power")
    for group in scenario["devices"].values():
        _remove(group, "mobility", "propulsion", "harvester")
        _remove(group["transmitter"], "loss", "rate")
        if "battery" in group:
            group["battery"] = {"capacity": "1000 J"}
        for flow in group["tasks"]:
            _remove(flow, "late")
            if flow["arrivals"]["model"] == "file":
                flow["size"] = "50 kbit"
            flow["arrivals"] = {"model": "on_demand"}
    return scenario


def _remove(mapping, *names):
    for name in names:
        mapping.pop(name, None)


def _sizes_for_samplers(scenario):
    """A sampler's tasks have no row in a file to take their size from."""
    if "age" in str(scenario["agent"]):
        for group in scenario["devices"].values():
            if group["tasks"][0]["arrivals"]["model"] == "file":
                group["tasks"][0]["size"] = "50 kbit"
