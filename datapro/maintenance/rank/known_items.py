"""Items that are on both the old and the new pages. Their old values show which cluster is which field."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from datapro.maintenance.scan.clusters import Cluster
from datapro.maintenance.scan.similarity import TOO_SHORT
from datapro.pages.text import squash
from datapro.patterns.types.numbers import to_number
from datapro.verification.baseline.items import KEPT_CHARACTERS
from datapro.wording import shortened

KnownRow = Mapping[str, Sequence[str]]  # each field's texts

_FEWEST = 3  # items that must be met again; fewer may agree by chance
MOSTLY = 0.8  # of the items met again, on which a cluster must give the old value
DRIFT = 0.12  # by which an amount may have moved since the old run; a price before a sale is further off
_MISPLACED = 0.6  # a cluster that gives this share of the items another item's value is refused
_HEAD, _TAIL = 28, 16  # letters compared at the ends of a long value; a profile keeps that many of nearly any


class Match(NamedTuple):
    """How a cluster compares with the old values of the same items."""

    items: int = 0
    same: float = 0.0  # the share of them on which it gives the old value, or an amount close to it
    distinct: int = 0  # among the values that are the same
    exact: float = 0.0  # the share on which it gives the very same
    misplaced: float = 0.0  # and that on which it gives another item's
    differing: frozenset[int] = frozenset()  # the units in which it does not give the very same, a blank included
    blanks: int = 0  # items that had no value and have none
    gained: int = 0  # and those that had none and get one

    @property
    def refutes(self) -> bool:
        """Whether these are the field's values in the wrong rows."""
        return self.items > _FEWEST and self.misplaced >= _MISPLACED

    @property
    def proves(self) -> bool:
        """Whether so many different values are right that it cannot be chance."""
        if self.blanks >= _FEWEST and not self.differing:  # a value that few items have, on just those
            return self.items > 0
        if self.gained > max(_FEWEST, (1 - MOSTLY) * (self.items + self.blanks + self.gained)):
            return False
        is_varied = self.distinct >= min(_FEWEST, self.items - 1)
        return self.items >= _FEWEST and self.same >= MOSTLY and is_varied and not self.refutes


class KnownItems:
    """Old rows, indexed by the values that identify them."""

    def __init__(self, known: Iterable[KnownRow]) -> None:
        rows = list({tuple(map(_key, row.values())): row for row in known}.values())
        self._by_field: dict[str, dict[str, KnownRow]] = {}
        for name in {name: None for row in rows for name in row}:
            keys = [_key(row.get(name, ())) for row in rows]
            counts = Counter(keys)
            unique = {
                key: row for key, row in zip(keys, rows, strict=True) if counts[key] == 1 and len(key) > TOO_SHORT
            }
            # New items meet old values by chance when a field has few to choose from.
            if len(unique) >= max(_FEWEST, MOSTLY * len(rows)):
                self._by_field[name] = unique

    def matches(self, clusters: Mapping[str, Sequence[Cluster]]) -> dict[str, dict[Cluster, Match]]:
        """For each field, the clusters that the recognised items prove or refute."""
        met: dict[int, KnownRow] = {}
        for name, rows in self._by_field.items():
            for cluster in clusters.get(name, ()):
                found = {n: rows[key] for n, cell in enumerate(cluster.cells) if (key := _key(cell)) in rows}
                if len({id(row) for row in found.values()}) == len(found) > len(met):
                    met = found
        matches = {name: [(one, _match(name, one, met)) for one in found] for name, found in clusters.items()}
        # A second field must agree that these are the same items, and not others with a value in common.
        is_confirmed = sum(any(match.proves for _, match in pairs) for pairs in matches.values()) >= min(
            2, len(clusters)
        )
        return {
            name: {cluster: match for cluster, match in pairs if match.refutes} | (_best(pairs) if is_confirmed else {})
            for name, pairs in matches.items()
        }


def _best(pairs: Sequence[tuple[Cluster, Match]]) -> dict[Cluster, Match]:
    """The proven clusters, less those that fail on the items on which another fails and on more besides."""
    proven = {cluster: match for cluster, match in pairs if match.proves}
    faults = {match.differing for match in proven.values()}
    return {one: match for one, match in proven.items() if not any(fewer < match.differing for fewer in faults)}


def _match(name: str, cluster: Cluster, met: Mapping[int, KnownRow]) -> Match:
    pairs = [(old, cluster.cells[n]) for n, row in met.items() if (old := row.get(name))]
    features = cluster.features
    # What is struck out may well be the old value, and is still not the field.
    is_another = features["struck"] or (features["other_price"] and not features["in_teaser"])
    if not pairs or (is_another and not features["struck_by_guess"]):
        return Match()
    same = [_key(old) for old, new in pairs if _is_same(old, new)]
    exact = sum(_key(old) == _key(new) for old, new in pairs)
    olds = {_key(old) for old, _ in pairs}
    misplaced = sum(_key(new) in olds and _key(old) != _key(new) for old, new in pairs)
    differing = frozenset(n for n, row in met.items() if _key(row.get(name, ())) != _key(cluster.cells[n]))
    blanks = sum(not row.get(name) and not cluster.cells[n] for n, row in met.items())
    items = len(pairs)
    shares = len(same) / items, len(set(same)), exact / items, misplaced / items
    return Match(items, *shares, differing, blanks, len(met) - items - blanks)


def _key(texts: Sequence[str]) -> str:
    return _key_of("".join(texts))


@lru_cache(maxsize=4096)
def _key_of(text: str) -> str:
    if len(text) < KEPT_CHARACTERS or " " not in text:
        return squash(shortened(text, KEPT_CHARACTERS)).lower().removesuffix(".0")
    # Other spacing would move the cuts in a long text, so less of each end is compared.
    head, tail = (re.sub(r"\W+", "", end).lower() for end in (text[:KEPT_CHARACTERS], text[-KEPT_CHARACTERS:]))
    return head[:_HEAD] + tail[-_TAIL:]


def _is_same(old: Sequence[str], new: Sequence[str]) -> bool:
    if _key(old) == _key(new):
        return True
    if len(old) != 1 or len(new) != 1:
        return False
    (old_unit, old_amount), (new_unit, new_amount) = _amount(old[0]), _amount(new[0])
    return old_unit == new_unit and math.isclose(old_amount, new_amount, rel_tol=DRIFT)


@lru_cache(maxsize=4096)
def _amount(text: str) -> tuple[str, float]:
    """The unit and size of a sum of money or a decimal. Codes, years and counts have no size that drifts."""
    found = re.fullmatch(r"([$€£¥]?) ?\d[\d,]*(\.\d\d?)? ?([$€£¥]|[A-Z]{3})?", text)
    if not found or not any(found.groups()):
        return "", math.nan
    return f"{found[1]}|{found[3]}", to_number(text) or math.nan
