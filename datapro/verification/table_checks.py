"""The checks that need whole rows: size, missing and new fields, repeats, swaps and freshness."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from datapro.records import Records
from datapro.verification.cadence import Cadence, Repeats, RunSummary
from datapro.verification.column_checks import check_column
from datapro.verification.keys import Keys
from datapro.verification.runs import Run, as_run, pages_of, table_of
from datapro.verification.settings import Settings, Strictness
from datapro.verification.siblings import sibling_findings
from datapro.verification.small_runs import FEW_ROWS, small_run_findings
from datapro.verification.statistics import surprise
from datapro.verification.tables import Table
from datapro.verification.verdicts import Finding, Severity, contrast
from datapro.verification.wording import EXAMPLES, commonest_texts, counted, listed, number, percent

if TYPE_CHECKING:
    from datapro.verification.profile import Profile

TABLE_BUDGET = 0.2  # of a run's chance of a false alarm; the fields share the rest
FEWEST_ROWS = 5  # with fewer, even half the rows can be wrong by chance
_LATEST_RUNS = 20
_CREEPING_RUNS = 40  # a slower loss cannot be told from a change of season, and is only a warning
_CREPT = 0.5
_FEWEST_FALLS = 6
_UNSEEN_SPREAD = 6
_RUNS_TO_KNOW_SIZE = 3  # one or two exports do not say how large a run should be
_USUAL_SIZE_DEVIATION = 0.08  # of the logarithm of a row count, until runs tell better
_LEAST_SHRINKAGE = 0.25
_LEAST_REPEATS = 0.2
_LEAST_REPEATED_KEYS = 0.05


def check_table(profile: "Profile", records: "Records | Run", settings: Settings | None = None) -> list[Finding]:
    """Everything that `Profile.verify` finds beyond the checks of the columns that are there."""
    settings = settings or Settings()
    run = as_run(records)
    table = table_of(run).renamed(profile.fields)
    cadence, strictness = profile._cadence, settings.strictness(None).shared(TABLE_BUDGET / 4)
    now = summarise(run, table, profile._content_fields, profile.key)
    incremental = profile.mode == "incremental"
    if not table.rows:
        if findings := list(_no_rows(cadence, incremental)):
            missing = [_missing(name, "the run has no rows", 0) for name in _required(profile, settings)]
            findings += missing if findings[0].severity == "critical" else []
        graded = settings.applied(findings)
        return graded if graded and graded[0].severity == "critical" else graded[:1]
    findings = [*_fields(profile, table, settings), *_too_few(cadence, now, incremental), *_stale(cadence, now)]
    if not any(
        (run.fingerprint, run.rows, run.pages) == (now.fingerprint, now.rows, now.pages) for run in cadence.anchor
    ):
        findings += _row_count(cadence, now, strictness, incremental)
        findings += _rows_per_page(cadence, now, strictness, incremental)
        repeated = list(_repeated_rows(profile, table, now, settings, strictness))
        findings += repeated or _repeated_keys(profile, table, now, strictness)
        findings += sibling_findings(profile.columns, profile._equal_shares, table, settings, TABLE_BUDGET / 2)
    blamed = {finding.field for finding in findings if finding.severity == "critical"}
    small = small_run_findings(profile.columns, table, settings, incremental=incremental)
    findings += [finding for finding in small if finding.field not in blamed]
    return settings.applied(findings)


def summarise(run: Run, table: Table, content: Sequence[str], key: Sequence[str]) -> RunSummary:
    """What is kept of a run as a whole."""
    distinct, counts = np.unique(_filled(table.row_keys(content)), return_counts=True)
    repeated_keys = Repeats.among(_filled(table.row_keys(key))).extra if key else 0
    at = run.at.isoformat() if run.at else None
    return RunSummary(
        table.rows, pages_of(run), at, f"{int(distinct.sum()):016x}", Repeats.counted(counts), repeated_keys
    )


def repeating_rows(table: Table, fields: Sequence[str]) -> list[int]:
    """The positions of rows that repeat an earlier one in these fields."""
    keys = table.row_keys(fields)
    repeats = keys != 0
    repeats[np.unique(keys, return_index=True)[1]] = False
    return np.flatnonzero(repeats).tolist()


def _filled(row_keys: Keys) -> Keys:
    return row_keys.compress(row_keys != 0)


def _required(profile: "Profile", settings: Settings) -> list[str]:
    return [name for name, field in profile.columns.items() if field.kind != "empty" and not settings.ignores(name)]


def _no_rows(cadence: Cadence, incremental: bool) -> Iterator[Finding]:
    counts = [run.rows for run in cadence.history]
    silent = cadence.still + 1 if counts[-1] == 0 else 0
    earlier = counts[: max(1, len(counts) - silent)]
    quiet_share = earlier.count(0) / len(earlier)
    expected = _usual_rows(earlier)
    if not quiet_share and len(earlier) >= _RUNS_TO_KNOW_SIZE and median(earlier) <= 4:
        quiet_share = 0.2  # where a few rows are usual, none will come some day
    if not quiet_share and incremental and (len(earlier) < _RUNS_TO_KNOW_SIZE or min(earlier) < FEW_ROWS):
        quiet_share = 0.3
    if not quiet_share:
        yield contrast("no_rows", None, "the run has no rows", expected)
    elif silent >= 2 * (cadence.longest_still + 1) and max(quiet_share, 0.5) ** (silent + 1) < 0.001:
        found = f"{silent + 1} runs in a row have had no rows"
        yield contrast("no_rows", None, found, expected)


def _usual_rows(counts: Sequence[int]) -> str:
    if min(counts) == max(counts):
        return f"a run had {counted(counts[0], 'row')}"
    return f"runs had {min(counts):,} to {max(counts):,} rows"


def _too_few(cadence: Cadence, now: RunSummary, incremental: bool) -> Iterator[Finding]:
    if now.rows < FEW_ROWS:
        # Where such runs are the norm they must be able to pass, or the source could never be called healthy.
        can_pass = now.rows >= FEWEST_ROWS or incremental or any(run.rows < FEW_ROWS for run in cadence.history)
        found = counted(now.rows, "row")
        message = f"With {found}, only a plain fault would show."
        yield Finding("too_few_rows", None, "info" if can_pass else "warning", message, f"{FEW_ROWS} rows", found)


def _missing(name: str, found: str, rows: int, severity: Severity = "critical") -> Finding:
    return contrast("missing_field", name, found, "it had values", severity=severity, rows=rows, rule={"blank": True})


def _fields(profile: "Profile", table: Table, settings: Settings) -> Iterator[Finding]:
    new = [name for name, column in table.columns.items() if name not in profile.columns and column.filled]
    new = sorted(name for name in new if not settings.ignores(name))
    for name in _required(profile, settings):
        if name not in table.columns:
            # JSON leaves out a field that CSV leaves blank, so the two are judged alike.
            blank = check_column(profile.columns[name], table.column(name), table.rows, settings)
            if critical := [f for f in blank.findings if f.code == "blank_values"]:
                hint = f" (new: {listed(new)})" if new else ""
                yield _missing(name, f"the field is gone{hint}", table.rows, critical[0].severity)
    for name in new:
        column = table.columns[name]
        found = f"a new field has values in {column.filled:,} of {counted(table.rows, 'row')}"
        examples = commonest_texts(list(column.sample.items()))
        message = f"{found.capitalize()}. It is not checked until the baseline is learned or accepted again."
        yield Finding("new_field", name, "warning", message, "no such field", found, examples, column.filled)


def _is_far(past: Sequence[float], now: float, strictness: Strictness, noise: float) -> bool:
    """Whether a size is beyond every past one, by enough to matter and by more than they vary."""
    if min(past) <= now <= max(past):
        return False
    nearest = min(median(past), *past[-3:]) if now < min(past) else max(median(past), *past[-3:])
    if min(now / nearest, nearest / now) > (1 - _LEAST_SHRINKAGE) ** strictness.effect:
        return False
    logs = [math.log(size) for size in past]
    # A few runs that differ at all may be the narrow part of a wide range.
    doubt = _UNSEEN_SPREAD * (max(logs) - min(logs)) / len(logs)
    deviation = math.hypot(_USUAL_SIZE_DEVIATION, noise, doubt)
    return surprise(logs, math.log(now), usual_deviation=deviation) < strictness.alpha * 10


def _row_count(cadence: Cadence, now: RunSummary, strictness: Strictness, incremental: bool) -> Iterator[Finding]:
    counts = [run.rows for run in cadence.history]
    if 0 in counts:
        return
    found, severity = f"the run has {counted(now.rows, 'row')}", _loss_severity(incremental)
    if len(counts) < _RUNS_TO_KNOW_SIZE and not incremental and min(counts) / 2 >= max(FEW_ROWS, now.rows + 1):
        expected, severity = _usual_rows(counts), "warning"
    elif _is_far(counts[-_LATEST_RUNS:], now.rows, strictness, 1 / math.sqrt(median(counts))):
        expected = _usual_rows(counts[-_LATEST_RUNS:])
        # What the source has done before is no sign of breakage.
        is_lost = now.rows < (1 - _LEAST_SHRINKAGE) * min(counts)
        severity = "info" if len(counts) < _RUNS_TO_KNOW_SIZE else severity if is_lost else "warning"
    elif start := _steady_loss([*counts[-_CREEPING_RUNS:], now.rows]):
        expected = f"a run had {start:,}, and nearly every run since has had fewer than the one before"
    elif cadence.recent and now.rows < _CREPT * min(run.rows for run in cadence.anchor):
        expected, severity = _usual_rows([run.rows for run in cadence.anchor]) + " when it was learned", "warning"
    else:
        return
    yield contrast("row_count", None, found, expected, severity=severity)


def _loss_severity(incremental: bool) -> Severity:
    return "warning" if incremental else "critical"


def _steady_loss(counts: Sequence[int]) -> int | None:
    """The size from which runs have shrunk step by step to half. A catalogue that thins out also gains now and then."""
    start = max(range(len(counts)), key=lambda at: (counts[at], at))
    steps = [after - before for before, after in pairwise(counts[start:])]
    falls = sum(step < 0 for step in steps)
    is_steady = falls >= _FEWEST_FALLS and falls >= 0.9 * len(steps)
    return counts[start] if is_steady and counts[-1] < _CREPT * counts[start] else None


def _rows_per_page(cadence: Cadence, now: RunSummary, strictness: Strictness, incremental: bool) -> Iterator[Finding]:
    runs = [(run.rows, run.pages) for run in cadence.history[-_LATEST_RUNS:] if run.pages]
    if not now.pages or not runs or any(run.rows == 0 for run in cadence.history):
        return
    if now.pages == 1 and (len(runs) < _RUNS_TO_KNOW_SIZE or all(pages == 1 for _, pages in runs)):
        return  # one page's rows are the row count
    # The last page of a list is rightly short, so each side is given the benefit of one page less.
    rates, fullest_rates = ([rows / max(1, pages - short) for rows, pages in runs] for short in (0, 1))
    fullest = now.rows / max(1, now.pages - 1)
    shrank = fullest < min(rates) and _is_far(rates, fullest, strictness, 0.0)
    rate = now.rows / now.pages
    if shrank or (rate > max(fullest_rates) and _is_far(fullest_rates, rate, strictness, 0.0)):
        severity = _loss_severity(incremental) if shrank else "warning"
        found = f"{counted(now.pages, 'page')} gave {number(rate)} rows each"
        expected = f"a page gave about {number(median(rates))}"
        yield contrast("rows_per_page", None, found, expected, severity=severity)


def _identifying_fields(profile: "Profile", settings: Settings) -> tuple[str, ...]:
    """The content fields without the ignored ones, if what is left told the rows apart just as well."""
    heeded = tuple(name for name in profile._content_fields if not settings.ignores(name))
    is_enough = any(all(run.distinct == run.rows for run in profile.columns[name].accepted) for name in heeded)
    return heeded if is_enough else profile._content_fields


def _repeated_rows(
    profile: "Profile", table: Table, now: RunSummary, settings: Settings, strictness: Strictness
) -> Iterator[Finding]:
    fields = _identifying_fields(profile, settings)
    repeats = now.repeats if fields == profile._content_fields else Repeats.among(_filled(table.row_keys(fields)))
    past = [run.repeats for run in profile._cadence.anchor if run.repeats.rows]
    usual = max((run.share for run in past), default=1.0)
    if repeats.extra < FEWEST_ROWS or repeats.share < usual + _LEAST_REPEATS * strictness.effect:
        return
    # Rows of few possible values repeat more in a larger run, so what is compared is the chance that two are equal.
    chance_before = (sum(run.pairs for run in past) + 1) / max(1, sum(math.comb(run.rows, 2) for run in past))
    keys, firsts, counts = np.unique(table.row_keys(fields), return_index=True, return_counts=True)
    firsts, counts = firsts[keys != 0], counts[keys != 0]
    repeated = counts[counts > 1]
    times = int(np.bincount(repeated).argmax())
    # Chance repeats rows unevenly. Paging repeats them all the same number of times.
    is_even = len(repeated) >= FEWEST_ROWS and (repeated == times).sum() * times >= 0.9 * repeats.rows
    is_frequent = repeats.pairs / math.comb(repeats.rows, 2) > 8 * chance_before and usual < 0.05
    if is_even or is_frequent:
        found = f"{repeats.extra:,} of {counted(table.rows, 'row')} repeat an earlier row"
        expected = f"at most {percent(usual)} did" if usual else "none did"
        worst = table.records(firsts[np.argsort(-counts, kind="stable")[:EXAMPLES]], fields)
        examples = [(" | ".join(filter(None, row.values())), 1) for row in worst]
        rule = {"repeats": list(fields)}
        yield contrast("repeated_rows", None, found, expected, examples=examples, rows=repeats.extra, rule=rule)


def _repeated_keys(profile: "Profile", table: Table, now: RunSummary, strictness: Strictness) -> Iterator[Finding]:
    usual = max((run.repeated_keys / run.rows for run in profile._cadence.anchor if run.rows), default=0.0)
    share = now.repeated_keys / now.rows
    if share <= 2 * usual:
        return
    # A live list shifts while it is paged through, which repeats a few rows. In a feed, a repeated key is an update.
    is_many = now.repeated_keys >= 3 and share >= usual + _LEAST_REPEATED_KEYS * strictness.effect
    severity: Severity = "critical" if is_many and profile.mode == "snapshot" else "warning"
    keys, firsts, counts = np.unique(table.row_keys(profile.key), return_index=True, return_counts=True)
    counts[keys == 0] = 0
    worst = [at for at in np.argsort(-counts, kind="stable")[:EXAMPLES] if counts[at] > 1]
    examples = [(" | ".join(row.values()), 1) for row in table.records(firsts[worst], profile.key)]
    found = f"{now.repeated_keys:,} of {counted(now.rows, 'row')} repeat an earlier row's {listed(profile.key)}"
    expected = f"at most {percent(usual)} did" if usual else "none did"
    field = profile.key[0] if len(profile.key) == 1 else None
    rows, rule = now.repeated_keys, {"repeats": list(profile.key)}
    yield contrast("repeated_keys", field, found, expected, severity=severity, examples=examples, rows=rows, rule=rule)


def _stale(cadence: Cadence, now: RunSummary) -> Iterator[Finding]:
    if now.fingerprint != cadence.history[-1].fingerprint or cadence.changes < 2:
        return
    still, chances = cadence.still + 1, cadence.runs - 1 - cadence.still
    unchanged = (chances - cadence.changes + 1) / (chances + 2)
    if still >= max(2, cadence.longest_still + 1) and unchanged**still < 0.07:
        found = f"the last {still + 1} runs have had the same rows"
        expected = f"the rows changed in {cadence.changes} of {counted(chances, 'run')}"
        yield contrast("stale", None, found, expected, severity="warning", rows=now.rows)
