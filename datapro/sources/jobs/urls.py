"""A source's crawl: its hubs, its stored URL model, the pages that it wants, and where they went if they moved."""

import copy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.jobs.pages import MOST_GONE, Loaded, PagesUnavailable, fetch_pages, open_fetcher
from datapro.sources.project import Project
from datapro.sources.secrets import hide_known, redact, resolve
from datapro.store import sources, versions
from datapro.store.documents import DocumentFormat
from datapro.urls.addresses import shown
from datapro.urls.crawler import Site, crawl_hubs
from datapro.urls.hubs import Crawl
from datapro.urls.model import FEWEST_HUBS, UnknownClass, UrlModel
from datapro.urls.moves import SAMPLED_PAGES, Score, Trial, forwarded, holders, sample_classes, share_held
from datapro.urls.options import CrawlOptions
from datapro.urls.selection import carry_names, is_current, links_like, wanted_links
from datapro.verification.settings import Settings
from datapro.verification.wording import counted

_FORMAT = DocumentFormat("source-urls", 1)
# Lists grow and shrink. When they lose half of their wanted links at once, those may have new addresses.
_DWINDLED = 0.5
# With fewer links, a class that is new to the model is a menu entry or a promotion.
_FEWEST_NEWCOMERS = 3
_OFFERED_CLASSES = 4

Load = Callable[[Sequence[str]], Loaded]


class PagesMoved(PagesUnavailable):
    """The wanted pages are not where they were, and no new place can be taken without the user."""


@dataclass(frozen=True)
class Learned:
    """What learning a source's URLs came to. `wanted` are the links that a run would fetch."""

    model: UrlModel
    crawl: Crawl
    wanted: Sequence[str]
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        classes = len(self.model.prototypes)
        found = f"{classes:,} {'class' if classes == 1 else 'classes'} among {counted(len(self.crawl.links), 'link')}"
        wanted = f" {len(self.wanted):,} of them would be fetched by a run." if self.wanted else ""
        return f"{found} of {counted(len(self.crawl.hubs), 'hub')}.{wanted}"


@dataclass(frozen=True)
class _Stored:
    """`moved_to` stands in for `like`, and `wanted` counts its links, until the user edits `like`."""

    model: UrlModel
    like: tuple[str, ...] = ()
    moved_to: tuple[str, ...] = ()
    wanted: int = 0


def load_model(project: Project, name: str) -> UrlModel | None:
    """The source's URL model with the names from datapro.yaml, or None if none was learned yet."""
    stored, options = _read(project, name), project.source(name).crawl
    return _named(stored.model, options.names if options else {}, []) if stored else None


def wanted_prototypes(project: Project, name: str) -> list[str]:
    """The classes whose pages the source fetches."""
    stored, options = _read(project, name), project.source(name).crawl
    found = map(stored.model.classify, _examples(options, stored)) if stored and options else ()
    return [prototype for prototype in dict.fromkeys(found) if prototype]


def crawl_options(project: Project, name: str) -> CrawlOptions:
    if options := project.source(name).crawl:
        return options
    raise DataProError(
        f"{name} has no `crawl:` in datapro.yaml. Say where its hubs are, there or to `datapro urls learn {name}`, "
        "with --start, --search, --sitemap or --saved."
    )


def crawl_source(project: Project, name: str, fetcher: Fetcher, site: Site | None = None) -> Crawl:
    """The source's hubs. A hub that fails takes its links with it, so few may."""
    crawl = crawl_hubs(crawl_options(project, name), fetcher, folder=project.root, site=site)
    if crawl.failures > project.source(name).max_failed_pages * crawl.requests:
        raise PagesUnavailable(f"Pages would be missing. {crawl.notes[0]}")
    return crawl


def gather_hubs(project: Project, name: str, settings: Mapping[str, Any]) -> Crawl:
    """The source's hubs, with `settings` in place of those under its `crawl:`. Nothing is stored."""
    project = _with_settings(project, name, settings)
    with open_fetcher(project.source(name)) as fetcher:
        return crawl_hubs(crawl_options(project, name), fetcher, folder=project.root)


