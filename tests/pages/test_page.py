import copy
import gzip

import pytest

from datapro import DataProError, Page, Wrapper
from datapro.pages import page as page_module


def read(page, rule="h1"):
    records = Wrapper({"fields": {"value": rule}}).extract(page)
    return records[0]["value"] if records else None


RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю"


@pytest.mark.parametrize(
    ("text", "written_in", "declared", "header"),
    [
        ("Café crème", "utf-8", "", ""),
        ("Café crème", "utf-8", "iso-8859-1", "utf-8"),
        ("Café “crème” €4", "cp1252", "", ""),
        ("Café “crème” €4", "cp1252", "iso-8859-1", ""),
        ("Café crème", "utf-8", "utf-16", ""),
        ("Café crème", "cp1252", "no-such-encoding", ""),
        ("Café crème", "cp1252", "base64", ""),
        ("Café crème", "utf-8-sig", "", ""),
        ("Café crème", "utf-16", "", ""),
        (RUSSIAN, "cp1251", "windows-1251", ""),
        (RUSSIAN, "koi8-r", "", "koi8-r"),
        (RUSSIAN, "cp1251", "", ""),
        ("緑茶①", "cp932", "shift_jis", ""),
        ("緑茶", "iso2022_jp", "iso-2022-jp", ""),
    ],
)
def test_bytes_are_decoded_as_a_browser_decodes_them(text, written_in, declared, header):
    meta = f'<meta charset="{declared}">' if declared else ""
    page = Page(f"{meta}<h1>{text}</h1>".encode(written_in), headers={"Content-Type": f"text/html; charset={header}"})
    assert read(page) == text


@pytest.mark.parametrize(
    ("text", "declared", "stray"),
    [(RUSSIAN, "utf-8", b"\xff"), ("Żółta łąka", "windows-1250", b"\x81"), ("静岡の緑茶", "Shift_JIS", b"\x85 ")],
    ids=range(3),
)
def test_a_stray_byte_does_not_spoil_a_page(text, declared, stray):
    assert read(Page(f'<meta charset="{declared}"><h1>{text}</h1><p>'.encode(declared) + stray)) == text


def test_a_page_saved_as_utf8_is_read_so_whatever_its_meta_tag_says(tmp_path):
    (tmp_path / "page.html").write_text(f'<meta charset="windows-1251"><h1>{RUSSIAN}</h1>', encoding="utf-8")
    assert read(Page.from_file(tmp_path / "page.html")) == RUSSIAN


def test_a_given_encoding_wins():
    assert read(Page("<h1>Żółć</h1>".encode("iso-8859-2"), encoding="iso-8859-2")) == "Żółć"
    assert read(Page("<meta charset=latin1><h1>Żółć</h1>".encode(), encoding="utf-8")) == "Żółć"
    assert read(Page("<h1>Żółć</h1>".encode("utf-8-sig"), encoding="iso-8859-2")) == "Żółć"


@pytest.mark.parametrize(
    "source",
    [
        "<h1>Tea",
        "<div><b><h1>Tea</b></h1></span></div>",
        "<html><body><p>x</p></body></html><h1>Tea</h1>",
        '<?xml version="1.0" encoding="iso-8859-1"?><html><h1>Tea</h1></html>',
        "\ufeff<h1>T\0e<!-- no -->a<script>no</script></h1>",
        "<ul>" + "<li><div><font>x" * 1500 + "</ul><h1>Tea</h1>",
        "[1] is not JSON <h1>Tea</h1>",
    ],
    ids=range(7),
)
def test_broken_markup_is_read(source):
    assert read(Page(source)) == "Tea"


@pytest.mark.parametrize("guard", ["", "\ufeff", " \n", ")]}',\n", "while(1);", "for (;;);"])
def test_a_json_reply_is_read(guard):
    assert read(Page(guard + '{"item": {"name": "Tea"}}'), {"json": "item.name"}) == "Tea"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7 ...", "is a PDF"),
        (b"\x89PNG\r\n", "is a PNG image"),
        (b"\xff\xd8\xff\xe0", "is a JPEG image"),
        (b"\0\1\0\2\0\3\0\4\0\5", "is binary data"),
        (None, "not from NoneType"),
        ("<div>" * 3000, "nested past the limit"),
        ("[" * 100_000, "nested past the limit"),
    ],
    ids=range(7),
)
def test_what_is_no_page_is_refused(content, message):
    with pytest.raises(DataProError, match=message):
        read(Page(content))


def test_a_page_past_the_size_limit_is_refused_without_its_secrets():
    with pytest.raises(DataProError, match=r"^https://shop.example/a is over the limit of 32 MB"):
        Page(b"x" * (page_module.MAX_SIZE + 1), url="https://me:secret@shop.example/a?token=secret")


def test_an_unknown_encoding_is_named():
    with pytest.raises(DataProError, match="'klingon' is not a text encoding"):
        Page(b"<p>x</p>", encoding="klingon")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_saved_page_is_read(tmp_path, pack):
    (tmp_path / "page").write_bytes(pack("<h1>Thé</h1>".encode()))
    assert read(Page.from_file(tmp_path / "page")) == "Thé"


@pytest.mark.parametrize("body", [None, gzip.compress(b"<h1>Tea</h1>" * 50)[:-12], b"%PDF-1.4"])
def test_a_bad_file_is_named(tmp_path, body):
    if body:
        (tmp_path / "saved.html").write_bytes(body)
    with pytest.raises(DataProError, match=r"saved\.html"):
        Page.from_file(tmp_path / "saved.html")


def test_a_parsed_page_can_be_copied():
    page = Page("<h1>Tea</h1>", url="https://shop.example/", status=200, headers={"ETag": "1"})
    read(page)
    twin = copy.deepcopy(page)
    assert (read(twin), twin.url, twin.status, dict(twin.headers)) == ("Tea", page.url, 200, {"etag": "1"})


def test_a_status_that_is_no_number_is_refused():
    with pytest.raises(DataProError, match="whole number"):
        Page("<p>x", status="200")
