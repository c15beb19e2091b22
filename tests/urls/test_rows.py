import json

import pytest

from datapro import Page
from datapro.urls.rows import placed_links, row_fellows

SITE = "https://shop.example"
LINKS = ["/tea/1", "/tea/2", "/odd", "/tea/3", "/tea/4", "/tea/5"]
MENU = '<nav><ul><li><a href="/about">About</a></li></ul></nav><ul><li><a href="/help">Help</a></li></ul>'


def rows(markup, links=LINKS):
    return "".join(markup.format(link) for link in links)


CELL = '<td><a href="{0}?ref=picture"><img></a><a href="{0}">Tea</a><a href="/reviews{0}">Reviews</a></td>'


@pytest.mark.parametrize(
    "hub",
    [
        MENU + "<ul>" + rows('<li><a href="/growers{0}">Grower</a><a href="{0}">Tea</a></li>') + "</ul>",
        f"<table><tr>{rows(CELL, LINKS[:3])}</tr><tr>{rows(CELL, LINKS[3:])}</tr></table>",
        json.dumps({"self": "/teas", "teas": [{"picture": f"/img{link}", "url": link} for link in LINKS]}),
    ],
    ids=["list", "grid", "json"],
)
def test_only_the_link_in_the_wanted_ones_place_is_their_fellow(hub):
    chosen = {SITE + link for link in LINKS if link != "/odd"}
    variants = {f"{link}?ref=picture" for link in chosen}
    assert row_fellows([placed_links(Page(hub, url=f"{SITE}/teas"))], chosen, variants) == [f"{SITE}/odd"]
