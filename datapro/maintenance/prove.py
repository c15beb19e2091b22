"""Prove: run rules on all the pages, also those that they were not learned from, and verify what they give."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from datapro.maintenance.rank.known_items import DRIFT
from datapro.maintenance.scan.clusters import Cluster
from datapro.pages.page import Page
from datapro.pages.text import squash
from datapro.patterns.kinds import NUMBER_KINDS
from datapro.records import cell_text, cell_values
from datapro.sampling import spread
from datapro.verification.baseline.changes import Change, Mask
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.orders import size_of
from datapro.verification.checking import check_column
from datapro.verification.checks.item_changes import file_of, is_edit
from datapro.verification.codes import code_of
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.runs import Run
from datapro.verification.table.table import ADDRESS
from datapro.wording import counted
from datapro.wrappers.induction.examples import agreement
from datapro.wrappers.template import Template

MOST_CHANGED = 0.5  # of the known items; a sale or an edit seldom touches more, and another field differs in most
_VERIFIED_ROWS = 500  # a longer output is sampled, to bound the time that verifying takes
_WORST = 2  # values of each bad kind among the samples
_FEWEST_DISPUTED, _DISPUTED = 3, 0.05  # known items, and their share beyond twice what usually changes


@dataclass(frozen=True)
class Proof:
    """What a template extracts, and what the profile finds wrong with each field of it."""

    records: list[list[dict[str, Any]]]  # for each page
    findings: dict[str, list[Finding]]
    disputes: Mapping[str, str] = field(default_factory=dict)  # how a field's known items speak against its rule
    known: Mapping[str, Change] = field(default_factory=dict)  # each field of the known items, before and now

    @property
    def rows(self) -> int:
        return sum(map(len, self.records))

    def disagreeing(self, name: str) -> list[int]:
        """The rows of the known items that do not have the value that they had, counted through all the pages."""
        change = self.known.get(name)
        return sorted(change.rows[change.changed | change.lost].tolist()) if change else []

    def samples(self, column: FieldProfile) -> list[str]:
        """A field's first value, and then its worst: those that known items did not have, and those of a new form."""
        values, records = self.values(column.name), [record for found in self.records for record in found]
        cells = (records[row].get(column.name) for row in self.disagreeing(column.name)[:_WORST] if row < len(records))
        changed = [text for cell in cells for text in cell_values(cell, as_written=True)[:1]]
        odd = [text for text in spread(values, _VERIFIED_ROWS) if not column.prototype.matches(text)][:_WORST]
        worst = [text for text in dict.fromkeys((*changed, *odd)) if text not in values[:1]]
        return [*values[:1], *worst, *(text for text in values[1:] if text not in worst)]

    def unchanged(self, name: str) -> int:
        """How many known items have the value that they had."""
        change = self.known.get(name)
        return change.known - int(change.changed.sum() + change.lost.sum()) if change else 0

    def extent(self, name: str) -> str:
        """What a field's rule was proved on, as a sentence."""
        said = f"It was run on {counted(self.rows, 'row')} of {counted(len(self.records), 'page')}"
        if change := self.known.get(name):
            return f"{said}, and {self.unchanged(name):,} of {change.known:,} known items keep their value."
        return f"{said}."

    def kept_share(self, name: str, kind: str) -> float | None:
        """The share of the known items that keep their value, or nearly, however it is now written."""
        change = self.known.get(name)
        return 1 - float(_replaced(change, kind).sum()) / change.known if change and change.known else None

    def values(self, name: str) -> list[str]:
        cells = (record.get(name) for records in self.records for record in records)
        return [text for cell in cells for text in cell_values(cell, as_written=True)]

    def faults(self, name: str) -> list[Finding]:
        """The findings that say that these are the wrong values."""
        return [finding for finding in self.findings.get(name, ()) if not code_of(finding).is_new_notation]

    def changes(self, name: str) -> list[Finding]:
        """The findings that say only that the values are written differently."""
        return [finding for finding in self.findings.get(name, ()) if code_of(finding).is_new_notation]

    def agreement(self, other: "Proof", name: str) -> float:
        """The share of a field's values, page by page, that two templates have in common."""
        one, two = (
            [
                f"{n} {squash(text)}"
                for n, records in enumerate(proof.records)
                for record in records
                for text in cell_values(record.get(name))
            ]
            for proof in (self, other)
        )
        return agreement(one, two) if one else 0.0


