"""The features in which values are compared: how steady each is, and how a change in it is worded."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from datapro.verification.statistics import DriftPrior

_Watch: TypeAlias = Literal["both", "rise", "fall", "neither"]

_PAST = {"are": "were", "have": "had", "start": "started", "end": "ended"}

# Debris is a fault at any share that is not a stray row.
DEBRIS = DriftPrior(drift=1 / 400, mixing=0.1, pseudocount=0.02, effect=0.03, damping=0.75)
# A notation comes from the site's template, so each row is evidence even when the value repeats.
NOTATION = DriftPrior(drift=1 / 60, mixing=0.25, pseudocount=0.03, effect=0.12, damping=1.0)
# The shape of text follows its template, but also what happens to be listed.
SHAPE = DriftPrior(drift=1 / 40, mixing=0.25, pseudocount=0.1, effect=0.15, damping=0.5)
# These mostly follow the content, and only a sweeping change says anything.
CONTENT = DriftPrior(drift=1 / 20, mixing=0.25, pseudocount=0.2, effect=0.4, damping=0.5)


@dataclass(frozen=True)
class Feature:
    """`wording` completes "values ..." for an option, and `unseen` for options that were never seen.

    `watch` says which moves of an option's share are tested. Where `unseen` is given, all unseen options are also
    tested together. A feature that `follows_content` moves in free text whenever other things are listed.
    """

    code: str
    prior: DriftPrior
    wording: str
    unseen: str = ""
    watch: _Watch = "both"
    follows_content: bool = False

    def phrase(self, option: str) -> str:
        return self.wording.format(option)

    @property
    def past_wording(self) -> str:
        verb, _, rest = self.wording.partition(" ")
        return f"{_PAST.get(verb, verb)} {rest}"

    @property
    def did(self) -> str:
        """The verb that stands for the wording in "none did"."""
        return "were" if self.wording.startswith("are ") or " are " in self.wording else "did"


def _of_text(wording: str, unseen: str = "", watch: _Watch = "both") -> Feature:
    return Feature("format_changed", SHAPE, wording, unseen, watch, follows_content=True)


FEATURES = {
    "debris": Feature("garbled_text", DEBRIS, "hold {}", watch="rise"),
    "stand-in": Feature("placeholder", DEBRIS, "are {}", watch="rise"),
    "zero": Feature("stuck_value", NOTATION, "are {}", watch="rise"),
    "cut": Feature("text_truncated", NOTATION, "end in {}", watch="rise"),
    "container": Feature("list_changed", NOTATION, "are {}", watch="rise"),
    "items": Feature("list_changed", SHAPE, "have at least {} items"),
    "joins": Feature("list_changed", SHAPE, "have {}", watch="rise"),
    "form": Feature("notation_changed", NOTATION, "are <{}>", "do not match the prototype", "neither"),
    "notation": Feature("notation_changed", NOTATION, "are written as {}"),
    "unit": Feature("notation_changed", NOTATION, "are the unit {}", "are a new unit"),
    "order": Feature("notation_changed", NOTATION, "with a day above 12 put the {}", watch="rise"),
    "padding": Feature("notation_changed", NOTATION, "with a day or month under 10 are written {}", watch="rise"),
    "month": Feature("notation_changed", NOTATION, "have the month {}", watch="rise"),
    "language": Feature("notation_changed", NOTATION, "name the month in {}", watch="rise"),
    "lettering": Feature("notation_changed", SHAPE, "are written in {}", watch="rise"),
    "trailer": Feature("notation_changed", NOTATION, "have {}", watch="rise"),
    "era": Feature("notation_changed", NOTATION, "are {}", watch="rise"),
    "decimal mark": Feature("notation_changed", NOTATION, "with a fraction have a decimal {}", watch="rise"),
    "grouping": Feature("notation_changed", NOTATION, "of many digits group them with {}", watch="rise"),
    "fraction": Feature("notation_changed", CONTENT, "are {}", watch="rise"),
    "sign": Feature("notation_changed", CONTENT, "are {}", watch="rise"),
    "folder": Feature("notation_changed", NOTATION, "are {}", watch="rise", follows_content=True),
    "digits": Feature("format_changed", SHAPE, "have at least {} digits", watch="fall"),
    "nature": Feature("format_changed", SHAPE, "are {}", watch="rise"),
    "start": _of_text("start with <{}>", "do not match the prototype", "neither"),
    "end": _of_text("end with <{}>", "do not match the prototype", "neither"),
    "case": Feature("format_changed", SHAPE, "are in {}"),
    "script": Feature("format_changed", SHAPE, "are in {} letters"),
    "opening": _of_text("start with {}", "start in a new way"),
    "closing": _of_text("end with {}", "end in a new way"),
    "shape": _of_text("have the shape <{}>", "have a new shape"),
    "holds": Feature("format_changed", CONTENT, "hold {}", follows_content=True),
    "words": _of_text("have at least {} words"),
    "length": Feature(
        "format_changed", CONTENT, "have at least {} characters, a number counting as one", follows_content=True
    ),
    "value": Feature("new_values", SHAPE, "are {}", "are none of the known ones", "neither", follows_content=True),
}
"""In the order in which they are reported: of several changes with one code, the first is the most telling."""
