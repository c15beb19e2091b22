"""Finding a site's search form, and filling it as a browser would."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

import lxml.html
from bs4 import BeautifulSoup, Tag
from form2request import form2request  # type: ignore[import-untyped]
from soupsieve import SelectorSyntaxError

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.urls.links import base_of, page_encoding
from datapro.urls.parse import absolute, shown_url

_SAYS_SEARCH = re.compile(
    r"(?<!re)search|(?<![a-z])find(?![a-z])|such[e-]|recherch|busca|cerca|zoek|szuka|поиск|検索|搜索", re.IGNORECASE
)
_BOX_NAMES = frozenset({"q", "s", "query", "keyword", "keywords", "kw", "term", "terms"})
# "Save this search" and "search alerts" say search too, and they change something.
_CHANGES_SOMETHING = re.compile(
    r"(?<![a-z])(?:(?:un)?subscribe|newsletter|log.?in|sign.?(?:in|up)|register|save|delete|remove|replace|alerts?"
    r"|checkout|add.to.(?:cart|basket)|comments?)(?![a-z])",
    re.IGNORECASE,
)
_SUBMITS = ("submit", "image")
_UNSENT = (*_SUBMITS, "button", "reset", "file")
_NOTHING_CHOSEN = "select:not([multiple]) option[selected][disabled]"
_PERSONAL_INPUTS = frozenset({"password", "email", "file", "tel"})
_NOT_TEXT = _PERSONAL_INPUTS | {"hidden", "checkbox", "radio", "submit", "image", "button", "reset", "number", "date"}


class NoSearchForm(DataProError):
    """The page has no form that may be submitted."""


@dataclass(frozen=True)
class SearchForm:
    """A form's controls in page order, with the values that the page gave them."""

    action: str
    is_post: bool
    field: str
    controls: tuple[tuple[str, str], ...]
    encoding: str

    def data(self, keyword: str) -> list[tuple[str, bytes]]:
        box = next(n for n, (name, _) in enumerate(self.controls) if name == self.field)
        values = (keyword if n == box else value for n, (_, value) in enumerate(self.controls))
        encoded = (value.encode(self.encoding, "xmlcharrefreplace") for value in values)
        return [(name, value) for (name, _), value in zip(self.controls, encoded, strict=True)]

    def url(self, keyword: str) -> str:
        """Where a GET form leads. Its controls take the place of the action's own query."""
        return f"{self.action.partition('?')[0]}?{urlencode(self.data(keyword))}"


def find_form(page: Page, *, selector: str | None = None, field: str | None = None) -> SearchForm:
    """The form that the user names by selector or by field; else the one that is most plainly a search."""
    # This parser keeps a control inside a form that a table cuts across, as a browser does.
    soup = BeautifulSoup(page.text if "<" in page.text else "", "html.parser")
    where = shown_url(page.url or "the page")
    forms = soup.find_all("form")
    if not forms:
        raise NoSearchForm(
            f"There is no form on {where}. If scripts draw the search box, give result pages as start URLs instead."
        )
    candidates = _selected(soup, selector, where) if selector else forms
    scored = []
    for form in candidates:
        controls = _controls(soup, form)
        boxes = [c for c in controls if (c["name"] == field if field else _is_text_box(c))]
        if boxes:
            box = max(boxes, key=_box_score)
            score = _plainness(form, box, controls)
            if selector or score >= (0 if field else 1):
                scored.append((score, form, box, controls))
    if not scored:
        what = f"{selector!r} has no" if selector else "no harmless form has a" if field else "no form is plainly a"
        lacking = f"field named {field!r}" if field else "text box" if selector else "search"
        raise NoSearchForm(
            f"On {where}, {what} {lacking}. Its forms are: {'; '.join(_describe(soup, f) for f in forms[:6])}. "
            "Name one by its CSS selector (form) and its input (field)."
        )
    _, form, box, controls = max(scored, key=lambda entry: entry[0])
    written = _attribute(form, "action").strip()
    action = absolute(written, base_of(page)) if written else page.url
    if action is None:
        raise NoSearchForm(f"The search form on {where} is sent by a script. Give result pages as start URLs instead.")
    return SearchForm(
        action, _is_post(form), _attribute(box, "name"), _values(form, controls, box), page_encoding(page)
    )


