"""Deciding on a repair from its page."""

import shlex

import pytest

from datapro.jobs.repair.find import maintain, waiting_attempt
from datapro.jobs.reports.site import Reports
from datapro.jobs.run.run import run_source
from datapro_cli.demo.shop import second_design
from tests.expectations.reports.pages import text, texts
from tests.projects import datapro, managed, published, stored


@pytest.fixture
def project(tmp_path, shop, monkeypatch):
    project = managed(tmp_path, shop)
    shop.design = second_design
    run_source(project, "teas")
    maintain(project, "teas")
    Reports(project).build()
    monkeypatch.chdir(tmp_path)
    return project


@pytest.fixture
def page(project):
    return project.docs_folder / "repairs/teas/1.html"


def offered(page, start):
    return next(shlex.split(line)[1:] for line in texts(page, ".next > :not([hidden]) code") if start in line)


def per_cup(project):
    return next(
        one.rank for one in waiting_attempt(project, "teas").result.candidates["price"] if "$0." in one.values[0]
    )


@pytest.mark.parametrize("command", [["repair", "teas", "--apply"], ["accept", "repair", "teas"]])
def test_a_refused_pick_changes_nothing(project, page, shop, command):
    before, accept = waiting_attempt(project, "teas"), offered(page, "accept")
    refused = datapro(*command, "--pick", f"price={per_cup(project)}")
    assert (refused.exit_code, "still fails" in refused.stderr) == (2, True)
    assert waiting_attempt(project, "teas") == before
    assert datapro(*accept).exit_code == 0
    assert published(project) == [[tea.record for tea in shop.teas]]


def test_the_command_of_an_old_page_is_refused_once_the_choices_have_changed(project, page):
    old = [offered(page, "accept"), offered(page, "--decline")]
    datapro("repair", "teas", "--pick", f"price={per_cup(project)}")
    for command in old:
        assert "has other choices" in datapro(*command).stderr
    assert ([repair.state for repair in stored(project).repairs], published(project)) == (["proposed"], [])

    assert "The held run fails with this repair too." in text(page)
    assert "price0%0 of 48 known items keep their value" in texts(page, ".proof .row")
    assert texts(page, ".rows .was")[0].startswith("was $")
    assert offered(page, "accept")[-1] == "--force"


def test_the_commands_about_a_run_or_a_wrapper_are_refused_for_a_later_one(project):
    accept = offered(project.docs_folder / "sources/teas.html", "accept baseline")
    run_source(project, "teas")
    assert "is not the last run" in datapro(*accept).stderr
    assert "Wrapper 2 of teas is not in use" in datapro("rollback", "wrapper", "teas", "--from", "2").stderr
    assert (stored(project).state.baseline_version, stored(project).state.wrapper_version) == (1, 1)


def test_picks_made_by_keyboard_make_one_command(project, page, browser):
    tab = browser.new_page()
    tab.goto(page.as_uri())
    for field in ("weight", "price"):
        card = tab.locator(".field", has=tab.locator(f"h3:text-is('{field}')"))
        card.locator(".candidate > summary").nth(1).press("Enter")
        card.locator(".pick input").nth(1).press("Space")
    look, accept = tab.locator("#decide code[data-command]:visible").all_inner_texts()
    assert accept == f"datapro {shlex.join(offered(page, 'accept'))} --pick weight=2 --pick price=2"
    assert datapro(*shlex.split(look)[1:]).exit_code == 0
    tab.reload()
    assert tab.locator(".field[open] .chosen .rank").all_inner_texts() == ["2", "2"]
    assert "--pick" not in tab.inner_text("#decide")


def test_the_old_and_the_new_page_have_their_values_outlined(project, page, browser, shop):
    tab = browser.new_page()
    tab.goto(page.as_uri())
    first = shop.teas[0].record
    for frame in tab.frames[1:3]:
        outlined = frame.locator(".value").all_text_contents()
        assert {f"{field}{value}" for field, value in first.items()} <= set(outlined)
    assert [frame.get_attribute("sandbox") for frame in tab.locator("iframe").all()] == ["", ""]
    assert {link.get_attribute("href") for link in tab.locator("blockquote a").all()} <= set(shop.page_urls)
