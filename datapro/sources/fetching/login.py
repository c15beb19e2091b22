"""Signing in through a site's form, and again when the session ends. A login that was refused is not sent again."""

import hashlib
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from enum import Enum
from typing import TYPE_CHECKING, NoReturn

from datapro.pages.page import Page
from datapro.pages.text import text_of
from datapro.secrets import redact, remember, resolve
from datapro.sources.fetching.addresses import Territory
from datapro.sources.fetching.options import LoginOptions
from datapro.sources.fetching.replies import FetchFailed, LoginFailed, Reply, as_page
from datapro.sources.forms import FormUnusable, HtmlForm, attribute, control_type, described, encoded, forms_of
from datapro.store import hosts
from datapro.store.database import Store
from datapro.urls.links import links_of, page_encoding
from datapro.urls.parse import parse, shown_url
from datapro.wording import printable

if TYPE_CHECKING:
    from bs4 import Tag

# Some pages are closed to members too. After this many new sessions in a row that opened nothing, none is started.
_FRUITLESS_SIGN_INS = 3
_SIGNS_OUT = re.compile(r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|abmelden|d[eé]connexion)(?![a-z])", re.IGNORECASE)
_NAMES_USER = re.compile(r"user|login|mail|account|name", re.IGNORECASE)
_SAYS_WHY = "//*[@role='alert' or contains(@class, 'error') or contains(@class, 'alert')][not(.//input)]"

Submit = Callable[[str, Sequence[tuple[str, bytes]], str], Reply]


class _Standing(Enum):
    """What a reply says about the session."""

    SIGNED_IN = "nothing speaks against it"
    DOUBTFUL = "a visitor would get this, and a member might"
    SIGNED_OUT = "only a visitor gets this"


class Login:
    """One source's session. Threads may share it.

    `open_page` gets the login page, through a browser if asked to. `submit` sends a form from a page.
    """

    def __init__(
        self,
        options: LoginOptions,
        territory: Territory,
        store: Store | None,
        *,
        open_page: Callable[[bool], Reply],
        submit: Submit,
    ) -> None:
        self._options, self._territory, self._store = options, territory, store
        self._open_page, self._submit = open_page, submit
        self._user, self._password = resolve(options.user), resolve(options.password)
        self._fields = {name: resolve(value) for name, value in options.fields.items()}
        remember(self._password)
        self._where = shown_url(redact(resolve(options.page)))
        self._lock = threading.Lock()
        self._session = self._fruitless = 0
        self._has_worked = False
        self._failure: LoginFailed | None = None
        self._boxes: set[str] = set()  # the names of the form's two inputs
        self._addresses = [parse(resolve(options.page))]  # of the login page, before and after its redirects
        self._only_visitors_get_link = False

    def signed_in(self, fetch: Callable[[], Reply]) -> Reply:
        """What `fetch` gives to a member."""
        session = self._session_after(0)
        standing = self._standing(reply := fetch())
        if standing is _Standing.SIGNED_OUT and not self._has_worked:
            self._refuse(f"{shown_url(reply.url)} {self._sign()} right after it")
        if standing is not _Standing.SIGNED_IN and self._fruitless < _FRUITLESS_SIGN_INS:
            self._session_after(session)
            standing = self._standing(reply := fetch())
            self._fruitless = 0 if standing is _Standing.SIGNED_IN else self._fruitless + 1
        if standing is _Standing.SIGNED_OUT:
            raise FetchFailed.at(reply.url, f"it {self._sign()} after a new login. Open it as this user in a browser.")
        self._has_worked |= standing is _Standing.SIGNED_IN
        return reply

    def is_at(self, url: str) -> bool:
        """Whether this is the login page, whatever it is told of where to go next."""
        found = parse(url)
        return found is not None and any(
            own and own[:2] == found[:2] and set(own.query) <= set(found.query) for own in self._addresses
        )

    def _session_after(self, ended: int) -> int:
        """The number of a later session than this. Of the threads that ask, one signs in."""
        with self._lock:
            if self._failure is None and self._session == ended:
                try:
                    with self._store.lock(f"login at {self._where}") if self._store else nullcontext():
                        self._sign_in()
                    self._session += 1
                except (FetchFailed, FormUnusable) as error:
                    self._failure = LoginFailed(f"Cannot sign in. {error}")
            if self._failure:
                raise self._failure
            return self._session

    def _sign_in(self) -> None:
        if self._store:
            with self._store.reading() as db:
                was_refused = hosts.has_refused(db, self._options.page, self._fingerprint())
            if was_refused:
                self._fail(f"{self._where} refused this login before")
        page = self._login_page(in_browser=False)
        if self._session and _offers_sign_out(page) and not _password_boxes(page):
            return  # the session has not ended
        if not _password_boxes(page):
            page = self._login_page(in_browser=True)
        action, values = self._filled(page)
        self._addresses[1:] = [parse(page.url)]
        self._judge(self._submit(action, encoded(values, page_encoding(page)), page.url or ""))

    def _login_page(self, *, in_browser: bool) -> Page:
        reply = self._open_page(in_browser)
        page = as_page(reply)
        # Some sites show their form with the status that asks for a login.
        if page is None or not (reply.ok or _password_boxes(page)):
            raise FormUnusable(f"{self._where} answered {reply.status}, with no form. Check fetch.login.page.")
        return page

    def _filled(self, page: Page) -> tuple[str, list[tuple[str, str]]]:
        forms = forms_of(page, self._options.form)
        usable = [(form, boxes) for form in forms if (boxes := _login_boxes(form))]
        if not usable:
            listed = described(forms) if forms else "If scripts draw the form, set fetch.render."
            raise FormUnusable(f"{self._where} has no form with a user and one password. {listed}")
        form, (user, password) = min(usable, key=lambda pair: _ranking(pair[0]))
        if not form.is_post or form.action is None:
            raise FormUnusable(
                f"The form at {self._where} is sent by a script, or puts the password in a URL. "
                "Give a session's cookie as fetch.cookies instead."
            )
        if not self._territory.owns_page(form.action):
            raise FormUnusable(
                f"The form at {self._where} would send the password to {shown_url(form.action)} . "
                "If that is meant, add its host to fetch.trusted_hosts."
            )
        given = {attribute(user, "name"): self._user, attribute(password, "name"): self._password}
        self._boxes = set(given)
        given |= self._fields
        return form.action, [*(pair for pair in form.values(user, password) if pair[0] not in given), *given.items()]

    def _judge(self, answer: Reply) -> None:
        if answer.status >= 500 or answer.status == 429:
            raise FetchFailed.at(answer.url, f"the server answered {answer.status}. Try later.")
        page = as_page(answer)
        if page and self._shows_form(page) and not self._is_members(page):
            self._refuse(
                f'it says "{printable(said)}"' if (said := _complaint(page).rstrip(".")) else "it shows the form again"
            )
        if not answer.ok and not answer.is_redirected:  # the page that a login leads on to need not exist
            self._refuse(f"it answered {answer.status}")
        self._has_worked |= bool(page and self._is_members(page))
        self._only_visitors_get_link = bool(page and answer.ok and answer.is_html and not self._links_to_form(page))

    def _standing(self, reply: Reply) -> _Standing:
        if not self._territory.owns_page(reply.url):
            return _Standing.SIGNED_IN
        page = as_page(reply) if reply.is_html else None
        if page and self._is_members(page):
            return _Standing.SIGNED_IN
        if page and (self._shows_form(page) or (self._options.signed_in and reply.ok)):
            return _Standing.SIGNED_OUT
        is_doubtful = reply.status in (401, 403) or (
            page and self._only_visitors_get_link and self._links_to_form(page)
        )
        return _Standing.DOUBTFUL if is_doubtful else _Standing.SIGNED_IN

    def _is_members(self, page: Page) -> bool:
        mark = self._options.signed_in
        return bool(page.root.cssselect(mark, translator="html")) if mark else _offers_sign_out(page)

    def _shows_form(self, page: Page) -> bool:
        return bool(_password_boxes(page)) and self._boxes <= {box.get("name") for box in page.root.iter("input")}

    def _links_to_form(self, page: Page) -> bool:
        return any(map(self.is_at, links_of(page)))

    def _sign(self) -> str:
        mark = self._options.signed_in
        return f"lacks {mark!r} (fetch.login.signed_in)" if mark else "shows the login form"

    def _refuse(self, why: str) -> NoReturn:
        if self._store:
            with self._store.writing() as db:
                hosts.note_refusal(db, self._options.page, self._fingerprint())
        self._fail(f"{self._where} refused the login: {why.rstrip('.')}")

    def _fail(self, what: str) -> NoReturn:
        self._failure = LoginFailed(
            redact(
                f"{what}. So that the account is not locked, it is not sent again until fetch.login or its secrets "
                "change. If they are right, run `datapro accept login SOURCE`."
            )
        )
        raise self._failure

    def _fingerprint(self) -> str:
        """Tells one login from the next. It is slow to work out, and too short to confirm a guess at the password."""
        options = self._options
        told = repr((self._password, sorted(self._fields.items()), options.form, options.signed_in)).encode()
        return hashlib.scrypt(told, salt=repr((self._where, self._user)).encode(), n=2**14, r=8, p=1, dklen=3).hex()


