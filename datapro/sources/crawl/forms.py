"""Finding a site's search form, and filling it as a browser would."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from bs4 import Tag

from datapro.pages.page import Page
from datapro.sources.forms import FormUnusable, HtmlForm, attribute, control_type, described, encoded, forms_of
from datapro.urls.links import page_encoding
from datapro.urls.parse import shown_url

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
_PERSONAL_INPUTS = frozenset({"password", "email", "file", "tel"})
_NOT_TEXT = _PERSONAL_INPUTS | {"hidden", "checkbox", "radio", "submit", "image", "button", "reset", "number", "date"}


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
        pairs = ((name, keyword if n == box else value) for n, (name, value) in enumerate(self.controls))
        return encoded(pairs, self.encoding)

    def url(self, keyword: str) -> str:
        """Where a GET form leads. Its controls take the place of the action's own query."""
        return f"{self.action.partition('?')[0]}?{urlencode(self.data(keyword))}"


def find_form(page: Page, *, selector: str | None = None, field: str | None = None) -> SearchForm:
    """The form that the user names by selector or by field; else the one that is most plainly a search."""
    where = shown_url(page.url or "the page")
    forms = forms_of(page, selector)
    if not forms:
        raise FormUnusable(
            f"There is no form on {where}. If scripts draw the search box, give result pages as start URLs instead."
        )
    scored = []
    for form in forms:
        boxes = [c for c in form.controls if (c["name"] == field if field else _is_text_box(c))]
        if boxes:
            box = max(boxes, key=_box_score)
            score = _plainness(form, box)
            if selector or score >= (0 if field else 1):
                scored.append((score, form, box))
    if not scored:
        what = f"{selector!r} has no" if selector else "no harmless form has a" if field else "no form is plainly a"
        lacking = f"field named {field!r}" if field else "text box" if selector else "search"
        raise FormUnusable(
            f"On {where}, {what} {lacking}. {described(forms_of(page))} "
            "Name one by its CSS selector (form) and its input (field)."
        )
    _, form, box = max(scored, key=lambda entry: entry[0])
    if form.action is None:
        raise FormUnusable(f"The search form on {where} is sent by a script. Give result pages as start URLs instead.")
    return SearchForm(form.action, form.is_post, attribute(box, "name"), form.values(box), page_encoding(page))


def _is_text_box(control: Tag) -> bool:
    return control.name == "input" and control_type(control) not in _NOT_TEXT


def _box_score(box: Tag) -> int:
    hints = " ".join(attribute(box, name) for name in ("type", "name", "id", "placeholder", "aria-label", "role"))
    return 2 * bool(_SAYS_SEARCH.search(hints)) + (attribute(box, "name").lower() in _BOX_NAMES)


def _plainness(form: HtmlForm, box: Tag) -> int:
    """Above 0 for a form that is plainly a search, and below 0 for one that plainly is something else."""
    hints = [attribute(form.tag, name) for name in ("id", "name", "class", "role", "aria-label")]
    hints += [attribute(form.tag, "action").rpartition("//")[2].partition("/")[2] or attribute(form.tag, "action")]
    hints += [attribute(button, "value") + " " + button.get_text() for button in form.buttons[:1]]
    personal = any(control_type(c) in _PERSONAL_INPUTS or c.name == "textarea" for c in form.controls)
    if personal or _CHANGES_SOMETHING.search(" ".join(hints)):
        return -1
    score = _box_score(box) + 2 * bool(_SAYS_SEARCH.search(" ".join(hints)))
    # A POST may change something, so a short name for the box is not enough.
    return 0 if form.is_post and score < 2 else score