def prove(template: Template, pages: Iterable[Page], profile: Profile) -> Proof:
    read = [(page.url, template.extract(page)) for page in pages]
    records = [found for _, found in read]
    if not any(records):
        return Proof(records, {})
    rows = [record | {ADDRESS: url} for url, found in read for record in found]  # items may be known by their page
    # A page that gives nothing is a record with every value missing.
    rows += [dict.fromkeys(template.rules) | {ADDRESS: url} for url, found in read if not (found or template.rows)]
    findings: dict[str, list[Finding]] = {}
    run, untried = Run(rows), [name for name in profile.fields if name not in template.rules]
    verified = run if len(rows) <= _VERIFIED_ROWS else Run(spread(rows, _VERIFIED_ROWS))
    for finding in profile.verify(verified, ignore=untried).findings:
        if finding.severity == "critical" and finding.field is not None:
            findings.setdefault(finding.field, []).append(finding)
    changes = profile.whole.items.changes(run.table)
    disputes = {name: said for name in changes if (said := _dispute(profile, changes[name]))}
    return Proof(records, findings, disputes, changes)


def _replaced(change: Change, kind: str) -> Mask:
    replaced = change.changed | change.lost
    for at, (old, new) in change.pairs.items():
        replaced[at] = not _is_rewritten(old, new, kind)
    return replaced


def upset_items(profile: Profile, change: Change, allowed: float) -> Mask | None:
    """The known items that do not keep their value, if they are over the allowed share and far more than usual."""
    replaced = _replaced(change, profile.columns[change.name].kind)
    most = max(allowed, 2 * (usual_change(profile, change.name) or 0.0))
    return replaced if replaced.sum() > most * change.known else None


def is_untold(profile: Profile, name: str) -> bool:
    """Only earlier runs can tell whether an amount or a date moves."""
    return profile.columns[name].kind in (*NUMBER_KINDS, "date") and usual_change(profile, name) is None


def _is_rewritten(old: str, new: str, kind: str) -> bool:
    if kind in (*NUMBER_KINDS, "date"):
        return math.isclose(size_of(old, kind), size_of(new, kind), rel_tol=0 if kind == "date" else DRIFT)
    return file_of(old) == file_of(new) if kind == "url" else is_edit(old, new)


def usual_change(profile: Profile, name: str) -> float | None:
    """The highest share of known items whose value has changed in a good run. None before two were compared."""
    return max((run.changed / run.known for run in profile.whole.items.movements.get(name, ())), default=None)


def upheaval(profile: Profile, proof: Proof, name: str, allowed: float) -> str | None:
    """Whether more than the allowed share of known items would change, and far more than do in a good run."""
    if (change := proof.known.get(name)) is None or upset_items(profile, change, allowed) is None:
        return None
    examples = ", ".join(change.examples(change.changed | change.lost, profile.whole.items.key))
    count = change.known - proof.unchanged(name)
    return f"{count} of {change.known} known items would not keep their value, such as {examples}."


def risen_items(profile: Profile, change: Change) -> Mask | None:
    """The check lets prices rise. But where some do on the day of a redesign, the rule may read those before a sale."""
    usual = usual_change(profile, change.name) or 0.0
    if profile.columns[change.name].kind not in NUMBER_KINDS:
        return None
    moved, fallen = (sign * change.steps > math.log(1 + DRIFT) for sign in (1, -1))
    if moved.sum() - fallen.sum() < max(_FEWEST_DISPUTED, (_DISPUTED + 2 * usual) * change.known):
        return None
    return moved


def _dispute(profile: Profile, change: Change) -> str | None:
    if (moved := risen_items(profile, change)) is None:
        return None
    examples = ", ".join(change.examples(moved, profile.whole.items.key))
    return f"{moved.sum()} of {change.known} known items would get a higher amount than they had, such as {examples}."


def passes(profile: Profile, name: str, cluster: Cluster) -> bool:
    """Whether the profile accepts a cluster's values as a field's."""
    column = profile.columns[name]
    cells = Counter(cell_text(list(cell) if column.is_list else cell[0]) for cell in cluster.cells if cell)
    return not any(finding.severity == "critical" for finding in check_column(column, cells, cells.total()).findings)
