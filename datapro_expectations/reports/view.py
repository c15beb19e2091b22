"""A Data Docs view that needs no network and no script, and shows all data as text.

GX's own view loads scripts and styles from CDNs and writes table cells, headings and list parameters unescaped. This one
renders the same content blocks with autoescaping on, so only `Markup` made in this package is ever markup.
"""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from great_expectations import __version__ as gx_version
from great_expectations.render import RenderedComponentContent, RenderedContent
from great_expectations.render.view import DefaultJinjaPageView
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from datapro.sources.secrets import redact
from datapro.verification.wording import counted, percent, shortened
from datapro_expectations.reports import pictures, wording

_TAGS = frozenset({"a", "code", "div", "h4", "h5", "h6", "hr", "i", "p", "span", "strong"})
_CLASS = re.compile(r"[\w-]+")
_LOCAL_LINK = re.compile(r"[\w.%-][\w./%-]*")
# Controls, halves of surrogate pairs, and the marks that reverse the text that follows them.
_UNSHOWABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Block(RenderedComponentContent):
    """A content block of DataPro's own, drawn by the template of its name."""

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(content_block_type=template)
        self.values = values

    def to_json_dict(self) -> dict[str, Any]:
        return {"content_block_type": self.content_block_type, "values": self.values}


class ReportView(DefaultJinjaPageView):
    """Renders any Data Docs page, GX's own included."""

    def __init__(self, custom_styles_directory: str | None = None, custom_views_directory: str | None = None) -> None:
        super().__init__(custom_styles_directory, custom_views_directory)
        self.env = _environment()


@cache
def _environment() -> Environment:
    """One for the process: compiling the templates costs more than rendering ten pages."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = (files(__package__) / "templates" / "style.css").read_text(encoding="utf-8")
    environment.globals.update(gx_version=gx_version, pictures=pictures, style=Markup(re.sub(r"\s+", " ", style)))
    environment.filters.update(
        content=_content,
        counted=counted,
        local_link=_local_link,
        percent=percent,
        prose=_prose,
        shortened=shortened,
        label=wording.label,
        sentence=wording.sentence,
        tokens=wording.tokens,
        tone=wording.tone,
    )
    return environment


def _shown(value: object) -> object:
    """Whatever a template prints passes through here before it is escaped."""
    if value is None:
        return ""
    if isinstance(value, Markup | int | float):
        return value
    return _UNSHOWABLE.sub(lambda mark: ascii(mark[0])[1:-1], redact(str(value)))


def _content(block: object) -> Markup:
    """A content block, a list of them, or a plain value."""
    if isinstance(block, RenderedContent):
        block = block.to_json_dict()
    if isinstance(block, list) and any(isinstance(item, Mapping | RenderedContent) for item in block):
        return Markup(" ").join(map(_content, block))
    if not isinstance(block, Mapping) or not isinstance(kind := block.get("content_block_type"), str):
        return escape(_shown(block))
    if kind == "string_template":
        return _string_template(block["string_template"])
    if macro := getattr(_environment().get_template("gx_blocks.j2").module, kind, None):
        return Markup(macro(block))
    if "values" in block and f"{kind}.j2" in _template_names():
        return Markup(_environment().get_template(f"{kind}.j2").render(block["values"]))
    return escape(_shown(block))


@cache
def _template_names() -> frozenset[str]:
    return frozenset(_environment().list_templates())


def _string_template(content: Mapping[str, Any]) -> Markup:
    styling = content.get("styling") or {}
    params = {}
    for name, value in (content.get("params") or {}).items():
        own = styling.get("params", {}).get(name, styling.get("default"))
        text = Markup() if name == "html_success_icon" else escape(_shown(value))
        params[name] = _element(own.get("tag"), own, text) if own else text
    template = str(escape(_shown(content.get("template")))).replace("\n", "<br>")
    return _element(content.get("tag"), styling, Markup(Template(template).safe_substitute(params)))


def _element(tag: str | None, styling: Mapping[str, Any], inside: Markup) -> Markup:
    """An element with GX's classes. Of its attributes only a link within the site is kept."""
    tag = tag if tag in _TAGS else "span"
    classes = " ".join(filter(_CLASS.fullmatch, styling.get("classes") or ()))
    link = _local_link((styling.get("attributes") or {}).get("href")) if tag == "a" else ""
    attributes = (f' class="{classes}"' if classes else "") + (f' href="{link}"' if link else "")
    return Markup("<hr>" if tag == "hr" else f"<{tag}{attributes}>{inside}</{tag}>")


def _local_link(path: object) -> Markup:
    return Markup(path if isinstance(path, str) and _LOCAL_LINK.fullmatch(path) else "")


def _prose(text: str) -> Markup:
    """A message of DataPro's, with what it has between backticks set as code."""
    parts = str(_shown(text)).split("`")
    if len(parts) % 2 == 0:
        return escape("`".join(parts))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))
