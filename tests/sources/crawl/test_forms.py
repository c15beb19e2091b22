import pytest

from datapro import DataProError, Page
from datapro.sources.crawl.forms import find_form

SITE = "https://shop.example"
LOGIN = '<form action="/login" method="post"><input name="user"><input type="password" name="word"></form>'


def form_in(body, **named):
    return find_form(Page(body, url=f"{SITE}/home?from=ad"), **named)


@pytest.mark.parametrize(
    ("body", "target"),
    [
        ('<form><input name="q"></form>', "/home?q=green+tea"),
        (f'{LOGIN}<form action="find?old=1"><input type="search" name="w"></form>', "/find?w=green+tea"),
        ('<base href="/a/"><form action="go"><input name="w"><button>Search</button></form>', "/a/go?w=green+tea"),
        ('<form role="search" action="/s"><input name="town"><input name="query"></form>', "/s?town=&query=green+tea"),
        ('<form id="f" action="/s"></form><input form="f" name="q">', "/s?q=green+tea"),
        ('<table><form action="/s"><tr><td><input name="q"></td></tr></form></table>', "/s?q=green+tea"),
    ],
)
def test_the_form_that_is_plainly_a_search_is_found(body, target):
    assert form_in(body).url("green tea") == SITE + target


def test_the_controls_are_sent_as_a_browser_sends_them():
    form = form_in("""<form action="/search" method="POST"><input type="hidden" name="token" value="t1">
        <input name="q" value="Search..."><input name="off" disabled><input type="checkbox" name="no">
        <input type="checkbox" name="yes" checked><input type="radio" name="r" value="1">
        <input type="radio" name="r" value="2" checked><select name="in"><option>All teas<option>Green</select>
        <select name="by"><option value="a">A<option value="b" selected>B</select>
        <input type="submit" name="go" value="Go"><input type="submit" name="lucky" value="Lucky"></form>""")
    assert form.is_post
    assert [f"{name}={value.decode()}" for name, value in form.data("thé")] == [
        *("token=t1", "q=thé", "yes=on", "r=2", "in=All teas", "by=b", "go=Go")
    ]


@pytest.mark.parametrize(
    ("controls", "query"),
    [
        ('<button name="go">Search</button>', "q=tea&go="),
        ('<input type="image" name="go">', "q=tea&go.x=0&go.y=0"),
        ('<button>Search</button><input type="submit" name="lucky" value="1">', "q=tea"),
        ('<input type="button" name="clear" value="x"><fieldset disabled><input name="off"></fieldset>', "q=tea"),
        ('<select name="in"><option disabled selected>Choose<option>Green</select>', "q=tea"),
        ('<select name="in" multiple><option selected>a<option>b<option selected>c</select>', "q=tea&in=a&in=c"),
        ('<input type="hidden" name="t" value="a&amp;b=é">', "q=tea&t=a%26b%3D%C3%A9"),
    ],
)
def test_buttons_and_choices_are_sent_as_a_browser_sends_them(controls, query):
    assert form_in(f'<form action="/s"><input name="q">{controls}</form>').url("tea") == f"{SITE}/s?{query}"


def test_a_keyword_is_sent_in_the_pages_encoding():
    assert form_in(b'<meta charset="iso-8859-1"><form><input name="q"></form>').url("thé").endswith("?q=th%E9")


@pytest.mark.parametrize(
    "body",
    [
        LOGIN,
        '<form action="/newsletter"><input name="q"></form>',
        '<form action="/search/save" method="post"><input name="search_name"><button>Save search</button></form>',
        '<form action="/post" method="post"><input name="q"></form>',
        '<form action="/research"><input name="title"></form>',
        '<form action="/contact"><input name="keywords"><textarea name="message"></textarea></form>',
    ],
)
def test_no_other_form_is_submitted(body):
    with pytest.raises(DataProError, match=r"no form is plainly a search\. Its forms are: form"):
        form_in(body)


@pytest.mark.parametrize("named", [{"selector": "#isbn"}, {"selector": "div.box"}, {"field": "number"}])
def test_the_user_can_name_a_form(named):
    body = '<form><input name="q"></form><div class="box"><form id="isbn" action="/go"><input name="number"></form>'
    assert form_in(body, **named).url("7") == f"{SITE}/go?number=7"


@pytest.mark.parametrize(
    ("body", "named", "message"),
    [
        ("<p>Welcome</p>", {}, "There is no form on https://shop.example/home"),
        ('{"items": []}', {}, "There is no form"),
        (LOGIN, {"selector": "#nope"}, "matches '#nope'"),
        (LOGIN, {"selector": "//form["}, "is not CSS"),
        (LOGIN, {"field": "user"}, "no harmless form has a field named 'user'"),
        ('<form action="javascript:go()"><input name="q"></form>', {}, "sent by a script"),
    ],
)
def test_a_missing_form_is_explained(body, named, message):
    with pytest.raises(DataProError, match=message):
        form_in(body, **named)
