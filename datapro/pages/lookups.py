"""What is worked out once for a page and shared by all that read it: grids, embedded JSON, the order of elements."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from datapro.pages.embedded import assignments, parse_json
from datapro.pages.json_ld import linked_data
from datapro.pages.page import Page
from datapro.pages.states import page_states, reply_states
from datapro.pages.tables import Grid, table_of
from datapro.pages.text import Element

Value = TypeVar("Value")


def remembered(page: Page, key: Hashable, work_out: Callable[[], Value]) -> Value:
    if key not in page.memo:
        page.memo[key] = work_out()
    value: Value = page.memo[key]
    return value


def grid_of(row: Element, page: Page) -> Grid | None:
    table = table_of(row)
    return None if table is None else remembered(page, (Grid, table), lambda: Grid(table))


def things_of(page: Page) -> dict[str, list[dict[str, Any]]]:
    return remembered(page, "things", lambda: linked_data(page.root))


def states_of(page: Page) -> dict[str, list[Any]]:
    return remembered(page, "states", lambda: reply_states(page.data, len(page.text)) or page_states(page.root))


def embedded(text: str, page: Page, *, assigned: bool) -> Any:
    """A script's JSON, or the variables that it assigns."""
    parse = assignments if assigned else parse_json
    return remembered(page, (parse, text), lambda: parse(text))


def positions_of(page: Page) -> dict[Element, int]:
    return remembered(page, "positions", lambda: {element: n for n, element in enumerate(page.root.iter())})
