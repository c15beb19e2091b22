"""The plugin in a GX project that is not DataPro's."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import great_expectations as gx
import pytest
from great_expectations.data_context import project_manager
from great_expectations.expectations.row_conditions import Column

import datapro
from datapro_expectations import (
    ExpectColumnValuesToMatchPrototype,
    ExpectTableRowsPerPageToMatchBaseline,
    build_suite,
    verdict_of,
)
from datapro_expectations.checkpoints import run_checkpoint
from tests.expectations.contexts import as_batch, checkpoint_of, is_critical, memory_context, validate
from tests.expectations.shop import FAULTS, products


def test_a_stored_checkpoint_judges_as_before(profile, tmp_path):
    tuning = {"sensitivity": "high", "ignore": ["link"], "fields": {"stock": {"allow": ["new_values"]}}}
    suite = build_suite(profile, "shop", pages=6, at=datetime(2026, 3, 2, tzinfo=UTC), **tuning)
    checkpoint_of(gx.get_context(project_root_dir=tmp_path, mode="file"), suite)

    reopened = gx.get_context(project_root_dir=tmp_path, mode="file")
    assert reopened.suites.get("shop").expectations == suite.expectations
    for fault in ("none", "swapped"):
        rows = FAULTS[fault](products(seed=1))
        result = reopened.checkpoints.get("daily").run(batch_parameters=as_batch(rows))
        assert result.success == (fault == "none")
        assert verdict_of(result) == profile.verify(datapro.Run(rows, pages=6), **tuning)
    stored = reopened.validation_results_store
    assert sorted(verdict_of(stored.get(key)).status for key in stored.list_keys()) == ["fail", "pass"]


def test_a_context_can_import_the_plugin_itself(profile, tmp_path):
    suite = gx.get_context(project_root_dir=tmp_path, mode="file").suites.add(build_suite(profile, "shop"))
    settings, line = tmp_path / "gx/great_expectations.yml", "    class_name: ExpectationsStore\n"
    settings.write_text(settings.read_text().replace(line, f"{line}    module_name: datapro_expectations\n"))
    script = "import great_expectations as gx; print(len(gx.get_context(mode='file').suites.get('shop').expectations))"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.stdout == f"{len(suite.expectations)}\n", done.stderr


def test_a_suite_written_as_json_loads(profile):
    document = json.loads(json.dumps(build_suite(profile, "shop").to_json_dict()))
    rows = FAULTS["price stuck"](products(seed=1))
    assert verdict_of(validate(gx.ExpectationSuite(**document), rows)) == profile.verify(rows)


def test_other_expectations_share_the_suite(profile):
    suite = build_suite(profile)
    suite.add_expectation(gx.expectations.ExpectColumnValuesToBeInSet(column="stock", value_set=["In stock"]))
    validation = validate(suite, products(seed=1))
    assert not validation.success
    assert verdict_of(validation).ok


@pytest.mark.parametrize(
    ("fault", "codes"), [("none", []), ("price stuck", ["stuck_value"]), ("price gone", ["missing_field"])]
)
def test_one_expectation_alone(profile, fault, codes):
    expectation = ExpectColumnValuesToMatchPrototype(column="price", prototype=profile.columns["price"])
    validation = validate(gx.ExpectationSuite("price", [expectation]), FAULTS[fault](products(seed=1)))
    assert validation.success == (not codes)
    assert [finding.code for finding in verdict_of(validation).findings] == codes


def test_a_prototype_checks_a_column_of_another_name(profile):
    rows = [{"cost": row["price"], "price": row["title"]} for row in products(seed=1)]
    assert validate(ExpectColumnValuesToMatchPrototype(column="cost", prototype=profile.columns["price"]), rows).success


def test_what_is_not_one_field_is_refused_as_a_prototype(profile):
    for given in (profile, profile.prototypes):
        with pytest.raises(datapro.DataProError, match=r"as in profile\.prototypes"):
            ExpectColumnValuesToMatchPrototype(column="price", prototype=given)


def test_a_row_condition_chooses_the_rows(profile):
    rows = [row | {"price": None} if row["stock"] == "Sold out" else row for row in products(200, seed=1)]
    price = {"column": "price", "prototype": profile.columns["price"]}
    assert not validate(ExpectColumnValuesToMatchPrototype(**price), rows).success
    in_stock = ExpectColumnValuesToMatchPrototype(**price, row_condition=Column("stock") == "In stock")
    assert validate(in_stock, rows).success


def test_a_lower_severity_is_kept(profile):
    mild = ExpectColumnValuesToMatchPrototype(column="price", prototype=profile.columns["price"], severity="info")
    validation = validate(gx.ExpectationSuite("mild", [mild]), FAULTS["blank price"](products()))
    assert not validation.success
    assert not is_critical(validation)


@pytest.mark.parametrize(("pages", "codes"), [(6, []), (30, ["rows_per_page"])])
def test_pages_as_a_suite_parameter(profile, pages, codes):
    checkpoint = checkpoint_of(memory_context(), build_suite(profile, pages={"$PARAMETER": "pages"}))
    result = checkpoint.run(batch_parameters=as_batch(products(seed=1)), expectation_parameters={"pages": pages})
    assert [finding.code for finding in verdict_of(result).findings] == codes


def test_the_main_job_leaves_the_users_context_in_place(profile):
    context = memory_context()
    verdict, _ = run_checkpoint(profile, datapro.Run(products(seed=1)), name="shop", tuning={})
    assert verdict.ok
    assert project_manager.get_expectations_store() is context.expectations_store
    assert not context.suites.all()


def test_an_exception_is_not_bad_data(profile):
    damaged = ExpectTableRowsPerPageToMatchBaseline(profile='{"format": "datapro.profile", "version": 99}')
    with pytest.raises(datapro.DataProError, match=r"not judged.*Upgrade DataPro"):
        verdict_of(validate(gx.ExpectationSuite("damaged", [damaged]), products()))


def test_a_result_without_our_expectations_is_refused():
    suite = gx.ExpectationSuite("other", [gx.expectations.ExpectTableRowCountToEqual(value=60)])
    with pytest.raises(datapro.DataProError, match="import datapro_expectations"):
        verdict_of(validate(suite, products()))


def test_a_result_without_details_is_refused(profile):
    with pytest.raises(datapro.DataProError, match="BOOLEAN_ONLY"):
        verdict_of(validate(build_suite(profile), products(), result_format="BOOLEAN_ONLY"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"profile": "shop.json"}, "takes a Profile, not a str"),
        ({"name": ""}, "cannot name a suite"),
        ({"sensitivity": "hihg"}, "Did you mean 'high'"),
        ({"pages": -1}, "pages must be"),
        ({"at": "today"}, "at must be"),
    ],
)
def test_bad_arguments(profile, arguments, message):
    with pytest.raises(datapro.DataProError, match=message):
        build_suite(**{"profile": profile} | arguments)
