"""Ordered pairs of fields that have turned round, as they do when they are swapped."""

from collections.abc import Iterable, Iterator, Mapping

from datapro.verification.baseline.orders import Order
from datapro.verification.finding import Finding, contrast
from datapro.verification.row_rules import Filled
from datapro.verification.tuning import Tuning
from datapro.wording import percent

_MOST_ROWS = 0.5


def turned_orders(before: Iterable[Order], now: Iterable[Order], rows: int, settings: Tuning) -> Iterator[Finding]:
    """Both fields of each pair that has turned round, where each has moved towards the other."""
    turned = {(order.low, order.high): order for order in now}
    for old in before:
        new = turned.get((old.high, old.low))
        if new is None or settings.ignores(old.high) or settings.ignores(old.low):
            continue
        # One field that passes another as time goes by moves alone.
        reach = (old.high_mean - old.low_mean) / 4
        if new.low_mean < old.high_mean - reach and new.high_mean > old.low_mean + reach:
            for name, other, side, was in (
                (old.high, old.low, "below", "above"),
                (old.low, old.high, "above", "below"),
            ):
                yield contrast(
                    "field_swapped",
                    name,
                    f"its values are {side} those of {other}",
                    f"they were {was}",
                    rows=rows,
                    rule=Filled(),
                )


def broken_orders(shares: Mapping[Order, float], rows: int, settings: Tuning) -> Iterator[Finding]:
    """Only a warning, since one date may pass another as time goes by."""
    for order, share in shares.items():
        if share >= _MOST_ROWS and not (settings.ignores(order.high) or settings.ignores(order.low)):
            found, expected = f"it is after {order.high} in {percent(share)} of the rows", "it was before"
            yield contrast("field_swapped", order.low, found, expected, severity="warning", rows=round(share * rows))
