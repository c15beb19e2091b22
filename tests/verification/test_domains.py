"""Dates, numbers, money, URLs and codes: the notation is judged, never the value that moves with time."""

from datetime import UTC, date, datetime, timedelta

import pytest

import datapro
from datapro.patterns.debris import debris_in
from datapro.verification.backtest import backtest
from tests.verification.shop import column, faults, severities, shop_profile

N = range(40)
GERMAN = [
    "Januar",
    "Februar",
    "März",
    "April",
    "Mai",
    "Juni",
    "Juli",
    "August",
    "September",
    "Oktober",
    "November",
    "Dezember",
]
FRENCH = ["janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."]
NEWSPAPER = ["Jan.", "Feb.", "March", "April", "May", "June", "July", "Aug.", "Sept.", "Oct.", "Nov.", "Dec."]
DATE_NOTATIONS = {
    "short month": lambda d: f"{d:%b} {d.day}, {d.year}",
    "newspaper": lambda d: f"{NEWSPAPER[d.month - 1]} {d.day}, {d.year}",
    "weekday": lambda d: f"{d:%A, %d %B %Y}",
    "German": lambda d: f"{d.day}. {GERMAN[d.month - 1]} {d.year}",
    "French": lambda d: f"le {d.day} {FRENCH[d.month - 1]} {d.year}",
    "American": lambda d: f"{d.month}/{d.day}/{d.year}",
    "ISO": lambda d: d,
    "stamp": lambda d: datetime(d.year, d.month, d.day, d.day % 24, 30, tzinfo=UTC),
    "Japanese": lambda d: f"{d.year}年{d.month}月{d.day}日",
    "in a URL": lambda d: f"https://news.example/{d:%Y/%b/%d}/story-{d.toordinal()}".lower(),
    "in a code": lambda d: f"{d.year}-CV-{d.timetuple().tm_yday}",
}


def verdict(before, after):
    return datapro.learn(column(before)).verify(column(after))


def days(first, notation):
    return [notation(first + timedelta(days=n % 28)) for n in N]


def test_each_field_gets_its_kind():
    assert {name: field.kind for name, field in shop_profile().columns.items() if not field.is_list} == {
        "sku": "identifier",
        "title": "text",
        "maker": "text",
        "about": "text",
        "price": "money",
        "views": "number",
        "weight": "number",
        "added": "date",
        "stock": "category",
        "boxed": "boolean",
        "image": "url",
    }


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([f"{n * 37:05}" for n in N], "identifier"),
        ([9780000000000 + n * 7919 for n in N], "identifier"),
        ([1700000000 + n * 7919 for n in N], "number"),
        ([f"{n},50 zł" for n in N], "money"),
        ([f"{n + 1} Main Street" for n in N], "text"),
        (["In stock"] * 36 + [f"Only {n} left" for n in range(4)], "category"),
        (["NA", "DE", "FR", "ZA"] * 10, "category"),
    ],
)
def test_digits_are_not_always_a_number(values, kind):
    field = datapro.learn(column(values)).columns["value"]
    assert (field.kind, field.blank_share) == (kind, 0)


@pytest.mark.parametrize("notation", DATE_NOTATIONS.values(), ids=DATE_NOTATIONS)
def test_time_passing_is_no_fault(notation):
    for before, after in ((date(2025, 12, 4), date(2026, 1, 1)), (date(2025, 5, 1), date(2031, 9, 20))):
        assert verdict(days(before, notation), days(after, notation)).findings == ()


