"""Laws of chance: each turns a key and a count into a value."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import Any

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.randomness import normal_quantile, normal_share, uniform
from edgelark.simcore.state import Constant


class Law(Constant):
    def draw(self, key: u64, count: i64) -> float:
        raise NotImplementedError

    def draws(self, key: u64, count: i64) -> list[float]:
        return [self.draw(key, index) for index in range(count)]


class Certain(Law):
    def __init__(self, value: float) -> None:
        self.value = value

    def draw(self, key: u64, count: i64) -> float:
        return self.value


class InTurn(Law):
    """Its values in order, and then again."""

    def __init__(self, values: Iterable[float]) -> None:
        self.values = vec[float](values)

    def draw(self, key: u64, count: i64) -> float:
        return self.values[count % len(self.values)]


class Choice(InTurn):
    def draw(self, key: u64, count: i64) -> float:
        return self.values[i64(uniform(key, count) * float(len(self.values)))]


class Weighted(Law):
    """Each value has a chance in proportion to its weight."""

    def __init__(self, values: Iterable[float], weights: Iterable[float]) -> None:
        self.values = vec[float](values)
        self.sums = vec[float](accumulate(weights))

    def draw(self, key: u64, count: i64) -> float:
        low: i64 = 0
        high: i64 = len(self.sums) - 1
        mark = uniform(key, count) * self.sums[high]
        while low < high:
            middle = (low + high) >> 1
            if self.sums[middle] > mark:
                high = middle
            else:
                low = middle + 1
        return self.values[low]


class Salted(Law):
    """Another law, on a stream of its own."""

    def __init__(self, law: Law, salt: u64) -> None:
        self.law = law
        self.salt = salt

    def draw(self, key: u64, count: i64) -> float:
        return self.law.draw(key ^ self.salt, count)


class Continuous(Law):
    """Inverts its distribution function between two bounds.

    That has the same law as drawing again until a value lies between them, and takes one draw.
    With `whole`, the value is rounded to the nearest whole number.
    """

    def __init__(self, first: float, second: float, low: float, high: float, whole: bool) -> None:
        self.first, self.second = first, second
        self.low, self.high, self.whole = low, high, whole
        margin = 0.5 if whole else 0.0
        self.below = self.share(low - margin)
        self.within = self.share(high + margin) - self.below

    def share(self, value: float) -> float:
        """Return the chance of a draw below a value, were there no bounds."""
        raise NotImplementedError

    def quantile(self, share: float) -> float:
        raise NotImplementedError

    def draw(self, key: u64, count: i64) -> float:
        value = self.quantile(min(self.below + self.within * uniform(key, count), 1.0 - 2.0**-53))
        if self.whole and value < 2.0**52:
            value = float(math.floor(value + 0.5))
        return self.low if value < self.low else self.high if value > self.high else value


class Uniform(Continuous):
    """From `first` to `second`."""

    def share(self, value: float) -> float:
        return min(max((value - self.first) / (self.second - self.first), 0.0), 1.0)

    def quantile(self, share: float) -> float:
        return self.first + share * (self.second - self.first)


class Exponential(Continuous):
    """With the mean `first`."""

    def share(self, value: float) -> float:
        return -math.expm1(-value / self.first) if value > 0.0 else 0.0

    def quantile(self, share: float) -> float:
        return -self.first * math.log(1.0 - share)


class Normal(Continuous):
    """With the mean `first` and the deviation `second`."""

    def share(self, value: float) -> float:
        return normal_share((value - self.first) / self.second)

    def quantile(self, share: float) -> float:
        return self.first + self.second * normal_quantile(share)


class LogNormal(Continuous):
    """With the median `first`, and `second` as the deviation of its logarithm."""

    def share(self, value: float) -> float:
        return normal_share(math.log(value / self.first) / self.second) if value > 0.0 else 0.0

    def quantile(self, share: float) -> float:
        return self.first * math.exp(min(self.second * normal_quantile(share), 700.0))


class Gamma(Continuous):
    """With the mean `first` and the shape `second`."""

    def share(self, value: float) -> float:
        return gamma_share(self.second, value / self.first * self.second)

    def quantile(self, share: float) -> float:
        unscaled: float = _special().gammaincinv(self.second, share)
        return self.first / self.second * unscaled


class Pareto(Continuous):
    """With the least value `first` and the shape `second`."""

    def share(self, value: float) -> float:
        return 1.0 - math.pow(self.first / value, self.second) if value > self.first else 0.0

    def quantile(self, share: float) -> float:
        return self.first * capped_power(1.0 - share, -1.0 / self.second)


class Weibull(Continuous):
    """With the scale `first` and the shape `second`."""

    def share(self, value: float) -> float:
        return -math.expm1(-capped_power(value / self.first, self.second))

    def quantile(self, share: float) -> float:
        return self.first * capped_power(-math.log(1.0 - share), 1.0 / self.second)


def capped_power(base: float, exponent: float) -> float:
    """Return a power that never overflows, and 0 for a base that is not above 0."""
    return math.exp(min(math.log(base) * exponent, 700.0)) if base > 0.0 else 0.0


def gamma_share(shape: float, value: float) -> float:
    """Return the chance that a gamma variable of scale 1 is below a value."""
    return float(_special().gammainc(shape, max(value, 0.0)))


@cache
def _special() -> Any:
    """Return SciPy's special functions of single numbers. Few runs need them, or their import."""
    from scipy.special import cython_special

    return cython_special
