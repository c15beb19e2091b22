"""One table of values, which checking, conversion, induction, repair and the exports must all read alike."""

from datetime import date, timedelta
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapro
from datapro import Wrapper
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.dates import to_date, write_date
from datapro.patterns.types.links import is_link
from datapro.patterns.types.numbers import to_integer, to_number
from datapro.patterns.types.quantities import read_quantity
from tests.maintenance.shops import page
from tests.wrappers.export.exported import assert_same_records

# Each text has a digit for {}: its kind, its notation, the conversion, and the value with the same digit.
CASES = [
    ("$1,29{}.50", "money", "$N", "number", "129{}.5"),
    ("1’23{}.50 CHF", "money", "N CHF", "number", "123{}.5"),
    ("CHF 1'29{}.50", "money", "CHF N", "number", "129{}.5"),
    ("1.29{},50 €", "money", "N €", "number", "129{}.5"),
    ("1 29{},50 kr", "money", "N kr", "number", "129{}.5"),
    ("1\u202f29{},50\u00a0€", "money", "N €", "number", "129{}.5"),
    ("{},40 zł", "money", "N zł", "number", "{}.4"),
    ("₹1,29,90{}.25", "money", "₹N", "number", "12990{}.25"),
    ("-R${},50", "money", "R$N", "number", "-{}.5"),
    ("−{}.5 °C", "number", "N °C", "number", "-{}.5"),
    ("0,{}25 l", "number", "N l", "number", "0.{}25"),
    ("8{}.5 m2", "number", "N m2", "number", "8{}.5"),
    ("1.23{}.567 visits", "number", "N visit", "integer", "123{}567"),
    ("{}.5e-3 mol", "number", "N mol", "number", "0.00{}5"),
    ("1{} marca 2024", "date", "N Month YYYY", "date", "2024-03-1{}"),
    ("1{} de marzo de 2024", "date", "N de Month de YYYY", "date", "2024-03-1{}"),
    ("1{} марта 2024", "date", "N Month YYYY", "date", "2024-03-1{}"),
    ("1{} Μαρτίου 2024", "date", "N Month YYYY", "date", "2024-03-1{}"),
    ("1{}. März 2024", "date", "N. Month YYYY", "date", "2024-03-1{}"),
    ("1{} out 2024", "date", "N Month YYYY", "date", "2024-10-1{}"),
    ("2024. március 1{}.", "date", "YYYY. Month N.", "date", "2024-03-1{}"),
    ("2024年3月1{}日", "date", "YYYY年N月N日", "date", "2024-03-1{}"),
    ("March 1{}th, 2024", "date", "Month N, YYYY", "date", "2024-03-1{}"),
    ("Tue, 1{} Mar 2024 10:30 GMT", "date", "Weekday, N Month YYYY hh:mm zone", "date", "2024-03-1{}"),
    ("Tue Mar 1{} 10:30:00 2024", "date", "Weekday Month N hh:mm YYYY", "date", "2024-03-1{}"),
    ("1{}-Mar-24", "date", "N-Month-N", "date", "2024-03-1{}"),
    ("2{}. 3. 2024", "date", "N. N. YYYY", "date", "2024-03-2{}"),
    ("2{}/04/69", "date", "N/N/N", "date", "1969-04-2{}"),
    ("/tea/{}", "url", None, "url", "https://shop.example/tea/{}"),
    ("//cdn.example/{}.jpg", "url", None, "url", "https://cdn.example/{}.jpg"),
]
FIELDS = ("text", "kind", "notation", "convert", "value")
NAMES = ("Assam", "Keemun", "Sencha", "Oolong", "Rooibos", "Matcha", "Ceylon", "Nilgiri", "Yunnan")
OLD, NEW = range(1, 7), range(7, 10)


def records(convert, value, digits):
    read = {"number": float, "integer": int}.get(convert, str)
    return [{"name": NAMES[digit - 1], "fact": read(value.format(digit))} for digit in digits]


def listed(text, convert, digits, row="<li><b>{}</b>{}</li>"):
    fact = '<a href="{}">More</a>' if convert == "url" else "<i>{}</i>"
    return page("".join(row.format(NAMES[digit - 1], fact.format(escape(text.format(digit)))) for digit in digits))


@pytest.mark.parametrize(FIELDS, CASES)
def test_the_check_reads_it(text, kind, notation, convert, value):
    field = datapro.learn([{"fact": text.format(digit)} for digit in OLD]).columns["fact"]
    assert field.kind == kind
    example, expected = next(iter(field.sample)), records(convert, value, OLD)[0]["fact"]
    if kind == "date":
        reading = read_date(example)
        assert (reading.notation, date(*reading.day).isoformat()) == (notation, expected)
    elif kind != "url":
        quantity = read_quantity(example)
        assert (quantity.notation, quantity.size, quantity.is_negative) == (notation, abs(expected), expected < 0)


