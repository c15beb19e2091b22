"""The aspects in which values are compared, how steady each is, and how a change in it is worded.

A value has *options* in an aspect: `$9.50` has `$N` for "notation" and `point` for "decimal mark". An aspect that a
value cannot show, as `05/06/2024` cannot show the order of day and month, leaves that value out.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from datapro.verification.statistics import DriftPrior

_Watch: TypeAlias = Literal["both", "rise", "fall", "neither"]

_PAST = {"are": "were", "have": "had", "start": "started", "end": "ended"}

# Debris is a fault at any share that is not a stray row.
DEBRIS = DriftPrior(drift=1 / 400, mixing=0.1, prior=0.02, effect=0.03, damping=0.75)
# A notation comes from the site's template, so each row is evidence even when the value repeats.
NOTATION = DriftPrior(drift=1 / 60, mixing=0.25, prior=0.03, effect=0.12, damping=1.0)
# The shape of text follows its template, but also what happens to be listed.
SHAPE = DriftPrior(drift=1 / 40, mixing=0.25, prior=0.1, effect=0.15, damping=0.5)
# These mostly follow the content, and only a sweeping change says anything.
CONTENT = DriftPrior(drift=1 / 20, mixing=0.25, prior=0.2, effect=0.4, damping=0.5)


@dataclass(frozen=True)
class Aspect:
    """`wording` completes "values ..." for an option, and `unseen` for options that were never seen.

    `watch` says which moves of an option's share are tested. Where `unseen` is given, all unseen options are also
    tested together. An aspect that `follows_content` moves in free text whenever other things are listed.
    """

    code: str
    firmness: DriftPrior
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


def _of_text(wording: str, unseen: str = "", watch: _Watch = "both") -> Aspect:
    return Aspect("format_changed", SHAPE, wording, unseen, watch, follows_content=True)


ASPECTS = {
    "debris": Aspect("garbled_text", DEBRIS, "hold {}", watch="rise"),
    "stand-in": Aspect("placeholder", DEBRIS, "are {}", watch="rise"),
    "zero": Aspect("stuck_value", NOTATION, "are {}", watch="rise"),
    "cut": Aspect("text_truncated", NOTATION, "end in {}", watch="rise"),
    "container": Aspect("list_changed", NOTATION, "are {}", watch="rise"),
    "items": Aspect("list_changed", SHAPE, "have at least {} items"),
    "joins": Aspect("list_changed", SHAPE, "have {}", watch="rise"),
    "notation": Aspect("notation_changed", NOTATION, "are written as {}", "are written in a new way"),
    "order": Aspect("notation_changed", NOTATION, "with a day above 12 put the {}", watch="rise"),
    "padding": Aspect("notation_changed", NOTATION, "with a day or month under 10 are written {}", watch="rise"),
    "month": Aspect("notation_changed", NOTATION, "have the month {}", watch="rise"),
    "language": Aspect("notation_changed", NOTATION, "name the month in {}", watch="rise"),
    "lettering": Aspect("notation_changed", SHAPE, "are written in {}", watch="rise"),
    "trailer": Aspect("notation_changed", NOTATION, "have {}", watch="rise"),
    "era": Aspect("notation_changed", NOTATION, "are {}", watch="rise"),
    "decimal mark": Aspect("notation_changed", NOTATION, "with a fraction have a decimal {}", watch="rise"),
    "grouping": Aspect("notation_changed", NOTATION, "of many digits group them with {}", watch="rise"),
    "fraction": Aspect("notation_changed", CONTENT, "are {}", watch="rise"),
    "sign": Aspect("notation_changed", CONTENT, "are {}", watch="rise"),
    "link": Aspect("notation_changed", NOTATION, "are URLs like {}", "fit none of the learned URL shapes", "neither"),
    "folder": Aspect("notation_changed", NOTATION, "are {}", watch="rise", follows_content=True),
    "digits": Aspect("format_changed", SHAPE, "have at least {} digits", watch="fall"),
    "nature": Aspect("format_changed", SHAPE, "are {}", watch="rise"),
    "start": _of_text("start with <{}>", "fit none of the learned start patterns", "neither"),
    "end": _of_text("end with <{}>", "fit none of the learned end patterns", "neither"),
    "case": Aspect("format_changed", SHAPE, "are in {}"),
    "script": Aspect("format_changed", SHAPE, "are in {} letters"),
    "opening": _of_text("start with {}", "start in a new way"),
    "closing": _of_text("end with {}", "end in a new way"),
    "shape": _of_text("have the shape <{}>", "have a new shape"),
    "holds": Aspect("format_changed", CONTENT, "hold {}", follows_content=True),
    "words": _of_text("have at least {} words"),
    "length": Aspect(
        "format_changed", CONTENT, "have at least {} characters, a number counting as one", follows_content=True
    ),
    "value": Aspect("new_values", SHAPE, "are {}", "are none of the known ones", "neither", follows_content=True),
}
"""In the order in which they are reported: of several changes with one code, the first is the most telling."""
