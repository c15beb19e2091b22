"""What is known of the table as a whole."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from datapro.verification.baseline.groups import Groups, groups_from_dict, groups_to_dict
from datapro.verification.baseline.items import Items
from datapro.verification.baseline.orders import Order
from datapro.verification.baseline.runs import Cadence

MODES = ("snapshot", "incremental")


def news_key(code: str, field: str | None) -> str:
    return f"{code} {field or ''}"


@dataclass(frozen=True)
class TableProfile:
    """`content_fields` are those by which two rows are the same item.

    `equal_shares` has, for each pair of fields that ever agreed, the share of rows in which they did. `tolerated` has
    what is odd in each field and yet good. It is None in a profile that has not yet been through good rows for that.
    `announced` has the suspect rows and new fields of the last good run, as numbers of rows by `news_key`.
    """

    key: tuple[str, ...]
    mode: str
    cadence: Cadence
    content_fields: tuple[str, ...]
    equal_shares: Mapping[tuple[str, str], float] = field(hash=False)
    items: Items = field(hash=False)
    orders: tuple[Order, ...]
    groups: Groups = field(default_factory=dict, hash=False)
    tolerated: Mapping[str, tuple[str, ...]] | None = field(default=None, hash=False)
    announced: Mapping[str, int] = field(default_factory=dict, hash=False)

    @property
    def is_incremental(self) -> bool:
        return self.mode == "incremental"

    def forgetting(self, names: Collection[str | None]) -> "TableProfile":
        """Without what is known of these fields' values."""
        return replace(
            self,
            items=Items() if set(self.items.key).intersection(names) else self.items.forgetting(names),
            orders=tuple(order for order in self.orders if order.low not in names and order.high not in names),
            groups={name: groups for name, groups in self.groups.items() if name not in names},
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "key": list(self.key),
            "mode": self.mode,
            "content_fields": list(self.content_fields),
            "equal_fields": [{"fields": list(pair), "share": share} for pair, share in self.equal_shares.items()],
            "ordered_fields": list(map(asdict, self.orders)),
            "items": self.items.to_dict(),
            "groups": groups_to_dict(self.groups),
            "tolerated": self.tolerated and {name: list(oddities) for name, oddities in self.tolerated.items()},
            "announced": dict(self.announced),
            "runs": self.cadence.to_dict(),
        }

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "TableProfile":
        if body["mode"] not in MODES:
            raise ValueError(f"unknown mode {body['mode']!r}")
        tolerated = body.get("tolerated")
        return cls(
            tuple(body["key"]),
            body["mode"],
            Cadence.from_dict(body["runs"]),
            tuple(body["content_fields"]),
            {(pair["fields"][0], pair["fields"][1]): float(pair["share"]) for pair in body["equal_fields"]},
            Items.from_dict(body["items"], tuple(body["key"])),
            tuple(map(Order.from_dict, body["ordered_fields"])),
            groups_from_dict(body.get("groups", {})),
            None if tolerated is None else {name: tuple(map(str, own)) for name, own in tolerated.items()},
            {str(news): int(rows) for news, rows in body.get("announced", {}).items()},
        )
