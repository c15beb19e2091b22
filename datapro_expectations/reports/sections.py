"""GX's own pages of a suite and of a result, as sections of DataPro's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from great_expectations.render.renderer.page_renderer import ExpectationSuitePageRenderer
from markupsafe import Markup

from datapro.verification.profile import Profile
from datapro_expectations.reports.validations import validation_sections
from datapro_expectations.reports.view import gx_environment
from datapro_expectations.suites import build_suite


class Sections:
    def suite(self, profile: Profile, name: str, tuning: Mapping[str, Any]) -> Markup:
        page = ExpectationSuitePageRenderer().render(build_suite(profile, name, **tuning))  # type: ignore[no-untyped-call]
        return _drawn("The suite in Great Expectations", page.sections)

    def validation(self, path: Path, *, has_rows: bool) -> Markup:
        note = "" if has_rows else "The run has no rows, so the expectations of single fields had nothing to judge."
        sections = validation_sections(path, with_columns=has_rows)
        return _drawn("The checkpoint's result in Great Expectations", sections, note)


def _drawn(title: str, sections: Sequence[Any], note: str = "") -> Markup:
    template = gx_environment().get_template("gx_section.j2")
    return Markup(template.render(title=title, sections=sections, note=note)) if sections else Markup()
