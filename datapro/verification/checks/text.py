"""Text that is cut off at a length, has gained a word at one end, or is in other capitals."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from datapro.patterns.kinds import TEXT_KINDS
from datapro.patterns.types.months import is_calendar_word
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.finding import Finding, contrast
from datapro.verification.row_rules import Filled, ValueRule
from datapro.wording import percent, quoted

_FEWEST_DISTINCT = 8  # fewer values share a word or a length by chance
_NEARLY_ALL = 0.9
_SHORTEST_CUT = 10  # characters; shorter values have one length because they are codes
_PILE = 0.15  # of values: at least so many were longer than the limit, and so many more now stop at it
_ONE_LENGTH = 0.4  # where so many values had the limit's length before, it is their format
_MOSTLY = 0.7  # of values have the old word just inside, or of a word is added to the mean length


@dataclass(frozen=True)
class AtLength(ValueRule):
    length: int

    def holds_for(self, value: str) -> bool:
        return len(value) >= self.length


@dataclass(frozen=True)
class OuterWord(ValueRule):
    """Values with this first word (`side=0`) or last word (`side=-1`)."""

    word: str
    side: int

    def holds_for(self, value: str) -> bool:
        return value.split(" ")[self.side] == self.word


def _known_texts(new: ColumnRun) -> list[str]:
    """The baseline's distinct texts, if both it and the run have enough to compare."""
    known = list(dict.fromkeys(new.field.values)) if new.field.kind in TEXT_KINDS and not new.anchor else []
    return known if min(len(known), len(new.reading.values)) >= _FEWEST_DISTINCT else []


def truncated(new: ColumnRun) -> Iterator[Finding]:
    """Values pile up at a greatest length that many used to exceed. A counter that starts again loses only a digit."""
    name, known, reading = new.field.name, _known_texts(new), new.reading
    if not known:
        return
    limit = max(map(len, reading.values))
    cut = [(text, count) for text, count in reading.values.items() if len(text) >= limit - 1]
    longer = sum(len(text) > limit + 2 for text in known) / len(known)
    as_long = sum(limit - 1 <= len(text) <= limit for text in known) / len(known)
    is_pile = as_long < _ONE_LENGTH and len(cut) / len(reading.values) >= as_long + max(_PILE, longer / 2)
    if limit >= _SHORTEST_CUT and len(cut) >= _FEWEST_DISTINCT and longer >= _PILE and is_pile:
        values, rows = reading.extent(cut)
        found, expected = f"{values} stop at {limit} characters", f"{percent(longer)} were longer"
        yield contrast("text_truncated", name, found, expected, examples=cut, rows=rows, rule=AtLength(limit - 1))


def glued_words(new: ColumnRun) -> Iterator[Finding]:
    """Nearly every value has gained the same word at one end, and is longer by it or has the old end just inside."""
    name, known, reading = new.field.name, _known_texts(new), new.reading
    for side, verb in ((0, "start"), (-1, "end")) if known else ():
        words = Counter(text.split(" ")[side] for text in reading.values)
        word, count = words.most_common(1)[0]
        bare = word.strip("!:()[]")
        if count < _NEARLY_ALL * len(reading.values) or not bare.isalpha() or is_calendar_word(bare):
            continue
        before = Counter(text.split(" ")[side] for text in known)
        if before[word]:
            continue
        glued = [(text, n) for text, n in reading.values.items() if text.split(" ")[side] == word]
        inner = [text.split(" ")[:: 1 + 2 * side][1:3] for text, _ in glued]
        shifted = sum(any(map(before.__contains__, near)) for near in inner) >= _MOSTLY * len(glued)
        # Where one word led before, another may lead now, as on the next page of a sorted list.
        was_varied = before.most_common(1)[0][1] < len(known) / 2
        is_longer = _mean_words(list(reading.values)) - _mean_words(known) >= _MOSTLY
        if (shifted or is_longer) if was_varied else (shifted and is_longer):
            values, rows = reading.extent(glued)
            found, rule = f"{values} {verb} with {quoted(word)}", OuterWord(word, side)
            yield contrast("format_changed", name, found, "none did", examples=glued, rows=rows, rule=rule)


def recased(new: ColumnRun) -> Iterator[Finding]:
    """The baseline's own texts are back in other capitals. That shows even where both spellings are of mixed case."""
    known, reading = set(_known_texts(new)), new.reading
    folded = {text.casefold() for text in known}
    again = [(text, count) for text, count in reading.values.items() if text.casefold() in folded]
    changed = [(text, count) for text, count in again if text not in known]
    if len(changed) >= max(_FEWEST_DISTINCT, _NEARLY_ALL * len(again)):
        values, rows = reading.extent(changed)
        found = f"{values} are known ones in other capitals"
        yield contrast(
            "format_changed", new.field.name, found, "each had one spelling", examples=changed, rows=rows, rule=Filled()
        )


def rewritten_text(new: ColumnRun) -> Iterator[Finding]:
    yield from glued_words(new)
    yield from recased(new)


def _mean_words(texts: list[str]) -> float:
    return sum(text.count(" ") + 1 for text in texts) / len(texts)
