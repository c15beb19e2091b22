"""Redesigns of a shop on loopback, under each policy."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from datapro import DataProError, Page, Wrapper
from datapro.jobs.learn import learn_source
from datapro.jobs.repair.apply import (
    RepairFailsRun,
    apply_proposal,
    roll_back_wrapper,
)
from datapro.jobs.repair.find import maintain, repair_source
from datapro.jobs.repair.proposal import NoProposal, decline_proposal
from datapro.jobs.repair.steer import choose, keep_choices
from datapro.jobs.run.judge import require_baseline
from datapro.jobs.run.run import check_batch, run_source
from datapro_cli.demo.shop import first_design, second_design
from tests.projects import Clock, configure, external, managed, published, read_csv, stored, write_csv

APPLY = {"policy": "apply"}
OLD_RULES = {
    "rows": "li.tea",
    "fields": {field: f".{field}" for field in ("name", "code", "origin", "weight", "price")},
}


def truth(shop):
    return [tea.record for tea in shop.teas]


def next_day(project, shop, design=None):
    shop.first += 10
    shop.design = design or shop.design
    return run_source(project, "teas")


def without_prices(teas):
    return re.sub(r"\$[\d.]+", "Ask us", first_design(teas))


def test_a_proposal_waits_and_once_accepted_leaves_no_gap(tmp_path, shop, either_store):
    project, days = managed(tmp_path, shop, config=either_store), []
    for design in (first_design, second_design, second_design):
        outcome = next_day(project, shop, design)
        maintain(project, "teas", outcome.run.id)
        days.append(truth(shop))
    assert published(project) == days[:1]
    assert [repair.state for repair in stored(project).repairs] == ["proposed"]

    applied = apply_proposal(project, "teas")
    assert [run.status for run in applied.recovered] == ["pass", "pass"]
    assert sorted(published(project), key=days.index) == days
    assert stored(project).incidents[0].closed_at
    assert "confirms the repair" in next_day(project, shop).run.notes[0]


def test_a_proven_repair_is_applied_under_that_policy(tmp_path, shop):
    project = managed(tmp_path, shop, repair=APPLY)
    assert {"weight", "price"} <= set(next_day(project, shop, second_design).verdict.failed_fields)
    assert maintain(project, "teas").applied
    assert published(project) == [truth(shop)]


def test_a_repair_is_rolled_back_when_the_next_run_fails(tmp_path, shop):
    project = managed(tmp_path, shop, repair=APPLY)
    next_day(project, shop, second_design)
    maintain(project, "teas")
    outcome = next_day(project, shop, first_design)
    assert outcome.run.status == "fail" and "rolled back" in outcome.run.notes[0]
    assert stored(project).state.wrapper_version == 1
    assert stored(project).repairs[0].state == "rolled back"

    maintain(project, "teas")
    assert published(project)[-1] == truth(shop)
    assert stored(project).incidents[0].closed_at


def test_a_wrong_pick_is_refused_because_the_held_run_fails_with_it(tmp_path, shop):
    project = managed(tmp_path, shop)
    next_day(project, shop, second_design)
    attempt = maintain(project, "teas").attempt
    per_cup = next(one for one in attempt.result.candidates["price"] if one.values[0].startswith("$0."))
    keep_choices(project, choose(project, "teas", picks={"price": per_cup.rank}))
    with pytest.raises(RepairFailsRun, match="price"):
        apply_proposal(project, "teas")
    assert stored(project).state.wrapper_version == 1
    assert published(project) == []


def test_a_field_that_is_gone_is_never_applied_and_attempts_cool_down_and_end(tmp_path, shop):
    clock = Clock()
    project = managed(tmp_path, shop, now=clock, repair=APPLY | {"cooldown": "2h", "max_attempts": 2})
    told = []
    for hours in (0, 1, 2, 24):
        clock.advance(hours=hours)
        told.append(maintain(project, "teas", next_day(project, shop, without_prices).run.id).summary)
    assert "No repair is tried before" in told[1] and "has had its 2 attempts" in told[3]
    assert len(stored(project).repairs) == 2
    assert stored(project).state.wrapper_version == 1
    assert published(project) == []


def test_a_second_redesign_replaces_the_proposal_that_it_made_useless(tmp_path, shop):
    project = managed(tmp_path, shop)
    for design in (second_design, second_design, lambda teas: second_design(teas).replace("b class=", "b data-x=")):
        maintain(project, "teas", next_day(project, shop, design).run.id)
    assert [repair.state for repair in stored(project).repairs] == ["proposed", "outdated"]


def test_a_repeated_event_makes_one_repair(tmp_path, shop, either_store):
    project = managed(tmp_path, shop, config=either_store, repair={"cooldown": "0s"})
    failed = next_day(project, shop, second_design).run
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: maintain(project, "teas", failed.id), range(4)))
    decline_proposal(project, "teas")
    assert "already tried" in maintain(project, "teas", failed.id).summary
    assert [repair.state for repair in stored(project).repairs] == ["declined"]
    with pytest.raises(NoProposal):
        apply_proposal(project, "teas")


@pytest.mark.parametrize(
    ("reply", "told"),
    [((200, "<h1>Checking your browser</h1>"), "blocked"), ((503, "Back soon"), "503"), ((404, ""), "no longer exist")],
)
def test_a_site_that_shuts_us_out_is_neither_repaired_nor_learned_from(tmp_path, shop, reply, told):
    project = managed(tmp_path, shop, repair=APPLY)
    baseline = require_baseline(project, "teas")
    shop.reply = lambda path: reply if path.startswith("/teas") else (404, "")
    outcome = run_source(project, "teas")
    assert outcome.run.status == "error" and told in outcome.fault
    assert maintain(project, "teas").attempt is None
    with pytest.raises(DataProError, match=told):
        learn_source(project, "teas")
    assert require_baseline(project, "teas") == baseline


def test_a_good_run_outdates_the_proposal(tmp_path, shop):
    project = managed(tmp_path, shop)
    next_day(project, shop, second_design)
    maintain(project, "teas")
    assert next_day(project, shop, first_design).run.status == "pass"
    with pytest.raises(NoProposal):
        apply_proposal(project, "teas")


def test_a_wrapper_mended_by_hand_recovers_the_held_run(tmp_path, shop):
    def with_rules(rules):
        source = {"pages": shop.page_urls, "wrapper": rules, "publish": {"file": "out/{run}.csv"}}
        return configure(tmp_path, {"teas": source})

    learn_source(project := with_rules(OLD_RULES), "teas")
    assert next_day(project, shop, second_design).run.status == "fail"
    held = truth(shop)
    mended = OLD_RULES["fields"] | {"price": ".amount", "weight": "dd:last-child"}
    project = with_rules(OLD_RULES | {"fields": mended})
    assert next_day(project, shop).run.status == "pass"
    assert sorted(published(project), key=[held, truth(shop)].index) == [held, truth(shop)]
    assert roll_back_wrapper(project, "teas") == 1


def test_an_external_scraper_hands_over_only_its_broken_fields(tmp_path, shop):
    def scrape():
        pages = [Page(shop.reply(url.removeprefix(shop.url))[1]) for url in shop.page_urls]
        rows = [row for page in pages for row in Wrapper(OLD_RULES).extract(page)]
        write_csv(tmp_path / "teas.csv", [row | {"seen_by": "crawler 2"} for row in rows])

    source = {"file": "teas.csv", "pages": shop.page_urls, "key": "code", "ignore": "seen_by"}
    project = configure(tmp_path, {"teas": source | {"publish": {"file": "out/{run}.csv"}}})
    scrape()
    learn_source(project, "teas")
    shop.first, shop.design = 20, second_design
    scrape()
    assert run_source(project, "teas").run.status == "fail"
    maintain(project, "teas")
    apply_proposal(project, "teas")
    assert published(project) == [[row | {"seen_by": "crawler 2"} for row in truth(shop)]]
    assert "DataPro extracted weight and price itself" in run_source(project, "teas").run.notes[0]
    assert check_batch(project, "teas", None, dry_run=True).verdict.failed_fields == ["weight", "price"]
    assert roll_back_wrapper(project, "teas") is None


def test_a_recovered_run_does_not_replace_a_later_one_of_its_day(tmp_path, shop):
    clock = Clock(datetime(2026, 3, 2, 23, 10, tzinfo=UTC))
    project = managed(tmp_path, shop, now=clock, config={"timezone": "Asia/Tokyo"}, publish={"file": "{date}.csv"})
    for design in (second_design, second_design):
        maintain(project, "teas", next_day(project, shop, design).run.id)
    apply_proposal(project, "teas")
    assert read_csv(tmp_path / "2026-03-03.csv") == truth(shop)


def test_a_rollback_unlearns_the_runs_of_the_wrapper_that_it_takes_back(tmp_path, shop):
    project = managed(tmp_path, shop, repair=APPLY)
    next_day(project, shop)
    before = require_baseline(project, "teas")
    maintain(project, "teas", next_day(project, shop, second_design).run.id)
    next_day(project, shop)
    assert require_baseline(project, "teas") != before
    roll_back_wrapper(project, "teas")
    assert require_baseline(project, "teas") == before


def test_the_time_of_scraping_and_a_blank_column_are_not_looked_for_on_the_pages(tmp_path, shop):
    project = configure(tmp_path, {"teas": {"file": "teas.csv"}})
    write_csv(tmp_path / "teas.csv", [row | {"scraped_at": "2026-03-02T06:00:00", "note": ""} for row in truth(shop)])
    learn_source(project, "teas")
    assert list(repair_source(project, "teas", shop.page_urls).result.fields) == list(OLD_RULES["fields"])


def test_without_pages_a_failure_says_how_to_supply_some(tmp_path):
    project = external(tmp_path)
    write_csv(tmp_path / "teas.csv", [{"name": "?"}] * 30)
    run_source(project, "teas")
    assert "datapro repair teas PAGES" in maintain(project, "teas").summary
    with pytest.raises(DataProError, match="has no pages"):
        repair_source(project, "teas")
