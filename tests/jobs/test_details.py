"""A source whose rows join a list with its detail pages."""

import json

import pytest

from datapro import DataProError
from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.repair.find import maintain, waiting_attempt
from datapro.jobs.reports.site import Reports
from datapro.jobs.run.run import run_source
from datapro.store import contents
from tests.expectations.reports.pages import text, texts
from tests.jobs.linked_shop import LinkedShop
from tests.loopback import serve_site
from tests.projects import configure, datapro, stored


@pytest.fixture
def shop():
    with serve_site() as site:
        yield LinkedShop(site).show()


def linked(folder, shop, examples=None, **settings):
    source = {"pages": shop.lists, "fetch": {"retries": 0, "delay": 0}, "publish": {"file": "teas.jsonl"}, **settings}
    project = configure(folder, {"teas": source})
    return project, induce_from_examples(project, "teas", frame(examples or shop.truth[:2] + shop.truth[13:14]))


def published(project):
    rows = map(json.loads, (project.root / "teas.jsonl").read_text().splitlines())
    return [{name: row[name] for name in ("name", "price", "code", "origin", "reviews")} for row in rows]


def statuses(result):
    return {name: field.status for name, field in result.fields.items() if field.status != "kept"}


def test_three_examples_teach_the_link_the_details_and_the_nested_rows(tmp_path, shop):
    project, induced = linked(tmp_path, shop)
    assert (induced.wrapper.link, induced.wrapper.detail_fields) == ("url", ("code", "origin", "reviews"))
    assert induced.notes == []
    needed = sorted(["/teas/0", "/teas/1", *(f"/tea/{n}" for n in shop.numbers)])
    assert sorted(shop.asked) == needed

    shop.show()
    assert run_source(project, "teas").verdict.summary == "Passed: 24 rows checked."
    assert published(project) == shop.truth
    assert sorted(shop.asked) == needed


def test_a_field_that_the_list_cuts_is_taken_from_the_page_though_no_example_was_cut(tmp_path, shop):
    shop.longest_name = 19
    short = [row for row in shop.show().truth if len(row["name"]) <= shop.longest_name]
    project, induced = linked(tmp_path, shop, short[:3])
    assert "name" in induced.wrapper.detail_fields
    run_source(project, "teas")
    assert published(project) == shop.truth


def test_a_value_that_is_on_neither_page_is_named(tmp_path, shop):
    with pytest.raises(DataProError, match=r"'colour' .* on none of their pages"):
        linked(tmp_path, shop, [row | {"colour": "Vermilion"} for row in shop.truth[:3]])
    assert not any("basket" in path for path in shop.asked)


def test_a_page_that_fails_costs_one_suspect_row_and_many_give_the_run_up(tmp_path, shop):
    project, _ = linked(tmp_path, shop, suspect_rows="hold")
    shop.site.pages |= {"/tea/3": (500, "Down"), "/tea/7": (404, "Gone"), "/tea/9": (302, "", {"Location": "/teas/0"})}
    verdict = run_source(project, "teas").verdict
    assert verdict.summary == "Passed: 24 rows checked, with 3 suspect rows."
    assert [(row, reason.split(" to ")[0]) for row, _, reason in verdict.suspects] == [
        (3, "its page did not arrive"),
        (7, "its page does not exist"),
        (9, "its link redirects"),
    ]
    assert published(project) == shop.truth  # the last good rows stand in

    shop.site.pages |= {f"/tea/{n}": (503, "Down") for n in range(0, 24, 3)}
    outcome = run_source(project, "teas")
    assert outcome.run.status == "error"
    assert outcome.fault.startswith("8 of 24 detail pages did not arrive.")


def test_a_list_in_a_new_design_is_no_quiet_day_though_half_of_the_fields_are_behind_the_link(tmp_path, shop):
    project, _ = linked(tmp_path, shop, mode="incremental", publish={"file": "{run}.jsonl"})
    shop.show(cards="new")
    assert "rows_unread" in [finding.code for finding in run_source(project, "teas").verdict.findings]


def test_a_redesign_of_every_level_is_repaired_and_no_page_is_fetched_twice(tmp_path, shop):
    project, _ = linked(tmp_path, shop, repair={"policy": "apply"})
    shop.show(range(4, 28), cards="new", pages="new", reviews="new")
    assert run_source(project, "teas").run.status == "fail"
    done = maintain(project, "teas")
    assert done.applied, done.attempt.result
    assert set(statuses(done.attempt.result)) == {"name", "price", "url", "code", "origin"} | {
        "reviews.author",
        "reviews.text",
    }
    assert published(project) == shop.truth
    assert len(shop.asked) == len(set(shop.asked)) == 26

    assert run_source(project, "teas").run.notes == ["This run confirms the repair that made wrapper 2."]


