import pytest

from datapro import Page
from datapro.pages.paging import next_in_json, next_links

FILTERS = '<p><a href="?stars=2">2</a><a href="?stars=3">3</a><a href="/teas/?facet=stars%3A3">3</a></p>'


@pytest.mark.parametrize(
    ("here", "pager", "expected"),
    [
        ("", '<link rel="next" href="?p=2">', "?p=2"),
        ("", '<a href="?after=oolong">Next page ›</a>', "?after=oolong"),
        ("", '<a href="?p=2" aria-label="Nächste Seite"><svg></svg></a>', "?p=2"),
        ("", '<li class="pager-next"><a href="?p=2"></a></li>', "?p=2"),
        ("", '<a href="?p=9">»</a><a href="page/2/">2</a>', "page/2/"),
        ("", '<p><b>1</b><a href="?start=20">2</a><a href="?start=40">3</a></p>', "?start=20"),
        ("?page=2", '<a href="?page=1"><svg></svg></a><a href="?page=3"><svg></svg></a>', "?page=3"),
        ("?page=2&q=red", '<a href="?page=3">Blue</a><a href="?q=red&page=3">On</a>', "?q=red&page=3"),
        ("2", '<a href="1">1</a><a href="3">3</a>', "3"),
        ("", '<a href="/sizes/2">2</a>', None),
        ("", '<a href="?per_page=2">Few</a>', None),
        ("", '<a href="/delivery">Next day delivery</a>', None),
        ("", '<a href="/tea/7" class="carousel-next"></a>', None),
        ("", '<a href="#" class="next">Next</a><a href="/teas/">Next</a>', None),
        ("", '<a href="https://other.example/?page=2">Next</a>', None),
        ("", FILTERS, None),
        ("?page=2", f'{FILTERS}<b>2</b><a href="?page=2&stars=3">3</a><a href="?page=1">»</a>', None),
        ("?page=2", '<li class="disabled"><a href="?page=3">Next</a></li>', None),
    ],
)
def test_the_next_link(here, pager, expected):
    links = next_links(Page(pager, url=f"https://shop.example/teas/{here}"))
    assert [link.get("href") for link in links] == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"links": {"next": "?page=2"}}, "?page=2"),
        ({"_links": {"next": {"href": "/teas?page=2"}}}, "/teas?page=2"),
        ({"next": "20", "next_url": "https://shop.example/?_next=20"}, "https://shop.example/?_next=20"),
        ({"items": [{"next": "/tea/2"}], "next": None}, None),
    ],
)
def test_the_next_link_in_json(data, expected):
    assert next_in_json(data) == expected
