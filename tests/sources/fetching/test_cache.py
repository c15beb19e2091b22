import gzip

import pytest

from datapro.jobs.gather import gather_pages
from datapro.sources.fetching import cache
from tests.projects import configure

OLD = "Mon, 03 Mar 2025 10:00:00 GMT"


def serve(site, headers, text="<p>Assam costs 4.20</p>"):
    def reply(request):
        asked = request.headers.get("If-None-Match") or request.headers.get("If-Modified-Since")
        return (304, "") if asked and asked in headers.values() else (200, text, headers)

    site.pages["/tea"] = reply


def fetch(folder, site, **options):
    """The page's text, and whether it was asked for on a condition."""
    project = configure(folder, {"teas": {"pages": f"{site.url}/tea", "fetch": options}})
    [page] = gather_pages(project, "teas").pages
    return page.text, any(name.startswith("If-") for name in site.requests[-1].headers)


@pytest.mark.parametrize(("header", "later"), [("ETag", '"2"'), ("Last-Modified", OLD.replace("03", "04"))])
def test_an_unchanged_page_comes_from_the_cache_and_a_changed_one_from_the_site(tmp_path, site, header, later):
    serve(site, {header: OLD})
    assert fetch(tmp_path, site) == ("<p>Assam costs 4.20</p>", False)
    serve(site, {header: OLD}, "<p>Not sent</p>")
    assert fetch(tmp_path, site) == ("<p>Assam costs 4.20</p>", True)
    assert fetch(tmp_path, site, conditional=False) == ("<p>Not sent</p>", False)
    assert fetch(tmp_path, site, cookies={"currency": "EUR"}) == ("<p>Not sent</p>", False)
    serve(site, {header: later}, "<p>Assam costs 5.00</p>")
    assert fetch(tmp_path, site) == ("<p>Assam costs 5.00</p>", True)


def test_no_secret_is_kept_and_a_damaged_file_is_passed_over(tmp_path, site):
    key = {"headers": {"X-Api-Key": "k3y-of-the-shop"}}
    for headers, text in (({}, "<p>k3y-of-the-shop</p>"), ({"Cache-Control": "no-store"}, "<p>Assam</p>")):
        serve(site, {"ETag": '"1"', **headers}, text)
        fetch(tmp_path, site, **key)
        assert list(tmp_path.glob(".datapro/pages/*")) == []
    serve(site, {"ETag": '"1"', "Set-Cookie": "sid=5e55i0n"})
    fetch(tmp_path, site)
    [file] = tmp_path.glob(".datapro/pages/*")
    assert b"5e55i0n" not in gzip.decompress(file.read_bytes())
    file.write_bytes(file.read_bytes()[:40])
    assert fetch(tmp_path, site) == ("<p>Assam costs 4.20</p>", False)


def test_the_cache_keeps_to_its_size(tmp_path, site, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 300)
    serve(site, {"ETag": '"1"'})
    for currency in ("EUR", "USD", "GBP"):
        fetch(tmp_path, site, cookies={"currency": currency})
    assert len(list(tmp_path.glob(".datapro/pages/*"))) == 1
