"""Secrets come in through `${...}` references, and are taken out of whatever is stored, logged or shown."""

import html
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, AnyStr
from urllib.parse import quote, quote_plus, unquote

from datapro.errors import DataProError

MASK = "***"

# A shorter value is a page number or a language, and masking it would garble every message.
_SHORTEST_SECRET = 4
# A shorter value turns up inside other words by chance, so it is masked only where it stands alone.
_SHORTEST_UNMISTAKABLE = 8

_REFERENCE = re.compile(r"\$(?P<escaped>\$?)\{(?:(?P<kind>[a-z]+):)?(?P<name>[A-Za-z_0-9][\w./-]*)\}")
_ADDRESS = re.compile(r"(?i)https?://[^/?#\s]+(\S*)")
_USERINFO = re.compile(r"(?<=://)[^\s/?#\"<>\\]{1,2000}@")
# A value ends at "?", since it may be a URL with a query of its own, and before a sentence's punctuation.
_PARAMETER = re.compile(r"(?P<lead>[?&;#](?P<name>[\w.%\[\]-]{1,60})=)(?P<value>[^\s?&;#\"'<>\\]*[^\s?&;#\"'<>\\).,:])")
_SECRET_PARAMETER = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|authorization|sessid|jwt|hmac"
    r"|(?:api|access|auth|app|client|private|secret|session|subscription|license|consumer)key(?:id)?)$"
    r"|^(?:pwd|pass|pw|auth|sig|bearer|otp|csrf|xsrf)$"
)
# How a scraper's traceback or a database driver quotes a login.
_QUOTED_LOGIN = re.compile(
    r"""(?i)(authorization["']?: b?["']?(?:bearer|basic|token) |(?<=\s)password=)[^\s"',;]{4,}"""
)
# These name a sort order, an article or a parliament's session as often as a credential. A short word or number is
# taken for the former.
_DOUBTFUL_PARAMETER = re.compile(r"key|sid|session|[a-z]*sessionid|ticket|appid")
_WORD_OR_NUMBER = re.compile(r"[a-z_]{1,12}|[\d-]{1,10}")

# A variable or an option is named in whole words, so COMPASS and ASSESSMENT are none of these.
_SECRET_WORDS = frozenset(
    {"token", "secret", "password", "passwd", "pass", "pwd", "pw", "pin", "auth", "cred", "creds", "credentials"}
    | {"cookie", "cookies", "jwt", "bearer", "dsn", "hook", "webhook", "login", "apikey"}
)
_ABOUT_A_SECRET = frozenset({"file", "path", "dir", "name", "type", "mode", "method", "page", "header", "count", "ttl"})
_SWITCH_VALUES = frozenset({"true", "false", "none", "basic", "bearer"})
# A name and its value in a command: `--token X`, `--token=X`, `-a api_key=X`, `X-Api-Key: X` or `-u ann:X`.
_ARGUMENT = re.compile(
    r"""(?<![\w-])(?=(?P<name>--?[\w-]{1,60}(?=[\s\0])|[\w-]{1,60}(?=[=:]))[=:\s\0]\s*"""
    r"""(?:(?<=\0)(?P<word>[^\0]+)|"(?P<double>[^"\0]*)"|'(?P<single>[^'\0]*)'"""
    r"""|(?i:(?:bearer|basic|token) )?(?P<bare>[^\s"'&;\0]+)))"""
)

# In source code: a name that is given a string, and a string that is too random to be anything but a key.
_ASSIGNED = re.compile(r"""(?P<name>[\w-]{1,60})["'\]]*\s*(?::\s*str\s*)?[=:]\s*[({]?[bfr]?["'](?P<value>[^"']{4,})""")
_QUOTED_KEY = re.compile(r"""["'](?=(?:[^"'\d]*\d){4})(?=[^"']*[A-Za-z])[\w+=-]{24,}["']""", re.ASCII)

# Of a header or a cookie.
_SECRET_NAME = re.compile(
    r"(?i)auth(?!or(?!i))|token|secret|key(?!word)|pass|cred|cookie|sess|jwt|srf|hook|login"
    r"|(?<![a-z])(?:pwd?|pin|sid|dsn)(?![a-z])"
)
# Words, a number or a date: a search term or a category, which pages and their data rightly repeat.
_PLAIN_WORD = r"(?:[^\W\d_][^\W\dA-Z_]{0,19}|[A-Z]{2,5}|\d{1,8})"
_PLAIN = re.compile(rf"{_PLAIN_WORD}(?:[ _.,+/-]+{_PLAIN_WORD})*")
# Long enough that it cannot be guessed, as tokens are made. Product numbers are shorter.
_TOKEN = re.compile(r"[\w.~%=+:-]{16,}", re.ASCII)

