import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.urls.parse import MAX_DEPTH, MAX_LENGTH, absolute, parse, shown_url

BASE = "https://shop.example/teas/green/list?page=2"
KEY = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("sencha", "https://shop.example/teas/green/sencha"),
        ("../black/./assam", "https://shop.example/teas/black/assam"),
        ("../../../../top", "https://shop.example/top"),
        ("?page=3", "https://shop.example/teas/green/list?page=3"),
        ("//cdn.example/a", "https://cdn.example/a"),
        ("\\teas\\white", "https://shop.example/teas/white"),
        ("  /te\nas\t ", "https://shop.example/teas"),
        ("/a#reviews", "https://shop.example/a"),
        ("HTTP://Shop.Example:80/A", "http://shop.example/A"),
        ("https://bücher.example/thé vert", "https://xn--bcher-kva.example/th%C3%A9%20vert"),
    ],
)
def test_a_link_is_resolved_as_a_browser_would(link, url):
    assert absolute(link, BASE) == url


@pytest.mark.parametrize(
    "link",
    [
        "mailto:ann@shop.example",
        "javascript:void(0)",
        " JaVa\tScript:go()",
        "tel:+15550100",
        "data:text/html,hi",
        "file:///notes.txt",
        "http://",
        "http://[::1",
        "http://shop.example:port/",
        "http://sh op.example/",
        "/\ud800",
        pytest.param("/" + "a" * MAX_LENGTH, id="long"),
        pytest.param("/a" * (MAX_DEPTH + 1), id="deep"),
        None,
        12,
    ],
)
def test_what_is_no_web_page_is_skipped(link):
    assert parse(link, BASE) is None


@pytest.mark.parametrize(
    "spelling",
    [
        "http://www.shop.example/thé/12/?q=a+b",
        "https://shop.example/th%c3%a9//%31%32?q=a%20b#top",
        "https://ann:secret@shop.example/thé/12?q=a b",
        f"https://shop.example/thé/12;jsessionid={KEY}?q=a+b",
        "https://shop.example/(S(lit3py55t21z5v55vlm25s55))/thé/12?q=a+b",
        f"https://shop.example/thé/12?PHPSESSID={KEY}&q=a+b",
        f"https://shop.example/thé/12?q=a+b;sid={KEY}",
        f"https://shop.example/thé/12?q=a+b&session_id={KEY}",
        "https://shop.example/thé/12?utm_source=mail&q=a+b&gclid=x",
    ],
)
def test_spellings_of_one_page_are_one_address(spelling):
    assert str(parse(spelling)) == "shop.example/thé/12?q=a%20b"


@pytest.mark.parametrize("query", ["session_id=2024", "SessionID=2023-24", "talk_session_id=keynote"])
def test_the_session_of_a_parliament_or_a_conference_tells_pages_apart(query):
    url = f"https://senate.example/agenda?{query}"
    assert str(parse(url)) == f"senate.example/agenda?{query}"
    assert shown_url(url) == url


def test_an_encoded_delimiter_stays_inside_its_token():
    address = parse("https://shop.example/a%2Fb/%7Btext%7D?q=x%26y&sid=12")
    assert address.segments == ("a%2Fb", "%7Btext%7D")
    assert address.query == (("q", "x%26y"), ("sid", "12"))


@pytest.mark.parametrize(
    "url",
    [
        f"https://shop.example/a?PHPSESSID={KEY}&id=3",
        f"https://shop.example/a?id=3;sid={KEY}",
        f"https://shop.example/a;jsessionid={KEY}?id=3",
        f"https://shop.example/a?id=3&api_key={KEY}",
        f"https://ann:{KEY}@shop.example/a?id=3",
    ],
)
def test_sessions_and_credentials_are_not_shown(url):
    assert KEY not in shown_url(url)
    assert "id=3" in shown_url(url)


@given(st.text(st.sampled_from(list("ab1/?&;=%2F5+ .#{}é\x1b\u202e")), max_size=20))
def test_an_address_is_printable_and_reads_back_as_itself(rest):
    address = parse(f"https://shop.example/{rest}")
    assert str(address).isprintable()
    assert parse(f"https://{address}") == address
