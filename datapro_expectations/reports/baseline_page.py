"""The page of what a source is expected to look like: its baseline, and the suite that checks it."""

from collections.abc import Iterator

from great_expectations.render.renderer import ExpectationSuitePageRenderer

from datapro.store import versions
from datapro.verification.profile import Profile
from datapro.verification.settings import Settings
from datapro_expectations.reports import places
from datapro_expectations.reports.documents import Block, Page
from datapro_expectations.reports.history import History
from datapro_expectations.suites import build_suite


def baseline_page(history: History) -> Page:
    """The baseline as it was accepted. Following drift changes it a little with every run, and the page not at all."""
    name, version, tuning = history.name, history.status.baseline_version, history.project.source(history.name).tuning

    def blocks() -> Iterator[Block]:
        with history.project.store.reading() as db:
            baseline = versions.baseline(db, name, version)
        profile = baseline and Profile.from_dict(baseline.accepted)
        yield Block(
            "baseline", name=name, baseline=baseline, profile=profile, settings=Settings(**tuning), zone=history.zone
        )
        if profile:
            suite = ExpectationSuitePageRenderer().render(build_suite(profile, name, **tuning))
            yield Block("gx_page", title="The suite in Great Expectations", sections=suite.sections)

    # The first baseline of a new store has the same number as that of the store before it.
    learned = [run.at for run in history.runs if run.kind == "learn" and run.baseline_version == version]
    return Page(places.baseline(name), "Baseline", name, (version, learned, tuning, history.zone), blocks)
