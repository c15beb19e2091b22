"""Four sources, what their scrapers truly gave, and how what is published differs from that."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from datapro.sources.databases import transaction
from datapro.sources.writers.sql.statements import Session
from datapro_cli.demo.shop import Shop, Tea, first_design, second_design
from tests.projects import read_csv, teas, write_csv

FIELDS = tuple(Tea.numbered(0).record)
TIMEOUT = "5s"  # a lock that is held for a whole run costs this long


def counted_rows(records) -> Counter:
    return Counter(tuple(record[name] for name in FIELDS) for record in records)


def junk(number: int) -> list[dict]:
    return teas(900_000 + number, 1, price="Add to basket")


@dataclass
class Source:
    """`truth` is what its targets should hold once it has caught up, and `earlier` what they rightly held before."""

    name: str
    folder: Path
    database: str
    chance: Random
    truth: Counter = field(default_factory=Counter)
    earlier: list[Counter] = field(default_factory=lambda: [Counter()])
    exports: int = 0
    reached: dict[str, int] = field(default_factory=dict)  # of each target, its place in `earlier`
    files = None

    @property
    def settings(self) -> dict:
        publish = {"sql": self.database, "file": self.files}
        read = {"file": f"{self.name}/*.csv", "mode": "incremental"}
        return read | {"suspect_rows": "hold", "timeout": TIMEOUT, "publish": publish}

    def scrape(self, clock_error: float) -> None:
        raise NotImplementedError

    def export(self, rows: list[dict], clock_error: float, name: str | None = None) -> None:
        """It arrives whole, as an export that is renamed into place does."""
        self.exports += 1
        path = write_csv(self.folder / self.name / "next.part", rows)
        os.utime(path, (time.time() + clock_error,) * 2)
        path.rename(path.with_name(name or f"{self.exports:04}.csv"))

    def settle(self, truth: Counter) -> None:
        self.truth = truth
        self.earlier.append(truth)

    def published(self) -> dict[str, Counter]:
        with transaction(self.database, read_only=True) as connection:
            session = Session(connection)
            rows = (
                session.run(f"SELECT {', '.join(FIELDS)} FROM {self.name}") if session.column_types(self.name) else []
            )
        targets = {"table": Counter(map(tuple, rows))}
        if self.files:
            paths = self.folder.glob(self.files.replace("{run}", "*"))
            targets["files"] = counted_rows(row for path in paths for row in read_csv(path))
        return targets

    def harm(self, *, has_caught_up: bool) -> Counter:
        """At any moment a target holds a true state, and none older than it held before."""
        harm = Counter()
        for target, rows in self.published().items():
            first = len(self.earlier) - 1 if has_caught_up else self.reached.get(target, 0)
            if rows in self.earlier[first:]:
                self.reached[target] = self.earlier.index(rows, first)
                continue
            true_once = set().union(*self.earlier)
            harm["lost"] += (self.earlier[first] - rows).total()
            harm["doubled"] += sum(count - 1 for count in rows.values())
            harm["changed"] += len(rows.keys() - true_once)
            harm["in a state that never was"] += not +harm
        return +harm

    def is_up_to_date(self) -> bool:
        return all(rows == self.truth for rows in self.published().values())


class Feed(Source):
    """Each export has new items. Now and then one is broken, and must never be published. Nor must a junk row."""

    files = "out/feed/{run}.csv"

    def scrape(self, clock_error: float) -> None:
        if self.exports and self.chance.random() < 0.15:
            self.export(teas(60 * self.exports, price="Sold out"), clock_error - 1)
        rows = teas(60 * self.exports)
        self.export(rows + junk(self.exports) * (self.exports % 3 == 2), clock_error)
        self.settle(self.truth + counted_rows(rows))


class Log(Source):
    """One file, to which the scraper appends."""

    @property
    def settings(self) -> dict:
        return super().settings | {"file": f"{self.name}/all.csv"}

    def scrape(self, clock_error: float) -> None:
        rows = teas(0, 200 + 10 * self.exports)
        self.export(rows[:205] + junk(0) * bool(self.exports) + rows[205:], clock_error, "all.csv")
        self.settle(counted_rows(rows))


class Stock(Source):
    """Half of each export's items are known, with new prices. They are upserted."""

    @property
    def settings(self) -> dict:
        return super().settings | {"key": "code", "publish": {"sql": self.database, "upsert": True}}

    def scrape(self, clock_error: float) -> None:
        level, first = self.chance.uniform(0.97, 1.03), 30 * self.exports
        rows = [Tea.numbered(number, price_level=level).record for number in range(first, first + 60)]
        self.export(rows, clock_error)
        self.settle(Counter({row[FIELDS.index("code")]: row for row in [*self.truth, *counted_rows(rows)]}.values()))


@dataclass
class Storefront(Source):
    """A snapshot that DataPro extracts itself, from a shop that changes its design."""

    shop: Shop = field(default_factory=Shop)
    files = "out/shop.csv"

    @property
    def settings(self) -> dict:
        managed = {"file": None, "mode": "snapshot", "pages": self.shop.page_urls, "key": "code"}
        return super().settings | managed | {"repair": {"cooldown": "0s"}}

    def scrape(self, clock_error: float) -> None:
        self.shop.first += 3
        self.settle(counted_rows(tea.record for tea in self.shop.teas))

    def redesign(self) -> None:
        self.shop.design = second_design if self.shop.design is first_design else first_design
