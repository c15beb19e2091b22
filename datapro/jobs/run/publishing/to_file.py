"""Publishing a run as a file."""

import os
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from datapro.errors import DataProError
from datapro.files import remove_scratch
from datapro.jobs.run.publishing.delivery import Delivery
from datapro.jobs.run.publishing.sharing import sources_of_file
from datapro.rows import Rows
from datapro.sources.config.times import parse_zone
from datapro.sources.project import Project
from datapro.sources.writers.files import write_table
from datapro.sources.writers.receipts import ReceiptFile
from datapro.store.runs import StoredRun
from datapro.wording import listed


def publish_file(delivery: Delivery, written: str) -> bool:
    """False where a newer run has taken this one's place."""
    project, run = delivery.project, delivery.run
    if "{run}" in written:
        _publish_numbered(delivery, written)
        return True
    if len(names := sources_of_file(project, written)) > 1:
        raise DataProError(f"{listed(names)} would overwrite each other's {written}. Give each a file of its own.")
    path = _path(project, written, run, run.id)
    if any(_path(project, written, other, other.id) == path for other in delivery.newer):
        return False
    _write(delivery, delivery.outgoing(), path)
    return True


def forget_snapshots(project: Project, name: str) -> None:
    """The receipts of a snapshot's files serve only a second attempt."""
    with suppress(OSError):
        _snapshot_receipts(project, name).path.unlink()


def _publish_numbered(delivery: Delivery, written: str) -> None:
    """No run's file replaces another's."""
    project, run = delivery.project, delivery.run
    is_incremental = project.source(run.source).mode == "incremental"
    kept = (
        _receipts_beside(project, written, delivery.name) if is_incremental else _snapshot_receipts(project, run.source)
    )
    receipts = kept.read(delivery.name)
    if (own := delivery.own_receipt(receipts)) and own.is_done:
        return
    rows = delivery.new_rows(receipts) if is_incremental else delivery.outgoing()
    taken = {one.number for one in receipts}

    def is_taken(number: int) -> bool:
        return number in taken or os.path.lexists(_path(project, written, run, number))

    number = own.number if own else delivery.number(max(taken, default=0), is_taken)
    receipt = delivery.receipt(number, with_digest=is_incremental)
    if not own:
        kept.add(receipt)
    if rows.count or not delivery.rows.count:
        _write(delivery, rows, _path(project, written, run, number))
    kept.confirm(receipt)


def _write(delivery: Delivery, rows: Rows, path: Path) -> None:
    remove_scratch(path)
    write_table(rows, path, delivery.deadline.check)


def _path(project: Project, written: str, run: StoredRun, number: int) -> Path:
    day = run.at.astimezone(parse_zone(project.config.timezone))
    return project.path(written.replace("{run}", str(number)).replace("{date}", f"{day:%Y-%m-%d}"))


def _receipts_beside(project: Project, written: str, name: str) -> ReceiptFile:
    """In the innermost folder that holds all the files, so that a restored store does not take them back."""
    fixed = takewhile(lambda part: "{run}" not in part and "{date}" not in part, project.path(written).parts)
    return ReceiptFile(Path(*fixed, f".{name}.receipts"))


def _snapshot_receipts(project: Project, name: str) -> ReceiptFile:
    return ReceiptFile(project.state_folder / "receipts" / f"{project.published_name(name)}.files")
