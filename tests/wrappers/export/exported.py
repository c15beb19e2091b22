"""Running exported code, and reading exported selectors, as a user would."""

import ast
import warnings

from datapro import Page
from datapro.wrappers.export import STYLES, export_wrapper

CODE_STYLES = [style for style in STYLES if style != "selectors"]
URL = "https://shop.example/tea/list"


def load(wrapper, style):
    names = {}
    with warnings.catch_warnings(action="error"):
        exec(export_wrapper(wrapper, style), names)
    return names["extract"]


def assert_same_records(wrapper, text):
    """Records are compared as text, so that the order of fields and the types of numbers count too."""
    expected = wrapper.extract(Page(text, url=URL))
    for style in CODE_STYLES:
        assert repr(load(wrapper, style)(text, URL)) == repr(expected), style
    return expected


def selectors_of(wrapper, pages=()):
    """Each block of the listing by its title, as pairs of a kind and a text."""
    blocks = {}
    for block in export_wrapper(wrapper, "selectors", pages).split("\n\n")[1:]:
        title, *lines = block.splitlines()
        blocks[title] = entries = []
        for line in lines:
            kind, text = line[2:12].strip(), line[12:]
            if text.startswith("the line above is a Python string"):
                entries[-1] = (entries[-1][0], ast.literal_eval(entries[-1][1]))
            else:
                entries.append((kind, text))
    return blocks


def follow(entries, start):
    """What a block's selectors find, each run on the matches of the one before."""
    for kind, text in entries:
        if kind in ("css", "xpath", "jmespath"):
            start = getattr(start, kind)(text)
    return start
