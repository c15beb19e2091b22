"""Whatever a page holds, the parsers answer or refuse; they never crash."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from datapro import Page
from datapro.pages.binary import binary_kind
from datapro.pages.embedded import assignments, parse_json
from datapro.pages.implied_tags import close_implied_tags
from datapro.pages.json_ld import things_by_type
from datapro.pages.labels import find_label
from datapro.pages.literals import value_at
from datapro.pages.references import unfold
from datapro.pages.states import reply_states, states_by_name
from datapro.pages.tables import Grid
from datapro.pages.text import lines_of, markup_lines, text_of
from datapro.wrappers.induction.page_index import PageIndex
from tests.pages.soups import MARKUP, SCRIPTS

quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["@id", "@type", "@graph", "a"]), inner, max_size=3)
    ),
    max_leaves=10,
)


@quick
@given(st.binary(max_size=80), st.sampled_from(["", "utf-8", "idna", "punycode", "undefined", "rot13", "shift_jis"]))
def test_any_bytes_decode_to_text(body, charset):
    if not binary_kind(body):
        page = Page(body, headers={"Content-Type": f"text/html; charset={charset}"})
        assert isinstance(page.text, str)
        assert page.root is not None


@quick
@given(SCRIPTS)
def test_any_script_gives_containers_or_nothing(script):
    assert isinstance(parse_json(script), dict | list | None)
    assert all(isinstance(value, dict | list) for value in assignments(script).values())


@quick
@given(st.lists(JSON, min_size=1, max_size=3))
def test_json_reads_the_same_as_a_javascript_literal(value):
    with_trailing_comma = json.dumps(value)[:-1] + ",]"
    assert assignments(f"var state = {with_trailing_comma};") == {"state": value}
    assert all(things for things in things_by_type([json.dumps(value)]).values())


STATE = st.recursive(
    st.none()
    | st.integers(-2, 5)
    | st.sampled_from(["$", "$L1", "$0", "$1:a:props", "$@0:3", "$D", "Map", "Set", "null", "Ref", "Date", "a", "id"])
    | st.sampled_from(["EmptyRef", "Object", "0"]),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(
            st.sampled_from(["ROOT_QUERY", "__ref", "type", "id", "a", "data", "body"]), inner, max_size=4
        )
    ),
    max_leaves=15,
)


@quick
@given(STATE, STATE, SCRIPTS)
def test_any_state_gives_plain_json(one, other, script):
    text = json.dumps([one, other])
    rows = f"0:{json.dumps(['$', '$L1', None, {'a': one}])}\n1:{json.dumps(other)}\n{script}"
    scripts = [
        ("__NUXT_DATA__", text),
        ("", f"__NUXT__=(function(a){{{script}"),
        ("", f"self.__next_f.push({json.dumps([1, rows])});self.__next_f.push({json.dumps([3, script])})"),
        ("", f"__sveltekit_a;start(a,{json.dumps({'data': one})})"),
        ("", json.dumps({"status": 200, "body": script, "ROOT_QUERY": one, "a": other})),
        ("", f"f({script}"),
    ]
    payload = [{"data": 1, "prerenderedAt": 2}, one, other]
    states = states_by_name(scripts) | reply_states(payload, len(text))
    assert json.loads(json.dumps(states)).keys() == states.keys()


@quick
@given(st.lists(st.lists(JSON, max_size=3), min_size=1, max_size=3))
def test_a_function_that_names_its_values_gives_them_back(values):
    names = ",".join("abc"[: len(values)])
    script = f"state=[(function({names}){{return [{names},a]}}({json.dumps(values)[1:-1]}))]"
    assert assignments(script) == {"state": [[*values, values[0]]]}


@quick
@given(JSON, st.integers(4060, 4100), SCRIPTS)
def test_json_far_into_a_script_is_read_whole_wherever_a_piece_ends(value, padding, after):
    data = ["x" * padding, value, float("-inf")]  # which only the reader of JSON knows
    text = " " * 5000 + json.dumps(data)
    assert value_at(text + after, 5000) == (data, len(text))


@quick
@given(st.lists(st.lists(st.integers(0, 5), max_size=4), min_size=6, max_size=6), st.integers(1, 30))
def test_any_graph_unfolds_to_a_bounded_tree(links, size):
    tree = unfold(0, links.__getitem__, size)
    assert json.dumps(tree).count("[") + json.dumps(tree).count("null") <= 5 * size + 1


NAMES = st.sampled_from(["a", "b", "c"])
NODES = st.recursive(
    st.fixed_dictionaries({"@id": NAMES}) | NAMES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.fixed_dictionaries(
            {"@type": st.sampled_from(["T", "s:T", ["T", "U", 1], None])},
            optional={"@id": NAMES, "x": inner, "@graph": inner, "mainEntity": inner},
        )
    ),
    max_leaves=8,
)


@settings(quick, max_examples=80)
@given(st.lists(NODES, max_size=3))
def test_any_linked_data_gives_plain_things_under_their_types(documents):
    things = things_by_type(map(json.dumps, documents))
    assert json.loads(json.dumps(things)) == things
    assert things.keys() <= {"T", "U"} and all("@type" in thing for found in things.values() for thing in found)
    if documents and isinstance(documents[0], dict) and documents[0].get("@type"):
        assert things["T"]


@quick
@given(MARKUP)
def test_the_readers_of_text_agree_on_any_markup(source):
    page = Page(source)
    outline = PageIndex(page)
    for element in page.root.iter("p", "div", "td", "b"):
        assert text_of(element) == " ".join(lines_of(element)) == outline.text(element)
    assert all(markup_lines(source))


@quick
@given(MARKUP)
def test_tables_and_labels_stay_within_any_markup(source):
    root = Page(close_implied_tags(source)).root
    for table in root.iter("table"):
        grid = Grid(table)
        for row in grid.rows:
            assert {grid.cell(row, column) for column in ("Maker", 1, 3)} <= {None, *table.iter("td", "th")}
    found = find_label(root, "Maker")
    assert found is None or found.text
