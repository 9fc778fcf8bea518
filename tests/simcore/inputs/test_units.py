import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgelark.simcore.inputs import units as u
from edgelark.simcore.inputs.units import format_quantity, parse_quantity, to_si

DIMENSIONS = [value for value in vars(u).values() if isinstance(value, u.Dimension)]
seeded = settings(derandomize=True, deadline=None, max_examples=300)


@pytest.mark.parametrize(
    ("dimension", "si", "spellings"),
    [
        (u.TIME, 0.1, ["100 ms", "100ms", "0,1 s", ".1 S", "1e5 µs", "100 000 us", "0,100 s"]),
        (u.TIME, 5400, ["1.5 h", "1,5 hours", "90 min", "5 400 s", "5,400.0 s", "5.400,0 s"]),
        (u.TIME, 0.0041, ["4.1 ms"]),  # 4.1 * 1e-3 is one step off
        (u.TIME, 0, [0, 0.0, "0", "0 d"]),
        (u.FREQUENCY, 2e7, ["20 MHz", "20 mhz", "20 MHZ", "20,000,000 Hz", "20\u00a0MHz"]),
        (u.POWER, 0.1, ["100 mW", "100 mw", "20 dBm", "−10 dBW", "20 DBM"]),
        (u.NOISE_DENSITY, 1e-20, ["-170 dBm/Hz", "1e-20 W / Hz"]),
        (u.ENERGY, 7200, ["2 Wh", "2000 mWh", "7.2 KJ"]),
        (u.DATA, 8000, ["8 kb", "8 Kb", "8 Kbit", "1 KB", "1 kB", "1000 bytes", "0.008 mbit"]),
        (u.DATA_RATE, 8e6, ["8 Mbps", "8 mbps", "1 MB/s", "1 MBps", "8000 Kbps", "8 Mbit/s"]),
        (u.EVENT_RATE, 5, ["5 /s", "5/s", "5 1/s", "300 /min", "5 Hz", "5 per second"]),
        (u.EVENT_RATE, 51, ["51/s"]),
        (u.LENGTH, 1500, ["1.5 km", "1.500 km"]),
        (u.AREA, 0.00342, ["34.2 cm2", "34.2 cm²", "34.2 cm^2"]),
        (u.IRRADIANCE, 300, ["300 W/m²", "30 mW/cm2"]),
        (u.SPEED, 10, ["36 km/h", "10 m/s"]),
        (u.DECIBEL, 8, ["8 dB"]),
        (u.RATIO, 0.5, [0.5, "50%", "50 %", np.float32(0.5)]),
        (u.CYCLES, 2.4e8, [2.4e8, "2.4e8", "240 Mcycles", np.int64(240_000_000)]),
    ],
)
def test_every_spelling_gives_the_exact_si_value(dimension, si, spellings):
    assert [parse_quantity(text, dimension) for text in spellings] == [si] * len(spellings)


@pytest.mark.parametrize(
    ("value", "dimension", "words"),
    [
        (5, u.TIME, "no unit"),
        ("8", u.DECIBEL, "no unit"),
        ("1,500 s", u.TIME, "Write 1500 or 1.5"),
        ("2 mb", u.DATA, "bits or bytes"),
        ("2 mib", u.DATA, "bits or bytes"),
        ("2 MBPS", u.DATA_RATE, "bits or bytes"),
        ("200 MW", u.POWER, "milli"),
        ("5 mHz", u.FREQUENCY, "milli"),
        ("2000 mAh", u.ENERGY, "needs a voltage"),
        ("3 parsec", u.LENGTH, "unknown unit"),
        ("10³ s", u.TIME, "unknown unit"),
        ("1.2.3 s", u.TIME, "not a number"),
        ("ms", u.TIME, "not a time"),
        ("1e999 s", u.TIME, "out of range"),
        ("9999 dBm", u.POWER, "out of range"),
        pytest.param(10**400, u.NUMBER, "out of range", id="huge"),
        (True, u.NUMBER, "is true"),
        (np.True_, u.NUMBER, "is true"),
        (math.nan, u.NUMBER, "finite"),
        (math.inf, u.NUMBER, "finite"),
        (None, u.TIME, "is empty"),
        ([1], u.TIME, "is a list"),
    ],
)
def test_a_refusal_names_its_cause(value, dimension, words):
    with pytest.raises(ValueError, match=words):
        parse_quantity(value, dimension)


def test_a_wrong_dimension_is_named_with_the_units_that_fit():
    with pytest.raises(ValueError) as error:
        parse_quantity("20 mW", u.FREQUENCY)
    assert str(error.value) == (
        'is "20 mW", a power. Give a frequency, such as "20 MHz" (Hz, kHz, MHz, GHz).'
    )


def test_to_si_converts_numbers_and_arrays():
    assert to_si(100, "ms", u.TIME) == 0.1
    assert to_si(3.0, "", u.CYCLES) == 3
    assert to_si(np.array([1, 2]), "kB", u.DATA).tolist() == [8000, 16000]
    assert to_si(np.array([0.0, 30.0]), "dBm", u.POWER) == pytest.approx([1e-3, 1])
    with pytest.raises(ValueError, match='is "mW", a power'):
        to_si(1.0, "mW", u.DATA)


@pytest.mark.parametrize(
    ("dimension", "texts"),
    [
        (u.TIME, ["100 ms", "20 min", "90 s", "0 s", "2 d", "1139.83 s"]),
        (u.POWER, ["23 dBm", "100 mW", "1 W"]),
        (u.NOISE_DENSITY, ["-174 dBm/Hz"]),
        (u.DATA, ["1.5 Mbit", "80 kbit"]),
        (u.EVENT_RATE, ["0.5 /s", "1 /min"]),
        (u.RATIO, ["50%", 1 / 3]),
        (u.NUMBER, [1e-27]),
    ],
)
def test_tidy_quantities_are_written_as_they_were_read(dimension, texts):
    assert [format_quantity(parse_quantity(text, dimension), dimension) for text in texts] == texts


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(DIMENSIONS))
def test_any_value_survives_being_written_and_read(value, dimension):
    assert parse_quantity(format_quantity(value, dimension), dimension) == value


@seeded
@given(st.text("0123456789.,e-+ _/%smMWdBk²", max_size=12), st.sampled_from(DIMENSIONS))
def test_any_text_gives_a_finite_number_or_a_sentence(text, dimension):
    try:
        assert math.isfinite(parse_quantity(text, dimension))
    except ValueError as error:
        assert str(error).startswith('is "') and str(error).endswith(".")
