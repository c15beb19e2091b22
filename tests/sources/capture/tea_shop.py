"""A small shop in two designs, for a test's server to serve."""

import random

_KINDS = ["Green", "Black", "White", "Smoked", "Roasted", "Spring", "Autumn", "Golden"]
_TEAS = ["Sencha", "Assam", "Oolong", "Darjeeling", "Keemun", "Yunnan", "Hojicha", "Ceylon"]
PER_LISTING = 15
# Those of the old design.
SELECTORS = (("name", "h1.name"), ("price", ".price"), ("sku", ".sku"))

_DESIGNS = {
    "old": '<h1 class="name">{name}</h1><span class="price">{price}</span><p>Ref: <i class="sku">{sku}</i></p>',
    "new": '<h2 class="heading">{name}</h2><p><b class="amount">{price}</b></p><p>Ref: <em class="code">{sku}</em></p>',
}
_DESIGNS["new price"] = _DESIGNS["old"].replace('span class="price"', 'span class="amount"')


def teas(count=60):
    draw = random.Random(1)
    names = [f"{kind} {tea}" for kind in _KINDS for tea in _TEAS]
    return [
        {
            "name": name,
            "price": f"${draw.randint(3, 40)}.{draw.randint(10, 99)}",
            "sku": f"TX-{draw.randint(1000, 9999)}",
        }
        for name in draw.sample(names, count)
    ]


def item_page(tea, design="old"):
    body = _DESIGNS[design].format(**tea)
    return (
        f"<html><body><nav><a href='/'>Tea shop</a></nav><main>{body}</main><p>Free post above $60.00</p></body></html>"
    )


def shop_pages(design="old", count=60):
    pages = {f"/tea/{number}": item_page(tea, design) for number, tea in enumerate(teas(count))}
    for start in range(0, count, PER_LISTING):
        links = "".join(f'<a href="/tea/{n}">More</a>' for n in range(start, min(count, start + PER_LISTING)))
        onward = f'<a href="/?from={start + PER_LISTING}">Next</a>' if start + PER_LISTING < count else ""
        pages[f"/?from={start}"] = f"<html><body><h1>All teas</h1>{links}{onward}</body></html>"
    return pages | {"/": pages["/?from=0"]}
