"""Tables as grids, so that a cell can be found under its header whatever spans lie between."""

from datapro.pages.text import Element, text_of

MAX_COLUMNS = 200  # wider grids come from a colspan used as "the whole row"


class Grid:
    """The cells of one table by row and column. A cell that spans stands in every place that it covers."""

    def __init__(self, table: Element) -> None:
        self.rows: dict[Element, list[Element | None]] = {}
        self._headers: dict[str, tuple[Element, int] | None] = {}
        hanging: dict[int, tuple[Element, int]] = {}
        section = None
        for row in table.iter("tr"):
            if table_of(row) is not table:
                continue
            if row.getparent() is not section:
                section, hanging = row.getparent(), {}
            placed = {column: cell for column, (cell, _) in hanging.items()}
            hanging = {column: (cell, left - 1) for column, (cell, left) in hanging.items() if left > 1}
            column = 0
            for cell in row.iterchildren("td", "th"):
                while column in placed:
                    column += 1
                down = span_of(cell.get("rowspan"))
                for place in range(column, min(column + span_of(cell.get("colspan")), MAX_COLUMNS)):
                    placed[place] = cell
                    if down > 1:
                        hanging[place] = (cell, down - 1)
            self.rows[row] = [placed.get(column) for column in range(max(placed, default=-1) + 1)]

    def cell(self, row: Element, column: str | int) -> Element | None:
        """The row's cell under a header, or in a column counted from 1. The header's own row has none."""
        if isinstance(column, int):
            header, index = None, column - 1
        elif found := self._header(column):
            header, index = found
        else:
            return None
        cells = self.rows.get(row, [])
        cell = cells[index] if index < len(cells) else None
        if cell is None or cell is header:
            return None
        if header is not None:
            # Long tables repeat their header, and part their sections with one cell across the row.
            across = len(cells) > 1 and cells[0] is cells[-1]
            if across or (cell.tag == header.tag and text_of(cell) == text_of(header)):
                return None
        return cell

    def _header(self, name: str) -> tuple[Element, int] | None:
        if name not in self._headers:
            wanted = label_key(name)
            cells = ((cell, n) for row in self.rows.values() for n, cell in enumerate(row) if cell is not None)
            self._headers[name] = next((pair for pair in cells if label_key(text_of(pair[0])) == wanted), None)
        return self._headers[name]


def table_of(row: Element) -> Element | None:
    return next(row.iterancestors("table"), None)


def label_key(text: str) -> str:
    """A label or header as it is compared: without case, spacing or a closing colon."""
    return " ".join(text.split()).rstrip(":： ").lower()


def span_of(text: str | None) -> int:
    digits = (text or "").strip()[:6]
    return max(1, int(digits)) if digits.isascii() and digits.isdigit() else 1
