"""From a ranking to a result: which rules are kept, which are new and proved, and which are only guesses."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from datapro.maintenance.align import key_field
from datapro.maintenance.evidence import Presenter, evidence_of, example_values, is_corroborated
from datapro.maintenance.prove import MOST_CHANGED, Proof, prove, upheaval
from datapro.maintenance.rank.confidence import confidences, mistakable_for, rival_share, twins
from datapro.maintenance.rank.known_items import MOSTLY
from datapro.maintenance.rank.model import Weights
from datapro.maintenance.rank.rank import MAJORITY, RUNNERS_UP, SAME, Answer, Ranking
from datapro.maintenance.result import SAFE, FieldRepair, RepairResult
from datapro.maintenance.scan.row_sets import has_adverts
from datapro.maintenance.scan.similarity import SOUND
from datapro.pages import diagnosis as kinds
from datapro.pages.diagnosis import Diagnosis, says_nothing_to_list
from datapro.pages.page import Page
from datapro.patterns.kinds import NUMBER_KINDS, is_amount
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.profile import Profile
from datapro.wrappers.extract import find_rows
from datapro.wrappers.template import Template

# On the development sites, stricter thresholds than these remove hardly any more errors, and many right fields.
SURE = 0.92  # confidence from which a new rule is applied unattended
SURE_OF_OLD = 0.75  # and from which an old rule that leads again is kept, or one just like it is applied
_PLAUSIBLE = 0.05  # below this share a guess is not worth a look
_FOUND = 0.3  # a field with less confidence counts as missing when the kind of page is judged
_LIKELY = 0.6  # and one with this much as a sign of the right kind of page
_FEW = 1 / 3  # of the fields; with more missing, a heading under the old name may be that of any page
_CLEAR = 6  # an answer with this many times the share of its rival has a clear lead
_SOME_EXAMPLES = 0.3  # `field_examples` above this means four old values or more
_ALIKE = 0.5  # with those and this likeness to them, one field can vouch for the kind of page
_MAX_EMPTIER = 0.5  # a user's rule is broken when its share of filled rows has fallen by more than this
_OUTDONE = 0.3  # a rival this far ahead in name or in values seen before can replace a user's rule


@dataclass(frozen=True)
class Case:
    """The inputs of one repair."""

    profile: Profile
    pages: Sequence[Page]
    old: Template | None
    old_is_given: bool  # the user's own wrapper, and not one induced from the old pages
    wanted: Container[str]  # the other fields only help to find these


class Conclusion(NamedTuple):
    """A result, the leading rules that were proved for it, and their proof."""

    result: RepairResult
    template: Template
    proof: Proof


def decide(case: Case, ranking: Ranking, weights: Weights) -> Conclusion:
    rows = ranking.layout.rows
    sure = {name: confidences(ranking, name, weights) for name in ranking.answers}
    leads = {name: ranked[0] for name, ranked in ranking.answers.items() if ranked and ranked[0].share >= _PLAUSIBLE}
    key = key_field({name: lead.best for name, lead in leads.items() if sure[name][0] >= _FOUND}) if rows else None
    rules = {name: lead.best.rule for name, lead in leads.items()}
    keyed = Template(rows, rules | ({key: rules[key].but(required=True)} if key else {}))
    new = _prove_apart(keyed, [name for name in rules if sure[name][0] < _LIKELY and name != key], case)
    old = prove(case.old, case.pages, case.profile) if case.old else Proof([], {})
    presenter = Presenter(case.pages)
    candidates = {}
    for name, ranked in ranking.answers.items():
        offered = list(zip(ranked, sure[name], strict=True))
        offered[1:1] = [(twin, 0.0) for twin in twins(ranking, name)]  # so that a swap can be undone
        candidates[name] = tuple(presenter.candidate(n, *pair) for n, pair in enumerate(offered[:RUNNERS_UP], 1))
    # An old rule can only stay if the rule for the rows is unchanged.
    usable = case.old.rules if case.old and case.old.rows == rows else {}
    fields, is_whole = {}, sum(max(found[:1], default=0.0) < _FOUND for found in sure.values()) <= _FEW * len(sure)
    for name, ranked in ranking.answers.items():
        confidence, agreement = sure[name][0] if ranked else 0.0, old.agreement(new, name)
        if name in usable and case.old_is_given and _still_works(name, old, new, ranked):
            rules[name] = usable[name]
            field = _kept(case.profile.columns[name], max(confidence, SURE) if agreement >= SAME else SURE, old)
        elif name in leads and new.values(name):
            field = _found(case.profile, name, ranked, confidence, new, same=agreement >= SAME, is_whole=is_whole)
            if name in usable and agreement == 1:
                rules[name] = usable[name]
                field = replace(field, status="kept") if field.status == "repaired" else field
            elif other := mistakable_for(ranking, name):
                field = _doubted({name: field}, [name], f"Nothing but their format tells it from {other}.")[name]
        else:
            field = FieldRepair("not found", 0.0, ("Nothing on the pages is enough like it.",))
        fields[name] = replace(
            field,
            confidence=round(field.confidence, 3),
            old_rule=case.old.rules[name].describe() if case.old and name in case.old.rules else None,
            new_rule=None if field.status == "not found" else rules[name].describe(),
        )
    missing = [name for name, field in fields.items() if field.confidence < _FOUND]
    if 2 * len(missing) > len(fields):
        fields = _doubted(fields, fields, "Most of the fields are missing, so nothing on these pages is trusted.")
    elif _rests_on_one_field(fields, leads):
        fields = _doubted(fields, fields, "No other field is sure, and a page of any kind may have such a value.")
    elif not usable and rows and has_adverts([row for page in case.pages for row in find_rows(rows, page)]):
        fields = _doubted(fields, fields, "Some of the rows are marked as sponsored. Check that you want them.")
    elif key and fields[key].status not in SAFE:
        unkeyed = Proof([Template(rows, rules).extract(page) for page in case.pages], {})
        strays = [name for name in rules if fields[name].status != "kept" and unkeyed.agreement(new, name) < SAME]
        fields = _doubted(fields, strays, f"Only {key} tells its rows from others, and {key} is not sure.")
    old_rows = case.old.rows.describe() if case.old and case.old.rows else None
    diagnosis = _other_kind(case, missing, fields) if 2 * len(missing) > len(fields) else None
    fields = {name: field for name, field in fields.items() if name in case.wanted}
    diagnosis = diagnosis or _diagnosis(case, fields, old)
    return Conclusion(RepairResult(diagnosis, fields, candidates, old_rows, Template(rows, rules), key), keyed, new)


def _prove_apart(template: Template, guesses: Container[str], case: Case) -> Proof:
    """The proof, in which a mere guess at one field does not count against another."""
    proof = prove(template, case.pages, case.profile)
    likely = {name: rule for name, rule in template.rules.items() if name not in guesses}
    if len(likely) == len(template.rules) or not likely.keys() & proof.findings.keys():
        return proof
    alone = prove(Template(template.rows, likely), case.pages, case.profile)
    return replace(proof, findings=proof.findings | {name: alone.findings.get(name, []) for name in likely})


def _rests_on_one_field(fields: dict[str, FieldRepair], leads: dict[str, Answer]) -> bool:
    """Whether the only sign that the pages are of the right kind is one heading, date, link or picture."""
    likely = [name for name, field in fields.items() if field.confidence >= _LIKELY]
    if len(fields) == 1 or len(likely) != 1 or likely[0] not in leads:
        return False
    features = leads[likely[0]].best.features
    is_common = features["field_is_date"] or features["field_is_link"]
    is_well_known = features["field_examples"] > _SOME_EXAMPLES and features["overall"] > _ALIKE
    return bool(is_common) or not (is_well_known or features["seen_before"])


def _doubted(fields: dict[str, FieldRepair], names: Container[str], doubt: str) -> dict[str, FieldRepair]:
    return fields | {
        name: replace(field, status="unsure", reasons=(doubt, *field.reasons))
        for name, field in fields.items()
        if name in names and field.status in SAFE
    }


def _kept(column: FieldProfile, confidence: float, old: Proof) -> FieldRepair:
    reasons = ["The old rule still gives values that fit the profile."]
    if changes := old.changes(column.name):
        reasons = ["The old rule still finds the field.", *(finding.message for finding in changes)]
    return FieldRepair("kept", confidence, tuple(reasons), values=example_values(old.samples(column)))


def _still_works(name: str, old: Proof, new: Proof, ranked: list[Answer]) -> bool:
    """Whether the user's rule gives the field, and not a look-alike that has taken its place."""
    if not old.values(name) or old.faults(name):
        return False
    own = next((c.features for answer in ranked for c in answer.clusters if c.is_given), None)
    if own is None or own["struck"] or own["emptier"] > _MAX_EMPTIER:
        return False
    if own["other_price"] and not (ranked[0].match.proves and old.agreement(new, name) == 1):
        return False
    if old.agreement(new, name) >= SAME:
        return ranked[0].share >= _PLAUSIBLE or (own["overall"] > SOUND and not old.changes(name))
    rival = ranked[0].best.features
    named = max(rival["also_named"], rival["name_before"]) - max(own["also_named"], own["name_before"])
    contradicted = named > _OUTDONE or rival["seen_before"] > own["seen_before"] + _OUTDONE or own["overall"] < SOUND
    return not old.changes(name) and not (ranked[0].share > MAJORITY and contradicted)


