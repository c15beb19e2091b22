"""A wrapper from example records and the pages that hold them."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from datapro.pages.page import Page
from datapro.pages.text import Element, squash
from datapro.sampling import spread
from datapro.wording import counted, listed, quoted
from datapro.wrappers.extract import is_blank
from datapro.wrappers.induction.examples import (
    Example,
    Examples,
    ExamplesUnusable,
    comparable,
    example_pairs,
    read_examples,
)
from datapro.wrappers.induction.fit import Fit, fit_field, link_tail, with_fallback
from datapro.wrappers.induction.locations import Unit
from datapro.wrappers.induction.nested import Pairs, nested_examples, nested_fields
from datapro.wrappers.induction.page_index import PageIndex
from datapro.wrappers.induction.shortening import Shortener
from datapro.wrappers.induction.views import PageView, RowSet, RowView, View, forgetting
from datapro.wrappers.levels import TOP, Level
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

_MAX_PAGES = 8  # learned from; more only repeat what these show
_MAX_RECORDS = 24
LEAST_ACCURACY = 0.4  # a rule right on fewer of the examples than this matched them by chance
_WHOLE_PAGES = 8  # with this many examples on a page, rows that they leave out count a little against a rule


@dataclass(frozen=True)
class Induced:
    """A template, and the evidence from which it was chosen."""

    template: Template
    view: View
    fits: dict[str, list[Fit]]
    accuracy: float


def induce(examples: Iterable[tuple[Page, Any]]) -> Wrapper:
    """Learn a wrapper from pages and some of the records on each.

    The records may cover only some rows of a page, and a few may hold a mistake. Pages of a second design get
    fallback rules. A list of objects gets nested rows. A field whose values are on no page is an error. One whose
    values are there, but out of any rule's reach, is left out with a warning. Another warning names the example values
    that a rule does not give.
    """
    wrapper, doubts = induce_levels(example_pairs(examples))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return wrapper


def induce_levels(pairs: Pairs, *, as_rows: bool = False, lenient: bool = False) -> tuple[Wrapper, list[str]]:
    """The wrapper, and what it does not give. With `lenient` nothing is an error, and it may have no fields."""
    nested = nested_fields(record for _, records in pairs for record in records)
    plain = [(page, [{n: c for n, c in one.items() if n not in nested} for one in some]) for page, some in pairs]
    known = read_examples(plain)
    if not (known.pages or nested or lenient):
        raise ExamplesUnusable("There are no example values. Give at least one page with one record that it holds.")
    top = _induce_designs(known, as_rows=as_rows, is_one=lenient) if known.pages else Wrapper.of_templates()
    levels, doubts = {TOP: top.templates}, [] if lenient else list(_doubts(top, known))
    for name in nested:
        level = Level(nested=name)
        inner = read_examples(nested_examples(top, pairs, level))
        wrapper = _induce_designs(inner, as_rows=True) if inner.pages else Wrapper.of_templates()
        levels[level] = wrapper.templates
        doubts += [] if lenient else [f"{level.describe()}: {doubt}" for doubt in _doubts(wrapper, inner)]
    return Wrapper.of_levels(levels), doubts


def _induce_designs(known: Examples, *, as_rows: bool, is_one: bool = False) -> Wrapper:
    """Where values may be on no page, those that are missing do not show a second design."""
    with forgetting(known.pages):
        templates = [induce_template(known, as_rows=as_rows).template]
        unread = [n for n, page in enumerate(known.pages) if not _reads(templates[0], page, known.records[n], known)]
        if 0 < len(unread) < len(known.pages) and not is_one:
            templates = _combined(templates[0], induce_template(known.only(unread), as_rows=as_rows).template)
    return Wrapper.of_templates(*map(Shortener(known.pages).template, templates))


def _doubts(wrapper: Wrapper, known: Examples) -> Iterator[str]:
    lost = [name for name in known.targets if name not in wrapper.fields]
    if absent := [name for name in lost if not known.shows(name)]:
        raise ExamplesUnusable(
            f"The example values of {_with_examples(absent, known)} are on none of their pages. "
            "Copy them as the page shows them, give the pages that they came from, or leave the field out."
        )
    if lost:
        message = f"No rule gives the example values of {_with_examples(lost, known)}. Write one by hand."
        if not wrapper.fields:
            raise ExamplesUnusable(message)
        yield f"{message} The wrapper has the other fields."
    yield from _examples_not_given(wrapper, known)


def _examples_not_given(wrapper: Wrapper, known: Examples) -> Iterator[str]:
    """A sentence for each field whose rule misses some of its example values."""
    extracted = [wrapper.extract(page) for page in known.pages]
    for name in wrapper.fields:
        target, wanted, missed = known.targets[name], 0, []
        for records, examples in zip(extracted, known.records, strict=True):
            got = {comparable(value, target) for record in records for value in _listed(record.get(name))}
            values = [value for example in examples for value in example.get(name, [])]
            wanted += len(values)
            missed += [value for value in values if comparable(value, target) not in got]
        if missed:
            yield (
                f"The rule for {name!r} does not give {len(missed):,} of its {counted(wanted, 'example value')}: "
                f"{listed(quoted(value) for value in missed)}. Correct the examples, or edit the rule."
            )


def _with_examples(names: list[str], known: Examples) -> str:
    return "; ".join(f"{name!r} (such as {known.targets[name].values[0][:60]!r})" for name in names[:5])


def induce_template(examples: Examples, *, effort: int = 5, as_rows: bool = False) -> Induced:
    """The template that reproduces most of the examples. `effort` is how many kinds of row are tried.

    `as_rows` says that the pages are lists, even if each has one example.
    """
    known = examples.only(spread(range(len(examples.pages)), _MAX_PAGES))
    whole = PageView.of(known.pages)
    # What holds all the rows of a page also gives the first of them.
    if as_rows and (rows := _best_rows(whole, known, effort, fewest=len(known.pages) + 1)):
        return rows
    if as_rows or any(len(records) > 1 for records in known.records):
        return _best_rows(whole, known, effort) or Induced(Template(None, {}), whole, {}, 0.0)
    single = _fit_view(whole, [records[0] for records in known.records], known)
    # One record may also be the first row of a list. Then its selectors match several elements, or need a position.
    firsts = [fits[0].location for fits in single.fits.values() if fits]
    repeated = [
        location for location in firsts if location.matches > 1 or "nth-of-type" in str(location.locators[0].keys)
    ]
    if len(known.targets) > 1 and 2 * len(repeated) > len(firsts):
        rows = _best_rows(whole, known, effort)
        if rows and rows.accuracy >= single.accuracy and not any(rule.where for rule in rows.template.rules.values()):
            records = rows.template.extract(known.pages[0])
            if sum(not any(map(is_blank, record.values())) for record in records) > 1:
                return rows
    return single


def _fit_view(view: View, examples: list[Example], known: Examples) -> Induced:
    fits = {name: fit_field(name, target, view, examples) for name, target in known.targets.items()}
    chosen = {name: with_fallback(found) for name, found in fits.items() if found}
    rules = {name: rule for name, (rule, accuracy) in chosen.items() if accuracy >= LEAST_ACCURACY}
    accuracy = sum(chosen[name][1] for name in rules) / len(fits)
    return Induced(Template(view.rows.rule if view.rows else None, rules), view, fits, accuracy)


def _best_rows(whole: PageView, known: Examples, effort: int, fewest: int = 2) -> Induced | None:
    pairs = zip(known.pages, known.records, strict=True)
    sample = spread([(page, record) for page, records in pairs for record in records], _MAX_RECORDS)
    best, best_score = None, 0.0
    for matched, row_sets in _matching_rows(whole, sample, known, fewest)[:effort]:
        coverage = len(matched) / len(sample)
        if coverage < best_score:
            continue
        view = RowView(whole, row_sets[0], [unit for _, unit in matched])
        fitted = _fit_view(view, [sample[n][1] for n, _ in matched], known)
        beside = any(rule.where for rule in fitted.template.rules.values())
        if not fitted.template.rules or coverage * fitted.accuracy < best_score:
            continue
        for rows in row_sets[: 2 if beside else 4]:
            template, excess = _with_required(Template(rows.rule, fitted.template.rules), known)
            costs = [fitted.fits[name][0].cost for name in template.rules]
            score = coverage * fitted.accuracy - 0.2 * excess - 0.01 * (rows.cost + sum(costs) / len(costs)) - 0.05
            if score > best_score:
                best, best_score = Induced(template, view, fitted.fits, coverage * fitted.accuracy), score
            if not excess:
                break
        if best and best.accuracy > 0.97 and best_score > 0.88:
            break
    return best


def _matching_rows(
    whole: PageView, sample: list[tuple[Page, Example]], known: Examples, fewest: int
) -> list[tuple[list[tuple[int, Unit]], list[RowSet]]]:
    """Ways to give each example a row of its own, best first, each with the row sets that have those rows."""
    needles = [
        [
            squash(link_tail(values[0]) if known.targets[name].is_link else values[0])[:80]
            for name, values in record.items()
            if values
        ]
        for _, record in sample
    ]
    holds: defaultdict[Element, Counter[int]] = defaultdict(Counter)
    for n, (page, _) in enumerate(sample):
        for needle in needles[n]:
            for element in _holders(page, needle):
                holds[element][n] += 1
    found: dict[tuple[tuple[int, int], ...], tuple[float, list[tuple[int, Unit]], list[RowSet]]] = {}
    for rows in whole.row_sets(fewest=fewest):
        offers = []
        for order, unit in enumerate(rows.units):
            if not rows.is_json:
                offers += [(-count, n, order) for n, count in holds.get(unit.node, {}).items()]
                continue
            text = squash(whole.summary(unit)[0])
            counts = ((n, sum(needle in text for needle in needles[n])) for n in range(len(sample)))
            offers += [(-count, n, order) for n, count in counts if count and sample[n][0] is unit.page]
        taken: dict[int, int] = {}
        strength = 0
        for count, n, order in sorted(offers):
            if n not in taken and order not in taken.values():
                taken[n] = order
                strength -= count
        if taken and not _nested(rows, taken.values()):
            matched = [(n, rows.units[order]) for n, order in sorted(taken.items(), key=lambda pair: pair[1])]
            key = tuple((n, id(unit.node)) for n, unit in matched)
            found.setdefault(key, (strength + len(taken), matched, []))[2].append(rows)
    count = sum(map(len, known.records))
    complete = count >= _WHOLE_PAGES * len(known.pages)

    def drawback(rows: RowSet) -> float:
        return rows.cost + complete * 10 * abs(len(rows.units) - count) / max(len(rows.units), count)

    ranked = [(strength, matched, sorted(sets, key=drawback)) for strength, matched, sets in found.values()]
    ranked.sort(key=lambda entry: (-entry[0], drawback(entry[2][0])))
    return [(matched, sets) for _, matched, sets in ranked]


def _nested(rows: RowSet, orders: Iterable[int]) -> bool:
    """Whether most of these rows stand inside one another, as the cells of a layout table do."""
    if rows.is_json:
        return False
    nodes = {rows.units[order].node for order in orders}
    return 2 * sum(not nodes.isdisjoint(node.iterancestors()) for node in nodes) > len(nodes)


def _holders(page: Page, needle: str) -> set[Element]:
    """The elements whose text contains `needle`, or failing that, whose links or titles do."""
    page_index = PageIndex.of(page)
    found: set[Element] = set()
    stack = [element for element, text in page_index.parts if needle in text]
    while stack:
        found.add(element := stack.pop())
        stack += [
            child for child in element if not page_index.is_too_long(child) and needle in page_index.squashed(child)
        ]
    if not found:
        for element, text in page_index.attributes:
            if needle in text:
                found.update((element, *element.iterancestors()))
    return found


def _with_required(template: Template, known: Examples) -> tuple[Template, float]:
    """The template, with a field made required if that drops junk rows; and the share of junk rows left."""
    records = [record for page in known.pages for record in template.extract(page)]
    examples = [record for records in known.records for record in records]
    always = [name for name in template.rules if all(example.get(name) for example in examples)]
    complete = len(examples) >= _WHOLE_PAGES * len(known.pages)

    def strays(kept: list[dict[str, Any]]) -> float:
        if complete and 2 * len(examples) > len(kept):
            return abs(len(kept) - len(examples)) / max(len(kept), len(examples))
        thin = sum(2 * sum(is_blank(record[name]) for name in always) > len(always) for record in kept)
        lost = sum(not any(is_blank(record[name]) for name in always) for record in records) - len(kept) + thin
        return (thin + max(0, lost)) / max(1, len(kept)) + 0.3 * complete * (1 - len(examples) / max(1, len(kept)))

    best, fewest = template, strays(records)
    for name in always:
        kept = [record for record in records if not is_blank(record[name])]
        dropped = [record for record in records if is_blank(record[name])]
        # A row that has everything else has a gap, and stays.
        gaps = sum(sum(map(is_blank, record.values())) == 1 for record in dropped) if not complete else 0
        if dropped and not gaps and (left := strays(kept)) < fewest:
            rules = dict(template.rules) | {name: template.rules[name].but(required=True)}
            best, fewest = Template(template.rows, rules), left
    return best, fewest


def _reads(template: Template, page: Page, examples: list[Example], known: Examples) -> bool:
    """Whether the template finds at least half of a page's example values."""
    records = template.extract(page)
    hits = []
    for name, target in known.targets.items():
        got = {comparable(value, target) for record in records for value in _listed(record.get(name))}
        hits += [comparable(value, target) in got for example in examples[:20] for value in example.get(name, [])[:1]]
    return 2 * sum(hits) >= len(hits)


def _listed(cell: Any) -> Iterator[Any]:
    yield from cell if isinstance(cell, list) else () if cell is None else (cell,)


def _combined(first: Template, second: Template) -> list[Template]:
    if first.rows or second.rows:
        return [first, second]
    rules = dict(second.rules) | {name: chain(rule, second.rules.get(name)) for name, rule in first.rules.items()}
    return [Template(None, rules)]


def chain(rule: Rule, last: Rule | None) -> Rule:
    """The rule, with another as its last fallback."""
    if last is None or rule.but(fallback=None) == last.but(fallback=None):
        return rule
    return rule.but(fallback=chain(rule.fallback, last) if rule.fallback else last)
