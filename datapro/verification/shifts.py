"""The test of each aspect: has an option's share moved, or have unseen options come?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from datapro.verification.aspects import ASPECTS, UNSEEN, Aspect
from datapro.verification.observations import Observation, Reading, Support, Tally
from datapro.verification.settings import Strictness
from datapro.verification.statistics import Fraction, has_risen, pooled
from datapro.verification.verdicts import Finding, Severity
from datapro.verification.wording import EXAMPLES, listed, percent, shortened

_TESTS_PER_FIELD = 10  # the aspects overlap so much that they count as about this many independent tests
_RUNS_TO_CLOSE_A_SET = 3  # in one run, a small set of values may only be the part of a sorted list that was fetched
_SETTLED = 0.1  # a share this near to none or to all is format, not a mix


@dataclass(frozen=True)
class _Shift:
    """The offending values are those with one of `options`, or if `lacking`, those with none of them."""

    aspect: str
    options: frozenset[str]
    lacking: bool
    size: float
    unseen: bool = False


def find_shifts(
    name: str, past: Sequence[Observation], reading: Reading, strictness: Strictness, *, settled_only: bool
) -> Iterator[Finding]:
    """One finding for each code whose aspects have shifted. `settled_only` lets a mix of forms move freely."""
    strictness = strictness.shared(1 / _TESTS_PER_FIELD)
    reported = set()
    for aspect, now in reading.tallies.items():
        tallies = [run.tallies[aspect] for run in past if aspect in run.tallies]
        if not tallies or ASPECTS[aspect].code in reported:
            continue
        shifts = list(_shifts(aspect, tallies, now, strictness, settled_only))
        if shifts:
            reported.add(ASPECTS[aspect].code)
            # Shifts of about one size are one change seen from two sides, and what came says more than what went.
            shift = max(
                shifts, key=lambda s: (round(s.size, 1), not s.lacking, not s.unseen, s.size, sorted(s.options))
            )
            yield _finding(name, shift, tallies, reading)


def _shifts(name: str, past: list[Tally], now: Tally, strictness: Strictness, settled_only: bool) -> Iterator[_Shift]:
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
            before = _unseen_shares(past)
        if aspect.watch != "fall" and (size := rise(before, after)):
            yield _Shift(name, frozenset([option]), False, size)
        if aspect.watch != "rise" and option in known and (size := rise([f.rest for f in before], after.rest)):
            yield _Shift(name, frozenset([option]), True, size)
    if aspect.unseen:
        unseen = sum(support.evidence for option, support in now.options.items() if option not in known)
        if size := rise(_unseen_shares(past), Fraction(unseen, now.whole.evidence)):
            yield _Shift(name, frozenset(known), True, size, unseen=True)


def _unseen_shares(past: list[Tally]) -> list[Fraction]:
    """How much of each past run would have been unseen without it: by the other runs, or else by Good and Turing."""
    shares = []
    for tally in past:
        elsewhere = {option for other in past if other is not tally for option in other.options}
        unseen = tally.dropped
        for option, support in tally.options.items():
            if option == UNSEEN:
                unseen += support.evidence
            elif option not in elsewhere:
                unseen += support.evidence if len(past) > 2 else support.distinct == 1
        shares.append(Fraction(unseen, tally.whole.evidence))
    return shares


def _finding(name: str, shift: _Shift, past: list[Tally], reading: Reading) -> Finding:
    aspect, now = ASPECTS[shift.aspect], reading.tallies[shift.aspect]
    offends = offence(shift.options, lacking=shift.lacking)
    offenders = [(text, count) for text, count, options in reading.having(shift.aspect) if offends(options)]
    hits, whole = sum(count for _, count in offenders), now.whole.rows
    column = reading.column
    scale = column.filled / sum(column.sample.values())
    if shift.unseen:
        found = f"{of_values(hits, whole, scale)} {aspect.unseen}"
        expected = _usual(aspect, past)
    else:
        (option,) = shift.options
        found = f"{of_values(whole - hits if shift.lacking else hits, whole, scale)} {aspect.phrase(option)}"
        share = row_share(past, option)
        expected = f"{percent(share) if share else 'none'} did"
        if not shift.lacking and aspect.unseen and share < _SETTLED:
            expected = _usual(aspect, past)
    severity: Severity = "critical"
    if aspect.code == "new_values" and len(past) < _RUNS_TO_CLOSE_A_SET:
        severity = "warning"
    return Finding(
        aspect.code,
        name,
        severity,
        sentence(found, expected),
        expected=expected if expected[-4:] != " did" else f"{expected[:-4]} {aspect.phrase(min(shift.options))}",
        found=found,
        examples=commonest_texts(offenders),
        rows=min(column.filled, round(hits * scale)),
        _rule={"aspect": shift.aspect, "options": sorted(shift.options), "lacking": shift.lacking},
    )


def offence(options: frozenset[str], *, lacking: bool) -> Callable[[tuple[str, ...]], bool]:
    """The test of whether a value with these options in the aspect is at fault."""
    return lambda own: options.isdisjoint(own) == lacking


def row_share(past: Sequence[Tally], option: str) -> float:
    """The share of past values that had an option."""
    return pooled([Fraction(tally.options.get(option, Support()).rows, tally.whole.rows) for tally in past]).share


def ranked_options(past: Sequence[Tally]) -> list[tuple[str, float]]:
    """Past options with their shares, the commonest first."""
    shares = {option: row_share(past, option) for option in {option for tally in past for option in tally.options}}
    return sorted(shares.items(), key=lambda pair: (-pair[1], pair[0]))


def _usual(aspect: Aspect, past: list[Tally]) -> str:
    usual = [(option, share) for option, share in ranked_options(past) if option != UNSEEN][:3]
    before, _, after = aspect.wording.partition("{}")
    opening = before[len(before.rstrip("<")) :]
    options = listed(f"{opening}{option}{after} ({percent(share)})" for option, share in usual)
    return f"they {before.removesuffix(opening)}{options}"


def of_values(count: int, whole: int, scale: float = 1.0) -> str:
    """`3 of 50 values`, or an estimate where a sample stands for `scale` times as many."""
    if scale == 1:
        return f"{count:,} of {whole:,} values"
    return f"{percent(count / whole)} of about {round(whole * scale):,} values"


def sentence(found: str, expected: str) -> str:
    return f"{found[0].upper()}{found[1:]}; in the baseline, {expected}."


def commonest_texts(counted: Sequence[tuple[str, int]]) -> tuple[str, ...]:
    ranked = sorted(counted, key=lambda pair: -pair[1])
    return tuple(dict.fromkeys(shortened(text, 200) for text, _ in ranked[:EXAMPLES]))
