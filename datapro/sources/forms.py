"""A page's forms, and what a browser sends for one."""

from collections.abc import Iterable, Sequence
from html import escape
from urllib.parse import parse_qsl, urlsplit

import lxml.html
from bs4 import BeautifulSoup, Tag
from form2request import form2request  # type: ignore[import-untyped]
from soupsieve import SelectorSyntaxError

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.urls.links import base_of
from datapro.urls.parse import absolute, shown_url

_SUBMITS = ("submit", "image")
_UNSENT = (*_SUBMITS, "button", "reset", "file")
_NOTHING_CHOSEN = "select:not([multiple]) option[selected][disabled]"


class FormUnusable(DataProError):
    """The page has no form that may be submitted."""


class HtmlForm:
    """`controls` are the enabled, named ones, with those that join the form from outside."""

    def __init__(self, tag: Tag, soup: BeautifulSoup, page: Page) -> None:
        self.tag, self._page = tag, page
        kinds = ["input", "select", "textarea", "button"]
        inside = [control for control in tag.find_all(kinds) if control.get("form") in (None, tag.get("id"))]
        joined = soup.find_all(kinds, attrs={"form": attribute(tag, "id")}) if tag.get("id") else []
        self.controls = [
            control
            for control in {id(control): control for control in (*inside, *joined)}.values()
            if control.get("name")
            and not control.has_attr("disabled")
            and not control.find_parent("fieldset", disabled=True)
        ]

    @property
    def is_post(self) -> bool:
        return attribute(self.tag, "method").strip().lower() == "post"

    @property
    def action(self) -> str | None:
        """None for a form that a script sends."""
        written = attribute(self.tag, "action").strip()
        return absolute(written, base_of(self._page)) if written else self._page.url

    @property
    def buttons(self) -> list[Tag]:
        return [tag for tag in self.tag.find_all(["input", "button"]) if control_type(tag) in _SUBMITS]

    def values(self, *boxes: Tag) -> tuple[tuple[str, str], ...]:
        """What pressing Enter sends, with the boxes left empty."""
        filled = set(map(id, boxes))
        # form2request knows no disabled or outside controls, so it gets a copy.
        markup = "".join(
            f'<input name="{escape(attribute(control, "name"))}">' if id(control) in filled else str(control)
            for control in self.controls
            if id(control) in filled or not (control_type(control) in _UNSENT or control.select_one(_NOTHING_CHOSEN))
        )
        request = form2request(lxml.html.fromstring(f"<form>{markup}</form>", base_url="/"), click=False)
        pairs = parse_qsl(urlsplit(request.url).query, keep_blank_values=True)
        pressed = (self.buttons or [c for c in self.controls if control_type(c) in _SUBMITS])[:1]
        for button in (c for c in self.controls if pressed and c is pressed[0]):  # its click drops one with no value
            name, value = attribute(button, "name"), attribute(button, "value")
            pairs += [(f"{name}.x", "0"), (f"{name}.y", "0")] if control_type(button) == "image" else [(name, value)]
        return tuple(pairs)

    def __str__(self) -> str:
        own_id, action = attribute(self.tag, "id"), shown_url(attribute(self.tag, "action"))
        name = f"form#{own_id}" if own_id else f"form[action='{action}']"
        fields = [attribute(control, "name") for control in self.controls if control_type(control) != "hidden"]
        return "".join(filter(str.isprintable, f"{name[:80]} with {', '.join(fields[:5])[:80] or 'no field'}"))


def forms_of(page: Page, selector: str | None = None) -> list[HtmlForm]:
    """All of the page's forms, or those that a CSS selector names."""
    # This parser keeps a control inside a form that a table cuts across, as a browser does.
    soup = BeautifulSoup(page.text if "<" in page.text else "", "html.parser")
    forms = [HtmlForm(tag, soup, page) for tag in soup.find_all("form")]
    if not selector or not forms:
        return forms
    try:
        matches = soup.select(selector)
    except (SelectorSyntaxError, NotImplementedError) as error:
        raise FormUnusable(f"The form selector {selector!r} is not CSS. Write it like 'form#main'.") from error
    named = {id(tag if tag.name == "form" else tag.find("form") or tag.find_parent("form")) for tag in matches}
    if chosen := [form for form in forms if id(form.tag) in named]:
        return chosen
    raise FormUnusable(f"No form on {shown_url(page.url or 'the page')} matches {selector!r}. {described(forms)}")


def described(forms: Sequence[HtmlForm]) -> str:
    return f"Its forms are: {'; '.join(map(str, forms[:6]))}."


def encoded(pairs: Iterable[tuple[str, str]], encoding: str) -> list[tuple[str, bytes]]:
    return [(name, value.encode(encoding, "xmlcharrefreplace")) for name, value in pairs]


def attribute(tag: Tag, name: str) -> str:
    value = tag.get(name) or ""
    return value if isinstance(value, str) else " ".join(value)


def control_type(control: Tag) -> str:
    default = {"input": "text", "button": "submit"}.get(control.name)
    return (attribute(control, "type").lower() or default) if default else control.name
