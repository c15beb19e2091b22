"""Where a call's selector is written, and how that place is written anew."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from keyword import iskeyword
from typing import Any

import libcst as cst
from bs4 import Tag
from cssselect import SelectorError
from parsel import css2xpath

from datapro.patching.code import SourceCode, name_of, walk
from datapro.patching.outline import CallSite
from datapro.patching.spelling import FINDS
from datapro.patching.trace import Ask, Stack
from datapro.tracing.hooks import EXTRACTED

BUILT = "Its selector is built while the scraper runs, or is written outside `code:`, so no string can be replaced."
IMPLIED = "The call has no selector of its own to replace."

_STRINGS = (cst.SimpleString, cst.ConcatenatedString)
_SWAPPABLE = re.compile(r"(?:(?:add|replace|get|nested)_)?css")

Edits = dict[cst.CSTNode, Callable[[Any], cst.CSTNode]]


@dataclass(frozen=True)
class Spot:
    """The strings that make a call's selector, in order, and the call itself if they stand in it."""

    strings: tuple[cst.CSTNode, ...]
    call: cst.Call | cst.Attribute | None = None  # an attribute is BeautifulSoup's short way to call `find`

    @property
    def nodes(self) -> tuple[cst.CSTNode, ...]:
        return self.strings or ((self.call,) if self.call else ())


def find_spots(site: CallSite, code: SourceCode) -> list[Spot] | str:
    """One for each place that gives the call its selector, or else why there is none."""
    if any(child.ask.method == EXTRACTED for child in site.children):
        return _in_link_extractor(site, code)
    spots = [_spot(site.ask, stack, code) for stack in site.stacks]
    return next((spot for spot in spots if isinstance(spot, str)), None) or list(dict.fromkeys(spots))  # type: ignore[arg-type]


def can_write(old: Ask, new: Ask, spot: Spot) -> bool:
    """Without the call at hand, only its strings can change."""
    return spot.call is not None or (old.method == new.method and _shape(old) == _shape(new))


def edits_for(old: Ask, new: Ask, spot: Spot) -> Edits:
    if old.method == new.method and _shape(old) == _shape(new) and spot.strings:
        pairs = zip(spot.strings, strings_of(old), strings_of(new), strict=True)
        return {node: partial(_string, now) for node, was, now in pairs if was != now}
    assert spot.call is not None
    if isinstance(spot.call, cst.Attribute):
        return {spot.call: partial(_new_attribute, old, new)}
    if old.method == "css":
        return {spot.call.func: _as_xpath, spot.strings[0]: partial(_string, new.args[0])}
    return {spot.call: partial(_new_call, old, new)}


def rewritten(module: cst.Module, edits: Edits) -> bytes:
    class Rewriter(cst.CSTTransformer):
        def on_leave(self, original_node: Any, updated_node: Any) -> Any:
            return edits[original_node](updated_node) if original_node in edits else updated_node

    return module.visit(Rewriter()).bytes


def _as_xpath(method: cst.Attribute) -> cst.Attribute:
    return method.with_changes(attr=cst.Name(method.attr.value.replace("css", "xpath")))


def _new_attribute(old: Ask, new: Ask, attribute: cst.Attribute) -> cst.BaseExpression:
    if (
        new.method == "find"
        and (tag := new.selector)
        and not hasattr(Tag, tag)
        and tag.isalnum()
        and not iskeyword(tag)
    ):
        return attribute.with_changes(attr=cst.Name(tag))
    return _new_call(old, new, cst.Call(attribute.with_changes(attr=cst.Name("find")), [cst.Arg(_string("", None))]))


def _new_call(old: Ask, new: Ask, call: cst.Call) -> cst.Call:
    like = next((node for argument in call.args for node in walk(argument) if isinstance(node, _STRINGS)), None)
    tight = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
    args = [cst.Arg(_expression(value, like)) for value in new.args]
    args += [cst.Arg(_expression(value, like), cst.Name(key), tight) for key, value in new.keywords.items()]
    args[-1] = args[-1].with_changes(comma=call.args[-1].comma, whitespace_after_arg=call.args[-1].whitespace_after_arg)
    if new.method == old.method:
        return call.with_changes(args=args)
    name = cst.Name(new.method)
    func = cst.Attribute(call.func, name) if old.method == "__call__" else call.func.with_changes(attr=name)
    return call.with_changes(func=func, args=args)


