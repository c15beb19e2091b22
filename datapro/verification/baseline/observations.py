"""One field in one run, summed up: all that is kept of it, and all that a check needs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from datapro.patterns.features import Features, cell_features, value_features
from datapro.patterns.kinds import NUMBER_KINDS
from datapro.patterns.prototype import Prototype
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.quantities import Quantity, read_quantity
from datapro.records import single_values
from datapro.verification.baseline.features import FEATURES
from datapro.verification.statistics import Fraction, pooled
from datapro.verification.table.column import SAMPLE_ROWS, Column, systematic_sample
from datapro.verification.table.hashing import text_keys
from datapro.wording import percent

_MOST_OPTIONS = 48  # kept for each feature; rarer ones are only counted together
_QUANTILES = (0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0)


class Support(NamedTuple):
    """The values that have an option: in rows, as evidence (repeats count for less), and as distinct values."""

    rows: int = 0
    evidence: float = 0.0
    distinct: int = 0


@dataclass(frozen=True)
class Tally:
    """One aspect: the values that show it, each option's support, and the evidence of options too rare to keep."""

    whole: Support
    options: Mapping[str, Support]
    dropped: float = 0.0

    def fraction(self, option: str) -> Fraction:
        return Fraction(self.options.get(option, Support()).evidence, self.whole.evidence)

    def trimmed(self) -> "Tally":
        ranked = sorted(self.options.items(), key=lambda pair: (-pair[1].evidence, pair[0]))
        dropped = sum(support.evidence for _, support in ranked[_MOST_OPTIONS:])
        return Tally(self.whole, dict(ranked[:_MOST_OPTIONS]), round(self.dropped + dropped, 2))


class Sizes(NamedTuple):
    """The base-10 logarithms of a run's non-zero numbers, at fixed quantiles."""

    least: float
    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float
    most: float


@dataclass(frozen=True)
class Observation:
    """`commonest` is the number of rows that the most frequent value fills, and `dashes` that of blanks with a dash.

    `latest` is the latest date.
    """

    rows: int
    filled: int
    distinct: int
    commonest: int
    tallies: Mapping[str, Tally]
    sizes: Sizes | None = None
    latest: str | None = None
    dashes: int = 0

    @property
    def blank(self) -> Fraction:
        return Fraction(self.rows - self.filled, self.rows)

    def to_dict(self) -> dict[str, Any]:
        body: dict[str, Any] = {name: getattr(self, name) for name in ("rows", "filled", "distinct", "commonest")}
        body["aspects"] = {
            feature: {
                "of": _spelled(tally.whole),
                "options": {option: _spelled(support) for option, support in tally.options.items()},
                **({"dropped": tally.dropped} if tally.dropped else {}),
            }
            for feature, tally in self.tallies.items()
        }
        body |= {"sizes": self.sizes and list(self.sizes), "latest": self.latest}
        return body | {"dashes": self.dashes} if self.dashes else body

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Observation":
        tallies = {
            feature: Tally(
                _read(tally["of"]),
                {option: _read(support) for option, support in tally["options"].items()},
                float(tally.get("dropped", 0)),
            )
            for feature, tally in body["aspects"].items()
        }
        rows, filled, distinct, commonest = (int(body[name]) for name in ("rows", "filled", "distinct", "commonest"))
        latest = body["latest"] and "{:04}-{:02}-{:02}".format(*map(int, body["latest"].split("-")))
        sizes = Sizes(*map(float, body["sizes"])) if body["sizes"] else None
        return cls(rows, filled, distinct, commonest, tallies, sizes, latest, int(body.get("dashes", 0)))


