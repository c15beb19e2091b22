from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import pytest

from datapro import DataProError
from datapro.jobs.gather import gather_pages
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.options import FetchOptions
from datapro.sources.fetching.replies import FetchFailed, LoginFailed
from tests.loopback import serve_site
from tests.projects import configure, datapro

PASSWORD = "0olong & milk"
FORMS = """<form method="post" action="/join"><input name="mail"><input type="password" name="a">
    <input type="password" name="b"></form>
    <form method="post"><input type="hidden" name="token" value="t1"><input name="who">
    <input type="password" name="word"><button name="go" value="in">Enter</button></form>"""
TO_LOGIN = (302, "", {"Location": "/login?next=/tea"})


class Club:
    """Its teas are for members. `to_visitors` is what others get, and `to_impostors` answers a wrong password."""

    def __init__(self, site):
        self.site, self.password, self.sessions = site, PASSWORD, []
        self.to_visitors, self.to_impostors = TO_LOGIN, f'<p class="error">Wrong password.</p>{FORMS}'
        self.menu = '<a href="/logout">Leave</a>'
        self.login = {"page": f"{site.url}/login", "user": "ann", "password": PASSWORD}
        site.pages |= {"/login": self.sign_in, "/robots.txt": (404, "Not found"), "*": self.tea}

    def sign_in(self, request):
        if request.method == "GET":
            return FORMS
        sent = dict(parse_qsl(request.body.decode()))
        if sent != {"token": "t1", "who": "ann", "word": self.password, "go": "in"} or "Referer" not in request.headers:
            return self.to_impostors
        self.sessions.append(cookie := f"sid=5e55i0n-number-{self.attempts}")
        return 302, "", {"Location": "/home", "Set-Cookie": cookie}

    def tea(self, request):
        if (cookie := request.headers.get("Cookie")) not in self.sessions:
            return self.to_visitors
        return f"{self.menu}<h1>Assam</h1><p>For members: 4.20</p><i>{cookie} {self.password}</i>"

    @property
    def attempts(self):
        return sum(request.method == "POST" for request in self.site.requests)

    def fetcher(self, **login):
        return Fetcher(FetchOptions(login=self.login | login, backoff=0), own_urls=[self.site.url])

    def project(self, folder, **source):
        source = source or {"pages": [f"{self.site.url}/tea/{n}" for n in range(6)]}
        return configure(folder, {"teas": {"fetch": {"login": self.login | {"password": "${WORD}"}}, **source}})


@pytest.fixture
def club(site):
    return Club(site)


@pytest.mark.parametrize(
    ("to_visitors", "login"),
    [
        (TO_LOGIN, {}),
        (FORMS, {}),
        ((403, "Forbidden"), {}),
        ('<a href="/login?next=/tea">Enter</a><p>For all: 5.00</p>', {}),
        ("<p>For all: 5.00</p>", {"signed_in": "a[href='/logout']"}),
    ],
    ids=["redirect", "form", "status", "link", "mark"],
)
def test_threads_share_a_session_and_get_one_new_one_when_it_ends(club, to_visitors, login):
    club.to_visitors = to_visitors
    urls = [f"{club.site.url}/tea/{n}" for n in range(4)]
    with club.fetcher(**login) as fetcher, ThreadPoolExecutor(2) as pool, fetcher.confined(lambda _: False):
        for attempts in (1, 2):
            assert all(b"For members" in reply.body for reply in pool.map(fetcher.get, urls))
            assert club.attempts == attempts
            club.sessions.clear()


@pytest.mark.parametrize(
    ("to_impostors", "said"),
    [(None, 'says "Wrong password"'), ((401, "No"), "answered 401"), ("<p>Hello</p>", "shows the login form")],
)
def test_a_wrong_password_is_sent_once_until_it_changes(club, tmp_path, monkeypatch, to_impostors, said):
    club.to_impostors = to_impostors or club.to_impostors
    monkeypatch.setenv("WORD", "not-the-w0rd")
    with pytest.raises(LoginFailed, match=said):
        gather_pages(club.project(tmp_path), "teas")
    with pytest.raises(LoginFailed, match="refused this login before"):
        gather_pages(club.project(tmp_path, crawl={"start": f"{club.site.url}/teas"}), "teas")
    assert club.attempts == 1
    assert b"not-the-w0rd" not in (tmp_path / ".datapro" / "store.db").read_bytes()

    monkeypatch.setenv("WORD", PASSWORD)
    pages = gather_pages(club.project(tmp_path), "teas").pages
    assert [page.root.findtext(".//i") for page in pages] == ["sid=*** ***"] * 6


def test_a_login_that_was_right_after_all_can_be_sent_again(club, tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", PASSWORD)
    monkeypatch.chdir(tmp_path)
    club.password = "locked"
    with pytest.raises(LoginFailed, match="accept login"):
        gather_pages(project := club.project(tmp_path), "teas")
    club.password = PASSWORD
    assert "signs in again" in datapro("accept", "login", "teas").output
    assert len(gather_pages(project, "teas").pages) == 6


def test_a_server_in_trouble_is_asked_once_in_a_run_and_again_in_the_next(club, tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", PASSWORD)
    club.site.pages["/login"] = lambda request: FORMS if request.method == "GET" else (503, "Down")
    for attempts in (1, 2):
        with pytest.raises(LoginFailed, match="answered 503"):
            gather_pages(club.project(tmp_path), "teas")
        assert club.attempts == attempts


def test_pages_that_are_closed_to_members_too_fail_alone_and_start_few_sessions(club):
    club.site.pages["/staff"] = TO_LOGIN
    with club.fetcher() as fetcher:
        for _ in range(8):
            with pytest.raises(FetchFailed, match="shows the login form"):
                fetcher.get(f"{club.site.url}/staff")
        assert b"For members" in fetcher.get(f"{club.site.url}/tea").body
    assert club.attempts == 4


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (FORMS.replace('<form method="post">', '<form method="post" action="OTHER/in">'), "would send the password to"),
        (FORMS.replace('<form method="post">', "<form>"), "puts the password in a URL"),
        ('<form id="find"><input name="q"></form>', "no form with a user and one password.*form#find with q"),
        ((404, "Not found"), "answered 404.*fetch.login.page"),
    ],
    ids=["another host", "get", "no form", "no page"],
)
def test_a_form_that_cannot_be_used_gets_no_password(club, page, said):
    with serve_site() as other, club.fetcher() as fetcher:
        club.site.pages["/login"] = page.replace("OTHER", other.url) if isinstance(page, str) else page
        with pytest.raises(DataProError, match=said):
            fetcher.get(f"{club.site.url}/tea")
        assert (club.attempts, other.requests) == (0, [])
