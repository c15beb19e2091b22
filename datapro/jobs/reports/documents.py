"""A page that may need writing, and the parts of it that outlast a rewriting."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from markupsafe import Markup

from datapro.verification.profile import Profile

# Scraped text is escaped, so it cannot spell a comment.
_PART = re.compile(r"<!--part (\w+) (\w+)-->(.*?)<!--/part-->", re.DOTALL)


class GxSections(Protocol):
    """What Great Expectations draws. Loading it takes seconds, so most commands go without."""

    def suite(self, profile: Profile, name: str, tuning: Mapping[str, Any]) -> Markup: ...

    def validation(self, path: Path, *, has_rows: bool) -> Markup: ...


@dataclass(frozen=True)
class DrawnParts:
    key: str
    by_name: Mapping[str, str]

    def __contains__(self, name: str) -> bool:
        return bool(self.by_name.get(digest(name)))

    def __getitem__(self, name: str) -> Markup:
        if (html := self.by_name.get(digest(name))) is None:
            return Markup()
        return Markup(f"<!--part {self.key} {digest(name)}-->{html}<!--/part-->")


class KeptParts:
    """What is costly to draw, or drawn from rows and pages that the store will prune, is taken from the old page."""

    def __init__(self, old_page: str, gx: GxSections | None, *, redraw: bool) -> None:
        self._gx, self._redraw, self.lacks_gx = gx, redraw, False
        self._old: dict[str, dict[str, str]] = {}
        for key, name, html in _PART.findall(old_page):
            self._old.setdefault(key, {})[name] = html

    def get(self, facts: object, draw: Callable[[], Mapping[str, Markup]], *, anew: bool = False) -> DrawnParts:
        """The parts that were drawn for the same facts, or else new ones. `draw` gives none if it lacks the means."""
        old = self._old.get(key := digest(facts), {})
        new = draw() if anew or self._redraw or not old else {}
        return DrawnParts(key, {digest(name): html for name, html in new.items()} or old)

    def of_gx(self, facts: object, draw: Callable[[GxSections], Markup]) -> Markup:
        drawn = self.get(facts, lambda: {"gx": draw(self._gx)} if self._gx else {})
        self.lacks_gx |= self._gx is None and (self._redraw or not drawn.by_name)
        return drawn["gx"]


@dataclass(frozen=True, eq=False)
class ReportPage:
    """`facts` are all that can change on it: while they stay, the file is left alone. `values` fill its template."""

    path: str
    title: str
    source: str | None
    template: str
    facts: object
    values: Callable[[KeptParts], Mapping[str, Any]]
    is_due: bool = False  # whatever its facts


def digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
