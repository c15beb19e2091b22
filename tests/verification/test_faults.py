"""Each way in which a field breaks fails the run, blames that field alone, and names the rows."""

from datetime import date

import pytest

from tests.verification.shop import changed, faults, products, severities, shop_profile


def day(row):
    return date(*map(int, row["added"].split("/")[::-1]))


def amount(row):
    return float(row["price"][1:])


def garbled(text):
    return text.encode().decode("cp1252", "replace")


FAULTS = {
    "empty": ("price", "blank_values", lambda row: ""),
    "a space": ("price", "blank_values", lambda row: " "),
    "N/A": ("title", "blank_values", lambda row: "N/A"),
    "null": ("views", "blank_values", lambda row: None),
    "None as text": ("maker", "blank_values", lambda row: "None"),
    "empty list": ("uses", "blank_values", lambda row: []),
    "list shrank": ("uses", "list_changed", lambda row: row["uses"][:1]),
    "list fused": ("uses", "list_changed", lambda row: ["".join(row["uses"])]),
    "list became text": ("uses", "list_changed", lambda row: ", ".join(row["uses"])),
    "text became a list": ("title", "list_changed", lambda row: [row["title"]]),
    "stuck price": ("price", "stuck_value", lambda row: "$60.00"),
    "zero price": ("price", "stuck_value", lambda row: "$0.00"),
    "zero count": ("views", "stuck_value", lambda row: 0),
    "stuck label": ("maker", "stuck_value", lambda row: "Our Maker"),
    "a thousandth": ("views", "scale_changed", lambda row: row["views"] / 1000),
    "cents": ("price", "scale_changed", lambda row: f"${amount(row) * 100:.2f}"),
    "other currency": ("price", "notation_changed", lambda row: row["price"].replace("$", "€")),
    "no currency": ("price", "notation_changed", amount),
    "decimal comma": ("price", "notation_changed", lambda row: row["price"].replace(".", ",")),
    "cents lost": ("price", "notation_changed", lambda row: row["price"][:-3]),
    "two prices": ("price", "notation_changed", lambda row: f"{row['price']} ${amount(row) + 5:.2f}"),
    "a saving for the price": ("price", "notation_changed", lambda row: f"Save {amount(row):.0f}%"),
    "other unit": ("weight", "notation_changed", lambda row: row["weight"].replace("kg", "lb")),
    "day and month swapped": ("added", "notation_changed", lambda row: f"{day(row):%m/%d/%Y}"),
    "ISO date": ("added", "notation_changed", day),
    "short year": ("added", "notation_changed", lambda row: f"{day(row):%d/%m/%y}"),
    "relative date": ("added", "notation_changed", lambda row: f"{day(row).day} days ago"),
    "Unix time": ("added", "notation_changed", lambda row: day(row).toordinal() * 2300),
    "the epoch": ("added", "stuck_value", lambda row: "01/01/1970"),
    "yes and no": ("boxed", "notation_changed", lambda row: "yes" if row["boxed"] else "no"),
    "placeholder image": ("image", "stuck_value", lambda row: "/dot.gif"),
    "inline image": ("image", "placeholder", lambda row: f"data:image/gif;base64,R0lG{row['views']}"),
    "relative link": ("image", "notation_changed", lambda row: row["image"].partition("example")[2]),
    "srcset": ("image", "notation_changed", lambda row: f"{row['image']} 2x"),
    "sign in": ("about", "placeholder", lambda row: "Sign in to see"),
    "template variable": ("title", "placeholder", lambda row: "{{ product.name }}"),
    "undefined": ("title", "placeholder", lambda row: f"undefined {row['title']}"),
    "wrong decoding": ("title", "garbled_text", lambda row: garbled(row["title"] + " é")),
    "entity": ("about", "garbled_text", lambda row: row["about"].replace(" ", " &amp; ", 1)),
    "tags": ("title", "garbled_text", lambda row: f"<b>{row['title']}</b>"),
    "escapes": ("maker", "garbled_text", lambda row: f"\\n {row['maker']}"),
    "bytes": ("maker", "garbled_text", lambda row: str(row["maker"].encode())),
    "script": ("about", "garbled_text", lambda row: f"{row['about']} var seen = 1;"),
    "cut with an ellipsis": ("about", "text_truncated", lambda row: row["about"][:30] + "..."),
    "cut at a length": ("about", "text_truncated", lambda row: row["about"][:40]),
    "label glued on": ("maker", "format_changed", lambda row: f"Maker: {row['maker']}"),
    "word glued on": ("title", "format_changed", lambda row: f"{row['title']} New"),
    "badge glued on": ("title", "format_changed", lambda row: f"{row['title']} Best Seller"),
    "capitals": ("maker", "format_changed", lambda row: row["maker"].upper()),
    "first name only": ("maker", "format_changed", lambda row: row["maker"].split()[0]),
    "code without its prefix": ("sku", "format_changed", lambda row: row["sku"][3:]),
    "a date for a name": ("maker", "format_changed", lambda row: f"{day(row):%B %d, %Y}"),
    "a button for a label": ("stock", "stuck_value", lambda row: "Add to basket"),
    "copied": ("maker", "field_copied", lambda row: row["title"]),
}
IN_PART = [
    *("empty", "N/A", "zero price", "cents", "other currency", "ISO date", "placeholder image", "sign in"),
    *("wrong decoding", "tags", "code without its prefix", "a date for a name", "copied", "list fused", "capitals"),
]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_every_row(fault):
    field, code, change = FAULTS[fault]
    verdict = shop_profile().verify(changed(products(50, seed=1), field, change))
    assert verdict.failed_fields == [field]
    assert (field, code) in faults(verdict)


