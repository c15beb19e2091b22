"""The shop's books on each day, which are the truth. The server imports this too, so it needs no other package."""

import random
from typing import NamedTuple

EMAIL, PASSWORD = "reader@shop.example", "b00ks-by-the-yard"
BOOKS = 60
_NEW_EACH_DAY = BOOKS // 5
_REPRICED = 0.1

_FIRSTS = "Silent Hidden Last Broken Winter Golden Distant Paper Glass Northern Crooked Salt Hollow"
_SECONDS = "River Garden Letter Harbour Kingdom Orchard Lighthouse Station Promise Map Island"
_ENDINGS = ("", "", " of Small Things", " at the End of the Road", ": A Novel", " & Other Stories")
_BLURBS = (
    "A family secret comes to light over one long summer.",
    "Two strangers share a train to the coast.",
    "Told in letters that were never sent.",
    "Translated into more than twenty languages.",
    "This edition has a new afterword and a map.",
    "A slow, patient story about work and weather.",
    "The second book of the series, which can be read alone.",
)
_HEADLINES = ("Loved it", "Slow to start", "A fine gift", "Not for me", "Read it twice", "Better than the film")
_REMARKS = (
    "I finished it in a weekend.",
    "The middle drags a little.",
    "It arrived early and well packed.",
    "The print is rather small.",
    "Our reading group argued for an hour.",
    "I did not see the ending coming.",
)
_STEMS = "bookworm nightreader pageturner teaandbooks shelflife inkstain"


class Review(NamedTuple):
    title: str
    body: str
    author: str
    score: int


class Book(NamedTuple):
    number: int
    title: str
    upc: str
    price: str
    stock: int
    description: str
    reviews: list[Review]


def books(day: int) -> list[Book]:
    """Each day a fifth are new, and a tenth of the others have another price."""
    names = [f"The {first} {second}" for first in _FIRSTS.split() for second in _SECONDS.split()]
    random.Random(0).shuffle(names)
    first = 1 + day * _NEW_EACH_DAY
    return [_book(number, names[number % len(names)], day) for number in range(first, first + BOOKS)]


def _book(number: int, name: str, day: int) -> Book:
    draw = random.Random(number)
    reviews = [
        Review(
            draw.choice(_HEADLINES),
            " ".join(draw.sample(_REMARKS, draw.randint(1, 3))),
            f"{draw.choice(_STEMS.split())}{draw.randint(2, 99)}",
            draw.randint(1, 5),
        )
        for _ in range(draw.randint(0, 3))
    ]
    pence = draw.randrange(500, 4000) * (1.1 if random.Random(f"{number} {day}").random() < _REPRICED / 2 else 1)
    return Book(
        number,
        name + draw.choice(_ENDINGS),
        str(draw.randrange(978 * 10**10, 979 * 10**10)),
        f"{pence / 100:.2f}",
        draw.choice([0, *range(1, 9), 14, 20]),
        " ".join(draw.sample(_BLURBS, draw.randint(2, 3))),
        reviews,
    )