def learn_model(
    project: Project,
    name: str,
    settings: Mapping[str, Any] | None = None,
    *,
    names: Mapping[str, str] | None = None,
    apply: bool = False,
) -> Learned:
    """Crawl the hubs, and store their classes in place of the earlier ones. With `apply`, follow pages that moved.

    `settings` are written under the source's `crawl:` once they have worked, and a source that is not there is added.
    """
    tried = _with_settings(project, name, settings or {})
    with open_fetcher(tried.source(name)) as fetcher:
        visit = _Visit(tried, name, fetcher, lambda urls: fetch_pages(fetcher, urls), apply=apply)
        with project.lock(name):
            visit.choose()
            if visit.has_dwindled():
                visit.look_for_move(visit.load(visit.wanted[:SAMPLED_PAGES]))
            model = visit.store(relearn=True, names=names or {})
            if settings:
                project.add_source(name, {"crawl": _merged(project, name, settings)})
    wanted = wanted_links(visit.links, visit.examples, today=model)
    return Learned(_named(model, visit.options.names, visit.notes), visit.crawl, wanted, visit.notes)


def crawl_pages(project: Project, name: str, fetcher: Fetcher, load: Load) -> Loaded:
    """The pages like the source's examples. Without examples, the hubs themselves and what the sitemaps list."""
    options = crawl_options(project, name)
    if not options.like:
        crawl = crawl_source(project, name, fetcher, site := Site(options))
        listed = list(dict.fromkeys(link for hub in crawl.hubs if hub.is_sitemap for link in hub.links))
        loaded = Loaded([_without_secrets(hub.page) for hub in crawl.hubs if hub.page], notes=crawl.notes)
        with fetcher.confined(site.holds):
            loaded.add(_load_within_budget(listed, options, load))
        return loaded
    visit = _Visit(project, name, fetcher, load)
    visit.choose()
    loaded = _load_within_budget(visit.wanted, options, visit.load)
    if (visit.has_dwindled() or _are_gone(loaded)) and visit.look_for_move(loaded):
        loaded = _load_within_budget(visit.wanted, options, visit.load)
    visit.store(relearn=False, names={})
    loaded.notes += visit.notes
    return loaded


