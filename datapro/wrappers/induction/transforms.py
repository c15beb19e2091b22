"""Transforms: the parts of a text that could be a field's value, and the clean-up that makes them look like it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from datapro.patterns.kinds import is_amount, kind_of
from datapro.patterns.types.codes import code_regex, escape
from datapro.patterns.types.dates import find_date, is_whole_date, write_date
from datapro.patterns.types.links import is_absolute
from datapro.patterns.types.numbers import is_plain_number
from datapro.sampling import shared_start
from datapro.wrappers.extract import refine
from datapro.wrappers.induction.locations import Location, Unit
from datapro.wrappers.induction.page_index import RuleKeys
from datapro.wrappers.rules import Rule

WHOLE: RuleKeys = ()

_SEPARATORS = (" - ", " – ", " — ", " | ", " · ", " • ", " / ", ": ", "; ", ", ", ". ", " (", " by ")
_LIST_SEPARATORS = (",", ";", "|", " / ", "·", "•", " and ", " & ")
_INLINE_LABEL = re.compile(r"(?:^|(?<=[\s;,|(]))([^\W\d_][^\W\d]*\.?(?: [^\W\d]+\.?| #)?) ?[:：](?!//)")
_COUNTED = re.compile(r"(?<=[^\d.,])\d[\d.,]* ([^\W\d_]{3,20})")
_CODES = r"(?:[^\s\d]{0,8}\d\S*(?: (?:and|&))? )"
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y", "%Y.%m.%d")
_WORDY_DAYS = tuple(
    form.replace("M", month)
    for form in ("M %d, %Y", "M. %d, %Y", "%d M %Y", "%d-M-%Y", "M-%d-%Y", "M %d %Y", "%d. M %Y", "%d M, %Y")
    for month in ("%B", "%b")
)
_DATES = 200  # old values on which formats that write the first ones alike are compared
_TIMES = ("", "T%H:%M:%S", " %H:%M:%S", " %H:%M", "T%H:%M")
_BYLINE = re.compile(r"((?:[^\W\d]+ )?(?:by|By|BY)|[^\W\d]{2,3}) [^\W\d_a-z]")
_NUMERIC_DATE = r"\d\d?/\d\d?/\d{2,4}"


@lru_cache(maxsize=4096)
def rule_of(keys: RuleKeys) -> Rule:
    return Rule(**dict(keys))  # type: ignore[arg-type]


def apply(transform: RuleKeys, location: Location, units: Sequence[Unit], *, many: bool) -> list[list[Any]]:
    """The values that a location gives in each unit after a transform."""
    if (transform, many) not in location.transformed:
        location.transformed[transform, many] = _apply(transform, location, units, many=many)
    return location.transformed[transform, many]


def _apply(transform: RuleKeys, location: Location, units: Sequence[Unit], *, many: bool) -> list[list[Any]]:
    if not transform:
        return location.cells if many else [texts[:1] for texts in location.cells]
    rule = rule_of(transform)
    if rule.regex and location.source == "label" and "regex" in location.keys:  # a rule has only one regex
        return [[] for _ in units]
    pairs = zip(location.cells, units, strict=True)
    cells = [refine(rule, texts, unit.page.base_url) if texts else [] for texts, unit in pairs]
    if rule.join is not None:
        return [[rule.join.join(map(str, values))] if values else [] for values in cells]
    return cells if many else [values[:1] for values in cells]


class Target:
    """The values that a field's rule must give. It proposes the transforms that may get them from a page's text."""

    def __init__(self, values: Sequence[str], *, many: bool, python_type: type | None = None) -> None:
        self.values = values
        self.many = many
        self.python_type = python_type  # of the old cells, when they are at hand
        kind = kind_of(Counter(values))
        self.is_link = kind == "url"
        self.is_url = self.is_link and self._most(is_absolute)
        self.is_date = kind == "date" and self._most(find_date)
        self.is_number = self._most(is_plain_number)
        self.is_amount = is_amount(kind, values)
        self.longest = max(map(len, values), default=0)

    def _most(self, test: Any) -> bool:
        return bool(self.values) and sum(bool(test(value)) for value in self.values) >= 0.8 * len(self.values)

    @cached_property
    def date_format(self) -> str | None:
        """The format that writes the old dates as they were written, if there is one."""
        formats = [day + time for day in _date_formats() for time in _TIMES]
        counts: Counter[str] = Counter()
        for value in self.values[:12]:
            dates = _readings(value)
            usable = [form for form in formats if (":" in form) == (":" in value)]
            counts.update(form for form in usable if any(write_date(when, form) == value for when in dates))
        most = max(counts.values(), default=0)
        equals = [form for form, count in counts.items() if count == most and 2 * count > len(self.values[:12])]
        # Whether a day has a leading zero may only show further on.
        return max(equals, key=lambda form: sum(_writes(form, text) for text in self.values[:_DATES]), default=None)

    @cached_property
    def code(self) -> str | None:
        """A regular expression for values that are short and of a few shapes, such as `QX-2291` or `$24.00`."""
        if self.is_link or (self.is_date and self.date_format) or not self._most(re.compile(r"\d").search):
            return None
        return code_regex(self.values)

    def transforms(self, texts: Sequence[str], *, dayfirst: bool = False) -> Iterator[RuleKeys]:
        """The transforms worth trying on a location, given a few of its texts. `dayfirst` is the old rule's order."""
        if self.is_link:
            convert: RuleKeys = (("convert", "url"),) if self.is_url else ()
            yield convert
            if any(" " in text and re.search(r" \d+(?:\.\d)?[wx]\b", text) for text in texts):
                yield (("regex", r"^\S+"), *convert)
                yield (("regex", r"(\S+) \S+$"), *convert)
            if any("('" in text or '("' in text for text in texts):
                yield (("regex", r"""\(['"]([^'"]*[/.][^'"]*)['"]"""), *convert)
            return
        if self.is_date:
            yield from self._date_transforms(texts, dayfirst)
            if self.date_format:
                return
        number = self._number_transform(texts) if self.is_number else ()
        if not (number and self.python_type in (int, float)):  # numbers must not come back as text
            yield WHOLE
        if number:
            yield number
            yield from ((("regex", regex), *number) for regex in (*_labelled(texts), *_counted(texts)))
        if self.code:
            yield (("regex", self.code),)
        yield from ((("regex", regex),) for regex in _distinct_parts(tuple(texts)))
        if self.many:
            yield from ((("split", mark),) for mark in _LIST_SEPARATORS if any(mark in text for text in texts))
        elif len(texts) > 1 and any("," in value for value in self.values):
            yield (("join", ", "),)

    def _date_transforms(self, texts: Sequence[str], dayfirst: bool) -> Iterator[RuleKeys]:
        dates = [found for text in texts if (found := find_date(text[:2000]))]
        if not dates:
            return
        form = self.date_format
        numeric = [(int(match["first"]), int(match["second"])) for _, match in dates if match["first"]]
        if any(a > 12 for a, _ in numeric) or any(b > 12 for _, b in numeric):
            dayfirst = any(a > 12 for a, _ in numeric)
        else:
            dotted = any(match["mark"] == "." for _, match in dates)
            dayfirst = bool(numeric) and (dayfirst or dotted or bool(form and re.match(r"%-?d[/.-]%-?m", form)))
        whole = all(is_whole_date(match.string) for _, match in dates)
        if form is None:
            # A time zone cannot be rewritten without changing what is said, so the text is kept as it is.
            yield WHOLE if whole else (("regex", r"\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z| ?[-+][\d:]{4,5})?"),)
            return
        rewritten = [find_date(match[0], dayfirst=dayfirst) for _, match in dates]
        same = all(found and write_date(found[0], form) == found[1].string for found in rewritten)
        convert: RuleKeys = (("convert", "date"), ("format", form), *((("dayfirst", True),) if dayfirst else ()))
        yield WHOLE if whole and same and len(dates) == len(texts) else convert
        if not whole:
            yield from ((("regex", regex), *convert) for regex in _labelled(texts))

    def _number_transform(self, texts: Sequence[str]) -> RuleKeys:
        joined = " ".join(texts)
        if self.python_type not in (int, float) and all(is_plain_number(text) for text in texts):
            return ()
        comma = re.search(r"\d,\d\d?(?![\d,])|\d\.\d{3}(?:[,.]\d| ?€)", joined) and not re.search(
            r"\d\.\d\d?\b", joined
        )
        decimal: RuleKeys = (("decimal", ","),) if comma else ()
        places = {len(value.partition(".")[2]) for value in self.values}
        fractional = places != {0} or re.search(r"\d[.,]\d\d?(?!\d)", joined)
        if self.python_type is int or (self.python_type is not float and not fractional):
            return (("convert", "integer"), *decimal)
        if self.python_type is str and len(places) == 1 and places != {0}:
            return (("convert", "number"), ("format", f".{min(places)}f"), *decimal)
        return (("convert", "number"), *decimal)


