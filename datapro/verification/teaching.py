"""What a profile takes from a run that passed, and from one that a person accepted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.groups import groups_after
from datapro.verification.baseline.item_keys import found_key, is_rank
from datapro.verification.baseline.items import Items
from datapro.verification.baseline.orders import lasting, orders_in
from datapro.verification.baseline.table import TableProfile, news_key
from datapro.verification.checks.known_items import item_findings
from datapro.verification.checks.suspects import SUSPECT_ROWS, Suspicion
from datapro.verification.checks.swaps import MOST_COMPARED, equal_cells
from datapro.verification.codes import UNMET_EXPECTATION, code_of
from datapro.verification.finding import Finding
from datapro.verification.table.table import ADDRESS, Table
from datapro.verification.tuning import UNTUNED
from datapro.verification.verdict import Verdict

_ROWS_FOR_ORDER = 30  # a small run cannot show an order, and so cannot end one
_MOST_ROWS = 0.9  # a new way of writing in this share of the rows has replaced the old one


def whole_after(
    whole: TableProfile, columns: Mapping[str, FieldProfile], table: Table, suspect: Collection[int] = ()
) -> TableProfile:
    """The items, groups and orders after a good run."""
    orders = whole.orders
    if orders and table.rows >= _ROWS_FOR_ORDER:
        orders = lasting(orders, orders_in(table.without(suspect), columns, whole.content_fields))
    names = sorted(name for name in table.columns if name in columns)[:MOST_COMPARED]
    labels = [name for name in names if not columns[name].gauge]
    groups = {} if whole.is_incremental else groups_after(whole.groups, table.without(suspect), labels)
    return replace(whole, items=_items_after(whole, columns, table, names, suspect), groups=groups, orders=orders)


def _items_after(
    whole: TableProfile, columns: Mapping[str, FieldProfile], table: Table, names: list[str], suspect: Collection[int]
) -> Items:
    """What would have failed this run is normal for the source."""
    items, key = whole.items, whole.key or found_key(whole.items, table, columns)
    if not key:
        return items
    names = names + [ADDRESS] * (table.has(ADDRESS) and not whole.key)  # it may prove to last longest
    if key != items.key or not items:
        may_be_rank = all(name in columns and is_rank(columns[name]) for name in key)
        return Items(key, may_be_rank=may_be_rank).renewed(table, names, suspect=suspect)
    changes = items.changes(table.without(suspect))
    findings = item_findings(items, changes, columns, UNTUNED)
    trading = frozenset(str(finding.field) for finding in findings if finding.severity == "critical")
    return items.having_seen(changes, trading).renewed(table, names, suspect=suspect)


def gauges_after(
    columns: Mapping[str, FieldProfile], table: Table, *, takes_states: bool
) -> Mapping[str, FieldProfile]:
    """The fields, with what any gauge did in this good run known of all."""
    gauges = {name: field.gauge for name, field in columns.items() if field.gauge}
    if not gauges:
        return columns
    seen = next(iter(gauges.values())).having_seen(list(map(table.column, gauges)), takes_states=takes_states)
    return {name: replace(field, gauge=seen) if name in gauges else field for name, field in columns.items()}


def equal_shares_after(
    shares: Mapping[tuple[str, str], float], table: Table, names: Sequence[str]
) -> dict[tuple[str, str], float]:
    after = {pair: share for pair, share in shares.items() if set(pair) <= set(names)}
    for pair, equal in equal_cells(table, list(names)).items():
        after[pair] = max(after.get(pair, 0.0), round(equal.share, 4))
    return dict(sorted(after.items()))


def news_in(table: Table, columns: Collection[str], suspected: Sequence[Suspicion] = ()) -> dict[str, int]:
    news = {
        news_key("new_field", name): 1 for name in table.columns if name not in columns and table.columns[name].filled
    }
    return news | {news_key(SUSPECT_ROWS, one.field): len(one.rows) for one in suspected}


def is_acceptable(finding: Finding) -> bool:
    """Whether accepting its run would settle it."""
    is_open = finding.severity != "info" or finding.code in ("new_field", SUSPECT_ROWS)
    return is_open and finding.code not in ("stale", "unknown_field", UNMET_EXPECTATION)


def still_suspect(verdict: Verdict) -> list[int]:
    """The rows of an accepted run that its acceptance is not about. Stray junk must not slip in with a new field."""
    is_about_more = any(is_acceptable(one) and one.code != SUSPECT_ROWS for one in verdict.findings)
    has_failed = any(one.code == SUSPECT_ROWS and one.severity == "critical" for one in verdict.findings)
    return verdict.suspect_rows if is_about_more and not has_failed else []


def is_rewritten(findings: Sequence[Finding], table: Table, field: FieldProfile) -> bool:
    """Whether an accepted field is written in a new way, and its old way is over. Otherwise both are normal.

    One value in every row, such as `closed`, is a state that comes and goes.
    """
    column = table.column(field.name)
    if field.readings(column) is not column:
        return False
    return len(column.keys) > 1 and any(
        (code_of(finding).is_rewriting or (finding.code == "scale_changed" and field.kind == "money"))
        and finding.rows >= _MOST_ROWS * column.filled
        for finding in findings
        if finding.field == field.name and finding.severity != "info"
    )
