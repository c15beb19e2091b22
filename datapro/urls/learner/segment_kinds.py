"""What a single path segment looks like, and the conventions of the web that give it a meaning."""

import re
from collections import Counter
from collections.abc import Mapping

from datapro.urls.patterns import ID, ID_REGEX, NUMBER, NUMBER_REGEX, TEXT

IMAGE_EXTENSIONS = frozenset({".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg"})
_SCRIPT_EXTENSIONS = frozenset(
    {".php", ".php3", ".cgi", ".pl", ".asp", ".aspx", ".jsp", ".jspa", ".cfm", ".do", ".action", ".dll", ".ashx"}
)
# Endings that say what kind of thing is served. Any other is taken for part of a name.
_DOWNLOADS = IMAGE_EXTENSIONS | {".pdf", ".xml", ".json", ".rss", ".atom", ".csv", ".ics", ".zip", ".mp3"}
_EXTENSIONS = _DOWNLOADS | _SCRIPT_EXTENSIONS | {".html", ".htm", ".shtml", ".xhtml", ".cms", ".ece"}

# An affix marks a class once several values, and a fair share of their siblings, carry it.
_FEWEST_WITH_AFFIX = 3
_LEAST_AFFIX_SHARE = 0.1


is_number = re.compile(NUMBER_REGEX).fullmatch
_is_id = re.compile(ID_REGEX).fullmatch
_PLAINLY_AN_ID = re.compile(
    rf"^{NUMBER_REGEX}$|\d{{4}}|^(?=[a-f]*\d)[0-9a-f]{{7,}}$|(?:\d[A-Za-z]{{1,6}}){{2}}\d|^[A-Z]+\d+[A-Z]+\d"
)
_WORD_BREAK = re.compile(r"%20|[-_+,]+")
# A wiki's "User:Ann", a matrix parameter's "ref=top", a profile's "@ann". A title has a space after its colon.
_PREFIX = re.compile(r"[^\W\d_a-z][^\W\d]*:(?!_|%20)(?=.)|[a-z_]+=(?=.)|[@~](?=.)")
_WORD_AND_NUMBER = re.compile(rf"([a-z]{{1,16}}[-_]?){NUMBER_REGEX}")
_MARKED_NUMBER = re.compile(r"([-_.,][a-z]{1,2}[-_]?)\d[\d_]*$")
_COMMAND = re.compile(r"(?:[A-Z][a-z]+){2,}_(?=.)")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2})?")
_FILE_NAME = re.compile(r".*\.[a-z]{1,4}")
_CLOSING_NUMBER = re.compile(r"(?<=[^\d-])([-_.,])\d{5,}$")


def extension(segment: str) -> str:
    ending = segment[segment.rfind(".") :]
    return ending if ending.lower() in _EXTENSIONS and ending != segment else ""


def stem(segment: str) -> str:
    return segment.removesuffix(extension(segment))


def is_script(segment: str) -> bool:
    return extension(segment).lower() in _SCRIPT_EXTENSIONS


def is_mount(segment: str) -> bool:
    """Whether a whole site may lie beneath the segment."""
    return is_script(segment) or bool(_LANGUAGE.fullmatch(segment))


def is_file(segment: str) -> bool:
    return not extension(segment) and bool(_FILE_NAME.fullmatch(segment))


def is_identifier(segment: str) -> bool:
    """A number, a date, a hash or a code: data, however often it is seen."""
    return _PLAINLY_AN_ID.search(stem(segment)) is not None


def word_count(segment: str) -> int:
    return len(_WORD_BREAK.split(segment))


def is_slug(segment: str) -> bool:
    """A title made into a segment. Programmers' names for routes are shorter."""
    return word_count(segment) >= 3 or len(segment) > 30


