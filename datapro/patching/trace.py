"""A trace: a sample of the pages that a scraper parsed in one run, and the selector calls that it made on each."""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, NamedTuple

from datapro.documents import DocumentFormat
from datapro.tracing.hooks import LXML_HTML_SEARCHES, LXML_SEARCHES, METHODS, PARSEL_SEARCHES, SOUP_SEARCHES

_FORMAT = DocumentFormat("trace", 1)
_SEARCHES = frozenset({*PARSEL_SEARCHES, *SOUP_SEARCHES, *LXML_SEARCHES, *LXML_HTML_SEARCHES})

Path = tuple[int, ...]  # which match of each earlier call a call was made on


class CodePlace(NamedTuple):
    """An expression in the user's code. Before Python 3.11 only its line is known."""

    file: str  # relative to the project's folder
    function: str
    line: int
    end_line: int | None
    end_column: int | None  # in bytes
    is_lost: bool = False  # its lines were edited after the run

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


Stack = tuple[CodePlace, ...]  # the innermost first


@dataclass(frozen=True)
class Ask:
    """What a call asked of a node: the method, and its arguments as JSON."""

    method: str
    arguments: str

    @classmethod
    def of(cls, method: str, *args: Any, **keywords: Any) -> "Ask":
        return cls(method, json.dumps([args, keywords]))

    @cached_property
    def args(self) -> list[Any]:
        return list(json.loads(self.arguments)[0])

    @cached_property
    def keywords(self) -> dict[str, Any]:
        return dict(json.loads(self.arguments)[1])

    @property
    def is_search(self) -> bool:
        return self.method in _SEARCHES

    @property
    def selector(self) -> str | None:
        """The one string that says what is searched for, if there is one."""
        is_whole = self.method not in ("find", "find_all", "findAll", "__call__") or not (
            self.args[1:] or self.keywords
        )
        first = next(iter([*self.args, *self.keywords.values()]), None)
        return first if is_whole and isinstance(first, str) else None

    def __str__(self) -> str:
        written = [*map(_written, self.args), *(f"{name}={_written(value)}" for name, value in self.keywords.items())]
        return self.selector or f"{'find_all' if self.method == '__call__' else self.method}({', '.join(written)})"


@dataclass(frozen=True)
class TracedCall:
    """One place in the code, on one page. A result is the number of nodes that the call gave, or else its values."""

    parent: int | None  # the call whose matches it was made on
    ask: Ask
    stack: Stack
    results: Sequence[tuple[Path, Any]]


@dataclass(frozen=True)
class Parsing:
    """How the scraper made a tree of a page."""

    library: str  # "parsel", "soup" or "lxml"
    parser: str | None = None  # BeautifulSoup's
    has_absolute_links: bool = False


@dataclass(frozen=True)
class TracedPage:
    kind: str  # the callback, or the lines that parsed it
    text: str
    parsing: Parsing
    calls: Sequence[TracedCall]
    url: str | None = None
    status: int | None = None
    was_posted: bool = False

    @property
    def has_arrived(self) -> bool:
        return (self.status or 0) < 400


@dataclass(frozen=True)
class Trace:
    pages: Sequence[TracedPage]
    code: Mapping[str, str]  # each file's digest when the run began
    lines: Mapping[str, Sequence[int]] = field(default_factory=dict)  # a mark of each line, of the files with calls
    sources: Sequence[str] = ()  # those that share the run's output, as the item classes of a spider do

    def moved_to(self, sources: Mapping[str, bytes]) -> "Trace":
        """With its places where their lines are in these files now. One whose lines were edited is lost."""
        moves: dict[str, dict[int, int]] = {}
        for name in (name for name, digest in self.code.items() if digest != digest_of(sources.get(name, b""))):
            same = SequenceMatcher(None, self.lines.get(name, ()), line_marks(sources.get(name, b"")), autojunk=False)
            moves[name] = {a + n + 1: b - a for a, b, size in same.get_matching_blocks() for n in range(size)}

        def moved(place: CodePlace) -> CodePlace:
            lines = range(place.line, (place.end_line or place.line) + 1)
            shifts = {moves[place.file].get(line) for line in lines} if place.file in moves else {0}
            if len(shifts) != 1 or (shift := shifts.pop()) is None:
                return place._replace(is_lost=True)
            return place._replace(line=place.line + shift, end_line=place.end_line and place.end_line + shift)

        def on(page: TracedPage) -> TracedPage:
            return replace(page, calls=[replace(call, stack=tuple(map(moved, call.stack))) for call in page.calls])

        return replace(self, pages=list(map(on, self.pages))) if moves else self

    def to_dict(self) -> dict[str, Any]:
        def page_as_json(page: TracedPage) -> dict[str, Any]:
            calls = [
                [call.parent, call.ask.method, call.ask.arguments, call.stack, call.results] for call in page.calls
            ]
            return vars(page) | {"parsing": asdict(page.parsing), "calls": calls}

        return _FORMAT.stamp(
            {
                "code": dict(self.code),
                "lines": dict(self.lines),
                "sources": list(self.sources),
                "pages": list(map(page_as_json, self.pages)),
            }
        )

    @classmethod
    def from_dict(cls, document: object) -> "Trace":
        def read_page(body: Mapping[str, Any]) -> TracedPage:
            calls = [read_call(parent, Ask(method, asked), *rest) for parent, method, asked, *rest in body["calls"]]
            return TracedPage(**{**body, "parsing": Parsing(**body["parsing"]), "calls": calls})

        return _FORMAT.parse(
            document,
            lambda body: cls(list(map(read_page, body["pages"])), body["code"], body["lines"], body["sources"]),
        )


def read_call(parent: int | None, ask: Ask, stack: Sequence[Any], results: Sequence[Any]) -> TracedCall:
    if ask.method not in METHODS:  # it will be called again
        raise ValueError(f"unknown method {ask.method!r}")
    places = tuple(CodePlace(*place) for place in stack)
    return TracedCall(parent, ask, places, [(tuple(path), result) for path, result in results])


def line_marks(source: bytes) -> list[int]:
    """Enough to know a line again, and too little to guess a secret in it."""
    return [zlib.crc32(line) & 0xFFFF for line in source.split(b"\n")]


def digest_of(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:16]


def _written(value: Any) -> str:
    if isinstance(value, dict) and "$regex" in value:
        return f"re.compile({_written(value['$regex'])})"
    return "…" if isinstance(value, dict) and "$object" in value else json.dumps(value, ensure_ascii=False)
