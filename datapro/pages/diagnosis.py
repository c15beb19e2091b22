"""Why pages gave no good data, when the cause is not a new layout. Nothing is repaired or learned from such pages."""

import re
from collections import Counter
from typing import Any

from datapro.pages.json_contents import json_documents
from datapro.pages.page import Page
from datapro.pages.text import UNREAD, squeeze, text_of

FETCH_FAILED = "fetch failed"
BLOCKED = "blocked"
NEEDS_JAVASCRIPT = "needs JavaScript"
EMPTY = "empty"
OTHER_KIND = "other kind of page"
LAYOUT_CHANGED = "layout changed"
FORMAT_CHANGED = "format changed"
SCRAPER_CHANGED = "scraper changed"
UNCHANGED = "unchanged"

_BLOCKING_STATUS = frozenset({401, 403, 407, 429, 451, 999})
_SHORT = 1500  # characters of text; a page with more has content of its own, and may only mention these phrases
_BARE = 200  # characters of text; less than this is a shell
_CHALLENGE = re.compile(
    r"checking (?:if the site|your browser)|(?:verify|confirm|prove|verifying) (?:that )?you(?: are|'re|’re) (?:a )?"
    r"(?:human|not a (?:ro)?bot)|are you a (?:ro)?bot|are you (?:a )?human|not a robot|unusual (?:traffic|activity)"
    r"|automated (?:access|requests|queries)|(?:complete|solve|enter) the (?:captcha|security check|characters)"
    r"|press (?:&|and) hold|pardon our interruption|you(?: have|'ve|’ve) been (?:blocked|rate.limited)"
    r"|request (?:was |has been )?(?:blocked|rejected|unsuccessful)|requested url was rejected"
    r"|access (?:to this page has been |is )?denied|too many requests|enable javascript and cookies|ddos protection",
    re.IGNORECASE,
)
_CHALLENGE_TITLE = re.compile(
    r"\W*(?:just a moment|one moment,? please|attention required|(?:robot|security|bot) check"
    r"|(?:human|bot) verification|captcha|(?:403\W*)?forbidden|(?:401\W*)?unauthori[sz]ed)\W*(?:$|[|–-])",
    re.IGNORECASE,
)
_CHALLENGE_MARKUP = re.compile(r"cf[-_]chl|captcha-delivery|px-captcha|_Incapsula_Resource|g-recaptcha|h-captcha")
_ERROR = re.compile(
    r"\W*(?:(?:http )?error\W*[45]\d\d\b|[45]\d\d\W*(?:$|error)"
    r"|(?:[45]\d\d\W*|oops\W*|sorry\W*)?(?:(?:page |file )?not found"
    r"|(?:internal )?server error|service (?:temporarily )?unavailable|bad gateway|gateway time-?out"
    r"|something went wrong|an error (?:has )?occurred|(?:site |we.re )?(?:down for|under) maintenance)\W*(?:$|[|–-]))",
    re.IGNORECASE,
)
_PLAIN_ERROR = re.compile(r"[45]\d\d\W+\w|error|page not found|unavailable|gateway|maintenance", re.IGNORECASE)
_CONSENT = re.compile(
    r"we (?:value|respect|care about) your privacy|before you continue|(?:we|this (?:web)?site) uses? cookies"
    r"|your privacy choices|cookie.(?:consent|settings|preferences|einstellungen)"
    r"|bevor (?:sie|du) .{0,30}(?:fort|weiter)"
    r"|avant d(?:e continuer|.accéder)|antes de continuar|prima di continuare|voordat (?:je|u) (?:verder|door)"
    r"|(?:verwende[nt]|nutz(?:en|t)|utili[sz]\w+|usamos|usiamo|gebruik\w+) (?:\w+ ){0,2}cookie"
    r"|(?:ihre|deine) privatsphäre|votre vie privée|[st]u privacidad|la tua privacy",
    re.IGNORECASE,
)
_AGREE = re.compile(
    r"\b(?:ac+ep?t+\w*|aceitar|agree|allow all|akzeptieren|zustimmen|einverstanden|akkoord)\b", re.IGNORECASE
)
_LOGIN = re.compile(
    r"\W*(?:please |bitte )?(?:(?:sign|log) ?(?:in|on)|anmeld(?:en|ung)|einloggen|connexion|se connecter|connectez-vous"
    r"|identifiez-vous|inicia[r]? sesión|accedi|inloggen|aanmelden|entrar|zaloguj|logga in|войти|вход)\b",
    re.IGNORECASE,
)
_WANTS_SCRIPTS = re.compile(r"(?:enable|requires?|turn on|need|without)\W+(?:\w+\W+){0,3}javascript", re.IGNORECASE)
_NOTHING_TO_LIST = re.compile(
    r"\b(?:no|0|zero) (?:\w+ ){0,2}(?:results?|items?|records?|matches|entries|found|available|to (?:show|display))\b"
    r"|nothing (?:found|to show|here)|did not match any",
    re.IGNORECASE,
)
_LEAST_DATA = 3  # texts in a page's JSON; fewer are settings


