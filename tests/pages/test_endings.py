"""Pages that are cut off, beside pages that only leave tags out."""

import json

import pytest

from datapro.pages.endings import cut_off, cut_off_among
from datapro.pages.page import Page

ROWS = "".join(f'<li class="tea"><a href="/{n}">Green tea</a> <b>$1{n}.50</b></li>\n' for n in range(5))
HEAD = "<!doctype html><html><head><title>Teas</title><script>a < b; '</div>'</script></head><body><!-- <div> -->"
WHOLE = f"{HEAD}<main><h1>Teas</h1><ul>\n{ROWS}</ul></main></body></html>\n"


@pytest.mark.parametrize(
    "source",
    [
        WHOLE,
        WHOLE + "<!-- served in 3 ms",
        WHOLE + "<script>track()</script>0\x1a",
        WHOLE.replace("</body></html>\n", ""),
        WHOLE.replace("</body></html>\n", "<p>© Teas").replace("</li>", ""),
        "<!doctype html><title>Teas</title><table><tr><td>Sencha<td>4.50</table><p>One<p>Two<p>Prices < $5",
        "<p>One</p><div>Two</div><p>Three<br><img src=a.png alt='a > b'>",
        "<html><body><div id=wrapper><div id=content><p>The footer was never included.</p>\n",
        "<body><center><font size=2>Updated on Monday",
        "<div><svg><path d='M0 0'/></svg><textarea><b></textarea></div>",
        "<li>Sencha</li><li>Assam</li>",
        "name,size\nmug,a<b",
        '{"teas": [1, 2]}',
        '{"tea": 1}\n{"tea": 2}\n',
        "[Notice] The shop is closed",
        "",
    ],
)
def test_a_whole_page_is_not_doubted(source):
    assert cut_off(Page(source)) is None


@pytest.mark.parametrize(
    ("source", "where"),
    [
        ("<html><body><h1>Sencha</h1><span class=price>$1", "inside <span>"),
        ("<h1>Sencha</h1><span class=price>", "inside <span>"),
        ("<span class=price><i>8</i><i>,</i>", "inside <span>"),
        ("<table><tr><td>Sencha<td>4.", "inside <td>"),
        ("<p>$10.50</p><p>$11.50</p><p>$1", "inside <p>"),
        ('<p>Tea</p><a href="/a>b', "inside a tag"),
        ("<p>Tea</p><", "inside a tag"),
        ("<p>Tea</p><!-- a note", "inside a comment"),
        ('<p>Tea</p><script>{"page": "</body></html>", "price": 1', "inside <script>"),
        ("<p>An advert</p></body></html><b>$1", "inside <b>"),
        (f"<ul>{ROWS}<li class=tea><a>Assam</a>\n", "inside <li>"),
        ("Warning: no locale<html><b>Thé".encode()[:-1], "inside <b>"),
        (')]}\'\n[{"price": 1', "inside its JSON"),
    ],
)
def test_a_cut_is_found_and_placed(source, where):
    assert cut_off(Page(source)) == where


def test_json_is_found_cut_at_any_place():
    whole = json.dumps({"teas": [{"name": 'Thé "vert" 🍵', "price": -1.5e-9, "new": True, "old": False, "by": None}]})
    assert [whole[:end] for end in range(1, len(whole)) if not cut_off(Page(whole[:end]))] == []


def test_among_its_like_a_page_is_found_cut_at_any_place_that_loses_data():
    cuts = [WHOLE[:end] for end in range(WHOLE.index("<main>") + 1, WHOLE.index("</main>"))]
    whole, *found = cut_off_among([Page(source) for source in (WHOLE, *cuts)])
    assert (whole, [cut for cut, where in zip(cuts, found, strict=True) if not where]) == (None, [])


def test_other_pages_cast_no_doubt_on_a_valid_page_or_on_another_template():
    valid, sloppy = WHOLE.replace("</body></html>", ""), "<html><body><div><div><p>Teas</p>\n"
    assert cut_off_among([Page(source) for source in (WHOLE, valid, sloppy, sloppy)]) == [None] * 4