@pytest.mark.parametrize(("one", "other"), [*zip(DATE_NOTATIONS, list(DATE_NOTATIONS)[2:], strict=False)])
def test_another_date_notation_fails(one, other):
    before, after = (days(date(2025, 10, 1), DATE_NOTATIONS[name]) for name in (one, other))
    assert verdict(before, after).failed_fields == ["value"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([f"ND {60 + n}" for n in N], [f"ND {100 + n}" for n in N]),
        ([f"2025 ND {200 + n}" for n in N], [f"2026 ND {1 + n}" for n in N]),
        ([f"HW-{9950 + n}" for n in N], [f"HW-{10_000 + n}" for n in N]),
        (["In stock"] * 38 + ["Only 2 left"] * 2, ["In stock"] * 2 + [f"Only {n % 5 + 1} left" for n in range(38)]),
        (["3fa9c1d7e2b8f4a6c0de5b7a9f1c3e8d"] * 40, ["993955be58886f39137c56af8c5187c1"] * 40),
        ([9950 + n for n in N], [10_000 + n for n in N]),
        ([1 + n for n in N], [5001 + n for n in N]),
        ([f"${900 + 2 * n}.00" for n in N], [f"${1000 + 2 * n:,}.00" for n in N]),
        ([f"{900 + 2 * n} views" for n in N], [f"1.{n % 10}K views" for n in N]),
        ([f"{n % 9 + 1} hours ago" for n in N], ["yesterday", "2 days ago", "just now", "a week ago"] * 10),
        (["Ships in May", "In stock"] * 20, ["Ships in June", "In stock"] * 20),
    ],
)
def test_counters_and_labels_move_with_time(before, after):
    assert verdict(before, after).ok


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ([2400 + 3 * n for n in N], [2.4 + 0.003 * n for n in N], "scale_changed"),
        ([1700000000 + 7919 * n for n in N], [1700000000000 + 7919000 * n for n in N], "scale_changed"),
        ([f"{n + 1},250.50 €" for n in N], [f"{n + 1}.250,50 €" for n in N], "notation_changed"),
        ([f"${n + 1}.50" for n in N], [f"-${n + 1}.50" for n in N], "notation_changed"),
        ([f"{n * 37:05}" for n in N], [n * 37 for n in N], "format_changed"),
        ([f"Oak Mug {n}" for n in N], [f"Product Oak Jar {n}" for n in N], "format_changed"),
        (["In stock"] * 9 + ["Sold out", "Back soon", "Pre-order"], ["Buy now"] * 12, "stuck_value"),
        ([51.4 + n / 200 for n in N], [0 if n % 4 == 0 else 51.4 + n / 200 for n in N], "stuck_value"),
        (["USD"] * 40, ["EUR"] * 40, "notation_changed"),
        ([f"{n % 28 + 1} March 2025" for n in N], [f"{n % 28 + 1} März 2025" for n in N], "notation_changed"),
        ([f"Чайник номер {n}" for n in N], [f"Kettle number {n}" for n in N], "format_changed"),
        ([f"https://a.example/p/{n}" for n in N], [f"https://a.example/login?next={n}" for n in N], "notation_changed"),
    ],
)
def test_another_notation_scale_or_unit_fails(before, after, code):
    assert ("value", code) in faults(verdict(before, after))


def test_a_measure_may_fall_through_zero():
    runs = [column(round(6 - 0.4 * day + (n % 15 - 7) / 6, 1) for n in N) for day in range(30)]
    assert all(backtest(runs))


def test_dates_that_went_back_years_and_an_inverted_boolean_are_warnings():
    before, after = (days(date(year, 5, 1), str) for year in (2025, 2001))
    assert severities(verdict(before, after)) == {"scale_changed": "warning"}
    assert severities(verdict([n > 0 for n in N], [n == 0 for n in N])) == {"stuck_value": "warning"}


def test_unix_time_passing_is_no_fault():
    assert verdict([1700000000 + 7919 * n for n in N], [1790000000 + 7919 * n for n in N]).findings == ()


def test_some_files_in_a_new_folder_are_a_warning_and_all_of_them_a_fault():
    def files(moved):
        return [f"https://a.example/files/{'' if n < moved else 'orders/'}{n}.pdf" for n in N]

    assert severities(verdict(files(0), files(20))) == {"notation_changed": "warning"}
    assert severities(verdict(files(0), files(40))) == {"notation_changed": "critical"}


@pytest.mark.parametrize(
    ("before", "after", "severity"),
    [
        ({"-": 3}, {"-": 40}, "warning"),
        ({"-": 3}, {"-": 100}, "critical"),
        ({"-": 20}, {None: 40}, "critical"),
        ({}, {"-": 40}, "critical"),
        ({"N/A": 3}, {"N/A": 40}, "critical"),
    ],
)
def test_a_dash_that_the_site_is_known_to_write_follows_the_content(before, after, severity):
    def prices(blanks):
        cells = [cell for cell, count in blanks.items() for _ in range(count)]
        return cells + [f"${10 + n}.50" for n in range(100 - len(cells))]

    assert severities(verdict(prices(before), prices(after))) == {"blank_values": severity}


@pytest.mark.parametrize("text", ["R&D; sales", "SÃO PAULO", "a < b > c", "Âge", "AT&T", "<18 years"])
def test_honest_text_is_not_debris(text):
    assert debris_in(text) is None