class Diagnosis(str):
    """What is the matter with some pages. It equals its kind, such as `"blocked"`; `reason` says why."""

    __slots__ = ("_reason",)
    _reason: str

    def __new__(cls, kind: str, reason: str = "") -> "Diagnosis":
        diagnosis = super().__new__(cls, kind)
        diagnosis._reason = reason
        return diagnosis

    @property
    def kind(self) -> str:
        return str.__str__(self)

    @property
    def reason(self) -> str:
        return self._reason

    def __reduce__(self) -> tuple[Any, ...]:
        return Diagnosis, (self.kind, self.reason)


def diagnose_page(page: Page) -> Diagnosis | None:
    """Whether a page is blocked, an error page, a shell that needs JavaScript, or blank; else None."""
    if page.status in _BLOCKING_STATUS or page.headers.get("cf-mitigated") == "challenge":
        return Diagnosis(BLOCKED, f"The site refused the request (status {page.status}).")
    if page.data is not None:
        return _bad_status(page) or _error_reply(page.data)
    root = page.root
    body = root.find("body")
    text = "" if body is None else _start_of_text(body)
    titles = [text_of(element) for tag in ("title", "h1") if (element := next(root.iter(tag), None)) is not None]
    if len(text) < _SHORT and (blocked := _challenge(page, text, titles)):
        return blocked
    if failed := _bad_status(page):
        return failed
    # A long page may be about a book or a song of such a name.
    errors = (title for title in titles if _ERROR.match(title) and (len(text) < _SHORT or _PLAIN_ERROR.search(title)))
    if title := next(errors, None):
        return Diagnosis(FETCH_FAILED, f"The site answered with an error page: {title[:80]!r}.")
    return _shell(page, text) if len(text) < _BARE else None


def commonest(diagnoses: list[Diagnosis | None]) -> Diagnosis | None:
    """The commonest diagnosis, when more than half of the pages have one."""
    counts = Counter(diagnosis for diagnosis in diagnoses if diagnosis)
    if 2 * counts.total() <= len(diagnoses):
        return None
    first, count = counts.most_common(1)[0]
    return first if len(diagnoses) == 1 else Diagnosis(first, f"{first.reason} ({count} of {len(diagnoses)} pages)")


def says_nothing_to_list(page: Page) -> bool:
    """Whether a page says that its list is empty."""
    if page.data is not None:
        data = page.data
        lists = [value for value in (data.values() if isinstance(data, dict) else [data]) if isinstance(value, list)]
        return bool(lists) and not any(lists)
    return bool(_NOTHING_TO_LIST.search(text_of(page.root)[:20_000]))


def _start_of_text(body: Any) -> str:
    parts, size = [], 0
    for element in body.iter():
        for part in (element.tail, None if element.tag in UNREAD else element.text):
            if part and not part.isspace():
                parts.append(part)
                size += len(part.strip())
        if size > 2 * _SHORT:
            return squeeze(" ".join(parts))
    return text_of(body)


