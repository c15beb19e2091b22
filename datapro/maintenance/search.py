"""From a profile and new pages to the layouts that the ranker chooses among."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from datapro.maintenance.rank.known_items import KnownRow
from datapro.maintenance.scan.clusters import Layout
from datapro.maintenance.scan.features import read_views
from datapro.maintenance.scan.old_rules import OldRules
from datapro.maintenance.scan.row_sets import RowSigns
from datapro.maintenance.scan.rows import row_views
from datapro.maintenance.scan.samples import varied_sample
from datapro.maintenance.scan.similarity import SEVERAL, FieldModel
from datapro.pages.page import Page
from datapro.records import cell_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.profile import Profile
from datapro.wrappers.extract import whole_page
from datapro.wrappers.induction.examples import Examples
from datapro.wrappers.induction.locations import Unit
from datapro.wrappers.induction.transforms import Target
from datapro.wrappers.induction.views import PageView, View
from datapro.wrappers.rules import Rule

MAX_PAGES = 8  # scanned; the rules are then proved on the rest
_LIST_ROWS = 1.2  # with more records a page than this on average, the pages are lists


def target_of(column: FieldProfile, examples: Examples, old: Rule | None) -> Target:
    # The examples keep what the profile's canonical texts lose: 4.0 against "4", and the Python type.
    target = examples.targets.get(column.name) or Target(
        list(column.values), many=column.is_list, python_type=_type_given(old)
    )
    if old and old.convert == "date" and old.format:  # the old values may fit other formats too
        target = copy(target)
        target.date_format = old.format
    return target


@dataclass(frozen=True)
class Search:
    """The fields to look for, and what is known of their old values and rules."""

    models: list[FieldModel]
    old_rules: OldRules
    has_rows: bool | None
    has_equal_fields: bool  # two of the fields used to hold the same values
    known_rows: Sequence[KnownRow]

    @classmethod
    def of(cls, profile: Profile, examples: Examples, old_rules: OldRules) -> "Search":
        models = []
        for name, column in profile.columns.items():
            cells = [cell_values(row.get(name)) for row in profile.sample_rows]
            if not any(cells):
                cells = [cell_values(text) for text in column.sample]
            target = target_of(column, examples, old_rules.template.rules.get(name) if old_rules.template else None)
            if column.values and name not in old_rules.added:
                known = list(dict.fromkeys(column.values))
                models.append(FieldModel(name, target, column.prototype, cells, also=known))
        has_rows = old_rules.has_rows
        if has_rows is None and profile.rows_per_page is not None:
            has_rows = profile.rows_per_page > _LIST_ROWS
        elif has_rows is None and len(profile.sample_rows) == 1:
            has_rows = False
        columns = [tuple(row.get(field.name) for row in profile.sample_rows) for field in models]
        has_equal_fields = len(profile.sample_rows) >= SEVERAL and len(set(columns)) < len(columns)
        rows = max(profile.whole.items.rows(), profile.sample_rows, key=len)
        kept = [{name: cell_values(text) for name, text in row.items()} for row in rows]
        given = [record for records in examples.records for record in records]
        return cls(models, old_rules, has_rows, has_equal_fields, max(given, kept, key=len))

    def layouts(self, pages: Sequence[Page], focus: Sequence[Unit] = ()) -> list[Layout]:
        """The layouts of a sample of the pages and their rows, which includes those in `focus`."""
        nodes = {id(node) for unit in focus for node in (unit.node, whole_page(unit.page))}
        whole = PageView.of(varied_sample(pages, MAX_PAGES, whole_page, nodes))
        signs = RowSigns(whole)
        views: list[View] = []
        if self.has_rows is not False:
            views += row_views(whole, signs, self.models, self.old_rules, nodes)
        if not self.has_rows or not views:
            views.append(whole)
        return read_views(views, signs, self.models, self.old_rules)


def _type_given(rule: Rule | None) -> type | None:
    """What the old rule's numbers were, so that the new rule does not give them as text."""
    return {"integer": int, "number": float}.get(rule.convert or "") if rule and not rule.format else None
