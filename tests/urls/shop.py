"""A tea shop with a page for each tea, whose addresses and design can be changed while it is served."""

from dataclasses import dataclass

from datapro_cli.demo.shop import Tea
from tests.loopback import Site

TEAS_PER_LIST = 8


def first_design(tea):
    return """<h1 class="name">{name}</h1><p>Code: <span class="code">{code}</span></p>
        <p>From <span class="origin">{origin}</span></p><p class="price">{price}</p>""".format(**tea.record)


def second_design(tea):
    return """<h1 id="title">{name}</h1><dl><dt>Code</dt><dd>{code}</dd><dt>Origin</dt><dd>{origin}</dd>
        <dt>Price</dt><dd>{price}</dd></dl>""".format(**tea.record)


def record(number):
    return {name: value for name, value in Tea.numbered(number).record.items() if name != "weight"}


def document(main):
    menu = '<a href="/">Home</a> <a href="/about">About</a> <a href="/logout">Log out</a>'
    return f"<html><head><title>The Leaf Shelf</title></head><body><nav>{menu}</nav><main>{main}</main></body></html>"


@dataclass
class TeaPages:
    """`addresses` and `unlinked` are formats for a tea's number. `otherwise` answers for what the shop lacks."""

    site: Site
    addresses: tuple = ("/tea/{}",)
    design: object = first_design
    numbers: range = range(100, 124)
    otherwise: object = lambda _: (404, "Not found")
    unlinked: tuple = ()
    lists: str = "/list/"

    def __post_init__(self):
        self.site.pages.update({"*": self.reply, "/robots.txt": (404, "Not found")})

    @property
    def crawl(self):
        return {"start": f"{self.site.url}/list/1", "like": f"{self.site.url}/tea/100"}

    def asked(self):
        """The paths requested since the last call, without the lists."""
        paths = [request.path for request in self.site.requests]
        self.site.requests.clear()
        return [path for path in paths if not path.startswith((self.lists, "/robots.txt"))]

    def reply(self, request):
        path = request.path
        for number in self.numbers:
            if path in (address.format(number) for address in (*self.addresses, *self.unlinked)):
                return document(self.design(Tea.numbered(number)))
        if path.startswith(self.lists) and (page := path.removeprefix(self.lists)).isdecimal():
            return document(self.listing(int(page)))
        if path in ("/", "/about") or path.startswith(("/reviews/", "/growers/")):
            return document(f"<h1>Notes</h1><p>What our customers and growers have written, at {path}.</p>")
        return self.otherwise(request)

    def listing(self, page):
        items = [
            f'<li><a href="{address.format(number)}">{Tea.numbered(number).name}</a>'
            f'<a href="/reviews/{number}">Reviews</a> <a href="/growers/{number % 5}">Grower</a>'
            f'<a href="/cart/add/{number}">Buy</a></li>'
            for number in self.numbers[(page - 1) * TEAS_PER_LIST : page * TEAS_PER_LIST]
            for address in self.addresses
        ]
        pager = f'<a href="{self.lists}{page + 1}">Next</a>' * (page * TEAS_PER_LIST < len(self.numbers))
        return f"<h1>Our teas</h1><ul>{''.join(items)}</ul>{pager}"
