"""Pages that give no rows, and the pages that are kept to repair from."""

import time

import pytest

from datapro import DataProError
from datapro.jobs.batches import Batch, frame
from datapro.jobs.explain import RunUnknown, kept_rows
from datapro.jobs.gather import gather_pages
from datapro.jobs.learn import learn_source
from datapro.jobs.run.run import check_batch, run_source
from datapro.store import runs
from datapro_cli.demo.shop import Shop, first_design
from tests.projects import Clock, configure, managed, published

NOTICE = "<title>Members</title><div class=club><h2>Join our club</h2><p>Members see more.</p><button>Go on</button>"


def on_last_page(shop, draw):
    shop.design = lambda teas: (draw if teas[-1] == shop.teas[-1] else first_design)(teas)


@pytest.mark.parametrize("fault", ["another page", "another design"])
def test_one_page_in_four_that_is_lost_holds_the_run(tmp_path, shop, fault):
    project, reply = managed(tmp_path, shop), shop.reply
    if fault == "another page":
        shop.reply = lambda path: (200, NOTICE) if path.endswith("4") else reply(path)
    else:
        on_last_page(shop, lambda teas: first_design(teas).replace('<li class="tea"', "<div").replace("</li", "</div"))
    (finding,) = [one for one in run_source(project, "teas").verdict.findings if one.severity == "critical"]
    assert (finding.code, finding.examples) == ("rows_unread", (shop.page_urls[-1],))
    assert published(project) == []


def test_a_last_page_that_has_run_empty_is_told_once_and_passes(tmp_path, shop):
    project = managed(tmp_path, shop)
    on_last_page(shop, lambda teas: "<p>Nothing more.</p>")
    verdicts = [run_source(project, "teas").verdict for _ in range(2)]
    assert [verdict.status for verdict in verdicts] == ["pass", "pass"]
    assert ["rows_unread" in {one.code for one in verdict.findings} for verdict in verdicts] == [True, False]


def test_a_check_renews_the_examples_from_saved_pages_that_have_changed(tmp_path, monkeypatch):
    monkeypatch.setattr("datapro.jobs.run.record.SMALL_FILE_ROWS", 10)
    shop, clock = Shop(), Clock()
    project = configure(tmp_path, {"teas": {"pages": "pages"}}, now=clock)
    (tmp_path / "pages").mkdir()

    def scrape(first, *, saves):
        shop.first = first
        clock.advance(days=1)
        for number, url in enumerate(shop.page_urls if saves else ()):
            (tmp_path / "pages" / f"{number}.html").write_text(shop.reply(url)[1])
        return Batch(frame([tea.record for tea in shop.teas]), origin="today.csv")

    learn_source(project, "teas", [scrape(0, saves=True)])
    renewed = check_batch(project, "teas", scrape(100, saves=True)).run
    assert check_batch(project, "teas", scrape(5000, saves=False)).run.status == "pass"
    with project.store.reading() as db:
        assert runs.latest_examples(db, "teas").id == renewed.id
    with pytest.raises(RunUnknown, match=rf"today\.csv.*--run {renewed.id}"):
        kept_rows(project, "teas")


def test_a_folder_of_pages_may_be_named_by_a_variable(tmp_path, monkeypatch):
    (tmp_path / "teas.html").write_text(Shop().reply("/teas/1")[1])
    monkeypatch.setenv("SAVED", str(tmp_path))
    assert len(gather_pages(configure(tmp_path / "project", {"teas": {"pages": "${SAVED}"}}), "teas").pages) == 1


def test_the_timeout_ends_a_crawl_of_hubs(tmp_path, site):
    def endless(request):
        time.sleep(0.2)
        return f'<p>Teas of page {len(site.requests)}</p><a rel="next" href="/list?page={len(site.requests)}">Next</a>'

    site.pages["/list"] = endless
    project = configure(tmp_path, {"teas": {"crawl": {"start": f"{site.url}/list"}, "timeout": "0.5s"}})
    with pytest.raises(DataProError, match="timeout"):
        gather_pages(project, "teas")
    assert len(site.requests) < 6
