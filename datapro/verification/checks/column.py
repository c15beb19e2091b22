"""The check of one column, from its value counts alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from datapro.patterns.format import NUMBER_KINDS, TEXT_KINDS, UNSEEN
from datapro.patterns.types.dates import is_calendar_word
from datapro.verification.baseline.features import ASPECTS
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Observation, Reading, day_of
from datapro.verification.checks.format import find_shifts, ranked_options
from datapro.verification.checks.scale import scale_findings
from datapro.verification.settings import Settings, Strictness
from datapro.verification.statistics import DriftPrior, Fraction, has_risen, pooled
from datapro.verification.table.column import Column
from datapro.verification.verdict import FieldEvidence, Finding, Severity, Share, contrast
from datapro.wording import commonest_texts, counted, percent, portion, quoted

_BLANKS = DriftPrior(drift=1 / 60, mixing=0.15, prior=0.05, effect=0.12, damping=1.0)
_REPEATS = DriftPrior(drift=1 / 20, mixing=0.1, prior=0.2, effect=0.35, damping=1.0)
_FIRST_REPEATS = replace(_REPEATS, drift=1 / 40, effect=0.2)  # a repeat where there was never one
_SIDE_TESTS = 1 / 5  # of a field's error budget, for each test but those of the aspects
_NEARLY_ALWAYS_FILLED = 0.1
_ALL_BUT_STRAYS = 0.99
_RARELY_REPEATED = 0.05
_DOUBT = 30  # a repeat this many times likelier than the budget allows is still worth a warning
_CLUMPED = 0.2  # of rows with one value
_FEWEST_LABELS = 10  # fewer rows may all be of one new kind by chance
_FEWEST_DISTINCT = 8  # fewer values share a word or a length by chance
_NEARLY_ALL = 0.9
_YEARS_BACK = 3  # the latest date of a sample moves by less
_SHORTEST_CUT = 10  # characters; shorter values have one length because they are codes
_PILE = 0.15  # of values: at least so many were longer than the limit, and so many more now stop at it
_ONE_LENGTH = 0.4  # where so many values had the limit's length before, it is their format
_MOSTLY = 0.7  # of values have the old word just inside, or of a word is added to the mean length
_SHARES_SHOWN = 5

_SYMPTOMS = ("format_changed", "notation_changed", "scale_changed", "new_values")
_ECHOES = {
    "garbled_text": _SYMPTOMS,
    "placeholder": ("stuck_value", *_SYMPTOMS),
    "stuck_value": _SYMPTOMS,
    "text_truncated": _SYMPTOMS,
    "list_changed": ("format_changed", "new_values"),
    "format_changed": ("new_values",),
}
_ECHO_ROWS = 1.25  # a finding about many more rows than its supposed cause is a fault of its own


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
    findings: dict[str, Finding] = {}
    for finding in chain(
        _compare(field, reading, strictness, anchor=False),
        _crept_in(field, reading, strictness),
        _against_sample(field, reading),
    ):
        # One finding for each code: the first, unless a later one is graver.
        first = findings.setdefault(finding.code, finding)
        if first.severity != "critical" and finding.severity == "critical":
            findings[finding.code] = finding
    return ColumnResult(_without_echoes(settings.applied(findings.values())), _evidence(field, reading))


def _crept_in(field: FieldProfile, reading: Reading, strictness: Strictness) -> Iterator[Finding]:
    for finding in _compare(field, reading, strictness, anchor=True) if field.recent else ():
        if finding.severity == "critical":
            message = finding.message.replace("; in the baseline,", "; it crept in, for in the accepted baseline,")
            yield replace(finding, message=message)


def _compare(field: FieldProfile, reading: Reading, strictness: Strictness, *, anchor: bool) -> Iterator[Finding]:
    """Against all past runs, or against the `anchor` of accepted runs alone."""
    past = field.accepted if anchor else field.history
    if reading.observation in past:  # a run that was accepted is good by definition
        return
    side = strictness.shared(_SIDE_TESTS)
    # Over months, an optional field comes and goes, and one label may come to fill a field that has few.
    if not anchor or pooled([run.blank for run in past]).share <= _NEARLY_ALWAYS_FILLED:
        yield from _blanks(field.name, past, reading.column, side)
    if reading.column.filled:
        if not anchor or field.kind not in ("category", "boolean"):
            yield from _stuck(field, past, reading, side)
        yield from scale_findings(field, reading, side, anchor=anchor)
        yield from find_shifts(field, reading, strictness, anchor=anchor)


def _blanks(name: str, past: Sequence[Observation], column: Column, strictness: Strictness) -> Iterator[Finding]:
    before, now = [run.blank for run in past], Fraction(column.rows - column.filled, column.rows)
    usual = pooled(before).share
    # A field that was often blank can still be lost: what counts then is how many values should have come.
    is_lost = not column.filled and all(run.filled for run in past) and _should_have_come(before, column.rows)
    has_more = has_risen(before, now, _BLANKS, strictness)
    if any(run.dashes for run in past) and now.share < _ALL_BUT_STRAYS:
        # The site writes a dash where it has no data, and how often follows what is listed. A scraper leaves nothing.
        empty_before = [Fraction(run.rows - run.filled - run.dashes, run.rows) for run in past]
        is_lost = has_risen(empty_before, Fraction(now.part - column.dashes, column.rows), _BLANKS, strictness)
    else:
        is_lost = is_lost or has_more
    if is_lost or has_more:
        severity: Severity = "critical" if is_lost else "warning"
        found = f"{column.rows - column.filled:,} of {counted(column.rows, 'row')} are blank"
        found += f", {column.dashes:,} of them with a dash" if column.dashes else ""
        expected, rows = f"{portion(usual)} were blank", int(now.part)
        yield contrast("blank_values", name, found, expected, severity=severity, rows=rows, rule={"blank": True})
    elif usual == 1 and column.filled:
        found = f"{column.filled:,} of {counted(column.rows, 'row')} have a value"
        examples, expected = column.sample.items(), "the field was always blank"
        yield contrast("new_field", name, found, expected, severity="info", examples=examples, rows=column.filled)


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
    now, usual = Fraction(count - 1, column.filled - 1), pooled(before).share
    if field.kind == "date":
        day, latest = day_of(value), max((run.latest or "" for run in past), default="")
        # A day's new rows rightly share their date, and so does a page of a list in which dates came in clumps.
        if day is None or day > latest or now.share < 1 or usual >= _CLUMPED:
            return
    # Short of filling the field, a repeated value is a fault only where values hardly ever repeated.
    is_varied = usual <= _RARELY_REPEATED and field.kind != "category"
    if now.share < (0.0 if is_varied else 0.95 if usual < _CLUMPED else 1.0):
        return
    firmness = _FIRST_REPEATS if usual == 0 and field.kind not in NUMBER_KINDS else _REPEATS
    is_certain = has_risen(before, now, firmness, strictness) or _labels_gave_way(field, past, column)
    if is_certain or (is_varied and has_risen(before, now, firmness, strictness.shared(_DOUBT))):
        found = f"{count:,} of {column.filled:,} values are {quoted(value)}"
        filled = pooled([Fraction(run.commonest, run.filled) for run in past]).share
        expected = f"the commonest value filled {percent(filled)}"
        finding = contrast("stuck_value", field.name, found, expected, examples=[(value, count)], rows=count)
        yield replace(finding, severity="critical" if is_certain else "warning", rule={"text": value})


def _labels_gave_way(field: FieldProfile, past: Sequence[Observation], column: Column) -> bool:
    """Whether one label that was never seen fills a field in which most runs had several."""
    if field.is_list or len(column.keys) > 1 or column.filled < _FEWEST_LABELS:
        return False
    value = column.commonest[0]
    if field.kind == "category":
        is_new = field.labels.isdisjoint(field.format.value_traits(value)["value"])
    else:  # a few rows of labels are learned as text
        is_new = field.kind == "text" and value not in field.sample and all(2 * r.commonest >= r.filled for r in past)
    return is_new and 2 * sum(run.distinct > 1 for run in past) > len(past)


def _against_sample(field: FieldProfile, reading: Reading) -> Iterator[Finding]:
    if field.kind in TEXT_KINDS and reading.observation not in field.history:
        known, values = list(dict.fromkeys(field.values)), list(reading.values)
        if min(len(known), len(values)) >= _FEWEST_DISTINCT:
            yield from _truncated(field.name, known, reading)
            yield from _glued(field.name, known, reading)
    elif reading.column.filled >= _FEWEST_LABELS:
        yield from _inverted(field, reading.column) if field.kind == "boolean" else _gone_back(field, reading)


def _inverted(field: FieldProfile, column: Column) -> Iterator[Finding]:
    """Only a warning: at night, every shop that was open is closed."""
    value, count = column.commonest
    before = Fraction(field.sample.get(value, 0), sum(field.sample.values())).share
    if before <= 1 - _NEARLY_ALL and count >= _NEARLY_ALL * column.filled:
        found, expected = f"{count:,} of {column.filled:,} values are {quoted(value)}", f"{portion(before)} were"
        yield contrast("stuck_value", field.name, found, expected, severity="warning", rows=count, rule={"text": value})


def _gone_back(field: FieldProfile, reading: Reading) -> Iterator[Finding]:
    """Only a warning: a crawl may have reached the archive."""
    before, now = min((run.latest for run in field.history if run.latest), default=None), reading.observation.latest
    if before and now and int(before[:4]) - int(now[:4]) >= _YEARS_BACK:
        found, expected, examples = f"the latest date is {now}", f"it was {before} or later", reading.values.items()
        rows, rule = reading.column.filled, {"filled": True}
        yield contrast(
            "scale_changed", field.name, found, expected, severity="warning", examples=examples, rows=rows, rule=rule
        )


def _truncated(name: str, known: list[str], reading: Reading) -> Iterator[Finding]:
    """Values pile up at a greatest length that many used to exceed. A counter that starts again loses only a digit."""
    limit = max(map(len, reading.values))
    cut = [(text, count) for text, count in reading.values.items() if len(text) >= limit - 1]
    longer = sum(len(text) > limit + 2 for text in known) / len(known)
    as_long = sum(limit - 1 <= len(text) <= limit for text in known) / len(known)
    is_pile = as_long < _ONE_LENGTH and len(cut) / len(reading.values) >= as_long + max(_PILE, longer / 2)
    if limit >= _SHORTEST_CUT and len(cut) >= _FEWEST_DISTINCT and longer >= _PILE and is_pile:
        values, rows = reading.extent(cut)
        found, expected = f"{values} stop at {limit} characters", f"{percent(longer)} were longer"
        yield contrast("text_truncated", name, found, expected, examples=cut, rows=rows, rule={"length": limit - 1})


def _glued(name: str, known: list[str], reading: Reading) -> Iterator[Finding]:
    """Nearly every value has gained the same word at one end, and is longer by it or has the old end just inside."""
    for side, verb in ((0, "start"), (-1, "end")):
        words = Counter(text.split(" ")[side] for text in reading.values)
        word, count = words.most_common(1)[0]
        bare = word.strip("!:()[]")
        if count < _NEARLY_ALL * len(reading.values) or not bare.isalpha() or is_calendar_word(bare):
            continue
        before = Counter(text.split(" ")[side] for text in known)
        if before[word]:
            continue
        glued = [(text, n) for text, n in reading.values.items() if text.split(" ")[side] == word]
        inner = [text.split(" ")[:: 1 + 2 * side][1:3] for text, _ in glued]
        shifted = sum(any(map(before.__contains__, near)) for near in inner) >= _MOSTLY * len(glued)
        # Where one word led before, another may lead now, as on the next page of a sorted list.
        was_varied = before.most_common(1)[0][1] < len(known) / 2
        is_longer = _mean_words(list(reading.values)) - _mean_words(known) >= _MOSTLY
        if (shifted or is_longer) if was_varied else (shifted and is_longer):
            values, rows = reading.extent(glued)
            found, rule = f"{values} {verb} with {quoted(word)}", {"word": word, "side": side}
            yield contrast("format_changed", name, found, "none did", examples=glued, rows=rows, rule=rule)


def _mean_words(texts: list[str]) -> float:
    return sum(text.count(" ") + 1 for text in texts) / len(texts)


def _without_echoes(findings: list[Finding]) -> list[Finding]:
    """Leave out what only follows from a more telling finding: a stuck value has a new shape too."""
    causes = [finding for finding in findings if finding.severity == "critical"]
    return [
        finding
        for finding in findings
        if not any(finding.code in _ECHOES.get(c.code, ()) and finding.rows <= _ECHO_ROWS * c.rows for c in causes)
    ]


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
