"""A source that follows its URLs to their next pages."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from datapro import DataProError
from datapro.jobs.batches import frame
from datapro.jobs.gather import gather_pages
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.run.run import run_source
from tests.projects import configure, published, teas

TEAS = teas(count=25)
JSON = {"Content-Type": "application/json"}


def asked(request, name, default=0):
    return int(dict(parse_qsl(urlsplit(request.path).query)).get(name, default))


def api(envelope, parameter="at", position=lambda value: value):
    """`envelope` gets where the next page starts, or None on the last."""

    def reply(request):
        at = position(asked(request, parameter))
        around = envelope(at + 10 if at + 10 < len(TEAS) else None)
        headers = JSON | around.pop("headers", {})
        return 200, json.dumps({"columns": list("abcdefghijkl"), "teas": TEAS[at : at + 10], **around}), headers

    return reply


def listing(pager):
    def reply(request):
        number = asked(request, "page", 1)
        rows = (
            "<li><b>{name}</b> <i>{price}</i> <u>{code}</u></li>".format(**tea) for tea in TEAS[number * 10 - 10 :][:10]
        )
        return f"<h1>Teas</h1><ul>{''.join(rows)}</ul>{pager.format(number + 1) * (number < 3)}"

    return reply


def source(folder, site, pagination, *paths, **settings):
    pages = [site.url + path for path in paths or ["/teas"]]
    return configure(folder, {"teas": {"pages": pages, "pagination": pagination, "fetch": {"retries": 0}, **settings}})


@pytest.mark.parametrize(
    ("pagination", "reply"),
    [
        (True, api(lambda at: {"links": {"next": at and f"?at={at}"}})),
        (True, api(lambda at: {"headers": {"Link": f'</teas?at={at}>; rel="next"'} if at else {}})),
        ({"link": "more[0]"}, api(lambda at: {"more": [at and f"teas?at={at}"]})),
        ({"cursor": "meta.on", "parameter": "at"}, api(lambda at: {"meta": {"on": at}})),
        ({"cursor": "last", "parameter": "at"}, api(lambda at: {"last": at or 7, "has_more": bool(at)})),
        ({"offset": "at"}, api(lambda _: {})),
        ({"number": "page"}, api(lambda _: {}, "page", lambda number: max(0, number - 1) * 10)),
    ],
    ids=["link", "header", "named link", "cursor", "has more", "offset", "number"],
)
def test_json_is_read_to_its_end(tmp_path, site, pagination, reply):
    site.pages["/teas"] = reply
    loaded = gather_pages(source(tmp_path, site, pagination), "teas")
    assert ([page.data["teas"] for page in loaded.pages], loaded.notes) == ([TEAS[:10], TEAS[10:20], TEAS[20:]], [])


def test_a_cursor_is_sent_as_text_and_with_the_secret_of_the_first_url(tmp_path, site, monkeypatch):
    monkeypatch.setenv("API_KEY", "k3y-0f-the-shop")
    site.pages["/teas"] = lambda request: json.dumps(
        {"teas": [[request.path]], "on": "page_token" not in request.path and "a&b=#c"}
    )
    project = source(tmp_path, site, {"cursor": "on", "parameter": "page_token"}, "/teas?api_key=${API_KEY}")
    assert "k3y" not in "".join(page.url + page.text for page in gather_pages(project, "teas").pages)
    assert site.requests[-1].path == "/teas?api_key=k3y-0f-the-shop&page_token=a%26b%3D%23c"


def test_induction_and_runs_get_every_page_also_after_the_pager_is_redesigned(tmp_path, site):
    site.pages["/teas"] = listing('<p class="on"><a href="?page={}">On</a></p><a href="/news?page=7">Next</a>')
    project = source(tmp_path, site, "p.on", publish={"file": "out/{run}.csv"})
    rows = [{name: tea[name] for name in ("name", "price", "code")} for tea in TEAS]
    assert len(induce_from_examples(project, "teas", frame(rows[:3])).batch.records) == len(TEAS)
    site.pages["/teas"] = listing('<nav><a href="?page={}"><svg></svg></a></nav>')
    assert "has nothing at 'p.on'" in run_source(project, "teas").run.notes[0]
    assert published(project) == [rows]


def test_a_page_in_two_lists_is_read_once_and_a_limit_is_kept(tmp_path, site):
    site.pages["/teas"] = listing('<a href="?page={}">Next</a>')
    project = source(tmp_path, site, True, "/teas?page=2", "/teas", "/teas?page=3")
    assert len(gather_pages(project, "teas").pages) == 3
    assert len(gather_pages(project, "teas", limit=1).pages) == 1
    assert sum(request.path.startswith("/teas") for request in site.requests) == 4


def endless(request):
    return json.dumps({"teas": [[request.path]], "next": f"?at={asked(request, 'at') + 1}"})


@pytest.mark.parametrize(
    ("pagination", "reply", "pages", "said"),
    [
        ({"max_pages": 4}, endless, 4, "goes on after 4 pages. For more, raise pagination.max_pages"),
        ({"cursor": "on", "parameter": "at"}, api(lambda at: {"on": at or 10}), 3, "leads back to a page already read"),
        (True, api(lambda at: {"next": f"/teas?at={at or 0}"}), 3, "gave the same page again"),
        ({"offset": "skip"}, api(lambda _: {}), 1, "gave the same page again at page 2"),
        (True, api(lambda at: {"meta": {"next_cursor": at}}), 1, "cursor: meta.next_cursor"),
        (True, listing('<a href="/gone?page={}">Next</a>'), 1, "which does not exist"),
    ],
    ids=["endless", "cursor loop", "link cycle", "no effect", "cursor not set", "dead link"],
)
def test_a_list_that_is_left_before_its_end_is_told(tmp_path, site, pagination, reply, pages, said):
    site.pages["/teas"] = reply
    loaded = gather_pages(source(tmp_path, site, pagination), "teas")
    assert len(loaded.pages) == pages
    assert said in loaded.notes[0]


@pytest.mark.parametrize(
    ("pagination", "reply", "said"),
    [
        (True, listing('<a href="/down?page={}">Next</a>'), "rows would be missing.*500"),
        (True, api(lambda _: {"next": "http://other.invalid/teas"}), "fetch.trusted_hosts"),
        ({"offset": "at"}, listing(""), "is not JSON"),
        ({"offset": "at"}, '{"count": 3}', "pagination.items"),
        ({"cursor": "on"}, "", "line .*give both cursor"),
        ({"link": "a b"}, "", "not a JMESPath"),
        ("//a[", "", "not a CSS selector"),
        ({"ofset": "at"}, "", "Did you mean offset"),
    ],
)
def test_a_list_that_cannot_be_followed_stops_the_run(tmp_path, site, pagination, reply, said):
    site.pages |= {"/teas": reply, "/down": (500, "Down")}
    with pytest.raises(DataProError, match=said):
        gather_pages(source(tmp_path, site, pagination, max_failed_pages=0.9), "teas")
