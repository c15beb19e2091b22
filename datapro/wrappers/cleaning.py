"""The steps and conversions that make values of a page's texts.

Checking a rule, running it, describing it and exporting it all follow `STEPS` and `CONVERSIONS`. Exported code gets a
copy of each function that it calls, so those use only the standard library and each other.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from datapro.patterns.types.dates import to_date
from datapro.patterns.types.links import to_url
from datapro.patterns.types.numbers import to_integer, to_number
from datapro.wording import suggest


def split_at(found: Iterable[str], separator: str) -> Iterator[str]:
    return filter(None, (part.strip() for text in found for part in text.split(separator)))


def matching(found: Iterable[str], pattern: str) -> Iterator[str]:
    """The part of each text that the pattern matches: its first group, if it has one."""
    for text in found:
        match = re.search(pattern, text)
        if match and (part := (match[1 if match.re.groups else 0] or "").strip()):
            yield part


def converted(found: Iterable[Any], convert: Callable[..., Any], **options: Any) -> Iterator[Any]:
    """Each value converted, without those that cannot be."""
    return (result for value in found if (result := convert(value, **options)) is not None)


def formatted(numbers: Iterable[float], notation: str) -> Iterator[str]:
    return (format(number, notation) for number in numbers)


@dataclass(frozen=True)
class CleaningStep:
    """What one key of a rule does to the texts. In its words, `{}` stands for the key's value."""

    function: Callable[[Iterable[str], Any], Iterator[str]]  # takes the texts and the key's value
    summary: str  # in a rule's one-line description
    instruction: Callable[[Any], str] | str  # for a person who follows the exported selectors
    syntax: tuple[str, Callable[[Any], object]] | None = None  # its language, and what raises on a fault in it


@dataclass(frozen=True)
class Notations:
    """What a conversion takes as `format`."""

    pattern: str
    advice: str
    default: str | None = None


@dataclass(frozen=True)
class Conversion:
    """One value of `convert`."""

    function: Callable[..., Any]  # takes a text, and gives None if it cannot convert it
    instruction: str
    options: Mapping[str, str] = field(default_factory=dict)  # the rule's keys that it takes, each with its parameter
    notations: Notations | None = None  # unless `format` is among the options, Python's `format` writes the value
    gives_numbers: bool = False
    needs_base: bool = False  # the function takes the page's URL as `base`

    def takes(self, key: str) -> bool:
        return key in self.options or (key == "format" and self.notations is not None)


# In the order in which they act, before the conversion. Each is also a field of `Cleaning`.
STEPS = {
    "split": CleaningStep(split_at, 'split at "{}"', "split it at {}"),
    "regex": CleaningStep(
        matching,
        "matching /{}/",
        lambda regex: f"keep {'group 1' if re.compile(regex).groups else 'the match'} of the regular expression {{}}",
        syntax=("regular expression", re.compile),
    ),
}

CONVERSIONS = {
    "url": Conversion(to_url, "make it an absolute URL", needs_base=True),
    "number": Conversion(
        to_number,
        "read the first number in it",
        {"decimal": "decimal"},
        Notations(r",?\.\d\d?[fg]", "must be like '.2f'"),
        gives_numbers=True,
    ),
    "integer": Conversion(
        to_integer, "read the first number in it, without decimals", {"decimal": "decimal"}, gives_numbers=True
    ),
    "date": Conversion(
        to_date,
        "read the first date in it",
        {"format": "notation", "dayfirst": "dayfirst"},
        Notations(
            r"(?:[^%]|%-?[YymdBbHIMSpjAa])*",
            "may use %Y %y %m %d %B %b %H %I %M %S %p %j %A %a, and %-d for no leading zero",
            default="%Y-%m-%d",
        ),
    ),
    "lower": Conversion(str.lower, "put it in lower case"),
    "upper": Conversion(str.upper, "put it in upper case"),
}


class Call(NamedTuple):
    """A function that takes the values so far, with its other arguments."""

    function: Callable[..., Iterator[Any]]
    argument: Any
    options: Mapping[str, Any] = {}
    needs_base: bool = False


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """The keys of a rule that cut and convert, in the order in which they act."""

    split: str | None = None
    regex: str | None = None
    convert: str | None = None
    format: str | None = None
    decimal: str | None = None
    dayfirst: bool = False

    @property
    def steps(self) -> list[tuple[CleaningStep, Any]]:
        """The steps that the rule asks for, each with its key's value."""
        values = ((step, getattr(self, key)) for key, step in STEPS.items())
        return [(step, value) for step, value in values if value is not None and value is not False]

    @property
    def conversion(self) -> Conversion | None:
        return CONVERSIONS.get(self.convert or "")

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        """What is done to the texts: DataPro makes these calls, and exported code spells them out."""
        calls = [Call(step.function, value) for step, value in self.steps]
        if conversion := self.conversion:
            options = {name: value for key, name in conversion.options.items() if (value := getattr(self, key))}
            calls.append(Call(converted, conversion.function, options, conversion.needs_base))
            if self.format and "format" not in conversion.options:
                calls.append(Call(formatted, self.format))
        return tuple(calls)

    def conversion_fault(self) -> str | None:
        """What is wrong with `convert` or its options, in words."""
        conversion = self.conversion
        if self.convert and not conversion:
            return f"'convert' is unknown. {suggest(self.convert, tuple(CONVERSIONS))}"
        if self.decimal not in (None, ".", ","):
            return "'decimal' must be '.' or ','."
        for key in CLEANING_KEYS:
            takers = [name for name, each in CONVERSIONS.items() if each.takes(key)]
            if takers and getattr(self, key) and self.convert not in takers:
                return f"{key!r} needs " + " or ".join(f"'convert: {name}'" for name in takers) + "."
        notations = conversion.notations if conversion else None
        if self.format and notations and not re.fullmatch(notations.pattern, self.format):
            return f"the 'format' of a {self.convert} {notations.advice}."
        return None


CLEANING_KEYS = tuple(key.name for key in fields(Cleaning))
