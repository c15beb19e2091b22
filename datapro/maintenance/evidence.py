"""An answer's evidence in plain words, and the page's text around its values."""

from collections.abc import Sequence
from functools import cached_property

from datapro.maintenance.rank.known_items import MOSTLY
from datapro.maintenance.rank.rank import Answer
from datapro.maintenance.result import Candidate
from datapro.maintenance.scan.similarity import SEVERAL
from datapro.pages.page import Page
from datapro.pages.text import squeeze, text_of
from datapro.wrappers.rules import Rule

SHOWN_VALUES = 5
_LONGEST_SHOWN = 200  # characters of a value; a stored result stays small whatever the page holds
_CONTEXTS = 3  # values quoted with the text around them, and pages searched for that text
_AROUND = 60  # characters on each side of a value

# What counts as evidence. A field with none stays unsure, whatever its confidence.
_NAMED = 0.4  # match of the page's name or label with the field's name
_NAMED_NEAR = 0.5  # match of an ancestor's name, which says less and so must be closer
_AS_BEFORE = 0.5  # match with the old location, or with its name
_ENOUGH_EXAMPLES = 0.35  # `field_examples` from five old values; with fewer, a lead within the rows is no evidence


def example_values(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(v if len(v) <= _LONGEST_SHOWN else v[: _LONGEST_SHOWN - 1] + "…" for v in values[:SHOWN_VALUES])


def scores_of(answer: Answer) -> dict[str, float]:
    features = answer.best.features
    is_old_location = any(cluster.features["old_address"] for cluster in answer.clusters)
    scores = {
        "fits the prototype": features["fits"],
        "like the old values": max(0.0, features["overall"]),
        "old values seen again": features["seen_before"],
        "name or label": max(features["also_named"], features["name_before"], features["name_cut_off"]),
        "like the old place": max(float(is_old_location), features["also_old_name"]),
        "other places agree": features["sources"],
        "filled": features["filled"],
        "lead over the others": answer.share,
    }
    return {name: round(min(1.0, float(score)), 2) for name, score in scores.items()}


def is_corroborated(answer: Answer) -> bool:
    """Whether its name, its place and the prototype each speak for it, apart from the model."""
    scores = scores_of(answer)
    is_placed = scores["name or label"] >= _NAMED and scores["like the old place"] >= _AS_BEFORE
    return is_placed and scores["fits the prototype"] == 1


def evidence_of(answer: Answer, *, leads: bool) -> list[str]:
    """What speaks for an answer beyond its format. It `leads` when no rival comes close."""
    features, scores = answer.best.features, scores_of(answer)
    seen = 0.0 if features["field_is_date"] else scores["old values seen again"]  # any item may have an old date
    match = answer.match
    kind = "their" if match.exact >= MOSTLY else "nearly their"
    evidence = [
        (match.proves, f"Items that were there before get {kind} old values."),
        (
            seen > 0 and not match.proves,
            "The old value is there again." if seen == 1 else f"{seen:.0%} of the values were seen before.",
        ),
        (scores["name or label"] >= _NAMED, "The page's name or label for it matches the field's."),
        (
            features["name_of_tag"] > 0 or features["name_near"] > _NAMED_NEAR,
            "The markup around it suits the field's name.",
        ),
        (scores["like the old place"] >= _AS_BEFORE, "It stands where the old values stood, or under the same name."),
        (features["sources"] > 0, "Separate parts of the page give the same value."),
        (
            "rows" in features and features["field_examples"] > _ENOUGH_EXAMPLES and leads,
            "No other part of the rows comes close.",
        ),
        (len(answer.best.cells) >= SEVERAL and "rows" not in features and leads, "It leads on several pages."),
    ]
    return [words for holds, words in evidence if holds]


class Presenter:
    """Turns answers into the candidates that a user sees."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = pages[:_CONTEXTS]

    @cached_property
    def _texts(self) -> list[str]:
        return [text_of(page.root) for page in self._pages]

    def candidate(self, rank: int, answer: Answer, confidence: float) -> Candidate:
        cluster = answer.best
        values = [text for cell in cluster.cells for text in cell]
        found = [self._context(value, cluster.rule) for value in list(dict.fromkeys(values))[:_CONTEXTS]]
        contexts, urls = tuple(context for context, _ in found), tuple(url for _, url in found)
        scores, rule = scores_of(answer), cluster.rule
        return Candidate(
            rank, round(confidence, 3), scores, example_values(values), rule.describe(), contexts, rule, urls
        )

    def _context(self, value: str, rule: Rule) -> tuple[tuple[str, str, str], str | None]:
        """With the address of its page."""
        # The source of a page may hold tokens and keys, so only its visible text is quoted.
        for page, text in () if rule.json or rule.attr else zip(self._pages, self._texts, strict=True):
            if (start := text.find(value)) >= 0:
                before, after = text[max(0, start - _AROUND) : start], text[start + len(value) :][:_AROUND]
                return (before, example_values([value])[0], after), page.url
        url = next((page.url for page in self._pages if value in page.text), None)
        return ("", example_values([squeeze(value)])[0], ""), url