def test_a_broken_link_is_repaired_as_such_and_few_wrong_links_are_asked_for(tmp_path, shop):
    project, _ = linked(tmp_path, shop, repair={"policy": "apply"})
    shop.show(cards="new link")
    assert "url" in run_source(project, "teas").verdict.failed_fields
    assert len([path for path in shop.asked if "zoom" in path]) == 10
    assert statuses(maintain(project, "teas").attempt.result) == {"url": "repaired"}
    assert published(project) == shop.truth


def test_a_field_that_the_list_drops_is_found_on_the_detail_page(tmp_path, shop):
    project, _ = linked(tmp_path, shop, repair={"policy": "apply"})
    shop.show(cards="slim")
    run_source(project, "teas")
    assert maintain(project, "teas").attempt.result.wrapper.describe("price").endswith("on the page behind url")
    assert published(project) == shop.truth


def test_a_rule_for_a_nested_field_is_proved_and_the_repair_is_stored_whole(tmp_path, shop, monkeypatch):
    project, _ = linked(tmp_path, shop)
    shop.show(reviews="new")
    assert run_source(project, "teas").verdict.failed_fields == ["reviews"]
    monkeypatch.chdir(tmp_path)
    assert "Rows of reviews: section.opinion" in datapro("repair", "teas").output

    assert "fails the proof" in datapro("repair", "teas", "--rule", "reviews.author=q").output
    assert "Did you mean 'reviews.author'?" in datapro("repair", "teas", "--rule", "reviews.autor=cite").output
    assert datapro("repair", "teas", "--rule", "reviews.author=footer > cite", "--pick", "url=1").exit_code == 0
    assert "author (footer > cite)" in waiting_attempt(project, "teas").result.proposal.describe("reviews")
    assert datapro("accept", "repair", "teas").exit_code == 0
    assert published(project) == shop.truth


@pytest.mark.parametrize(("gone", "said"), [(0, "the held run has 24 rows"), (1, "this repair gives 23 rows")])
def test_the_page_of_a_repair_that_waits_shows_both_levels_and_fetches_nothing(tmp_path, shop, gone, said):
    project, _ = linked(tmp_path, shop)
    shop.show(cards="new", pages="new").site.pages |= {"/tea/7": (404, "Gone")} if gone else {}
    run_source(project, "teas")
    repair = maintain(project, "teas").attempt.repair
    asked = list(shop.asked)
    page = Reports(project).write_repair("teas", repair.id)
    assert (said in text(page), len(texts(page, "iframe")), shop.asked) == (True, 4, asked)


def test_a_good_run_keeps_a_few_detail_pages_apart_from_its_lists(tmp_path, shop):
    project, _ = linked(tmp_path, shop)
    with project.store.reading() as db:
        run = stored(project).runs[0].id
        assert [page.url for page in contents.pages(db, run)] == shop.lists
        assert [link == page.url for link, page in contents.details(db, run).items()] == [True] * 10


def test_a_rule_that_has_slipped_to_a_button_is_not_followed(tmp_path, shop):
    project, _ = linked(tmp_path, shop)
    for path in ("/teas/0", "/teas/1"):
        shop.site.pages[path] = shop.site.pages[path].replace('href="/tea/', 'href="/delete/')
    verdict = run_source(project, "teas").verdict
    assert "looks as if it did something" in verdict.suspects[0][2]
    assert verdict.status == "fail"
    assert not any("delete" in path for path in shop.asked)


def test_a_link_stays_text_and_one_to_another_host_is_not_followed(tmp_path, shop):
    rules = {"rows": "li", "fields": {"url": {"css": "a::attr(href)", "convert": "url"}}}
    wrapper = rules | {"follow": {"link": "url", "fields": {"name": "h1"}}}
    project = configure(tmp_path, {"teas": {"pages": shop.lists[:1], "wrapper": wrapper}})
    with serve_site({"*": "<h1>Buy now</h1>"}) as stranger:
        links = [*(f"/vote/{n}" for n in range(10)), f"{stranger.url}/offer", "${HOME}"]
        shop.site.pages = {"/teas/0": "".join(f'<li><a href="{link}">Tea</a></li>' for link in links)}
        shop.site.pages |= {f"/vote/{n}": f"<h1>Motion {n}</h1>" for n in range(10)}
        assert "for want of a detail page: 2 rows" in datapro("learn", "teas", "--project", project.root).output
        assert stranger.requests == []
    assert "/teas/$%7BHOME%7D" in shop.asked
