"""What the store keeps of a source's crawl: its URL model, and where the wanted pages went if they moved."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from datapro.documents import DocumentFormat
from datapro.secrets import resolve
from datapro.sources.config.crawl import CrawlOptions
from datapro.sources.crawl.recall import ListMarks, Recall
from datapro.sources.project import Project
from datapro.store import sources
from datapro.urls.model import UnknownClass, UrlModel
from datapro.urls.parse import shown_url

_FORMAT = DocumentFormat("source-urls", 2)


@dataclass(frozen=True)
class UrlState:
    """`moved_to` stands in for `like`, and `wanted` counts its links, until the user edits `like`.

    `proposal` is the state that follows a move which waits for the user.
    """

    model: UrlModel
    like: tuple[str, ...]
    moved_to: tuple[str, ...]
    wanted: int
    other_kinds: tuple[str, ...] = ()
    recall: Recall = field(default_factory=Recall)
    proposal: "tuple[str, UrlState] | None" = None

    @classmethod
    def of(cls, model: UrlModel, options: CrawlOptions, examples: Sequence[str], wanted: int) -> "UrlState":
        is_moved = list(examples) != examples_of(options, None)
        return cls(model, _written(options), tuple(map(shown_url, examples)) if is_moved else (), wanted)

    def is_for(self, options: CrawlOptions) -> bool:
        return self.like == _written(options)


def read_state(project: Project, name: str) -> UrlState | None:
    with project.store.reading() as db:
        document = sources.state(db, name).url_model
    return None if document is None else _FORMAT.parse(document, _from_dict)


def write_state(project: Project, name: str, state: UrlState) -> None:
    with project.store.writing() as db:
        sources.update(db, name, url_model=_FORMAT.stamp(_to_dict(state)))


def decide_move(project: Project, name: str, *, accept: bool) -> str | None:
    """Accept or decline the change of addresses that waits, and say what it was. None if none does."""
    options = project.source(name).crawl
    with project.lock(name):
        state = read_state(project, name)
        if not (options and state and state.proposal and state.is_for(options)):
            return None
        summary, proposed = state.proposal
        write_state(project, name, proposed if accept else replace(state, proposal=None))
    return summary


def _from_dict(body: Mapping[str, Any]) -> UrlState:
    def texts(key: str) -> tuple[str, ...]:
        return tuple(map(str, body.get(key, ())))

    starts = body.get("starts", {})
    recall = Recall(
        {url: ListMarks(str(hub["heading"]), tuple(map(int, hub["labels"]))) for url, hub in starts.items()},
        {url: str(hub["moved_to"]) for url, hub in starts.items() if hub["moved_to"]},
        texts("searches"),
        texts("spent_words"),
        int(body.get("in_classes", 0)),
    )
    proposal = (str(waiting["summary"]), _from_dict(waiting)) if (waiting := body.get("proposal")) else None
    model, wanted = UrlModel.from_dict(body["model"]), int(body["wanted"])
    return UrlState(model, texts("like"), texts("moved_to"), wanted, texts("other_kinds"), recall, proposal)


def _to_dict(state: UrlState) -> dict[str, Any]:
    recall = state.recall
    return {
        "like": state.like,
        "moved_to": state.moved_to,
        "wanted": state.wanted,
        "model": state.model.to_dict(),
        "other_kinds": state.other_kinds,
        "starts": {url: asdict(hub) | {"moved_to": recall.moved.get(url)} for url, hub in recall.lists.items()},
        "searches": recall.searches,
        "spent_words": recall.spent_words,
        "in_classes": recall.usual,
        "proposal": state.proposal and {"summary": state.proposal[0], **_to_dict(state.proposal[1])},
    }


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
