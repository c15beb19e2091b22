"""The fields inside a column of nested rows, such as the authors of each product's reviews."""

from collections import Counter
from collections.abc import Iterable

from datapro.records import cell_objects, cell_text
from datapro.verification.table.column import Column

_MOST_FIELDS = 50  # more names than this are data, as in objects that are keyed by id


def inner_columns(cells: Iterable[str]) -> tuple[int, dict[str, Column]]:
    """How many nested rows these cell texts hold, and a column for each of their fields."""
    rows = [row for cell in cells if cell.startswith("[{") for row in cell_objects(cell)]
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > _MOST_FIELDS:
        return 0, {}
    counts = {name: Counter(cell_text(row.get(name)) for row in rows) for name in names}
    return len(rows), {name: Column.from_counts(texts, len(rows)) for name, texts in counts.items()}
