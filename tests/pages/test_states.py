"""The pages in `frameworks/` are built by the real frameworks, and show none of their teas in the HTML."""

import json
from pathlib import Path

import pytest

import datapro
from datapro import Page, Wrapper
from datapro.pages.diagnosis import NEEDS_JAVASCRIPT, diagnose_page
from datapro.pages.json_contents import json_documents
from datapro.pages.lookups import states_of
from datapro.wrappers.rules import RuleInvalid

BUILT = Path(__file__).with_name("frameworks")
ROWS = {
    "apollo": {"state": "apollo", "json": "teas"},
    "next": {"state": "next", "json": "teas"},
    "nuxt2": {"state": "nuxt", "json": "data[*].teas"},
    "nuxt3": {"state": "nuxt", "json": "data.shop.teas"},
    "nuxt3-static.json": {"state": "nuxt", "json": "data.shop.teas"},
    "sveltekit": {"state": "sveltekit", "json": "teas"},
    "sveltekit-fetched": {"state": "sveltekit", "json": "teas"},
}
BRANCHING_CACHE = {"ROOT_QUERY": {"__ref": "0"}} | {str(n): {"a": [{"__ref": str(n + 1)}] * 4} for n in range(9)}
PRICE = {"css": ".price", "convert": "number"}
NAMES = ["Smoky Harbour", "First Frost", 'The "Blue" Hour', "Monsoon <Gold>", "$5 Breakfast", "Thé du Matin"]
TEAS = [
    {
        "code": f"TM-{1040 + n}",
        "name": name,
        "price": [7.5, 12.25, 7.5, 0.95, 5.0, 1200.0, 18.4, 9.1][n],
        "origin": ["Nepal", "Kenya", "Việt Nam"][n % 3],
        "added": f"2024-0{n + 1}-05",
        "story": " ".join(["Picked at 2 °C."] * 70) if n == 1 else f"Lot {n}.",
    }
    for n, name in enumerate([*NAMES, "Quiet Hill", "Red Lantern"])
]


def built(name):
    return Page.from_file(BUILT / (name if "." in name else f"{name}.html"))


def script(text, attributes=""):
    return Page(f"<div id=root></div><script {attributes}>{text}</script>")


def flight(*rows):
    return script(f"self.__next_f.push({json.dumps([1, ''.join(rows)])})")


@pytest.mark.parametrize("name", ROWS)
def test_two_examples_give_every_item_in_a_frameworks_state(name):
    wrapper = datapro.induce([(built(name), TEAS[:2])])
    assert wrapper.to_dict()["rows"] == ROWS[name]
    assert wrapper.extract(built(name)) == TEAS
    assert diagnose_page(built(name)) is None


@pytest.mark.parametrize("name", ROWS)
def test_a_list_that_moves_into_a_frameworks_state_is_repaired(name):
    old = Wrapper({"rows": "li", "fields": {field: f".{field}" for field in TEAS[0]} | {"price": PRICE}})
    result = datapro.repair(datapro.learn(TEAS), [built(name)], wrapper=old)
    assert result.wrapper.extract(built(name)) == TEAS


def test_a_static_nuxt_page_leaves_its_data_to_a_file_that_is_still_a_reply():
    assert Wrapper({"rows": ROWS["nuxt3"], "fields": {"name": {"json": "name"}}}).extract(built("nuxt3-static")) == []
    assert built("nuxt3-static.json").data[0]["data"] == 1
    assert states_of(Page('[{"data": 1, "prerenderedAt": 5}, 7]')) == {}


def test_only_a_wrapper_that_reads_state_needs_the_newer_format():
    wrapper = Wrapper({"rows": ROWS["next"], "fields": {"name": {"json": "name"}}})
    assert wrapper.to_dict()["version"] == 2
    assert Wrapper.from_dict(wrapper.to_dict()) == wrapper
    assert Wrapper({"fields": {"state": "td.state"}}).to_dict()["version"] == 1


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"state": "next"}, "needs 'json'"),
        ({"state": "nextjs", "json": "a"}, "next, nuxt, sveltekit, apollo"),
        ({"state": "next", "css": "p", "json": "a"}, "both"),
    ],
)
def test_a_rule_for_state_that_cannot_work_is_refused(rule, said):
    with pytest.raises(RuleInvalid, match=said):
        Wrapper({"fields": {"x": rule}})


@pytest.mark.parametrize(
    "call", ["Shop.init({a: 1})", "init('grid', 2, el, {\"a\": 1}, [3]);", "$(() => init(JSON.parse('{\"a\":1}')))"]
)
def test_json_passed_to_a_function(call):
    assert states_of(script(call)) == {"init()": [{"a": 1}]}


def test_settings_passed_to_a_function_do_not_hide_a_shell():
    page = script("gtag('config', 'G-1', {page: 'shop', mode: 'basic', region: 'eu', user: 'none'})")
    assert diagnose_page(page).kind == NEEDS_JAVASCRIPT


