"""Example records that hold nested rows, and the row of the page that each example is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from datapro.pages.page import Page
from datapro.pages.text import squash
from datapro.records import Record, cell_objects, cell_text, cell_values
from datapro.wrappers.levels import Level, row_as_page
from datapro.wrappers.template import read_designs
from datapro.wrappers.wrapper import Wrapper

Pairs = Sequence[tuple[Page, list[Record]]]


def nested_fields(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name, cell in record.items() if cell_objects(cell)))


def gives(got: object, wanted: object) -> bool:
    """Whether a cell holds all of an example's. An example may leave out some items of a list, or nested rows."""
    if rows := cell_objects(wanted):
        found = cell_objects(got)
        return all(any(all(gives(one.get(name), row[name]) for name in row) for one in found) for row in rows)
    return {squash(cell_text(text)) for text in cell_values(wanted)} <= set(map(squash, cell_values(got)))


def rows_of(wrapper: Wrapper, page: Page, examples: Sequence[Record]) -> Iterator[tuple[Record, Any, int]]:
    """Each example, with the row that gives most of its values and that row's place among the page's records."""
    found = read_designs(wrapper.templates, page)
    for example in examples:
        filled = [name for name in wrapper.fields if cell_text(example.get(name))]
        counts = [sum(gives(record.get(name), example[name]) for name in filled) for _, record in found]
        if any(counts):
            place = counts.index(max(counts))
            yield example, found[place][0], place


def nested_examples(parent: Wrapper, pairs: Pairs, level: Level) -> list[tuple[Page, list[Record]]]:
    """The nested rows of each example, with their parent as a page."""
    if level.is_detail or not parent.describe_rows():
        homes = [(page, example) for page, examples in pairs for example in examples[:1]]
    else:
        homes = [(row_as_page(row, page), one) for page, some in pairs for one, row, _ in rows_of(parent, page, some)]
    return [(page, rows) for page, example in homes if (rows := cell_objects(example.get(str(level.nested))))]
