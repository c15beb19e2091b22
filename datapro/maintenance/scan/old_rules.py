"""Where each field used to be: what the old pages and the old wrapper say about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from datapro.maintenance.scan.context import Surroundings, outer_names
from datapro.maintenance.scan.similarity import SEVERAL
from datapro.pages.text import Element
from datapro.wrappers.cleaning import CLEANING_KEYS
from datapro.wrappers.induction.examples import Examples
from datapro.wrappers.induction.fit import Fit
from datapro.wrappers.induction.induce import LEAST_ACCURACY, induce_template
from datapro.wrappers.induction.page_index import RuleKeys
from datapro.wrappers.induction.selectors import words_of
from datapro.wrappers.induction.struck import is_struck, names_struck
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template

_HELD = 0.75  # a location counts as the field's old one with this share of the best location's accuracy,
_HELD_GAP = 0.1  # if it is also within this of that accuracy
_MAX_HELD = 25  # old locations remembered for a field, the best ones
_MAX_TEXTS = 20  # remembered of each location in each unit
_EFFORT = 2  # kinds of row tried on the old pages; fewer than `induce` tries, to save time


@dataclass
class OldRule:
    """The locations that held one field's values, and those that only seemed to."""

    rule: Rule | None = None  # the user's own
    rows: Rule | None = None
    was_struck: bool = False  # the field is the struck-out value, such as the price before a sale
    was_undercut: bool = False  # a lower amount followed it on some items, and so is no sign of a sale
    was_in_teaser: bool = False  # it stood in one of several cards, such as the offers for an item
    locators: dict[RuleKeys, float] = field(default_factory=dict)  # with the cost of each
    best_locators: frozenset[RuleKeys] = frozenset()  # those of the location that a rule would read
    other_texts: frozenset[str] = frozenset()  # every text on the old pages, the field's own values too
    other_locators: frozenset[RuleKeys] = frozenset()  # on the old pages, and holding something else
    transforms: list[RuleKeys] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    tags: set[str] = field(default_factory=set)
    names: set[frozenset[str]] = field(default_factory=set)
    near_names: set[frozenset[str]] = field(default_factory=set)
    words_before: set[frozenset[str]] = field(default_factory=set)
    sides: set[object] = field(default_factory=set)  # above, below or inside the row

    @property
    def is_known(self) -> bool:
        return bool(self.locators)


@dataclass(frozen=True)
class OldRules:
    """The old design. `has_rows` is None when nothing tells whether a page held one record or a list."""

    template: Template | None
    fields: Mapping[str, OldRule]
    has_rows: bool | None
    is_given: bool  # the template is the user's own, and not induced from the old pages
    added: frozenset[str]  # fields that the scraper fills in itself


def read_old_rules(examples: Examples, template: Template | None) -> OldRules:
    fields: dict[str, OldRule] = {}
    has_rows = None if template is None else template.rows is not None
    is_given = template is not None
    if examples.pages:
        induced = induce_template(examples, effort=_EFFORT)
        if template is None:
            template = induced.template
            has_rows = any(len(records) > 1 for records in examples.records) or template.rows is not None
        around = Surroundings.of({unit.page for unit in induced.view.units})
        present = {
            many: frozenset(
                locator.keys for location in induced.view.locations(many=many) for locator in location.locators
            )
            for many in {target.many for target in examples.targets.values()}
        }
        locations = [location for many in present for location in induced.view.locations(many=many)]
        texts = frozenset(text for location in locations for texts in location.cells for text in texts[:_MAX_TEXTS])
        for name, fits in induced.fits.items():
            fields[name] = _from_fits(fits, present[examples.targets[name].many], around)
            fields[name].other_texts = texts
    for name, rule in (template.rules if template else {}).items():
        if is_given:
            _add_rule(fields.setdefault(name, OldRule()), rule, template.rows if template else None)
    ruled = template.rules if template else {}
    added = frozenset(name for name in examples.targets if name not in ruled and _is_stamp(name, examples))
    return OldRules(template, fields, has_rows, is_given, added if len(added) < len(examples.targets) else frozenset())


def _is_stamp(name: str, examples: Examples) -> bool:
    """Whether a field that no rule reads is a time or a constant that is on no old page."""
    target = examples.targets[name]
    is_constant = len(set(target.values)) == 1 and len(target.values) >= SEVERAL
    is_time = target.is_date and all(":" in value for value in target.values[:5])
    return (is_constant or is_time) and not examples.shows(name)


def _from_fits(fits: list[Fit], present: frozenset[RuleKeys], around: Mapping[Element, Surroundings]) -> OldRule:
    old = OldRule()
    best = max((fit.accuracy for fit in fits), default=0.0)
    held = [
        fit for fit in fits if fit.accuracy >= max(_HELD * best, LEAST_ACCURACY) and fit.accuracy >= best - _HELD_GAP
    ]
    # If some location held just the value, ignore those that need a regex to extract it.
    plain = [fit for fit in held if not any(key == "regex" for key, _ in fit.transform)]
    for fit in (plain or held)[:_MAX_HELD]:
        location = fit.location
        old.locators.update((locator.keys, locator.cost) for locator in location.locators)
        old.sources.add(location.source)
        old.sides.add(location.keys.get("where"))
        old.names.update(map(words_of, location.names))
        old.near_names.update(map(words_of, location.outer_names))
        if fit.transform not in old.transforms:
            old.transforms.append(fit.transform)
        if location.element is not None:
            old.was_struck |= fit is held[0] and (location.struck.share == 1 or is_struck(location.element))
            surroundings = around[location.element.getroottree().getroot()]
            old.was_undercut |= fit is held[0] and location.struck.is_guess and 0 < location.struck.share < 1
            old.was_in_teaser |= fit is held[0] and surroundings.is_in_teaser(location.element)
            old.tags.add(str(location.element.tag))
            old.near_names.update(map(words_of, outer_names(location.element)[0]))
            if location.source in ("text", "label"):
                old.words_before.add(words_of(surroundings.words_before(location.element)))
    if held:
        old.best_locators = frozenset(locator.keys for locator in held[0].location.locators)
        old.other_locators = present - {locator.keys for fit in held for locator in fit.location.locators}
    return old


def source_of(rule: Rule) -> str:
    return "ld" if rule.ld else "json" if rule.json else "attribute" if rule.attr else "text"


def rule_keys(rule: Rule) -> RuleKeys:
    """A whole rule as the keys of a locator."""
    return tuple((key, getattr(rule, key)) for key in rule.to_dict() if key not in ("many", "required"))


def _add_rule(old: OldRule, rule: Rule, rows: Rule | None) -> None:
    old.rule, old.rows = rule, rows
    known = old.is_known
    old.locators[rule_keys(rule)] = 1.0
    old.best_locators |= {rule_keys(rule)}
    if known:
        return
    old.was_struck = names_struck(rule.css or rule.xpath or "")
    said = rule.to_dict()
    transform = tuple((key, said.pop(key)) for key in CLEANING_KEYS if key in said)
    old.locators[tuple((k, v) for k, v in said.items() if k not in ("many", "required", "fallback"))] = 1.0
    old.transforms.append(transform)
    old.sources.add(source_of(rule))
    old.sides.add(rule.where)
    last_step = (rule.css or rule.xpath or "").replace(">", " ").replace("/", " ").split()[-1:]
    for name in (rule.json, rule.label, rule.column, *(step.partition(".")[2] or step for step in last_step)):
        if isinstance(name, str):
            old.names.add(words_of(name))
