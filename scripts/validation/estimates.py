"""Means, shares and the error between two of them, each with its 95% interval."""

import math
import statistics
from dataclasses import dataclass

Z = statistics.NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def text(self, number: str) -> str:
        return f"{self.value:{number}} ({self.low:{number}} to {self.high:{number}})"


def student_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t by its series in 1/freedom; within 1% from 2 degrees up."""
    return Z + 2.372 / freedom + 2.822 / freedom**2 + 2.556 / freedom**3 + 1.590 / freedom**4


def mean_of(sample: list[float]) -> Estimate:
    mean = statistics.fmean(sample)
    margin = student_quantile(len(sample) - 1) * statistics.stdev(sample) / math.sqrt(len(sample))
    return Estimate(mean, mean - margin, mean + margin)


def share_of(sample: list[float]) -> Estimate:
    """Wilson's interval for a sample of zeros and ones, which keeps a width when all agree."""
    count, ones = len(sample), sum(sample)
    centre = ones + Z**2 / 2
    margin = Z * math.sqrt(ones * (count - ones) / count + Z**2 / 4)
    total = count + Z**2
    return Estimate(ones / count, max(0, centre - margin) / total, (centre + margin) / total)


def difference(one: Estimate, other: Estimate) -> Estimate:
    """one - other, for independent estimates whose intervals may be lopsided."""
    value = one.value - other.value
    below = math.hypot(one.value - one.low, other.high - other.value)
    above = math.hypot(one.high - one.value, other.value - other.low)
    return Estimate(value, value - below, value + above)


def relative_error(one: Estimate, other: Estimate) -> Estimate:
    """one / other - 1, for estimates whose intervals lie above zero."""
    logs = [Estimate(*map(math.log, (each.value, each.low, each.high))) for each in (one, other)]
    gap = difference(*logs)
    return Estimate(*map(math.expm1, (gap.value, gap.low, gap.high)))
