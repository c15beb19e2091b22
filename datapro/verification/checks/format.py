"""The test of each aspect: has an option's share moved, or have unseen options come?"""

from collections.abc import Iterator
from dataclasses import dataclass

from datapro.patterns.features import PROTOTYPE_FEATURES, UNSEEN, WORD_STEPS
from datapro.verification.baseline.features import FEATURES, Feature
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Reading, Tally, ranked_options, row_share
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.checks.scale import is_far_from_zero
from datapro.verification.checks.shifts import (
    SETTLED,
    TESTS_PER_FIELD,
    HasFeature,
    has_known_labels,
    is_midnight,
    is_sweeping,
    is_the_same_prose,
    unseen_shares,
)
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.statistics import Fraction, Strictness, has_risen, pooled
from datapro.wording import listed, percent, portion

_RUNS_TO_CLOSE_A_SET = 3  # in one run, a small set of values may only be the part of a sorted list that was fetched
_FAR_STEPS = 2  # a factor of about three in words
_STRAY = 0.02


@dataclass(frozen=True)
class _Shift:
    """The offending values are those with one of `options`, or if `lacking`, those with none of them."""

    feature: str
    options: frozenset[str]
    lacking: bool
    size: float
    unseen: bool = False


def find_shifts(new: ColumnRun) -> Iterator[Finding]:
    """One finding for each code whose features have shifted. Against the `anchor`, a mix of forms may move freely."""
    field, reading, past, anchor = new.field, new.reading, new.past, new.anchor
    strictness = new.budget.shared(1 / TESTS_PER_FIELD)
    found: dict[str, Finding] = {}
    is_remixed = has_known_labels(field, reading)
    for feature, now in reading.tallies.items():
        code, tallies = FEATURES[feature].code, [run.tallies[feature] for run in past if feature in run.tallies]
        if (
            feature in PROTOTYPE_FEATURES
            or not tallies
            or (code in found and found[code].severity == "critical")
            or (anchor and code == "new_values")
        ):
            continue
        if (feature == "notation" and is_midnight([now, *tallies])) or (
            is_remixed and FEATURES[feature].follows_content
        ):
            continue
        if (feature == "zero" and not is_far_from_zero(field)) or (feature == "sign" and anchor):
            continue
        shifts = list(_shifts(feature, tallies, now, strictness, settled_only=anchor))
        faults = [shift for shift in shifts if _is_fault(shift, field, reading, tallies, strictness)]
        if faults or (shifts and code not in found):
            # Shifts of about one size are one change seen from two sides, and what came says more than what went.
            shift = max(
                faults or shifts,
                key=lambda s: (round(s.size, 1), not s.lacking, not s.unseen, s.size, sorted(s.options)),
            )
            found[code] = _finding(field.name, shift, "critical" if faults else "warning", tallies, reading)
    yield from found.values()


def _is_fault(shift: _Shift, field: FieldProfile, reading: Reading, past: list[Tally], strictness: Strictness) -> bool:
    """Whether other content could not have caused the shift. A list sorted by maker changes shape page by page."""
    feature = FEATURES[shift.feature]
    if feature.code == "new_values" and len(past) < _RUNS_TO_CLOSE_A_SET:
        return False
    if shift.feature == "sign":  # a temperature or a day's change may turn negative, and a price may not
        return field.kind == "money"
    if shift.feature in ("words", "length", "shape") and shift.lacking and is_the_same_prose(field, reading):
        return False
    if not feature.follows_content or is_sweeping(shift.size, strictness):
        return True
    if shift.feature == "words":
        # Values far longer than any before, or far shorter, are from another element.
        (option,) = shift.options
        at = WORD_STEPS.index(int(option)) + (_FAR_STEPS if shift.lacking else -_FAR_STEPS)
        if 0 <= at < len(WORD_STEPS) and abs(row_share(past, str(WORD_STEPS[at])) - shift.lacking) <= _STRAY:
            return True
    return field.is_templated


def _shifts(
    name: str, past: list[Tally], now: Tally, strictness: Strictness, *, settled_only: bool
) -> Iterator[_Shift]:
    feature = FEATURES[name]

    def rise(before: list[Fraction], after: Fraction) -> float:
        expected = pooled(before).share
        if settled_only and expected > SETTLED:
            return 0.0
        return after.share - expected if has_risen(before, after, feature.prior, strictness) else 0.0

    known = {option for tally in past for option in tally.options} - {UNSEEN}
    least = feature.prior.effect * strictness.effect
    for option in sorted(known.union(now.options)) if feature.watch != "neither" else ():
        after = now.fraction(option)
        if option not in known and (after.share < least or name == "notation"):  # a new notation misses the prototype
            continue
        before = [tally.fraction(option) for tally in past]
        if option not in known and feature.unseen:  # it is one of many that could have come
            before = unseen_shares(name, past)
        if feature.watch != "fall" and (size := rise(before, after)):
            yield _Shift(name, frozenset([option]), False, size)
        if feature.watch != "rise" and option in known and (size := rise([f.rest for f in before], after.rest)):
            yield _Shift(name, frozenset([option]), True, size)
    if feature.unseen:
        unseen = sum(support.evidence for option, support in now.options.items() if option not in known)
        if size := rise(unseen_shares(name, past), Fraction(unseen, now.whole.evidence)):
            yield _Shift(name, frozenset(known), True, size, unseen=True)


def _finding(name: str, shift: _Shift, severity: Severity, past: list[Tally], reading: Reading) -> Finding:
    feature, whole = FEATURES[shift.feature], reading.tallies[shift.feature].whole.rows
    rule = HasFeature(shift.feature, sorted(shift.options), shift.lacking)
    offenders = [(text, count) for text, count, options in reading.having(shift.feature) if rule.holds_for(options)]
    values, rows = reading.extent(offenders, whole)
    if shift.unseen:
        found, expected = f"{values} {feature.unseen}", _usual(feature, past)
    else:
        (option,) = shift.options
        share, phrase = row_share(past, option), feature.phrase(option)
        if shift.lacking and "at least" in feature.wording:
            share, phrase = 1 - share, phrase.replace("at least", "fewer than", 1)
        elif shift.lacking:
            phrase = f"are not {phrase.removeprefix('are ')}" if phrase.startswith("are ") else f"do not {phrase}"
        found, expected = f"{values} {phrase}", f"{portion(share)} {feature.did}"
        if not shift.lacking and feature.unseen and share < SETTLED:
            expected = _usual(feature, past)
    return contrast(feature.code, name, found, expected, severity=severity, examples=offenders, rows=rows, rule=rule)


def _usual(feature: Feature, past: list[Tally]) -> str:
    usual = [(option, share) for option, share in ranked_options(past) if option != UNSEEN][:3]
    if not usual:
        return "none did"
    before, _, after = feature.past_wording.partition("{}")
    opening = before[len(before.rstrip("<")) :]
    options = listed(f"{opening}{option}{after} ({percent(share)})" for option, share in usual)
    return f"they {before.removesuffix(opening)}{options}"
