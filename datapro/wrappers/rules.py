"""The rule language: what a rule may say, how it is read from JSON or YAML, and how it is put in words."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import jmespath
from cssselect import HTMLTranslator, SelectorError
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult
from lxml import etree

from datapro.errors import DataProError
from datapro.pages.states import FRAMEWORKS
from datapro.wording import suggest
from datapro.wrappers.cleaning import Cleaning

MAX_FALLBACKS = 8  # more templates than this is a different source, or a YAML alias that refers to itself

_PSEUDO = re.compile(r"(?P<css>.*?)::(?:text|attr\((?P<attr>[^()]+)\))\s*", re.DOTALL)
_CSS_TBODY = re.compile(r"(?<=[^\s,>+~(])[\s>]++tbody(?::nth-child\(\d\))?[\s>]++(tr\b[^\s>,]*)")
_XPATH_TBODY = re.compile(r"(?<=[^/.(\s])/tbody(?:\[1\])?/(?=tr\b)")
_SEARCHES = ("css", "xpath", "variable")
_CALLED = re.compile(r"[A-Za-z_$][\w$]*\(\)")
_ROW_KEYS = ("css", "xpath", "attr", "ld", "state", "variable", "json")


class RuleInvalid(DataProError):
    """A rule or wrapper says something that cannot be run."""


@dataclass(frozen=True, kw_only=True)
class _Finding:
    """The keys of a rule that lead to texts."""

    # Find.
    where: str | None = None  # "above" or "below" the row, instead of inside it
    column: str | int | None = None
    label: str | None = None
    css: str | None = None
    xpath: str | None = None
    # Read.
    attr: str | None = None
    omit: str | None = None
    ld: str | None = None
    state: str | None = None
    variable: str | None = None
    json: str | None = None
    markup: bool = False
    lines: bool = False


@dataclass(frozen=True, kw_only=True)
class Rule(Cleaning, _Finding):
    """Where one field's value stands, how it is cleaned, and how its values make a cell.

    The keys are in the order in which they act: those of `_Finding`, those of `Cleaning`, and then these.
    """

    many: bool = False
    join: str | None = None
    index: int | None = None
    required: bool = False
    fallback: "Rule | None" = None

    def to_dict(self) -> dict[str, Any]:
        said = {key: value for key in _KEYS if (value := getattr(self, key)) is not None and value is not False}
        return said | ({"fallback": self.fallback.to_dict()} if self.fallback else {})

    def but(self, **changes: Any) -> "Rule":
        return dataclasses.replace(self, **changes)

    @property
    def reads_page(self) -> bool:
        """Whether its JSON is the whole page's, whatever the row."""
        return bool(self.ld or self.state)

    @cached_property
    def without_tbody(self) -> "Rule | None":
        """The rule for a table whose `tbody` is not in the source. Browsers add one, so copied selectors have it."""
        if self.css and (css := _CSS_TBODY.sub(_bare_row, self.css)) != self.css:
            return self.but(css=css)
        if self.xpath and (xpath := _XPATH_TBODY.sub("/", self.xpath)) != self.xpath:
            return self.but(xpath=xpath)
        return None

    def describe(self) -> str:
        """The rule on one line, for people."""
        places = [
            self.json and f"JSON {self.json}",
            self.ld and f"JSON-LD {self.ld}",
            self.state and f"the state of {self.state}",
            self.variable and f"variable {self.variable}",
            self.css or self.xpath,
            self.label and f'what follows "{self.label}"',
            self.column and (f'column "{self.column}"' if isinstance(self.column, str) else f"column {self.column}"),
        ]
        place = " in ".join(str(place) for place in places if place) or "the row itself"
        steps = [
            f"@{self.attr} of {place}" if self.attr else place,
            self.where and f"nearest {self.where} the row",
            self.omit and ("own text" if self.omit == "*" else f"without {self.omit}"),
            self.markup and "without markup",
            self.lines and "by line",
            *(step.summary.format(value) for step, value in self.steps),
            self.convert and f"as {self.convert}" + (f" {self.format}" if self.format else ""),
            self.many and "all values",
            self.join is not None and f'joined with "{self.join}"',
            self.index is not None and f"value [{self.index}]",
        ]
        line = " ".join(", ".join(step for step in steps if isinstance(step, str) and step).split())
        return f"{line}; else {self.fallback.describe()}" if self.fallback else line


def _bare_row(match: re.Match[str]) -> str:
    """A caption or a head may stand among the rows, so only rows are counted."""
    return " > " + match[1].replace("-child", "-of-type")


_KEYS = tuple(field.name for field in dataclasses.fields(Rule))
_TYPE_WORDS: dict[object, tuple[tuple[type, ...], str]] = {
    str | None: ((str,), "text"),
    bool: ((bool,), "true or false"),
    int | None: ((int,), "a whole number"),
    str | int | None: ((str, int), "a header or a number"),
}
_TYPES = {field.name: _TYPE_WORDS[field.type] for field in dataclasses.fields(Rule) if field.name != "fallback"}


@lru_cache(maxsize=4096)
def compile_css(css: str) -> etree.XPath:
    return etree.XPath(HTMLTranslator().css_to_xpath(css), smart_strings=False)


@lru_cache(maxsize=1024)
def compile_xpath(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, namespaces={"re": "http://exslt.org/regular-expressions"}, smart_strings=False)


