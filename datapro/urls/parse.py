"""Links resolved as a browser resolves them, and cut into tokens that have one spelling each."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

import ada_url

from datapro.secrets import MASK, without_credentials

# Servers refuse a longer request line, and no real page lies deeper. Beyond these a link is a trap or an accident.
MAX_LENGTH = 8000
MAX_DEPTH = 40
# The name under which a query holds a path, as in index.php?/topic/12.
PATH_IN_QUERY = "/"

_WHOLE = re.compile(r"(https?)://(?:[^/@]*@)?([^/]*)([^?#]*)(?:\?([^#]*))?")
# Servlets and ASP.NET put the session into the path when they doubt that the client keeps cookies.
_PATH_SESSION = re.compile(r";(?:[a-z]*sess(?:ion)?_?id|sid)=[^/]*|/\((?:[A-Z]\(\w+\))+\)(?=/|$)", re.IGNORECASE)
_SESSION_NAME = re.compile(r"\w*sess(?:ion)?_?id\w*|cfid|cftoken|oscsid|zenid", re.IGNORECASE)
# With a short word or number, this is a session of a parliament or a conference, and says which page is meant.
_SITTING = re.compile(r"(?i:\w*session_?id)=(?:[a-z_]{1,12}|[\d-]{1,10})")
# These also name a story or a search, so the value has to look like a key.
_DOUBTFUL_SESSION = re.compile(r"(?:s|sid|session)=(?=\d*[a-z])[0-9a-z]{24,}", re.IGNORECASE)
_TRACKING_NAME = re.compile(r"utm_\w+|[a-z]{1,4}clid|mc_[ce]id|_ga|_gl")
_BARE = re.compile(r"[A-Za-z0-9._~:-]*")
_PARAMETER = re.compile("[&;]([^&;]*)")
_SEPARATOR = re.compile("[&;]")


class Address(NamedTuple):
    """What a URL says about its page. The scheme, `www.`, the fragment, sessions and credentials say nothing."""

    host: str
    segments: tuple[str, ...]
    query: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        return spelled(*self)


def spelled(host: str, segments: Sequence[str], query: Sequence[tuple[str, str]]) -> str:
    pairs = "&".join(value if name == PATH_IN_QUERY else f"{name}={value}" for name, value in query)
    return f"{host}/{'/'.join(segments)}{'?' if query else ''}{pairs}"


def absolute(link: object, base: str | None = None) -> str | None:
    """The http(s) URL that a browser would request for this link, or None if it would request none."""
    if not isinstance(link, str) or len(link) > MAX_LENGTH:
        return None
    try:
        url = ada_url.join_url(base, link) if base else ada_url.normalize_url(link)
    except ValueError:
        return None
    return url.partition("#")[0] if url.startswith(("http://", "https://")) else None


def parse(link: object, base: str | None = None) -> Address | None:
    """Cut a link into tokens. None for what is not a web address."""
    parts = _WHOLE.match(absolute(link, base) or "")
    if parts is None:
        return None
    _, host, path, query = parts.groups("")
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    segments = tuple(_token(segment, unsafe="%/?#{}") for segment in path.split("/") if segment)
    if len(segments) > MAX_DEPTH:
        return None
    return Address(host.removeprefix("www."), segments, _parameters(query) if query else ())


def shown_url(url: str) -> str:
    """A URL as it may be stored or printed: without its session, and with credentials masked."""
    address, _, query = url.partition("?")
    query = _PARAMETER.sub(lambda found: "" if _is_session(found[1]) else found[0], f"&{query}")[1:]
    return without_credentials(_PATH_SESSION.sub("", address) + ("?" if query else "") + query)


def _is_session(pair: str) -> bool:
    if _SESSION_NAME.fullmatch(pair.partition("=")[0]):
        return not _SITTING.fullmatch(pair)
    return bool(_DOUBTFUL_SESSION.fullmatch(pair))


def _parameters(query: str) -> tuple[tuple[str, str], ...]:
    found = []
    for pair in _SEPARATOR.split(query):
        name, _, value = pair.replace("+", " ").partition("=")
        if name.startswith(("/", "%2F", "%2f")):
            found.append((PATH_IN_QUERY, _token(pair.replace("+", " "), unsafe="%&;#{}+")))
        elif name and not _is_session(pair) and not _TRACKING_NAME.fullmatch(name):
            found.append((_token(name, unsafe="%&;#{}+="), _token(value, unsafe="%&;#{}+")))
    return tuple(found)


def _token(text: str, *, unsafe: str) -> str:
    """Decode what is readable. What would be taken for syntax, or would act on a terminal, stays encoded."""
    if _BARE.fullmatch(text):
        return text
    return "".join(
        quote(char, safe="", errors="surrogateescape")
        if char in unsafe or char == " " or not char.isprintable()
        else char
        for char in unquote(text, errors="surrogateescape")
    )


def masked(name: str, value: str) -> str:
    """A parameter's value, or a mask if it is a credential."""
    pair = f"?{name}={value}"
    return value if without_credentials(pair) == pair else MASK