def _selected(soup: BeautifulSoup, selector: str, where: str) -> list[Tag]:
    try:
        matches = soup.select(selector)
    except (SelectorSyntaxError, NotImplementedError) as error:
        raise NoSearchForm(f"The form selector {selector!r} is not CSS. Write it like 'form#search'.") from error
    forms = [tag if tag.name == "form" else tag.find("form") or tag.find_parent("form") for tag in matches]
    if not any(forms):
        listed = "; ".join(_describe(soup, form) for form in soup.find_all("form")[:6])
        raise NoSearchForm(f"No form on {where} matches {selector!r}. Its forms are: {listed}.")
    return [form for form in forms if form]


def _attribute(tag: Tag, name: str) -> str:
    value = tag.get(name) or ""
    return value if isinstance(value, str) else " ".join(value)


def _type(control: Tag) -> str:
    default = {"input": "text", "button": "submit"}.get(control.name)
    return (_attribute(control, "type").lower() or default) if default else control.name


def _is_post(form: Tag) -> bool:
    return _attribute(form, "method").strip().lower() == "post"


def _is_text_box(control: Tag) -> bool:
    return control.name == "input" and _type(control) not in _NOT_TEXT


def _controls(soup: BeautifulSoup, form: Tag) -> list[Tag]:
    """The form's enabled, named controls, with those that join it from outside."""
    kinds = ["input", "select", "textarea", "button"]
    inside = [control for control in form.find_all(kinds) if control.get("form") in (None, form.get("id"))]
    joined = soup.find_all(kinds, attrs={"form": _attribute(form, "id")}) if form.get("id") else []
    controls = {id(control): control for control in (*inside, *joined)}.values()
    return [
        control
        for control in controls
        if control.get("name")
        and not control.has_attr("disabled")
        and not control.find_parent("fieldset", disabled=True)
    ]


def _buttons(form: Tag) -> list[Tag]:
    return [tag for tag in form.find_all(["input", "button"]) if _type(tag) in _SUBMITS]


def _box_score(box: Tag) -> int:
    hints = " ".join(_attribute(box, name) for name in ("type", "name", "id", "placeholder", "aria-label", "role"))
    return 2 * bool(_SAYS_SEARCH.search(hints)) + (_attribute(box, "name").lower() in _BOX_NAMES)


def _plainness(form: Tag, box: Tag, controls: list[Tag]) -> int:
    """Above 0 for a form that is plainly a search, and below 0 for one that plainly is something else."""
    hints = [_attribute(form, name) for name in ("id", "name", "class", "role", "aria-label")]
    hints += [_attribute(form, "action").rpartition("//")[2].partition("/")[2] or _attribute(form, "action")]
    hints += [_attribute(button, "value") + " " + button.get_text() for button in _buttons(form)[:1]]
    personal = any(_type(c) in _PERSONAL_INPUTS or c.name == "textarea" for c in controls)
    if personal or _CHANGES_SOMETHING.search(" ".join(hints)):
        return -1
    score = _box_score(box) + 2 * bool(_SAYS_SEARCH.search(" ".join(hints)))
    # A POST may change something, so a short name for the box is not enough.
    return 0 if _is_post(form) and score < 2 else score


def _values(form: Tag, controls: list[Tag], box: Tag) -> tuple[tuple[str, str], ...]:
    """What pressing Enter in the box sends. form2request knows no disabled or outside controls, so it gets a copy."""
    sent = [c for c in controls if c is box or not (_type(c) in _UNSENT or c.select_one(_NOTHING_CHOSEN))]
    markup = "".join(f'<input name="{escape(_attribute(c, "name"))}">' if c is box else str(c) for c in sent)
    request = form2request(lxml.html.fromstring(f"<form>{markup}</form>", base_url="/"), click=False)
    pairs = parse_qsl(urlsplit(request.url).query, keep_blank_values=True)
    pressed = (_buttons(form) or [c for c in controls if _type(c) in _SUBMITS])[:1]
    for button in (c for c in controls if pressed and c is pressed[0]):  # its click drops a button that has no value
        name, value = _attribute(button, "name"), _attribute(button, "value")
        pairs += [(f"{name}.x", "0"), (f"{name}.y", "0")] if _type(button) == "image" else [(name, value)]
    return tuple(pairs)


def _describe(soup: BeautifulSoup, form: Tag) -> str:
    name = (
        f"form#{_attribute(form, 'id')}"
        if form.get("id")
        else f"form[action='{shown_url(_attribute(form, 'action'))}']"
    )
    fields = [_attribute(control, "name") for control in _controls(soup, form) if _type(control) != "hidden"]
    return "".join(filter(str.isprintable, f"{name[:80]} with {', '.join(fields[:5])[:80] or 'no field'}"))
