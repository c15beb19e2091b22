"""The JSON documents and the GX suite of a release open whole, and give what they gave then."""

import great_expectations as gx
import pandas as pd
import pytest

import datapro
import datapro_expectations
from datapro.patterns.prototype import Prototype
from tests.releases.verdicts import assert_as_released


@pytest.fixture
def expected(release):
    return release.read("expected.json")["documents"]


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_profile_gives_the_same_verdicts(release, expected, saved_again):
    profile = datapro.Profile.load(release.files / "profile.json")
    if saved_again:
        profile = datapro.Profile.from_dict(profile.to_dict())
    for name, rows in release.read("runs.json").items():
        assert_as_released(profile.verify(rows).to_dict(), expected["checks"][name], name)
        assert profile.verify(rows, method="paper").status == expected["checks"][name]["by_paper"], name


def test_a_profile_gains_suspect_rows_and_known_items_with_a_passed_run(release):
    rows = release.read("runs.json")["the next day"]
    profile = datapro.Profile.from_dict(release.read("profile.json")).updated(rows)
    assert profile.verify([rows[0] | {"price": "Add to basket"}, *rows[1:]]).suspect_rows == [0]
    dearer = [row | {"price": f"${float(row['price'][1:]) * 4:.2f}"} for row in rows[:12]]
    assert "items_changed" in [finding.code for finding in profile.verify(dearer + rows[12:]).findings]


def test_a_profile_keeps_its_history_and_follows_drift(release):
    stored, runs = release.read("profile.json"), release.read("runs.json")
    profile = datapro.Profile.from_dict(stored)
    saved = profile.to_dict()
    assert (saved["runs"], saved["sample_rows"]) == (stored["runs"], stored["sample_rows"])
    for before, after in zip(stored["fields"], saved["fields"], strict=True):
        assert (after["name"], after["kind"], after["sample"]) == (before["name"], before["kind"], before["sample"])
        for part in ("accepted", "recent"):
            for old, new in zip(before[part], after[part], strict=True):
                # Which patterns the values fit is counted again, since the prototype is learned again from the sample.
                history = {
                    name: tally for name, tally in old["aspects"].items() if name not in ("start", "end", "link")
                }
                assert history.items() <= new["aspects"].items()
                assert old | {"aspects": {}} == new | {"aspects": {}}
    followed = profile.updated(runs["the next day"])
    assert followed.verify(runs["all new items"]).ok
    assert followed.verify(runs["price in euros"]).failed_fields == ["price"]


def test_a_prototype_that_was_saved_alone_matches_its_values(release):
    for field in release.read("profile.json")["fields"]:
        prototype = Prototype.from_dict(field["prototype"])
        assert all(map(prototype.matches, field["sample"]))
        assert Prototype.from_dict(prototype.to_dict()) == prototype


def test_a_verdict_opens_and_its_findings_lead_to_their_rows(release, expected):
    profile, runs = datapro.Profile.load(release.files / "profile.json"), release.read("runs.json")
    for name, document in release.read("verdicts.json").items():
        verdict = datapro.Verdict.from_dict(document)
        assert document.items() <= verdict.to_dict().items()
        rows = [profile.offending_rows(finding, runs[name]) for finding in verdict.findings]
        assert rows == expected["checks"][name]["offending_rows"], name


def test_a_wrapper_with_every_key_gives_the_same_records(release, expected):
    wrapper = datapro.Wrapper.load(release.files / "wrapper.json")
    pages = [datapro.Page(page, url="https://shop.example/list/1") for page in release.read("pages.json")]
    assert [wrapper.extract(page) for page in pages] == expected["records"]


def test_a_repair_opens_and_a_candidate_can_be_picked(release):
    document = release.read("repair.json")
    result = datapro.RepairResult.from_dict(document)
    assert document.items() <= result.to_dict().items()
    page = datapro.Page.from_file(release.files / "project/site/0.html")
    assert result.wrapper.extract(page)[0]["price"].startswith("$")
    assert result.pick({"price": 2}).wrapper.describe("price") == result.candidates["price"][1].rule


def test_a_url_model_gives_the_same_classes(release, expected):
    model = datapro.UrlModel.load(release.files / "url-model.json")
    assert {link: model.classify(link) for link in expected["classes"]} == expected["classes"]


def test_a_suite_gives_the_same_verdicts(release):
    context = gx.get_context(mode="ephemeral")
    suite = context.suites.add(gx.ExpectationSuite(**release.read("suite.json")))
    batches = context.data_sources.add_pandas("runs").add_dataframe_asset("runs")
    whole = batches.add_batch_definition_whole_dataframe("run")
    checks = release.read("expected.json")["sqlite"]["checks"]
    for name, rows in release.read("runs.json").items():
        result = whole.get_batch({"dataframe": pd.DataFrame(rows)}).validate(suite)
        assert result.success == (checks[name]["status"] == "pass"), name
        assert_as_released(datapro_expectations.verdict_of(result).to_dict(), checks[name], name)
