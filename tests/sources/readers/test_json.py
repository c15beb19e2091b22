import json
import re

import pandas as pd
import pytest

from datapro.sources.limits import TableUnreadable
from datapro.sources.readers import json_records
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tables import parse_table

TEAS = [{"name": "Café", "zip": "01069", "cups": 2, "tags": ["a"]}, {"name": "NA", "zip": "7", "cups": 3, "tags": []}]
LINES = "".join(f"{json.dumps(tea)}\n" for tea in TEAS)


def read(content, name="teas.json", **options):
    content = content if isinstance(content, str) else json.dumps(content)
    return parse_table(content.encode(), name, ReadOptions(**options)).to_dict("records")


@pytest.mark.parametrize("name", ["teas.json", "teas.txt"])
@pytest.mark.parametrize(
    "content",
    [
        TEAS,
        LINES,
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n"),
        "\n".join(json.dumps(tea, indent=2) for tea in TEAS),
        {"total": 2, "items": TEAS, "errors": []},
        {"data": {"search": {"results": TEAS}}},
        *(pd.DataFrame(TEAS).to_json(orient=orient) for orient in ("columns", "split", "records", "table")),
    ],
)
def test_each_layout_gives_the_same_records(content, name):
    assert read(content, name) == TEAS


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ({"items": TEAS, "facets": [{"a": 1}]}, "items"),
        ({"the items": TEAS}, "the items"),
        ({"edges": [{"node": tea} for tea in TEAS]}, "edges[].node"),
        ({"x": TEAS[0], "y": TEAS[1]}, "*"),
        ("".join(f"{json.dumps({'items': [tea]})}\n" for tea in TEAS), "items"),
    ],
)
def test_a_key_says_where_the_records_are(content, key):
    assert read(content, json_key=key) == TEAS


def test_json_lines_may_hold_one_record_or_none():
    record = {"name": "Tea", "reviews": [{"stars": 4}]}
    assert read(record, "teas.jsonl") == [record]
    assert read("", "teas.jsonl") == read("[\n\n]") == []


def test_values_stay_as_they_were_whichever_batch_a_field_first_comes_in(monkeypatch):
    monkeypatch.setattr(json_records, "_BATCH_CHARACTERS", 1)
    records = [{"id": 2**70}, {"id": 1, "offer": {"price": 4.5}}, {"id": None}, {"id": True, "\ud800": "\ud800"}]
    table = parse_table("\n".join(map(json.dumps, records)).encode(), "teas.jsonl")
    assert repr(table.to_dict("list")) == repr(
        {"id": [2**70, 1, None, True], "offer.price": [None, 4.5, None, None], "?": [None, None, None, "\ud800"]}
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"a": 1},\n{"a": 2}', "cut off in line 3"),
        ('[\n{"a": 1},\n{"a": "te', "cut off in line 3"),
        (LINES + '{"name": "Ma', "cut off in line 3"),
        (LINES + "Traceback (most recent call last):\n", "line 3, column 1 has 'Traceback"),
        ('{"data": [], "errors": [{"text": "denied"}]}', "under 'data', 'errors'. Set read.json_key"),
        (LINES + "[1]\n", "line 3 is not an object"),
        ('[{"a": 1}]\n[{"a": 2}]', "a second array starts in line 2"),
        ('[{"a": 1},\n]', "a comma with nothing after it"),
        ('// teas\n[{"a": 1}]', "line 1, column 1 has a comment"),
        ("[{'a': 1}]", "single quotes"),
        ('```json\n[{"a": 1}]\n```', "Markdown code fence"),
        ([["a", "b"]], 'record 1 is ["a", "b"], not an object'),
        ({"items": TEAS, "ads": TEAS}, "under 'items', 'ads'. Set read.json_key"),
        ({"x": TEAS[0], "y": TEAS[0]}, "an object of objects"),
        ('[{"a": ' + "9" * 5000 + "}]", "thousands of digits"),
        ("[" + '{"a":' * 70 + "1" + "}" * 70 + "]", "nested more than 64 levels"),
        ("[" * 100_000, "nested more than 64 levels"),
        ([{f"id{number}": 1} for number in range(6000)], "more than 5,000 columns"),
        ([{"a": "x" * 10_000_001}], "the field 'a' has a cell of more than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_json_that_is_cut_off_ambiguous_or_past_a_limit_is_refused(content, cause):
    with pytest.raises(TableUnreadable, match=re.escape(cause)):
        read(content)


def test_a_wrong_key_is_answered_with_the_right_one():
    with pytest.raises(TableUnreadable, match=r"no records under 'item'\. There are some under 'data\.items'"):
        read({"data": {"items": TEAS}}, json_key="item")
