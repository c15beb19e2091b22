"""Where links stand on a hub. One that stands in a list's rows as the wanted ones do is likely wanted too."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import multimode
from typing import Any, NamedTuple

from datapro.pages.page import Page
from datapro.pages.text import text_of
from datapro.urls.links import is_link_in_json, target_of
from datapro.urls.parse import absolute

_MENUS = frozenset({"nav", "aside", "footer", "head", "svg"})
# What this share of the wanted pages have is their template. A page of their kind has this share of that.
_USUAL = 0.8
_ENOUGH_OF_TEMPLATE = 0.6

_Path = tuple[int, ...]


class PlacedLink(NamedTuple):
    """`steps` are the tags or keys that lead to the link, and `path` counts the like siblings before each."""

    url: str
    steps: tuple[str, ...]
    path: _Path
    label: str


def placed_links(page: Page) -> list[PlacedLink]:
    """The links outside the page's menus, in page order."""
    found = []
    waiting: list[tuple[Any, tuple[str, ...], _Path]] = [(page.root if page.data is None else page.data, (), ())]
    while waiting:
        node, steps, path = waiting.pop()
        if page.data is None:
            url = target_of(node, page) if node.tag == "a" else None
        else:
            url = absolute(node, page.url) if is_link_in_json(node) else None
        if url:
            found.append(PlacedLink(url, steps, path, (text_of(node) if page.data is None else "") or _name_in(url)))
        seen: Counter[str] = Counter()
        below = []
        for step, child in ((child.tag, child) for child in node) if page.data is None else _members(node):
            if page.data is not None or step not in _MENUS:
                below.append((child, (*steps, step), (*path, seen[step])))
            seen[step] += 1
        waiting += reversed(below)
    return found


def main_list(links: Sequence[PlacedLink]) -> list[PlacedLink]:
    """The links that stand alike and lead to the most pages."""
    alike: dict[tuple[str, ...], dict[str, PlacedLink]] = defaultdict(dict)
    for link in links:
        alike[link.steps].setdefault(link.url, link)
    return list(max(alike.values(), key=len, default={}).values())


def row_fellows(hubs: Sequence[Sequence[PlacedLink]], chosen: Collection[str], variants: Collection[str]) -> list[str]:
    """From each row that has no wanted link, the link that stands where the other rows have one.

    `chosen` has one link for each wanted page, and `variants` the other links to these pages.
    """
    wanted = [[link for link in hub if link.url in chosen] for hub in hubs]
    fellows: dict[tuple[int, tuple[str, ...], _Path], str] = {}
    for steps in dict.fromkeys(link.steps for hub in wanted for link in hub):
        paths = [list({k.url: k.path for k in reversed(hub) if k.steps == steps}.values()) for hub in wanted]
        # The ways to two wanted links part at their rows, or in a grid at its lines.
        partings = [_parting(*pair) for own in paths for pair in pairwise(own)]
        if not partings:
            continue
        top, row = min(partings), max(multimode(partings)) + 1
        lists = {path[:top] for own in paths for path in own}
        places = {path[row:] for own in paths for path in own}
        for number, hub in enumerate(hubs):
            own_lists = {path[:top] for path in paths[number]} or lists
            taken = {
                k.path[:row] for k in hub if k.steps[:row] == steps[:row] and (k.url in chosen or k.url in variants)
            }
            left = (k for k in hub if k.steps == steps and k.path[:top] in own_lists and k.path[:row] not in taken)
            for link in sorted(left, key=lambda link: link.path[row:] not in places):
                fellows.setdefault((number, steps[:row], link.path[:row]), link.url)
    return list(dict.fromkeys(fellows.values()))


def markup_of(page: Page) -> frozenset[str]:
    """The kinds of element that a page is built from, or the keys of its JSON."""
    if page.data is not None:
        return frozenset(_keys(page.data))
    return frozenset(
        f"{element.tag!s}.{name}"
        for element in page.root.iter("*")
        for name in ("", element.get("id", ""), *element.get("class", "").split())
    )


def template_of(pages: Sequence[Page], shared: Collection[str]) -> frozenset[str]:
    """The markup that marks these pages. What they share with the hubs is the site's frame."""
    counts = Counter(part for page in pages for part in markup_of(page))
    return frozenset(part for part, count in counts.items() if count >= _USUAL * len(pages) and part not in shared)


def has_template(page: Page, template: frozenset[str]) -> bool:
    return len(template & markup_of(page)) >= _ENOUGH_OF_TEMPLATE * len(template)


def _members(node: object) -> Iterable[tuple[str, Any]]:
    return node.items() if isinstance(node, dict) else [("[]", item) for item in node] if isinstance(node, list) else ()


def _keys(data: object) -> Iterator[str]:
    waiting = [data]
    while waiting:
        for key, inner in _members(waiting.pop()):
            yield key
            waiting.append(inner)


def _name_in(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2]


def _parting(one: _Path, other: _Path) -> int:
    return next(depth for depth, pair in enumerate(zip(one, other, strict=True)) if pair[0] != pair[1])
