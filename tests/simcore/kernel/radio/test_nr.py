"""The 5G cell. Unless a test says otherwise: 51 resource blocks, DDDSU, and slots of 0.5 ms.

At the highest MCS, the first grant of one group carries 2,976 bits and a whole slot 36,896.
"""

import pytest
from support.build import column, near, run

import edgelark
from edgelark import Agent, Grant, Part
from edgelark.simcore.kernel.radio.nr.coding import _SMALL_SIZES, block_size
from edgelark.simulation import make_run

SLOT_S = 0.0005


def frames(*times_ms, size="100 B", **keys):
    times = [f"{time_ms} ms" for time_ms in times_ms]
    return {"arrivals": {"model": "list", "times": times}, "size": size} | keys


def nr(flow, snr_db=40, duration="1 s", device=None, station=None, **radio):
    """`snr_db` is that of 200 mW on ten resource blocks, whose noise is −103.44 dBm."""
    loss = {"reference_loss": f"{126.45 - snr_db} dB", "reference_distance": "1 m", "exponent": 0}
    return {
        "duration": duration,
        "agent": "offload",
        "radio": {"model": "nr", "path_loss": loss} | radio,
        "stations": {"s": {"server": {"frequency": "unlimited"}} | (station or {})},
        "devices": {"d": {"transmitter": {"power": "200 mW"}, "tasks": flow} | (device or {})},
    }


def delays_ms(scenario, agent=None):
    return [1e3 * latency_s for latency_s in column(run(scenario, agent), "latency_s")]


@pytest.mark.parametrize(
    ("mcs", "sizes"),
    [
        (0, [120, 640, 1608]),
        (5, [384, 2024, 4992]),
        (10, [704, 3496, 8968]),
        (17, [1352, 6784, 17424]),
        (28, [2976, 14600, 36896]),
    ],
)
def test_transport_blocks_are_those_of_ts_38_214(mcs, sizes):
    assert [block_size(mcs, 132 * blocks)[0] for blocks in (4, 20, 51)] == sizes


def test_the_table_of_small_blocks_has_its_93_sizes_in_order():
    assert len(_SMALL_SIZES) == 93
    assert sorted(set(_SMALL_SIZES)) == _SMALL_SIZES


@pytest.mark.parametrize(("size", "more_slots"), [("100 B", 0), ("4 kB", 1), ("30 kB", 7)])
@pytest.mark.parametrize(("slot", "first_ms"), [(0, 5), (1, 4.5), (2, 4), (3, 3.5), (4, 5.5)])
def test_a_frame_asks_in_the_s_slot_and_is_granted_the_u_slot_after_next(
    size, more_slots, slot, first_ms
):
    assert delays_ms(nr(frames(slot / 2, size=size))) == near([first_ms + 2.5 * more_slots])


def test_a_configured_grant_serves_the_first_uplink_slot_that_begins_after_the_arrival():
    assert delays_ms(nr(frames(2, 12.1), grant="configured")) == near([0.5, 2.9])


def test_under_fdd_the_grant_comes_three_slots_after_the_request():
    assert delays_ms(nr(frames(0, size="4 kB"), pattern="fdd")) == near([2.5])


def test_a_slot_is_a_millisecond_at_15_khz():
    assert delays_ms(nr(frames(0), spacing="15 kHz")) == near([10])


def test_one_block_carries_several_frames_of_a_queue():
    """Three fit the first grant, and the report gets the rest through in the next slot."""
    assert delays_ms(nr(frames(*[0] * 20))) == near([5] * 3 + [7.5] * 17)


def test_the_queues_order_fills_the_blocks():
    flow = frames(0, 0, 0, size="372 B", deadline={"sequence": ["1 s", "1 s", "0.5 s"]})
    sender = {"transmitter": {"power": "200 mW", "queue": "edf", "subcarriers": 1}}
    assert delays_ms(nr(flow, device=sender)) == near([5, 10, 7.5])


def test_a_device_draws_power_only_in_the_slots_in_which_it_sends():
    task = run(nr(frames(0, size="30 kB"))).tasks.iloc[0]
    assert task.energy_j == near(8 * SLOT_S * 0.2)
    assert [task.uplink_wait_s, task.uplink_s] == near([0.0045, 0.018])


def test_a_battery_that_runs_out_stops_the_upload():
    battery = {"battery": {"capacity": "0.25 mJ"}}  # for two and a half slots
    result = run(nr(frames(0, size="30 kB"), device=battery))
    assert column(result, "status") == ["unfinished"]
    assert column(result, "energy_j") == near([0.00025])


def test_an_idle_cell_has_no_events():
    simulation = edgelark.Simulation(nr(frames(0), duration="1e6 s"))
    simulation.run_until(1)
    assert simulation._run.world.clock.next_ns() > 1e15


