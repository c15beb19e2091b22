"""Compressed bodies, from a real server and from wherever other programs keep them."""

import base64
import gzip
import json
import random
import tracemalloc
import zlib

import brotli
import pytest
import requests
from scrapy import Request
from scrapy.http import Response

from datapro import Capture, DataProError
from datapro.jobs.pages import fetch_pages
from datapro.jobs.scrapy.recording import PAGES_FOLDER, Recording
from datapro.sources.capture.folder import FORMAT
from datapro.sources.codings import decode_body, zstd
from datapro.sources.fetching.replies import FetchFailed
from datapro.sources.saved_pages import read_pages
from tests.sources.archives import SHOP, har_entry, har_of, warc_record
from tests.sources.fetching.test_fetcher import fetcher_for, in_turn

TEXT = "<ul>" + "".join(f"<li>Thé {number}</li>" for number in random.Random(1).sample(range(10**6), 6000)) + "</ul>"
PAGE = TEXT.encode()
HTML = {"Content-Type": "text/html; charset=utf-8"}
PACKED = [
    ("gzip", gzip.compress(PAGE)),
    ("X-GZIP", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:]) + b"\n"),
    ("deflate", zlib.compress(PAGE)),
    ("deflate", zlib.compress(PAGE, wbits=-15)),
    ("br", brotli.compress(PAGE, quality=4)),
    ("zstd", zstd.compress(PAGE[:99]) + zstd.compress(PAGE[99:])),
    ("gzip, identity,br", brotli.compress(gzip.compress(PAGE), quality=4)),
]


def keep(folder, coding, body):
    """The body in a WARC file, a HAR file and a capture folder."""
    headers = {**HTML, "Content-Encoding": coding}
    (folder / "a.warc").write_bytes(warc_record("tea", body, headers=headers))
    content = {"text": base64.b64encode(body).decode(), "encoding": "base64"}
    (folder / "a.har").write_text(har_of(har_entry("tea", headers=headers, **content)))
    (capture := folder / "capture").mkdir(exist_ok=True)
    (capture / "capture.json").write_text(json.dumps(FORMAT.stamp({})))
    (capture / "1.page.json").write_text(json.dumps({"file": "1.html", "headers": headers}))
    (capture / "1.html").write_bytes(body)
    return folder / "a.warc", folder / "a.har", capture


@pytest.mark.parametrize(("coding", "body"), [*PACKED, ("none", PAGE), ("UTF-8", PAGE)])
def test_a_reply_is_decompressed(site, coding, body):
    site.pages["/"] = (200, body, {"Content-Encoding": coding})
    assert fetcher_for(site.url).get(site.url).body == PAGE
    assert site.requests[0].headers["Accept-Encoding"] == "gzip, deflate, br, zstd"


@pytest.mark.parametrize(("coding", "body"), PACKED)
def test_a_stream_that_stops_early_is_tried_again_and_then_refused(site, coding, body):
    cut, whole = ((200, part, {"Content-Encoding": coding}) for part in (body[:-9], body))
    site.pages["/"] = in_turn(cut, whole, cut, cut)
    fetcher = fetcher_for(site.url, retries=1)
    assert fetcher.get(site.url).body == PAGE
    with pytest.raises(FetchFailed, match="compression is cut off"):
        fetcher.get(site.url)


@pytest.mark.parametrize(
    ("coding", "cause"),
    [
        ("zstd", "its zstd compression is damaged"),
        ("compress", "its Content-Encoding is compress"),
        ("snappy", "is binary data"),
        ("", "is binary data"),
    ],
)
def test_what_cannot_be_decompressed_is_never_taken_for_a_page(site, coding, cause):
    site.pages["/"] = (200, brotli.compress(PAGE[:600]), {"Content-Encoding": coding})
    loaded = fetch_pages(fetcher_for(site.url), [site.url])
    assert (loaded.pages, cause in loaded.failed[0]) == ([], True)


@pytest.mark.parametrize(("coding", "body"), [*PACKED[2:], ("gzip", PACKED[0][1]), ("br", PAGE), ("deflate", PAGE)])
def test_a_kept_page_is_read_whether_or_not_it_is_still_compressed(tmp_path, coding, body):
    assert [page.text for place in keep(tmp_path, coding, body) for page in read_pages(place)] == [TEXT] * 3


@pytest.mark.parametrize(("coding", "body"), PACKED)
def test_a_kept_stream_that_stops_early_is_refused(tmp_path, coding, body):
    for place in keep(tmp_path, coding, body[:-9]):
        with pytest.raises(DataProError, match="is cut off"):
            read_pages(place)


def test_layers_are_limited(tmp_path):
    with pytest.raises(DataProError, match="compressed more than 5 times"):
        read_pages(keep(tmp_path, ", ".join(["gzip"] * 6), PACKED[0][1])[0])


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("br", lambda body: brotli.compress(body, quality=1)),
        ("zstd", zstd.compress),
        ("gzip, gzip", lambda body: gzip.compress(gzip.compress(body, 1))),
    ],
)
def test_a_bomb_is_not_unpacked_past_the_limit(site, tmp_path, coding, pack):
    bomb = pack(b"<p>" + b"a" * 40_000_000)
    tracemalloc.start()
    try:
        assert len(decode_body(bomb, coding, max_bytes=100_000)) > 100_000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
    site.pages["/"] = (200, bomb, {"Content-Encoding": coding})
    with pytest.raises(FetchFailed, match=r"Raise fetch\.max_bytes"):
        fetcher_for(site.url, max_bytes=100_000).get(site.url)
    with pytest.raises(DataProError, match="over the limit of 32 MB"):
        read_pages(keep(tmp_path, coding, bomb)[0])


def test_a_captured_body_is_decompressed_once_and_before_it_is_masked(site, tmp_path):
    sent, headers = {"Cookie": "session=c00kie-of-the-shop"}, {**HTML, "Content-Encoding": "br"}
    body = brotli.compress(PAGE + b"c00kie-of-the-shop", quality=4)
    site.pages["/"] = (200, body, headers)
    with Capture(tmp_path / "requests").watch(requests.Session()) as session:
        session.get(site.url, headers=sent)
    crawl = Recording(tmp_path, ["teas"])
    crawl.parts["teas"].add_item(
        {"name": "Tea"}, Response(SHOP, headers=headers, body=body, request=Request(SHOP, headers=sent))
    )
    crawl.finish()
    assert [read_pages(tmp_path / folder)[0].text for folder in ("requests", f"0/{PAGES_FOLDER}")] == [f"{TEXT}***"] * 2
