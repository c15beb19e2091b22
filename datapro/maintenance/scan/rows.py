"""Which of the things that repeat on some pages may be their records."""

import math
from collections.abc import Container, Sequence
from itertools import islice, takewhile

from datapro.maintenance.scan.old_rules import OldRules
from datapro.maintenance.scan.row_sets import RowSigns
from datapro.maintenance.scan.samples import varied_sample
from datapro.maintenance.scan.similarity import FieldModel
from datapro.sampling import mean, spread
from datapro.wrappers.extract import find_rows
from datapro.wrappers.induction.locations import Unit
from datapro.wrappers.induction.views import PageView, RowSet, RowView

SAMPLED_ROWS = 20  # scanned of each kind, so that a long list costs little more than a short one
_SCREENED = 40  # kinds of row that get a second, closer look
_SCANNED = 4  # and that are scanned in full
_OPENERS = frozenset({"h2", "h3", "h4", "h5", "h6", "dt"})  # may start a record that no element holds
_RUN_WEIGHT = 0.9  # where an element does hold the record, it is the better row
_DOUBTED = 0.6  # so that boxes and nested rows, which are many, leave the main list a place among those scanned
_RUN_LENGTH = 6  # siblings after a heading that are read as its record
_FIRST_LOOK, _SECOND_LOOK = 4, 12  # rows sampled of each kind
_MAX_OVERLAPPING = 2  # kinds scanned that are mostly the same elements, to leave room for different ones
_JSON_VALUES, _ATTRIBUTES = 30, 8  # of one row, searched for a field
_VARIED = 0.5  # only the codes of a field with more variety than this are counted
_MAX_CODES, _GROUP_WEIGHT = 3, 0.75  # a row with more codes than the first has its worth multiplied by the second
_MOST_ROWS = 0.8  # inner rows count as parts of outer ones only if about this share of those have one


def row_views(
    whole: PageView, signs: RowSigns, models: Sequence[FieldModel], old_rules: OldRules, focus: Container[int]
) -> list[RowView]:
    """The kinds of row that seem to hold most of the fields, and the old kind if the pages still have it.

    The nodes whose `id` is in `focus` are among the rows that are scanned.
    """
    worths: dict[int, float] = {}

    def promise(rows: RowSet, sample: int) -> float:
        units = spread(rows.units, sample)
        for unit in units:
            if id(unit.node) not in worths:
                worths[id(unit.node)] = _worth(*whole.summary(unit), models, is_json=rows.is_json)
                if not rows.is_json and unit.node.tag in _OPENERS:
                    run = _worth(*_run_from(unit, whole), models, is_json=False)
                    worths[id(unit.node)] = max(worths[id(unit.node)], _RUN_WEIGHT * run)
        share = mean([worths[id(unit.node)] for unit in units])
        # The coefficients only order the kinds of row for scanning. The fitted ranker chooses among those scanned.
        return share**2 * math.pow(math.log(1 + len(rows.units)), 0.7) - 0.004 * rows.cost

    # What occurs once on each page is not a row, unless the pages are known to be lists.
    row_sets = list(whole.row_sets(fewest=1 if old_rules.has_rows else len(whole.pages) + 1))
    row_sets = [rows for rows in row_sets if not _is_picked(rows, len(whole.pages))]
    screened = sorted(row_sets, key=lambda rows: -promise(rows, _FIRST_LOOK))[:_SCREENED]
    chosen: list[RowSet] = []
    seen = set()
    doubts = {rows: signs.is_box(rows) + signs.is_nested(rows) for rows in screened}
    for rows in sorted(screened, key=lambda rows: -promise(rows, _SECOND_LOOK) * _DOUBTED ** doubts[rows]):
        if len(chosen) == _SCANNED:
            break
        # A row and the wrapper around it are the same rows.
        key = (len(rows.units), *(whole.summary(unit)[0] for unit in spread(rows.units, 3)))
        rivals = sum(_same_kind(rows, other) for other in chosen)
        if key not in seen and rivals < _MAX_OVERLAPPING and not any(_is_part(rows, other) for other in chosen):
            seen.add(key)
            chosen.append(rows)
    if old_rules.template and (rule := old_rules.template.rows):
        units = [Unit(page, node) for page in whole.pages for node in find_rows(rule, page)]
        if units:
            old = RowSet(tuple(rule.to_dict().items()), 0.0, units)
            chosen = [old, *(rows for rows in chosen if [u.node for u in rows.units] != [u.node for u in units])]
    return [
        RowView(whole, rows, varied_sample(rows.units, SAMPLED_ROWS, lambda unit: unit.node, focus)) for rows in chosen
    ]


def _is_picked(rows: RowSet, pages: int) -> bool:
    """Whether :nth-of-type selects only some of the real rows, such as the first item of each of several lists."""
    css = str(dict(rows.keys).get("css", ""))
    return ":nth-of-type" in (css.rpartition(" ")[2] if len(rows.units) > pages else css)


def _worth(text: str, others: list[str], models: Sequence[FieldModel], *, is_json: bool) -> float:
    """How much of one record a row seems to hold, from 0 to 1."""
    parts = [text, *others[:_JSON_VALUES]] if is_json else [text]
    shares = sorted(
        max(map(field.holds, others[:_ATTRIBUTES] if field.target.is_link and not is_json else parts), default=0.0)
        for field in models
    )
    # One field may be in a heading above the rows.
    share = (sum(shares) - shares[0] / 2) / (len(shares) - 0.5) if len(shares) > 2 else mean(shares)
    # An element with many codes of each field is a group of records, not one.
    repeats = [field.count_codes(text) for field in models if field.target.code and field.variety > _VARIED]
    return share * (_GROUP_WEIGHT if repeats and min(repeats) > _MAX_CODES else 1.0)


def _run_from(unit: Unit, whole: PageView) -> tuple[str, list[str]]:
    """The text and attribute values of a heading and its siblings, up to the next such heading."""
    following = takewhile(lambda node: node.tag != unit.node.tag, islice(unit.node.itersiblings(), _RUN_LENGTH))
    said = [(*whole.summary(Unit(unit.page, node)), node.tail or "") for node in (unit.node, *following)]
    return " ".join(f"{text} {tail.strip()}" for text, _, tail in said), [
        one for _, others, _ in said for one in others
    ]


def _same_kind(one: RowSet, other: RowSet) -> bool:
    nodes = {id(unit.node) for unit in other.units}
    return 2 * sum(id(unit.node) in nodes for unit in one.units) > len(one.units)


def _is_part(inner: RowSet, outer: RowSet) -> bool:
    """Whether each inner row has an outer row to itself. The outer rows then offer all that the inner ones do."""
    if inner.is_json or outer.is_json or not _MOST_ROWS * len(outer.units) - 1 <= len(inner.units) <= len(outer.units):
        return False
    nodes = {unit.node for unit in outer.units}
    holders = {next((node for node in unit.node.iterancestors() if node in nodes), None) for unit in inner.units}
    return len(holders - {None}) == len(inner.units)
