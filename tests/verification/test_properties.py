"""What holds for any table."""

import csv
import io
import json
import subprocess
import sys

import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import datapro
from datapro.records import cell_text
from datapro.sources.readers.tables import parse_table
from datapro.verification.table.column import BLANK_TEXTS
from tests.verification.shop import products, shop_profile

PLAIN_KINDS = [
    st.integers(-(10**6), 10**6),
    st.integers(1, 10**6).map(lambda cents: f"${cents / 100:,.2f}"),
    st.floats(allow_infinity=False, allow_nan=False),
    st.booleans(),
    st.dates().map(str),
    st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=15),
    st.sampled_from(["red", "green", "NA", "N/A", "-", "007", "<b>x</b>", "{{ name }}"]),
    st.integers(0, 99).map("https://a.example/p/{}.jpg".format),
    st.lists(st.sampled_from(["new", "sale", "2 leeks"]), max_size=3),
]
ANY_CELL = st.recursive(
    st.one_of(
        *PLAIN_KINDS,
        *(
            st.none(),
            st.floats(),
            st.integers(),
            st.decimals(),
            st.binary(),
            st.datetimes(),
            st.timedeltas(),
            st.times(),
        ),
        st.text(st.characters()),
        st.text("0123456789.,:/-+eE ²½٣$TZ[]{}'\"", max_size=12),
        st.sampled_from(["9" * 400, "1e999", "1e-999", "1e308K", "[" * 5000 + "]" * 5000, "http://[", "\ud800", 1j]),
    ),
    lambda cells: st.lists(cells, max_size=3) | st.dictionaries(st.text(max_size=2), cells, max_size=2),
    max_leaves=4,
)


@st.composite
def tables(draw):
    """Rows in which each field is of one kind, and may have gaps."""
    fields = {name: draw(st.sampled_from(PLAIN_KINDS)) for name in ("a", "b")}
    fields["b"] |= st.none()
    size = draw(st.sampled_from([1, 4, 12, 30]))
    rows = draw(st.lists(st.fixed_dictionaries(fields), min_size=size, max_size=size))
    return [{"a": row["a"], "b": row["b"], "id": f"R{at:03}"} for at, row in enumerate(rows)]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


@given(tables(), st.sampled_from(["low", "normal", "high"]), st.sampled_from(["default", "paper"]))
def test_the_reference_always_passes(rows, sensitivity, method):
    assert datapro.learn(rows).verify(rows, sensitivity=sensitivity, method=method).ok


@settings(max_examples=30)
@given(st.lists(tables(), min_size=2, max_size=3))
def test_each_of_several_references_passes(runs):
    profile = datapro.learn_runs(runs)
    assert all(profile.verify(rows, sensitivity="high").ok for rows in runs)


@settings(max_examples=40)
@given(tables(), tables(), st.randoms())
def test_row_order_changes_neither_profile_nor_verdict(reference, rows, chance):
    profile, shuffled = datapro.learn(reference), datapro.learn(chance.sample(reference, len(reference)))
    assert shuffled.to_dict() == profile.to_dict()
    assert profile.verify(chance.sample(rows, len(rows))) == profile.verify(rows)


def test_row_order_does_not_choose_the_sample_of_a_large_run():
    rows = products(1500, seed=1)
    assert shop_profile().verify(rows[::-1]) == shop_profile().verify(rows)


@settings(max_examples=40)
@given(tables(), tables())
def test_the_file_format_never_changes_a_verdict(reference, rows):
    profile = datapro.learn(reference)
    forms = [
        pd.DataFrame(rows),
        parse_table(as_csv(rows), "rows.csv"),
        parse_table(json.dumps(rows).encode(), "rows.json"),
        parse_table("\n".join(map(json.dumps, rows)).encode(), "rows.jsonl"),
    ]
    assert [profile.verify(form) for form in forms] == [profile.verify(rows)] * len(forms)


@settings(max_examples=40)
@given(tables(), tables(), tables())
def test_saving_and_loading_never_changes_a_verdict(reference, passed, rows):
    profile = datapro.learn(reference).updated(passed)
    loaded = datapro.Profile.from_dict(json.loads(json.dumps(profile.to_dict(), allow_nan=False)))
    assert loaded.verify(rows) == profile.verify(rows)


@given(st.lists(ANY_CELL, min_size=1, max_size=6))
def test_no_cell_raises_when_it_is_checked(cells):
    run = datapro.Run([dict.fromkeys(shop_profile().fields, cell) for cell in cells] * 3)
    verdict = shop_profile().verify(run)
    assert verdict.status == "fail"
    json.dumps(verdict.to_dict(), allow_nan=False, ensure_ascii=False).encode()
    for finding in verdict.findings:
        assert set(shop_profile().offending_rows(finding, run)) <= set(range(verdict.rows))


@given(st.lists(ANY_CELL, min_size=1, max_size=6))
def test_no_cell_raises_when_it_is_learned(cells):
    assume(any(not isinstance(cell, dict) and cell_text(cell) not in BLANK_TEXTS for cell in cells))
    rows = [{"a": cell} for cell in cells] * 3
    profile = datapro.learn(rows)
    assert profile.verify(rows).ok
    assert profile._repr_html_().encode()
    json.dumps(profile.updated(rows[1:]).to_dict(), allow_nan=False, ensure_ascii=False).encode()


def test_an_integer_too_long_for_python_to_print_is_a_cell():
    assert datapro.learn([{"a": 10**5000 + n} for n in range(12)]).verify([{"a": -(10**5000)}] * 12).status == "fail"


def test_a_check_needs_no_pyarrow_and_loads_neither_scipy_nor_lxml():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import datapro, pandas\n"
        "rows = pandas.DataFrame({'price': [f'${n}.50' for n in range(30)], 'link': [f'/p/{n}' for n in range(30)]})\n"
        "print(datapro.learn(rows).verify(rows.assign(price='x')).failed_fields, {'scipy', 'lxml'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "['price'] set()\n"
