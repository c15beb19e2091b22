"""`datapro.pages.tables` for BeautifulSoup's tree. Differential tests hold the two together."""

from bs4 import Tag

from datapro.pages.tables import MAX_COLUMNS, label_key, span_of
from datapro.wrappers.export.runtime.soup_text import text_of


class Tables:
    """The cells of a page's tables, by row and column. Tags compare by content, so they are kept by `id`."""

    def __init__(self) -> None:
        self._grids: dict[int, dict[int, dict[int, Tag]]] = {}
        self._headers: dict[tuple[int, str], tuple[Tag | None, int]] = {}

    def cell(self, row: Tag, column: str | int) -> list[Tag]:
        """The row's cell under a header, or in a column counted from 1. The header's own row has none."""
        table = row.find_parent("table")
        if table is None:
            return []
        if id(table) not in self._grids:
            self._grids[id(table)] = _grid(table)
        header, index = (None, column - 1) if isinstance(column, int) else self._header(table, column)
        cells = self._grids[id(table)].get(id(row), {})
        cell = cells.get(index)
        if cell is None:
            return []
        if header is not None:
            # Long tables repeat their header, and part their sections with one cell across the row.
            across = max(cells) > 0 and cells.get(0) is cells[max(cells)]
            if across or (cell.name == header.name and text_of(cell) == text_of(header)):
                return []
        return [cell]

    def _header(self, table: Tag, name: str) -> tuple[Tag | None, int]:
        if (id(table), name) not in self._headers:
            cells = ((row[n], n) for row in self._grids[id(table)].values() for n in sorted(row))
            named = (pair for pair in cells if label_key(text_of(pair[0])) == label_key(name))
            self._headers[id(table), name] = next(named, (None, -1))
        return self._headers[id(table), name]


def _grid(table: Tag) -> dict[int, dict[int, Tag]]:
    """Each row's cells by column. A cell that spans stands in every place that it covers."""
    grid = {}
    hanging: dict[int, tuple[Tag, int]] = {}
    section = None
    for row in table.find_all("tr"):
        if row.find_parent("table") is not table:
            continue
        if row.parent is not section:
            section, hanging = row.parent, {}
        grid[id(row)] = placed = {column: cell for column, (cell, _) in hanging.items()}
        hanging = {column: (cell, left - 1) for column, (cell, left) in hanging.items() if left > 1}
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while column in placed:
                column += 1
            down, wide = (span_of(str(cell.get(name))) for name in ("rowspan", "colspan"))
            for place in range(column, min(column + wide, MAX_COLUMNS)):
                placed[place] = cell
                if down > 1:
                    hanging[place] = (cell, down - 1)
    return grid
