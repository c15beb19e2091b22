"""From a ranking to a result: which rules are kept, which are new and proved, and which are only guesses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from datapro.maintenance import diagnosis as kinds
from datapro.maintenance.alignment import key_field
from datapro.maintenance.diagnosis import Diagnosis, says_nothing_to_list
from datapro.maintenance.explaining import Presenter, evidence_of, shown
from datapro.maintenance.proof import Proof, prove
from datapro.maintenance.ranking import RUNNERS_UP, Answer, Ranking, Weights, confidences, rival_share
from datapro.maintenance.results import SAFE, FieldRepair, RepairResult, Status
from datapro.pages.page import Page
from datapro.verification.profile import Profile
from datapro.wrappers.wrapper import Template

SURE = 0.9  # confidence from which a new rule is applied unattended
SURE_OF_OLD = 0.65  # and from which one is that reads a place where the old values stood
_PLAUSIBLE = 0.05  # below this share a guess is not worth a look
_FOUND = 0.3  # a field with less confidence counts as missing when the kind of page is judged
_CLEAR = 6  # an answer with this many times the share of its rival has a clear lead
_SAME = 0.9  # share of values on which two rules agree when they are one answer


@dataclass(frozen=True)
class Case:
    """What a result is about."""

    profile: Profile
    pages: Sequence[Page]
    old: Template | None
    old_is_given: bool  # the user's own wrapper, and not one induced from the old pages


def judge(case: Case, ranking: Ranking, weights: Weights) -> RepairResult:
    rows = ranking.layout.rows
    sure = {name: confidences(ranking, name, weights) for name in ranking.answers}
    leads = {name: ranked[0] for name, ranked in ranking.answers.items() if ranked and ranked[0].share >= _PLAUSIBLE}
    key = key_field({name: lead.best for name, lead in leads.items() if sure[name][0] >= _FOUND}) if rows else None
    rules = {name: lead.best.rule for name, lead in leads.items()}
    new = prove(Template(rows, rules | ({key: rules[key].but(required=True)} if key else {})), case.pages, case.profile)
    old = prove(case.old, case.pages, case.profile) if case.old else Proof([], {})
    presenter = Presenter(case.pages)
    candidates = {
        name: tuple(presenter.candidate(n + 1, answer, sure[name][n]) for n, answer in enumerate(ranked[:RUNNERS_UP]))
        for name, ranked in ranking.answers.items()
    }
    fields = {}
    reasons: tuple[str, ...]
    for name, ranked in ranking.answers.items():
        old_rule = case.old.rules.get(name) if case.old else None
        described = old_rule.describe() if old_rule else None
        confidence = sure[name][0] if ranked else 0.0
        same = old.agreement(new, name) >= _SAME
        if (
            case.old
            and old_rule
            and case.old.rows == rows
            and case.old_is_given
            and _still_works(name, old, ranked, same)
        ):
            rules[name] = old_rule
            reasons = ("The old rule still gives values that fit the profile.",)
            if changes := old.changes(name):
                reasons = ("The old rule still finds the field.", *(finding.message for finding in changes))
            confidence = max(confidence, SURE) if same else SURE
            fields[name] = FieldRepair("kept", confidence, reasons, described, described, shown(old.values(name)))
        elif name in leads and new.values(name):
            status, reasons = _status(name, ranked, confidence, new, same=same)
            if same and case.old and old_rule and case.old.rows == rows and old.agreement(new, name) == 1:
                rules[name] = old_rule
            elif status == "kept":
                status = "repaired"
            rule = rules[name].describe()
            fields[name] = FieldRepair(status, confidence, reasons, described, rule, shown(new.values(name)), 1)
        else:
            reasons = ("Nothing on the pages is enough like it.",)
            fields[name] = FieldRepair("not found", 0.0, reasons, described)
        fields[name] = replace(fields[name], confidence=round(fields[name].confidence, 3))
    missing = [name for name, field in fields.items() if field.confidence < _FOUND]
    if 2 * len(missing) > len(fields):
        doubt = "Most of the fields are missing, so nothing on these pages is trusted."
        for name, field in fields.items():
            if field.status in SAFE:
                fields[name] = replace(field, status="unsure", reasons=(doubt, *field.reasons))
    old_rows = case.old.rows.describe() if case.old and case.old.rows else None
    diagnosis = _diagnosis(case, fields, missing, old)
    return RepairResult(diagnosis, fields, candidates, old_rows, Template(rows, rules), key)


def _still_works(name: str, old: Proof, ranked: list[Answer], same: bool) -> bool:
    """Whether the user's rule gives the field, and not a look-alike that has taken its place."""
    if not old.values(name) or old.faults(name):
        return False
    own = next((c.features for answer in ranked for c in answer.clusters if c.is_given), None)
    if own is None or own["struck"] or own["emptier"] > 0.5:
        return False
    if same:
        return ranked[0].share >= _PLAUSIBLE or (own["overall"] > 0.3 and not old.changes(name))
    rival = ranked[0].best.features
    named = max(rival["also_named"], rival["name_before"]) - max(own["also_named"], own["name_before"])
    contradicted = named > 0.3 or rival["seen_before"] > own["seen_before"] + 0.3 or own["overall"] < 0.3
    return not old.changes(name) and not (ranked[0].share > 0.5 and contradicted)


def _status(
    name: str, ranked: list[Answer], confidence: float, new: Proof, *, same: bool
) -> tuple[Status, tuple[str, ...]]:
    leads = ranked[0].share > _CLEAR * rival_share(ranked, ranked[0])
    evidence = evidence_of(ranked[0], leads=leads)
    doubts = [finding.message for finding in new.faults(name)]
    if not evidence:
        doubts.append("Only the format of the values speaks for it.")
    as_before = same or any(cluster.features["old_sturdy_address"] for cluster in ranked[0].clusters)
    if confidence < (SURE_OF_OLD if as_before else SURE):
        doubts.append("The evidence is too thin." if leads else "Another candidate comes close.")
    notes = [finding.message for finding in new.changes(name)]
    if doubts:
        return "unsure", (*doubts, *notes, *evidence)
    return ("kept" if same else "repaired"), (*evidence, *notes)


def _diagnosis(case: Case, fields: dict[str, FieldRepair], missing: list[str], old: Proof) -> Diagnosis:
    if 2 * len(missing) > len(fields):
        if all(map(says_nothing_to_list, case.pages)):
            return Diagnosis(kinds.EMPTY, "The pages say that they have nothing to list.")
        reason = f"{len(missing)} of {len(fields)} fields are not on these pages. Check for a redirect or a wrong URL."
        return Diagnosis(kinds.OTHER_KIND, reason)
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
