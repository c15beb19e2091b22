"""How large a table may be, and the error for one that cannot be read. The limits are set well above real use."""

from datapro.errors import DataProError

# A whole article or a base64 picture fits in a cell. A quote that is never closed soon does not.
MAX_CELL_CHARACTERS = 10_000_000
# What a file may unpack to, so that a small file cannot fill the disk or the memory.
MAX_BYTES = 2_000_000_000


class TableUnreadable(DataProError):
    """A table is missing, cut off, ambiguous or past a limit."""


class TableEmpty(TableUnreadable):
    """There is nothing in it, not even a header."""


def too_large(max_bytes: int) -> TableUnreadable:
    return TableUnreadable(f"it unpacks to more than {max_bytes:,} bytes. Split it, or raise read.max_bytes.")


def out_of_memory() -> TableUnreadable:
    return TableUnreadable("it does not fit in memory, though it is within read.max_bytes. Split it.")


def cell_too_long(where: str) -> TableUnreadable:
    return TableUnreadable(
        f"{where} has a cell of more than {MAX_CELL_CHARACTERS:,} characters. "
        "Look for a quote that is never closed, or leave that field out."
    )
