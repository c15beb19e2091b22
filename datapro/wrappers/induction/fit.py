"""The rules that give a field's example values in one view, best first."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from datapro.pages.text import lines_of, squash
from datapro.patterns.types.dates import find_date, is_whole_date
from datapro.patterns.types.numbers import to_number
from datapro.records import cell_values
from datapro.sampling import spread
from datapro.wrappers.extract import read_column, refine
from datapro.wrappers.induction.examples import Example, agreement, comparable
from datapro.wrappers.induction.field_names import name_fit
from datapro.wrappers.induction.locations import Location
from datapro.wrappers.induction.page_index import RuleKeys
from datapro.wrappers.induction.transforms import Target, apply, around, rule_of
from datapro.wrappers.induction.views import RowView, View
from datapro.wrappers.rules import Rule

_COST_WEIGHT = 0.01  # a brittle rule wins only by being right on a few more examples in a hundred
_CUT_COST = 1.0  # the words around a value change with the item's state, as when it is sold out
_SURROUNDING = 600  # characters that may surround a value in the text from which it is extracted
_MAX_LOCATIONS = 40  # locations that hold the value and are tried with every transform
_BLANK_WEIGHT = 0.5  # an example's blank may only mean that nobody filled it in
# JSON-LD types that a CMS writes on every page. They describe the page, and seldom the item on it.
_ABOUT_THE_PAGE = frozenset(
    {"WebPage", "WebSite", "Article", "FAQPage", "BreadcrumbList", "ImageObject", "Organization"}
)


@dataclass(frozen=True, eq=False)
class Fit:
    """A location and a transform, and how well they reproduce the examples."""

    location: Location
    transform: RuleKeys
    rule: Rule
    marks: list[float | None]  # for each unit, from 0 to 1; None where the example says nothing
    blank: list[bool]
    accuracy: float
    cost: float

    @property
    def score(self) -> float:
        return self.accuracy - _COST_WEIGHT * self.cost


def make_rule(field: str, location: Location, transform: RuleKeys, *, many: bool) -> Rule:
    keys = dict(location.locator_for(field).keys) | dict(transform)
    if "join" in keys:
        keys.pop("index", None)
    elif transform and keys.get("index") and location.element is not None:
        # An index counts the values that are left after the transform, which may drop the lines before this one.
        earlier = lines_of(location.element)[: int(str(keys["index"]))]
        keys["index"] = len(refine(rule_of(transform), earlier, "")) or None
    return Rule(**keys, many=many)  # type: ignore[arg-type]


def transform_cost(transform: RuleKeys) -> float:
    return sum(1.5 + len(str(value)) / 40 if key == "regex" else 0.3 for key, value in transform)


def fit_field(field: str, target: Target, view: View, examples: Sequence[Example]) -> list[Fit]:
    """The fits that get any example right, best first. `examples` has one record for each of the view's units."""
    wanted = [example.get(field) for example in examples]
    probes = spread([(n, values) for n, values in enumerate(wanted) if values], 5)
    tests = [(n, _holder_test(values, target)) for n, values in probes]

    def fits_among(locations: list[Location]) -> list[Fit]:
        held = [
            (sum(test(location.cells[n]) for n, test in tests if location.cells[n]), location) for location in locations
        ]
        held = [pair for pair in held if pair[0]]
        held.sort(key=lambda pair: (-pair[0], sum(map(len, pair[1].cells[probes[0][0]])), pair[1].locators[0].cost))
        fits = (_best_transform(field, target, location, view, wanted) for _, location in held[:_MAX_LOCATIONS])
        return [fit for fit in fits if fit]

    fits = fits_among(view.locations(many=target.many))
    if not target.many and any(", " in values[0] for _, values in probes) and view.rows is None:
        fits += [fit for fit in fits_among(view.locations(many=True)) if fit.rule.join]
    if isinstance(view, RowView) and not any(fit.accuracy > 0.9 for fit in fits):
        anywhere = [test for _, test in tests]
        known = _any_value_test(target)
        beside = view.locations_beside(lambda t: known(t) or any(test([t]) for test in anywhere), many=target.many)
        fits += fits_among(list(beside))
    ranked = sorted(fits, key=lambda fit: -fit.score)
    wholes = [fit for fit in ranked if not _cuts(fit)]
    while ranked and (not _is_faithful(ranked[0], view) or any(_is_cut_from(ranked[0], one) for one in wholes)):
        wholes = [fit for fit in wholes if fit is not ranked[0]]
        del ranked[0]
    return ranked


def _is_faithful(fit: Fit, view: View) -> bool:
    """Whether the rule, when it is run, reads what its location held. A label may stand elsewhere too."""
    if not fit.rule.label:
        return True
    expected = apply(fit.transform, fit.location, view.units, many=fit.rule.many)
    cells = (read_column(fit.rule, [unit.node], unit.page)[0] for unit in view.units)
    pairs = zip(cells, expected, strict=True)
    return 2 * sum(cell_values(cell) == cell_values(values) for cell, values in pairs if values) > sum(
        map(bool, expected)
    )


def _cuts(fit: Fit) -> bool:
    """Whether the value is picked out of a longer text. The next one may have another word, or an earlier date."""
    firsts = (texts[0] for texts in fit.location.cells if texts)
    return bool(fit.rule.regex) or (fit.rule.convert == "date" and not any(map(is_whole_date, firsts)))


def _is_cut_from(fit: Fit, whole: Fit) -> bool:
    """Whether the rule cuts out what an element inside holds whole."""
    outer, inner = fit.location.element, whole.location.element
    is_inside = outer is not None and inner is not None and outer in inner.iterancestors()
    return is_inside and whole.accuracy >= fit.accuracy and not whole.rule.lines and _cuts(fit)


