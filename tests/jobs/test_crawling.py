"""A managed source that finds its pages by crawling, before and after the site changes its addresses."""

import pytest

from datapro import DataProError
from datapro.jobs.batches import frame
from datapro.jobs.crawl.learn import learn_model, load_model, wanted_prototypes
from datapro.jobs.gather import gather_pages
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.run.run import run_source
from datapro.wrappers.wrapper import Wrapper
from tests.projects import configure, datapro, published
from tests.urls.shop import TeaPages, document, first_design, record, second_design

MOVED = "/shop/leaf-{}.html"


@pytest.fixture
def teas(site):
    return TeaPages(site)


def source(folder, teas, *, policy="apply", crawl=None, **settings):
    settings |= {"fetch": {"retries": 0}, "publish": {"file": "out/{run}.csv"}, "repair": {"policy": policy}}
    project = configure(folder, {"teas": {"crawl": teas.crawl | (crawl or {}), **settings}})
    induce_from_examples(project, "teas", frame([record(number) for number in teas.numbers[:3]]))
    teas.asked()
    return project


def assert_runs(project, teas):
    outcome = run_source(project, "teas")
    assert (outcome.fault, outcome.run.status) == (None, "pass")
    assert published(project)[-1] == [record(number) for number in teas.numbers]
    return " ".join(outcome.run.notes)


def assert_stops(project):
    outcome = run_source(project, "teas")
    assert outcome.run.status == "error"
    assert published(project) == []
    return outcome.fault


def wanted(project):
    return [prototype.partition("/")[2] for prototype in wanted_prototypes(project, "teas")]


