"""The test of each aspect: has an option's share moved, or have unseen options come?"""

from collections.abc import Iterator
from dataclasses import dataclass

from datapro.patterns.format import UNSEEN, WORD_STEPS
from datapro.records import cell_values
from datapro.verification.baseline.features import ASPECTS, Aspect
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Reading, Tally, ranked_options, row_share
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.checks.scale import is_far_from_zero
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import CellRule
from datapro.verification.statistics import Fraction, Strictness, has_risen, pooled
from datapro.wording import listed, percent, portion

_TESTS_PER_FIELD = 10  # the aspects overlap so much that they count as about this many independent tests
_RUNS_TO_CLOSE_A_SET = 3  # in one run, a small set of values may only be the part of a sorted list that was fetched
_SWEEPING = 0.8  # of values: content moved free text by less than this on real sites, and a wrong element by more
_FAR_STEPS = 2  # a factor of about three in words
_STRAY = 0.02
_SETTLED = 0.1  # a share this near to none or to all is format, not a mix


@dataclass(frozen=True)
class _Shift:
    """The offending values are those with one of `options`, or if `lacking`, those with none of them."""

    aspect: str
    options: frozenset[str]
    lacking: bool
    size: float
    unseen: bool = False


@dataclass(frozen=True)
class HasFeature(CellRule):
    """Cells with one of these values of a feature, or if `lacking`, with none of them."""

    aspect: str
    options: list[str]
    lacking: bool

    def offends(self, cell: str, field: FieldProfile) -> bool:
        traits = [field.format.cell_traits(cell), *map(field.format.value_traits, cell_values(cell))]
        return any(self.holds_for(one[self.aspect]) for one in traits if self.aspect in one)

    def holds_for(self, options: tuple[str, ...]) -> bool:
        return set(options).isdisjoint(self.options) == self.lacking


def find_shifts(new: ColumnRun) -> Iterator[Finding]:
    """One finding for each code whose aspects have shifted. Against the `anchor`, a mix of forms may move freely."""
    field, reading, past, anchor = new.field, new.reading, new.past, new.anchor
    strictness = new.budget.shared(1 / _TESTS_PER_FIELD)
    found: dict[str, Finding] = {}
    is_remixed = _has_known_labels(field, reading)
    for aspect, now in reading.tallies.items():
        code, tallies = ASPECTS[aspect].code, [run.tallies[aspect] for run in past if aspect in run.tallies]
        if not tallies or (code in found and found[code].severity == "critical") or (anchor and code == "new_values"):
            continue
        if (aspect == "notation" and _is_midnight([now, *tallies])) or (is_remixed and ASPECTS[aspect].follows_content):
            continue
        if (aspect == "zero" and not is_far_from_zero(field)) or (aspect == "sign" and anchor):
            continue
        shifts = list(_shifts(aspect, tallies, now, strictness, settled_only=anchor))
        faults = [shift for shift in shifts if _is_fault(shift, field, tallies, strictness)]
        if faults or (shifts and code not in found):
            # Shifts of about one size are one change seen from two sides, and what came says more than what went.
            shift = max(
                faults or shifts,
                key=lambda s: (round(s.size, 1), not s.lacking, not s.unseen, s.size, sorted(s.options)),
            )
            found[code] = _finding(field.name, shift, "critical" if faults else "warning", tallies, reading)
    yield from found.values()


def _has_known_labels(field: FieldProfile, reading: Reading) -> bool:
    """Whether a category holds the labels that it had. Any change in its shape then comes from their shares."""
    now = reading.tallies.get("value")
    known = sum(support.rows for label, support in now.options.items() if label in field.labels) if now else 0
    return now is not None and known >= (1 - _SETTLED) * now.whole.rows


def _is_fault(shift: _Shift, field: FieldProfile, past: list[Tally], strictness: Strictness) -> bool:
    """Whether other content could not have caused the shift. A list sorted by maker changes shape page by page."""
    aspect = ASPECTS[shift.aspect]
    if aspect.code == "new_values" and len(past) < _RUNS_TO_CLOSE_A_SET:
        return False
    if shift.aspect == "sign":  # a temperature or a day's change may turn negative, and a price may not
        return field.kind == "money"
    if not aspect.follows_content or shift.size >= 1 - (1 - _SWEEPING) / strictness.effect**2:
        return True
    if shift.aspect == "words":
        # Values far longer than any before, or far shorter, are from another element.
        (option,) = shift.options
        at = WORD_STEPS.index(int(option)) + (_FAR_STEPS if shift.lacking else -_FAR_STEPS)
        if 0 <= at < len(WORD_STEPS) and abs(row_share(past, str(WORD_STEPS[at])) - shift.lacking) <= _STRAY:
            return True
    return field.is_templated