# The reply headers that help to read a page or to tell why it failed. No other is ever kept.
_HARMLESS_HEADERS = frozenset(
    {"content-type", "content-language", "date", "last-modified", "retry-after", "server", "cf-mitigated"}
)

_resolvers: dict[str, Callable[[str], str]] = {}
_remembered: set[str] = set()
# Values that look made up, and that nothing names a credential. A product's number is one, so data keeps them.
_doubtful: set[str] = set()


class SecretMissing(DataProError):
    """A `${...}` reference names something that is not there."""


def register_resolver(kind: str, resolver: Callable[[str], str]) -> None:
    """Let `${kind:name}` stand for `resolver(name)`."""
    _resolvers[kind] = resolver


def resolve(text: str) -> str:
    """Expand `${NAME}` from the environment and `${kind:name}` through a resolver; `$${NAME}` stays `${NAME}`.

    Give it only text that the user wrote, never text from a page.
    """
    return _REFERENCE.sub(_expand, text)


def remember(*secrets: str) -> None:
    """Have `redact` and `hide_known` mask these values from now on."""
    _remembered.update(_spellings(secrets))


def knows_credentials() -> bool:
    return bool(_remembered)


def secrets_in_command(words: Sequence[str]) -> set[str]:
    """The credentials among a command's arguments, also inside a line for a shell."""
    found = {secret for word in words for part in word.split() for secret in secrets_in(part.strip("\"'"))}
    whole = [part for word in words if "=" in word for part in f"-{word}".split("=", 1)]  # a value may hold spaces
    for argument in _ARGUMENT.finditer("\0".join([*words, "", *whole])):
        name, value = argument["name"], next(filter(None, argument.group("word", "double", "single", "bare")), "")
        if name in ("-u", "--user", "--proxy-user"):
            found.add(value.partition(":")[2])
        elif _names_credential(name, value) and not value.startswith("-") and value.lower() not in _SWITCH_VALUES:
            found |= _secret_parts(value, surely=True)
    return found - {""}


def holds_secret(line: str) -> bool:
    """Whether a line of source code seems to."""
    is_named = any(_names_credential(found["name"], found["value"]) for found in _ASSIGNED.finditer(line))
    return is_named or bool(_QUOTED_KEY.search(line)) or redact(line) != line


def secrets_in(url: str = "", headers: Iterable[tuple[str, str]] = ()) -> set[str]:
    """The credentials in a request or its reply: the URL's password and keys, logins, tokens and session cookies."""
    found = {unquote(parameter["value"]) for parameter in _PARAMETER.finditer(url) if _is_secret(parameter)}
    if userinfo := _USERINFO.search(url):
        user, colon, password = userinfo[0][:-1].partition(":")
        found.add(unquote(password if colon and password else user))
    for name, value in headers:
        if name.lower() in ("cookie", "set-cookie"):
            pairs = (pair.partition("=") for pair in re.split("[;\n]|, ", value))
            found.update(text for cookie, _, text in pairs if _is_secret_cookie(cookie, text.strip()))
        elif _SECRET_NAME.search(name) and name.lower() not in (":authority", "www-authenticate"):
            found.update(text for text in (value, value.rpartition(" ")[2]) if len(text) >= _SHORTEST_UNMISTAKABLE)
    return found - {MASK}


def hide_known(content: AnyStr, also: Iterable[str] = ()) -> AnyStr:
    """Mask remembered values, and those in `also`, and nothing else: for data, which `redact` might alter.

    Bytes may be in any encoding that extends ASCII.
    """
    return _hide(content, _remembered.union(_spellings(also)) if also else tuple(_remembered))


