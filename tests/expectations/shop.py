"""A made-up shop's rows, and ways in which its scraper breaks."""

import random
from datetime import date, timedelta

ADJECTIVES = "Amber Brisk Copper Dusky Early Foggy Golden Hardy Ivory Jade Keen Lunar Misty Noble Olive Plain".split()  # noqa: SIM905
NOUNS = "Kettle Lantern Satchel Teapot Blanket Compass Ladle Basket Mirror Stool Trowel Whisk Jug Apron".split()  # noqa: SIM905


def products(count=60, *, seed=0, per_page=None):
    chance = random.Random(seed)
    rows = []
    for number in range(count):
        title = f"{chance.choice(ADJECTIVES)} {chance.choice(NOUNS)}"
        sku = f"{chance.choice('ABCDEFG')}{chance.choice('KLMNP')}-{chance.randrange(10_000, 99_999)}"
        row = {
            "title": title,
            "price": f"${chance.randrange(8, 95)}.{chance.choice(['00', '50', '95', '99'])}",
            "sku": sku,
            "stock": chance.choice(["In stock", "In stock", "In stock", "Sold out"]),
            "added": (date(2025, 1, 1) + timedelta(days=chance.randrange(300))).isoformat(),
            "link": f"https://shop.example/p/{chance.randrange(10**5, 10**6)}",
        }
        rows.append(row | ({"_page": number // per_page + 1} if per_page else {}))
    return rows


def _each(change):
    return lambda rows: [row | change(row) for row in rows]


FAULTS = {
    "none": list,
    "blank price": _each(lambda row: {"price": None}),
    "price gone": lambda rows: [{name: cell for name, cell in row.items() if name != "price"} for row in rows],
    "price stuck": _each(lambda row: {"price": "$60.00"}),
    "price is a note": _each(lambda row: {"price": f"Save {len(row['title'])}%"}),
    "markup in title": _each(lambda row: {"title": f"<b>{row['title']}</b>"}),
    "swapped": _each(lambda row: {"title": row["sku"], "sku": row["title"]}),
    "copied": _each(lambda row: {"sku": row["title"]}),
    "new field": _each(lambda row: {"colour": row["title"].split()[0]}),
    "other case": lambda rows: [{name.replace("price", "Price"): cell for name, cell in row.items()} for row in rows],
    "paging stuck": lambda rows: rows[:10] * 6,
    "three rows": lambda rows: rows[:3],
    "a third": lambda rows: rows[::3],
    "no rows": lambda rows: [],
}
