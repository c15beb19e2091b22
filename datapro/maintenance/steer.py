"""Putting a user's own rules and examples into a repair. They go through the proof that any candidate does."""

import copy
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from datapro.maintenance.evidence import example_values
from datapro.maintenance.hints import ItemValue, SteeringRefused, completions, found_texts, rules_giving
from datapro.maintenance.prove import MOST_CHANGED, Proof, is_untold, prove, upheaval
from datapro.maintenance.rank.known_items import MOSTLY
from datapro.maintenance.result import FieldRepair, RepairResult
from datapro.maintenance.search import target_of
from datapro.pages.diagnosis import commonest, diagnose_page
from datapro.pages.page import Page
from datapro.patterns.kinds import NUMBER_KINDS, kind_of
from datapro.records import cell_text, cell_values
from datapro.sampling import spread
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.profile import Profile
from datapro.wording import counted, quoted, suggest
from datapro.wrappers.induction.examples import Examples
from datapro.wrappers.induction.transforms import Target
from datapro.wrappers.induction.views import forgetting
from datapro.wrappers.levels import Level
from datapro.wrappers.rules import Rule, RuleInvalid, parse_rule
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

_TRIAL_PAGES = 20  # on which the readings of one hint are compared; the best is then proved on all
_TRIED_VALUES = 200  # matched with the prototype; more would not move their share


@dataclass(frozen=True)
class Steering:
    """The user's rules by field, and the values that they have pointed out."""

    rules: Mapping[str, Rule] = field(default_factory=dict)
    values: Sequence[ItemValue] = ()

    @classmethod
    def of(cls, rules: Mapping[str, object], values: Sequence[ItemValue]) -> "Steering":
        """From rules in their written form. Whatever can be refused without the pages is refused here."""
        for one in values:
            if one.field in rules:
                raise SteeringRefused(f"{one.field!r} has both a rule and an example. Keep one.")
            if not cell_text(one.value):
                raise SteeringRefused(f"The example for {one.field!r} is blank. Give a value that the page shows.")
        return cls({name: _parsed(name, spec) for name, spec in rules.items()}, values)

    @classmethod
    def of_arguments(cls, rules: object, values: object) -> "Steering":
        """From the arguments of `repair`."""
        if not isinstance(rules, Mapping) or not isinstance(values, Mapping):
            raise SteeringRefused('rules= and values= each take a mapping by field, such as {"price": ...}.')
        shown = [
            ItemValue(name, " ".join(cell_values(value, as_written=True)[:1]), None if item is None else str(item))
            for name, given in values.items()
            for item, value in (given.items() if isinstance(given, Mapping) else [(None, given)])
        ]
        return cls.of(rules, shown)

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys([*self.rules, *(one.field for one in self.values)]))

    def at(self, level: Level, fields: Collection[str]) -> "Steering":
        """The part of it that is for one level's fields."""
        values = [one._replace(field=name) for name in fields for one in self.values if one.field == level.called(name)]
        return Steering(level.own(self.rules, fields), values)

    def checked(self, result: RepairResult) -> RepairResult:
        """A result of several levels, unless none of them could prove some rule."""
        for name in self.fields:
            if name not in result.fields:
                raise _unprovable(name, tuple(result.fields))
            if not result.fields[name].values:
                raise SteeringRefused(f"No rule for {name!r} can be proved yet. {result.fields[name].reasons[0]}")
        return result


def _unprovable(name: str, fields: tuple[str, ...]) -> SteeringRefused:
    return SteeringRefused(f"This repair has no field {name!r} to prove a rule for. {suggest(name, fields)}")


def _parsed(name: str, spec: object) -> Rule:
    try:
        return parse_rule(spec, owner="It")
    except RuleInvalid as error:
        raise RuleInvalid(f"The rule for {name!r} is invalid. {str(error).removeprefix('It: ')}") from error


