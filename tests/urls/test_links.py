import gzip

import pytest

from datapro import DataProError, Page
from datapro.sources.crawl import sitemaps
from datapro.sources.crawl.sitemaps import read_sitemap
from datapro.urls.links import links_of

SITE = "https://shop.example"


def page(body, path="/teas/", **more):
    return Page(body, url=SITE + path, **more)


def test_links_are_resolved_against_the_base_and_given_once():
    hrefs = ["a", "a#more", "#top", "mailto:a@b.example", "javascript:go()", "http://[", "/b?x=1&amp;y=2"]
    body = '<base href="/shop/"><area href="map"><a>no link</a>' + "".join(f'<a href="{h}">x</a>' for h in hrefs)
    assert links_of(page(body)) == [f"{SITE}/shop/map", f"{SITE}/shop/a", f"{SITE}/b?x=1&y=2"]


def test_a_query_is_written_in_the_pages_encoding_and_a_path_in_utf8():
    body = '<meta charset="windows-1251"><a href="/ч?q=ч">x</a>'.encode("cp1251")
    assert links_of(page(body)) == [f"{SITE}/%D1%87?q=%F7"]


def test_a_json_reply_has_links():
    reply = page('{"items": [{"url": "/tea/1", "name": "Assam"}], "links": {"next": "?page=2"}}')
    assert links_of(reply) == [f"{SITE}/tea/1"]


URLSET = f"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">
    <url><loc> {SITE}/a?x=1&y=2 </loc><i:image><i:loc>{SITE}/a.png</i:loc></i:image></url></urlset>""".encode()


@pytest.mark.parametrize(
    "body",
    [
        URLSET,
        b"\xef\xbb\xbf\n" + URLSET,
        gzip.compress(URLSET),
        f"{SITE}/a?x=1&y=2\r\n\r\n".encode(),
        f"<rss><channel><item><link><![CDATA[{SITE}/a?x=1&y=2]]></link></item></channel></rss>".encode(),
        b'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/a?x=1&amp;y=2"/></entry></feed>',
    ],
    ids=["xml", "marked", "gzip", "text", "rss", "atom"],
)
def test_each_form_of_sitemap(body):
    assert read_sitemap(body, f"{SITE}/sitemap") == ([f"{SITE}/a?x=1&y=2"], [])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"<html><p>Welcome", "not a sitemap"),
        (b"", "not a sitemap"),
        (gzip.compress(URLSET)[:30], "cut off or damaged"),
    ],
    ids=["html", "empty", "cut"],
)
def test_what_is_no_sitemap_is_refused(body, message):
    with pytest.raises(DataProError, match=message):
        read_sitemap(body, f"{SITE}/sitemap")


def test_a_sitemap_is_not_unpacked_past_the_limit(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_BYTES", 1000)
    with pytest.raises(DataProError, match="over the limit"):
        read_sitemap(gzip.compress(URLSET + b" " * 2000), f"{SITE}/sitemap")


def test_a_sitemaps_entities_are_not_read(tmp_path):
    (note := tmp_path / "note.txt").write_text("private")
    body = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{note.as_uri()}">]><urlset><url><loc>{SITE}/&e;</loc></url></urlset>'
    assert read_sitemap(body.encode(), f"{SITE}/sitemap").pages == [f"{SITE}/"]
