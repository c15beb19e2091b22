"""Rewriting a CSS selector so that BeautifulSoup finds what Scrapy finds.

In Scrapy the whole selector must match inside the row, and the row itself counts. In BeautifulSoup only the last
element must be inside, and the row does not count.
"""

import re
from typing import Any, NamedTuple

from cssselect import parse, parser

# Written without a value, these read as their own name in lxml and as an empty text in BeautifulSoup.
BOOLEAN_ATTRIBUTES = frozenset(
    {"checked", "compact", "declare", "defer", "disabled", "ismap", "multiple", "nohref", "noresize", "noshade"}
    | {"nowrap", "readonly", "selected"}
)
_MERGED_TAGS = ("template", "noscript")  # `parse_soup` gives both one name
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_SAME_PSEUDOS = frozenset(f"{which}-{kind}" for which in ("first", "last", "only") for kind in ("child", "of-type"))
_SAME_FUNCTIONS = frozenset({"nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type"})


class SoupSelector(NamedTuple):
    css: str
    may_match_scope: bool


class _NoEquivalent(Exception):
    """BeautifulSoup cannot say this, or means something else by it."""


def for_page(css: str) -> str | None:
    """The selector for a search of the whole page; None if BeautifulSoup has no equivalent."""
    try:
        return ", ".join("".join(_compounds(selector.parsed_tree)[1]) for selector in parse(css))
    except _NoEquivalent:
        return None


def for_scope(css: str, scope_tags: frozenset[str] | None) -> SoupSelector | None:
    """The selector for a search from an element, whose tag is one of `scope_tags` when that is known."""
    choices: list[str] = []
    may_match_scope = False
    for selector in parse(css):
        try:
            tag, (head, *rest) = _compounds(selector.parsed_tree)
        except _NoEquivalent:
            return None
        may_be_scope = tag is None or scope_tags is None or tag in scope_tags
        tail = "".join(rest)
        if not rest:
            choices.append(head)
            may_match_scope |= may_be_scope
        elif may_be_scope and rest[0].startswith((" +", " ~")):
            return None  # it leads out of the element, where `select` never looks
        elif ":scope" in head:
            choices.append(head + tail)
        else:
            choices.append(f":scope {head}{tail}")
            if may_be_scope:
                choices.append(f"{head.removeprefix('*')}:scope{tail}")
    return SoupSelector(", ".join(choices), may_match_scope)


def tags_of(css: str) -> frozenset[str] | None:
    """The tags that a selector's matches can have; None if they can have any."""
    tags = set()
    for selector in parse(css):
        tree: Any = selector.parsed_tree
        tag = _tag(tree.subselector if isinstance(tree, parser.CombinedSelector) else tree)
        if tag is None:
            return None
        tags.add(tag)
    return frozenset(tags)


def _compounds(tree: Any) -> tuple[str | None, list[str]]:
    """The first compound's tag, and each compound as text, after the combinator that leads to it."""
    if not isinstance(tree, parser.CombinedSelector):
        return _tag(tree), [_compound(tree) or "*"]
    tag, parts = _compounds(tree.selector)
    joint = " " if tree.combinator == " " else f" {tree.combinator} "
    return tag, [*parts, joint + (_compound(tree.subselector) or "*")]


def _tag(tree: Any) -> str | None:
    while not isinstance(tree, parser.Element):
        tree = tree.selector
    return tree.element.lower() if tree.element else None


def _compound(tree: Any) -> str:
    if isinstance(tree, parser.Element):
        if tree.namespace or _tag(tree) in _MERGED_TAGS or (tree.element and not _NAME.fullmatch(tree.element)):
            raise _NoEquivalent
        return tree.element or ""
    test = _test(tree)
    return _compound(tree.selector) + test


def _test(tree: Any) -> str:
    match tree:
        case parser.Class(class_name=name) if _NAME.fullmatch(name):
            return f".{name}"
        case parser.Class(class_name=name):
            return f"[class~={_string(name)}]"
        case parser.Hash(id=name):
            return f"#{name}" if _NAME.fullmatch(name) else f"[id={_string(name)}]"
        case parser.Attrib(namespace=None, attrib=name, operator="exists") if _NAME.fullmatch(name):
            return f"[{name}]"
        case parser.Attrib(namespace=None, attrib=name, operator=operator, value=parser.Token(value=str(value))):
            is_plain = _NAME.fullmatch(name) and name.lower() not in BOOLEAN_ATTRIBUTES
            if is_plain and value and operator != "!=" and not getattr(tree, "flag", None):
                exact_case = " s" if name.lower() == "type" else ""  # the one attribute that soup compares without case
                return f"[{name}{operator}{_string(value)}{exact_case}]"
        case parser.Pseudo(ident=name) if name in _SAME_PSEUDOS or name == "scope":
            return f":{name}"
        case parser.Function(name=name) if name in _SAME_FUNCTIONS:
            step, start = parser.parse_series(tree.arguments)
            return f":{name}({start})" if not step and start >= 0 else f":{name}({step}n{start:+})"
        case parser.Negation() if not isinstance(tree.subselector, parser.CombinedSelector):
            return f":not({_compound(tree.subselector) or '*'})"
    raise _NoEquivalent


def _string(text: str) -> str:
    if not text.isprintable():
        raise _NoEquivalent
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
