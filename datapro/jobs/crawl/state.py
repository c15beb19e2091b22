"""What the store keeps of a source's crawl: its URL model, and where the wanted pages went if they moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datapro.documents import DocumentFormat
from datapro.secrets import resolve
from datapro.sources.config.crawl import CrawlOptions
from datapro.sources.project import Project
from datapro.store import sources
from datapro.urls.model import UnknownClass, UrlModel
from datapro.urls.parse import shown_url

_FORMAT = DocumentFormat("source-urls", 1)


@dataclass(frozen=True)
class UrlState:
    """`moved_to` stands in for `like`, and `wanted` counts its links, until the user edits `like`."""

    model: UrlModel
    like: tuple[str, ...]
    moved_to: tuple[str, ...]
    wanted: int

    @classmethod
    def of(cls, model: UrlModel, options: CrawlOptions, examples: Sequence[str], wanted: int) -> "UrlState":
        is_moved = list(examples) != examples_of(options, None)
        return cls(model, _written(options), tuple(map(shown_url, examples)) if is_moved else (), wanted)

    def is_for(self, options: CrawlOptions) -> bool:
        return self.like == _written(options)


def read_state(project: Project, name: str) -> UrlState | None:
    def build(body: Mapping[str, Any]) -> UrlState:
        like, moved_to = (tuple(map(str, body[key])) for key in ("like", "moved_to"))
        return UrlState(UrlModel.from_dict(body["model"]), like, moved_to, int(body["wanted"]))

    with project.store.reading() as db:
        document = sources.state(db, name).url_model
    return None if document is None else _FORMAT.parse(document, build)


def write_state(project: Project, name: str, state: UrlState) -> None:
    document = {
        "like": list(state.like),
        "moved_to": list(state.moved_to),
        "wanted": state.wanted,
        "model": state.model.to_dict(),
    }
    with project.store.writing() as db:
        sources.update(db, name, url_model=_FORMAT.stamp(document))


def examples_of(options: CrawlOptions, state: UrlState | None) -> list[str]:
    """Pages of the classes that runs fetch."""
    if state and state.moved_to and state.is_for(options):
        return list(state.moved_to)
    return [resolve(url) for url in options.like]


def named(model: UrlModel, names: Mapping[str, str], notes: list[str]) -> UrlModel:
    """A name is a convenience, so one whose class is gone stops nothing."""
    for name, which in names.items():
        try:
            model = model.with_names({name: which})
        except UnknownClass as error:
            notes += [] if name in model.names else [f"crawl.names has no class for {name!r}. {error}"]
    return model


def _written(options: CrawlOptions) -> tuple[str, ...]:
    return tuple(map(shown_url, options.like))
