import pytest
from parsel import Selector

from datapro import Page, Wrapper
from datapro.wrappers.export import export_wrapper
from tests.wrappers.export.exported import follow, selectors_of

TABLE = "<table><tr><th>Town</th><th> BEDS: </th></tr><tr><td>Ayr</td><td><a href='/a'>4</a></td></tr></table>"
LINKED = """<script type="application/ld+json">{"@type": "Offer", "p": "a"}</script>
<script type="application/ld+json">[{"@type": ["Thing", "Offer"], "p": "b"}, {"@type": "Offers", "p": "no"}]</script>
<script type="application/ld+json">{"@graph": [{"p": "no"}, {"@type": "Offer", "p": "c"}]}</script>"""


def test_the_listing():
    price = [{"css": ".now", "convert": "number", "decimal": ",", "required": True}, {"css": "i", "index": -2}]
    fields = {"link": "a::attr(href)", "price": price}
    wrapper = Wrapper({"rows": "li", "fields": fields, "fallback": {"fields": {"price": {"ld": "Offer", "json": "p"}}}})
    assert export_wrapper(wrapper, "selectors").splitlines()[3:] == [
        "(rows)",
        "  css       li",
        "  note      each match is one record; the selectors below start from it",
        "",
        "link",
        "  css       a::attr(href)",
        "",
        "price",
        "  css       .now",
        "  then      read the first number in it; the decimal mark is a comma",
        "  else      if that gives nothing:",
        "  css       i",
        "  then      keep value 2 from the end",
        "  note      skip a record that lacks this field",
        "",
        "If that gives no records, the page has another design:",
        "",
        "price",
        '  css       script[type*="ld+json"]',
        """  jmespath  [@, "@graph", mainEntity][] | [?contains(to_array("@type"), 'Offer')]""",
        "  jmespath  p",
    ]


@pytest.mark.parametrize(("path", "noted"), [("name", False), ("author.name", True), ("image[0].url", True)])
def test_references_are_mentioned_where_a_path_can_cross_one(path, noted):
    listing = export_wrapper(Wrapper({"fields": {"x": {"ld": "Recipe", "json": path}}}), "selectors")
    assert ("holds only an @id" in listing) == noted


@pytest.mark.parametrize(
    ("rows", "rule", "page", "found"),
    [
        (None, "h1", "<h1>Tea</h1>", ["Tea"]),
        (None, "ul\n  > li[title='a  b']", "<ul><li title='a  b'>x</ul>", ["x"]),
        (None, "p[title='a\xa0b']", "<p title='a b'>x<p title='a&nbsp;b'>y", ["y"]),
        ("a", {"attr": "href"}, "<a href=x><b href=y></b></a>", ["x"]),
        (None, {"css": "script", "json": "a[0]"}, '<script>{"a": ["x"]}</script>', ["x"]),
        (None, {"css": "script", "json": "a[].b[*]"}, '<script>{"a": [{"b": ["x"]}, {"b": ["y"]}]}', ["x", "y"]),
        (None, {"label": "Made by"}, "<dl><dt>Made&nbsp;by&nbsp;:<dd>Acme</dl>", ["Acme"]),
        (None, {"ld": "Offer", "json": "p"}, LINKED, ["a", "b", "c"]),
        ("tr + tr", {"column": "Beds"}, TABLE, ["4"]),
        ("tr + tr", {"column": "Free beds"}, TABLE.replace(" BEDS", "Free<br>beds"), ["4"]),
        ("tr:last-child", {"column": "Beds"}, TABLE.replace("<table>", "<table>" + "<tr><td>Title" * 2), ["4"]),
        # The search for a header ends there, or each row would read the whole table.
        ("tr:last-child", {"column": "Beds"}, TABLE.replace("<table>", "<table>" + "<tr><td>Title" * 3), []),
        ("tbody tr", {"column": "Beds"}, "<table><thead><tr><th>Town<th>Beds<tbody><tr><td>Ayr<td>4</table>", ["4"]),
        ("tr + tr", {"column": "Free beds"}, TABLE.replace(" BEDS", "&nbsp;Free&nbsp;beds"), ["4"]),
        ("tr + tr", {"column": 1}, TABLE, ["Ayr"]),
        ("tr + tr", {"column": "Beds", "css": "a", "attr": "href"}, TABLE, ["/a"]),
        ("tr + tr", {"column": "Staff"}, TABLE, []),
        (None, {"label": "Maker"}, "<dl><dt>Size<dd>4<dt>MAKER<dd>Acme</dl>", ["Acme"]),
        (None, {"label": "Maker"}, "<p><b>Maker</b>: <i>Acme</i></p>", ["Acme"]),
        (None, {"label": "Time"}, "<p><b>Time</b><!-- x --><i><b>30</b> min</i></p>", ["30 min"]),
        (None, {"label": "Maker"}, "<p>Maker: Acme</p>", ["Maker: Acme"]),
        (None, {"label": "By", "css": "a", "attr": "href"}, "<a href=x></a><b>By</b> <a href=y>A</a>", ["y"]),
    ],
)
def test_pasted_selectors_find_the_value_in_scrapy(rows, rule, page, found):
    blocks = selectors_of(Wrapper({"rows": rows, "fields": {"x": rule}}))
    nodes = follow(blocks.get("(rows)", []) + blocks["x"], Selector(page))
    assert [node.root if isinstance(node.root, str) else node.xpath("string()").get() for node in nodes] == found


@pytest.mark.parametrize(
    ("item", "keys", "xpath"),
    [
        ("<dl><dt>Size<dd>4<dt>Maker<dd>{}</dl>", {}, ".//dt[normalize-space()='Maker']/following-sibling::dd[1]"),
        ("<table><tr><th><b>MAKER</b><td>{}</table>", {}, ".//th[normalize-space()='MAKER']/following-sibling::td[1]"),
        ("<p><b>Maker:</b> {}</p>", {}, ".//b[normalize-space()='Maker:']/following-sibling::text()[1]"),
        ("<b>Maker&nbsp;:</b> <i>{}</i>", {}, ".//b[contains(., 'Maker')]/following-sibling::i[1]"),
        ("<p>Maker: {}</p>", {}, "substring-after(.//p[starts-with(normalize-space(), 'Maker:')], ':')"),
        (
            "<dl><dt>Maker<dd><a href='{}'>see</a></dl>",
            {"css": "a", "attr": "href"},
            ".//dt[normalize-space()='Maker']/following-sibling::dd[1]//a/@href",
        ),
    ],
)
def test_a_label_gets_the_selector_that_a_person_would_write(item, keys, xpath):
    page = "".join(f"<article>{item.format(maker)}</article>" for maker in ("Acme", "Marlo"))
    wrapper = Wrapper({"rows": "article", "fields": {"x": {"label": "Maker", **keys}}})
    blocks = selectors_of(wrapper, [Page(page)])
    assert blocks["x"] == [("xpath", xpath)]
    nodes = follow(blocks["(rows)"] + blocks["x"], Selector(page))
    assert [(node.root if isinstance(node.root, str) else node.root.text).strip() for node in nodes] == [
        "Acme",
        "Marlo",
    ]


@pytest.mark.parametrize(
    "pages", [["<dl><dt>Maker<dd>Acme</dl>", "<p><b>Maker</b> Marlo</p>"], ["<p>No label</p>"], ['{"Maker": 1}']]
)
def test_a_label_keeps_its_general_selector_where_no_short_one_gives_the_same(pages):
    wrapper = Wrapper({"fields": {"x": {"label": "Maker"}}})
    assert selectors_of(wrapper, [Page(page) for page in pages]) == selectors_of(wrapper)
