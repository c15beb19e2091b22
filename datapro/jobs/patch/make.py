"""Making the patch for a source's failed run, when asked or as its maintenance."""

from dataclasses import dataclass

from datapro.errors import DataProError
from datapro.jobs.incidents import announce
from datapro.jobs.patch.fetching import visited_site
from datapro.jobs.run.tracing import traced_scraper
from datapro.patching.mend import make_patch
from datapro.patching.result import Patch
from datapro.patching.trace import digest_of
from datapro.sources.project import Project
from datapro.sources.traces import TRACE_NOTE, read_code
from datapro.steps import StepEnding, run_step
from datapro.store import incidents, repairs, runs, traces
from datapro.store.repairs import State, StoredRepair
from datapro.store.runs import Kind, StoredRun

_ALERTED_LINES = 40  # of a diff; a chat service cuts a longer message anywhere


class NothingToPatch(DataProError):
    """There are not two traces to compare: that of a good run, and that of a later one that is not."""


@dataclass(frozen=True)
class KeptPatch:
    repair: StoredRepair
    patch: Patch
    is_news: bool = True


def patch_source(project: Project, name: str, *, repair_id: int | None = None) -> Patch:
    """The patch for the last run. It is the one that maintenance made, if that is whole and the code is unchanged.

    With `repair_id`, it is that stored one or none.
    """
    run, earlier = _broken_run(project, name), _earlier(project, name)
    if earlier and (earlier[0].id == repair_id if repair_id else earlier[0].run_id == run.id):
        with project.store.reading() as db:
            patch = repairs.patch(db, earlier[0].id)
        digests = {file: digest_of(text) for file, text in read_code(project.root, patch.code).items()}
        if digests == patch.code and (
            repair_id or (all(one.is_patched for one in patch.selectors) and not patch.notes)
        ):
            return patch
    if repair_id:
        raise NothingToPatch(
            f"The code or the site has changed since repair {repair_id}. "
            f"For today's patch, run `datapro export patch {name}`."
        )
    return _make(project, name, run)


def maintain_code(project: Project, name: str) -> KeptPatch | None:
    """Make, keep and announce a patch, as often as the source's `repair:` allows. None if no selector is at fault."""
    rules = project.source(name).repair
    with project.store.lock(f"patch of {name}"):
        try:
            run = _broken_run(project, name)
        except NothingToPatch:
            return None
        earlier = _earlier(project, name)
        is_early = earlier and (earlier[0].run_id == run.id or abs(project.now() - earlier[0].at) < rules.cooldown)
        if is_early or len(earlier) >= rules.max_attempts:
            with project.store.reading() as db:
                return KeptPatch(earlier[0], repairs.patch(db, earlier[0].id), is_news=False) if earlier else None
        patch = run_step("patch", lambda: _make(project, name, run), ending=lambda made: StepEnding(made.summary))
        return KeptPatch(_keep(project, run, patch), patch) if patch.selectors else None


def _broken_run(project: Project, name: str) -> StoredRun:
    source = project.source(name)
    with project.store.reading() as db:
        last = runs.latest(db, name, Kind.LEARN, Kind.CHECK, Kind.RUN)
        traced, good = runs.latest_traced(db, name), runs.latest_traced(db, name, good=True)
    instead = f"For today's selectors, run `datapro repair {name}{'' if source.has_pages else ' PAGES'}`"
    instead += f" and `datapro export wrapper {name} --proposal`."
    if last is None or last.status == "pass":
        raise NothingToPatch(f"The last run of {name} did not fail, so there is nothing to patch.")
    if traced != last:
        why = [note for note in last.notes if note.startswith(TRACE_NOTE)]
        unset = "To trace a scraper, give its source `command:` and `code:`, or use the Scrapy extension."
        raise NothingToPatch(f"The last run of {name} has no trace. {why[0] if why else unset} {instead}")
    if good is None:
        raise NothingToPatch(f"No good run of {name} was traced, so what its selectors gave is not known. {instead}")
    return last


def _earlier(project: Project, name: str) -> list[StoredRepair]:
    with project.store.reading() as db:
        return repairs.since_last_pass(db, name, patches=True)


def _make(project: Project, name: str, run: StoredRun) -> Patch:
    with project.store.reading() as db:
        failed, verdict = traces.get(db, run.id), runs.verdict(db, run.id)
    scraper = traced_scraper(project, name, failed) if failed else None
    if failed is None or scraper is None:
        raise NothingToPatch(f"A later run of {name} has taken the place of run {run.id}. Ask again.")
    visited = [*failed.pages, *(page for kind in scraper.kinds for page in kind.pages)]
    with visited_site(project, name, [page.url for page in visited if page.url]) as site:
        fields = verdict.failed_fields if verdict is not None and verdict.rows else ()
        return make_patch(name, scraper, failed, site, fields)


def _keep(project: Project, run: StoredRun, patch: Patch) -> StoredRepair:
    name = run.source
    with project.store.writing() as db:
        incident = incidents.current(db, name)
        if incident and patch.diff:
            diff = [patch.diff.rstrip()] if patch.diff.count("\n") <= _ALERTED_LINES else []
            step = f"Apply it: datapro export patch {name} | git apply"
            body = "\n".join([patch.summary, *map(str, patch.selectors), *diff, step, patch.afterwards]).rstrip()
            announce(project, db, incident, "repair_ready", f"a patch is ready for {name}", body)
        about = {"source": name, "at": project.now(), "run_id": run.id, "incident_id": incident and incident.id}
        return repairs.add(db, patch, **about, state=State.PATCH, summary=patch.summary)
