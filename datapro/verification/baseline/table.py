"""What is known of the table as a whole."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from datapro.verification.baseline.items import Items
from datapro.verification.baseline.orders import Order
from datapro.verification.baseline.runs import Cadence

MODES = ("snapshot", "incremental")


@dataclass(frozen=True)
class TableProfile:
    """`content_fields` are those by which two rows are the same item.

    `equal_shares` has, for each pair of fields that ever agreed, the share of rows in which they did.
    """

    key: tuple[str, ...]
    mode: str
    cadence: Cadence
    content_fields: tuple[str, ...]
    equal_shares: Mapping[tuple[str, str], float] = field(hash=False)
    items: Items = field(hash=False)
    orders: tuple[Order, ...]

    @property
    def is_incremental(self) -> bool:
        return self.mode == "incremental"

    def to_dict(self) -> dict[str, Any]:
        return {
            "key": list(self.key),
            "mode": self.mode,
            "content_fields": list(self.content_fields),
            "equal_fields": [{"fields": list(pair), "share": share} for pair, share in self.equal_shares.items()],
            "ordered_fields": list(map(asdict, self.orders)),
            "items": self.items.to_dict(),
            "runs": self.cadence.to_dict(),
        }

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "TableProfile":
        if body["mode"] not in MODES:
            raise ValueError(f"unknown mode {body['mode']!r}")
        return cls(
            tuple(body["key"]),
            body["mode"],
            Cadence.from_dict(body["runs"]),
            tuple(body["content_fields"]),
            {(pair["fields"][0], pair["fields"][1]): float(pair["share"]) for pair in body["equal_fields"]},
            Items.from_dict(body["items"]),
            tuple(map(Order.from_dict, body["ordered_fields"])),
        )