@pytest.mark.parametrize("fault", IN_PART)
def test_a_fault_in_part_of_the_rows_is_traced_to_them(fault):
    field, _, change = FAULTS[fault]
    rows = changed(products(100, seed=2), field, change, share=0.4)
    verdict = shop_profile().verify(rows)
    assert verdict.failed_fields == [field]
    assert shop_profile().offending_rows(verdict.findings[0], rows) == list(range(40))
    assert verdict.findings[0].rows == 40


@pytest.mark.parametrize("seed", range(1, 9))
def test_other_products_pass(seed):
    assert shop_profile().verify(products(30 + 10 * seed, seed=seed)).findings == ()


@pytest.mark.parametrize(
    ("field", "change", "share"),
    [
        ("price", lambda row: f"${amount(row) * 0.9:.2f}", 1),
        ("price", lambda row: f"${amount(row) * 0.5:.2f}", 1),
        ("price", lambda row: None, 0.04),
        ("price", lambda row: "Call us", 0.02),
        ("views", lambda row: row["views"] * 2, 1),
        ("added", lambda row: row["added"].replace("2024", "2031"), 1),
        ("added", lambda row: "02/01/2026", 1),
        ("stock", lambda row: "Sold out", 0.7),
        ("stock", lambda row: "Back soon", 0.1),
        ("boxed", lambda row: True, 0.8),
        ("image", lambda row: row["image"].replace(".jpg", ".webp"), 1),
        ("title", lambda row: f"  {row['title']}\n", 1),
        ("title", lambda row: f"{row['title']} <3", 0.05),
    ],
)
def test_a_change_of_content_passes(field, change, share):
    assert shop_profile().verify(changed(products(50, seed=1), field, change, share)).ok


@pytest.mark.parametrize(("one", "other"), [("title", "maker"), ("price", "weight"), ("sku", "image")])
def test_swapped_fields_both_fail(one, other):
    verdict = shop_profile().verify([row | {one: row[other], other: row[one]} for row in products(seed=1)])
    assert sorted(verdict.failed_fields) == sorted([one, other])


def test_fields_of_one_shape_are_told_apart_by_their_words():
    rows = [
        row | {"maker": " ".join(other["title"].split()[:2]).strip(",")}
        for row, other in zip(products(seed=1), products(seed=2), strict=True)
    ]
    verdict = shop_profile().verify(rows)
    assert faults(verdict) == {("maker", "field_swapped")}
    assert "title" in verdict.findings[0].message
    assert len(shop_profile().offending_rows(verdict.findings[0], rows)) > 50


def test_a_finding_says_what_was_expected_and_what_came():
    rows = changed(products(50, seed=1), "price", lambda row: "Save 20%" if row["boxed"] else "Save 5%", share=0.5)
    (finding,) = shop_profile().verify(rows).findings
    assert finding.message == (
        "25 of 50 values do not match the prototype: they are written as Save N%; "
        "in the baseline, they were written as $N (100%)."
    )
    assert set(finding.examples) == {"Save 20%", "Save 5%"}
    assert (finding.field, finding.severity, finding.rows) == ("price", "critical", 25)


def test_a_finding_counts_the_values_at_fault_and_not_the_sound_ones():
    (finding,) = shop_profile().verify(changed(products(50, seed=1), "uses", lambda row: row["uses"][:1])).findings
    assert finding.message == "50 of 50 values have fewer than 3 items; in the baseline, none did."


def test_a_few_rows_of_debris_in_a_large_run_are_found_and_all_listed():
    rows = changed(products(5000, seed=1), "title", lambda row: f"{row['title']}</a>", share=0.1)
    verdict = shop_profile().verify(rows)
    assert severities(verdict)["garbled_text"] == "critical"
    assert verdict.findings[0].rows == pytest.approx(500, rel=0.3)
    assert shop_profile().offending_rows(verdict.findings[0], rows) == list(range(500))