def _found(
    profile: Profile, name: str, ranked: list[Answer], confidence: float, new: Proof, *, same: bool, is_whole: bool
) -> FieldRepair:
    """The leading answer, as repaired or unsure.

    `same` says that the old rule gives its values too, and `is_whole` that few fields are missing.
    """
    field, leads = profile.columns[name], ranked[0].share > _CLEAR * rival_share(ranked, ranked[0])
    is_like_old = is_whole and leads and not _has_variants(field) and is_corroborated(ranked[0])
    evidence = evidence_of(ranked[0], leads=leads)
    doubts = [finding.message for finding in new.faults(name)]
    if not (same or doubts) and (dispute := new.disputes.get(name) or _upheaval(profile, field, new)):
        doubts.append(dispute)
    if _rests_on_a_guess(ranked[0]):
        doubts.append("Some items show two amounts, and nothing marks the higher as the one before a sale.")
    if not evidence and any(map(field.prototype.matches, new.values(name))):
        doubts.append("Only the format of the values speaks for it.")
    elif not evidence:  # the ranker puts something first, even on a page that has nothing like the field
        doubts.append("Nothing speaks for it, and none of its values matches the prototype.")
        confidence = min(confidence, _PLAUSIBLE)
    if confidence < (SURE_OF_OLD if same or is_like_old else SURE):
        doubts.append("The evidence is too thin." if leads else "Another candidate comes close.")
    notes = [finding.message for finding in new.changes(name)]
    reasons = (*doubts, *notes, *evidence, new.extent(name)) if doubts else (*evidence, *notes, new.extent(name))
    return FieldRepair(
        "unsure" if doubts else "repaired", confidence, reasons, values=example_values(new.samples(field)), rank=1
    )


