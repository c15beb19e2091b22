"""A source's own expectations, from datapro.yaml to the verdict, the alert and the page."""

import json
import sys

import pytest

from datapro.jobs.alerts import send_alerts
from datapro.jobs.repair.find import maintain
from datapro.jobs.run.run import run_source
from datapro_cli.demo.shop import second_design
from tests.projects import configure, datapro, external, managed, published, stored, teas, write_csv

CHEAP = {"type": "expect_column_values_to_be_between", "column": "price", "max_value": 40}
PUBLISH = {"file": "out/{run}.csv"}


def one_dear(project):
    rows = teas(20)
    rows[6]["price"] = "$45.00"
    return write_csv(project.root / "teas.csv", rows)


def command(project, *args):
    return datapro(*args, "--project", project.root)


def test_check_fails_on_one_row_and_explain_shows_it(tmp_path):
    project = external(tmp_path, expectations=[CHEAP])
    assert command(project, "check", "teas").exit_code == 0
    done = command(project, "check", "teas", one_dear(project))
    assert done.exit_code == 1
    assert "price: Expect column values to be between (max_value 40): 1 of 60 rows is unexpected." in done.stdout
    assert ("change the expectation" in done.stdout, "datapro repair" in done.stdout) == (True, False)
    (finding,) = json.loads(command(project, "explain", "teas", "--rows", "--json").stdout)["findings"]
    assert [(row["number"], row["record"]["price"]) for row in finding["offending_rows"]] == [(7, "$45.00")]


def test_a_run_that_fails_one_is_held_and_told_of_but_neither_repaired_nor_learned(tmp_path, site):
    site.pages["*"] = "ok"
    project = external(tmp_path, expectations=CHEAP, publish=PUBLISH, alerts=site.url)
    one_dear(project)
    assert run_source(project, "teas").run.output == "held"
    assert (send_alerts(project, "teas"), b"unmet expectation in price" in site.requests[0].body) == ([], True)
    assert "only its own expectations fail" in maintain(project, "teas").summary
    for words in (["accept", "baseline", "teas"], ["learn", "teas"]):
        done = command(project, *words)
        assert (done.exit_code, "fails one of the source's own expectations" in done.stderr) == (2, True)
    assert (stored(project).state.baseline_version, published(project)) == (1, [])

    configure(tmp_path, {"teas": {"file": "teas.csv", "publish": PUBLISH, "expectations": CHEAP | {"mostly": 0.95}}})
    assert command(project, "accept", "baseline", "teas").exit_code == 0
    assert len(published(project)) == 1


def test_a_repair_is_not_applied_if_the_held_run_then_fails_one(tmp_path, shop):
    project = managed(tmp_path, shop, repair={"policy": "apply"}, expectations=[CHEAP | {"max_value": 30}])
    shop.design = second_design
    assert run_source(project, "teas").run.status == "fail"
    done = maintain(project, "teas")
    assert (done.applied, published(project)) == (None, [])
    assert "not applied, because the held run does not pass. Failed: unmet expectation in price" in done.summary


def test_an_exported_suite_with_one_added_serves_as_a_suite_file(tmp_path):
    import great_expectations as gx

    project = external(tmp_path)
    suite = gx.ExpectationSuite(**json.loads(command(project, "export", "suite", "teas").stdout))
    suite.expectations.append(
        gx.expectations.ExpectColumnValuesToBeBetween(
            column="price", max_value=40, severity="warning", description="No tea is dear"
        )
    )
    (tmp_path / "teas.json").write_text(json.dumps(suite.to_json_dict()))
    project = configure(tmp_path, {"teas": {"file": "teas.csv", "suite": "teas.json"}})
    one_dear(project)
    verdict = run_source(project, "teas").verdict
    assert verdict.ok
    assert [(one.severity, one.message) for one in verdict.findings] == [
        ("warning", "No tea is dear: 1 of 60 rows is unexpected.")
    ]


@pytest.mark.parametrize(
    ("settings", "file", "message"),
    [
        ({"expectations": [CHEAP, CHEAP | {"max_valeu": 1}]}, "", "datapro.yaml, expectation 2 of teas: expect_"),
        ({"suite": "other.json"}, "", "other.json: it cannot be read"),
        ({"suite": "teas.json"}, "{", "teas.json: it is not valid JSON"),
        ({"suite": "teas.json"}, "[]", 'it has no list of "expectations"'),
        ({"suite": "teas.json"}, '{"expectations": [{"expectation_type": "x"}]}', 'expectation 1: it has no "type"'),
    ],
)
def test_a_mistake_is_no_bad_data_and_the_scraper_is_not_run(tmp_path, settings, file, message):
    external(tmp_path)
    (tmp_path / "teas.json").write_text(file)
    project = configure(tmp_path, {"teas": {"command": [sys.executable, "-c", "open('ran', 'w')"], **settings}})
    done, outcome = command(project, "check", "teas"), run_source(project, "teas")
    assert (done.exit_code, outcome.run.status) == (2, "error")
    assert message in done.stderr
    assert message in outcome.fault
    assert not (tmp_path / "ran").exists()