def _is_midnight(notations: list[Tally]) -> bool:
    """A run's one time stamp reads as a plain date when the run starts on the stroke of midnight."""
    stamps = {"YYYY-N-N", "YYYY-N-NThh:mm"}
    return all(tally.whole.distinct == 1 and stamps.issuperset(tally.options) for tally in notations)


def _shifts(
    name: str, past: list[Tally], now: Tally, strictness: Strictness, *, settled_only: bool
) -> Iterator[_Shift]:
    aspect = ASPECTS[name]

    def rise(before: list[Fraction], after: Fraction) -> float:
        expected = pooled(before).share
        if settled_only and expected > _SETTLED:
            return 0.0
        return after.share - expected if has_risen(before, after, aspect.firmness, strictness) else 0.0

    known = {option for tally in past for option in tally.options} - {UNSEEN}
    least = aspect.firmness.effect * strictness.effect
    for option in sorted(known.union(now.options)) if aspect.watch != "neither" else ():
        after = now.fraction(option)
        if option not in known and after.share < least:
            continue
        before = [tally.fraction(option) for tally in past]
        if option not in known and aspect.unseen:  # it is one of many that could have come
            before = _unseen_shares(name, past)
        if aspect.watch != "fall" and (size := rise(before, after)):
            yield _Shift(name, frozenset([option]), False, size)
        if aspect.watch != "rise" and option in known and (size := rise([f.rest for f in before], after.rest)):
            yield _Shift(name, frozenset([option]), True, size)
    if aspect.unseen:
        unseen = sum(support.evidence for option, support in now.options.items() if option not in known)
        if size := rise(_unseen_shares(name, past), Fraction(unseen, now.whole.evidence)):
            yield _Shift(name, frozenset(known), True, size, unseen=True)


def _unseen_shares(aspect: str, past: list[Tally]) -> list[Fraction]:
    """How much of each past run would have been unseen without it: by the other runs, or else by Good and Turing."""
    shares = []
    for tally in past:
        elsewhere = {option for other in past if other is not tally for option in other.options}
        unseen = tally.dropped
        for option, support in tally.options.items():
            if option == UNSEEN:
                unseen += support.evidence
            elif option not in elsewhere:
                is_single = (support.rows if aspect == "value" else support.distinct) == 1  # a label is one value
                unseen += support.evidence if len(past) > 2 else is_single
        shares.append(Fraction(unseen, tally.whole.evidence))
    return shares


def _finding(name: str, shift: _Shift, severity: Severity, past: list[Tally], reading: Reading) -> Finding:
    aspect, whole = ASPECTS[shift.aspect], reading.tallies[shift.aspect].whole.rows
    rule = HasFeature(shift.aspect, sorted(shift.options), shift.lacking)
    offenders = [(text, count) for text, count, options in reading.having(shift.aspect) if rule.holds_for(options)]
    values, rows = reading.extent(offenders, whole)
    if shift.unseen:
        found, expected = f"{values} {aspect.unseen}", _usual(aspect, past)
    else:
        (option,) = shift.options
        share, phrase = row_share(past, option), aspect.phrase(option)
        if shift.lacking and "at least" in aspect.wording:
            share, phrase = 1 - share, phrase.replace("at least", "fewer than", 1)
        elif shift.lacking:
            phrase = f"are not {phrase.removeprefix('are ')}" if phrase.startswith("are ") else f"do not {phrase}"
        found, expected = f"{values} {phrase}", f"{portion(share)} {aspect.did}"
        if not shift.lacking and aspect.unseen and share < _SETTLED:
            expected = _usual(aspect, past)
    return contrast(aspect.code, name, found, expected, severity=severity, examples=offenders, rows=rows, rule=rule)


def _usual(aspect: Aspect, past: list[Tally]) -> str:
    usual = [(option, share) for option, share in ranked_options(past) if option != UNSEEN][:3]
    if not usual:
        return "none did"
    before, _, after = aspect.past_wording.partition("{}")
    opening = before[len(before.rstrip("<")) :]
    options = listed(f"{opening}{option}{after} ({percent(share)})" for option, share in usual)
    return f"they {before.removesuffix(opening)}{options}"
