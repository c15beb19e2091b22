"""Where to search again. The known items on which a rule fails are where a sale price or a second template is."""

from collections.abc import Sequence

from datapro.maintenance.decide import Conclusion
from datapro.maintenance.result import SAFE
from datapro.maintenance.scan.clusters import Layout
from datapro.maintenance.search import MAX_PAGES
from datapro.pages.page import Page
from datapro.sampling import spread
from datapro.wrappers.extract import whole_page
from datapro.wrappers.induction.locations import Unit

_DISAGREEING = MAX_PAGES // 2  # the other items that are scanned must show that a rule is right on the rest


def items_to_search_from(first: Conclusion, layout: Layout, pages: Sequence[Page]) -> list[Unit]:
    """Some known items that disagree, and some that agree. None if the first search has seen all that they show."""
    proof = first.proof
    if not proof.known:
        return []
    units = [Unit(page, node) for page in pages for node, _ in first.template.read(page)]
    if first.template.rows is None:  # as in the proof, the pages that give nothing come last
        units += [Unit(page, whole_page(page)) for page in pages if not first.template.read(page)]
    fields = {name: field for name, field in first.result.fields.items() if field.status != "kept"}
    unseen = [[row for row in proof.disagreeing(name) if id(units[row].node) not in layout.scanned] for name in fields]
    known = sorted(next(iter(proof.known.values())).rows.tolist())
    met = sum(id(units[row].node) in layout.scanned for row in known)
    is_unsure = any(field.status not in SAFE for field in fields.values())
    if not any(unseen) and not (is_unsure and met < MAX_PAGES - 1):
        return []
    each = -(-_DISAGREEING // max(1, sum(map(bool, unseen))))
    rows = [row for some in unseen for row in spread(some, each)][:_DISAGREEING]
    agreeing = sorted(set(known).difference(*map(proof.disagreeing, fields)))
    return [units[row] for row in (*rows, *spread(agreeing, MAX_PAGES - len(rows)))]


def merit(conclusion: Conclusion) -> tuple[int, int]:
    """How many known values its rules keep, and then how many of its fields are sure."""
    fields = conclusion.result.fields
    return sum(map(conclusion.proof.unchanged, fields)), sum(field.status in SAFE for field in fields.values())
