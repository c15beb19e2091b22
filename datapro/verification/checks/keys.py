"""Keys that no longer find their items, or never have."""

from collections.abc import Iterator

from datapro.verification.baseline.item_keys import is_rank, is_unique, still_there
from datapro.verification.baseline.items import FEWEST_ITEMS
from datapro.verification.baseline.runs import filled_keys
from datapro.verification.baseline.table import TableProfile
from datapro.verification.checks.inputs import TableRun
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.table.table import Table
from datapro.wording import counted, listed, percent

_LASTING = 0.5  # of another unique field's values are still there, if the items are
_HARDLY_ANY = 0.2  # of that share are known by their keys; with more, a small run merely has many new items
_NOTABLE = 0.05  # of the rows; a list may show a few items twice


def changed_keys(new: TableRun) -> Iterator[Finding]:
    items, table = new.whole.items, new.table
    if new.changes or new.is_accepted or len(items) < FEWEST_ITEMS or not all(map(table.has, items.key)):
        return
    if not items.movements or items.strange_runs or items.may_be_rank or _is_spoken_for(new, items.key):
        return
    name = items.key[0]
    others = [other for other in items.cells if other in table.columns and other not in items.key]
    witnesses = [other for other in others if is_unique(table, other) and not is_rank(new.columns[other])]
    shares = {other: still_there(items, table, other) for other in witnesses}
    witness = max(shares, key=shares.__getitem__, default=None)
    if not witness or len(items.recognised(table)[0]) > _HARDLY_ANY * shares[witness] * len(items):
        return
    if shares[witness] >= _LASTING and is_unique(table, name) and not new.is_settled(name):
        found = (
            f"hardly any {listed(items.key)} is known, though {percent(shares[witness])} of the values of {witness} are"
        )
        severity: Severity = "critical" if new.whole.key else "warning"
        examples = table.column(name).sample.items()
        yield contrast("keys_changed", name, found, "items kept their keys", severity=severity, examples=examples)


def weak_keys(new: TableRun) -> Iterator[Finding]:
    if new.whole.key and not _is_spoken_for(new, new.whole.key):
        is_strange = not len(new.whole.items.recognised(new.table)[0]) if new.whole.items.strange_runs else False
        if message := key_trouble(new.whole, new.table, new.now.repeated_keys, is_strange=is_strange):
            yield Finding("weak_key", new.whole.key[0], "info", message, "a key of its own for each item")


def key_trouble(whole: TableProfile, table: Table, repeats: int, *, is_strange: bool) -> str | None:
    """Why the source's own key does not tell its items. `is_strange` says that the run has none that is known."""
    blanks, rows = table.rows - len(filled_keys(table.row_keys(whole.key))), counted(table.rows, "row")
    if not table.rows:
        return None
    if blanks >= _NOTABLE * table.rows:
        fault = f"is blank in {blanks:,} of {rows}, so those are"
    elif repeats >= _NOTABLE * table.rows:
        fault = f"repeats in {repeats:,} of {rows}, so those are"
    elif is_strange and not (whole.is_incremental or whole.items.movements or whole.items.may_be_rank):
        fault = "is new in every run, so items are"
    else:
        return None
    return f"The key {fault} not compared with their past. Set `key:` to fields that tell items apart, and last."


def _is_spoken_for(new: TableRun, key: tuple[str, ...]) -> bool:
    is_blamed = any(finding.field in key or finding.code == "repeated_keys" for finding in new.found)
    return is_blamed or any(map(new.settings.ignores, key))
