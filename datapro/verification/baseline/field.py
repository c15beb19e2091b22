"""What is known of one field: enough to check its column without the rest of the profile."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from datapro.documents import DocumentFormat
from datapro.patterns.features import PROTOTYPE_FEATURES, value_features
from datapro.patterns.kinds import Kind
from datapro.patterns.learning import following, learn_prototype, with_patterns
from datapro.patterns.prototype import Prototype, kind_from_dict
from datapro.records import single_values
from datapro.verification.baseline.gauges import Gauge
from datapro.verification.baseline.nested import inner_columns
from datapro.verification.baseline.observations import Observation, Reading, Tally, resampled, sampled_values
from datapro.verification.statistics import pooled
from datapro.verification.table.column import SAMPLE_ROWS, Column
from datapro.wording import shortened

_FORMAT = DocumentFormat("field", 2)

# Raise this when features or their options change. An older profile is then read again from its sample.
_EDITION = 2
_RETIRED = ("link",)  # features that only an older edition has

ACCEPTED_RUNS = 30  # a month of daily runs
RECENT_RUNS = 10  # more than a week of daily runs, so that weekends stay known
_KEPT_VALUES = 400
_KEPT_CHARACTERS = 60_000  # for one field, so that a field of articles does not fill the disk
_FEWEST_KEPT = 8
_LONGEST_KEPT = 12_000
_ONE_SHAPE = 0.9
_ALL_DIFFERENT = 0.95  # of the values; a few items share a title
_RARE = 0.05  # of a sample's values
_TEMPLATED_TOKEN_VARIANCE = 0.5  # about one token more or less in every other value
_RENEWED = 0.25  # the share of the kept sample that a passed run replaces


@dataclass(frozen=True)
class FieldProfile:
    """`accepted` are the runs that were learned from, which stay as an anchor; `recent` are the latest passed runs.

    `budget` is this field's share of the whole run's chance of a false alarm.
    """

    name: str
    prototype: Prototype
    sample: Mapping[str, int]
    accepted: tuple[Observation, ...]
    recent: tuple[Observation, ...] = ()
    budget: float = 1.0
    gauge: Gauge | None = None

    @property
    def kind(self) -> Kind:
        return self.prototype.kind

    @property
    def is_list(self) -> bool:
        return self.prototype.is_list

    @property
    def history(self) -> tuple[Observation, ...]:
        return self.accepted + self.recent

    @property
    def blank_share(self) -> float:
        return pooled([run.blank for run in self.history]).share

    @property
    def is_one_shape(self) -> bool:
        """Whether nearly all values have the same punctuation and about as many tokens."""
        shapes = [run.tallies["shape"] for run in self.accepted if "shape" in run.tallies]
        options = {option for tally in shapes for option in tally.options}
        commonest = max((pooled([tally.fraction(option) for tally in shapes]).share for option in options), default=0)
        return commonest >= _ONE_SHAPE and self.prototype.token_variance <= _TEMPLATED_TOKEN_VARIANCE

    @property
    def is_all_different(self) -> bool:
        """Whether it is text that tells items apart, as titles and codes do."""
        is_text = self.kind in ("text", "identifier") and not self.is_list
        return is_text and all(run.distinct >= _ALL_DIFFERENT * run.filled for run in self.accepted)

    @property
    def is_templated(self) -> bool:
        """Whether a template gives the values their shape, as for telephone numbers, and not their content."""
        return self.kind == "identifier" or (self.kind == "text" and self.is_one_shape)

    @cached_property
    def labels(self) -> frozenset[str]:
        """The options of the "value" feature that a category has had."""
        return frozenset(
            label for run in self.history if "value" in run.tallies for label in run.tallies["value"].options
        )

    @cached_property
    def values(self) -> list[str]:
        """The sampled values and list items, with repeats."""
        return list(single_values(self.sample).elements())

    @cached_property
    def inner(self) -> Mapping[str, "FieldProfile"]:
        """The fields of its nested rows. They are learned from the sample, and so follow drift with it."""
        _, columns = inner_columns(self.sample)
        return {name: learn_field(name, [one], budget=self.budget / len(columns)) for name, one in columns.items()}

    def readings(self, column: Column) -> Column:
        """The rows that are judged and learned from."""
        return self.gauge.readings(column) if self.gauge else column

    def updated(self, column: Column) -> "FieldProfile":
        """The profile after a run that passed."""
        if not (column := self.readings(column)).rows:
            return self
        if self.kind == "empty" and column.filled:
            first = learn_field(self.name, [column], budget=self.budget, gauge=self.gauge)
            blank_runs = self.history[-RECENT_RUNS:]
            return replace(first, accepted=blank_runs + first.accepted)
        sample, prototype = self.sample, replace(self.prototype, blanks=self.prototype.blanks.union(column.markers))
        if column.filled:
            fresh = resampled(column.sample, max(int(_KEPT_VALUES * _RENEWED), _KEPT_VALUES - sum(sample.values())))
            old = resampled(sample, _KEPT_VALUES - min(sum(fresh.values()), _KEPT_VALUES // 2))
            sample = _kept(Counter(old) + Counter(fresh))
            prototype = following(prototype, sampled_values(sample))
        recent = (*self.recent, Reading(column, prototype).observation)[-RECENT_RUNS:]
        return replace(self, recent=recent, sample=sample, prototype=prototype)

    def widened(self, column: Column) -> "FieldProfile":
        """The profile in which this column is normal too, for good."""
        if self.kind == "empty" or not (column := self.readings(column)).rows:
            return self.updated(column)
        prototype = replace(self.prototype, blanks=self.prototype.blanks.union(column.markers))
        prototype = following(prototype, sampled_values(column.sample))
        accepted = (*self.accepted, Reading(column, prototype).observation)[-ACCEPTED_RUNS:]
        return replace(self, prototype=prototype, accepted=accepted)

    def to_dict(self) -> dict[str, Any]:
        """The field's profile as plain, versioned JSON data."""
        return _FORMAT.stamp(
            {
                "name": self.name,
                "kind": self.kind,
                "prototype": self.prototype.to_dict(),
                "budget": self.budget,
                "sample": dict(self.sample),
                "traits_edition": _EDITION,
                "accepted": [run.to_dict() for run in self.accepted],
                "recent": [run.to_dict() for run in self.recent],
                **({"gauge": self.gauge.to_dict()} if self.gauge else {}),
            }
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "FieldProfile":
        """The inverse of `to_dict`."""

        def build(body: Mapping[str, Any]) -> "FieldProfile":
            sample = _in_order({str(text): int(count) for text, count in body["sample"].items() if text})
            accepted, recent = (tuple(map(Observation.from_dict, body[runs])) for runs in ("accepted", "recent"))
            if not accepted:
                raise ValueError("no accepted run")
            is_first = body["version"] == 1  # it kept the kind beside a prototype that was not matched
            prototype = Prototype(**kind_from_dict(body)) if is_first else Prototype.from_dict(body["prototype"])
            gauge = Gauge.from_dict(body["gauge"]) if "gauge" in body else None
            field = cls(body["name"], prototype, sample, accepted, recent, float(body["budget"]), gauge)
            field._check_usable()
            return field if body["traits_edition"] == _EDITION and not is_first else field._read_again()

        return _FORMAT.parse(document, build)

    def _check_usable(self) -> None:
        """Damage must show when a profile is loaded, not as a crash in a later check."""
        if not isinstance(self.name, str) or not 0 < self.budget <= 1:
            raise ValueError(f"the field {self.name!r} has no valid name and budget")
        for text in list(self.sample)[:1]:
            value_features(self.prototype, text)

    def _read_again(self) -> "FieldProfile":
        """An older edition's profile. A feature keeps its history unless the sample now shows new options in it.

        Such a feature starts again from the sample, which stands in the first run.
        """
        prototype = with_patterns(self.prototype, sampled_values(self.sample))
        fresh = Reading(Column.from_counts(self.sample, 0), prototype).observation.tallies
        stale = {name for name, tally in fresh.items() if name in PROTOTYPE_FEATURES or not self._has_seen(name, tally)}

        def read_again(run: Observation) -> Observation:
            kept = {name: tally for name, tally in run.tallies.items() if name not in (*stale, *_RETIRED)}
            return replace(run, tallies=kept | {name: fresh[name] for name in stale} if run is first else kept)

        first = next((run for run in self.accepted if run.filled), None)
        accepted, recent = (tuple(map(read_again, runs)) for runs in (self.accepted, self.recent))
        return replace(self, prototype=prototype, accepted=accepted, recent=recent)

    def _has_seen(self, feature: str, now: Tally) -> bool:
        """Whether past runs had the options of nearly all of a sample. A rare one may have left the history."""
        past = [run.tallies[feature] for run in self.history if feature in run.tallies]
        new = sum(support.rows for option, support in now.options.items() if all(option not in t.options for t in past))
        return bool(past) and new <= _RARE * now.whole.rows


def learn_field(
    name: str, columns: Sequence[Column], *, budget: float = 1.0, gauge: Gauge | None = None
) -> FieldProfile:
    """Learn a field from its column in each of some good runs."""
    if gauge:
        readings = list(map(gauge.readings, columns))
        columns = [column for column in readings if column.rows] or readings[:1]
    cells: Counter[str] = Counter()
    for column in columns:
        cells.update(column.sample)
    sample = resampled(cells, SAMPLE_ROWS)
    markers = frozenset(marker for column in columns for marker in column.markers)
    prototype = replace(learn_prototype(sample, sampled_values(sample)), blanks=markers)
    accepted = tuple(Reading(column, prototype).observation for column in columns)
    return FieldProfile(name, prototype, _kept(sample), accepted, budget=budget, gauge=gauge)


def _kept(sample: Mapping[str, int]) -> dict[str, int]:
    """The part of a sample that is stored."""
    size = _KEPT_VALUES
    while True:
        kept: Counter[str] = Counter()
        for text, count in resampled(sample, size).items():
            kept[kept_text(text)] += count
        if size <= _FEWEST_KEPT or sum(map(len, kept)) <= _KEPT_CHARACTERS:
            return _in_order(kept)
        size = max(_FEWEST_KEPT, min(size, kept.total()) * 2 // 3)


def kept_text(text: str) -> str:
    return shortened(text, _LONGEST_KEPT)


def _in_order(sample: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(sample.items(), key=lambda pair: (-pair[1], pair[0])))