def _in_link_extractor(site: CallSite, code: SourceCode) -> list[Spot] | str:
    """Scrapy makes the call long after the rule was written, and with its CSS turned into XPath."""
    found = {}
    for keyword, method in (("restrict_xpaths", "xpath"), ("restrict_css", "css")):
        for node in (meant for value in code.named(keyword) for meant in code.meanings(value)):
            with suppress(SelectorError):
                text = code.literal(node) if isinstance(node, _STRINGS) else None
                if text and site.ask.selector == (css2xpath(text) if method == "css" else text):
                    found[node] = Ask.of(method, text)
    if len(set(found.values())) != 1:
        return BUILT
    site.traced_as, site.ask = site.ask, next(iter(found.values()))
    return [Spot((node,)) for node in found]


def _spot(ask: Ask, stack: Stack, code: SourceCode) -> Spot | str:
    nodes = [node for place in stack[:1] for node in code.expressions(place)]
    if ask.method == "find" and nodes and isinstance(nodes[0], cst.Attribute) and nodes[0].attr.value == ask.selector:
        return Spot((), nodes[0])
    calls = [node for node in nodes if isinstance(node, cst.Call) and node.args]
    spots = [spot for call in calls if (spot := _in_call(ask, call, stack[1:], code))]
    if len(distinct := {spot.nodes: spot for spot in reversed(spots)}) == 1:
        return distinct.popitem()[1]
    return BUILT if calls else IMPLIED


def _in_call(ask: Ask, call: cst.Call, callers: Stack, code: SourceCode) -> Spot | None:
    arguments = [argument.value for argument in call.args]
    parts = [*arguments, *([] if name_of(call) == ask.method or ask.method in FINDS else [call.func])]  # a compiled one
    meanings = [[node for node in code.meanings(part, callers) if isinstance(node, _STRINGS)] for part in parts]
    strings: list[cst.CSTNode] = []
    for wanted in strings_of(ask):
        by_part = [{node for node in nodes if code.literal(node) == wanted} - set(strings) for nodes in meanings]
        # An ItemLoader's field comes before its selector, and may be spelt the same.
        found = next(filter(None, by_part if ask.method in FINDS else reversed(by_part)), set())
        if len(found) != 1:
            strings = []
            break
        strings += found
    if ask.method in FINDS:
        is_own = ask.method == "__call__" or name_of(call) == ask.method
        is_written_here = is_own and all(_is_static(argument, code) for argument in arguments)
        return Spot(tuple(strings), call if is_written_here else None) if strings or is_written_here else None
    is_direct = bool(strings) and strings[0] in arguments and isinstance(call.func, cst.Attribute)
    return (
        Spot(tuple(strings), call if is_direct and _SWAPPABLE.fullmatch(name_of(call)) else None) if strings else None
    )


def _is_static(node: cst.CSTNode, code: SourceCode) -> bool:
    if isinstance(node, cst.Call):
        return name_of(node) == "compile" and isinstance(node.args[0].value, _STRINGS)
    if isinstance(node, cst.Dict):
        return all(_is_static(element.value, code) for element in node.elements)
    return isinstance(code.literal(node), str | int | list | tuple)


def strings_of(ask: Ask) -> list[str]:
    def within(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from within(inner)

    if ask.method in FINDS:
        return list(within([ask.args, ask.keywords]))
    return [ask.selector] if ask.selector is not None else []


def _shape(ask: Ask) -> str:
    """The arguments without their strings."""

    def blank(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: blank(inner) for key, inner in value.items()}
        return list(map(blank, value)) if isinstance(value, list) else "" if isinstance(value, str) else value

    return json.dumps(blank([ask.args, ask.keywords])) if ask.method in FINDS else ""


def _expression(value: Any, like: cst.CSTNode | None) -> cst.BaseExpression:
    if isinstance(value, dict):
        return cst.Dict([cst.DictElement(_string(key, like), _expression(one, like)) for key, one in value.items()])
    return cst.Integer(str(value)) if isinstance(value, int) else _string(value, like)


def _string(text: str, like: cst.CSTNode | None) -> cst.SimpleString:
    """A plain literal with all that is special escaped, in the quotes of the old one if it has none of them."""
    brackets: dict[str, Sequence[Any]] = {side: getattr(like, side, ()) for side in ("lpar", "rpar")}
    while isinstance(like, cst.ConcatenatedString):
        like = like.left
    quote = like.quote[0] if isinstance(like, cst.SimpleString) else '"'
    other = "'" if quote == '"' else '"'
    quote = other if quote in text and other not in text else quote
    escaped = ("\\" + c if c in (quote, "\\") else c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return cst.SimpleString(quote + "".join(escaped) + quote, **brackets)
