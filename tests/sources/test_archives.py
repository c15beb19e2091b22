"""Replies that an archive holds only in part, or only by reference."""

import pytest

from datapro.sources.saved_pages import read_holdings
from tests.sources.archives import HTML, SHOP, har_entry, har_of, warc_record

TEA = b"<p>Sencha</p>"
CHUNKED = {**HTML, "Transfer-Encoding": "Chunked"}
CHUNKS = b"5;x=1\r\n<p>Se\r\n8\r\nncha</p>\r\n0\r\nTrailer: 1\r\n\r\n"


def held(where):
    holdings = read_holdings(where)
    pages = [(saved.page.url.removeprefix(SHOP), saved.page.status, saved.page.text) for saved in holdings.pages]
    return pages, [sentence.removeprefix(SHOP).partition(" ")[0] for sentence in holdings.lost]


def test_a_har_gives_what_the_browser_took_from_its_cache(tmp_path):
    cached = {"_fromCache": "disk"}
    entries = [
        har_entry("fresh", text="<p>1</p>"),
        har_entry("fresh", 304, headers={}, mimeType="text/html"),
        har_entry("unchanged", 304, headers={}, mimeType="text/html", text="<p>2</p>"),
        har_entry("mistyped", 304, headers={"Content-Type": "text/plain"}, mimeType="application/json", text="[3]"),
        har_entry("cached", more=cached, text="<p>4</p>"),
        har_entry("app.js", 304, headers={}, mimeType="text/javascript", text="go()"),
        har_entry("logo", 304, headers={}, mimeType="x-unknown"),
        har_entry("tracker", headers={"Content-Type": "application/json"}, size=2),
        har_entry("unchanged-and-lost", 304, headers={}, mimeType="text/html"),
        har_entry("cached-and-lost", more=cached),
        har_entry("evicted", size=900),
    ]
    (tmp_path / "a.har").write_text(har_of(*entries))
    assert held(tmp_path) == (
        [
            ("fresh", 200, "<p>1</p>"),
            ("unchanged", 200, "<p>2</p>"),
            ("mistyped", 200, "[3]"),
            ("cached", 200, "<p>4</p>"),
        ],
        ["unchanged-and-lost", "cached-and-lost", "evicted"],
    )


def test_a_revisit_gets_its_body_from_any_file_that_is_read_with_it(tmp_path):
    revisits = [
        warc_record("tea", kind="revisit", Payload_Digest="sha1:TEA"),
        warc_record("by-digest", kind="revisit", Payload_Digest="sha1:TEA"),
        warc_record("by-url", status=None, kind="revisit", Refers_To_Target_URI=f"{SHOP}tea"),
        warc_record("moved", status=301, kind="revisit", Payload_Digest="sha1:TEA"),
        warc_record("logo", headers={"Content-Type": "image/png"}, kind="revisit", Payload_Digest="sha1:LOGO"),
        warc_record("unknown", kind="revisit", Payload_Digest="sha1:OTHER"),
    ]
    (tmp_path / "1.warc").write_bytes(b"".join(revisits))
    (tmp_path / "2.warc").write_bytes(warc_record("tea", TEA, Payload_Digest="sha1:TEA"))
    text = TEA.decode()
    assert held(tmp_path) == ([("by-digest", 200, text), ("by-url", None, text), ("tea", 200, text)], ["unknown"])


@pytest.mark.parametrize(
    "record",
    [
        warc_record("cut", TEA, headers={**HTML, "Content-Length": 99}),
        warc_record("cut", CHUNKS[:12], headers=CHUNKED),
        warc_record("cut", CHUNKS[:18], headers=CHUNKED),
        warc_record("cut", TEA, Truncated="length"),
        warc_record("cut", TEA, 206, headers={**HTML, "Content-Range": "bytes 20-32/33"}),
    ],
)
def test_a_part_of_a_reply_is_lost_unless_another_try_brought_it_whole(tmp_path, record):
    others = warc_record("chunks", CHUNKS, headers=CHUNKED) + warc_record("joined", TEA, headers=CHUNKED)
    (tmp_path / "1.warc").write_bytes(record + others + warc_record("leaflet", b"%PDF-1.7"))
    whole = [(path, 200, TEA.decode()) for path in ("chunks", "joined", "cut")]
    assert held(tmp_path) == (whole[:2], ["cut"])
    (tmp_path / "2.warc").write_bytes(warc_record("cut", TEA))
    assert held(tmp_path) == (whole, [])
