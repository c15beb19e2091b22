"""`ExpectColumnValuesToMatchPrototype` as a map expectation."""

import json

import great_expectations as gx
import pandas as pd
import pytest
from great_expectations.compatibility import pydantic

from datapro_expectations import ExpectColumnValuesToMatchPrototype, verdict_of
from tests.expectations.contexts import as_batch, checkpoint_of, frame_batches, memory_context, validate
from tests.expectations.shop import products

JUNK = {3: "Add to basket", 17: "<b>Sold out</b> today", 40: "Add to basket"}


def spoiled(changes=JUNK):
    rows = products(seed=1)
    return [row | {"price": changes.get(at, row["price"])} for at, row in enumerate(rows)]


def of_price(profile, form="prototypes", **arguments):
    return ExpectColumnValuesToMatchPrototype(column="price", prototype=getattr(profile, form)["price"], **arguments)


@pytest.mark.parametrize(
    "result_format",
    [
        "BOOLEAN_ONLY",
        "BASIC",
        "SUMMARY",
        "COMPLETE",
        {"result_format": "COMPLETE", "unexpected_index_column_names": ["sku"], "return_unexpected_index_query": False},
        {"result_format": "COMPLETE", "exclude_unexpected_values": True, "partial_unexpected_count": 2},
        {"result_format": "BASIC", "include_unexpected_rows": True, "partial_unexpected_count": 2},
    ],
    ids=range(7),
)
def test_both_forms_report_what_a_regex_of_gx_reports(profile, result_format):
    frame = pd.DataFrame(spoiled(JUNK | {5: None}), index=range(100, 160))
    regex = gx.expectations.ExpectColumnValuesToMatchRegex(column="price", regex=r"^\$")
    suite = gx.ExpectationSuite("all", [regex, of_price(profile), of_price(profile, "columns")])
    batch = frame_batches(memory_context()).get_batch({"dataframe": frame})
    results = batch.validate(suite, result_format=result_format).to_json_dict()["results"]
    theirs, *ours = sorted(results, key=lambda one: "regex" not in one["expectation_config"]["kwargs"])
    assert theirs["result"].get("unexpected_count") == (None if result_format == "BOOLEAN_ONLY" else 3)
    for one in ours:
        assert {key: one["result"][key] for key in one["result"].keys() - {"details", "observed_value"}} == theirs[
            "result"
        ]


@pytest.mark.parametrize(
    ("form", "mostly", "changes", "codes"),
    [
        ("prototypes", None, {}, []),
        ("prototypes", None, {3: "Add to basket"}, ["unmet_expectation"]),
        ("prototypes", None, {3: "N/A"}, ["unmet_expectation"]),
        ("prototypes", None, dict.fromkeys(range(60), " "), []),  # missing, as for any map expectation
        ("prototypes", 0.95, JUNK, []),
        ("prototypes", 0.96, JUNK, ["unmet_expectation"]),
        ("columns", None, {3: "Add to basket"}, []),
        ("columns", 1, {3: "Add to basket"}, ["unmet_expectation"]),
        ("columns", 0.5, dict.fromkeys(range(25), "Add to basket"), []),
        ("columns", 0.5, dict.fromkeys(range(50)), ["blank_values"]),
        ("columns", 0.5, dict.fromkeys(range(60), "$60.00"), ["stuck_value"]),
    ],
)
def test_mostly(profile, form, mostly, changes, codes):
    validation = validate(gx.ExpectationSuite("one", [of_price(profile, form, mostly=mostly)]), spoiled(changes))
    assert [finding.code for finding in verdict_of(validation).findings if finding.severity == "critical"] == codes
    assert validation.success == (not codes)


def test_a_stored_suite_keeps_a_prototype_and_takes_mostly_as_a_parameter(profile):
    suite = gx.ExpectationSuite("one", [of_price(profile, mostly={"$PARAMETER": "share"}, severity="warning")])
    checkpoint = checkpoint_of(memory_context(), gx.ExpectationSuite(**json.loads(json.dumps(suite.to_json_dict()))))
    lax, strict = (checkpoint.run(as_batch(spoiled()), {"share": share}) for share in (0.9, 1))
    assert (lax.success, strict.success) == (True, False)
    (finding,) = verdict_of(strict).findings
    assert (finding.severity, profile.offending_rows(finding, spoiled())) == ("warning", list(JUNK))


def test_rows_from_sql_are_named_by_their_key(profile, tmp_path):
    url = f"sqlite:///{tmp_path / 'shop.db'}"
    pd.DataFrame(spoiled()).to_sql("products", url, index=False)
    asset = memory_context().data_sources.add_sqlite("db", connection_string=url).add_table_asset("products")
    wanted = {"result_format": "COMPLETE", "unexpected_index_column_names": ["sku"]}
    result = asset.add_batch_definition_whole_table("all").get_batch().validate(of_price(profile), result_format=wanted)
    assert result.result["unexpected_index_list"] == [{"sku": spoiled()[at]["sku"], "price": JUNK[at]} for at in JUNK]


def test_a_nested_field_and_a_missing_one(profile):
    nested = ExpectColumnValuesToMatchPrototype(column="offer.price", prototype=profile.prototypes["price"])
    rows = [{"Offer": {"price": row["price"]}} for row in spoiled()]
    assert validate(nested, rows).result["partial_unexpected_index_list"] == list(JUNK)
    gone = validate(nested, spoiled())
    assert (gone.success, gone.result["observed_value"]) == (False, "no such column")


def test_mostly_is_a_share(profile):
    with pytest.raises(pydantic.ValidationError, match="from 0 to 1"):
        of_price(profile, mostly=95)
