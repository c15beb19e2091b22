"""The corpus of redesigns as repair problems, and whether a rule's output is right."""

import gzip
import json
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import permutations
from pathlib import Path
from typing import Any

from datapro import Page
from datapro.pages.text import squash
from datapro.patterns.types.dates import find_date, is_whole_date

RIGHT = 0.9  # F1 over a field's values
_LONG_LIST = 400  # rows; such a page teaches no more than a short one, and takes ten times as long


@dataclass(frozen=True)
class Sample:
    """A page, and the records that it holds."""

    source: Path | str
    url: str
    records: list[dict[str, Any]]
    partial: bool = False  # the records leave rows out
    also: tuple[tuple[str, Any], ...] = ()  # other accepted spellings
    gone: tuple[dict[str, Any], ...] = ()  # for each record, what it had in the fields that this page lacks

    def page(self) -> Page:
        if isinstance(self.source, str):
            return Page(self.source, url=self.url)
        return _read_page(self.source, self.url)


@lru_cache(maxsize=6)  # a problem and those derived from it share pages, and what was worked out about them
def _read_page(path: Path, url: str) -> Page:
    body = gzip.decompress(path.read_bytes())
    try:
        return Page(body.decode("utf-8-sig"), url=url)
    except UnicodeDecodeError:
        return Page(body.decode("cp1252", "replace"), url=url)


@dataclass(frozen=True)
class Problem:
    name: str
    site: str
    kind: str  # "redesign", "none", "reversed", "other site", "unrelated", "transfer" or "made up"
    layout: str
    before: list[Sample]
    after: list[Sample]
    broken: tuple[str, ...] = ()
    same_items: bool = False
    other_site: str = ""  # where the old records come from, if not from `site`

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for sample in self.before for record in sample.records for name in record))


def real_problems(corpus: Path) -> Iterator[Problem]:
    for path in sorted(corpus.glob("redesigns/*/case.json")):
        case = json.loads(path.read_text(encoding="utf-8"))
        before, after = (
            [
                Sample(
                    path.parent / entry["file"],
                    entry["url"],
                    entry["records"],
                    entry.get("partial", False),
                    tuple((name, cell) for name, cells in entry.get("also", {}).items() for cell in cells),
                    tuple(entry.get("gone_values") or ()),
                )
                for entry in case[side]
            ]
            for side in ("before", "after")
        )
        site, broken = case.get("site") or case["site_key"], tuple(case["broken"])
        yield Problem(
            case["id"],
            site,
            case["change"],
            case["layout"],
            before,
            after,
            broken,
            case["same_items"],
            case.get("old_design", ""),
        )


def transfer_problems(corpus: Path) -> Iterator[Problem]:
    """The records of each real shop, on the pages of each other one that sells the same kind of thing."""
    shops = {
        path.parent.name: [
            Sample(path.parent / entry["file"], entry.get("url", "https://shop.example/"), entry["records"])
            for entry in json.loads(path.read_text(encoding="utf-8"))
        ]
        for path in sorted(corpus.glob("shops/*/pages.json"))
    }
    for source, target in permutations(shops, 2):
        if source.partition("-")[0] == target.partition("-")[0]:
            before = _with_fields(shops[source], shops[target][0].records[0])
            yield Problem(
                f"{source}-to-{target}", target, "transfer", "detail", before, shops[target], other_site=source
            )


def _with_fields(samples: list[Sample], names: Container[str]) -> list[Sample]:
    return [replace(one, records=[{k: v for k, v in r.items() if k in names} for r in one.records]) for one in samples]


def with_derived(real: list[Problem]) -> Iterator[Problem]:
    """The problems, and more to learn from.

    Those are each redesign backwards, one site's records on another's pages, and pages of another kind.
    """
    for n, problem in enumerate(real):
        yield problem
        if any(len(sample.records) > _LONG_LIST for sample in (*problem.before, *problem.after)):
            continue
        # Among themes, each is already the old design of some problems, and every page is of the same catalogue.
        is_own_redesign = problem.kind == "redesign" and not problem.other_site
        if is_own_redesign:
            yield replace(
                problem, name=f"{problem.name}/reversed", kind="reversed", before=problem.after, after=problem.before
            )
        others = real[n + 1 :] + real[:n]
        if problem.layout == "detail" and n % 2:
            kin = [o for o in others if o.site != problem.site and len(set(o.fields) & set(problem.fields)) > 2]
            if kin:
                other = kin[7 * n % len(kin)]
                name, before = f"{problem.name}/other site", _with_fields(other.after, problem.fields)
                yield replace(problem, name=name, kind="other site", before=before, other_site=other.site)
        if is_own_redesign and n % 2 == 0:
            unlike = [other for other in others if other.layout != problem.layout]
            trap = replace(unlike[13 * n % len(unlike)].after[0], records=[], partial=False, also=())
            yield replace(problem, name=f"{problem.name}/unrelated", kind="unrelated", after=[trap])


@cache
def _normal(text: str) -> str:
    found = find_date(text) if is_whole_date(text) else None
    return found[0].isoformat() if found else squash(text)


def values_of(cell: Any) -> list[str]:
    items = cell if isinstance(cell, list) else [cell]
    return [_normal(text) for item in items if item is not None and (text := " ".join(str(item).split()))]


def f1_of(field: str, cells: list[list[Any]], samples: list[Sample]) -> float:
    """How well each page's cells match its records. Rows that a partial truth leaves out are not held against them."""
    got = Counter((n, value) for n, column in enumerate(cells) for cell in column for value in values_of(cell))
    truths = [[[record.get(field) for record in sample.records] for sample in samples]]
    others = [[cell for name, cell in sample.also if name == field] for sample in samples]
    truths += [
        [own[n : n + 1] or column for own, column in zip(others, truths[0], strict=True)]
        for n in range(max(map(len, others)))
    ]
    best = 0.0
    for truth in truths:
        wanted = Counter((n, value) for n, column in enumerate(truth) for cell in column for value in values_of(cell))
        both = (got & wanted).total()
        size = wanted.total() if any(sample.partial for sample in samples) else got.total()
        best = max(best, 2 * both / (size + wanted.total()) if both else 0.0)
    return best
