"""A wrapper as selectors to paste into a scraper, each with a note of what to do with its matches."""

import json
import re

from cssselect import HTMLTranslator, parse

from datapro.pages.tables import label_key
from datapro.wrappers.cleaning import CleaningStep, Conversion
from datapro.wrappers.export.syntax import literal
from datapro.wrappers.levels import TOP
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

_Entry = tuple[str, str]  # a kind of selector or step, and its text
_PREFACE = """Run each selector of a field on the matches of the one before it.
Unless a note says otherwise, take the text of the first match that has any, with white space collapsed."""
_HEADER_ROWS = 3  # each row looks for the header anew, so a search of the whole table takes minutes on a long one


def write_selectors(wrapper: Wrapper) -> str:
    blocks = [_PREFACE]
    for level, templates in sorted(wrapper.levels.items(), key=lambda pair: (pair[0].is_detail, bool(pair[0].nested))):
        where = f"the page that {literal(wrapper.link or '')} links to" if level.is_detail else "each record"
        if level != TOP:
            blocks.append(f"The rows of {literal(level.nested)}, in {where}:" if level.nested else f"On {where}:")
        for n, template in enumerate(templates):
            if n:
                blocks.append("If that gives no records, the page has another design:")
            blocks += _template(template)
    return "\n\n".join(blocks) + "\n"


def _template(template: Template) -> list[str]:
    blocks = []
    if rows := template.rows:
        note = ("note", "each match is one record; the selectors below start from it")
        blocks.append(_block("(rows)", [*places(rows, in_row=False), note]))
    for name, first in template.rules.items():
        entries: list[_Entry] = []
        rule: Rule | None = first
        while rule:
            entries += [*places(rule, in_row=bool(rows)), *_cleaning(rule)]
            if rule := rule.fallback:
                entries.append(("else", "if that gives nothing:"))
        if first.required:
            entries.append(("note", "skip a record that lacks this field"))
        blocks.append(_block(name, entries))
    return blocks


def _block(title: str, entries: list[_Entry]) -> str:
    """Text that could break a line or steer a terminal is written as a Python string."""
    lines = [title if title.isprintable() else literal(title)]
    for kind, text in entries:
        if text.isprintable():
            lines.append(f"  {kind:<8}  {text}")
        else:
            lines += [f"  {kind:<8}  {literal(text)}", "  note      the line above is a Python string, with escapes"]
    return "\n".join(lines)


def places(rule: Rule, *, in_row: bool) -> list[_Entry]:
    """The selectors that lead to the value, each to be run on what the one before gave."""
    if rule.ld:
        reference = ("note", "where an object holds only an @id, look for the object with that @id")
        is_own_value = bool(rule.json and rule.json.isidentifier())  # so no reference is followed on the way
        return [
            *([("note", "start from the whole page")] if in_row else []),
            ("css", 'script[type*="ld+json"]'),
            ("jmespath", _type_jmespath(rule.ld)),
            *([("jmespath", _flat(rule.json))] if rule.json else []),
            *([] if is_own_value else [reference]),
        ]
    if rule.state:
        said = f"no selector reaches the state of {literal(rule.state)}; the styles parsel and soup decode it"
        return [("note", said), ("jmespath", _flat(rule.json or "@"))]
    entries: list[_Entry] = []
    inner = bool(rule.css or rule.xpath or rule.attr)
    if rule.column is not None:
        entries.append(("xpath", _column_xpath(rule.column)))
        named = f"under {literal(rule.column)}" if isinstance(rule.column, str) else f"in column {rule.column}"
        entries.append(("note", f"the cell {named}, if no cell spans rows or columns; skip the rows of headers"))
        if isinstance(rule.column, str):
            entries.append(("note", f"the header must be in the first {_HEADER_ROWS} rows of the table"))
    if rule.label:
        entries.append(("xpath", _label_xpath(rule.label, element=inner)))
        entries.append(
            ("note", f"what follows the label {literal(rule.label)}; this XPath gives only the first element or text")
        )
        if not inner:
            entries.append(("note", "if the text starts with the label, keep what follows the colon"))
    entries += _search(rule)
    if rule.variable:
        entries.append(("note", f"read the JSON that the script assigns to {literal(rule.variable)}"))
    elif rule.json and entries:
        entries.append(("note", "read it as JSON"))
    if rule.json:
        entries.append(("jmespath", _flat(rule.json)))
    return entries or [("note", "the row itself" if in_row else "the whole page")]