def test_links_of_other_classes_are_never_requested(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.numbers = range(110, 140)  # the example itself is sold out
    assert assert_runs(project, teas) == ""
    assert sorted(teas.asked()) == [f"/tea/{number}" for number in teas.numbers]


def test_a_page_with_several_links_is_fetched_once(tmp_path, teas):
    teas.addresses = ("/tea/{}?ref=picture", "/tea/{}", "/tea/{}?add-to-cart=1", "/tea/{}?action=delete")
    assert_runs(source(tmp_path, teas), teas)
    assert sorted(teas.asked()) == [f"/tea/{number}" for number in teas.numbers]


def test_the_page_budget_is_kept_and_told(tmp_path, teas):
    outcome = run_source(source(tmp_path, teas, crawl={"max_pages": 10}), "teas")
    assert len(teas.asked()) == 10
    assert "24 pages are wanted, and crawl.max_pages allows 10." in outcome.run.notes


@pytest.mark.parametrize(
    "dead", [(404, "Not found"), (302, "", {"Location": "/"})], ids=["not found", "sent to the home page"]
)
def test_moved_pages_are_found_by_their_data(tmp_path, teas, dead):
    project = source(tmp_path, teas, crawl={"names": {"tea": teas.crawl["like"]}})
    teas.addresses, teas.otherwise, teas.numbers = (MOVED,), lambda _: dead, range(200, 224)
    assert "Its pages hold the data" in assert_runs(project, teas)
    assert not [path for path in teas.asked() if path.startswith(("/cart", "/logout"))]
    assert wanted(project) == ["shop/{text}.html"]
    assert load_model(project, "teas").name_of(teas.site.url + MOVED.format(7)) == "tea"
    assert_runs(project, teas)
    assert sorted(teas.asked()) == [MOVED.format(number) for number in teas.numbers]


def test_a_redirect_of_the_example_is_believed(tmp_path, teas):
    project = source(tmp_path, teas, policy="propose")
    teas.addresses = ("/leaves/{}",)
    teas.otherwise = lambda request: (301, "", {"Location": request.path.replace("/tea/", "/leaves/")})
    assert "The site says so itself" in assert_runs(project, teas)
    assert not [path for path in teas.asked() if path.startswith("/reviews")]


def test_pages_are_found_when_the_old_links_stay_but_are_dead(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.addresses = ("/tea/{}", MOVED)
    teas.site.pages.update({f"/tea/{number}": (404, "Not found") for number in teas.numbers})
    assert_runs(project, teas)


@pytest.mark.parametrize("command", ["accept repair teas", "urls learn teas --apply"])
def test_a_move_waits_for_the_user_unless_repairs_are_applied(tmp_path, teas, command):
    project = source(tmp_path, teas, policy="propose")
    teas.addresses = (MOVED,)
    assert "datapro accept repair teas" in assert_stops(project)
    with pytest.raises(DataProError, match="hold the data"):
        learn_model(project, "teas")
    assert wanted(project) == ["tea/{number}"]
    assert datapro(*command.split(), "--project", tmp_path).exit_code == 0
    assert_runs(project, teas)


def test_after_a_move_and_a_redesign_the_class_is_found_and_the_run_is_held(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.addresses, teas.design = (MOVED,), second_design
    assert run_source(project, "teas").run.status == "fail"
    assert wanted(project) == ["shop/{text}.html"]
    assert published(project) == []


def test_no_class_is_taken_when_none_holds_the_data(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.addresses, teas.design = (MOVED,), lambda tea: f"<h1>Brewing</h1><p>Steep {tea.grams} seconds, then pour.</p>"
    assert "Give one of the wanted pages as crawl.like" in (fault := assert_stops(project))
    assert "/cart/add" not in fault
    assert wanted(project) == ["tea/{number}"]


def test_no_class_is_taken_when_two_hold_the_data(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.addresses = ("/retail/{}", "/wholesale/{}")
    assert "Several classes hold the data" in assert_stops(project)


def test_a_site_that_fails_is_not_taken_for_one_that_moved(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.site.pages.update({f"/tea/{number}": (500, "Down") for number in teas.numbers})
    assert "500" in assert_stops(project)
    assert all(path.startswith("/tea/") for path in teas.asked())


@pytest.mark.parametrize("reply", [(500, "Down"), (404, "Not found")])
def test_a_hub_that_is_lost_stops_the_run(tmp_path, teas, reply):
    lists = [f"{teas.site.url}/list/{page}" for page in (1, 2, 3)]
    project = source(tmp_path, teas, crawl={"start": lists, "pagination": False})
    teas.site.pages["/list/2"] = reply
    assert "Pages would be missing" in assert_stops(project)


def test_a_range_that_shrinks_is_no_move(tmp_path, teas):
    project = source(tmp_path, teas)
    teas.numbers = range(100, 108)
    assert run_source(project, "teas").fault is None
    assert not [path for path in teas.asked() if not path.startswith("/tea/")]
    assert wanted(project) == ["tea/{number}"]


def test_a_day_without_new_items_is_no_move(tmp_path, teas):
    project = source(tmp_path, teas, mode="incremental")
    teas.addresses, teas.unlinked = (), teas.addresses
    assert run_source(project, "teas").fault is None
    teas.addresses = ("/tea/{}",)
    assert_runs(project, teas)


def move_some(teas, opening="<b><a"):
    """Their links are in a box of their own, unless `opening` leaves them as they were."""
    listing = teas.listing
    teas.listing = lambda page: listing(page).replace('<a href="/tea/11', f'{opening} href="/shop/leaf-11')
    teas.unlinked = ("/shop/leaf-{}",)


def test_a_link_that_stands_as_the_wanted_ones_do_is_wanted(tmp_path, teas):
    move_some(teas, "<a")
    project = source(tmp_path, teas, policy="propose")
    assert assert_runs(project, teas) == ""
    assert len(teas.asked()) == len(teas.numbers)


def test_such_links_are_left_out_with_a_warning_if_they_lead_to_another_kind_of_page(tmp_path, teas):
    listing, others = teas.listing, "".join(f'<li><a href="/growers/visit/{n}">A visit</a></li>' for n in range(5))
    teas.listing = lambda page: listing(page).replace("</ul>", f"{others}</ul>")
    assert "Left out 5 links" in assert_runs(source(tmp_path, teas), teas)
    assert len(teas.asked()) == len(teas.numbers)
    learned = learn_model(configure(tmp_path, {"teas": {"crawl": teas.crawl}}), "teas")
    assert (len(learned.wanted), learned.notes[0][:16]) == (len(teas.numbers), "Left out 5 links")
    assert assert_runs(source(tmp_path, teas, crawl={"unlike": f"{teas.site.url}/growers/visit/1"}), teas) == ""


@pytest.mark.parametrize("design", [first_design, second_design])
def test_moved_pages_are_found_by_their_own_fields_when_most_are_behind_a_link(tmp_path, teas, design):
    def linked(design):
        return lambda tea: f'{design(tea)}<a class="more" href="/facts/{tea.record["code"]}">Facts</a>'

    facts = ("grade", "harvest", "garden", "cup")
    for n in teas.numbers:
        page = document("".join(f'<p class="{fact}">The {fact} of {n}</p>' for fact in facts))
        teas.site.pages[f"/facts/{record(n)['code']}"] = page
    teas.design = linked(first_design)
    project = configure(tmp_path, {"teas": {"crawl": teas.crawl, "repair": {"policy": "apply"}}})
    own = {name: f".{name}" for name in record(100)} | {"more": {"css": ".more", "attr": "href", "convert": "url"}}
    rules = {"fields": own, "follow": {"link": "more", "fields": {fact: f".{fact}" for fact in facts}}}
    Wrapper(rules).save(tmp_path / "rules.json")
    for command in (("import", "wrapper", "teas", tmp_path / "rules.json"), ("learn", "teas")):
        assert datapro(*command, "--project", tmp_path).exit_code == 0
    teas.addresses, teas.design = (MOVED,), linked(design)
    assert len(gather_pages(project, "teas").pages) == len(teas.numbers)
    assert wanted(project) == ["shop/{text}.html"]


def move_lists(teas, dead):
    teas.lists, teas.otherwise = "/range/", lambda _: dead
    menu = '<a href="/growers/all">Growers</a> <a href="/cart/add/1">Our teas</a> <a href="/range/1">Shop</a>'
    teas.site.pages["/"] = document(f"<h1>Welcome to our shop</h1>{menu}")


@pytest.mark.parametrize("dead", [(404, "Not found"), (302, "", {"Location": "/"})], ids=["not found", "sent home"])
def test_a_hub_that_moves_is_sought_once(tmp_path, teas, dead):
    project = source(tmp_path, teas)
    move_lists(teas, dead)
    teas.numbers = range(200, 224)
    assert f"is now at {teas.site.url}/range/1" in assert_runs(project, teas)
    assert not [path for path in teas.asked() if path.startswith(("/cart", "/logout"))]
    assert assert_runs(project, teas) == ""
    assert len(teas.asked()) == len(teas.numbers)


def test_hubs_and_pages_that_move_together_wait_as_one_repair(tmp_path, teas):
    project = source(tmp_path, teas, policy="propose")
    move_lists(teas, (404, "Not found"))
    teas.addresses, listing = (MOVED,), teas.listing
    teas.listing = lambda page: listing(page).replace("Our teas", "The range")
    assert "/range/1" in assert_stops(project)
    assert "declined" in datapro("repair", "teas", "--decline", "--project", tmp_path).output
    assert_stops(project)
    assert "shop/{text}.html" in datapro("accept", "repair", "teas", "--project", tmp_path).output
    assert_runs(project, teas)


@pytest.mark.parametrize("odd", ["/tea/11", "/shop/leaf-11"], ids=["one class", "with another in its rows"])
def test_runs_repeat_the_searches_that_found_pages_and_try_few_others(tmp_path, teas, odd):
    teas.unlinked = ("/shop/leaf-{}",)

    def results(request):
        word = request.path.partition("=")[2]
        found = (n for n in teas.numbers if word in record(n)["name"].lower())
        rows = "".join(f'<p><a href="/tea/{n}">{record(n)["name"]}</a></p>' for n in found)
        return document(rows.replace("/tea/11", odd) + "<p>Searched.</p>")

    def searches():
        return sum(path.startswith("/search") for path in teas.asked())

    names = "".join(f"<p>{record(number)['name']}</p>" for number in teas.numbers)
    teas.site.pages |= {"/": document(f'{names}<form action="/search"><input name="q"></form>'), "/search": results}
    project = configure(tmp_path, {"teas": {"crawl": {"search": {"page": teas.site.url}, "like": teas.crawl["like"]}}})
    assert len(learn_model(project, "teas").wanted) == len(teas.numbers)
    learning, tried = searches(), []
    for _ in range(2):
        assert len(gather_pages(project, "teas").pages) == len(teas.numbers)
        tried.append({request.path for request in teas.site.requests})
        assert searches() <= learning - 7
    assert len(tried[1] - tried[0]) == 1


def test_when_some_pages_move_both_classes_are_fetched(tmp_path, teas):
    project = source(tmp_path, teas)
    move_some(teas)
    assert "Some of the pages are now at" in assert_runs(project, teas)
    assert assert_runs(project, teas) == ""


def test_when_some_pages_move_each_run_says_so_until_the_user_decides(tmp_path, teas):
    project = source(tmp_path, teas, policy="propose")
    move_some(teas)
    for _ in range(2):
        assert "Pages of a new class hold the data too" in " ".join(run_source(project, "teas").run.notes)
    accept = ("accept", "repair", "teas", "--id", "move", "--project", tmp_path)
    assert datapro(*accept).exit_code == 0
    assert "No move waits" in datapro(*accept).stderr
    assert_runs(project, teas)


def test_a_new_class_without_the_data_is_sampled_once(tmp_path, teas):
    project = source(tmp_path, teas)
    listing = teas.listing
    teas.listing = lambda page: listing(page).replace('"/growers/', '"/growers/farm/')
    for numbers, sampled in ((range(100, 124), 0), (range(100, 122), 3), (range(100, 120), 0)):
        teas.numbers = numbers
        assert assert_runs(project, teas) == ""
        assert sum(path.startswith("/growers") for path in teas.asked()) == sampled


def test_an_example_that_no_hub_has_the_like_of_is_explained(tmp_path, teas):
    teas.unlinked = ("/print/{}",)
    with pytest.raises(DataProError, match=r"lead to no page like .*/print/100.*largest classes"):
        source(tmp_path, teas, crawl={"like": f"{teas.site.url}/print/100"})