class _Visit:
    """One crawl of a source's hubs, and the links chosen from it."""

    def __init__(self, project: Project, name: str, fetcher: Fetcher, load: Load, *, apply: bool = False) -> None:
        self.project, self.name, self.options = project, name, crawl_options(project, name)
        self._fetcher, self._load, self._site = fetcher, load, Site(self.options)
        source = project.source(name)
        # An external source's pages only serve its repairs, so no row depends on where they are found.
        self._may_move = apply or source.repair.policy == "apply" or source.is_external
        self._may_sample = apply or source.repair.max_attempts > 0
        self._is_settled = True
        self._has_looked = False

        self.crawl = crawl_source(project, name, fetcher, self._site)
        self.links, self.notes = self.crawl.links, self.crawl.notes
        # An example says which class matters, and one list is enough to find its like.
        self._today = self.crawl.learn(fewest_hubs=1 if self.options.like else FEWEST_HUBS)

    def choose(self) -> None:
        """Pick the wanted links. From here on the store is used, so the caller holds the source's lock."""
        self._stored = _read(self.project, self.name)
        self._before = self._stored.model if self._stored else None
        self.examples = _examples(self.options, self._stored)
        self.wanted = wanted_links(self.links, self.examples, today=self._today, before=self._before)

    def load(self, urls: Sequence[str]) -> Loaded:
        with self._fetcher.confined(self._site.holds):
            return self._load(urls)

    def has_dwindled(self) -> bool:
        """Whether many wanted links are gone, or some are gone and a new class has come in their place."""
        if self.examples and len(self.wanted) <= _DWINDLED * self._usual():
            return True
        lost = self._usual() - len(self.wanted)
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
            return self._move(pointed, "The site says so itself.", keep_old=True)
        # A site may send every dead address to its home page, with a status that says that all is well.
        old_live = any(self._is_wanted(page) for page in loaded.pages) and not _are_gone(loaded)
        examples_live = any(self._is_wanted(page) for reply in replies for page in reply.pages)
        found = self._find_data(everywhere=not old_live and not examples_live) if self._may_sample else []
        self._has_looked = True
        if old_live:
            if len(found) == 1 and self._may_move and self._takes_the_place_of_the_lost(found[0]):
                return self._add(found[0])
            for trial in found:
                self._is_settled = False
                self.notes.append(f"Pages of a new class hold the data too. Add {shown(trial.example)} to crawl.like.")
            return False
        if len(found) == 1 and self._may_move:
            return self._move([found[0].example], "Its pages hold the data.", keep_old=False)
        if found or not examples_live or not self._knew_examples():
            raise PagesMoved(self._where_now(found))
        self._is_settled = False
        self.notes.append(f"The hubs link to no page like {shown(self.examples[0])} today.")
        return False

    def store(self, *, relearn: bool, names: Mapping[str, str]) -> UrlModel:
        """Keep today's classes if they are asked for or needed, and if they still lead to the wanted pages."""
        before, today = self._before, self._today
        if before is None:
            model = today
        elif not self._is_settled or (self._knew_examples() and not all(map(today.classify, self.examples))):
            model = before
        elif relearn or self._has_looked or not self._knew_examples() or not is_current(before, self.links):
            model = carry_names(before, today)
        else:
            model = before
        model = model.with_names(names)
        is_moved = self.examples != _examples(self.options, None)
        document = {
            "like": list(_written(self.options)),
            "moved_to": [shown(url) for url in self.examples] if is_moved else [],
            "wanted": self._stored.wanted if self._stored and not self._is_settled else len(self.wanted),
            "model": model.to_dict(),
        }
        with self.project.store.writing() as db:
            sources.update(db, self.name, url_model=_FORMAT.stamp(document))
        return model

    def _usual(self) -> int:
        return self._stored.wanted if self._stored and self._stored.like == _written(self.options) else 0

    def _newcomers(self) -> Counter[str | None]:
        """Today's classes of the links that are not wanted, and that the earlier model does not know."""
        before, wanted = self._before, set(self.wanted)
        unknown = (link for link in self.links if link not in wanted and not (before and before.classify(link)))
        return Counter(map(self._today.classify, unknown))

    def _takes_the_place_of_the_lost(self, trial: Trial) -> bool:
        lost = self._usual() - len(self.wanted)
        return lost / 2 <= len(links_like(self._today, self.links, [trial.example])) <= 2 * lost

    def _knew_examples(self) -> bool:
        return self._before is not None and all(map(self._before.classify, self.examples))

    def _is_wanted(self, page: Page) -> bool:
        models = [model for model in (self._before, self._today) if model]
        return any(links_like(model, [page.url or ""], self.examples) for model in models)

    def _find_data(self, *, everywhere: bool) -> list[Trial]:
        """Sample the classes that are new. Only if the old pages are gone, go on to the others."""
        scores = _scores(self.project, self.name)
        wanted = set(map(self._today.classify, self.wanted))
        classes = {link: prototype for link in self.links if (prototype := self._today.classify(link)) not in wanted}
        unknown = self._newcomers()
        for are_new in (True, False) if everywhere else (True,):
            links = [link for link, prototype in classes.items() if (prototype in unknown) == are_new]
            trials = sample_classes(self._today, links, lambda urls: self.load(urls).pages) if scores else []
            if found := holders(trials, scores, self._today):
                return found
        return []

    def _move(self, examples: Sequence[str], why: str, *, keep_old: bool) -> bool:
        name = self._before and _named(self._before, self.options.names, []).name_of(self.examples[0])
        self._leave_earlier_model()
        self._today = self._today.with_names({name: examples[0]} if name else {})
        # An old link that still leads somewhere leads to a page that may have no new link yet.
        old = [url for url in self.examples if keep_old and self._today.classify(url) and url not in examples]
        self.notes.append(
            f"Pages like {shown(self.examples[0])} are now at {self._today.classify(examples[0])}. {why} "
            f"To confirm it, set crawl.like to {shown(examples[0])}"
        )
        self.examples = [*examples, *old]
        self.wanted = links_like(self._today, self.links, self.examples)
        return True

    def _add(self, trial: Trial) -> bool:
        self._leave_earlier_model()
        self.notes.append(
            f"Some of the pages are now at {trial.prototype}, and they hold the data. "
            f"To confirm it, add {shown(trial.example)} to crawl.like."
        )
        self.examples = [*self.examples, trial.example]
        self.wanted = links_like(self._today, self.links, self.examples)
        return True

    def _leave_earlier_model(self) -> None:
        if self._before:
            self._today, self._before = carry_names(self._before, self._today), None

    def _where_now(self, found: Sequence[Trial]) -> str:
        lost = f"The hubs of {self.name} lead to no page like {shown(self.examples[0])}"
        if len(found) == 1:
            return (
                f"{lost} any more. The pages at {found[0].prototype} hold the data. To go on with them, run "
                f"`datapro urls learn {self.name} --apply`, or set crawl.like to {shown(found[0].example)}"
            )
        offered = [t.example for t in found] or [c.examples[0] for c in self._today._classes[:_OFFERED_CLASSES]]
        said = "Several classes hold the data" if found else "Their largest classes have links"
        return (
            f"{lost} . {said}, such as {' , '.join(map(shown, offered))} . Give one of the wanted pages as crawl.like."
        )


