"""Pages in folders, capture folders, HAR and WARC."""

import base64
import gzip
import io
import json

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from datapro.errors import DataProError
from datapro.sources import saved_pages
from datapro.sources.capture.folder import FORMAT
from datapro.sources.saved_pages import read_pages, read_saved_pages

SHOP = "https://shop.test/"
HTML = {"Content-Type": "text/html; charset=windows-1251"}
# Path, status, headers and body.
VISIT = [
    ("tea?token=t0ken-in-the-url", 200, HTML, "<p>чай c00kie-of-the-shop</p>".encode("cp1251")),
    ("tea.png", 200, {"Content-Type": "image/png"}, b"png"),
    ("old", 301, HTML, b"<p>Moved</p>"),
    ("api", 200, {"Content-Type": "application/json"}, b'{"price": 4}'),
    ("api", 200, {"Content-Type": "application/json"}, b'{"price": 4}'),
    ("wall", 403, HTML, b"<p>No</p>"),
]
SENT = {"Cookie": "session=c00kie-of-the-shop"}


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict | list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def har():
    def listed(headers):
        return [{"name": name, "value": value} for name, value in headers.items()]

    entries = [
        {
            "request": {"url": SHOP + path, "headers": listed(SENT)},
            "response": {
                "status": status,
                "headers": listed(headers),
                "content": {"text": base64.b64encode(body).decode(), "encoding": "base64"},
            },
        }
        for path, status, headers, body in VISIT
    ]
    return json.dumps({"log": {"entries": [*entries, {"request": {"url": SHOP}, "response": {"status": 0}}]}}).encode()


def warc(*, zipped=False, request_first=True):
    writer = WARCWriter(file := io.BytesIO(), gzip=zipped)
    for path, status, headers, body in VISIT:
        sent = StatusAndHeaders(f"GET /{path} HTTP/1.1", list(SENT.items()), is_http_request=True)
        got = StatusAndHeaders(f"{status} -", [*headers.items(), ("Content-Encoding", "gzip")], protocol="HTTP/1.1")
        pair = [("request", b"", sent), ("response", gzip.compress(body), got)]
        for kind, payload, http in pair if request_first else reversed(pair):
            record = writer.create_warc_record(SHOP + path, kind, io.BytesIO(payload), len(payload), http_headers=http)
            writer.write_record(record)
    return file.getvalue()


ARCHIVES = {
    "a.har": har(),
    "a.HAR.gz": gzip.compress(har()),
    "a.warc": warc(),
    "b.warc": warc(request_first=False),
    "a.warc.gz": warc(zipped=True),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_gives_its_pages_once_each_and_no_credential(tmp_path, name):
    write(tmp_path, {name: ARCHIVES[name]})
    assert [(page.url, page.status, page.text) for page in read_pages(tmp_path / name)] == [
        (f"{SHOP}tea?token=***", 200, "<p>чай ***</p>"),
        (f"{SHOP}api", 200, '{"price": 4}'),
        (f"{SHOP}wall", 403, "<p>No</p>"),
    ]


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_that_is_cut_off_or_is_none_is_refused(tmp_path, name):
    for content in (ARCHIVES[name][:-12], b"<p>Sign in</p>\n"):
        write(tmp_path, {name: content})
        with pytest.raises(DataProError, match="is cut off, or is not a"):
            read_pages(tmp_path / name)


def test_a_folder_gives_its_pages_in_natural_order_without_a_browsers_extras(tmp_path):
    saved = f"<!-- saved from url=(0021){SHOP}tea -->\n<p>1</p>"
    pages = {"p1.html": saved, "p2.HTM": "<p>2</p>", "p10.html.gz": gzip.compress(b"<p>10</p>"), "sub/p.json": "{}"}
    write(tmp_path, pages | {"p1_files/ad.html": "<p>Ad</p>", ".p0.html": "<p>0</p>", "notes.txt": "mine"})
    found = read_saved_pages(tmp_path)
    assert [page.path.relative_to(tmp_path).as_posix() for page in found] == list(pages)
    assert (found[0].page.url, found[2].page.text) == (f"{SHOP}tea", "<p>10</p>")
    assert len(read_pages(tmp_path / "**")) == 4
    assert len(read_pages(tmp_path / "p?.*")) == 2


def test_a_capture_folder_that_another_program_wrote(tmp_path):
    entry = {"url": SHOP, "status": 200, "headers": {**HTML, "Set-Cookie": "a=b"}, "unknown": ["ignored"]}
    files = {
        "capture.json": FORMAT.stamp({}),
        "a.html": "<p>чай</p>".encode("cp1251"),
        "a.page.json": {"file": "a.html", "fetched_at": "2024-03-05T06:00:01Z", "of_its_own": 1, **entry},
        "b.html": "<p>First</p>",
        "b.page.json": {"file": "b.html", "fetched_at": "2024-03-05T06:00:00Z"},
        "not-yet-described.html": "<p>Ha",
    }
    write(tmp_path, files)
    for where in (tmp_path, tmp_path / "*"):
        first, second = read_saved_pages(where)
        assert (first.page.text, first.page.url) == ("<p>First</p>", None)
        assert (second.page.text, second.page.url) == ("<p>чай</p>", SHOP)
        assert list(second.page.headers) == ["content-type"]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"a.page.json": "{"}, "is not valid JSON"),
        ({"a.page.json": {"file": "../outside.html"}}, "in the same folder"),
        ({"a.page.json": {"file": "none.html"}}, r"none\.html: No such file"),
        ({"a.page.json": {"file": "a.html", "status": "200"}}, r'"status" in .* has the wrong type'),
        ({"a.html": gzip.compress(b"<p>Tea</p>")[:-5]}, "cut off or damaged"),
        ({"capture.json": FORMAT.stamp({}) | {"version": 99}}, "Upgrade DataPro"),
    ],
)
def test_a_capture_folder_that_breaks_the_format_is_refused(tmp_path, changed, cause):
    write(tmp_path, {"outside.html": "<p>Mine</p>"})
    good = {"capture.json": FORMAT.stamp({}), "a.html": "<p>Tea</p>", "a.page.json": {"file": "a.html"}}
    write(tmp_path / "pages", good | changed)
    with pytest.raises(DataProError, match=cause):
        read_pages(tmp_path / "pages")


def test_no_pages_and_too_many_are_said(tmp_path, monkeypatch):
    with pytest.raises(DataProError, match="holds no HTML or JSON pages"):
        read_pages(tmp_path)
    with pytest.raises(DataProError, match="No file or folder matches"):
        read_pages(tmp_path / "*.html")
    monkeypatch.setattr(saved_pages, "MAX_PAGES", 1)
    write(tmp_path, {"a.html": "<p>a</p>", "b.html": "<p>b</p>"})
    with pytest.raises(DataProError, match="Name a part of it"):
        read_pages(tmp_path)
