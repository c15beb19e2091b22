"""Pages that must be diagnosed, and never repaired."""

import pytest

import datapro
from datapro import Page
from datapro.maintenance.repair import holds_rows
from datapro.pages.diagnosis import diagnose_page
from tests.maintenance.shops import (
    NEW,
    OLD,
    detail_examples,
    details,
    extracted,
    list_examples,
    listing,
    only,
    page,
    repaired,
    statuses,
)

ROW = '<li class="good"><h3>{name}</h3><span class="price">{price}</span> <span class="ref">{ref}</span></li>'
CARD = '<li class="card"><b>{name}</b> <i class="cost">{price}</i> <small>Ref: {ref}</small></li>'
FIELDS = ("name", "price", "ref")
EXAMPLES = list_examples(ROW, *FIELDS)
STORY = "<p>The council met on Tuesday and agreed to mend the bridge before the winter, at a cost still unknown.</p>"


@pytest.mark.parametrize(
    ("new", "kind"),
    [
        (Page("<h1>Checking your browser</h1>", status=200), "blocked"),
        (Page("<title>Just a moment...</title><p>Ray 4417</p>"), "blocked"),
        (Page('<div class="g-recaptcha"></div>'), "blocked"),
        (Page('<h1>Sign in</h1><form><input type="password"></form>'), "blocked"),
        (Page("<h2>We value your privacy</h2><button>Accept all</button>"), "blocked"),
        (Page('{"message": "Rate limit exceeded"}'), "blocked"),
        (Page(listing(CARD, NEW).text, status=403), "blocked"),
        (page("<h1>Down</h1>", status=503), "fetch failed"),
        (page("<h1>Page not found</h1>"), "fetch failed"),
        (Page('{"error": "no such list"}'), "fetch failed"),
        (Page('<div id="app"></div><script src="/app.js"></script>'), "needs JavaScript"),
        (Page("<noscript>Please enable JavaScript</noscript>"), "needs JavaScript"),
        (Page(""), "empty"),
        (page("<h1>Goods</h1><p>No results found.</p>"), "empty"),
        (Page('{"items": []}'), "empty"),
        (page(f"<h1>Bridge To Be Mended</h1>{STORY * 4}"), "other kind of page"),
    ],
)
@pytest.mark.parametrize("knowing", ["pages and wrapper", "records"])
def test_nothing_is_repaired_from_a_page_without_the_data(new, kind, knowing):
    result = repaired(EXAMPLES, [new], knowing)
    assert result.diagnosis == kind
    assert result.diagnosis.reason
    assert result.wrapper.fields == ()


def test_an_article_about_robot_checks_is_not_one():
    assert diagnose_page(page(f"<h1>The web today</h1><p>Sites ask: are you a robot?</p>{STORY * 20}")) is None


@pytest.mark.parametrize(
    "body",
    [
        f"<h1>Not Found</h1>{STORY * 20}",
        "<h1>Oolong</h1><p>$5</p><noscript>Please enable JavaScript for comments</noscript>",
        "<div>We use cookies. <button>Accept all</button></div><h1>Oolong</h1><p>$5</p>",
    ],
    ids=["title", "noscript", "banner"],
)
def test_a_page_with_content_is_not_taken_for_a_failure(body):
    assert diagnose_page(Page(body)) is None


@pytest.mark.parametrize("fields", [None, FIELDS])
def test_a_field_that_the_scraper_adds_is_not_a_change_of_layout(fields):
    stamped = [row | {"scraped_at": "2024-03-05T10:00:00"} for row in only(OLD, *FIELDS)]
    shown = listing(ROW.replace("</li>", "<time>2024-03-06T09:00:00</time></li>"), NEW)
    result = repaired([(listing(ROW, OLD), stamped)], [shown], "pages", fields=fields)
    assert (result.diagnosis, result.proposal.fields) == ("scraper changed", FIELDS)


def test_a_few_blocked_pages_are_left_out():
    pages = [listing(CARD, NEW[:5]), Page("<h1>Checking your browser</h1>"), listing(CARD, NEW[5:])]
    result = repaired(EXAMPLES, pages)
    assert (result.diagnosis, result.complete) == ("layout changed", True)


@pytest.mark.parametrize(("knowing", "kind"), [("pages and wrapper", "unchanged"), ("pages", "scraper changed")])
def test_rules_that_still_work_are_kept(knowing, kind):
    result = repaired(EXAMPLES, [listing(ROW, NEW)], knowing)
    assert result.diagnosis == kind
    assert statuses(result) == dict.fromkeys(FIELDS, "kept")


def test_a_new_notation_in_the_old_place_is_a_changed_format():
    goods = [one | {"price": one["price"][1:] + " USD"} for one in NEW * 2]
    result = repaired(EXAMPLES, [listing(ROW, goods)])
    assert result.diagnosis == "format changed"
    assert "price" in result.diagnosis.reason


def test_a_quiet_day_is_told_from_rows_that_the_scraper_missed():
    profile = datapro.learn(only(OLD, *FIELDS))
    assert holds_rows(profile, [listing(CARD, NEW)])
    assert not holds_rows(profile, [page("<h1>Goods</h1><p>Nothing new today.</p>")])


def test_a_heading_alone_does_not_make_a_page_the_right_kind():
    examples = detail_examples('<h1>{name}</h1><span class="price">{price}</span>', "name", "price", goods=OLD[:1])
    assert repaired(examples, [page(f"<h1>Bridge Works Begin</h1>{STORY * 4}")], "pages").wrapper.fields == ()


def test_pages_of_one_item_each_are_not_read_as_a_list_of_their_parts():
    design = "<h1>{name}</h1><ul><li>Price: {price}</li><li>Ref: {ref}</li></ul><ul><li>Post: $4.00</li></ul>"
    result = repaired(EXAMPLES, details(design, NEW), "records")
    assert result.new_rows is None
    assert extracted(result.proposal, details(design, NEW)) == only(NEW, *FIELDS)
