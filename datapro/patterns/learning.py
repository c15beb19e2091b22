"""Learning a prototype that is narrow for a price and wide for a title.

The DataPro algorithm gives the significant patterns. The values that they leave over decide how wide the prototype must
be: by Good and Turing, unseen values will miss as often as seen ones have a pattern to themselves.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

from datapro.patterns.kinds import Kind, kind_of
from datapro.patterns.learner import ALPHA, LITERAL_THRESHOLD, MAX_PATTERN_TOKENS, Pattern, PatternLearner, Sequences
from datapro.patterns.matching import PatternTrie
from datapro.patterns.prototype import PatternFit, Prototype, likely_lengths
from datapro.patterns.tokens import ANY, TokenType, general_type, lineage
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.url_shapes import learn_shapes
from datapro.records import cell_items

_Symbols: TypeAlias = tuple[str, ...]

_ONE_LANGUAGE = 0.9  # of the dates that name their month; short names belong to several languages
_COMMON = 0.05  # of the values; a rarer pattern is an exception, not a form
_USUAL = 0.25  # of the values
_TOLERATED = 0.02  # of unseen good values may miss at each end
_FEW_SHAPES = 0.04  # of a text's values may be expected in a new shape, for its shapes to count as a closed set
_FEW_CODE_SHAPES = 0.1  # the same for codes and labels, which come from a template even where few were seen
_FEWEST_ONE_OFFS = 3  # notations of one value each; fewer are exceptions such as "Free"
_FEWEST_FOR_CASE = 10  # values; fewer may all start with a capital by luck
_MOST_EXCEPTIONS = 6  # more cannot be read, and say that the field is free text
_STRETCH = 2  # free text may be this many times longer, or shorter, than any that was seen


def learn_prototype(cells: Mapping[str, int], values: Mapping[str, int]) -> Prototype:
    """A field's prototype, from its cells and from the single values in them, with their counts."""
    lists = sum(count for text, count in cells.items() if text[0] == "[" and cell_items(text) is not None)
    kind = kind_of(values)
    links = learn_shapes(values) if kind == "url" else None
    languages = _languages(values) if kind == "date" else frozenset()
    is_list = 2 * lists > sum(cells.values())
    return with_patterns(Prototype(kind=kind, is_list=is_list, links=links, languages=languages), values)


def with_patterns(prototype: Prototype, values: Mapping[str, int]) -> Prototype:
    """The prototype with its patterns and lengths learned from these values, each of which then matches."""
    if not values:
        return prototype
    shapes = Counter(map(prototype.symbols, values))  # of distinct values: an item seen in ten runs is one example
    if prototype.is_one_token:
        notations = _notations(shapes)
        return _counted(replace(prototype, start=notations, end=notations), values, lambda *_: (1, 1))
    is_closed = _is_closed(prototype.kind, shapes, sum(values.values()))
    learner = PatternLearner(shapes, alpha=ALPHA, literal_threshold=LITERAL_THRESHOLD)
    start = _widened(learner.starting_patterns(), shapes, step=1, is_closed=is_closed)
    end = _widened(learner.ending_patterns(), shapes, step=-1, is_closed=is_closed)
    return _counted(replace(prototype, start=start, end=end), values, _seen_lengths if is_closed else _wide_lengths)


def following(prototype: Prototype, values: Mapping[str, int]) -> Prototype:
    """The prototype after drift: it takes in a form that has become common among good values, but no stray."""
    fits, least = {text: prototype.fit(text) for text in values}, _COMMON * sum(values.values())
    if not values or sum(count for text, count in values.items() if not fits[text].is_match) < least:
        return prototype
    new = with_patterns(prototype, values)
    needed: Counter[tuple[str, Pattern | bool | None]] = Counter()
    for text, count in values.items():
        for part, had, has in zip(PatternFit._fields, fits[text], new.fit(text), strict=True):
            needed[part, has] += 0 if had else count
    start = prototype.start + tuple(pattern for pattern in new.start if needed["start", pattern] >= least)
    end = prototype.end + tuple(pattern for pattern in new.end if needed["end", pattern] >= least)
    widest = new if needed["length", True] >= least else prototype
    lengths = min(prototype.min_tokens, widest.min_tokens), max(prototype.max_tokens, widest.max_tokens)
    return _counted(replace(prototype, start=start, end=end), values, lambda *_: lengths)


def paper_prototype(values: Mapping[str, int]) -> Prototype:
    """The prototype as Lerman and Minton learn it: plain tokens, literal words, and only the significant patterns."""
    prototype = Prototype(literal_words=True)
    sequences: Counter[_Symbols] = Counter()
    for text, count in values.items():
        sequences[prototype.symbols(text)] += count
    learner = PatternLearner(sequences, alpha=ALPHA, literal_threshold=LITERAL_THRESHOLD)
    prototype = replace(prototype, start=tuple(learner.starting_patterns()), end=tuple(learner.ending_patterns()))
    return _counted(prototype, values, likely_lengths) if values else prototype


def _languages(dates: Iterable[str]) -> frozenset[str]:
    named = [date.languages for date in map(read_date, dates) if date and date.languages]
    counts = Counter(language for languages in named for language in languages)
    return frozenset(language for language, count in counts.items() if count >= _ONE_LANGUAGE * len(named))


def _singles(counts: Mapping[_Symbols, int]) -> int:
    return sum(count == 1 for count in counts.values())


