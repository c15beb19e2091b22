"""A made-up shop with a field of every kind, and ways to change its rows."""

import random
from datetime import date, timedelta
from functools import cache

import datapro

QUALITIES = ["Oak", "Linen", "Copper", "Walnut", "Café", "Nordic", "Enamel", "Rustic", "Smoked", "Woven", "Crème"]
THINGS = ["Mug", "Teapot", "Tray", "Bowl", "Apron", "Kettle", "Jar", "Cutting Board", "Lamp", "Vase", "Throw", "Stool"]
EXTRAS = ["", "", "", " with Handle", " for Two", ", Large", " (Boxed)"]
FIRST_NAMES = ["Ada", "Boris", "Chloe", "Dmitri", "Elif", "Farid", "Greta", "Hugo", "Ines", "Jonas", "Kaito", "Lena"]
LAST_NAMES = ["Abbott", "Berger", "Costa", "Dahl", "Evans", "Fischer", "Gupta", "Horvat", "Ito", "Jensen", "Kowal"]
FOODS = ["2 leeks", "1 lime", "salt", "3 eggs", "black pepper", "200 g flour", "olive oil", "1 onion", "4 pears"]
WORDS = ["made", "by", "hand", "from", "fine", "clay", "and", "glazed", "twice", "to", "last", "for", "many", "years"]


def products(count=60, *, seed=0, since=date(2024, 1, 1)):
    chance = random.Random(seed)
    rows = []
    for _ in range(count):
        number, added = chance.randrange(10**5, 10**6), since + timedelta(days=chance.randrange(300))
        rows.append(
            {
                "sku": f"{chance.choice(['HW', 'KT', 'GD'])}-{number}",
                "title": f"{chance.choice(QUALITIES)} {chance.choice(THINGS)}{chance.choice(EXTRAS)}",
                "maker": f"{chance.choice(FIRST_NAMES)} {chance.choice(LAST_NAMES)}",
                "price": f"${chance.randrange(12, 95)}.{chance.choice(['00', '50', '95', '99'])}",
                "views": chance.randrange(1500, 4000),
                "weight": f"{chance.randrange(11, 60) / 10} kg",
                "added": f"{added:%d/%m/%Y}",
                "stock": chance.choices(["In stock", "Sold out", "Pre-order"], [6, 3, 1])[0],
                "boxed": chance.random() < 0.5,
                "uses": chance.sample(FOODS, chance.randint(3, 5)),
                "image": f"https://img.shop.example/items/{number}.jpg",
                "about": " ".join(chance.choices(WORDS, k=chance.randint(12, 30))).capitalize() + ".",
            }
        )
    return rows


@cache
def shop_profile():
    return datapro.learn(products(80))


def changed(rows, field, change, share=1.0):
    """The rows, with `change(row)` in the field of the first `share` of them."""
    return [row | {field: change(row)} if at < share * len(rows) else row for at, row in enumerate(rows)]


def column(values, name="value"):
    """Rows of one field, beside an id that keeps equal values from being repeated rows."""
    return [{"id": f"R{7919 * (at + 1) % 100_003:06}", name: value} for at, value in enumerate(values)]


def faults(verdict):
    """The field and code of each critical finding."""
    return {(finding.field, finding.code) for finding in verdict.findings if finding.severity == "critical"}


def severities(verdict):
    return {finding.code: finding.severity for finding in verdict.findings}
