"""What leaks into values when extraction goes wrong: markup, bad decoding, code and stand-ins."""

import re
from functools import lru_cache

_SEARCHED = 4000  # characters at each end of a long text

# The bytes 0x80 to 0xBF as Windows-1252 and Latin-1 show them. In UTF-8 they only ever follow a lead byte.
_TRAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_DEBRIS = {
    "wrongly decoded characters": re.compile(
        f"[ÂÃ]{_TRAIL}|[ÄÅ][\x80-\xbf‚„…†‡™›Ÿ]|[â-é]{_TRAIL}{{2}}"
        f"|(?:[Î-ÑØÙ×]{_TRAIL}){{2}}|ðŸ|ï»¿|\ufffd|[\\w.,:]Â(?: |$)"
    ),
    "HTML tags": re.compile(r"</[a-zA-Z][\w:-]*>|<[a-zA-Z][\w:-]*(?: ?/?>| [\w:-]+=)|<!--|<!\[CDATA\["),
    "HTML entities": re.compile(r"&(?:[a-zA-Z]{2,8}\d{0,2}|#\d{2,7}|#[xX][0-9a-fA-F]{2,6});"),
    "escape sequences": re.compile(r"\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\[nrt/](?![a-z]{3})|^b['\"].*['\"]$"),
    "control characters": re.compile(r"[\x00-\x08\x0e-\x1b\x7f]"),
    "script or style code": re.compile(
        r"function ?\w*\([^)]{0,80}\) ?\{|\b(?:var|let|const) \w+ ?=.{0,80};|\{ ?[a-z-]{3,30}: ?[^{};]{1,60}[;}]"
    ),
    "a program's own objects": re.compile(r"\[object \w+\]|<[\w.]+(?: \w+){0,4} at 0x|<Selector |^<Response \["),
}
_SUSPECT = re.compile(r"[^ -%'-;=-Z^-z]|b['\"]|=")  # every kind of debris holds one of these

_STAND_IN = re.compile(
    r"(?i)\{\{.{0,60}\}\}|\$\{.{1,60}\}|<%.{1,60}%>|^%\(?\w*\)?[sd]$|^\{\w*\}$|\bundefined\b|(?-i:\bNaN\b)"
    r"|^(?:loading|please wait|wird geladen|chargement|cargando|caricamento)(?: \w+)? ?(?:\.{2,}|…)?$|^lorem ipsum"
    r"|^data:image/|^(?:sign|log) ?in to |^(?:access denied|just a moment\.*|(?:404 |page )+not found)$"
    r"|^#(?:ref!|value!|name\?|div/0!)$|^javascript:|^about:blank$|^invalid date$"
)
_LONGEST_STAND_IN = 400


def debris_in(text: str) -> str | None:
    """The kind of debris in a text, if it has any."""
    if len(text) > 2 * _SEARCHED:
        text = f"{text[:_SEARCHED]} {text[-_SEARCHED:]}"
    if not _SUSPECT.search(text):
        return None
    return next((kind for kind, pattern in _DEBRIS.items() if pattern.search(text)), None)


def find_debris(text: str) -> re.Match[str] | None:
    """Where the debris is that `debris_in` names."""
    return _DEBRIS[kind].search(text) if (kind := debris_in(text)) else None


def is_guard_text(text: str) -> bool:
    """Whether a site has hidden part of the text from robots. It does so in single values, not in whole fields."""
    return "[email protected]" in text


@lru_cache(maxsize=1 << 12)
def is_stand_in(text: str) -> bool:
    """Whether a text is what a page shows before, or instead of, the real value."""
    return _STAND_IN.search(text[:_LONGEST_STAND_IN]) is not None
