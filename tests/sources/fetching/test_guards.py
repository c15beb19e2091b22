"""Where links and redirects may lead, and who sees the credentials. All on a mock transport."""

import pytest

from datapro.errors import DataProError
from datapro.sources.fetching.replies import AddressRefused, FetchFailed, Unreachable
from tests.sources.fetching.mock_web import PUBLIC, MockWeb, redirect

SHOP = "https://shop.test/"
LOGIN = {"headers": {"X-Api-Key": "k3y-of-the-shop", "Accept-Language": "de"}, "cookies": {"session": "c00kie-value"}}

PRIVATE_HOSTS = [
    "10.0.0.5",
    "172.16.0.5",
    "192.168.0.5:8080",
    "127.0.0.5",
    "169.254.0.5",
    "100.64.0.5",
    "0.0.0.0",
    "224.0.0.5",
    "[::1]",
    "[fd12::5]",
    "[fe80::5]",
    "[::ffff:10.0.0.5]",
    "[64:ff9b::a00:5]",
    "[2002:a00:5::]",
    "intranet.test",
    "half-private.test",
    "167772165",
    "shop.test@10.0.0.5",
]
NAMES = {"intranet.test": ["10.0.0.5"], "half-private.test": [PUBLIC, "10.0.0.5"], "167772165": ["10.0.0.5"]}


@pytest.mark.parametrize("robots", [False, True])
@pytest.mark.parametrize("host", PRIVATE_HOSTS)
def test_neither_a_link_nor_a_redirect_reaches_a_private_address(host, robots):
    web = MockWeb({SHOP: redirect(f"http://{host}/")}, NAMES)
    fetcher = web.fetcher(SHOP, robots=robots)
    for url in (SHOP, f"http://{host}/"):
        with pytest.raises(AddressRefused, match=r"private address.*trusted_hosts"):
            fetcher.get(url)
    assert set(web.hosts) == {"shop.test"}


@pytest.mark.parametrize("target", ["file:///shop.html", "ftp://shop.test/", "data:text/html,x", "javascript:1"])
def test_only_http_is_fetched(target):
    web = MockWeb({SHOP: redirect(target)})
    with pytest.raises(AddressRefused, match="only http"):
        web.fetcher(SHOP).get(SHOP)
    assert len(web.sent) == 1


@pytest.mark.parametrize("url", ["http://", "http://[::1", "http://shop.test:99999/", "http://a..b/", "http://*.test/"])
def test_a_malformed_url_is_named(url):
    web = MockWeb({SHOP: redirect(url)})
    with pytest.raises(FetchFailed, match="not a valid URL"):
        web.fetcher(SHOP).get(url)
    assert not web.sent


def test_a_backslash_does_not_make_the_checked_host_differ_from_the_called_one():
    web = MockWeb()
    with pytest.raises(AddressRefused):
        web.fetcher(SHOP).get("http://10.0.0.5\\@shop.test/")
    assert not web.sent


def test_robots_txt_cannot_redirect_to_a_private_address():
    web = MockWeb({f"{SHOP}robots.txt": redirect("http://10.0.0.5/")})
    assert web.fetcher(SHOP, robots=True).get(SHOP).ok
    assert set(web.hosts) == {"shop.test"}


def test_the_source_may_be_private_but_not_its_other_ports():
    own = "http://10.0.0.5:8000/"
    fetcher = MockWeb().fetcher(own)
    assert fetcher.get(f"{own}other").ok
    with pytest.raises(AddressRefused):
        fetcher.get("http://10.0.0.5:8001/")


@pytest.mark.parametrize("option", [{"allow_private": True}, {"trusted_hosts": ["intranet.test"]}])
def test_the_user_can_allow_a_private_address(option):
    web = MockWeb({SHOP: redirect("http://intranet.test/")}, NAMES)
    assert web.fetcher(SHOP, **option).get(SHOP).url == "http://intranet.test/"


def test_a_proxy_does_not_lift_the_guard():
    web = MockWeb(names={**NAMES, "outside.test": []})
    fetcher = web.fetcher(SHOP, proxy="http://proxy.test:3128")
    with pytest.raises(AddressRefused):
        fetcher.get("http://intranet.test/")
    assert fetcher.get("http://outside.test/").ok
    assert web.proxies == [{"all": "http://proxy.test:3128"}]