def _readings(text: str) -> set[datetime]:
    return {found[0] for first in (False, True) if (found := find_date(text, dayfirst=first))}


def _writes(form: str, text: str) -> bool:
    return any(write_date(when, form) == text for when in _readings(text))


@lru_cache(maxsize=1)
def _date_formats() -> list[str]:
    days = [*_DAYS, *_WORDY_DAYS, *(day.replace("%Y", "%y") for day in _DAYS[2:7])]
    return [*days, *(day.replace("%d", "%-d").replace("%m", "%-m") for day in days)]


def _labelled(texts: Sequence[str]) -> Iterator[str]:
    """What follows each label that most of the texts hold, up to the next label."""
    found = [_INLINE_LABEL.findall(text[:600]) if ":" in text or "：" in text else [] for text in texts]
    counts = Counter(label for labels in found for label in dict.fromkeys(labels))
    # The first of a label's two words may be the end of the value before it.
    found = [[label if 2 * counts[label] > len(texts) else label.split()[-1] for label in labels] for labels in found]
    counts = Counter(label for labels in found for label in dict.fromkeys(labels))
    shared = [label for label, count in counts.items() if 2 * count > len(texts)][:6]
    for label, following in zip(shared, [*shared[1:], None], strict=False):
        if following is None and len(shared) == 1 and not any(";" in text for text in texts):
            yield rf"{escape(label)} ?[:：] ?(.+)"
        else:
            yield rf"{escape(label)} ?[:：] ?(.+?)(?:[;|]|{f',? {escape(following)} ?[:：]|' if following else ''}$)"


