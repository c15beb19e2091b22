import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.patterns.url_shapes import UrlShapes, learn_shapes

SLUGS = ["red-kettle", "tea", "blue-mug-2", "caf%C3%A9-set", "spoon", "long-oak-table", "ink"]


def column(template):
    return [template.format(slug=slug, n=90 + n) for n, slug in enumerate(SLUGS)]


@pytest.mark.parametrize(
    ("template", "later"),
    [
        ("https://news.example/2025/12/{slug}", "https://news.example/2026/01/thaw"),
        ("https://news.example/2025/dec/{slug}", "https://news.example/2026/jan/thaw"),
        ("https://law.example/December%202025/{n}.pdf", "https://law.example/January%202026/100a.PDF"),
        ("https://law.example/fall-term/{n}.pdf", "https://law.example/spring-term/order.docx"),
        ("https://cdn1.shop.example/v3/{slug}.jpg?v=17", "https://cdn12.shop.example/v4/new.webp?cb=9"),
        ("http://www.shop.example/item/{n}", "https://shop.example/item/100000/?utm_source=x#top"),
        ("https://shop.example/show.php?id={n}&t={n}", "https://shop.example/show.php?id=7"),
        ("https://{slug}.blogs.example/post/{n}", "https://newcomer.blogs.example/post/1"),
        ("https://{slug}.example/", "https://elsewhere.test/about/us"),
        ("/item/{slug}", "/item/new"),
        ("files/{slug}.pdf", "files/new.pdf"),
    ],
)
def test_time_passing_is_no_new_shape(template, later):
    assert learn_shapes(column(template)).match(later)


@pytest.mark.parametrize(
    ("template", "broken"),
    [
        ("https://shop.example/item/{slug}", "https://shop.example/brand/acme"),
        ("https://shop.example/item/{slug}", "https://shop.example/item/"),
        ("https://shop.example/item/{slug}", "/item/tea"),
        ("https://shop.example/item/{slug}", "https://ads.example/item/tea"),
        ("https://shop.example/item/{slug}", "https://shop.example/item/tea.jpg"),
        ("https://shop.example/item/{slug}", "https://shop.examplehttps://shop.example/item/tea"),
        ("https://shop.example/img/{n}.jpg", "data:image/gif;base64,R0lGOD/lh"),
        ("https://shop.example/show.php?id={n}", "https://shop.example/show.php?id="),
        ("https://shop.example/show.php?id={n}", "https://shop.example/login.php?id=4"),
        ("https://{slug}.example/", "javascript:void(0)"),
        ("https://{slug}.example/", "Visit site"),
        ("/{slug}", "#"),
    ],
)
def test_another_kind_of_link_is_a_new_shape(template, broken):
    assert learn_shapes(column(template)).match(broken) is None


def test_shapes_are_readable():
    values = column("https://shop.example/img/2025/{slug}.jpg") + column("https://shop.example/show?id={n}")[:6]
    assert learn_shapes(values).prototypes == ("shop.example/img/{text}/{text}.{image}", "shop.example/show?id={text}")


def test_a_tree_may_grow_deeper():
    shapes = learn_shapes(f"https://d.example/docs/{'a/' * (n % 3)}{slug}" for n, slug in enumerate(SLUGS))
    assert shapes.match("https://d.example/docs/a/b/c/d/e") == "d.example/docs/{path}"
    assert shapes.match("https://d.example/blog/a") is None


def test_no_credential_is_kept():
    saved = json.dumps(
        learn_shapes(column("https://ann:hunter2@a.example/get;jsessionid=ABC?token=tops&id={n}")).to_dict()
    )
    assert not any(secret in saved for secret in ("hunter2", "ABC", "tops"))


@given(
    st.lists(
        st.from_regex(r"(https://[abc]{1,4}(\.[a-z]{2,5}){1,2})?(/[ab1%.{]{1,2}){1,4}(\?[ab]=[12]?)?", fullmatch=True)
    )
)
def test_a_column_matches_its_own_saved_shapes(values):
    shapes = UrlShapes.from_dict(json.loads(json.dumps(learn_shapes(values).to_dict())))
    assert all(map(shapes.match, values))
