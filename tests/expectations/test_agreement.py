"""GX and `Profile.verify` give the same verdict."""

from datetime import UTC, datetime

import pandas as pd
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

import datapro
from datapro.verification.codes import CODES
from datapro_expectations import build_suite, verdict_of
from datapro_expectations.checkpoints import run_checkpoint
from tests.expectations.contexts import is_critical, memory_context, validate
from tests.expectations.shop import FAULTS, products
from tests.verification import test_fitting_faults as fitting


def assert_agree(validation, verdict):
    assert verdict_of(validation) == verdict
    assert validation.success == verdict.ok
    assert is_critical(validation) == (verdict.status == "fail")


@pytest.mark.parametrize("fault", FAULTS)
def test_each_kind_of_fault(profile, fault):
    rows = FAULTS[fault](products(seed=1, per_page=10))
    verdict = profile.verify(rows)
    expected = {"none": "pass", "new field": "pass", "other case": "pass"}.get(fault, "fail")
    assert verdict.status == expected
    assert_agree(validate(build_suite(profile), rows), verdict)


def test_known_items_and_suspect_rows():
    profile = datapro.learn_runs([fitting.items(day) for day in range(3, 6)])
    for rows, status in ((fitting.FAILING["fourfold"][0], "fail"), (fitting.SUSPECT["junk"][0], "pass")):
        verdict = profile.verify(rows)
        assert (verdict.status, bool(verdict.suspect_rows)) == (status, status == "pass")
        assert_agree(validate(build_suite(profile), rows), verdict)


def test_a_run_too_small_to_judge_is_only_a_warning():
    profile, rows = datapro.learn(products()), products(3, seed=1)
    validation = validate(build_suite(profile), rows)
    assert verdict_of(validation).status == "inconclusive"
    assert not validation.success
    assert validation.get_max_severity_failure() == "warning"


NAMES = ["price", "Price", "a b", "a_b", "a.b", "$PARAMETER", "名前", "_page"]
CELLS = [
    st.integers(0, 10**6),
    st.integers(1, 9999).map(lambda cents: f"${cents / 100:.2f}"),
    st.floats(allow_infinity=False),
    st.booleans(),
    st.dates(),
    st.text(max_size=12),
    st.sampled_from(["red", "green", "N/A", "", "{{ name }}", "<b>x</b>"]),
    st.lists(st.sampled_from(["new", "sale", "used"]), max_size=3),
    st.fixed_dictionaries({"b": st.integers(0, 9)}),
    st.none(),
]
CODE_LISTS = st.lists(
    st.sampled_from(["blank_values", "missing_field", "too_few_rows", "new_field", *CODES]), max_size=3
)
FIELD_TUNING = st.dictionaries(st.sampled_from(["allow", "enforce"]), CODE_LISTS, max_size=1)
TUNING = st.fixed_dictionaries(
    {
        "sensitivity": st.sampled_from(["low", "normal", "high"]),
        "ignore": st.lists(st.sampled_from(NAMES), max_size=1),
        "fields": st.dictionaries(st.sampled_from(["*", *NAMES]), FIELD_TUNING, max_size=2),
    }
)


@st.composite
def reference_and_run(draw):
    """Two tables. The second may have lost, gained, renamed or retyped some columns of the first."""
    chance = draw(st.randoms(use_true_random=True))

    def table(kinds, sizes):
        pools = {name: draw(st.lists(kind, min_size=1, max_size=8)) for name, kind in kinds.items()}
        return [
            {name: chance.choice(pool) for name, pool in pools.items()} for _ in range(draw(st.sampled_from(sizes)))
        ]

    columns = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(CELLS), max_size=3)
    kinds = draw(columns)
    later = {name: kind for name, kind in kinds.items() if draw(st.integers(0, 3)) < 3} | draw(columns)
    ids = {"id": st.integers(1, 10**9)}
    return table(kinds | ids, [40, 3]), table(later | ids, [40, 12, 2, 0])


@settings(max_examples=50)
@given(reference_and_run(), TUNING, st.sampled_from([None, 1, 8]), st.sampled_from(["snapshot", "incremental"]))
def test_any_tables_and_settings(tables, tuning, pages, mode):
    reference, rows = tables
    profile = datapro.learn(datapro.Run(reference, pages=2), mode=mode)
    run = datapro.Run(rows, pages=pages, at=datetime(2026, 3, 2, tzinfo=UTC))
    _, validation = run_checkpoint(profile, run, name="any", tuning=tuning)
    assert_agree(validation, profile.verify(run, **tuning))


@pytest.mark.parametrize("code", ["blank_values", "missing_field"])
@pytest.mark.parametrize("grade", ["allow", "enforce"])
def test_a_missing_column_with_tuning(profile, grade, code):
    rows, fields = FAULTS["price gone"](products(seed=1)), {"price": {grade: [code]}}
    assert_agree(validate(build_suite(profile, fields=fields), rows), profile.verify(rows, fields=fields))


def typed(rows):
    """With what SQL has types for, and what pandas would spoil: a long integer beside a NULL."""
    return [
        row
        | {"sale": number % 3 == 0, "seen": datetime(2026, 3, 2, 6, number % 60, 7)}  # noqa: DTZ001
        | {"barcode": None if number == 5 else 10**17 + number * 7919}
        for number, row in enumerate(rows)
    ]


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return request.param, f"sqlite:///{tmp_path}/shop.db"
    url = sa.make_url(request.getfixturevalue("postgres_url")).set(drivername="postgresql+psycopg")
    return "postgres", url.render_as_string(hide_password=False)


def test_sql_tables_and_queries(database):
    kind, url = database
    profile, engine = datapro.learn(typed(products())), sa.create_engine(url, poolclass=sa.NullPool)
    source = getattr(memory_context().data_sources, f"add_{kind}")("shop", connection_string=url)
    types = {"sale": sa.Boolean, "seen": sa.DateTime, "barcode": sa.BigInteger}
    for fault, status in {"none": "pass", "price is a note": "fail", "price gone": "fail"}.items():
        rows, name = typed(FAULTS[fault](products(seed=1))), fault.replace(" ", "_")
        pd.DataFrame(rows, dtype=object).to_sql(name, engine, index=False, dtype=types)
        batch = source.add_table_asset(name, table_name=name).add_batch_definition_whole_table("all").get_batch()
        assert profile.verify(rows).status == status
        assert_agree(batch.validate(build_suite(profile)), profile.verify(rows))

    profile = datapro.learn(products())
    for condition, rows in {"1 = 1": products(seed=1), "1 = 0": pd.DataFrame(columns=profile.fields)}.items():
        query = source.add_query_asset(
            condition, query=f"SELECT {', '.join(profile.fields)} FROM none WHERE {condition}"
        )
        batch = query.add_batch_definition_whole_table("all").get_batch()
        assert_agree(batch.validate(build_suite(profile)), profile.verify(rows))
    source.get_engine().dispose()
