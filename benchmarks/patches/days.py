"""One site on the day before a redesign and on the day of it, from the corpus's pages, served on loopback.

A scraper's name says which: CATALOGUE-LAYOUT-OLD-to-NEW. The corpus shows one catalogue under every design, so the
pages of a design are pooled from all cases, and both days can hold mostly the same items.
"""

import html
import json
import random
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

import lxml.html

from benchmarks.repair_corpus import Sample
from tests.loopback import Request, Site

_HOST = re.compile(r"(cdn\.)?(?:shop|cars|jobs)\.example")
_OTHER_HOST = re.compile(r"""((?:href|src|action)=["'])(?:https?:)?//(?!127\.0\.0\.1:|localhost:)""")
_PAGE_NUMBER = re.compile(r"[?&](?:page|pg|iPage)=(\d+)|page/(\d+)/")
_IN_TURN = 6  # each day lacks one of six pages or items, and not the same one, so four in five are known
_REPRICED = 0.1


@dataclass(frozen=True)
class Held:
    url: str
    text: str
    records: list[dict[str, Any]]
    also: dict[str, list[str] | None] = field(default_factory=dict)  # other fair answers; None if they are not known


@dataclass(frozen=True)
class Day:
    lists: dict[int, Held]  # by page number
    details: list[Held]


def on_loopback(text: str, site: Site) -> str:
    """No link leads off this machine."""
    port = urlsplit(site.url).port
    text = _HOST.sub(lambda host: f"localhost:{port}" if host[1] else f"127.0.0.1:{port}", text)
    return _OTHER_HOST.sub(rf"\1http://localhost:{port}/elsewhere/", text)


@cache
def cases(corpus: Path) -> dict[str, dict[str, Any]]:
    paths = sorted(corpus.glob("redesigns/*/case.json"))
    return {path.parent.name: json.loads(path.read_text(encoding="utf-8")) for path in paths}


def case_of(corpus: Path, name: str) -> dict[str, Any]:
    """The case whose fields the scraper takes. A crawl goes from the lists to the detail pages."""
    return cases(corpus)[name.replace("-crawl-", "-detail-")]


def two_days(corpus: Path, name: str, site: Site) -> tuple[Day, Day]:
    catalogue, layout, *_ = name.split("-")
    case = case_of(corpus, name)
    designs = case["old_design"], case["site_key"]
    lists = [
        {page_number(page.url): page for page in _pool(corpus, f"{catalogue}-list", design, site)} for design in designs
    ]
    if layout == "list":
        numbers = sorted(lists[0].keys() & lists[1].keys())
        old, new = (Day({n: lists[day][n] for n in _turn(numbers, day)}, []) for day in (0, 1))
        return _repriced(old, name), new
    details = [
        {page.records[0]["title"]: page for page in _pool(corpus, f"{catalogue}-detail", design, site)}
        for design in designs
    ]
    titles = [title for title in details[0] if title in details[1]]
    if layout == "crawl":
        listed = [{record["url"] for page in pages.values() for record in page.records} for pages in lists]
        titles = [title for title in titles if all(details[day][title].url in listed[day] for day in (0, 1))]
    old, new = (Day({}, [details[day][title] for title in _turn(titles, day)]) for day in (0, 1))
    if layout == "crawl":
        old, new = _with_lists(old, lists[0]), _with_lists(new, lists[1])
    return _repriced(old, name), new


def show(site: Site, day: Day, *, also_at: Day, follows_next: bool) -> None:
    """Serve the day. Lists that were at the addresses of `also_at` redirect, as after a change of platform.

    A list page that the day lacks redirects to the next one for a scraper that follows links, and else is not found.
    """
    details = {_path(page.url): page.text for page in day.details}
    listings = [_listing(page.url) for pages in (day.lists, also_at.lists) for page in pages.values()]

    def answer(request: Request) -> Any:
        if request.path in details:
            return details[request.path]
        path, query = _listing(request.path)
        if any(path == known and query >= needed for known, needed in listings):
            asked = page_number(request.path)
            onward = [n for n in sorted(day.lists) if n == asked or (follows_next and n > asked)]
            if onward and onward[0] == asked and path == listings[0][0] and query >= listings[0][1]:
                return day.lists[asked].text
            if onward:
                return 302, "", {"Location": day.lists[onward[0]].url}
        return 404, "<html><body><h1>Not found</h1></body></html>"

    places = "".join(f"<url><loc>{html.escape(page.url)}</loc></url>" for page in day.details)
    sitemap = f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{places}</urlset>'
    site.pages = {"/sitemap.xml": (200, sitemap, {"Content-Type": "application/xml"}), "*": answer}


