"""The invented rows and pages from which a release's files are made."""

import json
import random
from datetime import date, timedelta

WORDS = ("Amber", "Misty", "Golden", "Wild", "Silver", "Smoky", "Velvet", "Jade", "Copper", "Quiet", "Early", "Red")
PLACES = ("Peak", "Harbour", "Orchard", "Valley", "Lantern", "Meadow", "River", "Garden", "Ridge", "Cloud", "Temple")
KINDS = ("Oolong", "Sencha", "Breakfast", "Chai", "Green", "White", "Earl Grey", "Jasmine")
ORIGINS = ("China", "India", "Japan", "Kenya", "Nepal")
POLISH_MONTHS = ("stycznia", "lutego", "marca", "kwietnia", "maja", "czerwca")


def tea(number):
    """A row with a field of every kind."""
    chance = random.Random(number)
    name = " ".join(chance.choice(words) for words in (WORDS, PLACES, KINDS))
    picked = date(2025, 1, 1) + timedelta(days=chance.randrange(170))
    return {
        "code": f"TK-{1000 + number}",
        "name": name,
        "origin": chance.choice(ORIGINS),
        "price": f"${chance.uniform(7, 38):.2f}",
        "crate": f"{chance.randrange(1, 9)}’{chance.randrange(1000):03}.50 CHF",
        "weight": f"{chance.choice((50, 100, 125, 250))} g",
        "rating": round(chance.uniform(3, 5), 1),
        "picked": f"{picked:%d/%m/%Y}",
        "packed": f"{picked.day} {POLISH_MONTHS[picked.month - 1]} 2025",
        "best_before": f"{picked + timedelta(days=700):%B %d, %Y}",
        "url": f"https://shop.example/tea/{name.lower().replace(' ', '-')}-{number}",
        "in_stock": chance.random() < 0.8,
        "tags": chance.sample(["floral", "malty", "smoky", "sweet", "brisk", "nutty"], 3),
        "note": f"A {chance.choice(WORDS).lower()} cup from the {chance.choice(PLACES).lower()}."
        if number % 4
        else None,
        "discontinued": None,
    }


def teas(first, count=48):
    return [tea(number) for number in range(first, first + count)]