@lru_cache(maxsize=4096)
def compile_json(path: str) -> ParsedResult:
    return jmespath.compile(path)


def parse_rule(spec: object, *, owner: str, depth: int = 0) -> Rule:
    """A rule from its written form: a mapping of keys, a bare selector, or a list of rules to try in turn."""
    if depth > MAX_FALLBACKS:
        raise RuleInvalid(f"{owner} has more than {MAX_FALLBACKS} fallbacks. Remove those that no page needs.")
    if isinstance(spec, list) and spec:
        first = parse_rule(spec[0], owner=owner, depth=depth + 1)
        if first.fallback and spec[1:]:
            raise RuleInvalid(f"{owner} has a list of rules and a 'fallback'. Put them all in the list.")
        return first.but(fallback=parse_rule(spec[1:], owner=owner, depth=depth + 1)) if spec[1:] else first
    if isinstance(spec, str):
        spec = {"xpath" if spec.lstrip().startswith(("/", "./", "../", "(", "@")) else "css": spec}
    if not isinstance(spec, Mapping):
        raise RuleInvalid(f"{owner} must be a selector or a mapping such as {{css: h1}}, not {spec!r:.60}.")
    keys = {key: value for key, value in spec.items() if value is not None}
    fallback = keys.pop("fallback", None)
    for key, value in keys.items():
        if key not in _KEYS:
            raise RuleInvalid(f"{owner} has the unknown key {key!r}. {suggest(key, _KEYS)}")
        if type(value) not in _TYPES[key][0] or (value == "" and key != "join"):
            raise RuleInvalid(f"{owner}: {key!r} must be {_TYPES[key][1]}, not {value!r:.60}.")
    if pseudo := _PSEUDO.fullmatch(keys.get("css", "")):
        keys["css"] = pseudo["css"].strip() or None
        if pseudo["attr"]:
            keys["attr"] = pseudo["attr"].strip("'\" ")
    rule = Rule(**keys, fallback=None if fallback is None else parse_rule(fallback, owner=owner, depth=depth + 1))
    _check_meaning(rule, owner)
    _check_syntax(rule, owner)
    return rule


def parse_rows(spec: object) -> Rule:
    """The rule that finds a page's rows."""
    rule = parse_rule(spec, owner="'rows'")
    if extra := [key for key in rule.to_dict() if key not in _ROW_KEYS]:
        raise RuleInvalid(f"'rows' only finds the rows, so it cannot have {extra[0]!r}. Use {', '.join(_ROW_KEYS)}.")
    if not (rule.json or ((rule.css or rule.xpath) and not rule.attr) or rule.ld):
        raise RuleInvalid("'rows' must find elements or JSON objects. Give it 'css', 'xpath' or 'json'.")
    return rule


def _check_meaning(rule: Rule, owner: str) -> None:
    said = rule.to_dict()
    groups = [("css", "xpath"), ("many", "join", "index"), *(("ld", "state", key) for key in _SEARCHES)]
    for group in groups:
        if len(both := [key for key in group if key in said]) > 1:
            raise RuleInvalid(f"{owner} has both {both[0]!r} and {both[1]!r}. Keep one.")
    faults = [
        (rule.where not in (None, "above", "below"), "'where' must be 'above' or 'below'."),
        (rule.where and not (rule.css or rule.xpath), "'where' needs 'css' or 'xpath' to say what to look for."),
        (rule.where and (rule.label or rule.column), "'where' cannot go with 'label' or 'column'. Keep one."),
        (isinstance(rule.column, int) and rule.column < 1, "columns are counted from 1."),
        (rule.label is not None and not rule.label.strip(":： "), "'label' is blank. Give the label's words."),
        (rule.variable and not rule.json, "'variable' needs 'json', the path to the value."),
        (rule.state and not rule.json, "'state' needs 'json', the path to the value."),
        (
            rule.state and rule.state not in FRAMEWORKS and not _CALLED.fullmatch(rule.state),
            f"'state' is {', '.join(FRAMEWORKS)}, or the last part of a function's name with brackets: 'init()'.",
        ),
        (fault := rule.conversion_fault(), fault),
    ]
    for wrong, message in faults:
        if wrong:
            raise RuleInvalid(f"{owner}: {message}")


def _check_syntax(rule: Rule, owner: str) -> None:
    probe = etree.Element("html")  # unknown functions and prefixes only show when an expression runs
    languages: list[tuple[str, Any, Callable[[Any], object]]] = [
        ("CSS selector", rule.css, lambda css: compile_css(css)(probe)),
        ("CSS selector", rule.omit, lambda css: compile_css(css)(probe)),
        ("XPath", rule.xpath, lambda xpath: compile_xpath(xpath)(probe)),
        ("JMESPath", rule.json, compile_json),
        *((step.syntax[0], value, step.syntax[1]) for step, value in rule.steps if step.syntax),
        ("attribute name", rule.attr, probe.get),
    ]
    for kind, text, build in languages:
        try:
            if text is not None:
                build(text)
        except (
            SelectorError,
            etree.Error,
            JMESPathError,
            re.error,
            ValueError,
            OverflowError,
            RecursionError,
        ) as error:
            cause = str(error).splitlines()[0] if str(error) else type(error).__name__
            raise RuleInvalid(f"{owner}: {text!r:.200} is not a valid {kind} ({cause}). Correct it.") from error