def steer(
    result: RepairResult,
    steering: Steering,
    profile: Profile,
    pages: Sequence[Page],
    examples: Examples,
    wrapper: Wrapper | None,
) -> RepairResult:
    """The result with the user's rules in it. If one of them cannot be proved, none is taken."""
    provable = tuple(name for name in result.fields if name in profile.columns and profile.columns[name].values)
    for name in steering.fields:
        if name not in provable:
            raise _unprovable(name, provable)
    trial = _Trial(result, profile, _readable(result, pages))
    found = {name for name, one in result.fields.items() if one.status != "not found"}
    guesses = {name: rule for name, rule in result.proposed.rules.items() if name in found}
    rules = {name: rule for name, rule in guesses.items() if name not in steering.fields}
    rivals: dict[str, Rule | None] = {}
    with forgetting(trial.pages):
        # The key comes first, since the other fields are judged by the items that it makes known.
        for name in sorted(steering.fields, key=lambda name: name not in profile.whole.items.key):
            old = wrapper.templates[-1].rules.get(name) if wrapper else None
            target = target_of(profile.columns[name], examples, old)
            if name in steering.rules:
                readings = trial.readings_of_rule(name, steering.rules[name], target, old)
                rules[name], _ = trial.best(name, readings, rules)
            else:
                shown = [one for one in steering.values if one.field == name]
                readings = trial.readings_of_values(shown, target, old, guesses.get(name), rules)
                rules[name], rivals[name] = trial.best(name, readings, rules)
    proof, fields = trial.prove(rules, trial.pages), dict(result.fields)
    for name in steering.fields:
        if objection := trial.objection(name, proof) or trial.lost_rows(name, proof, guesses):
            raise SteeringRefused(_failure(name, rules[name], proof, objection, is_written=name in steering.rules))
        doubts = trial.doubts(name, rules[name], proof, rivals.get(name))
        column, was = profile.columns[name], fields[name]
        fields[name] = _proved(column, rules[name], proof, was, doubts, is_written=name in steering.rules)
    return replace(result, fields=fields, proposed=Template(result.proposed.rows, {**result.proposed.rules, **rules}))


def _readable(result: RepairResult, pages: Sequence[Page]) -> list[Page]:
    """The pages that the new rules would be run on."""
    diagnoses = [diagnose_page(copy.copy(page)) for page in pages]
    if diagnosis := commonest(diagnoses):
        raise SteeringRefused(f"No rule can be proved on these pages ({diagnosis.kind}). {diagnosis.reason}")
    usable = [page for page, diagnosis in zip(pages, diagnoses, strict=True) if diagnosis is None]
    return [page for page in usable if not any(t.extract(copy.copy(page)) for t in result.other_designs)] or usable


