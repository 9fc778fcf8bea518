"""Named sources of chance: a draw depends on the seed, a name and a count, never on earlier use.

The generator is SplitMix64 (Steele, Lea and Flood, 2014). Its n-th output is a function of a key
and n alone, so a stream needs no state beyond a counter, and an output serves as a further key.
"""

import hashlib
import math
from typing import Final

import numpy as np
from mypy_extensions import i64, u64

from edgelark.simcore.generators import become, keyed

# Compiled, a u64 wraps by itself. The mask makes plain Python do the same.
_MASK: Final[u64] = 0xFFFFFFFFFFFFFFFF
_GAMMA: Final[u64] = 0x9E3779B97F4A7C15
_TAIL: Final = 0.02425


def key(seed: int, name: str) -> u64:
    """Return the key that stands for a seed and a name."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:8], "big")


def mixed(bits: u64) -> u64:
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
    return bits ^ (bits >> 31)


def bits(key: u64, count: i64) -> u64:
    """Return output number `count`, from 0, of SplitMix64 with the seed `key`."""
    return mixed((key + u64(count + 1) * _GAMMA) & _MASK)


def uniform(key: u64, count: i64) -> float:
    """Return a draw between 0 and 1, which is never either of them."""
    return (float(i64(bits(key, count) >> 12)) + 0.5) * 2.0**-52


def exponential(key: u64, count: i64) -> float:
    return -math.log(uniform(key, count))


def normal(key: u64, count: i64) -> float:
    return normal_quantile(uniform(key, count))


def normal_share(z: float) -> float:
    """Return the chance that a standard normal is below z."""
    return 0.5 * math.erfc(-z / math.sqrt(2.0))


def normal_quantile(p: float) -> float:
    """Invert `normal_share` by Acklam's rational functions, to a relative error of 1.2e-9."""
    if p < _TAIL:
        return _normal_tail(p)
    if p > 1.0 - _TAIL:
        return -_normal_tail(1.0 - p)
    q = p - 0.5
    r = q * q
    top = (-3.969683028665376e1 * r + 2.209460984245205e2) * r - 2.759285104469687e2
    top = ((top * r + 1.383577518672690e2) * r - 3.066479806614716e1) * r + 2.506628277459239
    bottom = (-5.447609879822406e1 * r + 1.615858368580409e2) * r - 1.556989798598866e2
    bottom = ((bottom * r + 6.680131188771972e1) * r - 1.328068155288572e1) * r + 1.0
    return top * q / bottom


def _normal_tail(p: float) -> float:
    q = math.sqrt(-2.0 * math.log(p if p > 1e-300 else 1e-300))
    top = (-7.784894002430293e-3 * q - 3.223964580411365e-1) * q - 2.400758277161838
    top = ((top * q - 2.549732539343734) * q + 4.374664141464968) * q + 2.938163982698783
    bottom = (7.784695709041462e-3 * q + 3.224671290700398e-1) * q + 2.445134137142996
    return top / ((bottom * q + 3.754408661907416) * q + 1.0)


def stream(seed: int, name: str) -> np.random.Generator:
    """Return a NumPy generator for `name` under `seed`, for agents and users' models."""
    digest = hashlib.sha256(f"{seed}/{name}".encode()).digest()
    return keyed(int.from_bytes(digest[:16], "big"))


def restart(rng: np.random.Generator, salt: u64) -> None:
    """Send one of those generators down another stream, for all who hold it."""
    become(rng, stream(salt, str(rng.integers(2**62))))