@dataclass(frozen=True, eq=False)
class Reading:
    """A column seen through a field's prototype. Unlike its observation, it still has the values."""

    column: Column
    prototype: Prototype

    @cached_property
    def values(self) -> Mapping[str, int]:
        return sampled_values(self.column.sample)

    @cached_property
    def features(self) -> list[tuple[str, int, Features]]:
        """Each sampled cell and single value, with its count and features."""
        cells = [(text, count, cell_features(self.prototype, text)) for text, count in self.column.sample.items()]
        return cells + [(text, count, value_features(self.prototype, text)) for text, count in self.values.items()]

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        # Most values agree in most features, so they are counted by their options first.
        by_count: defaultdict[int, list[Features]] = defaultdict(list)
        for _, count, features in self.features:
            by_count[count].append(features)
        alike = {
            (feature_options, count): distinct
            for count, group in by_count.items()
            for feature_options, distinct in Counter(chain.from_iterable(map(dict.items, group))).items()
        }
        sums: defaultdict[str, defaultdict[str | None, list[float]]] = defaultdict(lambda: defaultdict(lambda: [0] * 3))
        for ((feature, options), count), distinct in alike.items():
            evidence = count ** FEATURES[feature].prior.damping * distinct
            for option in (None, *options):
                total = sums[feature][option]
                total[0] += count * distinct
                total[1] += evidence
                total[2] += distinct
        tallies = {}
        for feature in filter(sums.__contains__, FEATURES):
            supports = {option: Support(int(a), round(b, 2), int(c)) for option, (a, b, c) in sums[feature].items()}
            tallies[feature] = Tally(supports[None], {key: value for key, value in supports.items() if key is not None})
        return tallies

    @cached_property
    def quantities(self) -> list[tuple[str, int, Quantity]]:
        """The sampled numbers that have an order of magnitude."""
        if self.prototype.kind not in NUMBER_KINDS:
            return []
        read = ((text, count, read_quantity(text)) for text, count in self.values.items())
        return [(text, count, quantity) for text, count, quantity in read if quantity and 0 < quantity.size < math.inf]

    @cached_property
    def observation(self) -> Observation:
        column = self.column
        tallies = {feature: tally.trimmed() for feature, tally in self.tallies.items()}
        days = filter(None, map(day_of, self.values)) if self.prototype.kind == "date" else ()
        counts = column.rows, column.filled, len(column.keys), column.commonest[1]
        return Observation(*counts, tallies, self._sizes(), max(days, default=None), column.dashes)

    def having(self, feature: str) -> Iterator[tuple[str, int, tuple[str, ...]]]:
        """The sampled values that show a feature, with their counts and options."""
        return ((text, count, features[feature]) for text, count, features in self.features if feature in features)

    def extent(self, offenders: Iterable[tuple[str, int]], among: int | None = None) -> tuple[str, int]:
        """How many values these sampled ones stand for, in words such as `3 of 50 values`, and how many rows."""
        count, whole = sum(count for _, count in offenders), among or sum(self.values.values())
        scale = self.column.filled / sum(self.column.sample.values())
        rows = min(self.column.filled, round(count * scale))
        if scale == 1:
            return f"{count:,} of {whole:,} values", rows
        return f"{percent(count / whole)} of about {round(whole * scale):,} values", rows

    def _sizes(self) -> Sizes | None:
        if not self.quantities:
            return None
        logs = np.repeat(
            [math.log10(q.size) for _, _, q in self.quantities], [count for _, count, _ in self.quantities]
        )
        return Sizes(*np.quantile(logs, _QUANTILES).round(4).tolist())


def day_of(text: str) -> str | None:
    """A date's day as text that sorts in order of time."""
    date = read_date(text)
    return "{:04}-{:02}-{:02}".format(*date.day) if date and date.day else None


def sampled_values(sample: Mapping[str, int]) -> dict[str, int]:
    """The single values in a sample of cells, sampled again where lists make them too many."""
    return resampled(single_values(sample), SAMPLE_ROWS)


def resampled(counts: Mapping[str, int], size: int) -> dict[str, int]:
    """At most `size` of the counted texts, chosen by their hashes."""
    if sum(counts.values()) <= size:
        return dict(counts)
    texts = list(counts)
    order = np.argsort(text_keys(texts))
    picks, picked = systematic_sample(np.array([counts[texts[at]] for at in order], dtype=np.int64), size)
    return {texts[order[at]]: int(count) for at, count in zip(picks, picked, strict=True)}


def _spelled(support: Support) -> str:
    return f"{support.rows} {support.evidence:g} {support.distinct}"


def _read(text: str) -> Support:
    rows, evidence, distinct = text.split()
    return Support(int(rows), float(evidence), int(distinct))


def row_share(past: Sequence[Tally], option: str) -> float:
    """The share of past values that had an option."""
    return pooled([Fraction(tally.options.get(option, Support()).rows, tally.whole.rows) for tally in past]).share


def ranked_options(past: Sequence[Tally]) -> list[tuple[str, float]]:
    """Past options with their shares, the commonest first."""
    shares = {option: row_share(past, option) for option in {option for tally in past for option in tally.options}}
    return sorted(shares.items(), key=lambda pair: (-pair[1], pair[0]))
