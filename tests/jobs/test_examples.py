from datapro import Page
from datapro.jobs.batches import frame
from datapro.jobs.examples import pair_with_pages

LAMPS = Page('<li><a href="/p/7">Arc Lamp</a> $1,299 3 May 2026<li><a href="/p/8">Tall Brass Floor Lamp</a> $40')
RUGS = Page('<li><a href="/p/9">Wool Rug</a> $85.50</li><aside>See also: Arc</aside>')


def test_rows_find_their_pages_although_the_scraper_converted_their_values():
    arc = {"name": "Arc Lamp", "price": 1299.0, "added": "2026-05-03", "link": "https://shop.example/p/7"}
    tall = {"name": "Tall Brass Floor Lamp", "price": 40, "added": None, "link": "https://shop.example/p/8"}
    rug = {"name": "Wool Rug", "price": 85.5, "added": None, "link": "https://shop.example/p/9"}
    stranger = {"name": "Oak Table", "price": 40, "added": None, "link": "https://shop.example/p/7"}
    paired = pair_with_pages(frame([rug, arc, stranger, tall]), [LAMPS, RUGS])
    assert [(page, [row["name"] for row in rows]) for page, rows in paired] == [
        (LAMPS, ["Arc Lamp", "Tall Brass Floor Lamp"]),
        (RUGS, ["Wool Rug"]),
    ]


def test_a_row_that_names_its_page_is_believed():
    page = Page("<p>Nothing like it", url="https://shop.example/lamps")
    assert pair_with_pages(frame([{"name": "Arc", "_url": page.url}]), [RUGS, page]) == [(page, [{"name": "Arc"}])]
