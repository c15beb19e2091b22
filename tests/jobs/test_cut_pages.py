"""No row is taken from a page that is cut off, wherever the page comes from."""

import json

import pytest

from datapro import Capture, DataProError
from datapro.jobs.gather import gather_pages
from tests.projects import configure
from tests.sources.archives import har_entry, har_of, warc_record
from tests.sources.fetching.test_fetcher import fetcher_for, raw_server

HTML = "<html><body><ul>" + "<li><i>Sencha</i><b>$14.50</b></li>\n" * 5 + "</ul></body></html>"
JSON = json.dumps({"teas": [{"name": "Sencha", "price": 14.5}] * 5})
CUTS = {
    "in a value": (HTML, HTML[: HTML.rindex("4.50")]),
    "between rows": (HTML, HTML[: HTML.rindex("<li>")]),
    "in JSON": (JSON, JSON[: JSON.rindex("4.5")]),
}


def place(kind, texts, folder, site):
    headers = {"Content-Type": "application/json" if texts[0] == JSON else "text/html"}
    named = {f"{number}.html": text for number, text in enumerate(texts)}
    if kind == "server":
        site.pages = {f"/{name}": (200, text, headers) for name, text in named.items()}
        return [f"{site.url}/{name}" for name in named]
    folder.mkdir()
    if kind == "har":
        (folder / "a.har").write_text(har_of(*(har_entry(n, headers=headers, text=t) for n, t in named.items())))
    elif kind == "warc":
        (folder / "a.warc").write_bytes(b"".join(warc_record(n, t.encode(), headers=headers) for n, t in named.items()))
    elif kind == "capture":
        capture = Capture(folder)
        for name, text in named.items():
            capture.add(text, url=f"https://shop.test/{name}")
    else:
        for name, text in named.items():
            (folder / name).write_text(text)
    return [str(folder)]


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("kind", ["server", "files", "har", "warc", "capture"])
def test_a_cut_page_counts_as_failed(tmp_path, site, kind, cut):
    pages = place(kind, CUTS[cut], tmp_path / "pages", site)
    sources = {
        "strict": {"pages": pages, "fetch": {"retries": 0}},
        "patient": {"pages": pages, "fetch": {"retries": 0}, "max_failed_pages": 0.5},
        "trusting": {"pages": pages, "fetch": {"allow_cut_pages": True}},
    }
    project = configure(tmp_path, sources)
    with pytest.raises(DataProError, match=r"1 of 2 pages .*1\.html: the page is cut off .*fetch\.allow_cut_pages"):
        gather_pages(project, "strict")
    assert [page.text for page in gather_pages(project, "patient").pages] == [CUTS[cut][0]]
    assert len(gather_pages(project, "trusting").pages) == 2


def test_a_page_that_an_archive_lacks_counts_as_failed(tmp_path):
    (tmp_path / "a.har").write_text(har_of(har_entry("1", text=HTML), har_entry("2", 304)))
    with pytest.raises(DataProError, match=r"1 of 2 pages .*/2 in .*its content was not saved"):
        gather_pages(configure(tmp_path, {"teas": {"pages": "a.har"}}), "teas")


def test_a_connection_that_closes_early_with_no_length_given_is_tried_again():
    bodies = list(CUTS["in a value"])

    def answer(connection):
        connection.sendall(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{bodies.pop()}".encode())

    with raw_server(answer) as port:
        assert fetcher_for(url := f"http://127.0.0.1:{port}/").get(url).body.decode() == HTML
