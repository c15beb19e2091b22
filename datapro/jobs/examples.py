"""Which rows came from which page. Induction and repair learn from such pairs."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from datapro.jobs.batches import page_mark
from datapro.pages.page import Page
from datapro.records import ORIGIN_FIELDS, Record, cell_objects, cell_text, cell_values, iter_records
from datapro.secrets import without_credentials

# A scraper also tidies and joins text, so not all of a row's words are on its page.
LEAST_SHARE_OF_WORDS = 0.6
# A row that the page only mentions, among related items, has fewer of its words there than the page's own rows.
NEAR_THE_BEST = 0.8

# Numbers, ISO dates and absolute URLs: what a scraper makes of the page's own spelling.
_CONVERTED = re.compile(r"-?\d{1,9}(?:\.\d+)?|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|https?://\S+")
_WORD = re.compile(r"\w+")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")


def pair_with_pages(
    records: pd.DataFrame, pages: Sequence[Page], names: Mapping[str, Page] | None = None
) -> list[tuple[Page, list[Record]]]:
    """Each page with its rows: by `_page` or `_url` where rows have them, and else by the words of their values.

    `names` are further ways in which a row may name a page, such as its file's name.
    """
    rows = list(iter_records(records))
    paired: dict[Page, list[Record]] = {page: [] for page in pages}
    for row, home in zip(rows, homes_of(rows, pages, names or {}), strict=True):
        if home:
            paired[home].append({name: cell for name, cell in row.items() if name not in ORIGIN_FIELDS})
    return [(page, found) for page, found in paired.items() if found]


def homes_of(rows: Sequence[Record], pages: Sequence[Page], names: Mapping[str, Page]) -> list[Page | None]:
    """The page of each row."""
    known = {page.url: page for page in pages if page.url} | {page_mark(page): page for page in pages} | dict(names)
    homes = [
        known.get(cell_text(row.get("_page"))) or known.get(without_credentials(cell_text(row.get("_url"))))
        for row in rows
    ]
    return homes if any(homes) else _homes_by_words(rows, pages)


class PageWords:
    """The words of a page's source."""

    def __init__(self, page: Page) -> None:
        words = _words(html.unescape(_JSON_ESCAPE.sub(_unescape, page.text)))
        self._words, self._line = set(words), f" {' '.join(words)} "

    def share(self, texts: Sequence[str]) -> float:
        words = set(_words(" ".join([text for text in texts if not _CONVERTED.fullmatch(text)] or texts)))
        return len(words & self._words) / (len(words) or 1)

    def phrases(self, texts: Sequence[str]) -> int:
        """How many of the texts it has word for word. The pages of one list share most of their words."""
        return sum(f" {' '.join(_words(text))} " in self._line for text in texts)

    def shows(self, cell: object) -> bool:
        return self.share(_texts([cell])) >= LEAST_SHARE_OF_WORDS


def _homes_by_words(rows: Sequence[Record], pages: Sequence[Page]) -> list[Page | None]:
    vocabularies = {page: PageWords(page) for page in pages}
    claims: list[tuple[Page | None, float]] = []
    best = dict.fromkeys(pages, 0.0)
    for row in rows:
        texts = _texts(cell for name, cell in row.items() if name not in ORIGIN_FIELDS)
        shares = {page: vocabulary.share(texts) for page, vocabulary in vocabularies.items()}
        most = max(shares.values(), default=0.0)
        homes = [page for page, share in shares.items() if share == most >= LEAST_SHARE_OF_WORDS]
        home = max(homes, key=lambda page: len(homes) > 1 and vocabularies[page].phrases(texts), default=None)
        claims.append((home, most))
        if home:
            best[home] = max(best[home], most)
    return [home if home and share >= NEAR_THE_BEST * best[home] else None for home, share in claims]


def _texts(cells: Iterable[object]) -> list[str]:
    texts = []
    for cell in cells:
        inner = [one for row in cell_objects(cell) for one in row.values()]
        texts += _texts(inner) if inner else cell_values(cell, as_written=True)
    return texts


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " "
