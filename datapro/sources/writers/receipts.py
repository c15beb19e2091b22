"""Receipts: a target's own record of the runs that it took.

The store cannot be that record. It is marked a moment after the target, and a backup of it knows nothing of later runs.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from datapro.documents import DocumentFormat
from datapro.errors import DataProError

RECEIPT = DocumentFormat("receipt", 1)


@dataclass(frozen=True)
class Receipt:
    source: str
    collected: str  # tells the run's data from all other, also when run ids repeat
    number: int  # its `_run` or `{run}`
    origin: str
    row_count: int
    digest: str
    is_done: bool = True


class Receipts(Protocol):
    def read(self, source: str) -> list[Receipt]:
        """Oldest first."""

    def add(self, receipt: Receipt) -> None:
        """Called before the rows are written."""

    def confirm(self, receipt: Receipt) -> None:
        """Called once the rows are out for good."""


class ReceiptFile:
    """JSON Lines, to which a receipt is added when its number is taken, and again when its rows are out."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, source: str) -> list[Receipt]:
        with self._explaining():
            lines = self.path.read_bytes().splitlines() if self.path.is_file() else []
        receipts = []
        for line in lines:
            try:
                document = json.loads(line)
            except ValueError:  # cut off by a crash, before anything relied on it
                continue
            receipts.append(RECEIPT.parse(document, lambda body: Receipt(**body["receipt"])))
        return [receipt for receipt in receipts if receipt.source == source]

    def add(self, receipt: Receipt) -> None:
        self._append(asdict(receipt) | {"is_done": False})

    def confirm(self, receipt: Receipt) -> None:
        self._append(asdict(receipt))

    def _append(self, body: dict[str, object]) -> None:
        with self._explaining():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(f"\n{json.dumps(RECEIPT.stamp({'receipt': body}))}".encode())
                file.flush()
                os.fsync(file.fileno())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DataProError(
                f"Cannot write to {self.path.parent}: {error.strerror}. Check the folder's rights and free space."
            ) from error
