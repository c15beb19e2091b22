"""The page of a source's URL classes, with the paper's tree and histogram."""

from collections.abc import Iterator

from markupsafe import Markup

from datapro.secrets import redact
from datapro_expectations.reports import places
from datapro_expectations.reports.documents import Block, ReportPage
from datapro_expectations.reports.history import History


def url_page(history: History) -> ReportPage:
    project, name = history.project, history.name

    def blocks() -> Iterator[Block]:
        # Here, since a project that crawls nothing should not load the crawler.
        from datapro.jobs.crawl.learn import load_model, wanted_prototypes
        from datapro.urls.display import pictures, tables

        if (model := load_model(project, name)) is not None:
            statistics = tables.statistics_table(model)
            yield Block(
                "urls",
                classes=model.to_dict()["classes"],
                wanted={prototype: model.regex(prototype) for prototype in wanted_prototypes(project, name)},
                statistics=dict(zip(statistics.header, statistics.rows[0], strict=True)),
                tree=Markup(redact(pictures.tree_svg(model))),
                histogram=Markup(redact(pictures.histogram_svg(model))),
            )

    return ReportPage(places.urls(name), "URL classes", name, (history.url_model, project.source(name).crawl), blocks)
