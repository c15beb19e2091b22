"""The checks that need whole rows: missing and new fields, repeats, swaps and freshness, and the run's size."""

import math
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from datapro.records import Records
from datapro.verification.baseline.runs import Cadence, Repeats, RunSummary
from datapro.verification.checks.column import check_column
from datapro.verification.checks.order import orders_in, turned_orders
from datapro.verification.checks.row_count import FEWEST_ROWS, no_rows, row_count, rows_per_page, too_few
from datapro.verification.checks.small_runs import small_run_findings
from datapro.verification.checks.swaps import sibling_findings
from datapro.verification.runs import Run, as_run, pages_of
from datapro.verification.settings import EVERY_FIELD, Settings, Strictness
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table, fold_name
from datapro.verification.verdict import Finding, Severity, contrast
from datapro.wording import EXAMPLES, commonest_texts, counted, listed, percent

if TYPE_CHECKING:
    from datapro.verification.profile import Profile

TABLE_BUDGET = 0.2  # of a run's chance of a false alarm; the fields share the rest
_LEAST_REPEATS = 0.2  # of rows, above the usual: promoted items are listed twice on sound pages
_LEAST_REPEATED_KEYS = 0.05  # a list that shifts while it is paged through repeats fewer
_STALE_CHANCE = 0.07  # two unchanged runs in a row reach this after three runs that all changed


def check_table(profile: "Profile", records: "Records | Run", settings: Settings | None = None) -> list[Finding]:
    """Everything that `Profile.verify` finds beyond the checks of the columns that are there."""
    settings = settings or Settings()
    run = as_run(records)
    table = run.table.renamed(profile.fields)
    cadence, strictness = profile._cadence, settings.strictness(None).shared(TABLE_BUDGET / 4)
    now = summarise(run, table, profile._content_fields, profile.key)
    incremental = profile.mode == "incremental"
    if not table.rows:
        if findings := list(no_rows(cadence, incremental)):
            missing = [_missing(name, "the run has no rows", 0) for name in _required(profile, settings)]
            findings += missing if findings[0].severity == "critical" else []
        graded = settings.applied(findings)
        return graded if graded and graded[0].severity == "critical" else graded[:1]
    findings = [*_fields(profile, table, settings), *_unknown_tunings(profile, table, settings)]
    findings += [*too_few(cadence, now, incremental), *_stale(cadence, now)]
    if not any(
        (run.fingerprint, run.rows, run.pages) == (now.fingerprint, now.rows, now.pages) for run in cadence.anchor
    ):
        findings += row_count(cadence, now, strictness, incremental)
        findings += rows_per_page(cadence, now, strictness, incremental)
        repeated = list(_repeated_rows(profile, table, now, settings, strictness))
        findings += repeated or _repeated_keys(profile, table, now, strictness)
        findings += _misplaced(profile, table, settings)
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


def _filled(row_keys: Hashes) -> Hashes:
    return row_keys.compress(row_keys != 0)


def _required(profile: "Profile", settings: Settings) -> list[str]:
    return [name for name, field in profile.columns.items() if field.kind != "empty" and not settings.ignores(name)]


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


def _unknown_tunings(profile: "Profile", table: Table, settings: Settings) -> Iterator[Finding]:
    known = set(map(fold_name, [EVERY_FIELD, *profile.fields, *table.columns]))
    for name in sorted(name for name in settings.fields if fold_name(name) not in known):
        close = "".join(f" Did you mean {field!r}?" for field in get_close_matches(name, profile.fields, n=1))
        yield Finding(
            "unknown_field", None, "warning", f"The tuning of {name!r} does nothing: it is not a field.{close}"
        )


def _misplaced(profile: "Profile", table: Table, settings: Settings) -> list[Finding]:
    """Values in the wrong field or row: for each field, the first evidence of it."""
    orders = orders_in(table, profile.columns, profile._content_fields) if profile._orders else []
    first: dict[str | None, Finding] = {}
    for finding in chain(
        sibling_findings(profile.columns, profile._equal_shares, table, settings, TABLE_BUDGET / 2),
        profile._items.findings(table, profile.key, profile.columns, settings),
        turned_orders(profile._orders, orders, table.rows, settings),
    ):
        if finding.field not in first or first[finding.field].severity != "critical":
            first[finding.field] = finding
    return list(first.values())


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
    if still >= max(2, cadence.longest_still + 1) and unchanged**still < _STALE_CHANCE:
        found = f"the last {still + 1} runs have had the same rows"
        expected = f"the rows changed in {cadence.changes} of {counted(chances, 'run')}"
        yield contrast("stale", None, found, expected, severity="warning", rows=now.rows)
