"""One record for each finding code, the most telling first. The checks run in this order."""

from dataclasses import dataclass

from datapro.verification.checks.blanks import blanks
from datapro.verification.checks.creeping import creeping
from datapro.verification.checks.duplicates import duplicates
from datapro.verification.checks.format import find_shifts
from datapro.verification.checks.groups import lost_groups
from datapro.verification.checks.inputs import ColumnCheck, TableCheck
from datapro.verification.checks.item_changes import item_changes
from datapro.verification.checks.keys import changed_keys, weak_keys
from datapro.verification.checks.logs import new_states, stopped_log
from datapro.verification.checks.misplaced import misplaced_values
from datapro.verification.checks.prototype import prototype_misses
from datapro.verification.checks.rhythm import off_rhythm
from datapro.verification.checks.row_count import row_count, rows_per_page, too_few
from datapro.verification.checks.scale import scale_findings
from datapro.verification.checks.schema import changed_fields, unknown_tunings
from datapro.verification.checks.shifted import shifted_rows
from datapro.verification.checks.small_runs import small_run_findings
from datapro.verification.checks.staleness import stale
from datapro.verification.checks.stuck import stuck_values
from datapro.verification.checks.suspects import SUSPECT_ROWS, suspect_findings
from datapro.verification.checks.text import rewritten_text, truncated
from datapro.verification.finding import Finding


@dataclass(frozen=True)
class FindingCode:
    """A check that raises several codes is named once, in the record of the main one."""

    meaning: str
    column_check: ColumnCheck | None = None
    table_check: TableCheck | None = None
    explains: tuple[str, ...] = ()  # codes that only follow from this one in the same rows, and are left out
    is_size: bool = False  # it is about the number of rows
    is_doubt: bool = False  # as a warning, it makes the verdict inconclusive
    is_new_notation: bool = False  # the right values may cause it after a redesign, so it does not disprove a repair
    is_rewriting: bool = False  # once it is accepted for nearly all rows, the field is learned anew


_SYMPTOMS = ("format_changed", "notation_changed", "scale_changed", "new_values")
UNMET_EXPECTATION = "unmet_expectation"
NESTED_ROWS = "nested_rows_changed"

CODES = {
    "no_rows": FindingCode("The run has no rows, and this source does not have quiet runs.", is_size=True),
    "rows_unread": FindingCode("Pages gave no rows, although they still hold rows or are unlike the other pages."),
    "canary_failed": FindingCode("A row whose values are known is missing, or has other values."),
    "row_count": FindingCode("The number of rows is far from that of past runs.", table_check=row_count, is_size=True),
    "rows_per_page": FindingCode(
        "Each page gave far fewer or far more rows than it used to.", table_check=rows_per_page, is_size=True
    ),
    "repeated_rows": FindingCode("Whole rows repeat, as when paging is stuck.", table_check=duplicates),
    "log_stopped": FindingCode("Nearly all of a log's gauges stand still.", table_check=stopped_log),
    "repeated_keys": FindingCode("Different rows share a key."),
    "missing_field": FindingCode("A field that had values is gone.", table_check=changed_fields),
    "group_lost": FindingCode("A label that always had many rows now has none.", table_check=lost_groups),
    "rows_shifted": FindingCode(
        "Cells have moved one field to the right, and into a new one.", table_check=shifted_rows
    ),
    "field_swapped": FindingCode(
        "A field holds values like those of another field.", table_check=misplaced_values, is_rewriting=True
    ),
    "rows_misaligned": FindingCode("Items that are known by their key have the values of other rows."),
    "field_copied": FindingCode("A field repeats another field of the same row."),
    "keys_changed": FindingCode("Items that are otherwise known have new keys.", table_check=changed_keys),
    "items_changed": FindingCode(
        "Known items have jumped, or have unrelated values, in a field where they do not.", table_check=item_changes
    ),
    "blank_values": FindingCode(
        "Many more cells are blank, or hold N/A and the like.", column_check=blanks, explains=("creeping",)
    ),
    "garbled_text": FindingCode(
        "Markup, entities, wrongly decoded characters or code have leaked in.", explains=_SYMPTOMS, is_rewriting=True
    ),
    "placeholder": FindingCode(
        "A stand-in such as a template variable or a loading message has replaced values.",
        explains=("stuck_value", *_SYMPTOMS),
    ),
    "stuck_value": FindingCode(
        "One value fills a field that used to vary.", column_check=stuck_values, explains=_SYMPTOMS
    ),
    "list_changed": FindingCode(
        "Lists shrank, fused or grew, or a field changed between a list and a single value.",
        explains=("format_changed", "new_values"),
        is_rewriting=True,
    ),
    NESTED_ROWS: FindingCode("A field inside a list of objects has changed.", explains=_SYMPTOMS, is_rewriting=True),
    "notation_changed": FindingCode(
        "Dates, numbers, amounts, URLs or booleans are written in another way or another unit.",
        column_check=prototype_misses,
        is_new_notation=True,
        is_rewriting=True,
    ),
    "scale_changed": FindingCode("Numbers are of another order of magnitude.", column_check=scale_findings),
    "format_changed": FindingCode(
        "Text no longer has the shape that was learned.",
        column_check=rewritten_text,
        explains=("new_values",),
        is_new_notation=True,
        is_rewriting=True,
    ),
    "text_truncated": FindingCode("Text is cut off.", column_check=truncated, explains=_SYMPTOMS, is_rewriting=True),
    UNMET_EXPECTATION: FindingCode("An expectation that the user wrote does not hold."),
    "new_values": FindingCode(
        "A field with a small, fixed set of values has new ones.", column_check=find_shifts, is_new_notation=True
    ),
    SUSPECT_ROWS: FindingCode(
        "Single rows are plainly wrong. It fails the run when they are a fifth of all.", table_check=suspect_findings
    ),
    "new_state": FindingCode("A log's gauge shows a word that none has shown.", column_check=new_states),
    "creeping": FindingCode("Blanks, or one value, fill a few more rows with each run.", column_check=creeping),
    "off_rhythm": FindingCode(
        "A field is as it usually is at another time of the week or the day.", table_check=off_rhythm
    ),
    "new_field": FindingCode("There are values in a field that was absent or empty."),
    "stale": FindingCode(
        "The run has the same rows as the runs before it, from a source that used to change.", table_check=stale
    ),
    "weak_key": FindingCode("The key is blank, repeats, or is new in every run.", table_check=weak_keys),
    "unknown_field": FindingCode("A field that is tuned in the settings does not exist.", table_check=unknown_tunings),
    "looks_different": FindingCode(
        "A field has changed, and there are too few rows to prove that it is broken.",
        table_check=small_run_findings,
        is_doubt=True,
        is_rewriting=True,
    ),
    "too_few_rows": FindingCode(
        "The run is too small to show anything but a plain fault.", table_check=too_few, is_size=True, is_doubt=True
    ),
    "patterns_changed": FindingCode("The paper's goodness-of-fit test rejects the field's pattern counts."),
}

_RANKS = {code: rank for rank, code in enumerate(CODES)}
_UNKNOWN = FindingCode("A finding that the caller made.")


def code_of(finding: Finding) -> FindingCode:
    return CODES.get(finding.code, _UNKNOWN)


def rank_of(finding: Finding) -> int:
    return _RANKS.get(finding.code, len(_RANKS))
