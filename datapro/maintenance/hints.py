"""What a user says of a field, a selector or one item's value, and the rules that it may stand for."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any, NamedTuple

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.pages.text import squash, text_of
from datapro.patterns.types.links import is_link
from datapro.records import cell_text, cell_values
from datapro.sampling import spread
from datapro.wording import quoted
from datapro.wrappers.cleaning import CLEANING_KEYS
from datapro.wrappers.extract import find_rows, read_column
from datapro.wrappers.induction.fit import fit_field, link_tail
from datapro.wrappers.induction.induce import chain
from datapro.wrappers.induction.locations import Unit
from datapro.wrappers.induction.transforms import Target
from datapro.wrappers.induction.views import PageView, RowSet, RowView, View
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template

_TEXTS = 12  # from which conversions are proposed; enough to show a decimal comma, or that the day comes first
# Each rule that comes of an example is proved, so these bound the time that it takes.
_HOLDERS = 4  # rows that hold a value whose item is not named
_PLACES = 6  # in each, the best that give the value
_CHAINED = 3  # of those, tried as each other's fallbacks
_OTHER_ROWS = 30  # seen beside the example's own, so that its selector is not tied to one item
_OTHER_PAGES = 4


class SteeringRefused(DataProError):
    """A user's rule or example cannot be used."""


class ItemValue(NamedTuple):
    """A field's value in one item. The item is named by another of its values, or by its page's URL."""

    field: str
    value: str
    item: str | None = None

    def __str__(self) -> str:
        return quoted(self.value) + (f" of {quoted(self.item)}" if self.item else "")


def found_texts(rule: Rule, rows: Rule | None, pages: Sequence[Page]) -> list[str]:
    """All that a rule finds, before it is cut or converted."""
    cleaning = {key: getattr(Rule(), key) for key in CLEANING_KEYS}
    plain = rule.but(**cleaning, many=True, join=None, index=None)
    cells = (cell for page in pages for cell in read_column(plain, find_rows(rows, page), page))
    return [text for cell in cells for text in cell_values(cell, as_written=True)]


def completions(rule: Rule, target: Target, old: Rule | None, rows: Rule | None, pages: Sequence[Page]) -> list[Rule]:
    """A rule with what it may lack to give the field: an attribute, a cut or a conversion. The likeliest is first.

    One that already cuts or converts is taken as it is. There are none if it finds nothing.
    """
    if rule.calls or rule.fallback:
        return [rule] if found_texts(rule, rows, pages) else []
    if target.many and rule.join is None and rule.index is None:
        rule = rule.but(many=True)
    found = []
    for place in _with_attributes(rule, target):
        if texts := spread(found_texts(place, rows, pages), _TEXTS):
            cleanings = [dict(keys) for keys in target.transforms(texts, dayfirst=bool(old and old.dayfirst))]
            if target.is_link and not place.attr and not any(map(is_link, texts)):
                cleanings = []  # any words would pass for a relative address
            if target.is_number:
                cleanings.sort(key=lambda keys: "convert" not in keys)
            if old and old.convert in ("lower", "upper"):
                cleanings.insert(0, {"convert": old.convert})
            found += [place.but(**keys) for keys in (*cleanings, {}) if "join" not in keys or place.index is None]
    return list(dict.fromkeys(found))


def _with_attributes(rule: Rule, target: Target) -> list[Rule]:
    if rule.attr or rule.json or rule.ld or (rule.xpath and "@" in rule.xpath.rpartition("/")[2].partition("[")[0]):
        return [rule]
    if target.is_link:
        return [*(rule.but(attr=name) for name in ("href", "src", "content")), rule]
    return [rule, *(rule.but(attr=name) for name in ("content", "datetime"))]


