"""What a fetch ends in: a reply, or an error."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from datapro.errors import DataProError
from datapro.pages.page import Page, PageUnreadable
from datapro.secrets import redact
from datapro.wording import printable


@dataclass(frozen=True, repr=False)
class Reply:
    """A server's answer, of any status. `url` is where the redirects ended; header names are in lower case."""

    url: str
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    fragment: str = ""  # what a browser would have after the `#` of `url`
    is_redirected: bool = False
    notes: tuple[str, ...] = ()  # what the user should know of how it was fetched

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def is_html(self) -> bool:
        return self.media_type in ("text/html", "application/xhtml+xml")

    @property
    def is_page(self) -> bool:
        return self.is_html or self.media_type.endswith("json")

    def __repr__(self) -> str:
        return f"<Reply {self.status} {redact(self.url)}, {len(self.body)} bytes>"


def as_page(reply: Reply) -> Page | None:
    """With the reply's secrets still in it, so it is not for keeping."""
    try:
        return Page(reply.body, url=reply.url, headers=reply.headers)
    except PageUnreadable:  # it may be a table that is larger than a page; whoever wants a page is told
        return None


def cut_off_cause(where: str) -> str:
    return f"the page is cut off {printable(where)}. Get it again, or set fetch.allow_cut_pages if the site ends it so."


class LoginFailed(DataProError):
    """The source could not sign in. That ends the fetching, and is not the failure of one page."""


class FetchFailed(DataProError):
    """No reply was had. The message holds no secret."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(redact(message))
        self.cause = redact(cause)

    @classmethod
    def at(cls, url: str, cause: str) -> "FetchFailed":
        """The error for one URL. Pages choose URLs, so it is shown short and without control characters."""
        return cls(f"Cannot fetch {printable(redact(url)[:300])}: {cause}", cause)


class RobotsRefused(FetchFailed):
    """robots.txt forbids the URL."""


class AddressRefused(FetchFailed):
    """A link or redirect leads where the source may not go."""


class TooManyRedirects(FetchFailed):
    """The redirects do not end."""


class Unreachable(FetchFailed):
    """The network or the server failed in a way that another try may not meet."""
