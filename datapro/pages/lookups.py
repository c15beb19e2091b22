"""What is worked out once for a page and shared by all that read it: grids, embedded JSON, the order of elements."""

from typing import Any

from datapro.pages.embedded import assignments, parse_json
from datapro.pages.json_ld import linked_data
from datapro.pages.page import Page
from datapro.pages.states import page_states
from datapro.pages.tables import Grid, table_of
from datapro.pages.text import Element


def grid_of(row: Element, page: Page) -> Grid | None:
    table = table_of(row)
    if table is None:
        return None
    if (Grid, table) not in page.memo:
        page.memo[Grid, table] = Grid(table)
    grid: Grid = page.memo[Grid, table]
    return grid


def things_of(page: Page) -> dict[str, list[dict[str, Any]]]:
    if linked_data not in page.memo:
        page.memo[linked_data] = linked_data(page.root)
    things: dict[str, list[dict[str, Any]]] = page.memo[linked_data]
    return things


def states_of(page: Page) -> dict[str, list[Any]]:
    if page_states not in page.memo:
        page.memo[page_states] = page_states(page.root)
    states: dict[str, list[Any]] = page.memo[page_states]
    return states


def embedded(text: str, page: Page, *, assigned: bool) -> Any:
    """A script's JSON, or the variables that it assigns."""
    parse = assignments if assigned else parse_json
    if (parse, text) not in page.memo:
        page.memo[parse, text] = parse(text)
    return page.memo[parse, text]


def positions_of(page: Page) -> dict[Element, int]:
    if "positions" not in page.memo:
        page.memo["positions"] = {element: n for n, element in enumerate(page.root.iter())}
    positions: dict[Element, int] = page.memo["positions"]
    return positions