def _counted(texts: Sequence[str]) -> Iterator[str]:
    """A later number, by the word that follows it in most of the texts: the votes of `6.4/10 (20,932 votes)`."""
    counts = Counter(word for text in texts for word in dict.fromkeys(_COUNTED.findall(text[:200])))
    for word, count in counts.most_common(3):
        if 2 * count > len(texts):
            yield rf"(\d[\d.,]*) ?{word.removesuffix('s')}"


@lru_cache(maxsize=1024)  # several fields try the same location
def _distinct_parts(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_parts(texts)))


def _parts(texts: Sequence[str]) -> Iterator[str]:
    """Regular expressions for the parts into which the texts' own punctuation divides them."""

    def most(test: Any) -> bool:
        return 2 * sum(bool(test(text)) for text in texts) > len(texts)

    yield from _labelled(texts)
    for separator in _SEPARATORS:
        count = sum(separator in text[:300] for text in texts)
        mark = escape(separator)
        if count and (separator.strip() not in ",." or 2 * count > len(texts)):
            yield rf"^(.+?)(?:{mark}|$)"
        if 2 * count > len(texts):
            yield rf"{mark}(.+?)\)?$" if separator == " (" else rf"{mark}(.+)"
            if most(lambda text, separator=separator: text.count(separator) > 1):
                yield rf"{mark}(.+?)(?:{mark}|$)"
                yield rf"^(.+){mark}"
                yield rf"^.*{mark}(.+)"
    if most(re.compile(_CODES + r"\S").match):
        yield rf"^({_CODES}*?\S*\d\S*?)[.,:]? (?![^\s\d]{{0,8}}\d|and |& )"
        yield rf"^{_CODES}+(?:[-–—] ?)?(.+)"
    elif most(re.compile(r"[^\s\d]+ \d").match):
        yield r"^\D+(\d.*)"
    if most(re.compile(r"[^\w\s\"'“„‘«(\[$€£¥¼-¾⅐-⅞]").match):
        yield r"^[^\w(]*(.+)"
    if most(re.compile(r"(?:[^\W\d]+ )?\d\d?[.):]? ?[^\W\d_a-z]").match) and len(texts) > 1:
        yield r"^(?:[^\W\d]+ )?\d\d?[.):]? ?(.+)"
    if len(set(texts)) > 1:
        words = [text.split(" ") for text in texts]
        if (head := words[0][: shared_start(words)]) and len(head) < min(map(len, words)) and len(head) <= 8:
            yield rf"^{escape(' '.join(head))} (.+)"
        tail = words[0][len(words[0]) - shared_start([part[::-1] for part in words]) :]
        if tail and len(tail) < min(map(len, words)) and len(tail) <= 8:
            yield rf"^(.+) {escape(' '.join(tail))}$"
    elif texts[0].count(" ") < 8 and (lead := _BYLINE.match(texts[0])):
        yield rf"^{lead[1]} (.+)"