def visited(site: Site, day: Day) -> Day:
    """The pages that were served since the site's requests were cleared."""
    served = {site.reply(request)[1].decode() for request in site.requests}
    lists = {number: page for number, page in day.lists.items() if page.text in served}
    return Day(lists, [page for page in day.details if page.text in served])


def _pool(corpus: Path, kind: str, design: str, site: Site) -> list[Held]:
    """Cases label different fields of the same page, and all their labels are kept."""
    pool: dict[str, Held] = {}
    as_new = set()
    for name, case in cases(corpus).items():
        sides = [side for side, key in (("before", "old_design"), ("after", "site_key")) if case[key] == design]
        for side, entry in ((one, page) for one in sides if name.startswith(kind) for page in case[one]):
            labels = {key: entry.get(key, {}) for key in ("url", "records", "also")}
            url, records, also = json.loads(on_loopback(json.dumps(labels), site)).values()
            if url not in pool:
                text = Sample(corpus / "redesigns" / name / entry["file"], url, []).page().text
                pool[url] = Held(url, on_loopback(text, site), records, also)
            for kept, record in zip(pool[url].records, records, strict=True):
                kept.update(record | kept)
            pool[url].also.update(also)
            as_new |= {url} if side == "after" else set()
    # Only a case's new pages list other fair answers, such as another size of a picture.
    several = {name for page in pool.values() for name in page.also}
    return [page if url in as_new else replace(page, also=dict.fromkeys(several)) for url, page in pool.items()]


def _turn(things: list[Any], day: int) -> list[Any]:
    return [thing for n, thing in enumerate(things) if n % _IN_TURN != 3 - day]


def _with_lists(day: Day, lists: dict[int, Held]) -> Day:
    """The corpus has the detail pages of a few items only, so the rows of the others are cut from the lists."""
    held, cut = {page.url for page in day.details}, {}
    for number, page in lists.items():
        tree, urls = lxml.html.document_fromstring(page.text), {record["url"] for record in page.records}

        def items_in(element: Any, base: str = page.url, urls: set[str] = urls) -> set[str]:
            return {urljoin(base, href) for href in element.xpath("descendant-or-self::a/@href")} & urls

        rows = [e for e in tree.iter("*") if len(items_in(e)) == 1 and len(items_in(e.getparent())) > 1]
        for row in (row for row in rows if not items_in(row) & held):
            row.drop_tree()
        records = [record for record in page.records if record["url"] in held]
        if records or number == max(lists):  # the last page is the one without a link onward
            cut[number] = Held(page.url, lxml.html.tostring(tree, encoding="unicode"), records)
    return replace(day, lists=cut)


def _repriced(day: Day, seed: str) -> Day:
    """A tenth of the items had another price yesterday."""
    chance = random.Random(seed)

    def reprice(page: Held) -> Held:
        amounts = sorted({record["price"].lstrip("$") for record in page.records if record.get("price")})
        text, records = page.text, json.dumps(page.records)
        for amount in (amount for amount in amounts if chance.random() < _REPRICED):
            other = re.sub(r"\d+", lambda whole: str(round(int(whole[0]) * 1.2) + 1), amount, count=1)
            text, records = (re.sub(rf"(?<![\d.]){re.escape(amount)}(?!\d)", other, one) for one in (text, records))
        return replace(page, text=text, records=json.loads(records))

    if day.details:
        return replace(day, details=list(map(reprice, day.details)))
    return Day({number: reprice(page) for number, page in day.lists.items()}, [])


def _path(url: str) -> str:
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


def page_number(url: str) -> int:
    found = _PAGE_NUMBER.search(url)
    return int(found[1] or found[2]) if found else 1


def _listing(url: str) -> tuple[str, set[tuple[str, str]]]:
    """What the addresses of one list's pages share."""
    parts = urlsplit(url)
    query = {(key, value) for key, value in parse_qsl(parts.query) if not _PAGE_NUMBER.match(f"&{key}={value}")}
    return _PAGE_NUMBER.sub("", parts.path), {pair for pair in query if pair[0] not in ("limit", "language")}
