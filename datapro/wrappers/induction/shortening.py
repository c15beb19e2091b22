"""Selectors as a person would write them: `.code`, not `span.code`."""

import re
from collections import defaultdict
from collections.abc import Sequence

from datapro.pages.page import Page
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template

_PLAIN_TAG = re.compile(r'"[^"]*"|(?<![^ ])(span|div)\.([\w-]+)')


class Shortener:
    """Drops a `span` or `div` before a class that no other tag has on the pages."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._tags: defaultdict[str, set[object]] = defaultdict(set)
        classed = {(element.tag, element.get("class")) for page in pages for element in page.root.iter()}
        for tag, classes in classed:
            for name in (classes or "").split():
                self._tags[name].add(tag)

    def rule(self, rule: Rule) -> Rule:
        css = rule.css and _PLAIN_TAG.sub(self._step, rule.css)
        return rule.but(css=css, fallback=rule.fallback and self.rule(rule.fallback))

    def template(self, template: Template) -> Template:
        rules = {name: self.rule(rule) for name, rule in template.rules.items()}
        return Template(template.rows and self.rule(template.rows), rules)

    def _step(self, match: re.Match[str]) -> str:
        return f".{match[2]}" if match[1] and self._tags[match[2]] == {match[1]} else match[0]