def numbered(segment: str) -> str:
    """How a name is joined to its item's number, as in "sencha_41" and "41-sencha", or nothing."""
    found = re.search(r"^\d+[-_.,]|[-_.,]\d+$", stem(segment))
    return re.sub(r"\d+", NUMBER, found[0]) if found else ""


def prefix(segment: str) -> str:
    found = _PREFIX.match(segment)
    return found[0] if found else ""


def compound(segment: str) -> str:
    """The slot for a route's name that is joined to its item, as in "issue12" and "ListView_new", or nothing."""
    if command := _COMMAND.match(segment):
        return command[0] + TEXT
    found = _WORD_AND_NUMBER.fullmatch(stem(segment))
    return f"{found[1]}{NUMBER}{extension(segment)}" if found else ""


def slots_for(hubs_of: Mapping[str, int], *, names_the_class: bool, of_one_kind: bool) -> dict[str, str]:
    """Sort the variable segments at one position into wildcard slots, by the affixes that enough of them share.

    `names_the_class` says that no word before this position does so, which makes weaker marks count. With
    `of_one_kind`, that word says that all are items of one kind.
    """
    choices = {segment: _affixed(segment, names_the_class=names_the_class) for segment in hubs_of}
    support = Counter(slot for slots in choices.values() for slot in slots)
    enough = max(_FEWEST_WITH_AFFIX, _LEAST_AFFIX_SHARE * len(choices))
    # Beneath a word, a lone mark is more often a way of naming items than a second class.
    marks = sum((NUMBER in slot or slot.endswith("_" + TEXT)) and n >= enough for slot, n in support.items())
    numbers = sum(bool(is_number(segment)) for segment in choices)
    numbers_apart = names_the_class or numbers >= max(_FEWEST_WITH_AFFIX, len(choices) / 4)
    numbers_apart &= (
        not of_one_kind and sum(not any(map(str.isdigit, segment)) for segment in choices) >= len(choices) / 20
    )

    def holds(segment: str, slot: str) -> bool:
        if NUMBER in slot or slot.endswith("_" + TEXT):
            return support[slot] >= enough and (names_the_class or marks > 1) and not of_one_kind
        if slot.removeprefix(TEXT).lower() in _DOWNLOADS and (stem(segment) in choices or is_identifier(segment)):
            return True  # an item's export is never taken for its page
        if slot.startswith(TEXT):
            return support[slot] >= min(enough, len(choices)) or (names_the_class and support[slot] > 1)
        return support[slot] > 1 or hubs_of[segment] >= _FEWEST_WITH_AFFIX

    return {
        segment: next((s for s in slots if holds(segment, s)), NUMBER if numbers_apart and is_number(segment) else TEXT)
        for segment, slots in choices.items()
    }


def _affixed(segment: str, *, names_the_class: bool) -> list[str]:
    """The slots with literal parts that a segment could have, the narrowest first."""
    if start := prefix(segment):
        return [start + TEXT]
    ending, name = extension(segment), stem(segment)
    slots = [slot] if (slot := compound(segment)) else []
    if marked := _MARKED_NUMBER.search(name, 1) or (names_the_class and _CLOSING_NUMBER.search(name)):
        slots.append(f"{TEXT}{marked[1]}{NUMBER}{ending}" if not name.endswith("_") and "__" not in name else TEXT)
    return [*slots, TEXT + ending] if ending else slots


def narrowed(slot: str, segments: set[str]) -> str:
    """The slot with the narrowest wildcard that holds all these segments."""
    start, wildcard, ending = slot.partition(TEXT)
    if not wildcard or start or "{" in ending:
        return slot
    stems = [segment.removesuffix(ending) for segment in segments]
    # Long numbers are codes, and codes have check letters.
    if all(is_number(text) for text in stems) and not any(len(text) >= 9 and text.isdigit() for text in stems):
        return NUMBER + ending
    if all(_is_id(text) for text in stems) and 2 * sum(map(is_identifier, stems)) > len(stems):
        return ID + ending
    return slot
