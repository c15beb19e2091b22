import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro import secrets
from datapro.secrets import SecretMissing, hide_known, redact, redact_all, remember, resolve, secrets_in


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ann:p@ss@db.test/shop", "postgresql://***@db.test/shop"),
        ("https://t0ken@shop.test/", "https://***@shop.test/"),
        ("See https://shop.test/?q=tea&api_key=abc.", "See https://shop.test/?q=tea&api_key=***."),
        ("/a?X-Amz-Signature=f00&page=2", "/a?X-Amz-Signature=***&page=2"),
        ("/a;jsessionid=AB12?x=1#access_token=abc", "/a;jsessionid=***?x=1#access_token=***"),
        ("/go?to=https://shop.test/?token=abc", "/go?to=https://shop.test/?token=***"),
        ('<a href="/a?x=1&amp;auth[token]=abc">', '<a href="/a?x=1&amp;auth[token]=***">'),
        ("/a?key=AIzaSy0abc", "/a?key=***"),
        ("/a?session_id=9f86d081&PHPSESSID=1234", "/a?session_id=***&PHPSESSID=***"),
        ("{'Authorization': 'Bearer abc.def'}", "{'Authorization': 'Bearer ***'}"),
        ("host=db.test password=hunter2 user=ann", "host=db.test password=*** user=ann"),
    ],
)
def test_credentials_are_told_by_their_place(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://shop.test/@ann?mail=ann@shop.test",
        "/a?key=price&sid=1234&author=ann&keyword=tea&passengers=2",
        "Authorization: required for entry",
    ],
)
def test_what_is_no_secret_is_left_alone(text):
    assert redact(text) == text


@given(st.lists(st.sampled_from(["://", "@", "?", "&", "token=", "key=", "a", "B7", " ", ".", "/"])).map("".join))
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


def test_a_known_secret_is_masked_in_each_spelling_in_text_bytes_and_nested_data():
    remember(secret := 'p@ss/w"rd é&')
    in_json = json.dumps(secret)[1:-1]
    for spelling in (secret, quote(secret), quote_plus(secret), html.escape(secret), in_json):
        assert hide_known(f"a{spelling}b") == "a***b"
    assert hide_known(b"\xff" + secret.encode()) == b"\xff***"
    assert redact_all({secret: [(secret, 4)]}) == {"***": [["***", 4]]}


def test_a_short_secret_is_masked_only_where_it_stands_alone():
    remember("4711", "de")
    assert redact("de 4711 147110") == "de *** 147110"


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("SHOP_PASSWORD", "green tea", "***"),
        ("SHOP", "xK9mQ2vL7p", "***"),
        ("HOOK", "https://chat.test/hooks/abc", "***"),
        ("FEED", "https://shop.test/feed/xK9mQ2vL7pxK9mQ2vL7p", "https://shop.test/feed/***"),
        ("QUERY", "green tea", "green tea"),
        ("AUTHOR", "Ann Lee", "Ann Lee"),
        ("SHOP_URL", "https://shop.test/teas", "https://shop.test/teas"),
    ],
)
def test_a_references_value_is_masked_unless_it_is_plainly_data(monkeypatch, name, value, shown):
    monkeypatch.setenv(name, value)
    assert resolve(f"${{{name}}}") == value
    assert redact(value) == shown


def test_references_are_expanded_once_and_can_be_escaped(monkeypatch):
    monkeypatch.setenv("OUTER", "${INNER}")
    monkeypatch.setattr(secrets, "_resolvers", {})
    secrets.register_resolver("vault", str.upper)
    assert resolve("${OUTER} $${OUTER} $5 ${vault:shop-key}") == "${INNER} ${OUTER} $5 SHOP-KEY"
    assert redact("SHOP-KEY") == "***"


@pytest.mark.parametrize(
    ("reference", "advice"),
    [("${NOT_SET}", "Set the environment variable NOT_SET"), ("${prefect:a}", "datapro run"), ("${x:a}", "unknown")],
)
def test_a_reference_to_nothing_says_what_to_do(monkeypatch, reference, advice):
    monkeypatch.setattr(secrets, "_resolvers", {})
    with pytest.raises(SecretMissing, match=advice):
        resolve(reference)


def test_the_secrets_of_a_request_are_found_and_its_preferences_are_not():
    headers = {"Authorization": "Bearer t0ken-value", "Cookie": "currency=EUR; sid=c00kie-value", "Accept": "text/html"}
    found = secrets_in("https://ann:p%40ss@shop.test/?q=tea&token=abc", headers.items())
    assert found == {"p@ss", "abc", "Bearer t0ken-value", "t0ken-value", "c00kie-value"}


def test_a_numbered_session_in_a_sources_url_is_not_masked_in_its_pages():
    remember(*secrets_in("https://senate.test/bills?session_id=2024"))
    assert hide_known("Filed 2024-05-01") == "Filed 2024-05-01"


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["scrape", "--token", "abcd1234", "--pages", "5"], {"abcd1234"}),
        (["scrape", "--api-key=abcd1234"], {"abcd1234"}),
        (["scrapy", "crawl", "shop", "-a", "password=two words"], {"two", "two words"}),
        (["curl", "-H", "Authorization: Bearer abcd1234", "-u", "ann:hunter22"], {"abcd1234", "hunter22"}),
        (["sh", "-c", "scrape --password 'two words' | head"], {"two words"}),
        (["scrape", "--token-file", "token.txt", "--key", "sku", "--auth", "--fast", "--login", "false"], set()),
    ],
)
def test_the_credentials_in_a_command_are_found(words, found):
    assert secrets.secrets_in_command(words) == found
