"""A field's profile in words."""

from collections.abc import Iterator

from datapro.records import single_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import resampled
from datapro.wording import EXAMPLES, listed, number, percent, quoted, shortened

_OPTIONS_SHOWN = 5
_LONGEST_EXAMPLE = 40


def describe_field(field: FieldProfile) -> tuple[str, list[str]]:
    """A summary of the field, and lines with its notations or patterns and some examples."""
    if field.kind == "empty":
        return "always blank", []
    blank = f"{percent(field.blank_share)} blank" if field.blank_share else "never blank"
    summary = f"list of {field.kind} values" if field.is_list else field.kind
    return f"{summary}, {blank}", [f"{label + ':':7} {text}" for label, text in _details(field)]


def _details(field: FieldProfile) -> Iterator[tuple[str, str]]:
    if field.kind == "category":
        values = single_values(field.sample)
        shares = (f"{_example(text)} {percent(count / values.total())}" for text, count in values.most_common())
        yield "one of", listed(shares, _OPTIONS_SHOWN)
    yield from field.prototype.lines()
    if field.gauge and field.gauge.states:
        yield "or", listed(map(_example, sorted(field.gauge.states)), _OPTIONS_SHOWN)
    if sizes := [run.sizes for run in field.history if run.sizes]:
        low, high = number(10 ** min(size.low for size in sizes)), number(10 ** max(size.high for size in sizes))
        yield "size", f"mostly {low}" if low == high else f"mostly {low} to {high}"
    if field.kind != "category":
        yield "like", ", ".join(map(_example, resampled(field.sample, EXAMPLES)))


def _example(text: str) -> str:
    return quoted(shortened(text, _LONGEST_EXAMPLE))
