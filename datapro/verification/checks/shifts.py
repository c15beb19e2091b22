"""Tests of whether the share of an option has moved. The prototype's check and the format's share them."""

import re
from dataclasses import dataclass
from functools import partial

from datapro.patterns.features import UNSEEN, cell_features, value_features
from datapro.records import cell_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Reading, Tally
from datapro.verification.row_rules import CellRule
from datapro.verification.statistics import Fraction, Strictness

TESTS_PER_FIELD = 10  # the features overlap so much that they count as about this many independent tests
SWEEPING = 0.8  # of values: content moved free text by less than this on real sites, and a wrong element by more
SETTLED = 0.1  # a share this near to none or to all is format, not a mix
_FAMILIAR = 0.8  # of the words; text from another element shares only the commonest
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class HasFeature(CellRule):
    """Cells with one of these values of a feature, or if `lacking`, with none of them."""

    aspect: str  # the feature's name
    options: list[str]
    lacking: bool

    def offends(self, cell: str, field: FieldProfile) -> bool:
        if self.aspect in ("link", "start", "end"):  # stored with an earlier prototype's names for its patterns
            return not field.prototype.matches(cell)
        features = [
            cell_features(field.prototype, cell),
            *map(partial(value_features, field.prototype), cell_values(cell)),
        ]
        return any(self.holds_for(one[self.aspect]) for one in features if self.aspect in one)

    def holds_for(self, options: tuple[str, ...]) -> bool:
        return set(options).isdisjoint(self.options) == self.lacking


def has_known_labels(field: FieldProfile, reading: Reading) -> bool:
    """Whether a category holds the labels that it had. Any change in its shape then comes from their shares."""
    now = reading.tallies.get("value")
    known = sum(support.rows for label, support in now.options.items() if label in field.labels) if now else 0
    return now is not None and known >= (1 - SETTLED) * now.whole.rows


def is_sweeping(size: float, strictness: Strictness) -> bool:
    """Whether a share of free text moved by more than other content could have moved it."""
    return size >= 1 - (1 - SWEEPING) / strictness.effect**2


def is_the_same_prose(field: FieldProfile, reading: Reading) -> bool:
    """Whether the values are whole sentences in the field's own words. Writers are briefer at some times."""
    if not all(2 * sum(text.endswith(".") for text in texts) > len(texts) for texts in (field.values, reading.values)):
        return False
    known = set(_WORD.findall(" ".join(field.values).lower()))
    words = _WORD.findall(" ".join(reading.values).lower())
    return sum(word in known for word in words) >= _FAMILIAR * len(words) > 0


def is_midnight(notations: list[Tally]) -> bool:
    """A run's one time stamp reads as a plain date when the run starts on the stroke of midnight."""
    stamps = {"YYYY-N-N", "YYYY-N-NThh:mm"}
    return all(tally.whole.distinct == 1 and stamps.issuperset(tally.options) for tally in notations)


def unseen_shares(feature: str, past: list[Tally]) -> list[Fraction]:
    """How much of each past run would have been unseen without it: by the other runs, or else by Good and Turing."""
    shares = []
    for tally in past:
        elsewhere = {option for other in past if other is not tally for option in other.options}
        unseen = tally.dropped
        for option, support in tally.options.items():
            if option == UNSEEN:
                unseen += support.evidence
            elif option not in elsewhere:
                is_single = (support.rows if feature == "value" else support.distinct) == 1  # a label is one value
                unseen += support.evidence if len(past) > 2 else is_single
        shares.append(Fraction(unseen, tally.whole.evidence))
    return shares
