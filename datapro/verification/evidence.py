"""What a field looked like beside what was expected."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from datapro.patterns.features import UNSEEN
from datapro.verification.baseline.features import FEATURES
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Reading, ranked_options
from datapro.verification.statistics import Fraction
from datapro.wording import commonest_texts


@dataclass(frozen=True)
class Share:
    """One pattern or notation, with the share of filled values that had it in the profile and have it in the run."""

    label: str
    expected: float
    observed: float
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class FieldEvidence:
    """What a field looked like beside what was expected, whether it passed or not."""

    kind: str
    expected_blank: float
    observed_blank: float
    shares: tuple[Share, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        shares = [asdict(share) | {"examples": list(share.examples)} for share in self.shares]
        return asdict(self) | {"shares": shares}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "FieldEvidence":
        shares = (Share(s["label"], s["expected"], s["observed"], tuple(s["examples"])) for s in body["shares"])
        return cls(body["kind"], body["expected_blank"], body["observed_blank"], tuple(shares))


_SHARES_SHOWN = 5


def evidence_of(field: FieldProfile, reading: Reading) -> FieldEvidence:
    shown = ("value",) if field.kind == "category" else ("form", "start", "end")
    shares = [share for feature in shown for share in _shares(feature, field, reading)]
    column = reading.column
    blank = Fraction(column.rows - column.filled, column.rows).share
    return FieldEvidence(field.kind, round(field.blank_share, 4), round(blank, 4), tuple(shares))


def _shares(feature: str, field: FieldProfile, reading: Reading) -> Iterator[Share]:
    expected = dict(ranked_options([run.tallies[feature] for run in field.history if feature in run.tallies]))
    now = reading.tallies.get(feature)
    observed = dict(ranked_options([now] if now else []))
    options = dict.fromkeys([*list(expected)[:_SHARES_SHOWN], *(o for o, share in observed.items() if share >= 0.1)])
    for option in options:
        texts = [(text, count) for text, count, own in reading.having(feature) if option in own]
        label = FEATURES[feature].unseen if option == UNSEEN else FEATURES[feature].phrase(option)
        shares = round(expected.get(option, 0), 4), round(observed.get(option, 0), 4)
        yield Share(label.removeprefix("are "), *shares, commonest_texts(texts))
