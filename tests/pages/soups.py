"""Strategies for broken markup and broken scripts."""

from hypothesis import strategies as st

_TAGS = ["div", "p", "b", "ul", "li", "table", "tr", "td", "th", "dl", "dt", "dd", "h1", "script", "svg", "o:p", "body"]
_MARKUP = [
    *(f"<{tag}>" for tag in _TAGS),
    *(f"</{tag}>" for tag in _TAGS),
    *("<br>", "<td colspan=3>", "<td rowspan=2>", '<td colspan="²" rowspan=0>', "<td colspan=99999999>", "<!--", "-->"),
    *(
        '<li class="a b">',
        "<p class='x\"]y' id=1>",
        '<a href="http://[">',
        '<a href="/p/1">',
        "<b data-a='{\"a\":[1]}'>",
    ),
    *('<script type="application/ld+json">{"@type": "T", "name": "Tea"}</script>', "<base href='//['>", "<i {x}=1>"),
    *("Maker", "Maker:", "Tea", "Green Tea", "$2.50", "2024-03-05", " ", "\n", "&amp;", "&#0;", "\x0b", "\ud800", "é"),
]
_SCRIPT = [
    *"{}[],:='\"\\ \n-.",
    "a",
    "1",
    "1e999",
    "007",
    "!0",
    "//",
    "/*",
    "*/",
    "x=",
    "JSON.parse(",
    *("(", ")", ";", "(function(a){", "a.b=", "return ", "}(", "new Date(", "new Map(", "Array(", "void "),
    "\\u12",
    "\\ud800",
]

MARKUP = st.lists(st.sampled_from(_MARKUP), max_size=40).map("".join)
SCRIPTS = st.lists(st.sampled_from(_SCRIPT), max_size=25).map("".join)
