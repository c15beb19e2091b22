"""What a repair found, in a form that can be shown, stored and acted on without the pages."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from datapro.documents import DocumentFormat, DocumentUnreadable
from datapro.errors import DataProError
from datapro.pages.diagnosis import UNCHANGED, Diagnosis
from datapro.wording import suggest
from datapro.wrappers.levels import TOP, Level
from datapro.wrappers.rules import Rule, RuleInvalid, parse_rows, parse_rule
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

Status = Literal["kept", "repaired", "unsure", "not found"]
STATUSES = ("kept", "repaired", "unsure", "not found")
SAFE = ("kept", "repaired")

_FORMAT = DocumentFormat("repair", 2)
# These keep a printed result short. The result itself has more.
_PRINTED = 3  # values on a line, and other candidates for a field
_PRINTED_LENGTH = 50  # characters of a value


class PickInvalid(DataProError):
    """A pick names a field or a rank that the result does not have."""


@dataclass(frozen=True)
class Candidate:
    """One cluster of values that might be a field, and the rule that extracts it."""

    rank: int
    confidence: float
    scores: Mapping[str, float]  # the kinds of evidence, each from 0 to 1
    values: tuple[str, ...]
    rule: str
    contexts: tuple[tuple[str, str, str], ...]  # the page's text before a value, the value, and the text after it
    keys: Rule = dataclasses.field(default=Rule(), repr=False)
    urls: tuple[str | None, ...] = ()  # of the page that each context is from


@dataclass(frozen=True)
class FieldRepair:
    """What became of one field. `rank` is that of the candidate that the new rule comes from."""

    status: Status
    confidence: float
    reasons: tuple[str, ...]
    old_rule: str | None = None
    new_rule: str | None = None
    values: tuple[str, ...] = ()
    rank: int | None = None

    @property
    def is_ranked(self) -> bool:
        """Whether the new rule is a candidate's, so that `confidence` is the ranker's estimate of it."""
        return self.rank is not None and self.status in ("repaired", "unsure")


@dataclass(frozen=True)
class RepairResult:
    """The outcome of `repair`.

    `wrapper` has only the kept and repaired fields, and is safe to apply unattended. `proposal` adds the best guess for
    each unsure field.
    """

    diagnosis: Diagnosis
    fields: Mapping[str, FieldRepair]
    candidates: Mapping[str, tuple[Candidate, ...]]
    old_rows: str | None = None  # the old rule for a page's rows, in words
    proposed: Template = dataclasses.field(default_factory=lambda: Template(None, {}), repr=False)
    key: str | None = dataclasses.field(default=None, repr=False)  # rows without this field are not records
    other_designs: tuple[Template, ...] = dataclasses.field(
        default=(), repr=False
    )  # an old design that is still in use
    old_is_inferred: bool = False  # there was no wrapper, so the old rules were worked out from the old pages
    # For a wrapper that is not flat: the result at each level, whose fields the above are made of.
    levels: Mapping[Level, "RepairResult"] = dataclasses.field(default_factory=dict, repr=False)
    link: str | None = dataclasses.field(default=None, repr=False)

    @classmethod
    def of_levels(cls, levels: Mapping[Level, "RepairResult"], link: str | None) -> "RepairResult":
        def merged(part: Callable[[RepairResult], Mapping[str, Any]]) -> dict[str, Any]:
            return {level.called(name): one for level, result in levels.items() for name, one in part(result).items()}

        found = {level: one.diagnosis for level, one in levels.items() if one.diagnosis.kind != UNCHANGED}
        found = found or {TOP: levels[TOP].diagnosis}
        reasons = (one.reason if level == TOP else f"{level.describe()}: {one.reason}" for level, one in found.items())
        return dataclasses.replace(
            levels[TOP],
            diagnosis=Diagnosis(next(iter(found.values())).kind, " ".join(reasons)),
            fields=merged(lambda result: result.fields),
            candidates=merged(lambda result: result.candidates),
            levels=levels,
            link=link,
        )

    @cached_property
    def wrapper(self) -> Wrapper:
        """The rules of the kept and repaired fields."""
        if self.levels:
            return Wrapper.of_levels({level: one.wrapper.templates for level, one in self.levels.items()}, self.link)
        return self._wrapper_of([name for name, field in self.fields.items() if field.status in SAFE])

    @cached_property
    def proposal(self) -> Wrapper:
        """Those, and the best guess for each unsure field."""
        if self.levels:
            return Wrapper.of_levels({level: one.proposal.templates for level, one in self.levels.items()}, self.link)
        return self._wrapper_of([name for name, field in self.fields.items() if field.status != "not found"])

    @property
    def new_rows(self) -> str | None:
        """The rule for the rows in which the new rules act, in words. None when each page is one record."""
        return self.proposal.describe_rows()

    @property
    def complete(self) -> bool:
        """Whether every field is kept or repaired."""
        return bool(self.fields) and all(field.status in SAFE for field in self.fields.values())

    def changed_rows(self) -> list[tuple[str, str, str | None]]:
        """For each level whose rows have a new rule: what people call them, that rule and the old one."""
        levels = (self.levels or {TOP: self}).items()
        return [
            (at.rows_title, new, one.old_rows) for at, one in levels if (new := one.new_rows) and new != one.old_rows
        ]

    def marked(self, old_rule: str | None) -> str:
        """An old rule as it is shown. One that was inferred says so, since the user's scraper may not have it."""
        return f"{old_rule} (inferred)" if old_rule and self.old_is_inferred else old_rule or ""

    def pick(self, ranks: Mapping[str, int]) -> "RepairResult":
        """The result with these candidates chosen, by rank from 1. A picked field counts as repaired."""
        fields, rules = dict(self.fields), dict(self.proposed.rules)
        for name, rank in ranks.items():
            if name not in fields:
                raise PickInvalid(f"There is no field {name!r} to pick for. {suggest(name, tuple(fields))}")
            offered = self.candidates.get(name, ())
            if type(rank) is not int or not 1 <= rank <= len(offered):
                way_out = f"Pick from 1 to {len(offered)}." if offered else "Write its rule by hand."
                raise PickInvalid(f"{name!r} has no candidate {rank!r}. {way_out}")
            chosen = offered[rank - 1]
            rules[name] = chosen.keys
            reasons = (f"Candidate {rank} was picked by hand.",)
            fields[name] = FieldRepair(
                "repaired", chosen.confidence, reasons, fields[name].old_rule, chosen.rule, chosen.values, rank
            )
        if self.levels:
            picked = {level: one.pick(level.own(ranks, one.fields)) for level, one in self.levels.items()}
            return RepairResult.of_levels(picked, self.link)
        return dataclasses.replace(self, fields=fields, proposed=Template(self.proposed.rows, rules))

    def _wrapper_of(self, names: list[str]) -> Wrapper:
        rules = {name: self.proposed.rules[name] for name in names if name in self.proposed.rules}
        if self.key in rules:
            rules[self.key] = rules[self.key].but(required=True)
        others = [
            Template(t.rows, {name: t.rules[name] for name in names if name in t.rules}) for t in self.other_designs
        ]
        return Wrapper.of_templates(*others, Template(self.proposed.rows, rules))

    def to_dict(self) -> dict[str, Any]:
        """The result as versioned JSON, from which a candidate can still be picked."""

        def candidate(one: Candidate) -> dict[str, Any]:
            body = {name: _plain(getattr(one, name)) for name in ("rank", "confidence", "scores", "values", "contexts")}
            return (
                body | {"rule": one.rule, "keys": one.keys.to_dict()} | ({"urls": list(one.urls)} if one.urls else {})
            )

        # Version 2 added levels. Without any, a result is written as an earlier DataPro can read it.
        levels = [level._asdict() | {"result": one.to_dict()} for level, one in self.levels.items()]
        return (_FORMAT if levels else dataclasses.replace(_FORMAT, version=1)).stamp(
            {
                "diagnosis": {"kind": self.diagnosis.kind, "reason": self.diagnosis.reason},
                "fields": {name: _plain(dataclasses.asdict(field)) for name, field in self.fields.items()},
                "candidates": {name: list(map(candidate, ranked)) for name, ranked in self.candidates.items()},
                "old_rows": self.old_rows,
                "proposed": self.proposed.to_dict(),
                "key": self.key,
                "other_designs": [template.to_dict() for template in self.other_designs],
                "old_is_inferred": self.old_is_inferred,
                **({"link": self.link, "levels": levels} if levels else {}),
            }
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "RepairResult":
        """A result from what `to_dict` gave."""
        try:
            return _FORMAT.parse(document, _read_result)
        except RuleInvalid as error:
            raise DocumentUnreadable(f"This repair is damaged. {error}") from error

    def __str__(self) -> str:
        lines = [f"{self.diagnosis.kind}: {self.diagnosis.reason}"]
        for level, one in (self.levels or {TOP: self}).items():
            if one.new_rows:
                were = f"; they were {self.marked(one.old_rows)}" if one.old_rows not in (None, one.new_rows) else ""
                lines.append(f"{level.rows_title} are {one.new_rows}{were}")
        for name, field in self.fields.items():
            is_rated = field.is_ranked or field.status == "kept"
            lines.append(f"{name}: {field.status}" + (f" ({field.confidence:.0%})" if is_rated else ""))
            if field.old_rule and field.status != "kept":
                lines.append(f"  old rule  {self.marked(field.old_rule)}")
            if field.new_rule:
                is_kept = field.status == "kept"
                lines.append(
                    f"  rule      {self.marked(field.new_rule)}" if is_kept else f"  new rule  {field.new_rule}"
                )
                lines.append(f"  values    {_listed(field.values)}")
            lines.append(f"  why       {' '.join(field.reasons)}")
            if field.status not in SAFE:
                others = [one for one in self.candidates.get(name, ()) if one.rank != field.rank][:_PRINTED]
                lines += [f"  pick {one.rank}    {_listed(one.values)}  <-  {one.rule}" for one in others]
        return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


def _listed(values: tuple[str, ...]) -> str:
    return ", ".join(
        f'"{value if len(value) <= _PRINTED_LENGTH else value[: _PRINTED_LENGTH - 1] + "…"}"'
        for value in values[:_PRINTED]
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def _read_result(body: Mapping[str, Any]) -> RepairResult:
    if "levels" in body:
        levels = {Level(one["is_detail"], one["nested"]): _read_result(one["result"]) for one in body["levels"]}
        return RepairResult.of_levels(levels, body["link"])
    return RepairResult(
        Diagnosis(body["diagnosis"]["kind"], body["diagnosis"]["reason"]),
        {name: _read_field(field) for name, field in body["fields"].items()},
        {name: tuple(map(_read_candidate, ranked)) for name, ranked in body["candidates"].items()},
        body["old_rows"],
        _read_template(body["proposed"]),
        body["key"],
        tuple(map(_read_template, body["other_designs"])),
        bool(body.get("old_is_inferred")),
    )


def _read_field(body: Mapping[str, Any]) -> FieldRepair:
    if body["status"] not in STATUSES:
        raise ValueError(f"unknown status {body['status']!r}")
    reasons, values = tuple(body["reasons"]), tuple(body["values"])
    rules = body["old_rule"], body["new_rule"]
    return FieldRepair(body["status"], float(body["confidence"]), reasons, *rules, values, body["rank"])


def _read_candidate(body: Mapping[str, Any]) -> Candidate:
    contexts = tuple((before, value, after) for before, value, after in body["contexts"])
    rule = parse_rule(body["keys"], owner="A candidate")
    scores, values, urls = dict(body["scores"]), tuple(body["values"]), tuple(body.get("urls", ()))
    return Candidate(int(body["rank"]), float(body["confidence"]), scores, values, body["rule"], contexts, rule, urls)


def _read_template(body: Mapping[str, Any]) -> Template:
    rules = {name: parse_rule(rule, owner=f"The rule for {name!r}") for name, rule in body["fields"].items()}
    return Template(parse_rows(body["rows"]) if "rows" in body else None, rules)
