"""What a crawl knows from the last one: how its start pages looked, and which searches found pages."""

import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urljoin

from datapro.pages.page import Page
from datapro.pages.paging import next_links
from datapro.pages.text import text_of
from datapro.secrets import hide_known
from datapro.urls.hubs import Hub
from datapro.urls.links import target_of
from datapro.urls.parse import Address, parse
from datapro.urls.rows import main_list, placed_links
from datapro.urls.selection import is_safe_to_try

_KEPT_LABELS = 30  # a page of a list has about so many rows
_FEWEST_ROWS = 3
# Two lists are one when this share of their rows is in both.
_SAME_ROWS = 0.5
# A site's menu has about so many entries that could lead to a list.
_MOST_ASKED = 20
_PARENTS = 3  # of a lost hub's address, which are asked for links to it
_WORD = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True)
class ListMarks:
    """What tells a list under any address: its heading, and checksums of its rows' labels."""

    heading: str
    labels: tuple[int, ...]

    @classmethod
    def of(cls, page: Page) -> "ListMarks":
        heading = next((text for tag in ("h1", "title") for one in page.root.iter(tag) if (text := text_of(one))), "")
        rows = main_list(placed_links(page))[:_KEPT_LABELS]
        return cls(hide_known(heading)[:200], tuple(zlib.crc32(row.label.encode(errors="replace")) for row in rows))

    def shared_rows(self, other: "ListMarks") -> float:
        both = {*self.labels, *other.labels}
        return len(set(self.labels) & set(other.labels)) / len(both) if len(both) >= _FEWEST_ROWS else 0.0

    def signs(self, other: "ListMarks", *, common_heading: str = "") -> int:
        """How many of the two signs say that this is the same list. A heading that the home page has too is none."""
        is_list = len(other.labels) >= min(len(self.labels), _FEWEST_ROWS)
        is_named = is_list and self.heading == other.heading and self.heading not in ("", common_heading)
        return is_named + (self.shared_rows(other) >= _SAME_ROWS)


@dataclass(frozen=True)
class Recall:
    """`lists` and `moved` are by start URL, as it is shown. `usual` counts the links that `is_wanted` took."""

    lists: Mapping[str, ListMarks] = field(default_factory=dict)
    moved: Mapping[str, str] = field(default_factory=dict)
    searches: Sequence[str] = ()
    spent_words: Sequence[str] = ()
    usual: int = 0
    is_wanted: Callable[[str], object] = lambda _: False


def seek_hub(
    lost: str, known: ListMarks, fetch: Callable[[str], Page | None], may_be_hub: Callable[[str], bool]
) -> str | None:
    """Where the list is now. Goes from the pages above it, always by the link that has most of its words."""
    words = _words(f"{known.heading} {_after_host(lost)}")
    home, *parents = _above(lost)
    waiting = dict.fromkeys([home, *parents, lost], float("inf"))
    asked: set[Address | None] = set()
    common_heading = ""
    found: dict[str, tuple[int, float]] = {}
    while waiting and len(asked) < _MOST_ASKED:
        del waiting[url := max(waiting, key=waiting.__getitem__)]
        asked.add(parse(url))
        if (page := fetch(url)) is None:
            continue
        marks = ListMarks.of(page)
        if url == home and parse(page.url) == parse(home):
            common_heading = marks.heading  # and it may well show the newest items, without being their list
        elif parse(page.url) != parse(home) and may_be_hub(page.url or url):
            if signs := known.signs(marks, common_heading=common_heading):
                found[page.url or url] = signs, known.shared_rows(marks)
            if signs == 2:
                break
        for link, label in _ways_on(page):
            if parse(link) not in asked and may_be_hub(link):
                shared = len(words & _words(f"{label} {_after_host(link)}"))
                # Of links with as many of its words, a list's has the shorter address.
                waiting[link] = max(waiting.get(link, -1.0), shared - len(link) / 1000)
    best = [url for url, evidence in found.items() if evidence == max(found.values())]
    return min(best, key=len) if len({url.partition("?")[0] for url in best}) == 1 else None


def fewest_searches(hubs: Sequence[Hub], wanted: Collection[str]) -> list[str]:
    """Searches that find all that the other hubs lack, each the one that adds most for its requests."""
    missing = set(map(parse, wanted)).difference(parse(link) for hub in hubs if not hub.word for link in hub.links)
    by_word: dict[str, list[Hub]] = {}
    for hub in hubs:
        if hub.word:
            by_word.setdefault(hub.word, []).append(hub)
    finds = {word: missing & {parse(link) for hub in own for link in hub.links} for word, own in by_word.items()}
    chosen: list[str] = []
    while missing := missing & set().union(*finds.values()):
        chosen.append(word := max(finds, key=lambda word: len(finds[word] & missing) / len(by_word[word])))
        missing -= finds[word]
    for word in list(chosen):  # later choices may have made an early one needless
        if finds[word] <= set().union(*(finds[other] for other in chosen if other != word)):
            chosen.remove(word)
    return chosen


def _above(url: str) -> list[str]:
    """The home page, and then the nearest folders that hold the address."""
    home, folders = urljoin(url, "/"), _after_host(url).partition("?")[0].strip("/").split("/")
    return [home, *(f"{home}{'/'.join(folders[:n])}/" for n in range(len(folders) - 1, 0, -1)[:_PARENTS])]


def _after_host(url: str) -> str:
    return "".join(url.split("/", 3)[3:])


def _ways_on(page: Page) -> Iterator[tuple[str, str]]:
    """Without the pager, since a list's later pages have its heading too."""
    pager = {target_of(anchor, page) for anchor in next_links(page)}
    for anchor in page.root.iter("a"):
        url, label = target_of(anchor, page), text_of(anchor)
        if url and is_safe_to_try(url) and url not in pager and not label.isdecimal():
            yield url, label


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _WORD.findall(text.lower())}
