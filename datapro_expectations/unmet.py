"""The finding of an expectation that a user wrote, and that the data does not meet."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from great_expectations.expectations.expectation import Expectation

from datapro.secrets import redact
from datapro.verification.codes import UNMET_EXPECTATION
from datapro.verification.finding import SEVERITIES, Finding, Severity
from datapro.verification.row_rules import AtPositions
from datapro.wording import commonest_texts, shortened

_POSITIONS_KEPT = 1000  # with each stored verdict; a few kilobytes, and more rows than anyone reads
_UNSPOKEN = frozenset(
    {"column", "batch_id", "catch_exceptions", "result_format", "condition_parser", "prototype", "tuning", "namesakes"}
)


def unmet(
    expectation: Expectation,
    field: str | None,
    found: str,
    texts: Iterable[str] = (),
    positions: Sequence[int] = (),
    *,
    at_most: Severity = "critical",
) -> Finding:
    """It has the expectation's severity. `texts` are the offending values, and `positions` their rows."""
    severity = max(expectation.severity.value, at_most, key=SEVERITIES.index)
    expected = redact(expectation.description or _in_words(expectation)).rstrip(".")
    examples = commonest_texts((redact(text), count) for text, count in Counter(filter(None, texts)).most_common(10))
    rule = AtPositions(list(map(int, positions[:_POSITIONS_KEPT]))).to_dict() if positions else {}
    return Finding(
        UNMET_EXPECTATION, field, severity, f"{expected}: {found}.", expected, found, examples, len(positions), rule
    )


def _in_words(expectation: Expectation) -> str:
    """`Expect column values to be between (min_value 0, max_value 500)`."""
    arguments = [
        f"{name} {shortened(redact(_written(value)))}"
        for name, value in expectation.configuration.kwargs.items()
        if name not in _UNSPOKEN
    ]
    words = expectation.expectation_type.replace("_", " ").capitalize()
    return f"{words} ({', '.join(arguments)})" if arguments else words


def _written(value: object) -> str:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
