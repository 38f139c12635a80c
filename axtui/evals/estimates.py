"""Estimators and their 95% intervals. Each assumes that the attempts are independent."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile
from statistics import NormalDist

Interval = tuple[float, float]

ALPHA = 0.05
FEWEST_TO_TELL = 6
"""Five pairs that all point one way are as likely as 1 in 16, which is more than ALPHA."""
FEWEST_FOR_P95 = 20

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


def wilson(rate: float, trials: float) -> Interval:
    weight = _Z**2 / trials
    centre = (rate + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return 0.0 if rate == 0 else centre - reach, 1.0 if rate == 1 else centre + reach


def pass_at_k(attempts: int, successes: int, k: int) -> float:
    """The share of the ways to choose k attempts that hold a success."""
    return 1 - pass_hat_k(attempts, attempts - successes, k)


def pass_hat_k(attempts: int, successes: int, k: int) -> float:
    """The share of the ways to choose k attempts that hold nothing but successes."""
    return math.comb(successes, k) / math.comb(attempts, k)


def p95(values: Sequence[int]) -> int | None:
    """By nearest rank."""
    return sorted(values)[math.ceil(95 * len(values) / 100) - 1] if len(values) >= FEWEST_FOR_P95 else None


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value. On the pairs that differ in success, this is McNemar's test."""
    return min(1.0, 2 * next(islice(_fair_coin_tails(wins + losses), min(wins, losses), None)))


def difference_interval(wins: int, losses: int, pairs: int) -> Interval:
    """Bonett and Price's interval for the difference of two paired rates."""
    up, down = (wins + 1) / (pairs + 2), (losses + 1) / (pairs + 2)
    reach = _Z * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return max(-1.0, up - down - reach), min(1.0, up - down + reach)


def median_interval(values: Sequence[float]) -> Interval | None:
    """Two of the values that enclose the median, whatever their distribution. None if there are too few."""
    rank = sum(1 for _ in takewhile(lambda tail: tail <= ALPHA / 2, _fair_coin_tails(len(values))))
    ordered = sorted(values)
    return (ordered[rank - 1], ordered[-rank]) if rank else None


def _fair_coin_tails(tosses: int) -> Iterator[float]:
    """The chance of at most 0, 1, 2... heads. In logarithms, because the counts outgrow a float."""
    whole = math.lgamma(tosses + 1) - tosses * math.log(2)
    return accumulate(
        math.exp(whole - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)) for heads in range(tosses + 1)
    )
