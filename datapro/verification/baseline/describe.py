"""A field's profile in words."""

from collections.abc import Iterator

from datapro.patterns import Prototype
from datapro.patterns.format import UNSEEN, single_values
from datapro.patterns.kinds import TEXT_KINDS
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import ranked_options, resampled
from datapro.wording import EXAMPLES, counted, listed, number, percent, quoted, shortened

_OPTIONS_SHOWN = 5
_LONGEST_EXAMPLE = 40
_WHOLE = 0.5  # an outline within this many tokens of the mean length spans the value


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
        return
    for aspect in ("notation", "link"):
        options = ranked_options([run.tallies[aspect] for run in field.history if aspect in run.tallies])
        if shown := [f"{option} {percent(share)}" for option, share in options if option != UNSEEN]:
            yield "as", listed(shown, _OPTIONS_SHOWN)
    if sizes := [run.sizes for run in field.history if run.sizes]:
        low, high = number(10 ** min(size.low for size in sizes)), number(10 ** max(size.high for size in sizes))
        yield "size", f"mostly {low}" if low == high else f"mostly {low} to {high}"
    if field.kind in TEXT_KINDS and field.prototype.start_outlines:
        yield from _patterns(field.prototype)
    yield "like", ", ".join(map(_example, resampled(field.sample, EXAMPLES)))


def _patterns(prototype: Prototype) -> Iterator[tuple[str, str]]:
    start, end = prototype.shares(prototype.start_outlines), prototype.shares(prototype.end_outlines)
    if start == end and abs(len(prototype.start_outlines[0].symbols) - prototype.token_mean) < _WHOLE:
        yield "shape", start
    else:
        yield from (("start", start), ("end", end))
    fewest, most = prototype.min_tokens, prototype.max_tokens
    if fewest < most:
        yield "length", f"{fewest} to {counted(most, 'token')}"


def _example(text: str) -> str:
    return quoted(shortened(text, _LONGEST_EXAMPLE))
