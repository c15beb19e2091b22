"""Which links to request: those of the wanted classes, and a few of each other class when the wanted ones are gone."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.urls.addresses import Address, parse, shown
from datapro.urls.links import stated_address
from datapro.urls.model import UrlModel
from datapro.urls.patterns import is_open

# Three pages show whether a class holds the data. With a dozen classes, a search costs under forty requests.
SAMPLED_PAGES = 3
SAMPLED_CLASSES = 12
# A class holds the data when its pages give this share of the fields, and no other class comes within the margin.
_ENOUGH = 0.6
_MARGIN = 0.15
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


class DataNotFound(DataProError):
    """No class of the hubs' links, or more than one, holds the data."""


@dataclass(frozen=True)
class Trial:
    """A class, the pages sampled from it, and the share of the data that they hold."""

    prototype: str
    urls: Sequence[str]
    pages: Sequence[Page]
    score: float


def fits(model: UrlModel, links: Collection[str], examples: Iterable[str]) -> bool:
    """Whether a stored model still knows the examples and most of today's links."""
    unknown = sum(model.classify(link) is None for link in links)
    return unknown <= _MOST_UNKNOWN * len(links) and all(map(model.classify, examples))


def carry_names(old: UrlModel | None, new: UrlModel) -> UrlModel:
    """The new model, with each old name on the class that took over its prototype or all of its examples."""
    names = {}
    for url_class in old._classes if old else ():
        if old and (name := old._name_of.get(url_class.prototype)):
            heirs = {url_class.prototype} & set(new.prototypes) or set(map(new.classify, url_class.examples))
            if len(heirs) == 1 and (heir := heirs.pop()):
                names[name] = heir
    return new.with_names(names)


def links_like(model: UrlModel, links: Iterable[str], examples: Iterable[str]) -> list[str]:
    """The links of the examples' classes, one for each page, in the order in which the hubs give them.

    Links that differ only in parameters that the examples lack lead to one page, and the shortest stands for it.
    """
    telling: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        if (prototype := model.classify(example)) and (address := parse(example)):
            telling[prototype].update(name for name, _ in address.query)
    chosen: dict[Address, str] = {}
    for link in links:
        prototype = model.classify(link)
        if prototype in telling and (address := parse(link)):
            names = telling[prototype]
            if any(_ACTS.fullmatch(name) for name, _ in address.query if name not in names):
                continue
            page = _page_of(address, names, path_tells=is_open(prototype.partition("?")[0]))
            chosen[page] = min(chosen.get(page, link), link, key=len)
    return list(chosen.values())


def _page_of(address: Address, names: set[str], *, path_tells: bool) -> Address:
    told = names <= {name for name, _ in address.query} and (path_tells or bool(names))
    query = (pair for pair in address.query if not told or pair[0] in names or _PAGE_NUMBER.fullmatch(pair[0]))
    return address._replace(query=tuple(sorted(query)))


def is_safe_to_try(url: str) -> bool:
    """False for files, and for links that look as if they did something."""
    address = parse(url)
    if address is None or _NOT_A_PAGE.search("/".join(address.segments)):
        return False
    words = [segment.partition(".")[0] for segment in address.segments] + [
        part for pair in address.query for part in pair
    ]
    return not any(_ACTS.fullmatch(word.rpartition(":")[2].rpartition("/")[2]) for word in words)


def find_data(
    model: UrlModel,
    links: Iterable[str],
    *,
    load: Callable[[Sequence[str]], Sequence[Page]],
    score: Callable[[Sequence[Page]], float],
) -> Trial:
    """Sample each class of the links, and give the one that holds the data. `score` gives a share from 0 to 1."""
    by_class: dict[str, list[str]] = defaultdict(list)
    for link in links:
        if (prototype := model.classify(link)) and is_safe_to_try(link):
            by_class[prototype].append(link)
    # A class with one page is a menu entry.
    candidates = sorted((p for p, urls in by_class.items() if len(urls) > 1), key=lambda p: -len(by_class[p]))
    trials = []
    for prototype in candidates[:SAMPLED_CLASSES]:
        bare = min(by_class[prototype], key=lambda url: len(url.partition("?")[2]))
        urls = links_like(model, by_class[prototype], [bare])
        sample = urls[:: max(1, len(urls) // SAMPLED_PAGES)][:SAMPLED_PAGES]
        pages = load(sample)
        trials.append(Trial(prototype, [bare, *sample], pages, score(pages) * len(pages) / len(sample) if pages else 0))
    trials.sort(key=lambda trial: -trial.score)
    best = [trial for trial in trials if trial.score >= _ENOUGH and trial.score > trials[0].score - _MARGIN]
    # A print view holds the data too, and names the page that it is a view of.
    originals = [trial for trial in best if not _is_view_of(trial, {other.prototype for other in best}, model)]
    if len(originals) == 1:
        return originals[0]
    tried = "; ".join(
        f"{trial.prototype} ({trial.score:.0%}, as in {shown(trial.urls[0])})" for trial in (best or trials)[:4]
    )
    verdict = "Several classes of the hubs' links hold" if best else "No class of the hubs' links holds"
    raise DataNotFound(f"{verdict} the data{': ' if tried else ''}{tried}. Give one of the wanted pages as crawl.like.")


def _is_view_of(trial: Trial, prototypes: set[str], model: UrlModel) -> bool:
    stated = {model.classify(stated_address(page) or page.url or "") for page in trial.pages}
    return stated <= prototypes - {trial.prototype}
