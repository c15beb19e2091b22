"""One crawl of a source's hubs: which links are wanted, and where the pages went if the site moved them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from datapro.jobs.crawl.fellows import Fellows
from datapro.jobs.crawl.moves import SAMPLED_PAGES, Score, Trial, forwarded, holders, sample_classes, share_held
from datapro.jobs.crawl.settings import crawl_options
from datapro.jobs.crawl.state import UrlState, examples_of, named, read_state, write_state
from datapro.jobs.pages import MOST_GONE, Loaded, PagesUnavailable
from datapro.pages.page import Page
from datapro.secrets import resolve
from datapro.sources.crawl.crawler import Crawler
from datapro.sources.crawl.recall import Recall, fewest_searches
from datapro.sources.crawl.site import Site
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.project import CONFIG_NAME, Project
from datapro.store import versions
from datapro.urls.model import UrlModel
from datapro.urls.parse import shown_url
from datapro.urls.selection import carry_names, covers_links, is_safe_to_try, links_like, wanted_links
from datapro.verification.settings import Settings
from datapro.wrappers.levels import TOP

# Lists grow and shrink. When they lose half of their wanted links at once, those may have new addresses.
_DWINDLED = 0.5
# With fewer links, a class that is new to the model is a menu entry or a promotion.
_FEWEST_NEWCOMERS = 3
_OFFERED_CLASSES = 4
# Words that found nothing new are tried again when so many others have had their turn.
_SPENT_WORDS = 200

Load = Callable[[Sequence[str]], Loaded]


class PagesMoved(PagesUnavailable):
    """The wanted pages are not where they were, and no new place can be taken without the user."""


class Visit:
    """One crawl of a source's hubs, and the links chosen from it."""

    def __init__(
        self, project: Project, name: str, fetcher: Fetcher, load: Load, *, apply: bool = False, afresh: bool = False
    ) -> None:
        """With `afresh`, what earlier crawls found of searches and of other kinds of page is looked at again."""
        self.project, self.name, self.options = project, name, crawl_options(project, name)
        self._fetcher, self._load, self._site, self._afresh = fetcher, load, Site(self.options), afresh
        source = project.source(name)
        # An external source's pages only serve its repairs, so no row depends on where they are found.
        self._may_move = apply or source.repair.policy == "apply" or source.is_external
        self._may_sample = apply or source.repair.max_attempts > 0
        self._is_settled = True
        self._has_looked = False
        self._unaccepted: list[str] = []  # moves that wait for the user
        self._offer: Trial | None = None  # a further class, without which the run goes on

        self._crawler = Crawler(self.options, fetcher, self._site, self._recall())
        self.crawl = self._crawler.run(project.root)
        self.links, self.notes = self.crawl.links, self.crawl.notes
        # A hub that fails takes its links with it, so few may.
        if self.crawl.failures > source.max_failed_pages * self.crawl.requests:
            raise PagesUnavailable(f"Pages would be missing. {self.notes[0]}")
        for start, now in self._crawler.moved.items():
            if now != self._crawler.recall.moved.get(start):
                self._tell_move(f"The list at {start} is now at {now} .", "put that in crawl.start.")

    @cached_property
    def _today(self) -> UrlModel:
        return self.crawl.learn(fewest_hubs=1)  # an example says which class matters, and one list shows its like

    @property
    def must_wait(self) -> bool:
        return bool(self._unaccepted)

    def _recall(self) -> Recall:
        is_project = (self.project.root / CONFIG_NAME).exists()  # a first crawl that fails leaves nothing behind
        state, search = read_state(self.project, self.name) if is_project else None, self.options.search
        if state is None:
            return Recall()
        kinds = set(map(state.model.classify, examples_of(self.options, state))) - {None}
        recall = replace(state.recall, is_wanted=lambda url: state.model.classify(url) in kinds)
        knows_searches = kinds and state.is_for(self.options) and search and not search.keywords and not self._afresh
        return recall if knows_searches else replace(recall, searches=(), spent_words=())

    def choose(self) -> None:
        """Pick the wanted links. From here on the store is used, so the caller holds the source's lock."""
        self._stored = read_state(self.project, self.name)
        self._before = self._stored.model if self._stored else None
        self.examples = examples_of(self.options, self._stored)
        self.wanted = (
            wanted_links(self.links, self.examples, today=self._today, before=self._before) if self.examples else []
        )
        self._find_fellows()

    def _find_fellows(self) -> None:
        is_known = self._stored and self._stored.is_for(self.options) and not self._afresh
        other_kinds = self._stored.other_kinds if self._stored and is_known else ()
        unlike = map(resolve, self.options.unlike)
        self.fellows = Fellows(
            self.crawl, self._today, self.wanted, examples=self.examples, unlike=unlike, other_kinds=other_kinds
        )

    def load_sample(self) -> Loaded:
        return self.load(self.wanted[:SAMPLED_PAGES])

    def load(self, urls: Sequence[str]) -> Loaded:
        with self._fetcher.confined(self._site.holds):
            return self._load(urls)

    def has_dwindled(self) -> bool:
        """Whether many wanted links are gone, or some are gone and a new class has come in their place."""
        if self.examples and self._count() <= _DWINDLED * self._usual():
            return True
        lost = self._usual() - self._count()
        return lost > 0 and max(self._newcomers().values(), default=0) >= max(_FEWEST_NEWCOMERS, lost / 2)

    def look_for_move(self, loaded: Loaded) -> bool:
        """Whether the wanted links are now others. `loaded` is what came of asking for the present ones."""
        asked = self.examples[:SAMPLED_PAGES]
        replies = [self.load([example]) for example in asked]
        pointed = [
            url
            for example, reply in zip(asked, replies, strict=True)
            for page in reply.pages
            if (url := forwarded(example, page, self._today))
        ]
        if pointed:
            return self._move(pointed, is_stated=True)
        # A site may send every dead address to its home page, with a status that says that all is well.
        old_live = any(self._is_wanted(page) for page in loaded.pages) and not are_gone(loaded)
        examples_live = any(self._is_wanted(page) for reply in replies for page in reply.pages)
        if not old_live:
            self.fellows.give_up()
        found = self._find_data(everywhere=not old_live and not examples_live) if self._may_sample else []
        self._has_looked = True
        if old_live:
            if len(found) == 1 and self._may_move and self._takes_the_place_of_the_lost(found[0]):
                return self._add(found[0])
            self._offer = found[0] if len(found) == 1 else None
            for trial in found:
                self._is_settled = False
                accept = f", or run `datapro accept repair {self.name}`" if self._offer else ""
                self.notes.append(
                    f"Pages of a new class hold the data too. Add {shown_url(trial.example)} to crawl.like{accept}."
                )
            return False
        if len(found) == 1:
            return self._move([found[0].example], is_stated=False)
        if found or not examples_live or not self._knew_examples():
            raise PagesMoved(self._where_now(found))
        self._is_settled = False
        self.notes.append(f"The hubs link to no page like {shown_url(self.examples[0])} today.")
        return False

    def store(self, *, relearn: bool, names: Mapping[str, str]) -> UrlModel:
        """Keep today's classes if they are asked for or needed, and if they still lead to the wanted pages.

        A move that the user must accept is kept as a proposal, and raised.
        """
        before, today = self._before, self._today
        if before is None:
            model = today
        elif not self._is_settled or (self._knew_examples() and not all(map(today.classify, self.examples))):
            model = before
        elif relearn or self._has_looked or not self._knew_examples() or not covers_links(before, self.links):
            model = carry_names(before, today)
        else:
            model = before
        model = model.with_names(names)
        wanted = self._stored.wanted if self._stored and not self._is_settled else self._count()
        state = self._state(model, self.examples, wanted)
        if self._unaccepted:
            summary = " ".join(self._unaccepted)
            kept = self._stored if self._stored and self._stored.is_for(self.options) else None
            kept = kept or UrlState.of(model, self.options, examples_of(self.options, None), 0)
            write_state(self.project, self.name, replace(kept, proposal=(summary, state)))
            raise PagesMoved(f"{summary} To go on there, run `datapro accept repair {self.name}`.")
        if offer := self._offer:
            examples, wider = [*self.examples, offer.example], carry_names(model, today)
            proposed = self._state(wider, examples, len(links_like(today, self.links, examples)))
            state = replace(state, proposal=(f"Some of the pages are now at {offer.prototype}.", proposed))
        write_state(self.project, self.name, state)
        return model

    def _state(self, model: UrlModel, examples: Sequence[str], wanted: int) -> UrlState:
        crawler, search = self._crawler, self.options.search
        found = [*self.wanted, *self.fellows.links]
        searches = fewest_searches(self.crawl.hubs, found) if search and not search.keywords else []
        spent = [word for word in (*crawler.recall.spent_words, *crawler.words) if word not in searches]
        in_classes = max(0, wanted - len(self.fellows.links))  # the crawler knows no others while it searches
        recall = Recall(crawler.lists, crawler.moved, searches, spent[-_SPENT_WORDS:], in_classes)
        state = UrlState.of(model, self.options, examples, wanted)
        return replace(state, other_kinds=tuple(self.fellows.other_kinds), recall=recall)

    def _count(self) -> int:
        return len(self.wanted) + len(self.fellows.links)

    def _usual(self) -> int:
        return self._stored.wanted if self._stored and self._stored.is_for(self.options) else 0

    def _newcomers(self) -> Counter[str | None]:
        """Today's classes of the links that are not wanted, and that the earlier model does not know."""
        before, wanted = self._before, {*self.wanted, *self.fellows.links}
        unknown = (link for link in self.links if link not in wanted and not (before and before.classify(link)))
        return Counter(map(self._today.classify, unknown))

    def _takes_the_place_of_the_lost(self, trial: Trial) -> bool:
        lost = self._usual() - self._count()
        return lost / 2 <= len(links_like(self._today, self.links, [trial.example])) <= 2 * lost

    def _knew_examples(self) -> bool:
        return self._before is not None and all(map(self._before.classify, self.examples))

    def _is_wanted(self, page: Page) -> bool:
        models = [model for model in (self._before, self._today) if model]
        return any(links_like(model, [page.url or ""], self.examples) for model in models)

    def _find_data(self, *, everywhere: bool) -> list[Trial]:
        """Sample the classes that are new. Only if the old pages are gone, go on to the others."""
        scores = _scores(self.project, self.name)
        wanted = set(map(self._today.classify, [*self.wanted, *self.fellows.links]))
        classes = {link: prototype for link in self.links if (prototype := self._today.classify(link)) not in wanted}
        unknown = self._newcomers()
        for are_new in (True, False) if everywhere else (True,):
            links = [link for link, prototype in classes.items() if (prototype in unknown) == are_new]
            trials = sample_classes(self._today, links, lambda urls: self.load(urls).pages) if scores else []
            if found := holders(trials, scores, self._today):
                return found
        return []

    def _move(self, examples: Sequence[str], *, is_stated: bool) -> bool:
        name = self._before and named(self._before, self.options.names, []).name_of(self.examples[0])
        self._leave_earlier_model()
        self._today = self._today.with_names({name: examples[0]} if name else {})
        # An old link that still leads somewhere leads to a page that may have no new link yet.
        old = [url for url in self.examples if is_stated and self._today.classify(url) and url not in examples]
        why = "The site says so itself." if is_stated else "Its pages hold the data."
        what = f"Pages like {shown_url(self.examples[0])} are now at {self._today.classify(examples[0])}. {why}"
        self._tell_move(what, f"set crawl.like to {shown_url(examples[0])}", is_stated=is_stated)
        return self._go_on_with([*examples, *old])

    def _tell_move(self, what: str, confirmation: str, *, is_stated: bool = False) -> None:
        if is_stated or self._may_move:
            self.notes.append(f"{what} To confirm it, {confirmation}")
        else:
            self._unaccepted.append(what)

    def _go_on_with(self, examples: list[str]) -> bool:
        self.examples = examples
        self.wanted = links_like(self._today, self.links, examples)
        self._find_fellows()
        return True

    def _add(self, trial: Trial) -> bool:
        self._leave_earlier_model()
        self.notes.append(
            f"Some of the pages are now at {trial.prototype}, and they hold the data. "
            f"To confirm it, add {shown_url(trial.example)} to crawl.like."
        )
        return self._go_on_with([*self.examples, trial.example])

    def _leave_earlier_model(self) -> None:
        if self._before:
            self._today, self._before = carry_names(self._before, self._today), None

    def _where_now(self, found: Sequence[Trial]) -> str:
        lost = f"The hubs of {self.name} lead to no page like {shown_url(self.examples[0])}"
        largest = [one.examples[0] for one in self._today.classes if is_safe_to_try(one.examples[0])]
        offered = [trial.example for trial in found] or largest[:_OFFERED_CLASSES]
        said = "Several classes hold the data" if found else "Their largest classes have links"
        examples = " , ".join(map(shown_url, offered))
        return f"{lost} . {said}, such as {examples} . Give one of the wanted pages as crawl.like."


def are_gone(loaded: Loaded) -> bool:
    return len(loaded.gone) >= MOST_GONE * (len(loaded.pages) + len(loaded.gone) + len(loaded.failed))


def _scores(project: Project, name: str) -> list[Score]:
    """Ways to tell whether pages hold the source's data: by its wrapper, and after a redesign by a search."""
    with project.store.reading() as db:
        baseline, current = versions.baseline(db, name), versions.wrapper(db, name)
    if baseline is None:
        return []
    settings = Settings(**project.source(name).tuning)
    profile, wrapper = baseline.profile, current.wrapper if current else None
    fields = [field for field, column in profile.columns.items() if column.values and not settings.ignores(field)]
    if wrapper and not wrapper.is_flat:  # a sample has no detail pages, and the search finds no nested rows
        wrapper = wrapper.at(TOP)
        fields = [field for field in fields if field in wrapper.fields]
    if not fields:
        return []

    def by_search(pages: Sequence[Page]) -> float:
        from datapro.maintenance.repair import repair

        return share_held(profile, repair(profile, pages, wrapper=wrapper, fields=fields).proposal, fields, pages)

    return [partial(share_held, profile, wrapper, fields), by_search] if wrapper else [by_search]