def rules_giving(
    shown: Sequence[ItemValue],
    target: Target,
    old: Rule | None,
    guess: Rule | None,
    template: Template,
    pages: Sequence[Page],
) -> list[Rule]:
    """The rules that give all of one field's examples, the likeliest first.

    `template` has the other fields, which name the items. `guess`, the repair's own rule, may become a fallback.
    """
    holders = [_holders(one, template, pages) for one in shown]
    own = [unit for units in holders for unit in units]
    near = list(dict.fromkeys([*(unit.page for unit in own), *spread(pages, _OTHER_PAGES)]))
    view = _view(template.rows, near, own)
    places: list[list[Rule]] = []
    answers: list[set[tuple[int, str]]] = []  # for each example, what a rule may give in which of its rows
    for one, units in zip(shown, holders, strict=True):
        found = [
            (n, rule)
            for n, unit in enumerate(units)
            for place in _places(one, unit, view, many=target.many)
            for rule in _converted(place, target, old, template.rows, near)
            if _cell(rule, unit)
        ]
        if not found:
            raise SteeringRefused(
                f"The example for {one.field!r} matches nothing: no rule reads {one} there. "
                "Copy the whole value as the page shows it, or give a selector."
            )
        places.append(list(dict.fromkeys(rule for _, rule in found)))
        answers.append({(n, _cell(rule, units[n])) for n, rule in found})
    leading = [rules[:_CHAINED] for rules in places]
    pairs = [pair for first, second in permutations(leading, 2) for pair in product(first, second)]
    pairs += [(rule, guess) for rules in leading for rule in rules if guess]
    return [
        rule
        for rule in dict.fromkeys([*(rule for rules in places for rule in rules), *(chain(*pair) for pair in pairs)])
        if all(
            any((n, _cell(rule, unit)) in right for n, unit in enumerate(units))
            for units, right in zip(holders, answers, strict=True)
        )
    ]


def _holders(shown: ItemValue, template: Template, pages: Sequence[Page]) -> list[Unit]:
    """The rows that the example may be of."""
    units: list[Unit] = []
    for page in pages:
        rows = find_rows(template.rows, page)
        if shown.item is None:
            units += [Unit(page, row) for row in rows if _holds(Unit(page, row), shown.value, template)]
        else:
            columns = [read_column(rule, rows, page) for rule in template.rules.values()]
            named = [[page.url or "", *(cell_text(column[n]) for column in columns)] for n in range(len(rows))]
            units += [Unit(page, row) for row, names in zip(rows, named, strict=True) if cell_text(shown.item) in names]
        if len(units) >= _HOLDERS:
            break
    if units:
        return units[:_HOLDERS]
    start = f"The example for {shown.field!r} matches nothing"
    if shown.item is not None:
        raise SteeringRefused(
            f"{start}: no item is known as {quoted(shown.item)}. Name it by the whole value of another field, "
            "or by its page's URL."
        )
    where = f"none of the rows ({template.rows.describe()})" if template.rows else "none of the pages"
    raise SteeringRefused(f"{start}: {shown} is in {where}. Copy it as the page shows it.")


def _holds(unit: Unit, value: str, template: Template) -> bool:
    if template.rows is None:
        texts = [text_of(unit.page.root), unit.page.text]
    else:
        text, others = PageView.of([unit.page]).summary(unit)
        texts = [text, *others]
    needle = squash(link_tail(value) if "://" in value else value)
    return any(needle in squash(text) for text in texts)


def _view(rows: Rule | None, pages: Sequence[Page], own: Sequence[Unit]) -> View:
    whole = PageView.of(pages)
    if rows is None:
        return whole
    units = [Unit(page, row) for page in pages for row in find_rows(rows, page)]
    others = {id(unit.node) for unit in spread(units, _OTHER_ROWS)}
    seen = [unit for unit in units if id(unit.node) in others or unit in own]
    return RowView(whole, RowSet(tuple(rows.to_dict().items()), 0.0, units), seen)


def _places(shown: ItemValue, unit: Unit, view: View, *, many: bool) -> list[Rule]:
    examples = [{shown.field: [shown.value]} if other == unit else {} for other in view.units]
    fits = fit_field(shown.field, Target([shown.value], many=many), view, examples)
    # A whole text is a better sign of the place than a part that was cut from a longer one.
    return [fit.rule for fit in [fit for fit in fits if not fit.rule.regex] or fits][:_PLACES]


def _converted(
    place: Rule, target: Target, old: Rule | None, rows: Rule | None, pages: Sequence[Page]
) -> Iterator[Rule]:
    """The example may be written as on the page, and the field in another way."""
    bare = place.but(convert=None, format=None, decimal=None, dayfirst=False)
    cut: dict[str, Any] = {key: value for key in ("split", "regex") if (value := getattr(place, key))}
    for rule in completions(bare.but(split=None, regex=None), target, old, rows, pages)[:1]:
        if rule.attr == place.attr:
            yield rule.but(**cut)
    if not (target.is_number or target.is_url):  # whose spelling on the page would pass the proof as a text
        yield place


def _cell(rule: Rule, unit: Unit) -> str:
    return " ".join(cell_values(read_column(rule, [unit.node], unit.page)[0]))