def test_a_result_comes_down_in_the_next_downlink_slot_at_the_stations_cost():
    """It needs one group of 13, each of which has that share of the station's 13 W."""
    flow = frames(0, cycles=1, result={"size": "100 B"})
    result = run(nr(flow, station={"transmitter": {"power": "13 W"}}))
    assert column(result, "downlink_s") == near([SLOT_S])
    assert result.summary["energy"]["station_j"] == near(SLOT_S)


def test_a_downlink_rate_takes_the_place_of_the_slots():
    flow = frames(0, cycles=1, result={"size": "1 kbit"})
    assert column(run(nr(flow, downlink_rate="1 Mbit/s")), "downlink_s") == near([0.001])


def test_combining_decodes_what_no_single_transmission_would():
    """One group has −8.4 dB. Two transmissions make −5.4 dB, and MCS 0 needs −6.4."""
    weak = nr(frames(0, size="120 bit"), snr_db=-12.4)
    assert delays_ms(weak) == near([5 + 2.5])
    assert run(weak).summary["counts"]["uplink"] == {
        "blocks": 1,
        "first_failures": 1,
        "resends": 1,
        "mcs_0": 1,
    }


def test_a_block_that_harq_gives_up_is_sent_anew_after_50_slots():
    weak = nr(frames(0, size="120 bit"), -15.5, "60 ms", harq={"transmissions": 2})
    sent = run(weak).trace.table().to_pandas().query("kind in ('start', 'rate') and power_w > 0")
    assert (1e3 * sent.time_s).tolist() == near([4.5, 7, 32, 34.5, 59.5])


class ThirdTimeLucky:
    def efficiency(self, sinr):
        return 1.0

    def error(self, sinr, bits, attempt):
        return float(attempt < 3)


def test_a_users_error_model_decides_which_transmission_is_decoded():
    Estimating.latest = []
    assert delays_ms(nr(frames(0), link=ThirdTimeLucky), Estimating) == near([10])
    assert Estimating.latest == [near((0.01, 3 * SLOT_S * 0.2))]


@pytest.mark.parametrize("target", [0.02, 0.1, 0.3])
def test_the_outer_loop_holds_the_share_of_failures_at_its_target(target):
    fading = {"model": "rayleigh", "speed": "10 km/h"}
    busy = nr(frames(0, size="1 Gbit"), 20, "10 s", fading=fading, harq={"target": target})
    counts = edgelark.run(busy).summary["counts"]["uplink"]
    assert counts["first_failures"] / counts["blocks"] == pytest.approx(target, abs=0.006)


@pytest.mark.parametrize("scheduler", ["proportional_fair", "even"])
def test_equal_devices_share_the_cell_equally(scheduler):
    """Four megabits take 4e6 / 36,896 uplink slots, of which one comes each 2.5 ms."""
    four = nr(frames(0, size="1 Mbit"), device={"count": 4}, scheduler=scheduler)
    assert delays_ms(four) == pytest.approx([5 + 2.5 * 4e6 / 36896] * 4, rel=0.05)


def test_cells_on_one_band_slow_each_other():
    """At equal gains, each has a SINR of 0 dB where both send."""

    def two_cells(**radio):
        flow = frames(0, size="1 Mbit")
        scenario = nr(flow, 60, "5 s", {"count": 2}, {"count": 2}, **radio)
        return max(delays_ms(scenario, Apart))

    class Apart(Agent):
        def on_task(self, task, view):
            return Part(f"s-{task.id}", via=f"s-{task.id}")

    assert two_cells() == near(5 + 2.5 * 28)
    assert 5 < two_cells(interference="co_channel") / two_cells() < 8  # 5.55 over 0.74 to 1 bit


def test_an_agent_grants_each_uplink_slot_in_which_a_device_may_send():
    class TwoGroups(Agent):
        asked_s = []  # noqa: RUF012

        def on_task(self, task, view):
            return Part("serving")

        def on_link(self, link, view):
            self.asked_s.append(view.now_s)
            return {transfer: Grant([3, 7], 0.1) for transfer in link.transfers}

    result = run(nr(frames(0, size="2 kB"), scheduler="agent"), TwoGroups)  # 5,888 bits in a slot
    assert TwoGroups.asked_s == near([0.0045, 0.007, 0.0095])
    assert column(result, "latency_s") == near([0.01])
    assert column(result, "energy_j") == near([3 * SLOT_S * 0.1])


class Estimating(Agent):
    def on_task(self, task, view):
        estimate = view.estimate(task, Part("serving"))
        Estimating.latest.append((estimate.delay_s, estimate.energy_j))
        return Part("serving")


@pytest.mark.parametrize("radio", [{}, {"pattern": "fdd"}, {"grant": "configured"}])
@pytest.mark.parametrize("size", ["100 B", "4 kB", "30 kB"])
def test_estimates_know_the_frame_and_the_grant(radio, size):
    Estimating.latest = []
    tasks = run(nr(frames(0, 101.2, 202.1, size=size), **radio), Estimating).tasks
    assert [delay_s for delay_s, _ in Estimating.latest] == near(tasks.latency_s.tolist())
    assert [energy_j for _, energy_j in Estimating.latest] == near(tasks.energy_j.tolist())


