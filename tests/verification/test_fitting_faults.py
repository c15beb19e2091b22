"""Faults that keep the format, and honest changes that look like them. Each source has run daily for a while."""

from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random

import pytest

import datapro

MONDAY = datetime(2026, 3, 2, 6, tzinfo=UTC)
DEPARTMENTS = ("Garden", "Kitchen", "Toys", "Tools", "Books", "Sport")
WORDS = ("Amber", "Misty", "Golden", "Wild", "Silver", "Peak", "Harbour", "Orchard", "Valley", "Lantern", "River")


@cache
def item(number, day):
    own, today = Random(number), Random(number * 1000 + day)
    price = round(10 ** own.uniform(1.3, 3.3), 2) * (today.uniform(0.92, 1.08) if today.random() < 0.06 else 1)
    listed = datetime(2026, 1, 20, tzinfo=UTC) + timedelta(minutes=own.randrange(40 * 1440))
    return {
        "url": f"https://shop.example/item/{7000 + number}",
        "title": " ".join(own.sample(WORDS, 4)),
        "department": DEPARTMENTS[number % 6],
        "price": f"{price:.2f}",
        "sold": f"{price * (1 if number % 10 == 0 else own.uniform(0.7, 0.95)):.2f}",
        "weight": 3000 + number * 613 % 6000,
        "stock": "In stock" if own.random() < 0.8 else "Not in stock",
        "listed": f"{listed:%Y-%m-%dT%H:%M:%S}",
        "closes": f"{listed + timedelta(days=own.randrange(2, 9)):%Y-%m-%dT%H:%M:%S}",
        "ordered": f"{listed:%Y-%m-%d}",
        "ships": f"{listed + timedelta(days=own.randrange(2, 9)):%Y-%m-%d}",
        "lat": round(own.uniform(48, 54), 5),
        "lon": round(own.uniform(47, 55), 5),
    }


def items(day, count=240):
    return [item(number, day) for number in range(2 * day, 2 * day + count)]


def run_on(day, rows):
    return datapro.Run(rows, at=MONDAY + timedelta(days=day))


@pytest.fixture(scope="module")
def profile():
    return datapro.learn_runs([run_on(day, items(day)) for day in range(6)], key="url")


def changed(every, **new):
    """Today's rows, with these fields changed in one of so many."""
    return [
        row | {name: value(row) for name, value in new.items()} if at % every == 1 % every else row
        for at, row in enumerate(items(6))
    ]


def later(text, **period):
    return f"{datetime.fromisoformat(text) + timedelta(**period):%Y-%m-%dT%H:%M:%S}"


def other(name):
    return lambda row: Random(row["url"]).choice(items(5))[name]


def shifted(row):
    return dict(zip(row, ["New", *row.values()], strict=False))


FAILING = {
    "whole numbers scaled": (changed(1, weight=lambda row: row["weight"] * 100), "weight"),
    "some amounts cut": (changed(8, price=lambda row: f"{float(row['price']) / 1000:.2f}"), "price"),
    "instalment": (changed(1, price=lambda r: f"{(p := float(r['price'])) / (30 if p >= 500 else 1):.2f}"), "price"),
    "fourfold": (changed(4, price=lambda row: f"{float(row['price']) * 4:.2f}"), "price"),
    "other items' titles": (changed(3, title=other("title")), "title"),
    "other items' places": (changed(3, lat=other("lat")), "lat"),
    "copied, with some equal before": (changed(1, sold=lambda row: row["price"]), "sold"),
    "copied in part": (changed(3, lon=lambda row: row["lat"]), "lon"),
    "text doubled": (changed(1, title=lambda row: row["title"] * 2), "title"),
    "shifted right": ([shifted(row) if at % 3 else row for at, row in enumerate(items(6))], "price"),
    "error object": ([{"error": "rate limit exceeded"}], "price"),
    "group gone": ([row for row in items(6, 255) if row["department"] != "Toys"], "department"),
    "a quarter junk": (changed(4, price=lambda _: "Add to basket"), "price"),
}


@pytest.mark.parametrize(("rows", "field"), FAILING.values(), ids=FAILING)
def test_a_fault_fails_the_run(profile, rows, field):
    assert field in profile.verify(run_on(6, rows)).failed_fields


NOTICED = {
    "time zone": (changed(1, closes=lambda row: later(row["closes"], hours=6)), "closes"),
    "fetch time": (changed(1, listed=lambda row: later("2026-03-08T06:00:00", seconds=row["weight"] / 100)), "listed"),
    "one label takes over": (changed(1, stock=lambda _: "Not in stock"), "stock"),
    "keys all new": (changed(1, url=lambda row: f"{row['url']}?trk={row['weight']}"), "url"),
    "group blank": (changed(12, price=lambda _: None), "price"),
    "order broken": (
        [r | {"ordered": later(r["ships"], days=3)[:10]} if n % 4 else r for n, r in enumerate(items(6))],
        "ordered",
    ),
}


