"""A source's own expectations on one run: the frames to give GX, and the findings in its results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from great_expectations.core import ExpectationValidationResult
from great_expectations.expectations.expectation import Expectation

from datapro.records import ORIGIN_FIELDS, cell_text
from datapro.secrets import redact
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.table.table import Table
from datapro.wording import counted, quoted, shortened, suggest
from datapro_expectations.cells import cells_of
from datapro_expectations.own.building import OwnExpectation
from datapro_expectations.own.planning import ReadingPlan, learned_name, plan_for
from datapro_expectations.own.readings import CellReading, from_days
from datapro_expectations.results import exception_in
from datapro_expectations.unexpected import commonest_values
from datapro_expectations.unmet import unmet

_MARK = "datapro_position"  # in an expectation's meta, since results do not come back in order
_VALUES_KEPT = 20  # as many as GX shows


@dataclass
class FrameGroup:
    """Expectations that read their columns alike, and so share a frame. Those about the table's shape get it whole."""

    is_whole: bool
    readings: dict[str, CellReading] = field(default_factory=dict)
    expectations: list[Expectation] = field(default_factory=list)

    def admits(self, plan: ReadingPlan) -> bool:
        taken = {use[0].casefold(): use for use in self.readings.items()}  # GX takes price and Price for one column
        agrees = all(taken.get(use[0].casefold(), use) == use for use in plan.readings.items())
        return agrees and self.is_whole == (not plan.columns)


