"""A Data Docs view that needs no network and no script, and shows all data as text.

GX's own view loads scripts and styles from CDNs and writes table cells, headings and list parameters unescaped. This
one renders the same content blocks with autoescaping on, so only `Markup` made in this package is ever markup.
"""

import os
import re
from collections.abc import Mapping
from functools import cache
from string import Template
from typing import Any

from great_expectations import __version__ as gx_version
from great_expectations.render.components import RenderedContent
from great_expectations.render.view.view import DefaultJinjaPageView
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from datapro.jobs.reports.view import environment, finished

_TAGS = frozenset({"a", "code", "div", "hr", "i", "p", "span", "strong"})
_CLASS = re.compile(r"badge|text-\w+|fa-[\w-]+")
_LOCAL_LINK = re.compile(r"[\w.%-][\w./%-]*")
_BAR_WIDTH = re.compile(r"\d+(?:\.\d+)?em")
# How many folders down GX puts a page, before the dots in its suite's name add theirs.
_GX_DEPTHS = {"ValidationResultsPageRenderer": 4, "ProfilingResultsPageRenderer": 4, "ExpectationSuitePageRenderer": 1}


class OfflineView(DefaultJinjaPageView):
    """Renders any Data Docs page, GX's own included."""

    def __init__(self, custom_styles_directory: str | None = None, custom_views_directory: str | None = None) -> None:
        self.env = gx_environment()

    def render(self, document: Any, template: str | None = None, **given: Any) -> str:
        """GX's site builder does not say where the index is, so its usual layout is assumed."""
        depth = _GX_DEPTHS.get(document.renderer_type, 0) + (document.expectation_suite_name or "").count(".")
        page: str = super().render(document, template, **{"root": "../" * depth} | given)  # type: ignore[no-untyped-call]
        return page

    def _get_template(self, template_str: str) -> Any:
        return self.env.get_template(template_str)


def offline_site(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings of a Data Docs site in `folder` that uses `OfflineView`, for `context.add_data_docs_site`."""

    def viewed(builder: str) -> dict[str, Any]:
        view = {"module_name": "datapro_expectations", "class_name": OfflineView.__name__}
        return {"class_name": builder, "view": view}

    return {
        "class_name": "SiteBuilder",
        "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": os.fspath(folder)},
        "site_index_builder": viewed("DefaultSiteIndexBuilder"),
        "site_section_builders": {
            name: viewed("DefaultSiteSectionBuilder") for name in ("expectations", "validations")
        },
    }


@cache
def gx_environment() -> Environment:
    made = environment().overlay(loader=PackageLoader("datapro_expectations.reports"), cache_size=10)
    made.globals = made.globals | {"gx_version": gx_version}
    made.filters = made.filters | {"content": _content, "local_link": _local_link}
    return made


def _content(block: object) -> Markup:
    """One of GX's content blocks, a list of them, or a plain value."""
    if isinstance(block, RenderedContent):
        block = block.to_json_dict()
    if isinstance(block, list) and any(isinstance(item, Mapping | RenderedContent | list) for item in block):
        return Markup(" ").join(map(_content, block))
    if not isinstance(block, Mapping) or not isinstance(kind := block.get("content_block_type"), str):
        return escape(finished(block))
    if kind == "string_template":
        return _string_template(block["string_template"])
    macro = getattr(gx_environment().get_template("gx_blocks.j2").module, f"gx_{kind}", None)
    return Markup(macro(block)) if macro else escape(finished(block))


def _string_template(content: Mapping[str, Any]) -> Markup:
    styling = content.get("styling") or {}
    params = {}
    for name, value in (content.get("params") or {}).items():
        own = styling.get("params", {}).get(name, styling.get("default"))
        text = Markup() if name == "html_success_icon" else escape(finished(value))
        params[name] = _element(own.get("tag"), own, text) if own else text
    template = str(escape(finished(content.get("template")))).replace("\n", "<br>")
    return _element(content.get("tag"), styling, Markup(Template(template).safe_substitute(params)))


def _element(tag: str | None, styling: Mapping[str, Any], inside: Markup) -> Markup:
    """Of GX's styling, only classes that the style sheet knows, a bar's width and a link within the site stay."""
    tag = tag if tag in _TAGS else "span"
    attributes = ""
    if classes := " ".join(filter(_CLASS.fullmatch, styling.get("classes") or ())):
        attributes = f' class="{classes}"'
    elif width := _BAR_WIDTH.fullmatch(str((styling.get("styles") or {}).get("width"))):
        attributes = f' class="length" style="width:{width[0]}"'
    if tag == "a" and (link := _local_link((styling.get("attributes") or {}).get("href"))):
        attributes += f' href="{link}"'
    if tag == "span" and not attributes:
        return inside
    return Markup("<hr>" if tag == "hr" else f"<{tag}{attributes}>{inside}</{tag}>")


def _local_link(path: object) -> Markup:
    return Markup(path if isinstance(path, str) and _LOCAL_LINK.fullmatch(path) else "")
