"""What a scraper's rows say of its selectors, by the corpus's truth alone."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from benchmarks.patches.days import Day
from benchmarks.repair_corpus import values_of

_AMOUNTS = ("price", "old_price", "mileage", "salary")
_AMOUNT = re.compile(r"(\$?)([\d,]+(?:\.\d+)?)")
_KEYS = ("url", "title")

Row = dict[str, Any]


@dataclass(frozen=True)
class Judge:
    fields: list[str]
    gone: list[str]  # the new design lacks them, so they must be empty
    usual: list[Row]  # what the scraper gave on the old design, which shows how it writes an amount

    def faults(self, rows: list[Row], day: Day, seen: Day) -> dict[str, str]:
        """What is wrong with each field, and with `rows`, `link` and `next`. One wrong or missing value is a fault.

        All but `next` are judged on the list pages that the scraper reached.
        """
        listed = {record["url"] for page in seen.lists.values() for record in page.records}
        pages = [page for page in day.details if not day.lists or page.url in listed] or seen.lists.values()
        truth = [({"url": page.url} | record, page.also) for page in pages for record in page.records]
        keys = [key for key in _KEYS if not self._difference(key, None, rows, truth)]
        faults = {name: self._difference(name, keys[0] if keys else None, rows, truth) for name in self.fields}
        if not rows:
            faults = dict.fromkeys(self.fields, "no rows")
        filled = [name for name in self.fields if any(values_of(row.get(name)) for row in rows)]
        if len(rows) != len(truth) or not rows:
            faults["rows"] = faults["link"] = f"{len(rows)} rows for {len(truth)}"
        elif filled and all(faults[name] for name in filled):
            faults["rows"] = faults["link"] = "as many rows as there should be, with no field right"
        if seen.lists.keys() != day.lists.keys():
            faults["next"] = f"reached the pages {sorted(seen.lists)} of {sorted(day.lists)}"
        return {name: fault for name, fault in faults.items() if fault}

    def _difference(self, name: str, key: str | None, rows: list[Row], truth: list[tuple[Row, Row]]) -> str:
        """With a key, each value must also be in its own item's row."""

        def item(row: Row) -> tuple[str, ...]:
            return tuple(values_of(row.get(key))) if key else ()

        got = Counter((item(row), value) for row in rows for value in self._given(name, row.get(name)))
        lost = []
        for record, also in truth:
            if (name not in record and name not in self.gone) or also.get(name, ()) is None:  # the truth is not known
                got = Counter({pair: n for pair, n in got.items() if not key or pair[0] != item(record)})
            elif fair := self._wanted(name, [record.get(name), *also.get(name, [])]):
                found = [(item(record), value) for value in fair if got[item(record), value] > 0]
                got -= Counter(found[:1])
                lost += [] if found else fair[:1]
        strays = [value for _, value in got.elements()]
        return f"{len(strays)} wrong {strays[:2]}, {len(lost)} lost {lost[:2]}" if strays or lost else ""

    def _given(self, name: str, cell: Any) -> list[str]:
        amount = _AMOUNT.fullmatch(str(cell).strip()) if name in _AMOUNTS else None
        return [f"{amount[1]}{float(amount[2].replace(',', ''))}"] if amount else values_of(cell)

    def _wanted(self, name: str, cells: list[Any]) -> list[str]:
        has_sign = any(str(row.get(name)).startswith("$") for row in self.usual)
        if name in _AMOUNTS and not has_sign:
            cells = [cell and cell.lstrip("$") for cell in cells]
        return [value for cell in cells for value in self._given(name, cell)]