def _bad_status(page: Page) -> Diagnosis | None:
    if page.status is not None and page.status >= 400:
        return Diagnosis(FETCH_FAILED, f"The site answered with status {page.status}.")
    return None


def _error_reply(data: Any) -> Diagnosis | None:
    if not isinstance(data, dict) or len(data) > 6:
        return None
    said = str(data.get("error") or data.get("errors") or data.get("message") or data.get("detail") or "")[:200]
    if not said or any(isinstance(v, list | dict) and v for key, v in data.items() if key not in ("error", "errors")):
        return None
    if _CHALLENGE.search(said) or _CHALLENGE_TITLE.match(said) or re.search(r"rate.?limit", said, re.IGNORECASE):
        return Diagnosis(BLOCKED, f"The reply says {said[:80]!r}.")
    if data.get("error") or data.get("errors") or _ERROR.match(said):
        return Diagnosis(FETCH_FAILED, f"The reply is an error: {said[:80]!r}.")
    return None


def _challenge(page: Page, text: str, titles: list[str]) -> Diagnosis | None:
    said = next((title for title in titles if _CHALLENGE_TITLE.match(title)), None)
    # A short page of content may still have a form that asks "are you human?", but not as its heading.
    if said is None and (match := _CHALLENGE.search(" ".join([*titles, text if len(text) < 3 * _BARE else ""]))):
        said = match[0]
    if said:
        return Diagnosis(BLOCKED, f"The page is a robot check or a refusal: it says {said[:80]!r}.")
    if len(text) < _BARE // 2 and _CHALLENGE_MARKUP.search(page.text) and not _has_data(page):
        return Diagnosis(BLOCKED, "The page holds a captcha and little else.")
    if _is_consent_wall(page, text, titles):
        return Diagnosis(BLOCKED, "The page asks for consent to cookies, and has little else.")
    asks_password = page.root.find(".//input[@type='password']") is not None
    if asks_password and any(map(_LOGIN.match, titles)):
        return Diagnosis(BLOCKED, "The page asks for a login.")
    return None


def _is_consent_wall(page: Page, text: str, titles: list[str]) -> bool:
    """A banner stands on a page with a heading or a list of its own; a wall stands alone."""
    headings = [text_of(heading) for heading in page.root.iter("h1", "h2", "h3")]
    is_said = any(map(_CONSENT.search, [*titles, *headings[:1], text[:100]]))
    is_alone = all(map(_CONSENT.search, headings)) and len(page.root.xpath("//tr | //li[*[2]] | //article")) < 2  # type: ignore[arg-type, unused-ignore]
    asks = _AGREE.search(text)
    return is_said and is_alone and len(text) < 4 * _BARE and bool(asks) and not _has_data(page)


def _shell(page: Page, text: str) -> Diagnosis | None:
    root = page.root
    scripted = root.find(".//script") is not None
    if scripted and _has_data(page):
        return None
    mounts = root.xpath("//*[@id='app' or @id='root' or @id='__next' or @id='__nuxt' or self::app-root]")
    unmounted = isinstance(mounts, list) and any(len(text_of(mount)) < 15 for mount in mounts)
    waiting = not text or re.fullmatch(r"\W*(?:loading|please wait)\W*", text, re.IGNORECASE)
    is_bare = len(text) < _BARE // 2 and (root.find(".//h1") is None or _WANTS_SCRIPTS.search(text))
    if (scripted and (unmounted or waiting)) or (is_bare and _WANTS_SCRIPTS.search(page.text[:20_000])):
        return Diagnosis(NEEDS_JAVASCRIPT, "The page is a shell that its scripts fill in. Fetch it with a browser.")
    if not text and not root.xpath("boolean(//img | //a[@href] | //meta[@property or @itemprop])"):
        return Diagnosis(EMPTY, "The page has no content at all.")
    return None


def _has_data(page: Page) -> bool:
    # Any page passes settings to functions, so only a call with a list of items counts.
    data = [contents for document, contents in json_documents(page) if contents.objects or document.name[-2:] != "()"]
    return sum(len(texts) for contents in data for texts in contents.scalars.values()) >= _LEAST_DATA
