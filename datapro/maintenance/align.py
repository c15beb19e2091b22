"""Align the chosen clusters into records: which rows are records, and which are headers, spacers and adverts."""

from collections.abc import Mapping

from datapro.maintenance.scan.clusters import Cluster

_USUALLY = 0.6  # a field sound in fewer rows than this is optional, and says nothing about a row that lacks it
_LOSS = 2  # dropping a real record costs this many times what dropping a junk row gains


def key_field(chosen: Mapping[str, Cluster]) -> str | None:
    """The field without which a row is no record, if some rows are better dropped.

    A row with one gap stays, and its missing value is null.
    """
    own = {name: cluster for name, cluster in chosen.items() if cluster.rule.where != "above"}
    if len(own) < 2:
        return None
    best_fill = max(sum(cluster.sound) for cluster in own.values())
    usual = [cluster for cluster in own.values() if sum(cluster.sound) >= _USUALLY * best_fill]
    rows = range(len(next(iter(own.values())).cells))
    # The field that identifies a record, such as its title, counts for more than an amount or a date.
    identity = max(own.values(), key=lambda c: (c.features["field_variety"] - c.features["field_digits"], sum(c.sound)))
    # A row is junk when under half of the usual fields are sound in it. That field breaks a tie.
    junk = {
        n
        for n in rows
        if any(cluster.cells[n] for cluster in own.values())
        and 2 * sum(cluster.sound[n] for cluster in usual) + identity.sound[n] - 0.5 < len(usual)
    }

    def gain(name: str) -> tuple[int, float]:
        dropped = {n for n in rows if not own[name].cells[n] and any(c.cells[n] for c in own.values())}
        return len(dropped & junk) - _LOSS * len(dropped - junk), own[name].features["overall"]

    name = max(own, key=gain)
    return name if gain(name)[0] > 0 else None
