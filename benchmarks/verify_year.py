"""A year of daily runs of small made-up shops whose content drifts, with a fault tried now and then.

Every day's run is sound, so each failure is a false alarm. The profile follows passed runs only, as in the main job.

python -m benchmarks.verify_year [--shops 12] [--first 0] [--days 365]
"""

import argparse
import math
import random
from collections import Counter
from datetime import datetime, timedelta

import datapro

SIZES = {
    "growing": lambda day, last, rng: 24 + 76 * day // 365,
    "wandering": lambda day, last, rng: min(100, max(24, last + rng.randint(-4, 4))),
    "seasonal": lambda day, last, rng: round(62 + 36 * math.cos(2 * math.pi * day / 365)) + rng.randint(-2, 2),
    "erratic": lambda day, last, rng: rng.randint(24, 100),
    "smallest": lambda day, last, rng: 24,
    "shrinking": lambda day, last, rng: 100 - 76 * day // 365,
}
QUALITIES = ["Oak", "Linen", "Copper", "Walnut", "Hand-Thrown", "Café", "Nordic", "Enamel", "Sea Salt", "Baker's"]
THINGS = ["Mug", "Teapot", "Tray", "Bowl", "Apron", "Kettle", "Jar", "Cutting Board", "Lamp", "Vase", "Throw", "Stool"]
EXTRAS = ["", " (Set of {n})", ", {n}0 cm", " - Large", " & Lid", " No. {n}", " {year} Edition", " with Handle"]
BRANDS = ["Alder", "Birch & Co.", "Corvo", "DUNE", "Elm Works", "Fjäll", "Grain", "Hearth", "Iris 9", "J. Moss", "Kiln"]
STATES = ["In stock", "Only {n} left", "Out of stock", "Pre-order"]
TAGS = ["gift", "new", "eco", "kitchen", "best seller", "limited", "outdoor", "hand made"]


