"""Values in the wrong field or row."""

from itertools import chain

from datapro.verification.baseline.orders import orders_in, reversed_shares
from datapro.verification.checks.inputs import TABLE_BUDGET, TableRun
from datapro.verification.checks.known_items import item_findings
from datapro.verification.checks.order import broken_orders, turned_orders
from datapro.verification.checks.swaps import sibling_findings
from datapro.verification.finding import Finding


def misplaced_values(new: TableRun) -> list[Finding]:
    """For each field, the first evidence: one swap shows in its words, its known items and its order."""
    if new.is_accepted:
        return []
    table, settings, content = new.table, new.settings, new.whole.content_fields
    orders = orders_in(table, new.columns, content) if new.whole.orders else []
    first: dict[str | None, Finding] = {}
    for finding in chain(
        sibling_findings(new.columns, new.whole.equal_shares, table, settings, TABLE_BUDGET / 2),
        item_findings(new.whole.items, new.changes, new.columns, settings),
        turned_orders(new.whole.orders, orders, table.rows, settings),
        broken_orders(reversed_shares(new.whole.orders, table, new.columns, content), table.rows, settings),
    ):
        if finding.field not in first or first[finding.field].severity != "critical":
            first[finding.field] = finding
    return list(first.values())