class OwnChecks:
    """Raises `ExpectationInvalid` for an expectation that does not suit the source, whatever its data."""

    def __init__(self, own: Sequence[OwnExpectation], profile: Profile, frame: pd.DataFrame, table: Table) -> None:
        self._own, self._profile, self._frame, self._table = own, profile, frame, table
        self._plans = [plan_for(one.expectation, profile) for one in own]
        columns = {column for plan in self._plans for column in plan.readings}
        self._cells = {column: cells_of(frame, table, column) for column in columns}
        self._read: dict[tuple[str, CellReading], tuple[list[Any], list[int]]] = {}
        self.findings: list[Finding] = []
        self.faults: list[Exception] = []  # of the expectations that raised
        self.groups: list[FrameGroup] = []
        for position, (one, plan) in enumerate(zip(own, self._plans, strict=True)):
            self._require_suitable(one, plan)
            if not table.rows and "row_count" not in one.expectation.expectation_type:
                continue  # whether a run may be empty is the baseline's to say
            if gone := [column for column in plan.readings if self._cells[column] is None]:
                self.findings.append(unmet(one.expectation, self._field(gone[0]), f"there is no column {gone[0]}"))
            else:
                self._add(type(one.expectation)(**plan.arguments, meta={_MARK: position}), plan)

    def frame_of(self, group: FrameGroup) -> pd.DataFrame:
        columns = {
            column: pd.Series(self._values(column, reading)[0], dtype=float if reading.is_numeric else object)
            for column, reading in group.readings.items()
        }
        if group.is_whole:
            return (
                self._frame.drop(columns=list(ORIGIN_FIELDS), errors="ignore").reset_index(drop=True).assign(**columns)
            )
        return pd.DataFrame(columns)

    def judge(self, results: Iterable[ExpectationValidationResult]) -> list[ExpectationValidationResult]:
        """Add the findings. Gives the results with the arguments as they were declared, and the values as scraped."""
        shown = []
        for result in results:
            position = result.expectation_config.meta[_MARK]  # type: ignore[union-attr]
            own, plan = self._own[position], self._plans[position]
            if fault := exception_in(result):
                self.faults.append(own.refusal(f"raised an exception, so the run was not judged: {fault}"))
                continue
            outcome = self._as_scraped(result.result, plan)
            if not result.success:
                self.findings.append(self._finding(own, plan, outcome, result.result.get("unexpected_index_list", [])))
            self.findings += self._left_out(own, plan)
            config = own.expectation.configuration
            shown.append(ExpectationValidationResult(bool(result.success), config, outcome))
        return shown

    def _require_suitable(self, own: OwnExpectation, plan: ReadingPlan) -> None:
        for column, reading in plan.readings.items():
            learned = learned_name(column, self._profile)
            if not learned and column not in ORIGIN_FIELDS and self._cells[column] is None and self._table.rows:
                hint = suggest(column, tuple(self._profile.fields))
                raise own.refusal(f"names the column {column!r}, which the source lacks. {hint}")
            known = self._known(column)
            if known and len(reading.read(known)[1]) == len(known):
                raise own.refusal(
                    f"compares {reading.noun}s, and {column} holds values such as {quoted(known[0])}. "
                    "Check the column and the arguments, or use a regex."
                )

    def _add(self, expectation: Expectation, plan: ReadingPlan) -> None:
        if (group := next((one for one in self.groups if one.admits(plan)), None)) is None:
            self.groups.append(group := FrameGroup(is_whole=not plan.columns))
        group.readings |= plan.readings
        group.expectations.append(expectation)

    def _as_scraped(self, result: dict[str, Any], plan: ReadingPlan) -> dict[str, Any]:
        counts = ("element_count", "unexpected_count", "unexpected_percent") if "element_count" in result else ()
        outcome = {name: result[name] for name in (*counts, "observed_value") if name in result}
        reading = plan.readings[plan.columns[0]] if plan.columns else CellReading("text")
        if reading.kind in ("day", "moment") and pd.notna(outcome.get("observed_value")):
            outcome["observed_value"] = from_days(outcome["observed_value"])
        for name in ("observed_value", "partial_unexpected_list"):
            if isinstance(result.get(name), list) and not result.get("unexpected_index_list"):
                outcome[name] = [_shown(value) for value in result[name][:_VALUES_KEPT]]
        if positions := result.get("unexpected_index_list"):
            outcome["partial_unexpected_counts"] = [
                one | {"value": _shown(one["value"])}
                for one in commonest_values(self._texts(plan, positions), _VALUES_KEPT)
            ]
        return outcome

    def _finding(
        self, own: OwnExpectation, plan: ReadingPlan, outcome: dict[str, Any], positions: list[int]
    ) -> Finding:
        column = plan.columns[0] if plan.columns else plan.arguments.get("column")
        about = self._field(column) if column else None
        if count := outcome.get("unexpected_count"):
            found = (
                f"{count:,} of {counted(outcome['element_count'], 'row')} {'is' if count == 1 else 'are'} unexpected"
            )
        elif distinct := outcome.get("partial_unexpected_list"):
            found = f"it also found {_shown(distinct)}"
        elif outcome.get("observed_value") is not None:
            found = f"it found {_shown(outcome['observed_value']) or 'no values'}"
        else:
            found = "it does not hold"
        return unmet(own.expectation, about, found, self._texts(plan, positions), positions)

    def _left_out(self, own: OwnExpectation, plan: ReadingPlan) -> list[Finding]:
        """A mean that quietly leaves out most of a column would pass for one that holds."""
        findings = []
        for column in plan.columns:
            reading = plan.readings[column]
            if reading.unreadable is None and (unread := self._values(column, reading)[1]):
                found = f"it could not read a {reading.noun} in {counted(len(unread), 'row')}"
                texts = [cell_text((self._cells[column] or [])[at]) for at in unread]
                findings.append(unmet(own.expectation, self._field(column), found, texts, unread, at_most="warning"))
        return findings

    def _values(self, column: str, reading: CellReading) -> tuple[list[Any], list[int]]:
        if (column, reading) not in self._read:
            self._read[column, reading] = reading.read(self._cells[column] or [], self._known(column))
        return self._read[column, reading]

    def _known(self, column: str) -> list[str]:
        learned = learned_name(column, self._profile)
        return list(self._profile.columns[learned].sample) if learned else []

    def _field(self, column: str) -> str:
        return learned_name(column, self._profile) or column

    def _texts(self, plan: ReadingPlan, positions: Sequence[int]) -> list[str]:
        columns = [self._cells[column] or [] for column in plan.columns]
        return [" | ".join(cell_text(cells[at]) for cells in columns) for at in positions] if columns else []


def _shown(value: object) -> str:
    """Secrets go first: half of one would no longer be known."""
    return shortened(redact(f"{value:.10g}" if isinstance(value, float) and pd.notna(value) else cell_text(value)), 200)
