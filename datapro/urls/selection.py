"""Which links to request: those of the examples' classes, one for each page."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from datapro.urls.model import UrlModel
from datapro.urls.parse import Address, parse
from datapro.urls.patterns import is_open

# With more of its hubs' links unknown to it, a model is out of date.
_MOST_UNKNOWN = 0.2

# A crawler that follows these logs itself out, fills a basket or deletes something.
_ACTS = re.compile(
    r"(?:log|sign)[-_]?(?:out|off|in|on|up)|register|(?:un)?subscribe|delete|remove|destroy|purge|(?:up|down)?vote|like"
    r"|(?:un)?(?:watch|follow)|add(?:[-_]?to[-_]?\w+)?|\w{0,9}add|buy(?:[-_]?now)?|cart|basket|checkout|wishlist|edit",
    re.IGNORECASE,
)
_NOT_A_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|css|js|pdf|zip|gz|xz|exe|dmg|mp[34]|docx?|xlsx?)$", re.IGNORECASE
)
_PAGE_NUMBER = re.compile(r"page\w*|pg|start|offset", re.IGNORECASE)
# An example copied from a browser has these, and they say where the visitor came from.
_PROVENANCE = re.compile(r"ref(?:er+er)?_?|source|src|from|highlight|hilit|pos(?:ition)?|rank", re.IGNORECASE)


def covers_links(model: UrlModel, links: Collection[str]) -> bool:
    """Whether a model knows most of today's links."""
    return sum(model.classify(link) is None for link in links) <= _MOST_UNKNOWN * len(links)


def carry_names(old: UrlModel, new: UrlModel) -> UrlModel:
    """The new model, with each old name on the class that took over its prototype or all of its examples."""
    names = {}
    for url_class in old.classes:
        if name := old.name_by_prototype.get(url_class.prototype):
            is_kept = url_class.prototype in new.prototypes
            heirs = {url_class.prototype if is_kept else new.classify(url) for url in url_class.examples}
            if len(heirs) == 1 and (heir := heirs.pop()):
                names[name] = heir
    return new.with_names(names)


def wanted_links(
    links: Sequence[str], examples: Sequence[str], *, today: UrlModel, before: UrlModel | None = None
) -> list[str]:
    """The links like the examples. The earlier model decides for those that it knows, so that runs stay comparable."""
    if before is None or not all(map(before.classify, examples)):
        return links_like(today, links, examples)
    known = links_like(before, links, examples)
    return known + links_like(today, [link for link in links if before.classify(link) is None], examples)


def links_like(model: UrlModel, links: Iterable[str], examples: Iterable[str]) -> list[str]:
    """The links of the examples' classes, one for each page, in the order in which the hubs give them.

    Links that differ only in parameters that the examples lack lead to one page, and the shortest stands for it.
    """
    telling: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        if (prototype := model.classify(example)) and (address := parse(example)):
            telling[prototype].update(name for name, _ in address.query if not _PROVENANCE.fullmatch(name))
    chosen: dict[Address, str] = {}
    for link in links:
        prototype = model.classify(link)
        if prototype in telling and (address := parse(link)):
            names = telling[prototype]
            if any(_ACTS.fullmatch(name) for name, _ in address.query if name not in names):
                continue
            page = _page_of(address, names, path_tells=path_tells(prototype))
            chosen[page] = min(chosen.get(page, link), link, key=len)
    return list(chosen.values())


def path_tells(prototype: str) -> bool:
    """Whether the pages of a class differ in their paths, and not only in their queries."""
    return is_open(prototype.partition("?")[0].partition("/")[2])


def _page_of(address: Address, names: set[str], *, path_tells: bool) -> Address:
    told = names <= {name for name, _ in address.query} and (path_tells or bool(names))
    query = (pair for pair in address.query if not told or pair[0] in names or _PAGE_NUMBER.fullmatch(pair[0]))
    return address._replace(query=tuple(sorted(query)))


def is_safe_to_try(url: str, like: Iterable[str] = ()) -> bool:
    """False for files, and for links that look as if they did something, in words that the pages `like` it lack."""
    address = parse(url)
    if address is None or _NOT_A_PAGE.search("/".join(address.segments)):
        return False
    return _acts(address) <= {word for page in map(parse, like) if page for word in _acts(page)}


def _acts(address: Address) -> set[str]:
    words = [segment.partition(".")[0] for segment in address.segments]
    words += [part for pair in address.query for part in pair]
    return {word for word in words if _ACTS.fullmatch(word.rpartition(":")[2].rpartition("/")[2])}
