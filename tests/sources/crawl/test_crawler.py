import json
from urllib.parse import parse_qs, urlsplit

import pytest

from datapro import DataProError
from datapro.sources.config.crawl import CrawlOptions
from datapro.sources.crawl.crawler import crawl_hubs
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.options import FetchOptions
from tests.loopback import serve_site

COOKIE = {"Set-Cookie": "visit=1"}
FORM = '<form action="/search"><input name="q"></form>'


def html(*hrefs, more=""):
    links = "".join(f'<li><a href="{href}">A tea from the hills</a></li>' for href in hrefs)
    return f"<html><head><title>Teas</title></head><body><h1>Teas</h1><ul>{links}</ul>{more}</body></html>"


def query_of(request):
    return {name: values[0] for name, values in parse_qs(request.body.decode() or urlsplit(request.path).query).items()}


def results(request, pages=2):
    word, number = query_of(request)["q"], int(query_of(request).get("page", 1))
    pager = f'<a href="?q={word}&page={number + 1}">Next</a>' * (number < pages)
    return html(f"/tea/{word}-{number}", more=pager)


def crawl(**given):
    options = CrawlOptions(**given)
    with Fetcher(FetchOptions(retries=0), own_urls=options.own_urls) as fetcher:
        return crawl_hubs(options, fetcher)


def asked(site):
    return [request.path for request in site.requests if request.path != "/robots.txt"]


def paths(found):
    return sorted(urlsplit(link).path for link in found.links if "/tea/" in link)


def test_each_keyword_is_searched_for_and_paged(site):
    site.pages = {"/": html(more=FORM), "/search": results}
    found = crawl(search={"page": site.url, "keywords": ["red", "green"]})
    assert asked(site) == ["/", "/search?q=red", "/search?q=red&page=2", "/search?q=green", "/search?q=green&page=2"]
    assert paths(found) == ["/tea/green-1", "/tea/green-2", "/tea/red-1", "/tea/red-2"]
    assert (found.requests, found.notes) == (5, [])