@pytest.mark.parametrize(("rows", "field"), NOTICED.values(), ids=NOTICED)
def test_a_doubtful_change_is_at_least_a_warning(profile, rows, field):
    assert field in [
        finding.field for finding in profile.verify(run_on(6, rows)).findings if finding.severity != "info"
    ]


def priced(every, factor):
    return changed(every, **{name: lambda r, n=name: f"{float(r[n]) * factor(r):.2f}" for name in ("price", "sold")})


SOUND = {
    "the next day": items(6),
    "a sale": priced(3, lambda row: Random(row["url"]).uniform(0.5, 0.9)),
    "a market's fall": priced(1, lambda row: Random(row["url"]).uniform(0.7, 0.8)),
    "edits": changed(4, title=lambda row: row["title"].replace("er", "re")),
    "a department renamed": [row | {"department": row["department"].replace("Toys", "Games")} for row in items(6)],
}


@pytest.mark.parametrize("rows", SOUND.values(), ids=SOUND)
def test_an_honest_change_passes_with_no_suspect(profile, rows):
    verdict = profile.verify(run_on(6, rows))
    assert (verdict.status, verdict.suspect_rows) == ("pass", []), str(verdict)


SUSPECT = {
    "junk": (changed(10, price=lambda _: "Add to basket"), 10, "price", "does not fit the prototype"),
    "guard text": (changed(12, title=lambda _: "Ask [email protected] Today"), 12, "title", "a stand-in"),
    "markup": (changed(50, title=lambda row: f"{row['title']}</b>"), 50, "title", "HTML tags"),
    "a button's text": (changed(20, title=lambda _: "Add To Basket"), 20, "title", "one that others have"),
    "a leap": (changed(100, weight=lambda row: row["weight"] // 10), 100, "weight", "jumped"),
    "header": (changed(1000, **{name: lambda _, n=name: n for name in item(0, 0)}), 1000, None, "names of the fields"),
}


@pytest.mark.parametrize(("rows", "every", "field", "reason"), SUSPECT.values(), ids=SUSPECT)
def test_a_few_wrong_rows_are_suspect_and_never_learned_from(profile, rows, every, field, reason):
    verdict = profile.verify(run_on(6, rows))
    assert (verdict.status, verdict.suspect_rows) == ("pass", list(range(1, 240, every))), str(verdict)
    assert {(one, reason in why) for _, one, why in verdict.suspects} == {(field, True)}
    assert datapro.Verdict.from_dict(verdict.to_dict()).suspects == verdict.suspects
    assert "suspect row" in verdict.summary
    assert profile.updated(run_on(6, rows)).verify(rows).suspect_rows == verdict.suspect_rows
    assert profile.accepted(run_on(6, rows)).verify(rows).suspect_rows == []


def test_a_finding_shows_items_with_the_old_value_beside_the_new(profile):
    rows, _ = FAILING["fourfold"]
    (finding,) = (one for one in profile.verify(rows).findings if one.code == "items_changed")
    old = {row["url"]: row["price"] for row in items(5)}
    pairs = [f"{row['url'][-4:]}: {old.get(row['url'])} → {row['price']}" for row in rows]
    assert len(finding.examples) == 3
    assert all(any(map(example.endswith, pairs)) for example in finding.examples)
    assert profile.offending_rows(finding, rows) == list(range(1, 238, 4))


def test_without_a_key_one_is_found_and_named():
    profile = datapro.learn_runs([items(day) for day in range(3, 6)])
    assert "no key, so items are known by url" in str(profile)
    assert profile.verify(FAILING["other items' titles"][0]).failed_fields == ["title"]


def test_junk_in_an_ignored_field_does_not_stop_the_profile_from_following(profile):
    def rows_of(day, factor=1):
        return [
            row | {"title": "<b>x</b>", "weight": row["weight"] * (factor if n % 4 else 1)}
            for n, row in enumerate(items(day))
        ]

    assert profile.verify(rows_of(500), ignore="title").ok
    findings = profile.updated(rows_of(500)).verify(rows_of(501, 4), ignore="title").findings
    assert "items_changed" in [finding.code for finding in findings]


def test_what_the_user_allows_fails_no_other_check(profile):
    tuning = {"price": {"allow": ["notation_changed", "scale_changed", "stuck_value"]}}
    for rows in (changed(4, price=lambda _: "Ask us"), changed(1, price=lambda row: row["price"].replace(".", ""))):
        assert profile.verify(rows, fields=tuning).ok


def test_every_row_of_a_large_run_is_looked_at():
    rows = [{"code": f"TK-{n}", "price": f"${n / 100:.2f}", "name": f"Tea {n} blend"} for n in range(100, 30_000)]
    profile = datapro.learn(rows)
    rows[7]["price"], rows[20_001]["name"], rows[-1]["code"] = "Sold out", "Tea 5 cafÃ©", "More"
    assert profile.verify(rows).suspect_rows == [7, 20_001, len(rows) - 1]
    assert datapro.learn(rows).verify(rows).suspect_rows == []


def test_newcomers_without_a_price_pass():
    def countries(day, count):
        return [{"land": f"L{n}", "lpg": f"{1 + n * (day + 7) % 90 / 100:.2f}" * (n < 36)} for n in range(count)]

    assert datapro.learn_runs([countries(day, 32) for day in range(9)], key="land").verify(countries(9, 42)).ok


def test_a_weekends_size_on_a_weekday_is_noticed():
    profile = datapro.learn_runs([run_on(day, items(day, 60 if day % 7 > 4 else 400)) for day in range(28)])
    assert [finding.code for finding in profile.verify(run_on(29, items(29, 60))).findings] == ["row_count"]
    assert profile.verify(run_on(33, items(33, 60))).findings == ()


def test_a_steady_feed_that_dries_up_fails():
    profile = datapro.learn_runs([items(120 * day) for day in range(5)], mode="incremental")
    assert profile.verify(items(600, 3)).summary == "Failed: row count (3 rows checked)."


def test_after_one_run_the_loss_of_most_known_items_fails_and_another_batch_does_not():
    profile = datapro.learn(items(0))
    assert [profile.verify(items(day, 40)).status for day in (1, 500)] == ["fail", "pass"]


@pytest.mark.parametrize("sunday", [{"stock": "closed"}, {"weight": 0}, {"price": None}, {}], ids=str)
def test_an_accepted_sunday_does_not_come_back_and_disarms_nothing(profile, sunday):
    def rows_of(day):
        return [row | sunday for row in items(day, 240 if sunday else 60)] if day % 7 == 6 else items(day)

    assert not profile.verify(run_on(6, rows_of(6))).ok
    profile = profile.accepted(run_on(6, rows_of(6)))
    for day in range(7, 14):
        run = run_on(day, rows_of(day))
        assert profile.verify(run).ok, day
        profile = profile.updated(run)
    assert not profile.verify(run_on(14, items(14, 12))).ok


def test_accepting_a_new_notation_ends_the_old_one_and_takes_in_a_new_field(profile):
    def rewritten(day):
        return [row | {"price": f"{row['price']} EUR", "seller": "Acme"} for row in items(day)]

    accepted = profile.accepted(rewritten(6))
    assert accepted.verify(rewritten(7)).findings == ()
    assert accepted.verify(items(7)).failed_fields == ["seller", "price"]
    assert accepted.verify(rewritten(7)[:12]).status == "fail"
    assert datapro.Profile.from_dict(accepted.to_dict()) == accepted


@pytest.mark.parametrize("other", [{"seller": "Acme"}, {"stock": "Not in stock"}, {"stock": "closed"}], ids=str)
def test_accepting_something_else_leaves_junk_suspect(profile, other):
    rows = [row | other for row in SUSPECT["junk"][0]]
    verdict = profile.accepted(rows).verify(rows)
    assert (verdict.status, verdict.suspect_rows) == ("pass", list(range(1, 240, 10)))


def test_what_the_last_run_was_warned_of_is_a_note_until_there_is_more(profile):
    def severities(every):
        rows = [row | {"seller": "Acme"} for row in changed(every, price=lambda _: "Ask us")]
        return [finding.severity for finding in profile.verify(rows).findings], rows

    first, rows = severities(50)
    profile = profile.updated(rows)
    assert (first, severities(50)[0], severities(25)[0]) == (["warning"] * 2, ["info"] * 2, ["warning", "info"])
    assert len(profile.verify(rows).suspect_rows) == 5


def test_a_group_that_is_gone_from_a_site_that_never_changed_is_named():
    profile = datapro.learn(items(0)).updated(items(0)).updated(items(0))
    findings = profile.verify([row for row in items(0) if row["department"] != "Toys"]).findings
    assert ("group_lost", "warning") in [(finding.code, finding.severity) for finding in findings]


def test_the_key_that_is_found_tells_the_most_rows_apart():
    chance = Random(1)
    towns = [" ".join(chance.sample(WORDS, 3)) for _ in range(100)]
    rows = [
        {
            "city": towns[n % 98],
            "iata": "".join(chr(65 + n // 26**at % 26) for at in range(3)),
            "name": f"{towns[n]} {WORDS[n % 11]}",
        }
        for n in range(100)
    ]
    assert "items are known by iata" in str(datapro.learn(rows))


def test_the_page_address_is_a_key_where_no_field_is():
    def pages(day):
        return [{"_url": row["url"], "department": row["department"], "price": row["price"]} for row in items(day)]

    profile = datapro.learn_runs([pages(day) for day in range(6)])
    assert "no key, so items are known by _url" in str(profile)
    dearer = [r | {"price": f"{float(r['price']) * 4:.2f}"} if n % 4 else r for n, r in enumerate(pages(6), 1)]
    assert datapro.Profile.from_dict(profile.to_dict()).verify(dearer).failed_fields == ["price"]
    assert profile.verify([{"department": row["department"], "price": row["price"]} for row in pages(6)]).ok


def test_a_key_that_may_be_a_rank_is_trusted_while_the_items_stay_with_it():
    def ranked(rows):
        return [{"id": at, "url": row["url"], "weight": row["weight"]} for at, row in enumerate(rows, 1)]

    profile = datapro.learn_runs([ranked(items(0))] * 3, key="id")
    assert profile.verify(ranked(items(1)[::-1])).findings == ()
    cut = [row | {"weight": row["weight"] // 4} if row["id"] % 4 == 0 else row for row in ranked(items(0))]
    assert "items_changed" in [finding.code for finding in profile.verify(cut).findings]


WEAK_KEYS = {
    "repeats in 234 of 240 rows": lambda row, day: row["department"],
    "is blank in 80 of 240 rows": lambda row, day: row["url"] if int(row["url"][-4:]) % 3 else None,
    "is new in every run": lambda row, day: f"{row['url']}?s={day}",
}


@pytest.mark.parametrize("message", WEAK_KEYS)
def test_a_key_that_tells_no_items_is_named_and_nothing_is_suspect(message):
    def rows_of(day):
        return [row | {"id": WEAK_KEYS[message](row, day)} for row in items(day)]

    verdict = datapro.learn_runs([rows_of(day) for day in range(3)], key="id").verify(rows_of(3))
    assert (verdict.status, verdict.suspect_rows) == ("pass", [])
    assert f"id: The key {message}" in str(verdict)


@pytest.mark.parametrize("label", ["{}", "The {} Congress"])
def test_the_next_in_a_series_passes(label):
    def rows_of(edition):
        return [row | {"edition": label.format(edition)} for row in items(0)]

    profile = datapro.learn_runs([rows_of("61st")] * 4)
    assert [profile.verify(rows_of(edition)).findings for edition in ("62nd", "63rd", "64th")] == [()] * 3


def test_a_few_titles_in_another_script_are_not_suspect():
    def titles(seed):
        chance = Random(seed)
        return ["".join(chr(chance.randrange(0x4E00, 0x6000)) for _ in range(chance.randint(4, 9))) for _ in range(346)]

    profile = datapro.learn_runs([[{"title": title} for title in titles(day)] for day in range(5)])
    assert (
        profile.verify([{"title": "iPhone13" * (n < 14) + title} for n, title in enumerate(titles(5))]).findings == ()
    )


def test_the_same_texts_in_other_capitals_fail():
    names = [f"{' '.join(Random(n).sample(WORDS, 1 + n % 7))} v. {WORDS[n % 11]}{', Inc' * (n % 3)}" for n in range(14)]
    profile = datapro.learn([{"case": name.upper().replace(" V. ", " v. ")} for name in names])
    assert "known ones in other capitals" in str(profile.verify([{"case": name} for name in names]))


def test_briefer_prose_passes_unless_it_is_the_old_text_cut_off():
    def summaries(first, sentences):
        def sentence(seed):
            return " ".join(Random(seed).choices(WORDS, k=5 + seed % 7)).capitalize() + "."

        return [
            {"code": f"C-{n}", "summary": " ".join(sentence(9 * n + at) for at in range(sentences + n % 2))}
            for n in range(first, first + 50)
        ]

    profile = datapro.learn_runs([summaries(first, 6) for first in (100, 101, 102)], key="code")
    assert profile.verify(summaries(500, 1)).ok, str(profile.verify(summaries(500, 1)))
    assert profile.verify(summaries(103, 1)).failed_fields == ["summary"]


@pytest.mark.parametrize(("lasting", "is_changed"), [(0, True), (7, False)])
def test_keys_have_changed_only_if_hardly_any_is_known(lasting, is_changed):
    profile = datapro.learn_runs([run_on(day, items(day, 24)) for day in range(4)], key="url")
    rows = items(3, 24)
    rows[lasting:] = [row | {"url": row["url"].replace("/7", "/8")} for row in rows[lasting:]]
    assert any(finding.code == "keys_changed" for finding in profile.verify(run_on(4, rows)).findings) == is_changed
