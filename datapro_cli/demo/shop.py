"""An invented tea shop, whose range and design can be changed while it is served."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGES = 4
TEAS_PER_PAGE = 12
GRAMS_PER_CUP = 2.5

_MOODS = ("Amber", "Misty", "Golden", "Wild", "Silver", "Smoky", "Velvet", "Jade", "Copper", "Quiet", "Early", "Red")
_PLACES = ("Peak", "Harbour", "Orchard", "Valley", "Lantern", "Meadow", "River", "Garden", "Ridge", "Cloud", "Temple")
_KINDS = ("Oolong", "Sencha", "Breakfast", "Chai", "Green", "White", "Earl Grey", "Jasmine", "Pu-erh")
_ORIGINS = ("China", "India", "Japan", "Kenya", "Nepal", "Sri Lanka", "Taiwan")


@dataclass(frozen=True)
class Tea:
    name: str
    code: str
    origin: str
    grams: int
    dollars: float

    @classmethod
    def numbered(cls, number: int, *, price_level: float = 1.0) -> "Tea":
        chance = random.Random(number)
        name = " ".join(chance.choice(words) for words in (_MOODS, _PLACES, _KINDS))
        code = f"T{chance.choice('ABKLMR')}-{1000 + number}"
        grams = chance.choice((50, 100, 100, 125, 250))
        return cls(name, code, chance.choice(_ORIGINS), grams, round(chance.uniform(7, 38) * price_level, 1))

    @property
    def record(self) -> dict[str, str]:
        """What a scraper should get."""
        price, weight = f"${self.dollars:.2f}", f"{self.grams} g"
        return {"name": self.name, "code": self.code, "origin": self.origin, "weight": weight, "price": price}


Design = Callable[[list[Tea]], str]


def first_design(teas: list[Tea]) -> str:
    item = """<li class="tea"><h2 class="name">{name}</h2><p>Code: <span class="code">{code}</span></p>
        <p><span class="origin">{origin}</span>, <span class="weight">{weight}</span></p>
        <span class="price">{price}</span></li>"""
    return f'<ul class="teas">{"".join(item.format(**tea.record) for tea in teas)}</ul>'


def second_design(teas: list[Tea]) -> str:
    """The old selectors still match, but .price is now the price of a cup, and .weight a number of cups."""
    item = """<li class="tea"><header><h2 class="name">{name}</h2><span class="code">{code}</span></header>
        <dl><dt>From</dt><dd><span class="origin">{origin}</span></dd>
        <dt>Makes</dt><dd><span class="weight">{cups:.0f} cups</span></dd><dt>Net weight</dt><dd>{weight}</dd></dl>
        <footer><b class="amount">{price}</b> <small><span class="price">${cup:.2f}</span> a cup</small></footer>
        </li>"""
    items = (
        item.format(**tea.record, cups=tea.grams / GRAMS_PER_CUP, cup=tea.dollars * GRAMS_PER_CUP / tea.grams)
        for tea in teas
    )
    return f'<ul class="teas">{"".join(items)}</ul>'


@dataclass
class Shop:
    url: str = ""
    design: Design = first_design
    first: int = 0  # the number of the oldest tea on sale; raising it brings new ones
    price_level: float = 1.0

    @property
    def page_urls(self) -> list[str]:
        return [f"{self.url}/teas/{page}" for page in range(1, PAGES + 1)]

    @property
    def teas(self) -> list[Tea]:
        numbers = range(self.first, self.first + PAGES * TEAS_PER_PAGE)
        return [Tea.numbered(number, price_level=self.price_level) for number in reversed(numbers)]

    def reply(self, path: str) -> tuple[int, str]:
        if self.url + path not in self.page_urls:
            return 404, "Not found"
        start = self.page_urls.index(self.url + path) * TEAS_PER_PAGE
        links = " ".join(f'<a href="/teas/{page}">{page}</a>' for page in range(1, PAGES + 1))
        return 200, (
            '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>The Leaf Shelf</title></head><body>'
            '<h1>The Leaf Shelf</h1><p class="offer">Free delivery above <b>$40.00</b></p>'
            f"<main>{self.design(self.teas[start : start + TEAS_PER_PAGE])}</main><nav>{links}</nav></body></html>"
        )

    @contextmanager
    def served(self) -> Iterator[None]:
        shop = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, page = shop.reply(self.path)
                self.send_response(status)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Content-Length", str(len(page.encode())))
                self.end_headers()
                self.wfile.write(page.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield
            finally:
                server.shutdown()
