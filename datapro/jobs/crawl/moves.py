"""Where the wanted pages went after a change of URL scheme: where the site points, or the class that holds the data."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from datapro.pages.page import Page
from datapro.records import cell_text
from datapro.urls.links import stated_address
from datapro.urls.model import UrlModel
from datapro.urls.parse import parse
from datapro.urls.patterns import is_open
from datapro.urls.selection import is_safe_to_try, links_like
from datapro.verification.profile import Profile
from datapro.wrappers.wrapper import Wrapper

# Three pages show whether a class holds the data. With a dozen classes, a search costs under forty requests.
SAMPLED_PAGES = 3
SAMPLED_CLASSES = 12
# A class holds the data when its pages give this share of the fields, and no other class comes within the margin.
_ENOUGH = 0.6
_MARGIN = 0.15
_MOST_ROWS_FACTOR = 3

_WORD = re.compile(r"[^\W_]+")

Score = Callable[[Sequence[Page]], float]


@dataclass(frozen=True)
class Trial:
    """A class, a link that stands for it, the pages sampled from it, and the share of the data that they hold."""

    prototype: str
    example: str
    pages: Sequence[Page]
    asked: int
    score: float = 0.0


def forwarded(old_url: str, page: Page, model: UrlModel) -> str | None:
    """The page's address in another class, if the site itself gives one by a redirect or a canonical link.

    Sites also send what is gone to a category or the home page, so the new address must name the same item.
    """
    old = parse(old_url)
    if old is None:
        return None
    last = old.segments[-1].rpartition(".")[0] or old.segments[-1] if old.segments else ""
    marks = [set(_WORD.findall(text.lower())) for text in (last, *(value for _, value in old.query))]
    for url in (page.url, stated_address(page)):
        if url and (new := parse(url)) and (prototype := model.classify(url)) not in (None, model.classify(old_url)):
            own_words = set(_WORD.findall(str(new).lower())) - set(_WORD.findall(str(prototype).lower()))
            if any(mark and mark <= own_words for mark in marks):
                return url
    return None


def sample_classes(
    model: UrlModel, links: Iterable[str], load: Callable[[Sequence[str]], Sequence[Page]]
) -> list[Trial]:
    """Fetch a few pages of each of the largest classes among the links."""
    by_class: dict[str, list[str]] = defaultdict(list)
    for link in links:
        if (prototype := model.classify(link)) and is_safe_to_try(link):
            by_class[prototype].append(link)
    examples = {prototype: _typical(prototype, urls) for prototype, urls in by_class.items()}
    distinct = {prototype: links_like(model, urls, [examples[prototype]]) for prototype, urls in by_class.items()}
    # A class with one page is a menu entry.
    largest = sorted((p for p, urls in distinct.items() if len(urls) > 1), key=lambda p: -len(distinct[p]))
    trials = []
    for prototype in largest[:SAMPLED_CLASSES]:
        urls = distinct[prototype]
        sample = urls[:: max(1, len(urls) // SAMPLED_PAGES)][:SAMPLED_PAGES]
        trials.append(Trial(prototype, examples[prototype], load(sample), len(sample)))
    return trials


def _typical(prototype: str, urls: Sequence[str]) -> str:
    """A link whose parameters are those that tell the pages of its class apart."""
    if is_open(prototype.rpartition("/")[2]) and "?" not in prototype:
        return min(urls, key=lambda url: len(url.partition("?")[2]))
    names = {url: frozenset(name for name, _ in address.query) for url in urls if (address := parse(url))}
    counts = Counter(names.values())
    return max(names, key=lambda url: counts[names[url]])


def share_held(profile: Profile, wrapper: Wrapper, fields: Sequence[str], pages: Sequence[Page]) -> float:
    """The share of the fields that the wrapper finds with values that pass, in the usual number of rows."""
    by_page = [wrapper.extract(page) for page in pages] if wrapper.fields else []
    rows = [row for found in by_page for row in found]
    if not rows:
        return 0.0
    failed = set(profile.verify(rows).failed_fields)
    filled = (
        sum(bool(cell_text(row.get(field))) for row in rows) / len(rows) / (1 - profile.columns[field].blank_share)
        for field in fields
        if field not in failed
    )
    share = sum(min(1.0, part) for part in filled) / len(fields) * sum(map(bool, by_page)) / len(pages)
    # A list shows its items' names and prices too, but many to a page.
    is_list = len(rows) > _MOST_ROWS_FACTOR * (profile.rows_per_page or len(rows)) * len(pages)
    return share / 2 if is_list else share


def holders(trials: Sequence[Trial], scores: Iterable[Score], model: UrlModel) -> list[Trial]:
    """The classes that hold the data best, by the first of the scores that any class satisfies."""
    for score in scores:
        scored = [replace(t, score=score(t.pages) * len(t.pages) / t.asked) for t in trials if t.pages]
        top = max((trial.score for trial in scored), default=0.0)
        if best := [trial for trial in scored if trial.score >= _ENOUGH and trial.score > top - _MARGIN]:
            # A print view holds the data too, and names the page that it is a view of.
            prototypes = {trial.prototype for trial in best}
            return [trial for trial in best if not _is_view_of(trial, prototypes, model)] or best
    return []


def _is_view_of(trial: Trial, prototypes: set[str], model: UrlModel) -> bool:
    stated = {model.classify(stated_address(page) or page.url or "") for page in trial.pages}
    return stated <= prototypes - {trial.prototype}