def _merged(project: Project, name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    options = project.source_or_new(name).crawl
    written = options.model_dump(mode="json", exclude_unset=True) if options else {}
    search = (written.get("search") or {}) | settings.get("search", {})
    return written | dict(settings) | ({"search": search} if search else {})


def _with_settings(project: Project, name: str, settings: Mapping[str, Any]) -> Project:
    """The project as it would be with these settings under the source's `crawl:`."""
    if not settings:
        return project
    try:
        options = CrawlOptions.model_validate(_merged(project, name, settings))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ".".join(["crawl", *(step for step in fault["loc"] if isinstance(step, str))])
        cause = "give the page that holds the form, with --search" if fault["type"] == "missing" else fault["msg"]
        raise DataProError(f"{where}: {cause.removeprefix('Value error, ')}.") from None
    source = project.source_or_new(name).model_copy(update={"crawl": options})
    changed = copy.copy(project)
    changed.config = project.config.model_copy(update={"sources": {**project.config.sources, name: source}})
    return changed


def _read(project: Project, name: str) -> _Stored | None:
    def build(body: Mapping[str, Any]) -> _Stored:
        like, moved_to = (tuple(map(str, body[key])) for key in ("like", "moved_to"))
        return _Stored(UrlModel.from_dict(body["model"]), like, moved_to, int(body["wanted"]))

    with project.store.reading() as db:
        document = sources.state(db, name).url_model
    return None if document is None else _FORMAT.parse(document, build)


def _written(options: CrawlOptions) -> tuple[str, ...]:
    return tuple(map(shown, options.like))


def _examples(options: CrawlOptions, stored: _Stored | None) -> list[str]:
    if stored and stored.moved_to and stored.like == _written(options):
        return list(stored.moved_to)
    return [resolve(url) for url in options.like]


def _named(model: UrlModel, names: Mapping[str, str], notes: list[str]) -> UrlModel:
    """A name is a convenience, so one whose class is gone stops nothing."""
    for name, which in names.items():
        try:
            model = model.with_names({name: which})
        except UnknownClass as error:
            notes += [] if name in model.names else [f"crawl.names has no class for {name!r}. {error}"]
    return model


def _load_within_budget(urls: Sequence[str], options: CrawlOptions, load: Load) -> Loaded:
    loaded = load(urls[: options.max_pages])
    if len(urls) > options.max_pages:
        loaded.notes.append(f"{len(urls):,} pages are wanted, and crawl.max_pages allows {options.max_pages:,}.")
    return loaded


def _are_gone(loaded: Loaded) -> bool:
    return len(loaded.gone) >= MOST_GONE * (len(loaded.pages) + len(loaded.gone) + len(loaded.failed))


def _without_secrets(page: Page) -> Page:
    return Page(hide_known(page.text), url=page.url and redact(page.url), status=page.status, headers=page.headers)


def _scores(project: Project, name: str) -> list[Score]:
    """Ways to tell whether pages hold the source's data: by its wrapper, and after a redesign by a search."""
    with project.store.reading() as db:
        baseline, current = versions.baseline(db, name), versions.wrapper(db, name)
    if baseline is None:
        return []
    settings = Settings(**project.source(name).tuning)
    profile, wrapper = baseline.profile, current.wrapper if current else None
    fields = [field for field, column in profile.columns.items() if column.values and not settings.ignores(field)]
    if not fields:
        return []

    def by_search(pages: Sequence[Page]) -> float:
        from datapro.maintenance.repairing import repair

        return share_held(profile, repair(profile, pages, wrapper=wrapper, fields=fields).proposal, fields, pages)

    return [partial(share_held, profile, wrapper, fields), by_search] if wrapper else [by_search]