def with_fallback(fits: Sequence[Fit]) -> tuple[Rule, float]:
    """The best rule, with a fallback if another is right where it finds nothing; and their accuracy together."""
    best = fits[0]
    judged = [n for n, mark in enumerate(best.marks) if mark is not None]
    gaps = [n for n in judged if best.blank[n] and not best.marks[n]]
    harmless = [n for n in judged if best.blank[n] and best.marks[n]]

    def gain(fit: Fit) -> float:
        return sum(fit.marks[n] or 0.0 for n in gaps) - sum(not fit.blank[n] for n in harmless)

    other = max(fits, key=lambda fit: gain(fit) - _COST_WEIGHT * fit.cost)
    if gaps and gain(other) >= max(0.9, 0.5 * len(gaps)):
        return best.rule.but(fallback=other.rule), best.accuracy + gain(other) / len(judged)
    return best.rule, best.accuracy


def link_tail(url: str) -> str:
    """The end of a URL, which a relative link to it must hold too."""
    return re.split(r"[/\\](?=.)", url.rstrip("/"))[-1] if url.count("/") < 4 else "/".join(url.split("/")[-2:])[-24:]


def _any_value_test(target: Target) -> Callable[[str], bool]:
    if target.is_date:
        return lambda text: find_date(text[:300]) is not None
    values = [link_tail(value) if target.is_link else value for value in dict.fromkeys(target.values)]
    return lambda text: len(text) < target.longest + _SURROUNDING and any(value in text for value in values)


def _holder_test(values: list[str], target: Target) -> Callable[[list[str]], float]:
    """A quick test of whether some texts may hold a cell's values: of a list, the share that they seem to hold."""
    limit = 2 * sum(map(len, values)) + _SURROUNDING
    needles = [squash(value).lower() for value in spread(values, 3)]
    if target.is_link:
        needles = [squash(re.split(r"[/\\](?=.)", value)[-1]).lower() for value in spread(values, 3)]
    elif not target.many and ", " in values[0]:
        needles.append(squash(values[0].partition(", ")[0]).lower())
    date = find_date(values[0]) if target.is_date else None
    digits = re.sub(r"\D", "", values[0].partition(".")[0]) if target.is_number else ""
    shortest = 1 if date or digits else min(map(len, needles))

    def test(texts: list[str]) -> float:
        if not shortest <= sum(map(len, texts)) <= limit:
            return False
        text = squash("".join(texts)).lower()
        if held := sum(needle in text for needle in needles):
            return held / len(needles) if target.many else 1.0
        if date:
            return f"{date[0].year % 100:02}" in text and find_date(" ".join(texts)) is not None
        if not digits or len(text) >= 60:
            return False
        return digits in re.sub(r"\W", "", text) or to_number(texts[0]) == to_number(values[0])

    return test


def _best_transform(
    field: str, target: Target, location: Location, view: View, wanted: Sequence[list[str] | None]
) -> Fit | None:
    answers = [None if values is None else [comparable(v, target) for v in values] for values in wanted]
    weights = [0.0 if values is None else 1.0 if values else _BLANK_WEIGHT for values in wanted]
    names = name_fit(field, (*location.names, location.element.tag if location.element is not None else ""))  # type: ignore[arg-type]
    base_cost = location.locator_for(field).cost - 1.5 * names.akin_exact - names.covered
    # What follows a heading ends at the first block, and the next page's list may come in several.
    base_cost += 1.5 * (target.many and location.source == "label")
    base_cost += 1.0 * (location.keys.get("ld") in _ABOUT_THE_PAGE)
    # Sites cut long words short in a meta tag, and a quotation mark that is not escaped ends them there.
    base_cost += 1.0 * (location.source == "meta" and any(" " in value for value in target.values[:5]))
    best = None
    for transform in dict.fromkeys(_transforms(target, location, wanted)):
        cells = apply(transform, location, view.units, many=target.many)
        marks = [
            None if answer is None else agreement([comparable(value, target) for value in values], answer)
            for values, answer in zip(cells, answers, strict=True)
        ]
        if not any(mark and answer for mark, answer in zip(marks, answers, strict=True)):
            continue
        accuracy = sum((mark or 0.0) * weight for mark, weight in zip(marks, weights, strict=True)) / sum(weights)
        cost = base_cost + transform_cost(transform) + _CUT_COST * any(key == "regex" for key, _ in transform)
        if best is None or accuracy - _COST_WEIGHT * cost > best.score:
            rule = make_rule(field, location, transform, many=target.many)
            best = Fit(location, transform, rule, marks, [not values for values in cells], accuracy, cost)
            if accuracy == 1 and not any(key == "regex" for key, _ in transform):
                break
    return best


def _transforms(target: Target, location: Location, wanted: Sequence[list[str] | None]) -> Iterator[RuleKeys]:
    yield from target.transforms(spread([text for texts in location.cells for text in texts[:8]], 10))
    if target.is_link or target.is_date:
        yield ()
    if target.is_date and target.date_format:
        yield (("convert", "date"), ("format", target.date_format), ("dayfirst", True))
    spans = [
        (text, start, start + len(value))
        for texts, values in zip(location.cells, wanted, strict=True)
        for text, value in zip(texts, (values or [])[:4], strict=False)
        if (start := text.find(value)) >= 0
    ]
    if spans:
        yield from around(spans)
        if len(spans) > 2:  # one example may be a mistake, or an exception
            yield from around(spans[: len(spans) // 2])
            yield from around(spans[len(spans) // 2 :])
    if not target.many:
        yield (("join", ", "),)
    for case in ("lower", "upper"):
        if all(value == getattr(value, case)() for value in target.values[:20]):
            yield (("convert", case),)
