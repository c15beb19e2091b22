"""Which rows came from which page. Induction and repair learn from such pairs."""

import html
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from datapro.jobs.batches import page_mark
from datapro.pages.page import Page
from datapro.records import ORIGIN_FIELDS, Record, cell_text, cell_values, iter_records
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
    known = {page.url: page for page in pages if page.url} | {page_mark(page): page for page in pages}
    known |= names or {}
    rows = list(iter_records(records))
    homes = [
        known.get(cell_text(row.get("_page"))) or known.get(without_credentials(cell_text(row.get("_url"))))
        for row in rows
    ]
    rows = [{name: cell for name, cell in row.items() if name not in ORIGIN_FIELDS} for row in rows]
    if not any(homes):
        homes = _homes_by_words(rows, pages)
    paired: dict[Page, list[Record]] = {page: [] for page in pages}
    for row, home in zip(rows, homes, strict=True):
        if home:
            paired[home].append(row)
    return [(page, found) for page, found in paired.items() if found]


def _homes_by_words(rows: Sequence[Record], pages: Sequence[Page]) -> list[Page | None]:
    vocabularies = {page: _words(html.unescape(_JSON_ESCAPE.sub(_unescape, page.text))) for page in pages}
    claims: list[tuple[Page | None, float]] = []
    best = dict.fromkeys(pages, 0.0)
    for row in rows:
        texts = [text for cell in row.values() for text in cell_values(cell, as_written=True)]
        words = _words(" ".join([text for text in texts if not _CONVERTED.fullmatch(text)] or texts))
        shares = {page: len(words & vocabulary) / (len(words) or 1) for page, vocabulary in vocabularies.items()}
        home = max(shares, key=shares.__getitem__, default=None)
        claims.append((home, shares[home] if home else 0.0))
        if home:
            best[home] = max(best[home], shares[home])
    return [
        home if home and share >= max(LEAST_SHARE_OF_WORDS, NEAR_THE_BEST * best[home]) else None
        for home, share in claims
    ]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " "
