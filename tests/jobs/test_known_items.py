"""Known items decide on a repair: they are fetched where none is at hand, and compared before anything is published."""

import json

import pytest

from datapro import Page
from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.learn import learn_source
from datapro.jobs.repair.apply import RepairFailsRun, apply_proposal
from datapro.jobs.repair.find import maintain, repair_source
from datapro.jobs.repair.preview import preview_repair
from datapro.jobs.repair.steer import choose, keep_choices
from datapro.jobs.run.run import run_source
from datapro.maintenance.hints import SteeringRefused
from datapro.maintenance.steer import Steering
from datapro_cli.demo.shop import Tea
from tests.projects import configure, managed, published, stored, write_csv
from tests.urls.shop import TeaPages, document, first_design, record, second_design

APPLY = {"policy": "apply"}
OLD, NEW = range(100, 116), range(200, 210)
BLOCKED = "<title>Just a moment...</title>Verify you are human"


def cards(price, name=lambda tea: ""):
    card = """<div class="card"><h3>{name}</h3>{more}<p>Code: <code>{code}</code></p><p>From <i>{origin}</i></p>
        <p>Weight: <u>{weight}</u></p>{amounts}</div>"""
    return lambda teas: "".join(card.format(**tea.record, more=name(tea), amounts=price(tea)) for tea in teas)


def amount(tea, times=1.0, named="price"):
    return f'<b class="{named}">${tea.dollars * times:.2f}</b>'


def truth(shop):
    return [tea.record for tea in shop.teas]


def rank_of(attempt, field, value):
    return next(one.rank for one in attempt.result.candidates[field] if one.values[0] == value)


def test_a_pick_that_changes_known_items_is_published_only_by_force(tmp_path, shop):
    """The check alone passes these rows: every format is right, and prices do rise."""
    project = managed(tmp_path, shop, key="code")

    def other(tea):
        return Tea.numbered(int(tea.code[3:]) + 5000).name

    shop.design = cards(lambda tea: amount(tea) + amount(tea, 1.25, "rrp"), lambda tea: f"<h4>{other(tea)}</h4>")
    run_source(project, "teas")
    attempt, first = maintain(project, "teas").attempt, shop.teas[0]
    assert "48 of 48 known items keep their value" in " ".join(attempt.result.fields["price"].reasons)
    higher = f"${first.dollars * 1.25:.2f}"
    picks = {"price": rank_of(attempt, "price", higher), "name": rank_of(attempt, "name", other(first))}
    keep_choices(project, choose(project, "teas", picks=picks))

    with pytest.raises(RepairFailsRun, match="--force") as refusal:
        apply_proposal(project, "teas")
    told = {one.field: one.message for one in refusal.value.verdict.findings if one.severity == "critical"}
    assert "48 of 48 known items have a higher amount" in told["price"] and "do not keep their value" in told["name"]
    assert (published(project), stored(project).state.wrapper_version) == ([], 1)
    assert preview_repair(project, maintain(project, "teas").attempt).verdict.status == "fail"

    assert apply_proposal(project, "teas", force=True).summary.endswith("the repair stays.")
    assert published(project)[0][0]["price"] == higher


@pytest.mark.parametrize("is_sound", [True, False], ids=["prices fall", "the old price comes first"])
def test_the_trial_run_compares_known_items(tmp_path, shop, is_sound):
    project = managed(tmp_path, shop, repair=APPLY)
    shop.design = cards(amount)
    run_source(project, "teas")
    assert maintain(project, "teas").applied

    def on_sale(tea):
        return amount(tea, 0.75) if is_sound else amount(tea, 1.25) + amount(tea)

    shop.design = cards(lambda tea: amount(tea) if int(tea.code[3:]) % 3 else on_sale(tea))
    outcome = run_source(project, "teas")
    if is_sound:
        assert "confirms the repair" in outcome.run.notes[0]
    else:
        assert outcome.verdict.failed_fields == ["price"] and "rolled back" in outcome.run.notes[0]
        assert published(project) == [truth(shop)]


def crawled(folder, site, design=second_design, **settings):
    """A source whose teas have all left the lists on the day of a redesign. Their pages are still there."""
    teas = TeaPages(site, numbers=OLD)
    shared = {"crawl": teas.crawl, "fetch": {"retries": 0}, "publish": {"file": "out/{run}.csv"}, "repair": APPLY}
    project = configure(folder, {"teas": shared | settings})
    if "file" in settings:
        write_csv(folder / "teas.csv", [record(n) | {"_url": f"{site.url}/cart/add/{n}"} for n in OLD])
        learn_source(project, "teas")
        write_csv(folder / "teas.csv", [record(n) | {"price": "", "_url": f"{site.url}/cart/add/{n}"} for n in NEW])
    else:
        induce_from_examples(project, "teas", frame([record(number) for number in OLD[:3]]))
    site.pages |= {f"/tea/{number}": document(design(Tea.numbered(number))) for number in OLD}
    teas.numbers, teas.design = NEW, design
    assert run_source(project, "teas").run.status == "fail"
    teas.asked()
    return project, teas


def test_pages_of_earlier_runs_are_fetched_as_evidence_and_never_published(tmp_path, site):
    project, teas = crawled(tmp_path, site)
    site.pages |= {
        "/tea/101": (404, "Not found"),
        "/tea/103": (500, "Sorry"),
        "/tea/105": (302, "", {"Location": "/about"}),
        "/tea/107": BLOCKED,
        "/tea/109": document(second_design(Tea.numbered(999))),
        "/tea/111": document(first_design(Tea.numbered(111))),
        "/robots.txt": (200, "User-agent: *\nDisallow: /tea/113", {"Content-Type": "text/plain"}),
    }
    done = maintain(project, "teas")
    assert sorted(teas.asked()) == [f"/tea/{number}" for number in OLD if number != 113]
    result = done.attempt.result
    assert f"asked for 16 pages of earlier runs, such as {site.url}/tea/100" in result.diagnosis.reason
    assert "also proved on 9 of them" in result.diagnosis.reason
    assert "9 of 9 known items keep their value" in " ".join(result.fields["price"].reasons)
    assert done.applied and published(project) == [[record(number) for number in NEW]]


def test_a_rule_is_proved_on_fetched_items_but_named_pages_stand_alone(tmp_path, site):
    project, teas = crawled(tmp_path, site, lambda tea: second_design(tea) + amount(tea, 1.25, "rrp"))
    places = [f"{site.url}/tea/{number}" for number in NEW[:3]]
    assert "asked for" not in repair_source(project, "teas", places).result.diagnosis.reason
    assert len(teas.asked()) == 3
    with pytest.raises(SteeringRefused, match="16 of 16 known items would get a higher amount"):
        choose(project, "teas", steering=Steering.of({"price": ".rrp"}, []), picks={})


def test_a_site_that_refuses_is_soon_left_alone(tmp_path, site):
    project, teas = crawled(tmp_path, site)
    site.pages |= {f"/tea/{number}": BLOCKED for number in OLD}
    result = repair_source(project, "teas").result
    assert len(teas.asked()) == 4
    assert result.diagnosis.reason.endswith("None shows a known item in the new design.")
    assert result.proposal.extract(Page(document(second_design(Tea.numbered(7))))) == [record(7)]


def test_no_address_is_taken_from_an_external_scrapers_rows(tmp_path, site):
    project, teas = crawled(tmp_path, site, file="teas.csv", key="code")
    result = repair_source(project, "teas").result
    assert set(teas.asked()) == {f"/tea/{number}" for number in OLD[:10]}
    assert "10 of 10 known items keep their value" in " ".join(result.fields["price"].reasons)


def test_a_source_of_saved_pages_fetches_nothing(tmp_path, site):
    def save(numbers, design):
        entries = [
            {
                "request": {"method": "GET", "url": f"{site.url}/tea/{number}"},
                "response": {"status": 200, "content": {"mimeType": "text/html", "text": document(design(tea))}},
            }
            for number, tea in zip(numbers, map(Tea.numbered, numbers), strict=True)
        ]
        (tmp_path / "teas.har").write_text(json.dumps({"log": {"entries": entries}}))

    project = configure(tmp_path, {"teas": {"pages": "teas.har"}})
    save(OLD, first_design)
    induce_from_examples(project, "teas", frame([record(number) for number in OLD[:3]]))
    save(NEW, second_design)
    run_source(project, "teas")
    attempt = maintain(project, "teas").attempt
    assert attempt.pages[0].url == f"{site.url}/tea/200" and attempt.result.proposal.fields
    assert site.requests == []
