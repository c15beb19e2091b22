"""The page of what a source is expected to look like: its baseline, and the suite that checks it."""

from collections.abc import Iterator

from great_expectations.render.renderer.page_renderer import ExpectationSuitePageRenderer

from datapro.store import versions
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.checking import check_column
from datapro.verification.evidence import Share
from datapro.verification.profile import Profile
from datapro.verification.settings import Settings
from datapro_expectations.reports import places
from datapro_expectations.reports.documents import Block, ReportPage
from datapro_expectations.reports.history import History
from datapro_expectations.reports.run_page import FIELDS_SHOWN
from datapro_expectations.suites import build_suite


def baseline_page(history: History) -> ReportPage:
    """The baseline as it was accepted. Following drift changes it a little with every run, and the page not at all."""
    name, version, tuning = history.name, history.status.baseline_version, history.project.source(history.name).tuning

    def blocks() -> Iterator[Block]:
        with history.project.store.reading() as db:
            baseline = versions.baseline(db, name, version)
        profile = baseline and Profile.from_dict(baseline.accepted)
        columns = list(profile.columns.values()) if profile else []
        fields = [(field, _shares(field)) for field in columns[:FIELDS_SHOWN]]
        shown = {"baseline": baseline, "profile": profile, "fields": fields, "settings": Settings(**tuning)}
        yield Block("baseline", name=name, zone=history.zone, **shown)
        if profile and len(columns) <= FIELDS_SHOWN:
            suite = ExpectationSuitePageRenderer().render(build_suite(profile, name, **tuning))  # type: ignore[no-untyped-call]
            yield Block("gx_page", title="The suite in Great Expectations", sections=suite.sections)

    # The first baseline of a new store has the same number as that of the store before it.
    learned = [run.at for run in history.runs if run.kind == "learn" and run.baseline_version == version]
    return ReportPage(places.baseline(name), "Baseline", name, (version, learned, tuning, history.zone), blocks)


def _shares(field: FieldProfile) -> list[Share]:
    """The patterns that a run's page compares, with examples from the field's own sample."""
    evidence = check_column(field, field.sample, sum(field.sample.values())).evidence
    return [share for share in evidence.shares if share.expected]