def _upheaval(profile: Profile, field: FieldProfile, new: Proof) -> str | None:
    """A sale may change many amounts, and a new platform gives every item a new address. A title stays."""
    if field.kind == "url" and new.changes(field.name):
        return None
    return upheaval(profile, new, field.name, MOST_CHANGED if field.kind in (*NUMBER_KINDS, "date") else 1 - MOSTLY)


def _rests_on_a_guess(answer: Answer) -> bool:
    """Known items can show that the lower amount is the price. If they had the higher, a sale may have just begun."""
    features = answer.best.features
    return bool(features["struck_by_guess"] and (features["struck"] or not answer.match.proves))


def _has_variants(field: FieldProfile) -> bool:
    """Whether a page may have several under one name and place: sizes of a picture, or prices before a sale."""
    return field.kind == "url" or is_amount(field.kind, field.sample)


def _other_kind(case: Case, missing: list[str], fields: dict[str, FieldRepair]) -> Diagnosis:
    if all(map(says_nothing_to_list, case.pages)):
        return Diagnosis(kinds.EMPTY, "The pages say that they have nothing to list.")
    reason = f"{len(missing)} of {len(fields)} fields are not on these pages. Check for a redirect or a wrong URL."
    return Diagnosis(kinds.OTHER_KIND, reason)


def _diagnosis(case: Case, fields: dict[str, FieldRepair], old: Proof) -> Diagnosis:
    if moved := [name for name, field in fields.items() if field.status != "kept"]:
        if case.old is None:
            return Diagnosis(kinds.LAYOUT_CHANGED, "The pages hold the data, and there are no old rules to compare.")
        return Diagnosis(kinds.LAYOUT_CHANGED, _how_old_rules_fail(moved, old))
    if changed := [name for name in fields if old.changes(name)]:
        reason = f"The old rules still find every field, but the site now writes {', '.join(changed)} differently."
        return Diagnosis(kinds.FORMAT_CHANGED, reason)
    if case.old_is_given:
        return Diagnosis(kinds.UNCHANGED, "The old rules still give good data on these pages.")
    reason = "The data is where it was on the old pages. If the output is bad, the cause is in the scraper."
    return Diagnosis(kinds.SCRAPER_CHANGED, reason)


def _how_old_rules_fail(moved: list[str], old: Proof) -> str:
    wrong = [name for name in moved if old.values(name)]
    lost = [name for name in moved if name not in wrong]
    ways = [(lost, "no longer find"), (wrong, "find wrong values for")]
    return "The old rules " + ", and ".join(f"{how} {', '.join(names)}" for names, how in ways if names) + "."
