"""Links of other classes that stand in the hubs' rows as the wanted ones do. Their pages decide whether they count."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy

from datapro.jobs.crawl.moves import SAMPLED_PAGES
from datapro.jobs.pages import Loaded
from datapro.sampling import spread
from datapro.urls.hubs import Crawl
from datapro.urls.model import UrlModel
from datapro.urls.parse import parse, shown_url
from datapro.urls.rows import has_template, row_fellows, template_of
from datapro.urls.selection import is_safe_to_try, links_like
from datapro.wording import counted, printable

_TEMPLATE_PAGES = 10  # enough to tell what the wanted pages all have from what some have


class Fellows:
    """`other_kinds` has a link of each class whose pages were seen to be unlike the wanted ones."""

    def __init__(
        self,
        crawl: Crawl,
        model: UrlModel,
        wanted: Sequence[str],
        *,
        examples: Sequence[str],
        unlike: Iterable[str],
        other_kinds: Iterable[str],
    ) -> None:
        self._model, self._shared = model, crawl.markup
        on_site, unwanted = set(crawl.links), set(map(self._kind, unlike))
        kinds = set(map(model.classify, examples))
        variants = {url for url in crawl.links if model.classify(url) in kinds - {None}}
        variants.difference_update(links_like(model, [*wanted, *crawl.links], examples))
        known = set(map(parse, [*wanted, *(hub.url for hub in crawl.hubs)]))
        in_rows = {parse(url): url for url in row_fellows([hub.rows for hub in crawl.hubs], set(wanted), variants)}
        found = [url for address, url in in_rows.items() if address not in known and self._kind(url) not in unwanted]
        shown = set(map(self._kind, found))
        self.other_kinds = [url for url in other_kinds if self._kind(url) in shown]
        refused = set(map(self._kind, self.other_kinds))
        self.links = [u for u in found if u in on_site and is_safe_to_try(u) and self._kind(u) not in refused]
        self._found = found

    def load(self, wanted: Loaded, load: Callable[[Sequence[str]], Loaded], most: int) -> Loaded:
        """The pages of each class whose first few are built as the wanted pages are."""
        return self._load(wanted, load, self.links[: max(0, most)])

    def _load(self, wanted: Loaded, load: Callable[[Sequence[str]], Loaded], links: Sequence[str]) -> Loaded:
        loaded = Loaded()
        if not wanted.pages or not links:
            return loaded
        template = template_of([copy(page) for page in spread(wanted.pages, _TEMPLATE_PAGES)], self._shared)
        for kind, urls in self._by_kind(links).items():
            sample = load(urls[:SAMPLED_PAGES])
            alike = sum(has_template(copy(page), template) for page in sample.pages)
            if 2 * alike < len(sample.pages) or len(sample.gone) == SAMPLED_PAGES:
                self.other_kinds.append(shown_url(urls[0]))
                self.links = [url for url in self.links if self._kind(url) != kind]
            else:
                loaded.add(sample)
                loaded.add(load(urls[SAMPLED_PAGES:]))
        return loaded

    def try_out(self, wanted: Sequence[str], load: Callable[[Sequence[str]], Loaded]) -> None:
        """Decide on each class without a run, by its first pages and a few wanted ones."""
        if self.links:
            firsts = [url for urls in self._by_kind(self.links).values() for url in urls[:SAMPLED_PAGES]]
            self._load(load(spread(wanted, _TEMPLATE_PAGES)), load, firsts)

    def give_up(self) -> None:
        """With the wanted pages gone, there is nothing to compare with."""
        self.links, self._found = [], []

    @property
    def notes(self) -> list[str]:
        taken = set(self.links)
        if not (left := [url for url in self._found if url not in taken]):
            return []
        return [
            f"Left out {counted(len(left), 'link')} that the lists show as they show the wanted ones, such as "
            f"{printable(shown_url(left[0]))[:300]} : they lead to another kind of page, or to another site. "
            "Add one to crawl.like to fetch such pages, or to crawl.unlike to end this warning."
        ]

    def _by_kind(self, links: Iterable[str]) -> dict[object, list[str]]:
        by_kind: dict[object, list[str]] = {}
        for url in links:
            by_kind.setdefault(self._kind(url), []).append(url)
        return by_kind

    def _kind(self, url: str) -> object:
        """The class of a link, or the host of one that is off the site."""
        return self._model.classify(url) or ((address := parse(url)) and address.host)
