"""How much the names around a location resemble the name of a field."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from datapro.sampling import shared_start
from datapro.wrappers.induction.selectors import vocabulary, words_of

# The terms of schema.org, Open Graph and HTML, each with the everyday words for the same thing.
_THESAURUS = (
    "name title headline heading caption h1",
    "description summary abstract excerpt teaser synopsis intro lead standfirst",
    "text body content paragraph p",
    "author creator byline writer by",
    "keywords tags topics subjects about",
    "category section genre department course",
    "image photo picture thumbnail img src",
    "url link href download permalink",
    "date day datetime",
    "published publication posted released issued created filed",
    "modified updated edited",
    "price cost amount",
    "availability stock",
    "brand manufacturer maker make vendor publisher",
    "identifier id number no num ref reference code sku mpn",
    "gtin ean upc isbn barcode",
    "rating score stars",
    "organization company employer",
    "location address locality city town place",
    "salary pay wage compensation",
    "telephone phone tel",
    "rooms bedrooms beds",
    "size area",
    "duration time",
    "yield servings serves portions makes",
    "instructions steps directions method preparation",
)
_FILLER = frozenset({"list", "value", "field", "raw", "the", "of", "str"})
_SYNONYMS: dict[str, frozenset[str]] = {}
for _line in _THESAURUS:
    for _word in vocabulary(_line):
        _SYNONYMS[_word] = _SYNONYMS.get(_word, frozenset()) | vocabulary(_line)


class NameFit(NamedTuple):
    """Each from 0 to 1."""

    covered: float = 0.0  # how much of the field's name is there
    exact: float = 0.0  # the same, less for each other word beside it
    akin: float = 0.0  # as `covered`, counting words of like meaning
    akin_exact: float = 0.0


def name_fit(field: str, names: Iterable[str]) -> NameFit:
    """How well the names match the field's. Each score is that of the name that does best on it."""
    fits = [fit for name in names if (fit := _fit(field, name))]
    return NameFit() if not fits else fits[0] if len(fits) == 1 else NameFit(*map(max, *fits))


def name_overlap(names: Iterable[str], others: Collection[frozenset[str]]) -> float:
    """The greatest share of words that one of the names has in common with one of the others."""
    best = 0.0
    for words in map(words_of, names if others else ()):
        for other in others:
            if not words.isdisjoint(other):
                best = max(best, 2 * len(words & other) / (len(words) + len(other)))
    return best


@lru_cache(maxsize=1 << 16)
def _fit(field: str, name: str) -> NameFit | None:
    wanted, words = words_of(field) - _FILLER or words_of(field), words_of(name)
    if not wanted or not words:
        return None
    same = akin = 0.0
    for word in wanted:
        likeness = 1.0 if word in words else max(_spelling_likeness(word, other) for other in words)
        same += likeness
        akin += max(likeness, 0.8 * (not words.isdisjoint(_SYNONYMS.get(word, ()))))
    if not akin:
        return None
    both = (len(wanted) + len(words)) / 2
    return NameFit(same / len(wanted), min(1.0, same / both), akin / len(wanted), min(1.0, akin / both))


def _spelling_likeness(word: str, other: str) -> float:
    if len(word) >= 4 and word in other:  # run together, as in `totaltime`
        return 0.7
    if word[:3] != other[:3]:
        return 0.0
    shared = shared_start([word, other])
    return 0.6 if shared >= 5 or (shared >= 3 and shared == len(other)) else 0.0
