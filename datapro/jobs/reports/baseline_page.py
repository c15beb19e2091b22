"""The page of what a source is expected to look like: its baseline, and the suite that checks it."""

from typing import Any

from markupsafe import Markup

from datapro.jobs.reports import places
from datapro.jobs.reports.documents import KeptParts, ReportPage
from datapro.jobs.reports.history import History
from datapro.jobs.reports.run_page import FIELDS_SHOWN
from datapro.store import versions
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.checking import check_column
from datapro.verification.evidence import Share
from datapro.verification.profile import Profile
from datapro.verification.settings import Settings


def baseline_page(history: History) -> ReportPage:
    """The baseline as it was accepted. Following drift changes it a little with every run, and the page not at all."""
    name, version, tuning = history.name, history.status.baseline_version, history.source.tuning

    steps = [] if version else history.steps

    def values(parts: KeptParts) -> dict[str, Any]:
        with history.project.store.reading() as db:
            baseline = versions.baseline(db, name, version)
        profile = Profile.from_dict(baseline.accepted) if baseline else None
        columns, suite = list(profile.columns.values()) if profile else [], Markup()
        if baseline and profile and len(columns) <= FIELDS_SHOWN:
            suite = parts.of_gx((name, baseline.created_at, tuning), lambda gx: gx.suite(profile, name, tuning))
        fields = [(field, _shares(field)) for field in columns[:FIELDS_SHOWN]]
        shown = {"baseline": baseline, "profile": profile, "fields": fields, "settings": Settings(**tuning)}
        return shown | {"gx": suite, "steps": steps}

    # The first baseline of a new store has the same number as that of the store before it.
    learned = [run.at for run in history.runs if run.kind == "learn" and run.baseline_version == version]
    facts = version, learned, tuning, steps, history.zone
    return ReportPage(places.baseline(name), "Baseline", name, "baseline", facts, values)


def _shares(field: FieldProfile) -> list[Share]:
    """The patterns that a run's page compares, with examples from the field's own sample."""
    evidence = check_column(field, field.sample, sum(field.sample.values())).evidence
    return [share for share in evidence.shares if share.expected]