class Shop:
    """Products come and go, and what is in fashion, in stock and on sale changes with the months."""

    def __init__(self, seed, size):
        self.rng, self.size = random.Random(seed), SIZES[size]
        self.turnover = self.rng.choice([0.02, 0.1, 0.5, 1.0])
        self.taste = {choice: self.rng.gauss(0, 0.7) for choice in QUALITIES + THINGS + EXTRAS + BRANDS + TAGS + STATES}
        self.items, self.number, self.day, self.rows = [], 900, 0, 60

    def next_run(self):
        rng, now = self.rng, datetime(2025, 3, 1, 6) + timedelta(days=self.day)  # noqa: DTZ001
        self.taste = {choice: 0.99 * liking + rng.gauss(0, 0.15) for choice, liking in self.taste.items()}
        self.rows = self.size(self.day, self.rows, rng)
        self.items = [item for item in self.items if rng.random() > self.turnover][-self.rows :]
        self.items += [self._item(now) for _ in range(self.rows - len(self.items))]
        sale = 0.8 if self.day % 90 > 82 else 0.15  # a week's sale each quarter
        self.day += 1
        return datapro.Run([self._row(item, now, sale) for item in self.items], pages=-(-self.rows // 20), at=now)

    def _pick(self, choices, favoured=1.0):
        weights = [math.exp(self.taste[choice]) for choice in choices]
        return self.rng.choices(choices, [weights[0] * favoured, *weights[1:]])[0]

    def _item(self, now):
        rng = self.rng
        self.number += 1
        extra = self._pick(EXTRAS, 6).format(n=rng.randint(2, 9), year=now.year)
        return {
            "number": self.number,
            "title": f"{self._pick(QUALITIES)} {self._pick(THINGS)}{extra}",
            "brand": self._pick(BRANDS[self.day // 60 : self.day // 60 + 5] or BRANDS),
            "price": round(rng.lognormvariate(3.4, 0.9) * (1 + self.day / 2000)) + 0.99,
            "added": now - timedelta(days=rng.randint(0, 20)),
            "stock": self._pick(STATES, 10).format(n=rng.randint(1, 5)),
            "tags": list(dict.fromkeys(self._pick(TAGS) for _ in range(rng.randint(2, 4)))),
            "rating": round(rng.uniform(3, 5), 1),
            "appeal": rng.random(),
            "dice": rng.random(),
        }

    def _row(self, item, now, sale):
        is_reduced, reviews = item["dice"] < sale, int(item["appeal"] ** 2 * (now - item["added"]).days * 3)
        slug = "-".join(filter(str.isalnum, item["title"].lower().split()))
        return {
            "sku": f"HW-{item['number']}",
            "title": item["title"],
            "brand": item["brand"],
            "price": f"${item['price'] * (0.7 if is_reduced else 1):,.2f}",
            "was": f"${item['price']:,.2f}" if is_reduced else None,
            "stock": item["stock"],
            "available": item["stock"] != "Out of stock",
            "rating": item["rating"] if reviews else None,
            "reviews": reviews,
            "tags": item["tags"],
            "added": f"{item['added']:%b} {item['added'].day}, {item['added'].year}",
            "url": f"https://shop.example/p/{slug}-{item['number']}",
            "image": f"https://img.shop.example/{item['added']:%Y/%m}/{item['number']}.jpg",
            "scraped_at": now,
        }


def changing(field, change, share=1.0):
    return field, lambda rows: [
        row | {field: change(row)} if at < share * len(rows) else row for at, row in enumerate(rows)
    ]


FAULTS = {
    "price in cents": changing("price", lambda row: f"${float(row['price'][1:].replace(',', '')) * 100:,.2f}"),
    "price without its symbol": changing("price", lambda row: row["price"][1:]),
    "price stuck": changing("price", lambda row: "$60.00"),
    "a third of prices blank": changing("price", lambda row: None, 1 / 3),
    "a third of prices zero": changing("price", lambda row: "$0.00", 1 / 3),
    "a third of titles are prices": changing("title", lambda row: f"${len(row['url'])}.50", 1 / 3),
    "a third of titles with markup": changing("title", lambda row: row["title"] + "</a>", 1 / 3),
    "title is the brand": changing("title", lambda row: row["brand"]),
    "title with a label": changing("title", lambda row: "Product " + row["title"]),
    "brand is the stock": changing("brand", lambda row: row["stock"]),
    "stock is a button": changing("stock", lambda row: "Add to basket"),
    "only the first tag": changing("tags", lambda row: row["tags"][:1]),
    "image is a placeholder": changing("image", lambda row: "/dot.gif"),
    "date in another notation": changing("added", lambda row: row["added"].replace(",", "").replace(" ", "-")),
    "paging stuck": (None, lambda rows: (rows[:8] * len(rows))[: len(rows)]),
}


def live_through(shop, days, *, learn_from=1, fault_every=0):
    """The failed verdicts by day, the number of runs with a warning, and whether each fault that was tried failed."""
    profile = datapro.learn_runs([shop.next_run() for _ in range(learn_from)], key=["sku"])
    alarms, warned, caught = {}, 0, []
    for day in range(learn_from, days):
        run = shop.next_run()
        if fault_every and day % fault_every == 1:
            for name, (field, broken) in FAULTS.items():
                verdict = profile.verify(broken(run.records))
                caught.append((name, field in verdict.failed_fields if field else not verdict.ok))
        verdict = profile.verify(run)
        warned += any(finding.severity == "warning" for finding in verdict.findings)
        if verdict.ok:
            profile = profile.updated(run)
        else:
            alarms[day] = verdict
    return alarms, warned, caught


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shops", type=int, default=12)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first shop")
    parser.add_argument("--days", type=int, default=365)
    args = parser.parse_args()
    totals, tried, missed = Counter(), Counter(), Counter()
    for seed in range(args.first, args.first + args.shops):
        size = list(SIZES)[seed % len(SIZES)]
        shop = Shop(seed, size)
        alarms, warned, caught = live_through(shop, args.days, fault_every=120)
        print(f"shop {seed} ({size}, {shop.turnover:.0%} new a day): {len(alarms)} false alarms, {warned} warned")
        firsts = {}
        for day, verdict in alarms.items():
            for finding in (finding for finding in verdict.findings if finding.severity == "critical"):
                firsts.setdefault((finding.field, finding.code), f"  from day {day}: {finding}")
        print(*firsts.values(), sep="\n", end="\n" * bool(firsts), flush=True)
        totals.update(runs=args.days - 1, alarms=len(alarms), warned=warned)
        tried.update(name for name, _ in caught)
        missed.update(name for name, is_caught in caught if not is_caught)
    print(f"{totals['alarms']} false alarms and {totals['warned']} runs with a warning in {totals['runs']} sound runs")
    print(f"{tried.total() - missed.total()} of {tried.total()} faults caught; missed: {dict(missed)}")


if __name__ == "__main__":
    main()