@pytest.mark.parametrize(FIELDS, CASES)
def test_a_rule_and_its_exports_convert_it(text, kind, notation, convert, value):
    fact = {"css": "a::attr(href)" if kind == "url" else "i", "convert": convert}
    wrapper = Wrapper({"rows": "li", "fields": {"name": "b", "fact": fact}})
    assert assert_same_records(wrapper, listed(text, convert, OLD).text) == records(convert, value, OLD)


@pytest.mark.parametrize(FIELDS, CASES)
def test_induction_converts_it(text, kind, notation, convert, value):
    wrapper = datapro.induce([(listed(text, convert, OLD), records(convert, value, OLD))])
    assert wrapper.extract(listed(text, convert, NEW)) == records(convert, value, NEW)


@pytest.mark.parametrize(FIELDS, CASES)
def test_repair_finds_it_from_the_converted_values(text, kind, notation, convert, value):
    known = records(convert, value, OLD)
    redesigned = listed(text, convert, range(1, 10), '<div class="tea"><h3>{}</h3>{}</div>')
    result = datapro.repair(datapro.learn(known), [redesigned])
    assert result.proposal.extract(redesigned) == records(convert, value, range(1, 10))


@pytest.mark.parametrize(
    ("convert", "text", "value"),
    [
        (to_number, "from $1,299.50 each", 1299.5),
        (to_number, "1.250", 1.25),
        (to_number, "1,250", 1250),
        (to_number, "QX-22", 22),
        (to_number, "10-20", 10),
        (to_number, "sizes 1,2,3", 1),
        (to_number, "51.507,0.127", 51.507),
        (to_number, "5501 635 Ocean Freeway", 5501),
        (to_number, "ac9e93", 9),
        (to_number, "1.2K reviews", 1.2),
        (to_number, "١٢٣", 123),
        (to_number, "9e999", None),
        (to_number, "Sold out", None),
        (to_integer, "12.9 kg", 12),
        (to_integer, "1.5e3", 1500),
        (to_date, "Posted March 5th, 2024 at 4:30 pm", "2024-03-05"),
        (to_date, "© 2023 March 5, 2024", "2024-03-05"),
        (to_date, "Order 12 2024-03-05", "2024-03-05"),
        (to_date, "02/30/2024", None),
        (to_date, "iPhone 15 Pro 2023", None),
        (to_date, "/notes/2022-03/mar-28.md", None),
    ],
)
def test_a_value_is_found_in_other_text(convert, text, value):
    assert convert(text) == value


def test_a_given_decimal_mark_is_not_second_guessed():
    assert (to_number("8,40", decimal="."), to_number("1.250", decimal=",")) == (8, 1250)


def test_a_multiple_counts_towards_the_size_that_is_checked():
    quantity = read_quantity("1.2K reviews")
    assert (quantity.size, quantity.notation) == (1200, "N review")


@pytest.mark.parametrize(
    "text", ["10.0.0.1", "555-123-4567", "45/67/2024", "May contain nuts", "1.2.3000", "iPad Pro 11", "Set 3"]
)
def test_other_numbers_are_not_dates(text):
    assert read_date(text) is None


@pytest.mark.parametrize("text", ["March 2024", "5 March", "Mar 5", "2024年3月", "10:30 pm", "3 days ago"])
def test_part_of_a_date_has_a_notation_but_cannot_be_converted(text):
    assert read_date(text) is not None
    assert to_date(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("https://a.example/My File.pdf", "/a/b", "www.a.example/x", "img/tea.jpg")),
        *((text, False) for text in ("N/A", "Node.js", "Node.js/Vue.js", "and/or", "")),
    ],
)
def test_links(text, expected):
    assert is_link(text) is expected


@given(st.integers(0, 60_000), st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%B %-d, %Y", "%-d %b %Y", "%d-%b-%Y"]))
def test_a_written_date_is_read_back(days, notation):
    when = date(1900, 1, 1) + timedelta(days)
    text = write_date(when, notation)
    assert to_date(text, dayfirst=True) == when.isoformat()
    assert read_date(text).day >= when.timetuple()[:3]


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'.", "’."]))
def test_a_written_amount_is_read_back(cents, marks):
    text = f"{cents / 100:,.2f} €".translate(str.maketrans(",.", marks))
    assert to_number(text) == cents / 100
    assert read_quantity(text).size == abs(cents) / 100


@given(st.text("0123456789 ,.'-+e$K/:年月Mar", max_size=14))
def test_the_check_and_the_conversion_never_disagree(text):
    if (quantity := read_quantity(text)) and not {"K", "M"} & set(text) and (number := to_number(text)) is not None:
        assert quantity.size == abs(number)
    if (reading := read_date(text)) and to_date(text):
        assert date(*reading.day).isoformat() in (to_date(text), to_date(text, dayfirst=True))
