"""A shop whose list links to a page for each tea, with reviews. Each of the three can be redesigned."""

import random
from dataclasses import dataclass, field

from datapro_cli.demo.shop import Tea
from tests.loopback import Site

PER_PAGE = 12
_WORDS = ("smooth", "bitter", "lovely", "weak", "floral", "smoky", "brisk", "sweet", "stale", "fresh", "earthy")

CARDS = {
    "old": '<li class="tea"><a href="/basket/add/{n}">Add</a> <a href="/land/{origin}">More</a>'
    '<h3><a href="/tea/{n}">{short}</a></h3><span class="price">{price}</span></li>',
    "new": '<div class="tile"><b class="cost">{price}</b><a class="to" href="/tea/{n}">{short}</a></div>',
    "slim": '<li class="tea"><h3><a href="/tea/{n}">{short}</a></h3></li>',
    "new link": '<li class="tea"><h3><a href="/tea/{n}/zoom">{short}</a></h3><span class="price">{price}</span>'
    '<p><a class="view" href="/tea/{n}">View</a></p></li>',
}
PAGES = {
    "old": '<h1>{name}</h1><p class="price">{price}</p><p>Code: <i class="code">{code}</i></p>'
    '<p class="origin">{origin}</p>{reviews}',
    "new": '<h1>{name}</h1><b class="cost">{price}</b><dl><dt>Grown in</dt><dd>{origin}</dd><dt>Article</dt>'
    "<dd>{code}</dd></dl>{reviews}",
}
REVIEWS = {
    "old": '<div class="review"><b class="by">{author}</b><p class="said">{text}</p></div>',
    "new": '<section class="opinion"><q>{text}</q><footer><cite>{author}</cite></footer></section>',
}


def reviews_of(number):
    chance = random.Random(number)
    return [
        {"author": f"{chance.choice(_WORDS)}{number}{n}", "text": f"A {' and '.join(chance.sample(_WORDS, 3))} cup."}
        for n in range((number + 2) % 4)
    ]


@dataclass
class LinkedShop:
    site: Site
    numbers: range = range(24)
    longest_name: int = 99  # the list cuts a longer one
    designs: dict = field(default_factory=lambda: {"cards": "old", "pages": "old", "reviews": "old"})

    @property
    def lists(self):
        return [f"{self.site.url}/teas/{at}" for at in range(len(self.numbers) // PER_PAGE)]

    @property
    def truth(self):
        names = ("name", "price", "code", "origin")
        return [
            {name: Tea.numbered(n).record[name] for name in names} | {"reviews": reviews_of(n)} for n in self.numbers
        ]

    def show(self, numbers=None, **designs):
        self.numbers, self.designs = numbers or self.numbers, self.designs | designs
        cards, pages = [], {"/land/China": _page("<h1>China</h1><p>Where tea began.</p>")}
        for n in self.numbers:
            tea = Tea.numbered(n).record
            short = tea["name"] if len(tea["name"]) <= self.longest_name else f"{tea['name'][: self.longest_name]}…"
            cards.append(CARDS[self.designs["cards"]].format(n=n, short=short, **tea))
            reviews = "".join(REVIEWS[self.designs["reviews"]].format(**review) for review in reviews_of(n))
            pages[f"/tea/{n}"] = _page(PAGES[self.designs["pages"]].format(reviews=f"<div>{reviews}</div>", **tea))
        for at in range(len(cards) // PER_PAGE):
            pages[f"/teas/{at}"] = _page(f"<h1>Teas</h1><div>{''.join(cards[at * PER_PAGE :][:PER_PAGE])}</div>")
        self.site.pages = pages
        self.site.requests.clear()
        return self

    @property
    def asked(self):
        return [request.path for request in self.site.requests if request.path != "/robots.txt"]


def _page(main):
    return f'<html><body><nav><a href="/">Tea shop</a></nav><main>{main}</main><p>Free post</p></body></html>'
