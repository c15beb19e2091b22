"""Invented goods, and pages that show them in any design."""

from random import Random

import datapro
from datapro import Page

_LOOKS = ["Amber", "Plain", "Tall", "Round", "Folding", "Quiet", "Heavy", "Nordic", "Little", "Classic", "Slim"]
_STUFFS = ["Oak", "Steel", "Linen", "Copper", "Glass", "Walnut", "Marble", "Pine", "Cork"]
_THINGS = ["Lamp", "Chair", "Desk", "Mug", "Bowl", "Shelf", "Clock", "Tray", "Bench", "Jar"]
_MAKERS = ["Holm & Co", "Birchway", "Okada Works", "Fenwick Ltd", "Marlo", "Tindall Brothers", "Vesta Home"]


def good(number):
    chance = Random(number)
    return {
        "name": " ".join(chance.choice(words) for words in (_LOOKS, _STUFFS, _THINGS)),
        "price": f"${chance.randint(8, 95)}.{chance.choice(['00', '50', '95'])}",
        "was": f"${chance.randint(96, 99)}.00",
        "ref": f"{chance.choice(['QX', 'KB', 'ZA'])}-{chance.randint(1000, 9999)}",
        "maker": chance.choice(_MAKERS),
        "image": f"https://shop.example/p/{number + 100}.jpg",
    }


OLD = [good(number) for number in range(24)]
NEW = [good(number) for number in range(100, 110)]


def only(goods, *fields):
    return [{field: one[field] for field in fields} for one in goods]


def page(body, **options):
    return Page(
        '<html><head><title>Homeware</title></head><body><nav><a href="/">Home</a> <a href="/help">Help</a></nav>'
        f"<main>{body}</main><footer>Homeware Ltd, 2024</footer></body></html>",
        url="https://shop.example/goods",
        **options,
    )


def details(design, goods):
    return [page(design.format(**one)) for one in goods]


def listing(design, goods, around="<ul>{}</ul>"):
    return page(around.format("".join(design.format(**one) for one in goods)))


def extracted(wrapper, pages):
    return [record for one in pages for record in wrapper.extract(one)]


def statuses(result):
    return {name: field.status for name, field in result.fields.items()}


def repaired(examples, new_pages, knowing="pages and wrapper", **options):
    """Repair from the old records, and as much else as `knowing` names."""
    profile = datapro.learn([record for _, records in examples for record in records])
    return datapro.repair(
        profile,
        new_pages,
        examples=examples if "pages" in knowing else (),
        wrapper=datapro.induce(examples) if "wrapper" in knowing else None,
        **options,
    )


def detail_examples(design, *fields, goods=OLD):
    return [(one, [record]) for one, record in zip(details(design, goods), only(goods, *fields), strict=True)]


def list_examples(design, *fields, goods=OLD):
    return [(listing(design, goods), only(goods, *fields))]
