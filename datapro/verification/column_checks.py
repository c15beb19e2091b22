"""The check of one column, from its value counts alone."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from datapro.verification.aspects import ASPECTS, UNSEEN
from datapro.verification.columns import Column
from datapro.verification.dates import is_calendar_word
from datapro.verification.fields import FieldProfile
from datapro.verification.observations import Observation, Reading, day_of
from datapro.verification.settings import Settings, Strictness
from datapro.verification.shifts import commonest_texts, find_shifts, of_values, ranked_options, sentence
from datapro.verification.statistics import Firmness, Fraction, has_risen, pooled
from datapro.verification.traits import TEXT_KINDS
from datapro.verification.verdicts import FieldEvidence, Finding, Share
from datapro.verification.wording import counted, number, percent, quoted, shortened

_BLANKS = Firmness(drift=1 / 60, mixing=0.15, prior=0.05, effect=0.12, damping=1.0)
_REPEATS = Firmness(drift=1 / 20, mixing=0.1, prior=0.2, effect=0.35, damping=1.0)
_OUTLIERS = Firmness(drift=1 / 40, mixing=0.25, prior=0.05, effect=0.15, damping=0.5)
_SIDE_TESTS = 1 / 5  # of a field's error budget, for each test in this file
_SCALE_STEP = math.log10(7)  # the nearest change of scale is tenfold, and prices move a little besides
_UNIT_STEP = math.log10(1.5)  # miles to kilometres is the nearest change of unit
_FEWEST_DISTINCT = 8  # fewer values share a word or a length by chance
_SHARES_SHOWN = 5


class ColumnResult(NamedTuple):
    findings: list[Finding]
    evidence: FieldEvidence


def check_column(
    field: FieldProfile, values: Column | Mapping[str, int], rows: int, settings: Settings | None = None
) -> ColumnResult:
    """Check a column, or its texts with their counts. Rows that the counts leave out are blank."""
    settings = settings or Settings()
    column = values if isinstance(values, Column) else Column.from_counts(values, rows)
    reading = Reading(column, field.format)
    strictness = settings.strictness(field.name).shared(field.budget)
    findings = {f.code: f for f in _compare(field, field.history, reading, strictness, anchor=False)}
    if field.recent:
        for finding in _compare(field, field.accepted, reading, strictness, anchor=True):
            message = finding.message.replace("; in the baseline,", "; it crept in, for in the accepted baseline,")
            if finding.severity == "critical":
                findings.setdefault(finding.code, replace(finding, message=message))
    for finding in _against_sample(field, reading, strictness):
        findings.setdefault(finding.code, finding)
    return ColumnResult(_without_echoes(settings.applied(findings.values()), findings), _evidence(field, reading))


def _compare(
    field: FieldProfile, past: Sequence[Observation], reading: Reading, strictness: Strictness, *, anchor: bool
) -> Iterator[Finding]:
    if reading.observation in past:  # a run that was accepted is good by definition
        return
    side = strictness.shared(_SIDE_TESTS)
    yield from blank_findings(field.name, past, reading.column, side)
    if reading.column.filled:
        yield from _stuck(field, past, reading, side)
        yield from _rescaled(field, past, reading, side)
        yield from find_shifts(field.name, past, reading, strictness, settled_only=anchor)


def blank_findings(name: str, past: Sequence[Observation], column: Column, strictness: Strictness) -> Iterator[Finding]:
    before, now = [run.blank for run in past], Fraction(column.rows - column.filled, column.rows)
    usual = pooled(before).share
    # A field that was often blank can still be lost: what counts then is how many values should have come.
    is_lost = not column.filled and all(run.filled for run in past) and _should_have_come(before, column.rows)
    if is_lost or has_risen(before, now, _BLANKS, strictness):
        found = f"{column.rows - column.filled:,} of {counted(column.rows, 'row')} are blank"
        expected = f"{percent(usual) if usual else 'none'} were"
        rule = {"blank": True}
        yield Finding(
            "blank_values",
            name,
            "critical",
            sentence(found, expected),
            f"{expected} blank",
            found,
            (),
            int(now.part),
            rule,
        )
    elif usual == 1 and column.filled:
        found = f"{column.filled:,} of {counted(column.rows, 'row')} have a value"
        examples = commonest_texts(list(column.sample.items()))
        message = sentence(found, "the field was always blank")
        yield Finding("new_field", name, "info", message, "always blank", found, examples, column.filled)


def _should_have_come(blanks: list[Fraction], rows: int) -> bool:
    """A field filled in a fifth of rows is a fixture. A rarer one comes and goes, unless many runs say otherwise."""
    filled = pooled(blanks).rest
    return filled.share * rows >= 10 and filled.part >= 10 and (filled.share >= 0.2 or len(blanks) >= 3)


def _stuck(
    field: FieldProfile, past: Sequence[Observation], reading: Reading, strictness: Strictness
) -> Iterator[Finding]:
    column = reading.column
    value, count = column.commonest
    before = [Fraction(run.commonest - 1, run.filled - 1) for run in past if run.filled > 1]
    now = Fraction(count - 1, column.filled - 1)
    if not has_risen(before, now, _REPEATS, strictness):
        return
    usual = pooled(before).share
    if field.kind == "date":
        day, latest = day_of(value), max((run.latest or "" for run in past), default="")
        if day is None or day >= latest or now.share < 1:  # a day's new rows rightly share their date
            return
    # Short of filling the field, a repeated value is a fault only where values hardly ever repeated.
    if now.share < 0.95 and (usual > 0.05 or field.kind == "category"):
        return
    found = f"{count:,} of {column.filled:,} values are {quoted(value)}"
    expected = f"the commonest value filled {percent(pooled([Fraction(r.commonest, r.filled) for r in past]).share)}"
    rule = {"text": value}
    yield Finding(
        "stuck_value",
        field.name,
        "critical",
        sentence(found, expected),
        expected,
        found,
        (shortened(value, 200),),
        count,
        rule,
    )


def _rescaled(
    field: FieldProfile, past: Sequence[Observation], reading: Reading, strictness: Strictness
) -> Iterator[Finding]:
    before, now = [run.sizes for run in past if run.sizes], reading.observation.sizes
    if not before or not now:
        return
    usual = median(sizes.median for sizes in before)
    low, high = min(sizes.low for sizes in before), max(sizes.high for sizes in before)
    step, moved = _SCALE_STEP * math.sqrt(strictness.effect), now.median - usual
    is_counter = _is_counter(field)
    if is_row_number(field):
        return
    logs = [(text, count, math.log10(quantity.size)) for text, count, quantity in reading.quantities]
    whole = sum(math.sqrt(count) for _, count, _ in logs)
    seen = sum(min(run.distinct, run.filled) for run in past if run.sizes)

    def outside(least: float, most: float, share_before: float) -> list[tuple[str, int]]:
        most = math.inf if is_counter else most
        out = [(text, count) for text, count, size in logs if not least <= size <= most]
        part = Fraction(sum(math.sqrt(count) for _, count in out), whole)
        return out if has_risen([Fraction(share_before * seen, seen)], part, _OUTLIERS, strictness) else []

    least, most = min(sizes.least for sizes in before), max(sizes.most for sizes in before)
    bounds, severity = (min(least, low - step), max(most, high + step)), "critical"
    offenders = outside(*bounds, 0)
    if not offenders and abs(moved) >= step:
        quartiles = min(s.lower_quartile for s in before), max(s.upper_quartile for s in before)
        bounds = (-math.inf, high) if moved > 0 else (low, math.inf)
        if abs(moved) >= 1.5 * (quartiles[1] - quartiles[0]):
            offenders = outside(*bounds, 0.05)
    if not offenders and abs(moved) >= _UNIT_STEP and (now.low > most or now.high < least):
        # So far from a narrow range is a new unit, or else the next part of a list sorted by this field.
        bounds, severity = (least, most), "critical" if len(before) >= 3 and abs(moved) > most - least else "warning"
        offenders = outside(*bounds, 1 / (seen + 1))
    if offenders:
        hits, total = sum(count for _, count in offenders), sum(count for _, count, _ in logs)
        scale = reading.column.filled / sum(reading.column.sample.values())
        found = f"{of_values(hits, total, scale)} are out of scale, with a median of {number(10**now.median)}"
        expected = f"most were between {number(10**low)} and {number(10**high)}, around {number(10**usual)}"
        rule = {"outside": [bound if math.isfinite(bound) else None for bound in bounds]}
        yield Finding(
            "scale_changed",
            field.name,
            severity,  # type: ignore[arg-type]
            sentence(found, expected),
            expected,
            found,
            commonest_texts(offenders),
            min(reading.column.filled, round(hits * scale)),
            rule,
        )


def _is_counter(field: FieldProfile) -> bool:
    """Ids and running totals: whole, all different, and not round as prices are. They may grow without limit."""
    texts = list(field.sample)
    distinct = all(run.distinct >= 0.98 * run.filled for run in field.history)
    round_share = sum(text[-1] in "059" for text in texts) / max(1, len(texts))
    return field.kind == "number" and distinct and round_share <= 0.6 and all(map(str.isdecimal, texts))


def is_row_number(field: FieldProfile) -> bool:
    """Row numbers and ranks, which fill their range and may start anywhere."""
    runs = [run for run in field.history if run.sizes]
    return _is_counter(field) and all(
        10**run.sizes.most - 10**run.sizes.least <= 2 * run.distinct for run in runs if run.sizes
    )


def _against_sample(field: FieldProfile, reading: Reading, strictness: Strictness) -> Iterator[Finding]:
    if field.kind in TEXT_KINDS and reading.observation not in field.history:
        known, values = list(dict.fromkeys(field.values)), list(reading.values)
        if min(len(known), len(values)) >= _FEWEST_DISTINCT:
            yield from _truncated(field.name, known, reading)
            yield from _glued(field.name, known, reading)


def _truncated(name: str, known: list[str], reading: Reading) -> Iterator[Finding]:
    """Values pile up at a greatest length that many used to exceed."""
    limit = max(map(len, reading.values))
    cut = [(text, count) for text, count in reading.values.items() if len(text) >= limit - 1]
    longer = sum(len(text) > limit for text in known) / len(known)
    as_long = sum(limit - 1 <= len(text) <= limit for text in known) / len(known)
    share = len(cut) / len(reading.values)
    if limit >= 10 and len(cut) >= _FEWEST_DISTINCT and longer >= 0.15 and share >= as_long + max(0.15, longer / 2):
        hits = sum(count for _, count in cut)
        scale = reading.column.filled / sum(reading.column.sample.values())
        found = f"{of_values(hits, sum(reading.values.values()), scale)} stop at {limit} characters"
        expected = f"{percent(longer)} were longer"
        rows, rule = min(reading.column.filled, round(hits * scale)), {"length": limit - 1}
        yield Finding(
            "text_truncated",
            name,
            "critical",
            sentence(found, expected),
            expected,
            found,
            commonest_texts(cut),
            rows,
            rule,
        )


def _glued(name: str, known: list[str], reading: Reading) -> Iterator[Finding]:
    """Nearly every value has gained the same word at one end, and is longer by it."""
    for side, verb in ((0, "start"), (-1, "end")):
        words = Counter(text.split(" ")[side] for text in reading.values)
        word, count = words.most_common(1)[0]
        if count < 0.9 * len(reading.values) or not word.isalpha() or is_calendar_word(word):
            continue
        before = Counter(text.split(" ")[side] for text in known)
        gained = _mean_words(list(reading.values)) - _mean_words(known)
        if not before[word] and before.most_common(1)[0][1] < len(known) / 2 and gained >= 0.7:
            glued = [(text, n) for text, n in reading.values.items() if text.split(" ")[side] == word]
            hits = sum(n for _, n in glued)
            scale = reading.column.filled / sum(reading.column.sample.values())
            found = f"{of_values(hits, sum(reading.values.values()), scale)} {verb} with {quoted(word)}"
            rows, rule = min(reading.column.filled, round(hits * scale)), {"word": word, "side": side}
            message = sentence(found, "none did")
            yield Finding(
                "format_changed", name, "critical", message, "no common word", found, commonest_texts(glued), rows, rule
            )


def _mean_words(texts: list[str]) -> float:
    return sum(text.count(" ") + 1 for text in texts) / len(texts)


def _without_echoes(graded: list[Finding], raw: dict[str, Finding]) -> list[Finding]:
    """Leave out what only follows from a more telling finding: a stuck value has a new shape too."""
    causes = [f for f in graded if f.code in ("garbled_text", "placeholder", "stuck_value", "text_truncated")]
    explained = max((f.rows for f in causes if f.severity == "critical"), default=0)
    echoes = ("format_changed", "notation_changed", "scale_changed", "new_values")
    kept = [f for f in graded if not (f.code in echoes and explained and f.rows <= 1.25 * explained)]
    if any(f.code == "format_changed" and f.severity == "critical" for f in kept):
        kept = [f for f in kept if f.code != "new_values"]
    return kept


def _evidence(field: FieldProfile, reading: Reading) -> FieldEvidence:
    shown = ("value",) if field.kind == "category" else ("notation", "link", "start", "end")
    shares = [share for aspect in shown for share in _shares(aspect, field, reading)]
    column = reading.column
    blank = Fraction(column.rows - column.filled, column.rows).share
    return FieldEvidence(field.kind, round(field.blank_share, 4), round(blank, 4), tuple(shares))


def _shares(aspect: str, field: FieldProfile, reading: Reading) -> Iterator[Share]:
    expected = dict(ranked_options([run.tallies[aspect] for run in field.history if aspect in run.tallies]))
    now = reading.tallies.get(aspect)
    observed = dict(ranked_options([now] if now else []))
    options = dict.fromkeys([*list(expected)[:_SHARES_SHOWN], *(o for o, share in observed.items() if share >= 0.1)])
    for option in options:
        texts = [(text, count) for text, count, own in reading.having(aspect) if option in own]
        label = ASPECTS[aspect].unseen if option == UNSEEN else ASPECTS[aspect].phrase(option)
        shares = round(expected.get(option, 0), 4), round(observed.get(option, 0), 4)
        yield Share(label.removeprefix("are "), *shares, commonest_texts(texts))