def test_without_keywords_the_sites_own_words_are_tried_until_they_find_nothing_new(site):
    words = " ".join(f"oolong{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
    site.pages = {"/": f"<p>Assam</p><p>Strong assam</p><p>{words}</p>{FORM}", "/search": html("/tea/1")}
    crawl(search={"page": site.url})
    assert asked(site)[1] == "/search?q=assam"
    assert len(asked(site)) == len(set(asked(site))) == 10


def test_a_post_form_with_a_cookie_a_one_time_token_and_the_query_in_the_session(site):
    state = {"token": 0}

    def home(_):
        state["token"] += 1
        token = f'<input type="hidden" name="token" value="{state["token"]}">'
        return 200, html(more=f'<form action="/search" method="post">{token}<input name="q"></form>'), COOKIE

    def search(request):
        if query_of(request)["token"] != str(state["token"]) or request.headers.get("Cookie") != "visit=1":
            return 403, "Spent"
        state.update(token=state["token"] + 1, word=query_of(request)["q"])
        return html(f"/tea/{state['word']}-1", more='<a href="/results?page=2">Next</a>')

    site.pages = {"/": home, "/search": search, "/results": lambda _: html(f"/tea/{state['word']}-2")}
    found = crawl(search={"page": site.url, "keywords": ["red", "green"]})
    assert paths(found) == ["/tea/green-1", "/tea/green-2", "/tea/red-1", "/tea/red-2"]


def test_an_endless_calendar_stops_at_the_budget_and_starves_no_other_list(site):
    def month(request):
        number = int(query_of(request)["n"])
        return html(more=f'Month {number} <a rel="next" href="?n={number + 1}">Next</a>')

    site.pages["/month"] = month
    site.pages["/search"] = lambda request: results(request, pages=3)
    found = crawl(start=[f"{site.url}/month?n=1", f"{site.url}/search?q=red"], max_hubs=12)
    assert len(asked(site)) == 12
    assert paths(found) == ["/tea/red-1", "/tea/red-2", "/tea/red-3"]
    assert found.notes == ["The crawl ended at its budget of 12 requests. For more, raise max_hubs."]


def test_a_pager_that_goes_on_past_the_last_results_is_left(site):
    site.pages["/list"] = lambda r: html("/tea/1", more=f'<a href="?page={int(query_of(r)["page"]) + 1}">Next</a>')
    assert "gave the same page again" in crawl(start=f"{site.url}/list?page=1").notes[0]
    assert len(asked(site)) < 10


def test_a_ring_of_pages_is_walked_once_whatever_its_sessions(site):
    def ring(request):
        following = int(query_of(request)["page"]) % 3 + 1
        return html(f"/tea/{following}", more=f'<a href="?page={following}&PHPSESSID={len(site.requests)}">Next</a>')

    site.pages["/list"] = ring
    found = crawl(start=f"{site.url}/list?page=1")
    assert len(found.hubs) == len(asked(site)) == 3
    assert "leads back to a page already read after 3 pages" in found.notes[0]


def test_a_redirect_loop_costs_one_hub(site):
    site.pages = {"/loop": (302, "", {"Location": "/loop"}), "/list": html("/tea/1")}
    found = crawl(start=[f"{site.url}/loop", f"{site.url}/list"])
    assert paths(found) == ["/tea/1"]
    assert "redirects more than 10 times" in found.notes[0]


def test_the_crawl_stays_on_the_site(site):
    with serve_site({"*": html("/tea/9")}) as other:
        site.pages = {
            "/a": html("/tea/1", f"{other.url}/tea/2", more=f'<a href="{other.url}/b">Next</a>'),
            "/b": html("/tea/3", more='<a href="/away">Next</a>'),
            "/away": (302, "", {"Location": other.url}),
            "/form": html(more=f'<form action="{other.url}/search"><input name="q"></form>'),
        }
        assert paths(crawl(start=[f"{site.url}/a", f"{site.url}/b"])) == ["/tea/1", "/tea/3"]
        with pytest.raises(DataProError, match="which is another site"):
            crawl(search={"page": f"{site.url}/form"})
        assert other.requests == []


def test_robots_txt_is_obeyed(site):
    site.pages = {"/robots.txt": "User-agent: *\nDisallow: /search", "/": html(more=FORM), "/search": results}
    with pytest.raises(DataProError, match=r"No hub could be read.*robots\.txt"):
        crawl(search={"page": site.url, "keywords": ["red", "green"]})
    assert asked(site) == ["/"]


def test_a_site_that_is_down_is_not_asked_on_and_on(site):
    site.pages["*"] = (500, "Down")
    with pytest.raises(DataProError, match="status 500"):
        crawl(start=[f"{site.url}/{n}" for n in range(30)])
    assert len(asked(site)) == 5


def test_nothing_is_learned_from_a_robot_check(site):
    site.pages["*"] = '<title>Just a moment...</title><h1>Checking your browser</h1><a href="/help">Help</a>'
    with pytest.raises(DataProError, match="not the real page"):
        crawl(start=site.url)


def test_a_search_without_results_is_no_failure(site):
    site.pages = {"/": html(more=FORM), "/search": results, "/search?q=blue": (404, html(more="Nothing found"))}
    found = crawl(search={"page": site.url, "keywords": ["blue", "red"]})
    assert (len(found.hubs), found.failures) == (2, 0)


def test_a_form_without_words_to_search_for_asks_for_keywords(site):
    site.pages["/"] = FORM
    with pytest.raises(DataProError, match="keywords"):
        crawl(search={"page": site.url})


def test_sitemaps_are_found_through_robots_txt_and_an_index_that_names_itself(site):
    entries = "".join(f"<sitemap><loc>{site.url}/{name}.xml</loc></sitemap>" for name in ("index", "teas"))
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url}/index.xml",
        "/index.xml": f"<sitemapindex>{entries}</sitemapindex>",
        "/teas.xml": f"<urlset>{''.join(f'<url><loc>{site.url}/tea/{n}</loc></url>' for n in range(9))}</urlset>",
    }
    found = crawl(sitemap=f"{site.url}/robots.txt")
    assert asked(site) == ["/index.xml", "/teas.xml"]
    assert found.learn().classify(f"{site.url}/tea/77").endswith("/tea/{number}")


def test_saved_pages_and_a_saved_crawl_need_no_request(site, tmp_path):
    (tmp_path / "a.html").write_text(html("tea/1", more=f'<link rel="canonical" href="{site.url}/shop/">'))
    (tmp_path / "b.html").write_text(html("tea/2", more='<a href="?page=2">Next</a>'))
    with pytest.raises(DataProError, match=r"b\.html does not say where it was saved from"):
        crawl(saved=str(tmp_path))
    found = crawl(saved=str(tmp_path), saved_from=site.url)
    assert paths(found) == ["/shop/tea/1", "/tea/2"]
    (tmp_path / "hubs.json").write_text(json.dumps(found.to_dict()))
    assert crawl(saved=str(tmp_path / "hubs.json")).hubs == found.hubs
    assert site.requests == []


def test_one_hub_is_too_few_to_learn_from(site):
    site.pages["/"] = html("/tea/1")
    with pytest.raises(DataProError, match="Too few hubs to learn from: 1"):
        crawl(start=site.url).learn()
