"""Verification as Lerman and Minton give it: goodness of fit over pattern counts and tuples per page."""

from collections.abc import Mapping

from datapro.patterns.learner import Pattern
from datapro.patterns.learning import paper_prototype
from datapro.patterns.prototype import Prototype
from datapro.patterns.tokens import token_texts
from datapro.records import single_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.evidence import FieldEvidence, Share
from datapro.verification.finding import Finding
from datapro.verification.statistics import Strictness
from datapro.verification.table.column import Column
from datapro.verification.tuning import SENSITIVITIES
from datapro.wording import commonest_texts, number

_ALPHA = 0.001  # the paper's, for each field
_SHARES_SHOWN = 10


def alpha_for(strictness: Strictness) -> float:
    """The paper's significance level at normal sensitivity, and in proportion at the others."""
    return round(_ALPHA * strictness.alpha / SENSITIVITIES["normal"].alpha, 12)


def check_by_paper(
    field: FieldProfile, column: Column, alpha: float, tuples_per_page: tuple[float, float] | None
) -> tuple[list[Finding], FieldEvidence]:
    """Pearson's test that the run matches each significant pattern as often as the training examples do."""
    from scipy.special import chdtrc

    known, values = single_values(field.sample), single_values(column.sample)
    prototype = paper_prototype(known)
    training, test = _matches(prototype, known), _matches(prototype, values)
    # A blank is an example that matches no pattern.
    training_rows = known.total() / (1 - field.blank_share) if known else 1.0
    test_rows = values.total() * column.rows / column.filled if column.filled else column.rows
    # Both sides are samples of bounded size, and a test that took the larger for exact would reject its own reference.
    weight = min(1.0, training_rows / test_rows) if len(column.keys) > len(column.sample) or _is_sampled(field) else 1.0
    shares = [
        Share(
            f"{side} with <{pattern}>",
            round(sum(count for _, count in matched) / training_rows, 4),
            round(sum(count for _, count in test.get((side, pattern), [])) / test_rows, 4),
            commonest_texts(test.get((side, pattern), [])),
        )
        for (side, pattern), matched in training.items()
    ]
    cells = [(share.expected * test_rows * weight, share.observed * test_rows * weight) for share in shares]
    cells += [tuples_per_page] if tuples_per_page else []
    statistic = sum((found - expected) ** 2 / expected for expected, found in cells if expected)
    probability = float(chdtrc(max(1, len(cells) - 1), statistic))
    shares.sort(key=lambda share: (-abs(share.expected - share.observed), share.label))
    blank = 1 - column.filled / column.rows
    evidence = FieldEvidence(field.kind, round(field.blank_share, 4), round(blank, 4), tuple(shares[:_SHARES_SHOWN]))
    if probability >= alpha:
        return [], evidence
    found = f"the counts of {len(cells)} patterns give a chi-squared of {number(statistic)} (p = {probability:.1g})"
    expected = f"p of at least {alpha}"
    message = f"{found.capitalize()}, where {expected} is needed."
    examples = commonest_texts(list(values.items()))
    return [Finding("patterns_changed", field.name, "critical", message, expected, found, examples)], evidence


def _is_sampled(field: FieldProfile) -> bool:
    return sum(run.filled for run in field.history) > sum(field.sample.values())


def _matches(prototype: Prototype, values: Mapping[str, int]) -> dict[tuple[str, Pattern], list[tuple[str, int]]]:
    matched: dict[tuple[str, Pattern], list[tuple[str, int]]] = {}
    for text, count in values.items():
        tokens = token_texts(text)
        for side, patterns in (("start", prototype.starts(tokens)), ("end", prototype.ends(tokens))):
            for pattern in patterns:
                matched.setdefault((side, pattern), []).append((text, count))
    return matched
