"""Publishing a run to a table, in one transaction."""

import hashlib

from datapro.jobs.run.publishing.delivery import Delivery
from datapro.jobs.run.publishing.sharing import owners, replaces_rows, sources_of_table
from datapro.sources.config.publish import Publish
from datapro.sources.databases import identity_of, transaction
from datapro.sources.writers.receipts import Receipt, ReceiptFile, Receipts
from datapro.sources.writers.sql.receipt_table import ReceiptTable
from datapro.sources.writers.sql.statements import Session
from datapro.sources.writers.sql.table import SqlTable


def publish_table(delivery: Delivery, target: Publish, written: str) -> bool:
    """False where a newer run has taken this one's place."""
    project, name = delivery.project, delivery.run.source
    source = project.source(name)
    if replaces_rows(source) and delivery.newer:
        return False
    url, sharers, receipt = project.database_url(written), sources_of_table(project, name), None
    delivery.deadline.check()
    with transaction(url, read_only=False, seconds=delivery.deadline.left) as connection:
        table = SqlTable(Session(connection), target.table or delivery.name)
        if table.is_shared or len(sharers) > 1:
            of_snapshot, of_increments = owners(project, name, sharers)
            table.share(delivery.name, of_snapshot=of_snapshot, of_increments=of_increments)
        if replaces_rows(source):
            table.replace(delivery.outgoing())
        else:
            kept = _receipts_of(delivery, table, url)
            receipt = _add(delivery, table, kept, is_upsert=target.upsert)
        delivery.deadline.check()
    if receipt:
        kept.confirm(receipt)
    delivery.notes += table.notes
    return True


def _receipts_of(delivery: Delivery, table: SqlTable, url: str) -> Receipts:
    if (beside := ReceiptTable(table)).prepare():
        return beside
    which = hashlib.sha256(repr((identity_of(url), table.schema, table.name)).encode()).hexdigest()[:8]
    return ReceiptFile(delivery.project.state_folder / "receipts" / f"{delivery.name}.{which}")


def _add(delivery: Delivery, table: SqlTable, kept: Receipts, *, is_upsert: bool) -> Receipt | None:
    receipts = kept.read(delivery.name)
    if (own := delivery.own_receipt(receipts)) and own.is_done:
        return None
    rows = delivery.new_rows(receipts) if table.exists else delivery.outgoing()
    numbers = {one.collected: one.number for one in receipts}
    highest = max([table.highest_number(), *numbers.values()])

    def is_taken(number: int) -> bool:
        return number <= highest and (number in numbers.values() or table.has_number(number))

    receipt = delivery.receipt(own.number if own else delivery.number(highest, is_taken))
    if not own:
        kept.add(receipt)
    if is_upsert:
        newer = delivery.newer_numbers(receipts)
        table.upsert(rows, receipt.number, delivery.project.source(delivery.run.source).key, newer=newer)
    else:
        if own or delivery.predates_receipts:  # an earlier attempt may have been committed
            table.remove_number(receipt.number)
        table.append(rows, receipt.number)
    return receipt
