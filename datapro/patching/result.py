"""A patch: the diff, and an account of each broken selector, in a form that can be stored and shown."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from datapro.documents import DocumentFormat
from datapro.wording import counted, listed, quoted

_FORMAT = DocumentFormat("patch", 1)


@dataclass(frozen=True)
class BrokenSelector:
    place: str  # the file and line of the selector
    old: str
    fault: str  # how it fails, as a clause
    feeds: tuple[str, ...] = ()
    new: str | None = None  # what finds the values today, also where it cannot be put in
    is_patched: bool = False
    reason: str = ""  # its proof, or why it is left out
    values: tuple[str, ...] = ()
    rule: str | None = None  # how repair finds the values, where no selector gives them to the scraper

    def __str__(self) -> str:
        return f"{self.place}, `{self.old}`, {self.fault}{f'; it feeds {listed(self.feeds, 8)}' if self.feeds else ''}."

    @property
    def outcome(self) -> str:
        if self.is_patched:
            values = f" It gives {', '.join(map(quoted, self.values))}." if self.values else ""
            return f"Now `{self.new}`. {self.reason}{values}"
        today = f" Today's selector: `{self.new}`" if self.new else f" Repair reads: {self.rule}" if self.rule else ""
        return f"Left out. {self.reason}{today}"


@dataclass(frozen=True)
class Patch:
    diff: str = ""  # bytes that are not UTF-8 are surrogates in it
    selectors: tuple[BrokenSelector, ...] = ()
    notes: tuple[str, ...] = ()
    code: Mapping[str, str] = field(default_factory=dict)  # the digest of each file that it changes
    afterwards: str = ""  # what the user has to accept once it is applied

    @property
    def summary(self) -> str:
        """Without any scraped value."""
        mended, broken = sum(one.is_patched for one in self.selectors), counted(len(self.selectors), "broken selector")
        if not self.selectors:
            return "There is no patch." if self.notes else "There is no patch: no selector was found to be broken."
        return (
            f"A patch mends {mended} of {broken}." if mended else f"There is no patch: {broken} must be mended by hand."
        )

    def account(self) -> Iterator[str]:
        """Lines for people."""
        for selector in self.selectors:
            yield from (str(selector), f"  {selector.outcome}")
        yield from self.notes
        yield from filter(None, [self.afterwards])

    def to_dict(self) -> dict[str, Any]:
        return _FORMAT.stamp(asdict(self))

    @classmethod
    def from_dict(cls, document: object) -> "Patch":
        def build(body: Mapping[str, Any]) -> "Patch":
            plain = (one | {"feeds": tuple(one["feeds"]), "values": tuple(one["values"])} for one in body["selectors"])
            selectors = tuple(BrokenSelector(**one) for one in plain)
            return cls(body["diff"], selectors, tuple(body["notes"]), body["code"], body.get("afterwards", ""))

        return _FORMAT.parse(document, build)