def beside_codes(texts: Sequence[str], codes: Sequence[str]) -> Iterator[RuleKeys]:
    """Transforms that leave the text before, or after, another field's code or a date."""
    for code in (*codes, _NUMERIC_DATE):
        matches = [match for text in texts if (match := re.search(code, text[:600]))]
        if 2 * len(matches) > len(texts):
            if 2 * sum(match.start() > 4 for match in matches) > len(texts):
                yield (("regex", rf"^(.+?)[ ,;:(–—-]*(?:(?:Nos?\. ?|#)?{code}|$)"),)
            if 2 * sum(match.end() + 4 < len(match.string) for match in matches) > len(texts):
                yield (("regex", rf"{code}[ ,;:.)–—-]*(.+)"),)


def around(pairs: Sequence[tuple[str, int, int]]) -> Iterator[RuleKeys]:
    """Transforms that take known spans out of their texts, by the tokens that all of them have on each side."""
    lefts = [text[:start] for text, start, _ in pairs]
    rights = [text[end:] for text, _, end in pairs]
    left = lefts[0][len(lefts[0]) - shared_start([side[::-1] for side in lefts]) :]
    right = rights[0][: shared_start(rights)]
    # The nearest words only, and no digits: further away, and in numbers, the text belongs to the example.
    nearest = re.search(r"(?:(?<!\w)[^\W\d]+)?[^\w]*$", left[-30:])
    following = re.match(r"\s*[^\w\s]+\s?|\s*[^\W\d]+(?!\w)|\s|", right[:30])
    before = escape(nearest[0]) if nearest else ""
    after = escape(following[0]) if following else ""
    marks = escape(re.sub(r"^.*\w", "", left[-30:]))
    starts = ["^"] if not any(lefts) else [start for start in dict.fromkeys((before, marks)) if start.strip()]
    if any(lefts) and marks.strip():
        starts.append(f"^.*{marks}")
    ends = ["$"] if not any(rights) else [f"(?:{after}|$)"] if after else []
    for start in starts:
        for end in ends:
            if (start, end) != ("^", "$"):
                yield (("regex", f"{start}(.+)" if end == "$" else f"{start}(.+?){end}"),)


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else value.isoformat() if isinstance(value, datetime) else str(value)
