"""Secrets come in through `${...}` references, and are taken out of whatever is stored, logged or shown."""

import html
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, AnyStr
from urllib.parse import quote, quote_plus, unquote

from datapro.errors import DataProError

MASK = "***"

# A shorter value is a page number or a language, and masking it would garble every message.
_SHORTEST_SECRET = 4
# A shorter value turns up inside other words by chance, so it is masked only where it stands alone.
_SHORTEST_UNMISTAKABLE = 8

_REFERENCE = re.compile(r"\$(?P<escaped>\$?)\{(?:(?P<kind>[a-z]+):)?(?P<name>[A-Za-z_0-9][\w./-]*)\}")
_BARE_ORIGIN = re.compile(r"https?://[^/@?#\s]+/?")
_USERINFO = re.compile(r"(?<=://)[^\s/?#\"<>\\]{1,2000}@")
# A value ends at "?", since it may be a URL with a query of its own, and before a sentence's punctuation.
_PARAMETER = re.compile(r"(?P<lead>[?&;#](?P<name>[\w.%\[\]-]{1,60})=)(?P<value>[^\s?&;#\"'<>\\]*[^\s?&;#\"'<>\\).,:])")
_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|authorization|sess(?:ion)?id|jwt|hmac"
    r"|(?:api|access|auth|app|client|private|secret|session|subscription|license|consumer)key(?:id)?)$"
    r"|^(?:pwd|pass|pw|auth|sig|bearer|otp|csrf|xsrf)$"
)
# These name a sort order or an article as often as a credential. A short word or number is taken for the former.
_DOUBTFUL_NAMES = frozenset({"key", "sid", "session", "ticket", "appid"})
_PLAIN_VALUE = re.compile(r"[a-z_]{1,12}|[\d-]{1,10}")

# The reply headers that help to read a page or to tell why it failed. No other is ever kept.
_HARMLESS_HEADERS = frozenset(
    {"content-type", "content-language", "date", "last-modified", "retry-after", "server", "cf-mitigated"}
)

_resolvers: dict[str, Callable[[str], str]] = {}
_remembered: dict[str, re.Pattern[str]] = {}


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


def remember(value: str) -> None:
    """Have `redact` mask this value from now on, in each spelling that a URL, JSON or HTML would give it."""
    value = value.strip()
    if len(value) < _SHORTEST_SECRET or _BARE_ORIGIN.fullmatch(value):
        return
    raw = value.encode(errors="surrogateescape")
    spellings = {value, quote(raw), quote(raw, safe=""), quote_plus(raw), html.escape(value), json.dumps(value)[1:-1]}
    for spelling in spellings - _remembered.keys():
        pattern = re.escape(spelling)
        alone = len(spelling) < _SHORTEST_UNMISTAKABLE
        _remembered[spelling] = re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])" if alone else pattern)
    if userinfo := _USERINFO.search(value):
        remember(unquote(userinfo[0][:-1].partition(":")[2]))
    elif value.lower().startswith(("bearer ", "basic ", "token ")):
        remember(value.partition(" ")[2])


def hide_known(content: AnyStr) -> AnyStr:
    """Mask remembered values and nothing else, for data that `redact` might alter.

    Bytes may be in any encoding that extends ASCII.
    """
    if isinstance(content, bytes):
        return _as_text(hide_known, content) if _remembered else content
    for spelling in sorted([known for known in tuple(_remembered) if known in content], key=len, reverse=True):
        content = _remembered[spelling].sub(MASK, content)
    return content


def redact(text: str) -> str:
    """Mask remembered values, the user and password of any URL, and query parameters named like a credential."""
    text = hide_known(text)
    if "@" in text:
        text = _USERINFO.sub(f"{MASK}@", text)
    return _PARAMETER.sub(_mask_parameter, text) if "=" in text else text


def redact_all(value: Any) -> Any:
    """A copy of JSON-like data with every string in it redacted."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {redact_all(key): redact_all(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [redact_all(inner) for inner in value]
    return value


def redact_body(body: bytes) -> bytes:
    """Redact a page in any encoding that extends ASCII, and leave every other byte as it was."""
    return _as_text(redact, body)


def harmless_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The reply headers that may be stored, with their names in lower case."""
    return {name.lower(): redact(value) for name, value in headers.items() if name.lower() in _HARMLESS_HEADERS}


def _as_text(mask: Callable[[str], str], body: bytes) -> bytes:
    return mask(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")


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
    remember(value)
    return value


def _mask_parameter(parameter: re.Match[str]) -> str:
    name = re.sub(r"%5[bd]|[^a-z]", "", parameter["name"].lower())
    if _SECRET_NAME.search(name) or (name in _DOUBTFUL_NAMES and not _PLAIN_VALUE.fullmatch(parameter["value"])):
        return parameter["lead"] + MASK
    return parameter[0]
