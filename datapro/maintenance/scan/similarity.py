"""How much a text resembles the values that a field used to have."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from statistics import fmean, pstdev
from typing import NamedTuple

from datapro.pages.text import squash
from datapro.patterns.prototype import Prototype
from datapro.patterns.shape import token_shape
from datapro.patterns.spans import best_span
from datapro.patterns.tokens import token_texts
from datapro.patterns.types.dates import find_date
from datapro.patterns.types.links import is_link
from datapro.sampling import mean, spread
from datapro.wrappers.induction.transforms import Target

SOUND = 0.3  # the overall likeness below which a value does not look like the field at all
SEVERAL = 3  # the fewest values from which anything is concluded; two may agree or differ by chance
TOO_SHORT = 3  # characters; a text no longer than this matches others by chance

_HEAD, _TAIL = 130, 40  # characters of a long text that are tokenised; its middle says nothing new
_MAX_VALUES = 80  # old values that a field's model is built from
_VARIETY_CELLS = 20  # over which its variety is measured, as many as the rows that are scanned
_FEW_VALUES = 40  # `overlap` compares a text with each old value, so it is only measured with fewer than this
_SLACK = 0.3  # added to the spread of log lengths, so that one example does not demand its own length
_LONG = 1.6  # log length of about four characters; almost any text has a shorter number in it
_LONGEST_DATE = 50  # characters; a longer text may hold a date, but is not one
_PADDING = 40  # characters by which a text may exceed the longest old value and still be looked up among them
# A pair of token types, a run of characters or a word is typical of a field when this share of its values have it.
_TYPICAL_PAIR, _TYPICAL_GRAM, _TYPICAL_WORD = 0.4, 0.35, 0.3
_MAX_GRAMS = 30  # typical runs kept, the commonest
# Only the start of a long text is read, to bound the work. In characters:
_MEASURED = 200  # for its shares of digits and spaces
_GRAM_REACH = 600  # for typical runs
_TYPED_REACH = 1000  # for a date or a code
_COUNT_REACH = 3000  # for counting codes


class Likeness(NamedTuple):
    """One text against a field. Shares run from 0 to 1; the gaps are 0 when the two are alike."""

    fits: float  # it matches the prototype
    starts: float  # how common its starting pattern is in the prototype
    ends: float
    tokens: float  # the prototype allows its number of tokens
    same_shape: float
    shape_known: float  # share of its pairs of token types that the field has had
    shape_typical: float  # share of the field's usual pairs that it has
    words_known: float
    words_typical: float
    first_token: float
    last_token: float
    longer: float
    shorter: float
    digits_gap: float
    capitals_gap: float
    marks_gap: float
    spaces_gap: float
    link_gap: float
    date_gap: float
    seen_before: float
    overlap: float  # of its words with the one old value that it is most like
    grams_known: float  # how usual its runs of three characters are in the field
    grams_typical: float  # share of the field's usual runs that it has

    @property
    def overall(self) -> float:
        """A rough single figure, for screening and for telling junk rows from sound ones. The ranker reads it too."""
        alike = self.shape_known + self.shape_typical + self.words_typical + (self.first_token + self.last_token) / 2
        gaps = 0.6 * (self.longer + self.shorter) + self.digits_gap + self.link_gap + 0.5 * self.date_gap
        return max(self.seen_before, alike / 3.5 - 0.5 * gaps)


class Measures(NamedTuple):
    """What can be said of a text without tokenising it."""

    length: float
    digits: float
    spaces: float
    link: bool


class Form(NamedTuple):
    """A text as the shapes of its tokens."""

    shape: tuple[str, ...]
    pairs: frozenset[tuple[str, str]]
    words: frozenset[str]
    capitals: float
    marks: float
    date: bool


_NO_DIGITS = dict.fromkeys(map(ord, "0123456789"))
_ONE_DIGIT = dict.fromkeys(_NO_DIGITS, "9")


@lru_cache(maxsize=1 << 15)
def measures_of(text: str) -> Measures:
    head = text[:_MEASURED]
    size = len(head) or 1
    digits = 1 - len(head.translate(_NO_DIGITS)) / size
    return Measures(math.log(len(text) + 1), digits, head.count(" ") / size, ("/" in head) and is_link(head))


@lru_cache(maxsize=1 << 12)
def form_of(text: str) -> Form:
    if len(text) > _HEAD + _TAIL:
        tokens = token_texts(text[:_HEAD])[:-1] + token_texts(text[-_TAIL:])[1:] or [text[:_HEAD]]
    else:
        tokens = token_texts(text)
    shape = tuple(map(token_shape, tokens))
    counts = Counter(shape)
    worded = counts["A"] + counts["U"] + counts["a"]
    return Form(
        shape,
        frozenset(pairwise(("^", *shape, "$"))),
        frozenset(token.lower() for token in tokens if not token.isdigit()),
        (counts["A"] + counts["U"]) / worded if worded else 0.5,
        sum(not token[0].isalnum() for token in tokens) / (len(tokens) or 1),
        len(text) < _LONGEST_DATE and find_date(text) is not None,
    )


class Grams:
    """The runs of three characters that a field's values share, such as `$99` and `jpg`. All digits count as one."""

    def __init__(self, values: Sequence[str]) -> None:
        counts = Counter(gram for value in values for gram in _grams_of(value))
        self._weights = {gram: math.sqrt(count / len(values)) for gram, count in counts.items()}
        self._typical = {
            gram for gram, count in counts.most_common(_MAX_GRAMS) if count >= max(2, _TYPICAL_GRAM * len(values))
        }
        self._inner = [gram for gram in self._typical if "\n" not in gram]

    def compare(self, text: str) -> tuple[float, float]:
        grams = _grams_of(text)
        known = sum(filter(None, map(self._weights.get, grams))) / (len(grams) or 1)
        return known, len(self._typical.intersection(grams)) / len(self._typical) if self._typical else 0.5

    def typical_in(self, text: str) -> float:
        """The share of the usual runs that occur anywhere in a text."""
        plain = text[:_GRAM_REACH].lower().translate(_ONE_DIGIT)
        return sum([gram in plain for gram in self._inner]) / len(self._inner) if self._inner else 0.5