def test_the_proxy_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", "near.test")
    web = MockWeb()
    for url in (SHOP, "https://near.test/"):
        web.fetcher(url).get(url)
    assert web.proxies == [{"all": "http://proxy.test:3128"}, {}]


def test_an_unknown_name_is_unreachable():
    with pytest.raises(Unreachable, match=r"gone\.test was not found"):
        MockWeb(names={"gone.test": []}).fetcher(SHOP).get("https://gone.test/")


@pytest.mark.parametrize(
    "elsewhere", ["https://other.test/", "https://cdn.shop.test/", "http://shop.test/", "https://shop.test:8443/"]
)
def test_credentials_stay_with_their_origin(elsewhere):
    web = MockWeb({SHOP: redirect(elsewhere), elsewhere: redirect(f"{SHOP}back")})
    web.fetcher("https://ann:pa55word@shop.test/", **LOGIN).get(SHOP)
    first, abroad, back = (request.headers for request in web.sent)
    for home in (first, back):
        assert home["X-Api-Key"] == "k3y-of-the-shop"
        assert home["Cookie"] == "session=c00kie-value"
        assert home["Authorization"] == "Basic YW5uOnBhNTV3b3Jk"
    assert not {"X-Api-Key", "Cookie", "Authorization"} & set(abroad)
    assert abroad["Accept-Language"] == "de"


@pytest.mark.parametrize(
    ("own", "target", "trusted"), [("http://shop.test/", SHOP, []), (SHOP, "https://api.test/", ["api.test"])]
)
def test_credentials_follow_an_upgrade_and_go_to_trusted_hosts(own, target, trusted):
    web = MockWeb({own: redirect(target)})
    web.fetcher(own, trusted_hosts=trusted, **LOGIN).get(own)
    assert web.sent[1].headers["X-Api-Key"] == "k3y-of-the-shop"


def test_a_cookie_that_a_server_sets_goes_back_to_it_alone():
    sub = "https://sub.shop.test/"
    web = MockWeb({SHOP: redirect(sub, **{"Set-Cookie": "session=new"}), sub: redirect(f"{SHOP}back")})
    web.fetcher(SHOP, **LOGIN).get(SHOP)
    assert [request.headers.get("Cookie") for request in web.sent] == ["session=c00kie-value", None, "session=new"]


def test_a_form_is_not_sent_on_to_another_host():
    web = MockWeb({SHOP: redirect("https://other.test/", 307)})
    with pytest.raises(AddressRefused, match="send the form to another host"):
        web.fetcher(SHOP).post(SHOP, {"q": "tea"})
    assert web.hosts == ["shop.test"]


def test_references_are_expanded_only_in_what_the_user_wrote(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "t0ken-of-the-shop")
    own = SHOP + "?t=${SHOP_TOKEN}"
    web = MockWeb()
    fetcher = web.fetcher(own)
    reply = fetcher.get(own)
    fetcher.get("https://other.test/?t=${SHOP_TOKEN}")
    assert ["t0ken" in request.url for request in web.sent] == [True, False]
    assert "t0ken" not in repr(reply)


def test_an_error_shows_no_secret_and_no_control_character():
    url = "https://ann:pa55word@shop.test/\x1b[2J?api_key=k3y-in-the-url"
    web = MockWeb(names={"shop.test": ["10.0.0.5"]})
    with pytest.raises(FetchFailed) as raised:
        web.fetcher().get(url)
    assert not any(part in str(raised.value) for part in ("pa55word", "k3y-in", "\x1b"))


def test_a_header_with_a_line_break_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "t0ken\nX-Other: 1")
    with pytest.raises(DataProError, match=r"'X-Token' under fetch\.headers holds a line break") as raised:
        MockWeb().fetcher(SHOP, headers={"X-Token": "${SHOP_TOKEN}"})
    assert "t0ken" not in str(raised.value)


def test_a_confined_fetcher_refuses_redirects_off_the_site_except_from_the_users_own_urls():
    away = redirect("https://other.test/")
    web = MockWeb({SHOP: away, f"{SHOP}out": away})
    fetcher = web.fetcher(SHOP)
    with fetcher.confined(lambda url: url.startswith(SHOP)):
        with pytest.raises(AddressRefused, match=r"off the site, to other\.test"):
            fetcher.get(f"{SHOP}out")
        assert web.hosts == ["shop.test"]
        assert fetcher.get(SHOP).ok
    assert fetcher.get(f"{SHOP}out").ok