def later_runs():
    """Runs to check, by name: sound ones, and one for each kind of rule that a finding can hold."""
    rows = teas(12)

    def changed(**fields):
        return [row | {name: new(row) for name, new in fields.items()} for row in rows]

    def day_last(row):
        day, month, year = row["picked"].split("/")
        return f"{month}/{day}/{year}"

    return {
        "the next day": rows,
        "all new items": teas(500),
        "a few rows": rows[:3],
        "no rows": [],
        "most rows lost": rows[:14],
        "paging stuck": rows[:12] * 4,
        "keys repeat": [row | {"code": rows[n // 2]["code"]} for n, row in enumerate(rows)],
        "price blank": changed(price=lambda row: None),
        "price gone": [{name: cell for name, cell in row.items() if name != "price"} for row in rows],
        "price stuck": changed(price=lambda row: "$40.00"),
        "price in cents": changed(price=lambda row: f"${float(row['price'][1:]) / 100:.2f}"),
        "price in euros": changed(price=lambda row: row["price"][1:].replace(".", ",") + " €"),
        "crate ungrouped": changed(crate=lambda row: row["crate"].replace("’", ",")),
        "day and month swapped": changed(picked=day_last),
        "name with markup": changed(name=lambda row: f"<b>{row['name']}</b>"),
        "name cut": changed(name=lambda row: row["name"][:14]),
        "name with a badge": changed(name=lambda row: f"New {row['name']}"),
        "name is the code": changed(name=lambda row: row["code"]),
        "name and note swapped": changed(name=lambda row: row["note"], note=lambda row: row["name"]),
        "names out of step": [row | {"name": rows[n - 1]["name"]} for n, row in enumerate(rows)],
        "code cut": changed(code=lambda row: row["code"][3:]),
        "links moved": changed(url=lambda row: f"https://login.example.org/?next={row['code']}"),
        "tags fused": changed(tags=lambda row: ["".join(row["tags"])]),
        "a new field": changed(grower=lambda row: "Hill Farm"),
    }


LISTED = ("name", "code", "origin", "price")
OLD_ITEM = (
    '<li class="tea"><h2 class="name">{name}</h2><p>Code: <span class="code">{code}</span></p>'
    '<span class="origin">{origin}</span> <span class="price">{price}</span></li>'
)
NEW_ITEM = (
    '<li class="tea"><h2 class="name">{name}</h2><span class="code">{code}</span>'
    '<span class="origin">{origin}</span> <b class="amount">{price}</b> <span class="price">Buy now</span></li>'
)


def listed(rows):
    return [{name: row[name] for name in LISTED} for row in rows]


def listings(rows, item):
    """The pages of a list, twelve rows to a page."""
    return [
        "<!doctype html><html><head><title>The Leaf Shelf</title></head><body><h1>The Leaf Shelf</h1>"
        f'<ul class="teas">{"".join(item.format(**row) for row in rows[start : start + 12])}</ul></body></html>'
        for start in range(0, len(rows), 12)
    ]


def hubs():
    return [
        [f"https://shop.example/{path}" for path in ("about", f"list/{page + 1}", f"growers/{page % 5}")]
        + [f"https://shop.example/{kind}/{8 * page + n}" for n in range(8) for kind in ("tea", "reviews")]
        for page in range(6)
    ]


EVERY_KEY = {
    "rows": "tbody tr",
    "fields": {
        "section": {"where": "above", "css": "h2", "convert": "upper"},
        "name": {"column": "Tea", "omit": "small", "required": True},
        "url": {"css": "a::attr(href)", "convert": "url"},
        "price": {"column": "Price", "convert": "number", "format": ".2f"},
        "euros": {"column": 3, "convert": "number", "decimal": ","},
        "sold": {"label": "Sold", "convert": "integer"},
        "picked": {"xpath": ".//time", "convert": "date", "dayfirst": True},
        "packed": {"css": ".packed", "convert": "date", "format": "%-d %b %Y %H:%M"},
        "tags": {"css": ".tags", "split": ",", "convert": "lower", "many": True},
        "steps": {"css": ".steps", "lines": True, "join": " / "},
        "second_step": {"css": ".steps", "lines": True, "index": 1},
        "code": [{"css": ".ref", "regex": r"Ref: (\S+)"}, {"attr": "data-code"}],
        "shop": {"ld": "Store", "json": "description", "markup": True},
    },
    "fallback": {"rows": {"variable": "state", "json": "teas"}, "fields": {"name": {"json": "title"}}},
}
_CELLS = [
    ("$1,299.50", "1.299,50 €", "1,204 tins", "05/03/2024", "March 5, 2024 at 3:07 pm"),
    ("-$5.00", "8,40", "12", "31.12.69", "2024-03-05T10:30:00+01:00"),
    ("from 1'234.5 CHF", "1 234,5 kr", "3.9", "13/04/68", "5 de marzo de 2024"),
    ("₹1,23,456.75", "EUR 12", "-7", "2024/3/5", "Tue, 5th Mar. 2024, 09:05"),
    (".99", "0,5 kg", "none", "04/13/2024", "Posted 1. Dezember 2023"),
]
_ROW = (
    '<tr data-code="X-{0}"><td><a href="../tea/{0}">Tea {0} <small>new</small></a></td><td>{1}</td><td>{2}</td><td>'
    '<p><b>Sold:</b> {3}</p><p><time>{4}</time></p><p class="packed">{5}</p><p class="tags">Sweet, Brisk</p>'
    '<p class="steps">Boil<br>Steep</p>{6}</td></tr>'
)
EVERY_KEY_PAGES = [
    '<script type="application/ld+json">{"@type": "Store", "description": "<p>Leaf &amp; Shelf</p>"}</script>'
    "<h2>Green teas</h2><table><thead><tr><th>Tea</th><th>Price</th><th>In euros</th><th>More</th></tr></thead><tbody>"
    + "".join(_ROW.format(n, *cells, f'<p class="ref">Ref: R-{n}</p>' * (n % 2)) for n, cells in enumerate(_CELLS))
    + "</tbody></table>",
    f"<script>var state = {json.dumps({'teas': [{'title': 'Sencha'}, {'title': 'Assam'}]})};</script>",
]