def test_apollos_cache_is_found_inside_other_state_and_its_cycles_end():
    cache = {
        "ROOT_QUERY": {'tea({"id":1})': {"__ref": "Tea:1"}},
        "Tea:1": {"name": "Sencha", "maker": {"type": "id", "id": "Maker:1"}},
        "Maker:1": {"name": "Acme", "teas": [{"__ref": "Tea:1"}, {"__ref": "Gone:1"}]},
    }
    page = script(json.dumps({"props": {"apolloState": cache}}), "id=__NEXT_DATA__")
    assert states_of(page)["apollo"] == [{"tea": {"name": "Sencha", "maker": {"name": "Acme", "teas": [None, None]}}}]


def test_flight_data_follows_promises_and_leaves_a_long_text_as_it_is():
    element = '0:["$","$L1",null,{"later":"$@2","text":"$3","loop":"$4","big":"$n12"}]\n'
    page = flight(':HL["/a.css","style"]\n', element, "3:T4,$2é", '2:{"a":1}\n', '4:"$4"\n')
    assert states_of(page)["next"] == [{"later": {"a": 1}, "text": "$2é", "loop": None, "big": "12"}]


def test_the_special_types_of_nuxt():
    values = [{"map": 1, "set": 3, "bare": 4, "none": 5}, ["Map", 2, 2], "k", ["Set", 2], ["null", "a", 2], ["Ref", 5]]
    page = script(json.dumps(values), "id=__NUXT_DATA__")
    assert states_of(page)["nuxt"] == [{"map": {"k": "k"}, "set": ["k"], "bare": {"a": "k"}, "none": None}]
    values = [{"stock": 1, "unset": 3, "boxed": 5}, ["EmptyRef", 2], "0", ["EmptyRef", 4], "_", ["Object", 2]]
    assert states_of(script(json.dumps(values), "id=__NUXT_DATA__"))["nuxt"] == [
        {"stock": 0, "unset": None, "boxed": 2}
    ]


def test_rare_literals_do_not_spoil_their_object():
    page = script(r"init({cup: '\u{1F375}', day: new Date(2024, 0, 5), n: 1})")
    assert states_of(page) == {"init()": [{"cup": "🍵", "day": None, "n": 1}]}


def test_things_that_share_one_large_node_are_read_within_a_bound():
    things = [{"@id": "a", "big": [1] * 600}, *[{"@type": "T", "of": {"@id": "a"}}] * 600]
    page = script(json.dumps(things), "type=application/ld+json")
    assert 0 < sum(contents.size for _, contents in json_documents(page)) < 6 * len(page.text)


@pytest.mark.parametrize(
    "page",
    [
        script(json.dumps([[n + 1] * 9 for n in range(30)]), "id=__NUXT_DATA__"),
        script("__NUXT__=(function(a,b){a[0]=b;a[1]=b;b[0]=a;b[1]=a;return [a,b]}([],[]))"),
        flight(
            '0:["$","$L1",null,{"a":"$1"}]\n', *(f"{n:x}:{json.dumps([f'${n + 1:x}'] * 9)}\n" for n in range(1, 30))
        ),
        flight('0:["$","$L1",null,{"a":"$1"}]\n', *(f'{n:x}:"${n + 1:x}"\n' for n in range(1, 3000))),
    ],
    ids=["nuxt 3", "nuxt 2", "flight", "a long chain"],
)
def test_references_cannot_make_a_small_page_huge(page):
    assert len(json.dumps(states_of(page))) < 50 * len(page.text)


def test_nor_can_a_long_text_or_many_caches():
    page = script(json.dumps([[1] * 5000, "x" * 9000]), "id=__NUXT_DATA__")
    assert len(json.dumps(states_of(page))) < 500 * len(page.text)
    page = script(json.dumps([BRANCHING_CACHE] * 20))
    assert len(json.dumps(states_of(page))) < 150 * len(page.text)


def rows_of_arrays(layout):
    people = [
        ("Ana Ruiz", 512, 9),
        ("Bo Lind", 77, 31),
        ("Cy Okoro", 1204, 6),
        ("Di Marsh", 38, 140),
        ("Ed Voss", 3, 25),
    ]
    page = script(f"load({json.dumps({'data': layout(people)})})")
    return page, [{"name": name, "posts": posts, "likes": likes} for name, posts, likes in people]


def test_nameless_arrays_are_read_by_place_and_found_again_when_they_shift():
    old, records = rows_of_arrays(lambda people: [None, [[name, None, [a, b]] for name, a, b in people]])
    new, _ = rows_of_arrays(lambda people: [None, None, [[None, name, None, [0, a, b]] for name, a, b in people]])
    wrapper = datapro.induce([(old, records[:3])])
    assert wrapper.extract(old) == records
    result = datapro.repair(datapro.learn(records), [new], wrapper=wrapper)
    assert result.wrapper.extract(new) == records