def _search(rule: Rule) -> list[_Entry]:
    css = rule.css or ("script" if rule.variable and not rule.xpath else None)
    attribute = [("note", f"read the attribute {literal(rule.attr)}")] if rule.attr else []
    if rule.xpath:
        entries = [("xpath", _one_line(rule.xpath)), *attribute]
    elif rule.attr and re.fullmatch(r"[A-Za-z_][\w-]*", rule.attr) and len(parse(css or "*")) == 1:
        entries = [("css", f"{_one_line(css or ':scope')}::attr({rule.attr})")]
    else:
        entries = [("css", _one_line(css)), *attribute] if css else attribute
    if rule.where == "above":
        entries.append(("note", "search the whole page, and use the nearest match above the row"))
    elif rule.where:
        entries.append(("note", "search the whole page, and use the matches from this row down to the next"))
    return entries


def _cleaning(rule: Rule) -> list[_Entry]:
    steps = [
        rule.omit and f"leave out the text of {'its children' if rule.omit == '*' else literal(rule.omit)}",
        rule.markup and "remove the HTML tags and entities in it",
        rule.lines and "take each line as a value",
        *(_instruction(step, value) for step, value in rule.steps),
        rule.conversion and _conversion(rule, rule.conversion),
        rule.many and "keep all values, as a list",
        rule.join is not None and f"join all values with {literal(rule.join)}",
        rule.index and f"keep value {abs(rule.index) + (rule.index > 0)}" + " from the end" * (rule.index < 0),
    ]
    return [("then", step) for step in steps if isinstance(step, str)]


def _instruction(step: CleaningStep, value: str | int) -> str:
    return (step.instruction(value) if callable(step.instruction) else step.instruction).format(literal(value))


def _conversion(rule: Rule, conversion: Conversion) -> str:
    notation = rule.format or (conversion.notations.default if conversion.notations else None)
    details = [
        rule.decimal == "," and "the decimal mark is a comma",
        rule.dayfirst and "the day comes first",
        notation and f"write it as {literal(notation)}",
    ]
    return "; ".join([conversion.instruction, *(detail for detail in details if isinstance(detail, str))])


def _one_line(selector: str) -> str:
    """A selector that was written over several lines on one, with its quoted strings left as they are."""
    return re.sub(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\s*[\n\r\t]\s*""", lambda m: m[1] or " ", selector).strip()


def _flat(path: str) -> str:
    """A path that gives one list, where it would give a list for each item of an earlier list."""
    return f"to_array({path})[]" if re.search(r"\[\*?\].*\[\*\]", path) else path


def _type_jmespath(name: str) -> str:
    quoted = f"'{name}'" if name.isalnum() else "`" + json.dumps(name).replace("`", "\\u0060") + "`"
    return f'[@, "@graph", mainEntity][] | [?contains(to_array("@type"), {quoted})]'


def _column_xpath(column: str | int) -> str:
    if isinstance(column, int):
        return f"./*[{column}]"
    # lxml stops early at `tr[2]`, but not at `tr[position() < 3]`.
    top = " | ".join(f"ancestor::table[1]/descendant::tr[{n + 1}]" for n in range(_HEADER_ROWS))
    header = f"({top})/*[{_is_label('.', column)}]"
    return f"./*[count(({header})[1] | ({header})[1]/preceding-sibling::*)]"


def _label_xpath(label: str, *, element: bool) -> str:
    alone = f".//text()[{_is_label('.', label)}]"
    if element:
        return f"({alone})[1]/following::*[1]"
    before, after = "substring-before(., ':')", "substring-after(., ':')"
    together = f".//text()[{_is_label(before, label)} and normalize-space({after})]"
    following = "following::node()[not(self::comment()) and normalize-space(translate(., ':', ''))][1]"
    return f"({alone}/{following} | {together})[1]"


def _is_label(text: str, label: str) -> str:
    """An XPath test that a text is the label, without regard to colons, spaces or the case of its letters."""
    wanted = re.sub("[ :]", "", label_key(label))
    letters = "".join(dict.fromkeys(c for c in wanted if c.upper() != c and len(c.upper()) == 1))
    quote = HTMLTranslator.xpath_literal
    changed = letters.upper() + " :\xa0"  # `normalize-space` leaves a no-break space
    return f"translate(normalize-space({text}), {quote(changed)}, {quote(letters)}) = {quote(wanted)}"
