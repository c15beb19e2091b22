import pytest
from lxml import etree

from datapro import learn_urls
from datapro.urls.display import pictures, tables
from datapro.urls.features import PrefixTree, tokenise

SCHOLAR = "http://scholar.google.com/scholar"
HUBS = [[f"{SCHOLAR}?q={word}"] for word in ("java", "ruby", "lisp", "perl")]


def test_tokens_follow_rfc_3986():
    assert tokenise("https://a.example:81/b//c/?d=e=f&g#h") == ["https", "a.example:81", "b", "c", "d", "e=f", "g"]
    assert tokenise("not a URL") == []


def test_the_papers_example():
    """In the paper, "scholar" is in every hub whatever the query, and "java" depends on the query."""
    tree = PrefixTree(HUBS)
    assert tree.features(f"{SCHOLAR}?q=java") == [
        ("http", 1.0),
        ("scholar.google.com", 1.0),
        ("scholar", 1.0),
        ("q", 1.0),
        ("java", 0.25),
    ]
    assert tree.threshold_prototype(f"{SCHOLAR}?q=cobol") == "http scholar.google.com scholar q *"


def test_a_feature_counts_hubs_and_belongs_to_the_whole_prefix():
    tree = PrefixTree([["http://a.example/x/y"] * 9, ["http://a.example/z/y"]])
    assert tree.features("http://a.example/x/y")[2:] == [("x", 0.5), ("y", 0.5)]
    assert tree.features("http://a.example/new/y")[2:] == [("new", 0.0), ("y", 0.0)]


def test_the_tables_describe_the_features():
    model = learn_urls(HUBS)  # four tokens at 1, and four at 0.25
    assert dict(zip(tables.statistics_table(model).header, tables.statistics_table(model).rows[0], strict=True)) == {
        "Hubs": "4",
        "Links": "4",
        "Tokens": "8",
        "Mean": "0.62",
        "Std. dev.": "0.40",
        "Min": "0.25",
        "25%": "0.25",
        "50%": "0.62",
        "75%": "1.00",
        "Max": "1.00",
    }
    assert [row for row in tables.histogram_table(model).rows if row[1] != "0"] == [
        ("0.25-0.30", "4"),
        ("0.95-1.00", "4"),
    ]
    assert tables.tree_table(model).rows[3:5] == [("      q", "1.00", "2"), ("        java", "0.25", "")]


@pytest.mark.parametrize("draw", [pictures.histogram_svg, pictures.tree_svg])
def test_a_picture_is_svg_in_which_tokens_stay_text(draw):
    model = learn_urls([["http://a.example/%3Cscript%3E%00%1B/&"]] * 2)
    svg = etree.fromstring(draw(model))
    assert {etree.QName(node).localname for node in svg.iter()} <= {
        *("svg", "title", "g", "rect", "path", "circle", "text", "tspan")
    }
    assert ("<script>" in "".join(svg.itertext())) == (draw is pictures.tree_svg)


def test_the_kept_tree_does_not_grow_with_the_crawl():
    hubs = [[f"http://a.example/{a}/{b}/{hub}" for a in range(20) for b in range(20)] for hub in range(4)]
    assert len(PrefixTree(hubs).summary().tree) <= 70


def test_the_kept_tree_cuts_a_long_query_short():
    rows = PrefixTree([[f"{hub[0]}&a=1&b=2&c=3"] for hub in HUBS]).summary().tree
    assert [(row.token, row.more) for row in rows[4:8]] == [("java", 0), ("a", 0), ("1", 1), ("ruby", 0)]