@lru_cache(maxsize=1 << 12)  # each field compares the same texts
def _grams_of(text: str) -> tuple[str, ...]:
    short = text if len(text) <= _HEAD + _TAIL else text[:_HEAD] + text[-_TAIL:]
    plain = f"\n{short.lower().translate(_ONE_DIGIT)}\n"
    return tuple({plain[n : n + 3]: None for n in range(len(plain) - 2)})


class FieldModel:
    """What is known of one field from its old values.

    The coefficients in `roughly` and `holds` only screen what is scanned. Those in `likeness` scale the ranker's
    features, so changing one means refitting the weights.
    """

    def __init__(
        self,
        name: str,
        target: Target,
        prototype: Prototype,
        cells: Sequence[list[str]],
        *,
        also: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.target = target
        self.many = target.many
        self.prototype = prototype
        filled = [cell for cell in cells if cell]
        self.rows = len(filled)
        self.fill = len(filled) / max(1, len(cells))
        self.items = fmean(map(len, filled)) if filled else 1.0
        self.variety = variety([tuple(cell) for cell in spread(filled, _VARIETY_CELLS)])
        self.known = frozenset(squash(value).lower() for value in (*target.values, *also))
        values = spread(also if len(also) > len(target.values) else target.values, _MAX_VALUES)
        measures, forms = [measures_of(value) for value in values], [form_of(value) for value in values]
        self.length = fmean(m.length for m in measures)
        self.is_long = self.length > _LONG
        self._spread = pstdev(m.length for m in measures) + _SLACK
        self.digits, self._spaces = fmean(m.digits for m in measures), fmean(m.spaces for m in measures)
        self._link, self._date = fmean(m.link for m in measures), fmean(form.date for form in forms)
        self._capitals, self._marks = fmean(form.capitals for form in forms), fmean(form.marks for form in forms)
        self._shapes = {form.shape for form in forms}
        self._pairs = Counter(pair for form in forms for pair in form.pairs)
        self._words = Counter(word for form in forms for word in form.words)
        self._typical_pairs = {pair for pair, count in self._pairs.items() if count >= _TYPICAL_PAIR * len(forms)}
        self._typical_words = {word for word, count in self._words.items() if count >= _TYPICAL_WORD * len(forms)}
        self._inner_pairs = {pair for pair in self._typical_pairs if "^" not in pair and "$" not in pair}
        self._word_sets = {form.words for form in forms} if len(forms) < _FEW_VALUES else set()
        self._count = len(forms)
        self.grams = Grams(values)
        self.sample = values
        self._code = re.compile(target.code).search if target.code else None
        self._likeness: dict[str, Likeness] = {}
        self._holds: dict[str, float] = {}
        self.span = cache(partial(best_span, prototype))

    def likeness(self, text: str) -> Likeness:
        found = self._likeness.get(text)
        if found is None:
            found = self._likeness[text] = self._compare(text)
        return found

    def roughly(self, text: str) -> float:
        """A quick guess, from 0 to 1, at whether the text is such a value."""
        measures = measures_of(text)
        gap = abs(measures.length - self.length) / self._spread / 4
        gap += 1.5 * abs(measures.digits - self.digits) + 2 * abs(measures.spaces - self._spaces)
        return max(0.0, 1 - gap - 0.6 * abs(measures.link - self._link))

    def holds(self, text: str) -> float:
        """A guess, from 0 to 1, at whether such a value occurs somewhere in the text."""
        found = self._holds.get(text)
        if found is None:
            found = self._holds[text] = self._hold(text)
        return found

    def has_typed_part(self, text: str) -> bool:
        """Whether the field is a date or a code, and the text has one."""
        if self.target.is_date:
            return find_date(text) is not None
        return bool(self._code and self._code(text))

    def count_codes(self, text: str) -> int:
        return len(set(re.findall(self.target.code, text[:_COUNT_REACH]))) if self.target.code else 0

    def _hold(self, text: str) -> float:
        if self.target.is_link:
            return max(0.3, self.likeness(text).words_typical) if measures_of(text).link else 0.0
        if self.target.is_date:
            return float(self.has_typed_part(text[:_TYPED_REACH]))
        if self.has_typed_part(text[:_TYPED_REACH]):
            return 1.0 if self.is_long else 0.5
        form = form_of(text)
        shares = [
            len(have & typical) / len(typical)
            for have, typical in ((form.pairs, self._inner_pairs), (form.words, self._typical_words))
            if typical
        ]
        enough = min(1.0, math.exp(measures_of(text).length - self.length + self._spread))
        return enough * mean([*shares, self.grams.typical_in(text)]) * (0.7 if self._code else 1.0)

    def _compare(self, text: str) -> Likeness:
        measures, form = measures_of(text), form_of(text)
        distance = max(-5.0, min(5.0, (measures.length - self.length) / self._spread)) / 5
        words = form.words
        grams_known, grams_typical = self.grams.compare(text)
        fit = self.prototype.fit(text)
        return Likeness(
            fits=float(fit.is_match),
            starts=math.sqrt(self.prototype.share_of(fit.start)),
            ends=math.sqrt(self.prototype.share_of(fit.end)),
            tokens=float(fit.length),
            same_shape=float(form.shape in self._shapes),
            shape_known=len(form.pairs & self._pairs.keys()) / len(form.pairs),
            shape_typical=len(form.pairs & self._typical_pairs) / len(self._typical_pairs)
            if self._typical_pairs
            else 0.5,
            words_known=len(words & self._words.keys()) / len(words) if words else 0.5,
            words_typical=len(words & self._typical_words) / len(self._typical_words) if self._typical_words else 0.5,
            first_token=math.sqrt(self._pairs["^", form.shape[0]] / self._count) if form.shape else 0.0,
            last_token=math.sqrt(self._pairs[form.shape[-1], "$"] / self._count) if form.shape else 0.0,
            longer=max(0.0, distance),
            shorter=max(0.0, -distance),
            digits_gap=abs(measures.digits - self.digits),
            capitals_gap=abs(form.capitals - self._capitals),
            marks_gap=abs(form.marks - self._marks),
            spaces_gap=min(1.0, 4 * abs(measures.spaces - self._spaces)),
            link_gap=abs(measures.link - self._link),
            date_gap=abs(form.date - self._date),
            seen_before=float(len(text) <= self.target.longest + _PADDING and squash(text).lower() in self.known),
            overlap=self._overlap(words),
            grams_known=grams_known,
            grams_typical=grams_typical,
        )

    def _overlap(self, words: frozenset[str]) -> float:
        if not (shared := words & self._words.keys()):
            return 0.0
        return max([2 * len(shared & old) / (len(words) + len(old)) for old in self._word_sets], default=0.0)


def variety(cells: Sequence[object]) -> float:
    """How often the cells differ: 0 when all are the same, 1 when no two are, and a half when there are too few."""
    return (len(set(cells)) - 1) / (len(cells) - 1) if len(cells) > 1 else 0.5