def _is_closed(kind: Kind, shapes: Counter[_Symbols], rows: int) -> bool:
    """Whether a template gives the values their shapes, so that nearly all of those have been seen."""
    if kind != "text":
        return _singles(shapes) <= _FEW_CODE_SHAPES * (rows if kind == "category" else shapes.total())
    # A few names may have two words each by luck. Numbers and marks do not fall into the same places by luck.
    is_worded = any(all(TokenType.ALPHA in lineage(symbol) for symbol in symbols) for symbols in shapes)
    return _singles(shapes) + is_worded <= _FEW_SHAPES * shapes.total()


def _notations(shapes: Counter[_Symbols]) -> tuple[Pattern, ...]:
    """Each notation that was seen; but of a type whose values keep bringing new ones, the common ones and the type."""
    one_offs = Counter(general_type(symbol) for (symbol,), count in shapes.items() if count == 1)
    least = max(_FEWEST_ONE_OFFS, _TOLERATED * shapes.total())
    kept = {
        general_type(symbol)
        if one_offs[general_type(symbol)] >= least and count < max(2, _COMMON * shapes.total())
        else symbol
        for (symbol,), count in shapes.items()
    }
    return tuple(Pattern((symbol,), 0) for symbol in kept)


def _widened(significant: list[Pattern], shapes: Sequences, *, step: int, is_closed: bool) -> tuple[Pattern, ...]:
    """The common patterns, and the narrowest others that take in the rest of the values and those still to come."""
    total = sum(shapes.values())
    common = [pattern for pattern in significant if pattern.count >= _COMMON * total]
    trie = PatternTrie.of(common, step=step)
    everything = Counter({symbols[::step]: count for symbols, count in shapes.items()})
    rest = Counter({symbols: count for symbols, count in everything.items() if not trie.matches(symbols)})
    # Each: the values to describe, how, and how many may have a pattern to themselves. A small sample of free text may
    # have none by luck, so it is counted as having one more.
    widths: list[tuple[Counter[_Symbols], Callable[[_Symbols], _Symbols], float]] = [
        (rest, lambda symbols: symbols[:MAX_PATTERN_TOKENS], math.inf if is_closed else -1),
        (rest, lambda symbols: symbols[:1], _TOLERATED * total - (not is_closed)),
        (
            everything,
            lambda symbols: (_up_to(TokenType.CAPS, symbols[0]),),
            _TOLERATED * total if total >= _FEWEST_FOR_CASE else -1,
        ),
        (everything, lambda symbols: (_up_to(TokenType.ALPHANUM, symbols[0]),), _TOLERATED * total),
        (everything, lambda symbols: (ANY,), math.inf),
    ]
    for described, describe, most_singles in widths:
        others: Counter[_Symbols] = Counter()
        for symbols, count in described.items():
            others[describe(symbols)] += count
        if _singles(others) <= most_singles and len(others) <= _MOST_EXCEPTIONS:
            break
    wide = PatternTrie.of(Pattern(symbols, 0) for symbols in others)
    needed = {symbols[::step] for symbols in others if len(wide.matches(symbols)) == 1}  # no other takes it in
    # How most values start is worth showing, and tells the ranker something, even where any start will do.
    usual = Counter(_up_to(TokenType.CAPS, symbols[0]) for symbols in rest.elements()) if not is_closed else Counter()
    needed.update((symbol,) for symbol, count in usual.items() if count >= _USUAL * total)
    added = needed.difference(pattern.symbols for pattern in common)
    return (*common, *(Pattern(symbols, 0, significant=False) for symbols in added))


def _up_to(general: TokenType, symbol: str) -> str:
    return general if general in lineage(symbol) else symbol


def _seen_lengths(mean: float, variance: float, fewest: int, most: int) -> tuple[int, int]:
    return fewest, most


def _wide_lengths(mean: float, variance: float, fewest: int, most: int) -> tuple[int, int]:
    return max(1, fewest // _STRETCH), most * _STRETCH


def _counted(
    prototype: Prototype, values: Mapping[str, int], lengths: Callable[[float, float, int, int], tuple[int, int]]
) -> Prototype:
    """The prototype with the number of values that each pattern fits best, the commonest first, and their lengths."""
    starts, ends, tokens = Counter[Pattern | None](), Counter[Pattern | None](), Counter[int]()
    for text, count in values.items():
        fit = prototype.fit(text)
        starts[fit.start] += count
        ends[fit.end] += count
        tokens[prototype.token_count(text, prototype.symbols(text))] += count

    def ranked(patterns: Iterable[Pattern], counts: Counter[Pattern | None]) -> tuple[Pattern, ...]:
        recounted = (replace(pattern, count=counts[pattern]) for pattern in patterns)
        return tuple(sorted(recounted, key=lambda pattern: (-pattern.count, pattern.symbols)))

    examples, total = tokens.total(), sum(length * count for length, count in tokens.items())
    squares = sum(length**2 * count for length, count in tokens.items())
    mean, variance = round(total / examples, 4), round((squares * examples - total**2) / examples**2, 4)
    fewest, most = lengths(mean, variance, min(tokens), max(tokens))
    patterns = {"start": ranked(prototype.start, starts), "end": ranked(prototype.end, ends)}
    return replace(
        prototype,
        start=patterns["start"],
        end=patterns["end"],
        examples=examples,
        token_mean=mean,
        token_variance=variance,
        min_tokens=fewest,
        max_tokens=most,
    )
