"""A profile: what a source's good output looks like, and the check of a new run against it."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from statistics import median
from typing import Any

from datapro.documents import DocumentFormat, read_document, write_document
from datapro.errors import DataProError
from datapro.patterns.prototype import Prototype
from datapro.records import Records, is_frame
from datapro.verification import profile_lines
from datapro.verification.baseline.describe import describe_field
from datapro.verification.baseline.field import ACCEPTED_RUNS, FieldProfile, learn_field
from datapro.verification.baseline.gauges import find_gauges
from datapro.verification.baseline.items import Items
from datapro.verification.baseline.joined import as_learned
from datapro.verification.baseline.orders import orders_in
from datapro.verification.baseline.runs import Cadence, summarise
from datapro.verification.baseline.table import MODES, TableProfile
from datapro.verification.checking import check_column, check_table
from datapro.verification.checks import chi_squared
from datapro.verification.checks.inputs import TABLE_BUDGET
from datapro.verification.checks.scale import is_row_number
from datapro.verification.checks.suspects import is_waived, suspicions, tolerating
from datapro.verification.finding import Finding
from datapro.verification.row_rules import Culprit, Filled, RowRule
from datapro.verification.runs import Run, as_run, pages_of
from datapro.verification.settings import Settings, SettingsInvalid
from datapro.verification.table.table import ADDRESS, Table, match_headers
from datapro.verification.teaching import (
    equal_shares_after,
    gauges_after,
    is_rewritten,
    news_in,
    still_suspect,
    whole_after,
)
from datapro.verification.verdict import Verdict
from datapro.wording import counted, html_table, listed, printable, shortened

_FORMAT = DocumentFormat("profile", 2)
_KEPT_ROWS = 100
_FEWEST_KEPT_ROWS = 5
_KEPT_ROW_CHARACTERS = 100_000
_LONGEST_KEPT_CELL = 4000


class NothingToLearn(DataProError):
    """The records given for learning hold no values."""


@dataclass(frozen=True, repr=False)
class Profile:
    """What a source's good output looks like. Make one with `learn` or `learn_runs`.

    `columns[name]` is what the GX column expectation takes. Its contents, `whole`, `sample_rows` and `rows_per_page`
    are for DataPro's own use, and may change.
    """

    columns: Mapping[str, FieldProfile] = field(hash=False)
    whole: TableProfile
    sample_rows: list[dict[str, str]] = field(hash=False)

    @property
    def key(self) -> tuple[str, ...]:
        """The fields that identify a row."""
        return self.whole.key

    @property
    def mode(self) -> str:
        """`"snapshot"` or `"incremental"`."""
        return self.whole.mode

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the fields."""
        return tuple(self.columns)

    @property
    def prototypes(self) -> dict[str, Prototype]:
        """Each field's start and end patterns and token counts."""
        return {name: column.prototype for name, column in self.columns.items()}

    @property
    def rows_per_page(self) -> float | None:
        """The usual number of rows on a page, if past runs said how many pages they had."""
        rates = [run.rows / run.pages for run in self.whole.cadence.history if run.pages and run.rows]
        return median(rates) if rates else None

    def verify(
        self,
        records: "Records | Run",
        *,
        method: str = "default",
        sensitivity: str = "normal",
        ignore: Iterable[str] = (),
        fields: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Verdict:
        """Check a run, changing nothing.

        `sensitivity` is "low", "normal" or "high". `fields` tunes single fields, or all of them under `"*"`:
        `{"price": {"sensitivity": "low", "allow": ["scale_changed"], "enforce": ["new_values"]}}`.
        `method="paper"` runs Lerman and Minton's goodness-of-fit test alone.
        """
        if method not in ("default", "paper"):
            raise SettingsInvalid(f"{method!r} is not a known method. Use 'default' or 'paper'.")
        settings, run = Settings(sensitivity, ignore, fields), as_run(records)
        table = self._read(run.table)
        checked = [column for name, column in self.columns.items() if not settings.ignores(name)]
        if method == "paper" and table.rows:
            return self._verify_by_paper(checked, table, pages_of(run), settings)
        findings, evidence = check_table(self.columns, self.whole, run, settings), {}
        for column in checked:
            if column.name in table.columns:
                found, evidence[column.name] = check_column(column, table.columns[column.name], table.rows, settings)
                findings += found
        return Verdict(findings, table.rows, evidence, method)

    def updated(self, records: "Records | Run") -> "Profile":
        """The profile after a run that passed: it follows slow drift, and keeps what was learned as an anchor.

        Nothing is learned from suspect rows.
        """
        run = as_run(records)
        table = self._read(run.table)
        whole = self.whole
        whole = replace(whole, cadence=whole.cadence.after(summarise(run, table, whole.content_fields, self.key)))
        if whole.tolerated is None and table.rows:  # a profile of version 1
            whole = replace(whole, tolerated=tolerating(whole, self.columns, [table]))
        elif not table.rows or whole.cadence.still:  # the same rows again are no new evidence
            return replace(self, whole=replace(whole, announced={**whole.announced, **news_in(table, self.columns)}))
        suspected = suspicions(self.columns, whole, table, whole.items.changes(table))
        suspect = {row for one in suspected if not is_waived(one, table.rows) for row in one.rows.tolist()}
        whole = replace(whole, announced=news_in(table, self.columns, suspected))
        if not (good := table.without(suspect)).rows:
            return replace(self, whole=whole)
        known = gauges_after(self.columns, good, takes_states=False)
        columns = {name: column.updated(good.column(name)) for name, column in known.items()}
        rows = _kept_rows(good.sample_rows(self.fields, _KEPT_ROWS // 2) + self.sample_rows)
        return Profile(columns, whole_after(whole, columns, table, suspect), rows)

    def accepted(self, records: "Records | Run", *, verdict: Verdict | None = None) -> "Profile":
        """The profile in which this run is good. All else that is known stays. Give the `verdict` if it was tuned.

        A field that is now written in another way is learned anew. In any other, both the old and the new are normal.
        Suspect rows are accepted only if they failed the run, or are all that there is to accept.
        """
        run = as_run(records)
        verdict = self.verify(run) if verdict is None else verdict
        findings, suspect = verdict.findings, still_suspect(verdict)
        whole_run = self._read(run.table)
        table = whole_run.without(suspect)
        gone = {finding.field for finding in findings if finding.code == "missing_field" and table.rows}
        names = [name for name in dict.fromkeys([*self.fields, *table.columns]) if name not in gone]
        key = _key_fields(self.key, names)
        known = gauges_after(self.columns, table, takes_states=True)
        anew = [name for name in names if name not in known or is_rewritten(findings, table, known[name])]
        unusual = {finding.field for finding in findings if finding.severity != "info"}
        columns = {}
        for name in names:
            old, column = known.get(name), table.column(name)
            if old is None or name in anew:
                columns[name] = learn_field(name, [column])
            else:
                columns[name] = old.widened(column) if name in unusual else old.updated(column) if table.rows else old
            columns[name] = replace(columns[name], budget=_budget(names))
        whole = self.whole.forgetting({*gone, *anew})
        content = _content_fields(columns) if gone or anew else whole.content_fields
        cadence = whole.cadence.accepting(summarise(run, whole_run, content, key))
        whole = replace(whole, cadence=cadence, content_fields=content, announced={})
        if not table.rows:
            return Profile(columns, whole, self.sample_rows)
        whole = replace(whole, equal_shares=equal_shares_after(whole.equal_shares, table, names))
        whole = replace(whole, tolerated=tolerating(whole, columns, [table]))
        rows = _kept_rows(table.sample_rows(names, _KEPT_ROWS) + ([] if gone or anew else self.sample_rows))
        return Profile(columns, whole_after(whole, columns, whole_run, suspect), rows)

    def offending_rows(self, finding: Finding, records: "Records | Run") -> list[int]:
        """The positions, from 0, of the rows that a finding of these records is about."""
        table = self._read(as_run(records).table)
        rule = Filled() if finding.code == "new_field" else RowRule.from_dict(finding.rule)
        return rule.rows(Culprit(finding.field or "", table, self.columns, self.whole)).tolist() if rule else []

    def to_dict(self) -> dict[str, Any]:
        """The profile as plain, versioned JSON data."""
        fields, rows = [column.to_dict() for column in self.columns.values()], list(map(dict, self.sample_rows))
        return _FORMAT.stamp({"fields": fields, **self.whole.to_dict(), "sample_rows": rows})

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Profile":
        """The inverse of `to_dict`."""

        def build(body: Mapping[str, Any]) -> "Profile":
            columns = {column.name: column for column in map(FieldProfile.from_dict, body["fields"])}
            if body["version"] == profile_lines.VERSION:
                body = {**body, "items": profile_lines.by_column(body["items"])}
            whole = TableProfile.from_dict(body)
            named = {*whole.key, *whole.content_fields, *whole.items.cells, *whole.items.key}
            if unknown := named.difference(columns, [ADDRESS]):
                raise ValueError(f"unknown field {unknown.pop()!r}")
            return cls(columns, whole, list(map(dict, body["sample_rows"])))

        return replace(_FORMAT, version=profile_lines.VERSION).parse(document, build)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the profile as readable JSON."""
        write_document(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Profile":
        """Read a profile that `save` wrote, or a source's `baseline_file`."""
        return read_document(path, cls.from_dict)

    def __repr__(self) -> str:
        return f"<Profile of {printable(listed(self.fields, 8))}>"

    def __str__(self) -> str:
        lines = [self._heading()]
        for name, column in self.columns.items():
            summary, details = describe_field(column)
            lines += ["", f"{name}: {summary}", *(f"  {line}" for line in details)]
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        described = ((name, *describe_field(column)) for name, column in self.columns.items())
        rows = [(name, summary, "\n".join(details)) for name, summary, details in described]
        return f"<p>{escape(self._heading())}</p>{html_table(('Field', 'Kind', 'Prototype'), rows)}"

    def _heading(self) -> str:
        rows = sum(run.rows for run in self.whole.cadence.history)
        learned = f"{counted(len(self.columns), 'field')}, from {counted(rows, 'row')}"
        key = f"; key: {', '.join(self.key)}" if self.key else ""
        key = key or "".join(f"; no key, so items are known by {name}" for name in self.whole.items.key)
        return f"{learned} in {counted(len(self.whole.cadence.history), 'run')}{key}"

    def _read(self, table: Table) -> Table:
        return as_learned(table, self.columns, self.whole.items)

    def _verify_by_paper(
        self, checked: list[FieldProfile], table: Table, pages: int | None, settings: Settings
    ) -> Verdict:
        per_page = (self.rows_per_page, table.rows / pages) if self.rows_per_page and pages else None
        findings, evidence = [], {}
        for column in checked:
            alpha = chi_squared.alpha_for(settings.strictness(column.name))
            found, evidence[column.name] = chi_squared.check_by_paper(
                column, table.column(column.name), alpha, per_page
            )
            findings += found
        return Verdict(settings.applied(findings), table.rows, evidence, "paper")


def with_settings(profile: Profile, key: Iterable[str], mode: str) -> Profile:
    """The same profile, if it has this key and mode already."""
    fields = _key_fields(key, list(profile.fields))
    if (fields, mode) == (profile.key, profile.mode):
        return profile
    return replace(profile, whole=replace(profile.whole, key=fields, mode=mode))


def learn(records: "Records | Run", *, key: Iterable[str] = (), mode: str = "snapshot") -> Profile:
    """Learn a profile from good records: a list of dicts, or a DataFrame.

    `key` names the fields that identify a row. `mode` is "snapshot" if each run holds everything, or "incremental" if
    it holds only what is new.
    """
    run = as_run(records)
    _ = run.table  # what is not a table is refused as records, not as a list of runs
    return learn_runs([run], key=key, mode=mode)


def learn_runs(runs: "Iterable[Run | Records]", *, key: Iterable[str] = (), mode: str = "snapshot") -> Profile:
    """Learn a profile from several good runs, the oldest first, and with it how much they vary."""
    if mode not in MODES:
        raise SettingsInvalid(f"{mode!r} is not a known mode. Use 'snapshot' or 'incremental'.")
    ordered = in_time_order(runs)
    names: dict[str, None] = {}
    tables = []
    for run in ordered:
        tables.append(run.table.renamed(list(names)))
        names |= dict.fromkeys(tables[-1].columns)
    filled = [table for table in tables if table.rows][-ACCEPTED_RUNS:]
    if not any(column.filled for table in filled for column in table.columns.values()):
        raise NothingToLearn("There are no values to learn from. Give the records of at least one good run.")
    key_fields = _key_fields(key, list(names))
    gauges, budget = find_gauges(filled, names), _budget(names)
    columns = {
        name: learn_field(name, [one.column(name) for one in filled], budget=budget, gauge=gauges.get(name))
        for name in names
    }
    content = _content_fields(columns)
    each = max(_KEPT_ROWS // len(filled), _KEPT_ROWS // 4)
    rows = _kept_rows([row for table in filled[::-1][:_KEPT_ROWS] for row in table.sample_rows(list(names), each)])
    cadence = Cadence.of(
        [summarise(run, table, content, key_fields) for run, table in zip(ordered, tables, strict=True)]
    )
    orders = tuple(orders_in(max(filled, key=lambda table: table.rows), columns, content))
    whole = TableProfile(key_fields, mode, cadence, content, {}, Items(), orders)
    for table in filled:
        whole = replace(whole, equal_shares=equal_shares_after(whole.equal_shares, table, list(names)))
        whole = whole_after(whole, columns, table)
    return Profile(columns, replace(whole, tolerated=tolerating(whole, columns, filled)), rows)


def _budget(names: Collection[str]) -> float:
    return round((1 - TABLE_BUDGET) / len(names), 8)


def in_time_order(runs: "Iterable[Run | Records]") -> list[Run]:
    """The runs by their times if all have one, else as given."""
    is_list = isinstance(runs, Iterable) and not (is_frame(runs) or isinstance(runs, str | bytes))
    listed_runs = list(map(as_run, runs)) if is_list else []
    if not is_list or any(isinstance(run.records, Mapping) for run in listed_runs):
        raise NothingToLearn("Give a list of runs. To learn from the records of one run, use learn(records).")
    if all(hasattr(run.at, "timestamp") for run in listed_runs):
        listed_runs.sort(key=lambda run: run.at.timestamp() if run.at else 0)
    return listed_runs


def _key_fields(key: Iterable[str], names: list[str]) -> tuple[str, ...]:
    wanted = [key] if isinstance(key, str) else list(key)
    matched = match_headers(wanted, names)
    if unknown := [name for name in wanted if name not in matched]:
        raise SettingsInvalid(f"The key {unknown[0]!r} is not a field. The fields are: {listed(names, 30)}.")
    return tuple(matched.values())


def _content_fields(columns: Mapping[str, FieldProfile]) -> tuple[str, ...]:
    """The fields by which two rows are the same item: not the stamps and row numbers that a scraper adds."""

    def is_stamp(column: FieldProfile) -> bool:
        if column.kind != "date":
            return is_row_number(column)
        notations = (
            option for run in column.accepted for option in getattr(run.tallies.get("notation"), "options", ())
        )
        return any("hh:mm" in notation for notation in notations) or all(run.distinct <= 1 for run in column.accepted)

    content = [name for name, column in columns.items() if not is_stamp(column)]
    is_telling = any(run.distinct > run.filled / 2 for name in content for run in columns[name].accepted)
    is_log = any(column.gauge for column in columns.values())
    return tuple(sorted(content if is_telling and not is_log else columns))


def _kept_rows(rows: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    kept: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}
    characters = 0
    for row in rows:
        if len(kept) >= _KEPT_ROWS or (characters > _KEPT_ROW_CHARACTERS and len(kept) >= _FEWEST_KEPT_ROWS):
            break
        short = {name: shortened(text, _LONGEST_KEPT_CELL) for name, text in row.items()}
        kept.setdefault(tuple(sorted(short.items())), short)
        characters += sum(map(len, short.values()))
    return list(kept.values())