def _password_boxes(page: Page) -> list[str]:
    return [box.get("name", "") for box in page.root.iter("input") if box.get("type", "").lower() == "password"]


def _login_boxes(form: HtmlForm) -> "tuple[Tag, Tag] | None":
    """The inputs for the user and the password. A form that asks for two passwords makes or changes an account."""
    passwords = [n for n, control in enumerate(form.controls) if control_type(control) == "password"]
    if len(passwords) != 1:
        return None
    before = [c for c in reversed(form.controls[: passwords[0]]) if control_type(c) in ("text", "email", "tel")]
    user = max(before, key=lambda box: bool(_NAMES_USER.search(attribute(box, "name"))), default=None)
    return None if user is None else (user, form.controls[passwords[0]])


def _ranking(form: HtmlForm) -> tuple[bool, int]:
    """Least for the form that is most plainly a login."""
    hints = " ".join(attribute(form.tag, name) for name in ("id", "name", "class", "action"))
    hints += " ".join(attribute(control, "autocomplete") for control in form.controls)
    makes_account = bool(re.search(r"regist|sign.?up|new-password", hints, re.IGNORECASE))
    return makes_account, sum(control_type(control) in ("text", "email", "tel") for control in form.controls)


def _offers_sign_out(page: Page) -> bool:
    ways = ((way.get("href") or way.get("action") or "", text_of(way)) for way in page.root.iter("a", "form", "button"))
    # An article may be about signing out, so neither a long label nor a long address counts.
    return any(
        _SIGNS_OUT.fullmatch(label) or any(_SIGNS_OUT.fullmatch(part) for part in re.split(r"[/?&=.]", target))
        for target, label in ways
    )


def _complaint(page: Page) -> str:
    """The site's own words. An error beside an input says more than the banner above the form."""
    found = page.root.xpath(_SAYS_WHY)
    return max((text for element in found if len(text := text_of(element)) < 300), key=len, default="")
