"""Wrappers learned from examples, and run on pages that they were not learned from."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings

import datapro
from datapro import DataProError, Page, Wrapper
from datapro.wrappers.induction.examples import ExamplesUnusable
from tests.maintenance.shops import NEW, OLD, detail_examples, details, extracted, listing, only, page, repaired
from tests.pages.soups import MARKUP

ROW = '<li class="good"><h3>{name}</h3><s>{was}</s> <span class="price">{price}</span><p>Ref: {ref}</p></li>'
FIELDS = ("name", "price", "ref")


@pytest.mark.parametrize("rows", [[0], [3], [0, 1], [2, 9, 17], range(24)])
def test_some_rows_of_a_page_teach_all_of_them(rows):
    wrapper = datapro.induce([(listing(ROW, OLD), only([OLD[n] for n in rows], *FIELDS))])
    assert wrapper.extract(listing(ROW, NEW)) == only(NEW, *FIELDS)


@pytest.mark.parametrize("mistake", [{"price": "$1.23"}, {"price": OLD[2]["was"]}, {"name": "Tpyo"}, {"ref": None}])
def test_one_mistake_in_the_examples_is_outvoted_and_named(mistake, recwarn):
    records = only(OLD[:4], *FIELDS)
    records[2] |= mistake
    assert datapro.induce([(listing(ROW, OLD), records)]).extract(listing(ROW, NEW)) == only(NEW, *FIELDS)
    said = [f"'{name}' does not give 1 of its 4 example values: \"{text}\"" for name, text in mistake.items() if text]
    assert len(recwarn) == len(said)
    assert all(part in str(warning.message) for part, warning in zip(said, recwarn, strict=True))


def learned(design, values, new):
    """What the rule from some pages of one value each gives on another."""
    wrapper = datapro.induce([(Page(design.format(value)), {"x": value}) for value in values])
    return wrapper.extract(Page(design.format(new)))[0]["x"]


def test_a_label_that_also_stands_earlier_on_the_page_is_not_relied_on():
    design = "<p><a href=/>teas</a> <a href=/t>teas</a></p><h1>teas: {0}</h1><div><i>new</i><i>{0}</i></div>"
    assert learned(design, ["T1", "T2", "T3"], "T4") == "T4"


def test_a_whole_element_beats_a_cut_from_the_text_around_it():
    design = "<ol class=crumbs><li><a>Home</a></li> <li><a>{}</a></li> <li>This tea</li></ol>"
    assert learned(design, ["Green", "Black", "Oolong"], "Herbal Blends") == "Herbal Blends"


def test_a_date_is_read_from_its_own_element_and_not_picked_from_what_surrounds_it():
    design = "<article><p>{}</p> <p><span><i>{}</i></span></p></article>"
    days = ["1990-04-29", "1965-03-03", "2002-02-10"]
    wrapper = datapro.induce([(Page(design.format("Moved.", day)), {"x": day}) for day in days])
    assert wrapper.extract(Page(design.format("Moved on 2011-05-06.", "1971-01-02"))) == [{"x": "1971-01-02"}]


def test_a_rule_does_not_rest_on_the_state_of_the_example_items():
    wrapper = datapro.induce(
        [(Page(f'<p>Tea</p><p class="instock note">{n} kg</p>'), {"x": f"{n} kg"}) for n in (1, 2)]
    )
    assert wrapper.extract(Page('<p>Tea</p><p class="outofstock note">0 kg</p>')) == [{"x": "0 kg"}]


def test_a_later_number_in_a_text_is_found_by_its_word():
    wrapper = datapro.induce([(Page(f"<p>4.{n}/5 ({n},204 votes)</p>"), {"x": n * 1000 + 204}) for n in (1, 2, 3)])
    assert wrapper.extract(Page("<p>3/5 (1 vote)</p>")) == [{"x": 1}]


def test_dates_keep_their_notation_when_one_month_is_as_short_as_its_abbreviation():
    assert learned("<time>{}</time>", ["May 03 1997", "Oct 12 2001", "Jul 27 2007"], "Feb 01 1982") == "Feb 01 1982"


def test_examples_that_are_numbers_give_numbers():
    assert learned("<b>{}</b>", [7.5, 12.25], 3.5) == 3.5


@pytest.mark.parametrize(
    ("design", "rule"),
    [
        ('<div class="css-1x9k2a"><b class="maker css-8fh3k1">{maker}</b></div>', {"css": "b.maker"}),
        ('<b itemprop="brand" class="x">{maker}</b>', {"css": 'b[itemprop="brand"]'}),
        ("<dl><dt>Ref</dt><dd>{ref}</dd><dt>Maker</dt><dd>{maker}</dd></dl>", {"label": "Maker"}),
        ('<meta property="brand" content="{maker}">', {"css": 'meta[property="brand"]', "attr": "content"}),
        (
            '<script type="application/ld+json">{{"@type": "Product", "brand": "{maker}"}}</script>',
            {"ld": "Product", "json": "brand"},
        ),
    ],
)
def test_the_rule_is_the_one_that_a_person_would_write(design, rule):
    wrapper = datapro.induce(detail_examples("<h1>{name}</h1>" + design, "name", "maker", goods=OLD[:3]))
    assert wrapper.to_dict()["fields"] == {"name": {"css": "h1"}, "maker": rule}


def test_the_old_scrapers_clean_up_is_learned():
    row = '<li><a href="/p/{}">{}</a> <b>{}</b> <i>{}</i></li>'
    old = page(row.format(1, "Pen", "$1,299.00", "March 5, 2024") + row.format(2, "Ink", "$8.50", "May 17, 2024"))
    records = [
        {"url": "https://shop.example/p/1", "price": 1299.0, "date": "2024-03-05"},
        {"url": "https://shop.example/p/2", "price": 8.5, "date": "2024-05-17"},
    ]
    new = page(row.format(3, "Pad", "$2,000.25", "June 1, 2025"))
    wanted = [{"url": "https://shop.example/p/3", "price": 2000.25, "date": "2025-06-01"}]
    assert datapro.induce([(old, records)]).extract(new) == wanted


def test_records_that_are_runs_of_siblings():
    design = "<h3>{name}</h3><p>{price}</p><small>{ref}</small>"
    wrapper = datapro.induce([(listing(design, OLD, "{}"), only(OLD[:3], *FIELDS))])
    assert wrapper.extract(listing(design, NEW, "{}")) == only(NEW, *FIELDS)


def test_a_json_reply_gets_paths():
    old, new = (Page(json.dumps({"data": {"goods": goods}})) for goods in (OLD, NEW))
    assert datapro.induce([(old, only(OLD[:2], *FIELDS))]).extract(new) == only(NEW, *FIELDS)


def test_pages_of_two_designs_get_fallbacks():
    one, other = '<h1>{name}</h1><b class="price">{price}</b>', '<h2 class="t">{name}</h2><i class="cost">{price}</i>'
    examples = detail_examples(one, "name", "price", goods=OLD[:4])
    examples += detail_examples(other, "name", "price", goods=OLD[4:6])
    pages = details(one, NEW[:5]) + details(other, NEW[5:])
    assert extracted(datapro.induce(examples), pages) == only(NEW, "name", "price")


def test_a_wrapper_holds_no_values():
    assert datapro.induce([(listing(ROW, OLD), only(OLD, *FIELDS))]).extract(page("")) == []


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "no example values"),
        ([(listing(ROW, OLD), [{"name": None}])], "no example values"),
        ([("<p>Pen</p>", [{"name": "Pen"}])], "pair of a Page and its records"),
        ([(Page(""), [{"name": "Pen"}])], r"'name' \(such as 'Pen'\) are on none of their pages"),
        ([(listing(ROW, OLD), [{"name": OLD[0]["name"], "colour": "Mauve"}])], "'colour'"),
    ],
)
def test_unusable_examples_are_refused_with_their_fault(examples, message):
    with pytest.raises(DataProError, match=message):
        datapro.induce(examples)


@settings(max_examples=60)
@given(MARKUP)
def test_any_markup_gives_a_wrapper_that_reads_its_example_or_a_refusal(source):
    shown = Page(source + "<b>Green Tea</b>")
    with suppress(ExamplesUnusable):
        wrapper = Wrapper.from_dict(datapro.induce([(shown, [{"name": "Green Tea"}])]).to_dict())
        assert wrapper.extract(shown)[0]["name"].replace(" ", "") == "GreenTea"


def test_a_field_that_no_rule_reaches_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="No rule gives the example values of 'code'"):
        wrapper = datapro.induce([(page("<h1>Pen</h1><!-- QX-2291 -->"), [{"name": "Pen", "code": "QX-2291"}])])
    assert wrapper.fields == ("name",)


def test_a_list_is_found_among_many_of_its_parts():
    needs = [f"{n} cups of {one['name']}" for n, one in enumerate(OLD * 2)]
    shown = "".join(f'<p class="{chr(97 + n // 26)}{chr(97 + n % 26)}x">{needs[0]}</p>' for n in range(60))
    wrapper = datapro.induce([(page(f"{shown}<ul><li>{'</li><li>'.join(needs)}</li></ul>"), [{"needs": needs}])])
    assert wrapper.extract(page("<ul><li>1 egg</li><li>2 limes</li></ul>")) == [{"needs": ["1 egg", "2 limes"]}]


def test_a_cut_on_a_later_line_gives_that_line():
    design = "<h1>{name}</h1><p>In stock<br>Ships today<br>from {maker} (abroad)</p>"
    wrapper = datapro.induce(detail_examples(design, "name", "maker", goods=OLD[:4]))
    assert extracted(wrapper, details(design, NEW)) == only(NEW, "name", "maker")


def test_a_code_with_two_hyphens_is_no_date():
    old, new = ([one | {"ref": f"2-14-0{500 + n}"} for n, one in enumerate(goods)] for goods in (OLD, NEW))
    shown = listing(ROW, new)
    assert repaired([(listing(ROW, old), only(old, *FIELDS))], [shown], "records").proposal.extract(shown) == only(
        new, *FIELDS
    )


def test_the_second_of_like_siblings_in_a_run_is_reached():
    design = "<h3>{name}</h3><p>Maker: {maker}<br>Ref: {ref}</p><p>{price}</p>"
    wrapper = datapro.induce([(listing(design, OLD, "{}"), only(OLD[:3], *FIELDS))])
    assert wrapper.extract(listing(design, NEW, "{}")) == only(NEW, *FIELDS)
