"""How likely an answer is to be right. Being ranked first says too little: the field may not be there at all."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from datapro.maintenance.rank.model import Weights
from datapro.maintenance.rank.rank import MAJORITY, Answer, Ranking, is_plainly_wrong
from datapro.maintenance.scan.similarity import SEVERAL

_FLOOR = 1e-4  # keeps a share off 0 and 1, where its log odds are infinite
_PROVEN = 0.99  # for an answer that gives known items their old values
_SOLE_FIT = 0.97  # for the only answer that has a well-known field's exact shape
# A sole fit must pass all four of these.
_OTHERS_FOUND = 0.8  # mean share of the other fields' answers, so that the page is of the right kind
_WELL_KNOWN = 0.65  # `same_shape` times `field_examples`; it takes at least 14 old values
_ALL_ROWS = 0.9  # sound values in its rows, as a share of those in the best kind of row
_SOLE_LEAD = 0.25  # in likeness, over every rival

# Two fields that could be swapped are both unsure.
_AMOUNT_DIGITS = 0.4  # a field with a greater share of digits is taken for an amount
_TWIN_SHAPE = 0.7  # share of the other field's values that must have a shape of this one's
_TELLING = 0.2  # a lead of more than this in a name or label tells the two apart


def confidences(ranking: Ranking, name: str, weights: Weights) -> list[float]:
    """For each of a field's answers, the probability that it is right."""
    rows = [confidence_features(ranking, name, answer) for answer in ranking.answers[name]]
    found = []
    for answer, row, score in zip(ranking.answers[name], rows, weights.confidence.scores(rows), strict=True):
        is_sole_fit = row["others_mean"] > _OTHERS_FOUND and _is_sole_fit(ranking.answers[name], answer)
        found.append(
            max(1 / (1 + math.exp(-score)), _PROVEN * answer.share * answer.match.proves, _SOLE_FIT * is_sole_fit)
        )
    return found


def confidence_features(ranking: Ranking, name: str, answer: Answer) -> dict[str, float]:
    """An answer's lead, and how the other fields fare. Its own evidence is in its score; adding it fitted worse."""
    others = [ranked[0].share if ranked else 0.0 for other, ranked in ranking.answers.items() if other != name]
    shares = others or [answer.share]
    share = min(max(answer.share, _FLOOR), 1 - _FLOOR)
    # The caps and divisors scale the features to about 1. Changing one means refitting the weights.
    return {
        "lead": math.log(share / (1 - share)) / 4,
        "share": share,
        "score": min(max(answer.score, -8.0), 10.0) / 4,
        "others_mean": fmean(shares),
        "others_least": min(shares),
        "others_most": max(shares),
        "in_rows": ranking.layout.rows is not None,
    }


def rival_share(ranked: Sequence[Answer], answer: Answer) -> float:
    """The share of the strongest answer that does not nearly agree with this one."""
    return max((other.share for other in _rivals(ranked, answer)), default=0.0)


def _rivals(ranked: Sequence[Answer], answer: Answer) -> list[Answer]:
    # Answers that nearly agree have pooled their shares.
    return [other for other in ranked if other.share != answer.share]


def _is_sole_fit(ranked: Sequence[Answer], answer: Answer) -> bool:
    """Whether the values, taken whole, are shaped like many old ones, and nothing else looks like the field."""
    features = answer.best.features
    is_known = features["same_shape"] * features["field_examples"] > _WELL_KNOWN
    is_plain = len(answer.best.cells) >= SEVERAL and not (features["cut"] or features["above"] or features["unsound"])
    has_all_rows = "rows_amount" not in features or features["rows_amount"] > _ALL_ROWS
    rivals = [other.best for other in _rivals(ranked, answer) if not is_plainly_wrong(other.best)]
    is_alone = all(rival.features["overall"] <= features["overall"] - _SOLE_LEAD for rival in rivals)
    return answer.share > MAJORITY and is_known and is_plain and has_all_rows and is_alone


def twins(ranking: Ranking, name: str) -> list[Answer]:
    """Other fields' answers that are written just as this field's dates or amounts are."""

    def is_alike(features: Mapping[str, float]) -> bool:
        is_typed = features["field_is_date"] or (
            features["field_digits"] > _AMOUNT_DIGITS and not features["field_is_link"]
        )
        return bool(is_typed) and features["same_shape"] > _TWIN_SHAPE

    return [answer for answer in ranking.yielded.get(name, ()) if is_alike(answer.best.features)]


def mistakable_for(ranking: Ranking, name: str) -> str | None:
    """A field whose values and this one's could be swapped, with nothing but their format to tell them apart."""

    def is_told_from(own: Answer, other: Answer) -> bool:
        signs = ("also_named", "name_before", "name_cut_off", "also_old_name")
        mine, theirs = own.best.features, other.best.features
        return bool(own.match.proves or theirs["struck"]) or any(mine[one] > theirs[one] + _TELLING for one in signs)

    def confusions(field: str) -> set[int]:
        own = ranking.answers[field][0]
        return {twin.best.identity for twin in twins(ranking, field) if not is_told_from(own, twin)}

    leads = {other: ranked[0].best.identity for other, ranked in ranking.answers.items() if ranked}
    swaps = (other for other, lead in leads.items() if lead in confusions(name) and leads[name] in confusions(other))
    return next(swaps, None)
