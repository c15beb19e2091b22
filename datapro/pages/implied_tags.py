"""Closing the tags that a browser would close, for pages that the parser would otherwise nest without end."""

import re

_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]{0,20})(?=[\s/>])")
VOID = frozenset({"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"})
_ITEMS = frozenset({"li", "dd", "dt"})
_LISTS = frozenset({"ul", "ol", "dl", "table"})
_REACH = 30  # open elements that one tag may close


def close_implied_tags(source: str) -> str:
    """The source with an end tag wherever one is implied: by that of an outer element, or by the next list item."""
    opened: list[str] = []

    def mend(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        closers = ""
        if tag[1] or name in _ITEMS:
            for back, outer in enumerate(reversed(opened[-_REACH:]), 1):
                if outer == name:
                    inner = opened[-back:][bool(tag[1]) :]
                    closers = "".join(f"</{unclosed}>" for unclosed in reversed(inner))
                    del opened[-back:]
                    break
                if outer in _LISTS and name not in _LISTS:
                    break
        if not tag[1] and name not in VOID:
            opened.append(name)
        return closers + tag[0]

    return _TAG.sub(mend, source)
