"""The page of a source's URL classes, with the paper's tree and histogram."""

from typing import Any

from markupsafe import Markup

from datapro.documents import DocumentUnreadable
from datapro.jobs.reports import places
from datapro.jobs.reports.documents import KeptParts, ReportPage
from datapro.jobs.reports.history import History
from datapro.secrets import redact


def url_page(history: History) -> ReportPage:
    project, name = history.project, history.name

    def values(_: KeptParts) -> dict[str, Any]:
        # Here, since a project that crawls nothing should not load the crawler.
        from datapro.jobs.crawl.learn import load_model, wanted_prototypes
        from datapro.urls.display import pictures, tables

        if (model := load_model(project, name)) is None:
            raise DocumentUnreadable(f"{name} no longer has URL classes.")
        statistics = tables.statistics_table(model)
        return {
            "classes": model.to_dict()["classes"],
            "wanted": {prototype: model.regex(prototype) for prototype in wanted_prototypes(project, name)},
            "statistics": dict(zip(statistics.header, statistics.rows[0], strict=True)),
            "tree": Markup(redact(pictures.tree_svg(model))),
            "histogram": Markup(redact(pictures.histogram_svg(model))),
        }

    facts = history.url_model, history.source.crawl, history.zone
    return ReportPage(places.urls(name), "URL classes", name, "urls", facts, values)
