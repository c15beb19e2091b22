"""Applying and undoing repairs."""

from dataclasses import dataclass

from datapro.errors import DataProError
from datapro.jobs.incidents import close_incident
from datapro.jobs.repair.proposal import require_proposal, store_choice
from datapro.jobs.run.collect import wrapper_in_use
from datapro.jobs.run.publish import publish_pending
from datapro.jobs.run.record import prune
from datapro.jobs.run.recover import extract_again, held_with_pages, record_recovery, recover_with_current_wrapper
from datapro.maintenance.result import RepairResult
from datapro.sources.project import Project
from datapro.store import contents, repairs, runs, versions
from datapro.store.incidents import Trouble
from datapro.store.repairs import State, StoredRepair
from datapro.store.runs import StoredRun
from datapro.store.versions import WrapperVersion
from datapro.verification.verdict import Verdict
from datapro.wording import counted, listed


class RepairUnproven(DataProError):
    """The repair holds a guess, or lacks a field."""


class RepairFailsRun(DataProError):
    """The held run fails with the repaired wrapper too."""

    def __init__(self, name: str, verdict: Verdict, *, has_choices: bool) -> None:
        super().__init__(
            f"The repair was not applied: the held run still fails with it. {verdict.summary} Choose other candidates "
            f"with `datapro repair {name} --pick FIELD=RANK --apply`. If the values are right and the site has changed "
            f"them, {'keep your choices by giving them without --apply, and ' * has_choices}"
            f"run `datapro accept repair {name} --force`."
        )
        self.verdict = verdict


@dataclass(frozen=True)
class Applied:
    repair: StoredRepair
    recovered: list[StoredRun]  # the held runs as the new wrapper extracted them, oldest first
    summary: str
    fault: str | None = None  # why the recovered runs were not published


def apply_proposal(
    project: Project,
    name: str,
    *,
    repair_id: int | str | None = None,
    chosen: RepairResult | None = None,
    proven_only: bool = False,
    unattended: bool = False,
    force: bool = False,
) -> Applied:
    """Make the proposal the source's wrapper, on trial until a new run passes.

    The held run is extracted with it first, and the two are stored together or not at all. A person may apply a
    repair whose run is too small to judge; `unattended`, it must pass. `chosen` is the proposal with the user's
    choices in it, which are stored only if it is applied.
    """
    source = project.source(name)
    with project.lock(name):
        current = wrapper_in_use(project, name)
        proposal, stored = require_proposal(project, name, repair_id, for_choices=chosen is not None)
        result = chosen or stored
        with project.store.reading() as db:
            last = runs.latest_judged(db, name)
        if proven_only:
            _require_proven(name, result, has_choices=chosen is not None)
        managed = managed_fields(project, name, result, proposal, current)
        is_run_by_us = bool(managed) or source.is_managed
        proof = None
        if is_run_by_us and last is not None and last in held_with_pages(project, name):
            proof = extract_again(project, last, result.proposal, managed, on_trial=not force, with_canaries=True)
            if (proof.verdict.status == "fail" and not force) or (unattended and not proof.verdict.ok):
                raise RepairFailsRun(name, proof.verdict, has_choices=chosen is not None)
        with project.store.writing() as db:
            if chosen:
                store_choice(db, proposal, chosen)
            version = versions.add_wrapper(
                db,
                name,
                result.proposal,
                at=project.now(),
                reason=f"repair {proposal.id}",
                managed_fields=managed,
                on_trial=is_run_by_us and not force,
            )
            applied = repairs.update(db, proposal, state=State.APPLIED, wrapper_version=version)
            summary = f"Repair {proposal.id} is applied as wrapper {version}."
            recovered = [record_recovery(project, db, proof, version)] if proof else []
            if proof and proof.verdict.status != "fail":
                close_incident(project, db, name, f"{summary} {proof.verdict.summary}", Trouble.BAD_DATA)
        recovered = [*recover_with_current_wrapper(project, name), *recovered]
        fault = publish_pending(project, name)
        with project.store.writing() as db:
            prune(project, db, name)
    follows = _what_follows(name, recovered, is_run_by_us=is_run_by_us, on_trial=not force)
    return Applied(applied, recovered, f"{summary} {follows}", fault)


def roll_back_wrapper(project: Project, name: str, *, version: int | None = None) -> int | None:
    """Return to the wrapper before the current one, and give its version. Only a managed source must keep one."""
    source = project.source(name)
    with project.lock(name):
        current = wrapper_in_use(project, name)
        if version and (current is None or current.version != version):
            raise DataProError(f"Wrapper {version} of {name} is not in use, so nothing was done.")
        if current is None or (current.previous_version is None and source.is_managed):
            raise DataProError(f"{name} has no earlier wrapper. To replace this one, run `datapro induce {name}`.")
        with project.store.writing() as db:
            versions.roll_back_wrapper(db, current)
            repairs.mark_rolled_back(db, name, current.version)
            repairs.outdate_proposal(db, name)
            examples = runs.latest_examples(db, name)
            if examples and examples.wrapper_version == current.version:  # the next repair must not learn from it
                contents.discard_pages(db, examples.id)
    return current.previous_version


def _require_proven(name: str, result: RepairResult, *, has_choices: bool) -> None:
    if doubtful := [field for field, found in result.fields.items() if found.status not in ("kept", "repaired")]:
        raise RepairUnproven(
            f"The repair was not applied, because it is not proven for {listed(doubtful)}. Look at the values, then "
            "choose with --pick FIELD=RANK, --rule or --example, or take the best guesses with "
            f"`datapro accept repair {name}`.{' Your choices were not kept.' * has_choices}"
        )


def managed_fields(
    project: Project, name: str, result: RepairResult, proposal: StoredRepair, current: WrapperVersion | None
) -> list[str]:
    """The fields that DataPro takes over from an external scraper: those that failed, moved or were steered."""
    source = project.source(name)
    if not (source.is_external and source.has_pages):
        return []
    with project.store.reading() as db:
        verdict = runs.verdict(db, proposal.run_id) if proposal.run_id else None
    failed = set(verdict.failed_fields if verdict is not None else ())
    new = {field: found for field, found in result.fields.items() if found.status != "kept"}
    taken = failed | {field for field, found in new.items() if found.old_rule or (found.new_rule and not found.rank)}
    taken = (taken or set(result.fields)) | set(current.managed_fields if current else ())
    taken |= {level.nested for level, one in result.levels.items() if level.nested and level.own(new, one.fields)}
    return [field for field in result.proposal.fields if field in taken]


def _what_follows(name: str, recovered: list[StoredRun], *, is_run_by_us: bool, on_trial: bool) -> str:
    if not is_run_by_us:
        return f"{name} has no `pages:` to run it on, so paste it into the scraper: `datapro export wrapper {name}`."
    if recovered and recovered[-1].status == "fail":
        return f"The held run still fails. If its values are right, run `datapro accept baseline {name}`."
    again = f"{counted(len(recovered), 'held run')} extracted again and verified. " if recovered else ""
    return f"{again}If the next run fails, the repair {'is rolled back' if on_trial else 'stays'}."
