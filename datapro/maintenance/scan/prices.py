"""What only shows about a price when its candidates are compared. The ranker's corpus has too few to learn it."""

from collections import defaultdict
from collections.abc import Sequence

from datapro.maintenance.scan.clusters import Cluster
from datapro.maintenance.scan.similarity import FieldModel

_ALWAYS = 0.9  # of the items have a price, and fewer have one from before a sale


def mark_other_prices(field: FieldModel, clusters: Sequence[Cluster], *, wants_struck: bool) -> None:
    """Set `other_price` for the clusters that give a struck, partial or related item's amount for this one."""
    alike: defaultdict[int, list[Cluster]] = defaultdict(list)
    for cluster in clusters:
        alike[cluster.identity].append(cluster)
    for members in alike.values():
        is_teased = any(one.features["in_teaser"] for one in members) and not any(map(_is_own_text, members))
        for one in members:
            one.features["other_price"] = one.features["in_teaser"] or is_teased
    free = [one for one in clusters if not (one.features["other_price"] or one.features["struck"] or one.rule.where)]
    if wants_struck and field.fill < _ALWAYS:
        marked = {one.identity for one in free if one.features["crossed"] == 1}
        priced = max((sum(one.fitting) for one in free), default=0)
        wrong = [one for one in clusters if one.identity not in marked and (marked or _is_on_all(one, priced))]
    elif field.fill >= _ALWAYS:
        for whole in (one for one in free if all(one.fitting)):
            whole.mends.extend(one for one in clusters if _is_mended_by(one, whole))
        wrong = [one for whole in free for one in whole.mends]
    else:
        wrong = []
    for one in wrong:
        one.features["other_price"] = True


def _is_own_text(cluster: Cluster) -> bool:
    return bool(cluster.features["in_text"] and not cluster.features["in_teaser"])


def _is_on_all(cluster: Cluster, priced: int) -> bool:
    return sum(map(bool, cluster.cells)) >= _ALWAYS * priced > 1


def _is_mended_by(cluster: Cluster, whole: Cluster) -> bool:
    """Whether another gives the same amounts, and also those that this one garbles, or lacks because of a sale."""
    units = zip(cluster.cells, cluster.fitting, whole.cells, strict=True)
    differing = [(cell, fits) for cell, fits, other in units if cell != other]
    may_fill = whole.features["skips_struck"]  # any other rule may fill a gap with some other amount
    is_explained = may_fill and cluster.features["crossed"] > 0
    return 0 < len(differing) < len(cluster.cells) and (
        is_explained or all(not fits and (cell or may_fill) for cell, fits in differing)
    )