def _hide(content: AnyStr, spellings: Collection[str]) -> AnyStr:
    if not spellings:
        return content
    text = content if isinstance(content, str) else content.decode(errors="surrogateescape")
    for spelling in sorted([known for known in spellings if known in text], key=len, reverse=True):
        if len(spelling) >= _SHORTEST_UNMISTAKABLE:
            text = text.replace(spelling, MASK)
        else:
            text = re.sub(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", MASK, text)
    return text if isinstance(content, str) else text.encode(errors="surrogateescape")


def redact(text: str) -> str:
    """For a message: mask credentials, and any reference's value that may be one."""
    return _hide(without_credentials(text), tuple(_doubtful))


def without_credentials(text: str) -> str:
    """Mask remembered values, a URL's user and password, a quoted login, and parameters named like a credential."""
    if _remembered:
        text = hide_known(text)
    if "@" in text:
        text = _USERINFO.sub(f"{MASK}@", text)
    if "password=" in text or "uthorization" in text:
        text = _QUOTED_LOGIN.sub(rf"\1{MASK}", text)
    if "=" in text:
        text = _PARAMETER.sub(lambda found: found["lead"] + MASK if _is_secret(found) else found[0], text)
    return text


def redact_all(value: Any) -> Any:
    """A copy of JSON-like data with every string in it redacted."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {redact_all(key): redact_all(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [redact_all(inner) for inner in value]
    return value


def harmless_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The reply headers that may be stored, with their names in lower case."""
    return {name.lower(): redact(value) for name, value in headers.items() if name.lower() in _HARMLESS_HEADERS}


def _spellings(secrets: Iterable[str]) -> set[str]:
    """Each secret as a URL, JSON or HTML would spell it."""
    spellings = set()
    for secret in map(str.strip, secrets):
        if len(secret) >= _SHORTEST_SECRET:
            raw = secret.encode(errors="replace")
            spellings |= {secret, quote(raw), quote(raw, safe=""), quote_plus(raw), html.escape(secret)}
            spellings |= {(in_json := json.dumps(secret)[1:-1]), in_json.replace("/", "\\/")}
    return spellings


def _expand(reference: re.Match[str]) -> str:
    kind, name = reference["kind"], reference["name"]
    if reference["escaped"]:
        return reference[0][1:]
    if kind is None:
        if name not in os.environ:
            raise SecretMissing(f"{reference[0]} is not set. Set the environment variable {name}.")
        value = os.environ[name]
    elif kind in _resolvers:
        value = _resolvers[kind](name)
    elif kind == "prefect":
        raise SecretMissing(
            f"{reference[0]} is a Prefect block, and this command does not start Prefect. "
            "Use `datapro run`, or an environment variable: ${NAME}."
        )
    else:
        raise SecretMissing(f"{reference[0]} is of an unknown kind. Write ${{NAME}} or ${{prefect:block-name}}.")
    remember(*_secret_parts(value.strip(), surely=kind is not None or _names_credential(name, value)))
    _doubtful.update(_spellings(_opaque_parts(value.strip())))
    return value


def _names_credential(name: str, value: str) -> bool:
    """TOKEN_FILE names a file, and SORT_KEY=price a field."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()) or [""]
    if words[-1] in _ABOUT_A_SECRET or words[0] == "no":
        return False
    if _SECRET_PARAMETER.search("".join(words)) or _SECRET_WORDS.intersection(words):
        return True
    return any(map(_DOUBTFUL_PARAMETER.fullmatch, words)) and not _PLAIN.fullmatch(value)


def _secret_parts(value: str, *, surely: bool) -> set[str]:
    """What to mask of a reference's value. Masking a search term or a shop's address would spoil the data."""
    parts = secrets_in(value)
    if re.match("(?i)(?:bearer|basic|token) ", value):
        parts.add(value.partition(" ")[2])
    if address := _ADDRESS.fullmatch(value):
        return parts | {value} | _opaque_parts(value) if surely and len(address[1]) > 1 else parts
    return parts | {value} if surely else parts


def _opaque_parts(value: str) -> set[str]:
    if address := _ADDRESS.fullmatch(value):
        return set(filter(_is_token, re.split("[/?&=#]", address[1])))
    return set() if _PLAIN.fullmatch(value) or _is_path(value) else {value}


def _is_path(value: str) -> bool:
    try:
        return "/" in value and Path(value).expanduser().exists()
    except (OSError, RuntimeError):
        return False


def _is_token(value: str) -> bool:
    return bool(_TOKEN.fullmatch(value)) and not _PLAIN.fullmatch(value)


def _is_secret_cookie(name: str, value: str) -> bool:
    """Other cookies hold a currency or the last item seen, which the page rightly repeats."""
    return _is_token(value) or (len(value) >= _SHORTEST_UNMISTAKABLE and bool(_SECRET_NAME.search(name)))


def _is_secret(parameter: re.Match[str]) -> bool:
    name = re.sub(r"%5[bd]|[^a-z]", "", parameter["name"].lower())
    doubtful = _DOUBTFUL_PARAMETER.fullmatch(name) and not _WORD_OR_NUMBER.fullmatch(parameter["value"])
    return bool(doubtful or _SECRET_PARAMETER.search(name))
