"""A wrapper in a form that a user's own scraper can use: selectors to paste, or code that stands alone."""

from collections.abc import Sequence

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.wording import suggest
from datapro.wrappers.export.dialects import Parsel, Soup
from datapro.wrappers.export.program import write_module
from datapro.wrappers.export.selectors import write_selectors
from datapro.wrappers.export.short_labels import with_short_labels
from datapro.wrappers.wrapper import Wrapper

STYLES = ("selectors", "parsel", "soup")


class ExportRefused(DataProError):
    """There is no such style, or the wrapper has nothing to export."""


def export_wrapper(wrapper: Wrapper, style: str, pages: Sequence[Page] = ()) -> str:
    """The wrapper as a list of selectors, or as the source of a module for Scrapy and parsel or for BeautifulSoup.

    On `pages`, a short selector is tried in place of each label's general one.
    """
    if style not in STYLES:
        raise ExportRefused(f"There is no export style {style!r}. {suggest(style, STYLES)}")
    if not wrapper.fields:
        raise ExportRefused("This wrapper has no rules, so there is nothing to export. Induce or repair one first.")
    if style == "selectors":
        return write_selectors(with_short_labels(wrapper, pages))
    return write_module(wrapper, Parsel() if style == "parsel" else Soup())
