"""The notation of URL prototypes, and the regular expression that each one stands for.

A slot is one host, path segment or parameter value: literal text with any of these wildcards in it.

    {number}  digits, also in groups, as in a date
    {id}      letters and digits with at least one digit, or a UUID
    {text}    anything within the slot
    {path}    one or more whole segments
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, unquote

from datapro.urls.parse import PATH_IN_QUERY, spelled

NUMBER, ID, TEXT, PATH = "{number}", "{id}", "{text}", "{path}"
WILDCARDS = (NUMBER, ID, TEXT, PATH)

Slots = tuple[str, ...]

NUMBER_REGEX = r"[0-9]+(?:[-_.,][0-9]+)*"
ID_REGEX = r"(?:[A-Za-z]*[0-9][A-Za-z0-9]*|[0-9]+(?:[-_.,][0-9]+)+[A-Za-z]?|[0-9A-Fa-f]{8}-[0-9A-Fa-f-]{27})"

_IN_HOST = {TEXT: r"[^./?#@]+"}
_IN_PATH = {NUMBER: NUMBER_REGEX, ID: ID_REGEX, TEXT: r"[^/?#]+", PATH: r"[^/?#]+(?:/+[^/?#]+)*"}
_IN_QUERY = {NUMBER: NUMBER_REGEX, ID: ID_REGEX, TEXT: r"[^&;#]*"}
_WILDCARD = re.compile(r"(\{[a-z]*\})")
_END_OF_PATH = r"/*(?:|;[A-Za-z_]*[Ii][Dd]=[^/?#]*)(?![^?#])"
_ANY_PARAMETERS = r"\?(?:[^#]*[&;])?"


@dataclass(frozen=True)
class UrlPattern:
    """A set of URLs. Parameters that are in neither `query` nor `without` are free."""

    host: str
    slots: Slots
    query: tuple[tuple[str, str], ...] = ()
    without: tuple[str, ...] = ()

    def __str__(self) -> str:
        return spelled(self.host, self.slots, self.query)

    @classmethod
    def read(cls, text: str, *, without: tuple[str, ...] = ()) -> "UrlPattern":
        """The inverse of `str`. Raises ValueError for what is not in the notation."""
        address, _, query = text.partition("?")
        host, *slots = address.split("/")
        pairs = tuple(_read_parameter(pair) for pair in query.split("&") if pair)
        pattern = cls(host, tuple(filter(None, slots)), pairs, without)
        pattern.regex()
        return pattern

    def host_regex(self) -> str:
        return "".join(_wildcard(part, _IN_HOST) or re.escape(part) for part in _WILDCARD.split(self.host))

    def rest_regex(self) -> str:
        """Matches from the end of the host. It has no capturing group."""
        return self.path_regex() + self.query_regex(_ANY_PARAMETERS)

    def path_regex(self) -> str:
        return "".join("/+" + _slot_regex(slot, _IN_PATH) for slot in self.slots) + _END_OF_PATH

    def query_regex(self, before: str) -> str:
        """Looks ahead from the start of the query. `before` matches all that may come before a parameter's name."""
        wanted = "".join(f"(?={before}{_parameter_regex(*pair)})" for pair in self.query)
        unwanted = "|".join(_parameter_regex(name, TEXT) for name in self.without)
        return wanted + (f"(?!{before}(?:{unwanted}))" if unwanted else "")

    def regex(self) -> str:
        """Matches from the start of the host."""
        return self.host_regex() + self.rest_regex()

    def precedence(self) -> tuple[object, ...]:
        """A sort key that puts a pattern before those that are wider, so that the first match is the best."""
        ranks = [*map(_rank, self.slots), (len(WILDCARDS) + 2, 0)]
        in_query = sorted(_rank(value) for _, value in self.query) + ranks[-1:]
        return is_open(self.host), ranks, PATH in self.slots, self.slots, in_query

    def may_overlap(self, other: "UrlPattern") -> bool:
        """False only when no URL can match both."""
        if self.host != other.host and "{" not in self.host + other.host:
            return False
        if any(name in b.without for a, b in ((self, other), (other, self)) for name, _ in a.query):
            return False
        for mine, theirs in zip(self.slots, other.slots, strict=False):
            if PATH in (mine, theirs):
                return True
            if (
                mine != theirs
                and not (is_open(mine) and is_open(theirs))
                and not (fits(mine, theirs) or fits(theirs, mine))
            ):
                return False
        return len(self.slots) == len(other.slots)


def is_open(slot: str) -> bool:
    """Whether the slot has a wildcard in it."""
    return "{" in slot


def fits(token: str, slot: str) -> bool:
    """Whether a path segment is one of those that the slot stands for."""
    return path_fits((token,), (slot,))


def path_fits(segments: Sequence[str], slots: Slots) -> bool:
    return _compiled(slots).fullmatch("/".join(segments)) is not None


@lru_cache(maxsize=1024)
def _compiled(slots: Slots) -> re.Pattern[str]:
    return re.compile("/".join(_slot_regex(slot, _IN_PATH) for slot in slots))


def _rank(slot: str) -> tuple[int, int]:
    if slot in WILDCARDS:
        return min(WILDCARDS.index(slot), WILDCARDS.index(TEXT)) + 2, 0
    return (1, slot.count(TEXT) - len(_WILDCARD.sub("", slot))) if is_open(slot) else (0, 0)


def _read_parameter(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    return (PATH_IN_QUERY, pair) if pair.startswith("/") or pair == TEXT else (name, value)


def _parameter_regex(name: str, value: str) -> str:
    if name == PATH_IN_QUERY:
        return _slot_regex(name, _IN_QUERY) if value == TEXT else f"{_slot_regex(value, _IN_QUERY)}(?![^&;#])"
    name = _slot_regex(name, _IN_QUERY)
    return f"{name}(?![^=&;#])" if value == TEXT else f"{name}={_slot_regex(value, _IN_QUERY)}(?![^&;#])"


def _wildcard(part: str, meanings: dict[str, str]) -> str | None:
    if is_open(part) and part not in meanings:
        raise ValueError(f"{part} is not one of {', '.join(meanings)}")
    return meanings.get(part)


def _slot_regex(slot: str, meanings: dict[str, str]) -> str:
    syntax = "&;#+" if meanings is _IN_QUERY else "/?#"
    return "".join(
        _wildcard(part, meanings) or "".join(_char_regex(c, syntax) for c in unquote(part, errors="surrogateescape"))
        for part in _WILDCARD.split(slot)
    )


def _char_regex(char: str, syntax: str) -> str:
    """One character, as it is or percent-encoded in either case."""
    if char.isascii() and (char.isalnum() or char in "-_."):
        return r"\." if char == "." else char
    encoded = "%7E" if char == "~" else quote(char, safe="", errors="surrogateescape")
    spellings = [re.sub("[A-F]", lambda digit: f"[{digit[0]}{digit[0].lower()}]", encoded)]
    if char not in syntax and char.isprintable():
        spellings.append(re.escape(char))
    if char == " " and "+" in syntax:
        spellings.append(r"\+")
    return f"(?:{'|'.join(spellings)})"
