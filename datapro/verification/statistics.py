"""Whether a share has moved by more than sampling and ordinary drift explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

STEADY_TREND = 0.75  # by `trend`; it allows for a few steps back
_MOST_TRIALS = 300  # past this, drift and not sampling is what limits the test
_PRIOR_RUNS = 3  # the assumed drift weighs as much as this many observed runs


@dataclass(frozen=True)
class Strictness:
    """`alpha` is the chance of a false alarm that a test may spend; `effect` scales the least change that matters."""

    alpha: float
    effect: float

    def shared(self, budget: float) -> "Strictness":
        """The strictness of a test that gets this share of the error budget."""
        return replace(self, alpha=self.alpha * budget)


@dataclass(frozen=True)
class DriftPrior:
    """How steady one kind of share is expected to be, before there is any history to learn it from.

    `drift` is the variance of the share between runs, as a part of p(1-p): a baseline never weighs more than 1/drift
    rows. `mixing` is added to it as the share nears a half, since a mix of forms follows the content and a format
    does not. A small `pseudocount` says that a share of none or all tends to stay so. `effect` is the least change
    that matters. A value seen n times counts as n ** `damping` pieces of evidence.
    """

    drift: float
    mixing: float
    pseudocount: float
    effect: float
    damping: float


@dataclass(frozen=True)
class Fraction:
    """`part` of `whole` pieces of evidence. Neither need be a whole number."""

    part: float
    whole: float

    @property
    def share(self) -> float:
        return min(1.0, max(0.0, self.part / self.whole)) if self.whole else 0.0

    @property
    def rest(self) -> "Fraction":
        return Fraction(self.whole - self.part, self.whole)


def pooled(fractions: Sequence[Fraction]) -> Fraction:
    """All the runs as one. No run counts for more than `_MOST_TRIALS`, so that a large one cannot drown the rest."""
    weights = [min(fraction.whole, _MOST_TRIALS) for fraction in fractions]
    return Fraction(sum(f.share * weight for f, weight in zip(fractions, weights, strict=True)), sum(weights))


def has_risen(past: Sequence[Fraction], now: Fraction, prior: DriftPrior, strictness: Strictness) -> bool:
    """Whether a share is above that of every past run, by enough to matter, and too far above for chance."""
    past = [fraction for fraction in past if fraction.whole]
    if not past or now.share < pooled(past).share + prior.effect * strictness.effect:
        return False
    # A past run counts as far as its size vouches for it: one row in a one-row run is no precedent.
    if any(now.share <= one.share - (2 * one.whole < now.whole) / one.whole for one in past):
        return False
    return rise_probability(past, now, prior) < strictness.alpha


def rise_probability(past: Sequence[Fraction], now: Fraction, prior: DriftPrior) -> float:
    """The chance that a sound run shows a share at least this high."""
    baseline = pooled(past)
    weight = 1 / (1 / baseline.whole + _drift(past, baseline.share, prior))
    trials = max(1, min(round(now.whole), _MOST_TRIALS))
    hits, misses = weight * baseline.share + prior.pseudocount, weight * (1 - baseline.share) + prior.pseudocount
    return beta_binomial_tail(round(now.share * trials), trials, hits, misses)


def _drift(past: Sequence[Fraction], share: float, prior: DriftPrior) -> float:
    """The assumed drift, giving way to the variation between runs that sampling does not explain."""
    spread = share * (1 - share)
    assumed = prior.drift + prior.mixing * 4 * spread
    if len(past) < 2 or spread <= 0:
        return assumed
    runs = len(past)
    excess = sum((f.share - share) ** 2 / spread * runs / (runs - 1) - 1 / f.whole for f in past) / runs
    learned = (_PRIOR_RUNS * assumed + (runs - 1) * max(0.0, excess)) / (_PRIOR_RUNS + runs - 1)
    return max(learned, prior.drift)


def beta_binomial_tail(successes: int, trials: int, a: float, b: float) -> float:
    """P(X >= successes) for X binomial with a Beta(a, b) chance of success."""
    if successes <= 0:
        return 1.0
    lgamma = math.lgamma
    constant = lgamma(trials + 1) + lgamma(a + b) - lgamma(a) - lgamma(b) - lgamma(trials + a + b)
    terms = (
        lgamma(k + a) + lgamma(trials - k + b) - lgamma(k + 1) - lgamma(trials - k + 1)
        for k in range(successes, trials + 1)
    )
    return min(1.0, sum(math.exp(constant + term) for term in terms))


def trend(series: Sequence[float]) -> float:
    """Kendall's tau against time: 1 where each value is above all before it, and -1 where each is below."""
    steps = [(later > earlier) - (later < earlier) for earlier, later in combinations(series, 2)]
    return sum(steps) / len(steps) if steps else 0.0


def surprise(past: Sequence[float], now: float, *, usual_deviation: float) -> float:
    """The chance of a value this far to one side of past values, by Student's t with a prior on the deviation."""
    mean = sum(past) / len(past)
    freedom = _PRIOR_RUNS + len(past) - 1
    variance = (_PRIOR_RUNS * usual_deviation**2 + sum((value - mean) ** 2 for value in past)) / freedom
    t_squared = (now - mean) ** 2 / (variance * (1 + 1 / len(past)))
    # Wallace's approximation of t by the normal, which spares the import of SciPy.
    z = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t_squared / freedom))
    return math.erfc(z / math.sqrt(2)) / 2