@dataclass(frozen=True)
class _Trial:
    result: RepairResult
    profile: Profile
    pages: Sequence[Page]

    def readings_of_rule(self, name: str, rule: Rule, target: Target, old: Rule | None) -> list[Rule]:
        rows = self.result.proposed.rows
        if rows is None and (rule.where or rule.column):
            raise RuleInvalid(f"The rule for {name!r} is invalid. It speaks of a row, and each page is one record.")
        for pages in (spread(self.pages, _TRIAL_PAGES), self.pages):
            if readings := completions(rule, target, old, rows, pages):
                return readings
        where, way_out = f"on {counted(len(self.pages), 'page')}", "Compare it with the page's source."
        if rows:
            where = f"in the rows ({rows.describe()}) of {counted(len(self.pages), 'page')}"
            if found_texts(rule, None, spread(self.pages, _TRIAL_PAGES)):
                way_out = "It does match on the whole page. Write it to start from the row."
        raise SteeringRefused(
            f"The rule for {name!r} matches nothing: {rule.describe()} finds no value {where}. {way_out}"
        )

    def readings_of_values(
        self,
        shown: Sequence[ItemValue],
        target: Target,
        old: Rule | None,
        guess: Rule | None,
        others: Mapping[str, Rule],
    ) -> list[Rule]:
        if readings := rules_giving(shown, target, old, guess, Template(self.result.proposed.rows, others), self.pages):
            return readings
        raise SteeringRefused(
            f"No one rule gives all the examples for {shown[0].field!r}. Check their values, or give a selector."
        )

    def prove(self, rules: Mapping[str, Rule], pages: Sequence[Page]) -> Proof:
        keyed = {name: rule.but(required=True) if name == self.result.key else rule for name, rule in rules.items()}
        # On copies, so that the parsed trees of a thousand pages are not all in memory at once.
        return prove(Template(self.result.proposed.rows, keyed), map(copy.copy, pages), self.profile)

    def best(self, name: str, readings: Sequence[Rule], others: Mapping[str, Rule]) -> tuple[Rule, Rule | None]:
        """The reading that passes and leaves most known items as they were; and one as good with other values."""
        pages = spread(self.pages, _TRIAL_PAGES)
        proofs = {rule: self.prove({**others, name: rule}, pages) for rule in readings}
        passed = [rule for rule in readings if not self.objection(name, proofs[rule])]
        if not passed:
            return next((rule for rule in readings if proofs[rule].values(name)), readings[0]), None
        merits = {
            rule: (proofs[rule].unchanged(name), not self._rewritten(name, proofs[rule]), rule.fallback is None)
            for rule in passed
        }
        best = max(passed, key=merits.__getitem__)
        if self._is_vouched_for(name, proofs[best]):
            return best, None
        equals = (rule for rule in passed if merits[rule] == merits[best])
        return best, next((rule for rule in equals if proofs[best].agreement(proofs[rule], name) < 1), None)

    def objection(self, name: str, proof: Proof) -> str | None:
        """What the proof has against a field's values."""
        if not (values := proof.values(name)):
            return "It gives no values."
        if faults := proof.faults(name):
            return faults[0].message
        if name in proof.disputes:
            return proof.disputes[name]
        if self._is_vouched_for(name, proof):
            return None
        kind, rewritten = self.profile.columns[name].kind, self._rewritten(name, proof)
        if rewritten and kind_of(Counter(spread(values, _TRIED_VALUES))) != kind:
            return rewritten
        is_moved = rewritten and kind == "url"  # a new platform gives every item a new address
        return None if is_moved or is_untold(self.profile, name) else upheaval(self.profile, proof, name, MOST_CHANGED)

    def doubts(self, name: str, rule: Rule, proof: Proof, rival: Rule | None) -> list[str]:
        """What keeps a rule that has passed from being sure."""
        is_guessing = self.result.fields[name].status == "unsure" and rule.fallback == self.result.proposed.rules[name]
        doubts = [
            rival and f"{rival.describe()} gives the example too. Add one of an item in which they differ.",
            is_guessing and "Where it finds nothing, an unsure rule is used. Add an example of such an item.",
        ]
        if not self._is_vouched_for(name, proof):
            doubts += [
                upheaval(self.profile, proof, name, 1 - MOSTLY),
                self._rewritten(name, proof),
                self._second(name, rule),
            ]
        return [doubt for doubt in doubts if isinstance(doubt, str)]

    def _rewritten(self, name: str, proof: Proof) -> str | None:
        if changes := proof.changes(name):
            return changes[0].message
        column, tried = self.profile.columns[name], spread(proof.values(name), _TRIED_VALUES)
        if 2 * sum(map(column.prototype.matches, tried)) < len(tried):  # on too few rows for the check to say so
            return f"Most of its values do not match the prototype; an old one is {quoted(column.values[0])}."
        return None

    def _second(self, name: str, rule: Rule) -> str | None:
        """Items on sale have two amounts where the others have one, and the first is often the old price."""
        if self.profile.columns[name].kind not in NUMBER_KINDS or rule.many or rule.join or rule.index is not None:
            return None
        every = Template(self.result.proposed.rows, {name: rule.but(many=True, fallback=None)})
        counts = [len(set(row[name])) for page in self.pages for row in every.extract(copy.copy(page))]
        several = sum(count > 1 for count in counts)
        if not several or 1 not in counts:
            return None
        return f"It finds several amounts in {several} of {counted(len(counts), 'row')}, and takes the first."

    def _is_vouched_for(self, name: str, proof: Proof) -> bool:
        return (proof.kept_share(name, self.profile.columns[name].kind) or 0.0) >= MOSTLY

    def lost_rows(self, name: str, proof: Proof, guesses: Mapping[str, Rule]) -> str | None:
        """A row without the key is dropped, so no blank would show that the key's rule misses it."""
        if name != self.result.key:
            return None
        before = self.prove(guesses, self.pages).rows
        return f"It leaves {proof.rows} of {counted(before, 'row')}." if proof.rows < MOSTLY * before else None


def _failure(name: str, rule: Rule, proof: Proof, objection: str, *, is_written: bool) -> str:
    gives = f" gives {', '.join(map(quoted, values[:3]))}" if (values := proof.values(name)) else ""
    what, way_out = ("rule", "Correct it") if is_written else ("example", "Check it or add one of another item")
    return (
        f"The {what} for {name!r} fails the proof: {rule.describe()}{gives}. {objection} {way_out}. If the site's "
        "values have changed so, put the rule in your wrapper or scraper, and accept its run as the new baseline."
    )


def _proved(
    column: FieldProfile, rule: Rule, proof: Proof, was: FieldRepair, doubts: list[str], *, is_written: bool
) -> FieldRepair:
    name = column.name
    origin = "The rule was given by hand." if is_written else "The rule comes from an example."
    reasons = [*doubts, origin, proof.extent(name)]
    reasons += [finding.message for finding in proof.changes(name) if finding.message not in doubts]
    values = example_values(proof.samples(column))
    if doubts:
        return FieldRepair("unsure", 0.5, tuple(reasons), was.old_rule, rule.describe(), values)
    return FieldRepair("repaired", 1.0, tuple(reasons), was.old_rule, rule.describe(), values)
