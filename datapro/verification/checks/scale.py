"""Whether numbers are still of the size, and dates of the time, that they were."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from datapro.patterns.types.quantities import read_quantity
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Reading
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Filled, ValueRule
from datapro.verification.statistics import DriftPrior, Fraction, Strictness, has_risen
from datapro.wording import number

_OUTLIERS = DriftPrior(drift=1 / 40, mixing=0.25, pseudocount=0.05, effect=0.15, damping=0.5)
_SCALE_STEP = math.log10(7)  # the nearest change of scale is tenfold, and prices move a little besides
_UNIT_STEP = math.log10(1.5)  # miles to kilometres is the nearest change of unit
_LARGE_COUNT = math.log10(1000)
_SMALL_COUNT = math.log10(50)
_LARGE_MEASURE = math.log10(10)  # a count of one or two may well be none
_LEAP = math.log10(100)  # no large counter grows so much from one run to the next
_TAIL = 0.05  # the share of values beyond `Sizes.low`, and beyond `Sizes.high`
_RUNS_TO_KNOW_RANGE = 3
_YEARS_BACK = 3  # the latest date of a sample moves by less
_FEWEST_DATES = 10  # fewer may all be old by chance


@dataclass(frozen=True)
class OutOfScale(ValueRule):
    """Numbers whose base-10 logarithm is outside these two bounds. None is no bound."""

    outside: list[float | None]

    def holds_for(self, value: str) -> bool:
        quantity = read_quantity(value)
        if not quantity or not quantity.size:
            return False
        (least, most), size = self.outside, math.log10(quantity.size)
        return (least is not None and size < least) or (most is not None and size > most)


def scale_findings(new: ColumnRun) -> Iterator[Finding]:
    yield from _out_of_scale(new.field, new.reading, new.strictness, anchor=new.anchor)
    yield from _gone_back(new.field, new.reading)


def _out_of_scale(field: FieldProfile, reading: Reading, strictness: Strictness, *, anchor: bool) -> Iterator[Finding]:
    """Values far outside the old range, a median that moved tenfold, or a narrow range that moved as a whole."""
    past = [run for run in (field.accepted if anchor else field.history) if run.sizes]
    before, now = [run.sizes for run in past if run.sizes], reading.observation.sizes
    if not before or not now or is_row_number(field):
        return
    usual = median(sizes.median for sizes in before)
    low, high = min(sizes.low for sizes in before), max(sizes.high for sizes in before)
    least, most = min(sizes.least for sizes in before), max(sizes.most for sizes in before)
    step, moved = _SCALE_STEP * math.sqrt(strictness.effect), now.median - usual
    logs = [(text, count, math.log10(quantity.size)) for text, count, quantity in reading.quantities]
    whole, seen = sum(math.sqrt(count) for _, count, _ in logs), sum(run.distinct for run in past)
    # Given time, any count grows without limit. But seconds that become milliseconds have not grown.
    has_leapt = not anchor and most >= _LARGE_COUNT and now.least - most >= _LEAP
    may_grow = (_is_counter(field) and not has_leapt) or (anchor and field.kind == "number")

    # A measure may sink to zero and through it, where ratios mean nothing.
    is_count_of_log = field.gauge is not None and all(quantity.is_whole for _, _, quantity in reading.quantities)
    may_shrink = field.kind == "number" and (anchor or is_count_of_log or _crosses_zero(field, reading))

    def outside(bounds: tuple[float, float], share_before: float) -> list[tuple[str, int]]:
        out = [
            (text, n)
            for text, n, size in logs
            if (size < bounds[0] and not may_shrink) or (size > bounds[1] and not may_grow)
        ]
        part = Fraction(sum(math.sqrt(count) for _, count in out), whole)
        return out if has_risen([Fraction(share_before * seen, seen)], part, _OUTLIERS, strictness) else []

    severity: Severity = "critical"
    bounds = low - step, high + step
    offenders = outside(bounds, _TAIL / 2 * ((least < bounds[0]) + (most > bounds[1])))
    quartile_range = max(s.upper_quartile for s in before) - min(s.lower_quartile for s in before)
    if not offenders and abs(moved) >= max(step, 1.5 * quartile_range):
        bounds = (-math.inf, high) if moved > 0 else (low, math.inf)
        offenders = outside(bounds, _TAIL)
    if not offenders and not anchor and abs(moved) >= _UNIT_STEP and (now.low > most or now.high < least):
        # So far from a narrow range is a new unit, or else the next part of a list sorted by this field.
        bounds = least, most
        offenders = outside(bounds, 1 / (seen + 1))
        if len(before) < _RUNS_TO_KNOW_RANGE or abs(moved) <= most - least:
            severity = "warning"
    if offenders:
        values, rows = reading.extent(offenders)
        found = f"{values} are out of scale, with a median of {number(10**now.median)}"
        expected = f"most were between {number(10**low)} and {number(10**high)}, around {number(10**usual)}"
        rule = OutOfScale([bound if math.isfinite(bound) else None for bound in bounds])
        yield contrast(
            "scale_changed", field.name, found, expected, severity=severity, examples=offenders, rows=rows, rule=rule
        )


def _crosses_zero(field: FieldProfile, reading: Reading) -> bool:
    runs = [run.tallies for run in field.history] + [reading.tallies]
    return any(len(tallies["sign"].options) > 1 for tallies in runs if "sign" in tallies)


def is_far_from_zero(field: FieldProfile) -> bool:
    """Whether zero is no value for a field: a price, or a number in a narrow range such as a town's latitudes."""
    sizes = [run.sizes for run in field.history if run.sizes]
    is_narrow = bool(sizes) and max(size.high for size in sizes) - min(size.low for size in sizes) < _UNIT_STEP
    return field.kind == "money" or (is_narrow and min(size.low for size in sizes) >= _LARGE_MEASURE)


def is_small_count(field: FieldProfile) -> bool:
    """Stock, rooms and the like, which may well jump."""
    sizes = [run.sizes.median for run in field.history if run.sizes]
    return all(map(str.isdecimal, field.sample)) and bool(sizes) and max(sizes) < _SMALL_COUNT


def is_row_number(field: FieldProfile) -> bool:
    """Row numbers and ranks, which fill their range and may start anywhere."""
    return _is_counter(field) and all(
        10**run.sizes.most - 10**run.sizes.least <= 2 * run.distinct for run in field.history if run.sizes
    )


def _is_counter(field: FieldProfile) -> bool:
    """Ids and running totals: whole, all different, and not round as prices are. They may grow without limit."""
    texts = list(field.sample)
    distinct = all(run.distinct >= 0.98 * run.filled for run in field.history)
    round_share = sum(text[-1] in "059" for text in texts) / max(1, len(texts))
    return field.kind == "number" and distinct and round_share <= 0.6 and all(map(str.isdecimal, texts))


def _gone_back(field: FieldProfile, reading: Reading) -> Iterator[Finding]:
    """Only a warning: a crawl may have reached the archive."""
    before, now = min((run.latest for run in field.history if run.latest), default=None), reading.observation.latest
    if reading.column.filled >= _FEWEST_DATES and before and now and int(before[:4]) - int(now[:4]) >= _YEARS_BACK:
        found, expected, examples = f"the latest date is {now}", f"it was {before} or later", reading.values.items()
        rows, rule = reading.column.filled, Filled()
        yield contrast(
            "scale_changed", field.name, found, expected, severity="warning", examples=examples, rows=rows, rule=rule
        )