@pytest.mark.parametrize("snr_db", [5, 15, 25])
def test_estimates_count_the_resends_under_fading(snr_db):
    Estimating.latest = []
    flow = {"arrivals": {"model": "periodic", "period": "201 ms"}, "size": "8 kB"}
    fading = {"model": "rayleigh", "speed": "30 km/h"}
    tasks = edgelark.run(nr(flow, snr_db, "40 s", fading=fading), Estimating).tasks
    delays_s, energies_j = zip(*Estimating.latest, strict=True)
    assert sum(delays_s) / len(tasks) == pytest.approx(tasks.latency_s.mean(), rel=0.15)
    assert sum(energies_j) / len(tasks) == pytest.approx(tasks.energy_j.mean(), rel=0.2)


def test_a_handover_takes_an_upload_to_the_next_cell():
    scenario = nr(frames(0, size="30 kB"), device={"position": ["1 m", "0 m"]})
    scenario["radio"]["path_loss"] |= {"exponent": 0.001}
    scenario["stations"] = {
        "near": {"position": ["0 m", "0 m"], "outages": [{"start": "10 ms", "duration": "1 s"}]},
        "far": {"position": ["1 km", "0 m"], "server": {"frequency": "1 GHz"}},
    }

    class ToFar(Agent):
        def on_task(self, task, view):
            return Part("far-0")

    # Three blocks are out by 10 ms. The new cell's request and first grant cost two more slots.
    assert delays_ms(scenario, ToFar) == near([22.5 + 2 * 2.5])


@pytest.mark.parametrize(
    ("radio", "message"),
    [
        ({"bandwidth": "21 MHz"}, "must be one of 5, 10, 15, 20"),
        ({"spacing": "120 kHz"}, "must be one of 15, 30, 60 kHz"),
        ({"pattern": "DDDD"}, "with both directions"),
        ({"noise": "-100 dBm"}, "must be a density"),
        ({"link": "cqi"}, "your own class with error"),
        ({"loss": "10%"}, "lost by their SINR"),
        ({"scheduler": "fcfs"}, "proportional_fair"),
        ({"downlink": {"model": "nr", "scheduler": "agent"}}, "Give proportional_fair or even"),
        ({"downlink": {"model": "nr", "pattern": "fdd"}}, "is the uplink's"),
    ],
)
def test_bad_keys_are_refused(radio, message):
    with pytest.raises(edgelark.InputError, match=message):
        edgelark.load(nr(frames(0), **radio))


def test_slots_of_the_scenario_and_direct_links_are_refused():
    with pytest.raises(edgelark.InputError, match="slots of its own"):
        edgelark.load(nr(frames(0)) | {"slot": "1 ms"})
    with pytest.raises(edgelark.InputError, match="needs a station"):
        edgelark.load(nr(frames(0)) | {"direct": {"model": "nr", "path_loss": "umi"}})


def test_a_stored_scenario_gives_the_same_run():
    flow = frames(0, 3, size="8 kB", cycles=1, result={"size": "8 kB"})
    down = {"model": "nr", "noise": "-165 dBm/Hz"}
    first = run(nr(flow, 15, fading="rayleigh", downlink=down))
    assert run(first.scenario).summary["fingerprint"] == first.summary["fingerprint"]


def test_a_fading_block_stays_a_slot_in_both_directions_when_the_spacing_is_overridden():
    down = {"model": "nr", "fading": {"model": "rician", "k_factor": 3}}
    loaded = edgelark.load(nr(frames(0), fading="rayleigh", downlink=down))
    wider = edgelark.load(loaded, {"radio.spacing": "15 kHz"})
    for radio, slot_s in ((loaded.radio, SLOT_S), (wider.radio, 2 * SLOT_S)):
        assert radio.fading.coherence_time == radio.downlink.fading.coherence_time == slot_s


def test_a_written_coherence_time_stays_when_the_spacing_is_overridden():
    loaded = edgelark.load(nr(frames(0), fading={"model": "rayleigh", "coherence_time": "0.5 ms"}))
    assert edgelark.load(loaded, {"radio.spacing": "15 kHz"}).radio.fading.coherence_time == SLOT_S


def test_small_frames_that_share_blocks_offer_only_their_bits():
    flow = {"arrivals": {"model": "poisson", "rate": "10000 /s"}, "size": "20 B"}
    (load,) = [
        each.load
        for each in make_run(edgelark.load(nr(flow))).demand().loads()
        if each.resource == "radio"
    ]
    assert load == pytest.approx(10_000 * 160 / (36_896 / 0.0025), rel=0.01)


def test_four_antennas_widen_a_weak_devices_grant_like_four_times_the_signal():
    flow = frames(0, size="20 kB")
    combined = delays_ms(nr(flow, 0, station={"antennas": 4}))
    assert combined == near(delays_ms(nr(flow, 6.0206)))
