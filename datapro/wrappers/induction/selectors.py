"""The selectors that a person would write for an element, and how likely each is to last."""

import re
from functools import lru_cache
from typing import NamedTuple

from datapro.pages.text import Element

# What a step costs: the lower, the likelier it is to mean the same on the next page and after the next release.
DECLARED, NAMED, PLAIN, STYLED, POSITION = 0.5, 1.0, 2.5, 3.0, 4.0

_MEANINGFUL_TAGS = frozenset({"h1", "title", "time", "article", "main", "address", "blockquote", "caption", "tbody"})
_DECLARING = ("itemprop", "property", "name", "data-testid", "data-test", "data-qa", "data-label", "data-field", "rel")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,70}\Z")
_SAFE_VALUE = re.compile(r"[\w .:/+@#-]{1,60}\Z")
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|astro|emotion|ng|e)-|\d{3}|\d[A-Za-z]+\d|^_|^[a-z]\d\d|(?:[A-Z][a-z]?){3}"
)
_MODULE = re.compile(r"([A-Za-z][A-Za-z_-]{3,60}(?:__|--|_))(?=[\w-]*[\dA-Z])[\w-]{5,8}\Z")
_COUNTED_ID = re.compile(r"[_-]([A-Za-z]{4,40})[_-]?\d*\Z")
_STATE = re.compile(
    r"(?:^|[_-])(?:odd|even|alt|first|last|active|selected|current|open|loaded|lazy\w*|clearfix)(?:$|[_-])"
    r"|^(?:is|has|js|no|tag|category|product_(?:tag|cat)|status|format)-"
    r"|(?:^|-)(?:(?:in|out-?of)-?stock|sold-?out|on-?sale|purchasable|taxable|disabled)$",
    re.IGNORECASE,
)
_UTILITY = re.compile(
    r"(?:[mp][trblxyse]?|[whzd]|row|text|font|bg|border|flex|grid|gap|items|justify|align|self|leading|tracking"
    r"|rounded|shadow|max|min|space|overflow|order|float|pull|top|left|right|bottom|inline|u|tw|fa)-"
    r"|col-(?:\d|(?:x*[sl]|sm|md|lg|auto|span|start|end)\b)"  # of a grid; `col-price` names a table's column
    r"|(?:flex|grid|block|inline|relative|absolute|container|left|right|center|bold|small|large|hidden|col|\w{1,2})\Z"
)
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
_MAX_CLASSES = 3  # utility frameworks put dozens on an element; the best few are enough to tell it apart


class Step(NamedTuple):
    """One compound selector, such as `li.item`, and the name in it."""

    cost: float
    css: str
    name: str


def steps_of(element: Element) -> tuple[Step, ...]:
    """The selectors that match an element, its bare tag first. A tag has none if CSS cannot spell it."""
    attributes = element.items()
    naming = tuple(pair for pair in attributes if pair[0] in _NAMING) if attributes else ()
    steps = _steps(str(element.tag), naming)
    if attributes and steps and "line-through" in element.get("style", ""):
        return (*steps, Step(NAMED + 0.5, f'{steps[0].css}[style*="line-through"]', "struck"))
    return steps


def spare_steps(element: Element) -> tuple[Step, ...]:
    """The classes that `steps_of` leaves out. They match the element all the same."""
    return _class_steps(str(element.tag), element.get("class", ""))[_MAX_CLASSES:]


_NAMING = frozenset({"class", "id", *_DECLARING})


@lru_cache(maxsize=1 << 15)
def _steps(tag: str, attributes: tuple[tuple[str, str], ...]) -> tuple[Step, ...]:
    if not _IDENTIFIER.match(tag):
        return ()
    steps: list[Step] = []
    for attribute, value in attributes:
        if attribute == "class":
            steps += _class_steps(tag, value)[:_MAX_CLASSES]
        elif attribute == "id":
            if _IDENTIFIER.match(value) and not _GENERATED.search(value) and not re.search(r"\d", value):
                steps.append(Step(NAMED, f"#{value}", value))
            elif counted := _COUNTED_ID.search(value):
                steps.append(Step(PLAIN - 0.5, f'{tag}[id*="{counted[1]}"]', counted[1]))
        elif _SAFE_VALUE.match(value) and not re.search(r"\d{3}", value) and not value.startswith("no"):
            steps.append(Step(DECLARED, f'{tag}[{attribute}="{value}"]', value))
    if tag == "p" and not any(attribute == "class" for attribute, _ in attributes):
        steps.append(Step(PLAIN + 0.2, "p:not([class])", ""))
    return (Step(NAMED if tag in _MEANINGFUL_TAGS else PLAIN, tag, ""), *steps)


@lru_cache(maxsize=1 << 15)
def _class_steps(tag: str, classes: str) -> tuple[Step, ...]:
    return tuple(sorted({step for name in classes.split()[:24] if (step := _class_step(tag, name))}))


@lru_cache(maxsize=1 << 15)
def _class_step(tag: str, name: str) -> Step | None:
    if not _IDENTIFIER.match(name) or _STATE.search(name):
        return None
    if (module := _MODULE.match(name)) and re.search(r"\d|[A-Z].*[A-Z]|[a-z][A-Z].?$", name[module.end(1) :]):
        return Step(NAMED + 0.5, f'{tag}[class*="{module[1]}"]', module[1])
    if _GENERATED.search(name):
        return None
    if _UTILITY.match(name):
        return Step(STYLED, f"{tag}.{name}", "")
    return Step(NAMED + 0.5 * any(map(str.isdigit, name)), f"{tag}.{name}", name)


@lru_cache(maxsize=1 << 15)
def words_of(name: str) -> frozenset[str]:
    """The stems of the words in a name, however it is spelt: `datePublished` and `publishing_date` have the same."""
    return frozenset(_stem(word.lower()) for word in _WORD.findall(name[:100]))


def vocabulary(words: str) -> frozenset[str]:
    """The stems of a list of words, to be compared with those of a name."""
    return frozenset(stem for word in words.split() for stem in words_of(word))


def _stem(word: str) -> str:
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) > len(ending) + 3:
            word = word.removesuffix(ending)
    return word.removesuffix("e") if len(word) > 4 else word
