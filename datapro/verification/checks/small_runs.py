"""Runs or baselines of a few rows, where statistics prove little. Such a run passes only if it looks the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from statistics import median
from typing import NamedTuple

from datapro.patterns.features import UNSEEN
from datapro.patterns.kinds import TEXT_KINDS
from datapro.records import cell_values
from datapro.verification.baseline.features import FEATURES
from datapro.verification.baseline.field import FieldProfile, kept_text
from datapro.verification.baseline.observations import Reading
from datapro.verification.checks.inputs import TableRun
from datapro.verification.checks.scale import is_far_from_zero
from datapro.verification.finding import Finding, contrast
from datapro.verification.row_rules import Blank, CellRule
from datapro.verification.table.table import Table
from datapro.verification.tuning import Tuning
from datapro.wording import counted, listed, number, quoted, shortened

FEW_ROWS = 10  # with fewer, a fault in part of the rows does not show
_LENGTH_FACTOR = 4  # titles and names differ by less than this from one item to the next
_SIZE_FACTOR = 7  # as for a change of scale
_SMALL_COUNT = 5  # added to both sides of a ratio, since 1 and 8 are not far apart
_FEWEST_CODES = 5  # fewer share a shape by chance
_REAL_LIST = 3  # items; a list of two may well be followed by a list of one

# What the template decides, whichever item it shows.
_FIRM_FEATURES = (
    *("debris", "stand-in", "container", "zero", "cut", "notation", "unit", "era", "language", "decimal mark"),
    *("form", "trailer", "nature", "script"),
)


class _Difference(NamedTuple):
    """`values` are those `among` the sample that differ. `code` is what the finding would be with more rows."""

    code: str
    values: list[tuple[str, int]]
    among: Mapping[str, int]
    found: str
    expected: str = ""


@dataclass(frozen=True)
class AmongTexts(CellRule):
    among: list[str]

    def offends(self, cell: str, field: FieldProfile) -> bool:
        return any(shortened(value) in self.among for value in (cell, *cell_values(cell)))


def small_run_findings(new: TableRun) -> Iterator[Finding]:
    """For each field that passed only for lack of rows: that it is lost, or that it looks different."""
    fields, table, settings, incremental = new.columns, new.table, new.settings, new.whole.is_incremental
    blamed = {finding.field for finding in new.found if finding.severity == "critical"}
    heeded = {name: field for name, field in fields.items() if field.kind != "empty" and not settings.ignores(name)}
    for name, field in heeded.items():
        if name in blamed or min(table.rows, sum(run.filled for run in field.history)) >= FEW_ROWS:
            continue
        reading = Reading(table.column(name), field.prototype)
        if reading.observation in field.accepted:
            continue
        finding = _lost(field, table, settings, incremental) or _different(field, reading, heeded, settings)
        if finding:
            proven = new.column_findings(name)
            if not any(other.severity == "critical" or other.code == finding.code for other in proven):
                yield finding


def _lost(field: FieldProfile, table: Table, settings: Tuning, incremental: bool) -> Finding | None:
    blanks = table.rows - table.column(field.name).filled
    if field.blank_share or 2 * blanks < table.rows:
        return None
    if field.name in table.columns:
        code, found, expected = "blank_values", f"{blanks:,} of {counted(table.rows, 'row')} are blank", "none were"
    else:
        code, found, expected = "missing_field", "the field is gone", "it had values"
    finding = contrast(code, field.name, found, expected, rows=blanks, rule=Blank())
    # A snapshot of a few rows is the whole source, not a sample of it.
    if blanks == table.rows and not incremental and median(run.rows for run in field.history) < FEW_ROWS:
        return finding
    return None if settings.allows(field.name, code) else _doubted(finding)


def _different(
    field: FieldProfile, reading: Reading, fields: Mapping[str, FieldProfile], settings: Tuning
) -> Finding | None:
    slack = settings.strictness(field.name).effect
    for code, values, among, found, expected in chain(
        _other_forms(field, reading), _other_sizes(field, reading, slack), _other_cells(field, reading, fields)
    ):
        whole = sum(among.values())
        if values and 2 * sum(count for _, count in values) >= whole and not settings.allows(field.name, code):
            share, rows = reading.extent(values, whole)
            expected = expected or f"it held {listed(map(quoted, field.sample), 3)}"
            rule = AmongTexts(sorted(shortened(text) for text, _ in values))
            return _doubted(
                contrast(code, field.name, f"{share} {found}", expected, examples=values, rows=rows, rule=rule)
            )
    return None


def _doubted(finding: Finding) -> Finding:
    return replace(finding, code="looks_different", severity="warning")


def _other_forms(field: FieldProfile, reading: Reading) -> Iterator[_Difference]:
    is_code = field.kind == "identifier" and len(field.sample) >= _FEWEST_CODES and field.is_one_shape
    for name in (*_FIRM_FEATURES, *["shape"] * is_code):
        past = [run.tallies[name] for run in field.history if name in run.tallies]
        known = {option for tally in past for option in tally.options}
        new = [(text, count, own[0]) for text, count, own in reading.having(name) if not known.issuperset(own)]
        if past and new and (name != "zero" or is_far_from_zero(field)):
            feature, option = FEATURES[name], min(option for _, _, option in new)
            among = reading.column.sample if name == "container" else reading.values
            found = feature.unseen if option == UNSEEN else feature.phrase(option)
            yield _Difference(feature.code, [(text, count) for text, count, _ in new], among, found)


def _other_sizes(field: FieldProfile, reading: Reading, slack: float) -> Iterator[_Difference]:
    if sizes := [run.sizes for run in field.history if run.sizes]:
        least, most = 10 ** min(size.least for size in sizes), 10 ** max(size.most for size in sizes)
        far = [
            (text, count)
            for text, count, quantity in reading.quantities
            if _is_far(quantity.size, least, most, _SIZE_FACTOR * slack, is_count=text.isdecimal())
        ]
        yield _Difference("scale_changed", far, reading.values, "are out of scale")
    if field.kind in TEXT_KINDS and field.values:
        lengths = sorted(map(len, field.values))
        far = [
            (text, count)
            for text, count in reading.values.items()
            if _is_far(len(kept_text(text)), lengths[0], lengths[-1], _LENGTH_FACTOR * slack, is_count=True)
        ]
        expected = f"they had about {number(median(lengths))} characters"
        yield _Difference("format_changed", far, reading.values, "are of quite another length", expected)


def _is_far(size: float, least: float, most: float, factor: float, *, is_count: bool) -> bool:
    margin = _SMALL_COUNT if is_count else 0
    return not (least + margin) / factor <= size + margin <= (most + margin) * factor


def _other_cells(field: FieldProfile, reading: Reading, fields: Mapping[str, FieldProfile]) -> Iterator[_Difference]:
    cells = reading.column.sample
    fewest = min((len(cell_values(text)) for text in field.sample), default=0)
    if fewest >= _REAL_LIST:
        alone = [(text, count) for text, count in cells.items() if len(cell_values(text)) == 1]
        yield _Difference("list_changed", alone, cells, "have a single item", f"lists had at least {fewest}")
    for other in fields.values():
        # Small numbers and booleans are shared by chance.
        if other.kind not in ("number", "boolean") and other.sample.keys().isdisjoint(field.sample):
            moved = [(text, count) for text, count in cells.items() if text in other.sample]
            yield _Difference("field_swapped", moved, cells, f"are known values of {other.name}")
