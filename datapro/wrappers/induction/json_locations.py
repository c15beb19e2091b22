"""Where a field's values may be in a page's JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from lxml.html import defs

from datapro.pages.json_contents import ANY, CELLS, EACH, Contents, JsonDocument, Path, contents_of, json_documents
from datapro.pages.page import Page
from datapro.pages.states import FRAMEWORKS
from datapro.pages.text import has_markup, markup_lines, squeeze
from datapro.wrappers.induction.locations import Location, Locator, Unit
from datapro.wrappers.induction.page_index import LINES, RuleKeys
from datapro.wrappers.induction.selectors import DECLARED, NAMED, PLAIN, steps_of

_MAX_PATHS = 1500
_UNKNOWN_TAG = re.compile(rf"<(?!/|(?:{'|'.join(sorted(defs.tags))})[\s/>])", re.IGNORECASE)


class JsonSource(NamedTuple):
    """Some JSON on a page, the keys of a rule that reach it, and how brittle they are."""

    keys: RuleKeys
    value: Any
    cost: float


def page_contents(page: Page) -> list[tuple[JsonSource, Contents]]:
    return [(_json_source(document), contents) for document, contents in json_documents(page)]


def _json_source(document: JsonDocument) -> JsonSource:
    kind, name, holder, value = document
    if kind == "variable":
        return JsonSource((("variable", name),), value, NAMED + 0.5)
    if kind == "state":
        return JsonSource((("state", name),), value, NAMED + 0.5 if name in FRAMEWORKS else PLAIN)
    if kind == "attribute":
        return JsonSource((("css", f"[{name}]"), ("attr", name)), value, PLAIN - 0.5)
    if holder is None:
        return JsonSource((("ld", name),) if kind == "ld" else (), value, DECLARED)
    steps = steps_of(holder)
    typed = 'script[type="application/json"]' if holder.get("type", "").lower() == "application/json" else "script"
    return JsonSource((("css", min(steps).css if len(steps) > 1 else typed),), value, NAMED)


def spell(path: Path, *, linked: bool = False) -> str:
    """A path as JMESPath."""
    while path[-1:] == (EACH,):  # lists are flattened anyway
        path = path[:-1]
    if linked and len(path) > 1 and (path[1] == EACH or not path[1].startswith("[")) and path[0] != ANY:
        # JSON-LD allows one object wherever it allows a list of them; this reads both.
        path = (f"[{path[0]}][]", *path[1 + (path[1] == EACH) :])
    return "".join(step if step.startswith("[") else f".{step}" for step in path).removeprefix(".") or "@"


def spell_arrays(path: Path) -> str:
    """The JMESPath of rows that are arrays. Each is wrapped, since a list in a result is read as several rows."""
    return spell((*path, f"{{{CELLS}: @}}"))


def json_locations(units: Sequence[Unit], *, many: bool, in_rows: bool) -> Iterator[Location]:
    found: dict[RuleKeys, tuple[JsonSource, Path, list[list[str]]]] = {}
    for number, unit in enumerate(units):
        sources = (
            [(JsonSource((), unit.node, DECLARED), contents_of(unit.node))] if in_rows else page_contents(unit.page)
        )
        for document, contents in sources:
            linked = bool(document.keys) and document.keys[0][0] == "ld"
            for path, texts in _likeliest(contents.scalars):
                keys = (*document.keys, ("json", spell(path, linked=linked)))
                if keys not in found:
                    found[keys] = (document, path, [[] for _ in units])
                found[keys][2][number] += texts
    for keys, (document, path, cells) in found.items():
        yield from _locations(keys, document, path, cells, many=many)


def _likeliest(scalars: dict[Path, list[str]]) -> Iterable[tuple[Path, list[str]]]:
    """All the paths of a modest document. Of a huge one, the shallowest, with those in very wide objects last."""
    if len(scalars) <= _MAX_PATHS:
        return scalars.items()
    siblings = Counter(path[:-1] for path in scalars)
    return sorted(scalars.items(), key=lambda pair: (siblings[pair[0][:-1]] > 60, len(pair[0])))[:_MAX_PATHS]


def _locations(
    keys: RuleKeys, document: JsonSource, path: Path, cells: list[list[str]], *, many: bool
) -> Iterator[Location]:
    names = [
        step.split("'")[1] if step[:2] == "[?" else step.strip('"')
        for step in path
        if step[0] not in "*[" or step[:2] == "[?"
    ]
    source = "ld" if keys[0][0] == "ld" else "json"
    # In `author.name` and `image.url` the first key says what the value is, and the last only which part of it.
    own = 2 if len(names) > 1 and names[-1] in ("name", "text", "value", "url", "content", "title", "label") else 1
    named = (" ".join(names[-own:]), *names[-own:-1]) if names else ()
    outer = (*(str(value) for _, value in document.keys[:1]), *names[:-own])
    matches = sum(map(len, cells)) / sum(map(bool, cells))
    cost = document.cost + 0.15 * len(path) + (0.0 if many or matches == 1 else 0.7 if matches <= 4 else 1.5)
    cells = [texts[: 400 if many else 8] for texts in cells]
    marked = any(_is_html(text) for texts in cells for text in texts)
    if marked:
        keys = (*keys, ("markup", True))
    clean = _without_markup if marked else squeeze
    whole = [[line for text in texts if (line := clean(text))] for texts in cells]
    if any(whole):
        yield Location(source, [Locator(cost, keys, named[0] if named else "")], whole, named, None, outer, matches)
    if many and (marked or any("\n" in text for texts in cells for text in texts)):
        split = markup_lines if marked else _plain_lines
        lines = [[line for text in texts for line in split(text)] for texts in cells]
        if sum(map(len, lines)) > sum(map(len, whole)):
            yield Location(source, [Locator(cost + 0.5, (*keys, *LINES))], lines, named, None, outer, matches)


def _is_html(text: str) -> bool:
    """`List<String>` is plain text, and would lose a word."""
    return has_markup(_UNKNOWN_TAG.sub("", text))


def _without_markup(text: str) -> str:
    return " ".join(markup_lines(text))


def _plain_lines(text: str) -> list[str]:
    return [line for part in text.split("\n") if (line := squeeze(part))]
