"""Whether more values miss the prototype than good values do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from datapro.patterns.features import PROTOTYPE_FEATURES, UNSEEN, value_features
from datapro.patterns.prototype import Prototype
from datapro.patterns.tokens import notation_of, symbol_name
from datapro.records import cell_values
from datapro.verification.baseline.features import FEATURES
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Observation, ranked_options
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.checks.shifts import (
    SETTLED,
    TESTS_PER_FIELD,
    has_known_labels,
    is_midnight,
    is_sweeping,
    is_the_same_prose,
    unseen_shares,
)
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import CellRule
from datapro.verification.statistics import Fraction, has_risen, pooled
from datapro.wording import listed, percent

_PATTERNS_NAMED = 3


@dataclass(frozen=True)
class Misfits(CellRule):
    """Cells with a value whose form, start or end is none of these patterns."""

    part: str
    patterns: list[str]

    def offends(self, cell: str, field: FieldProfile) -> bool:
        features = (value_features(field.prototype, value) for value in cell_values(cell))
        return any(set(self.patterns).isdisjoint(own[self.part]) for own in features if self.part in own)


def prototype_misses(new: ColumnRun) -> Iterator[Finding]:
    """Against the anchor, a value also misses if it fits only by a pattern that came with drift."""
    field, reading = new.field, new.reading
    strictness = new.budget.shared(2 / TESTS_PER_FIELD)
    notations = [run.tallies["notation"] for run in (*new.past, reading.observation) if "notation" in run.tallies]
    if has_known_labels(field, reading) or (notations and is_midnight(notations)):
        return
    for name in filter(reading.tallies.__contains__, PROTOTYPE_FEATURES):
        feature, now = FEATURES[name], reading.tallies[name]
        past = [run.tallies[name] for run in new.past if name in run.tallies]
        patterns = field.prototype.end if name == "end" else field.prototype.start
        known = {option for tally in past for option in tally.options} - {UNSEEN}
        fitting = {str(pattern) for pattern in patterns if not new.anchor or not pattern.count or str(pattern) in known}
        missed = sum(support.evidence for option, support in now.options.items() if option not in fitting)
        before, after = unseen_shares(name, past), Fraction(missed, now.whole.evidence)
        expected = pooled(before).share
        if not past or (new.anchor and expected > SETTLED) or not has_risen(before, after, feature.prior, strictness):
            continue
        # Other content gives free text another shape, as on the next page of a list that is sorted by maker.
        is_fault = field.prototype.is_one_token or field.is_templated or is_sweeping(after.share - expected, strictness)
        rule = Misfits(name, sorted(fitting))
        offenders = [(text, count) for text, count, own in reading.having(name) if fitting.isdisjoint(own)]
        is_brief = all(
            field.prototype.token_count(text, field.prototype.symbols(text)) < field.prototype.min_tokens
            for text, _ in offenders
        )
        severity: Severity = (
            "critical" if is_fault and not (is_brief and is_the_same_prose(field, reading)) else "warning"
        )
        values, rows = reading.extent(offenders, now.whole.rows)
        how, usual = _difference(field.prototype, offenders, new.past)
        found = f"{values} do not match the prototype{how}"
        yield contrast(
            feature.code, field.name, found, usual, severity=severity, examples=offenders, rows=rows, rule=rule
        )


def _difference(prototype: Prototype, offenders: list[tuple[str, int]], past: Sequence[Observation]) -> tuple[str, str]:
    """What most of the offenders are like, and what values were like, in the respect in which most of them miss."""
    ways: Counter[tuple[str, str]] = Counter()
    for text, count in offenders:
        fit, symbols = prototype.fit(text), prototype.symbols(text)
        if prototype.is_one_token:
            ways["form", symbol_name(symbols[0])] += count
        elif fit.start and fit.end and not fit.length:
            ways["length", "more" if prototype.token_count(text, symbols) > prototype.max_tokens else "fewer"] += count
        else:
            side = "end" if fit.start and not fit.end else "start"
            reach = len(getattr(prototype, side)[0].symbols)
            ways[side, " ".join(map(symbol_name, symbols[:reach] if side == "start" else symbols[-reach:]))] += count
    (name, option), count = min(ways.items(), key=lambda way: (-way[1], way[0]))
    they = "they" if count == ways.total() else "most" if 2 * count > ways.total() else "some"
    if name == "length":
        return f": {they} have {option} tokens", f"they had {prototype.length}"
    shares = ranked_options([run.tallies[name] for run in past if name in run.tallies])
    if name == "form":
        usual = listed(
            [f"{_notation(one)} ({percent(share)})" for one, share in shares if one != UNSEEN], _PATTERNS_NAMED
        )
        return f": {they} are written as {_notation(option)}", f"they were written as {usual}"
    usual = listed([f"<{one}> ({percent(share)})" for one, share in shares if one != UNSEEN], _PATTERNS_NAMED)
    return f": {they} {FEATURES[name].phrase(option)}", f"they {FEATURES[name].past_wording.partition(' <')[0]} {usual}"


def _notation(form: str) -> str:
    return notation_of(f"<{form}>") or f"any {form}"
