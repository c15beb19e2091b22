"""The settings under `fetch:` in datapro.yaml."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _web_address(url: str) -> str:
    url = url.strip()
    if not re.match(r"https?://[^/?#\s]|\$\{", url, re.IGNORECASE):
        raise ValueError("give a whole address that starts with http:// or https://")
    return url


def _as_texts(value: object) -> object:
    """Let one value stand for a list of one, and a number that YAML read as such for its text."""
    items = [value] if isinstance(value, str | int) else value
    if not isinstance(items, list | tuple):
        return value
    return [str(item) if type(item) in (int, float) else item for item in items]


def _css(selector: str) -> str:
    from cssselect import HTMLTranslator, SelectorError

    try:
        HTMLTranslator().css_to_xpath(selector)
    except SelectorError:
        raise ValueError(f"{selector!r} is not a CSS selector. Write it like 'a.next'") from None
    return selector


def _switch_or_css(given: bool | str) -> bool | str:
    return _css(given) if isinstance(given, str) else given


WebAddress = Annotated[str, AfterValidator(_web_address)]
WebAddresses = Annotated[tuple[WebAddress, ...], BeforeValidator(_as_texts)]
Texts = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_as_texts)]
Css = Annotated[str, AfterValidator(_css)]


class LoginOptions(BaseModel):
    """A login form, which is filled before the first page and whenever the session ends."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    page: WebAddress = Field(description="The page that holds the form.")
    user: str = Field(repr=False, description="The user's name or e-mail address. It may hold ${NAME}.")
    password: str = Field(repr=False, description="The password, best given as ${NAME}.")
    form: str | None = Field(
        default=None, description="A CSS selector for the form. Default: the one with a user and one password."
    )
    fields: dict[str, str] = Field(
        default_factory=dict, repr=False, description="Further inputs by name. Values may hold ${NAME}."
    )
    signed_in: Css | None = Field(
        default=None, description="A CSS selector for what every page shows to members, and to them alone."
    )


class FetchOptions(BaseModel):
    """How pages are fetched. Times are in seconds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    timeout: float = Field(default=30, gt=0, description="Longest wait to connect, or for the next bytes of a reply.")
    deadline: float = Field(default=120, gt=0, description="Longest time for one whole reply, however it trickles in.")
    retries: int = Field(default=2, ge=0, le=20, description="Further tries after a network error, a 429 or a 5xx.")
    backoff: float = Field(default=1, ge=0, description="Wait before the first retry. It doubles with each one.")
    max_wait: float = Field(
        default=120, ge=0, description="Longest Retry-After or Crawl-delay to wait for. A longer one ends the fetch."
    )
    robots: bool = Field(default=True, description="Obey robots.txt and its Crawl-delay.")
    delay: float | None = Field(
        default=None, ge=0, description="Least time between requests to one host. Unset: 1, or 0 for this machine."
    )
    max_per_host: int = Field(default=2, ge=1, description="Most requests under way to one host, over all threads.")
    max_bytes: int = Field(default=50_000_000, gt=0, description="Largest reply, counted after decompression.")
    allow_cut_pages: bool = Field(
        default=False, description="Read pages, fetched or saved, that look cut off: for a site that never ends them."
    )
    conditional: bool = Field(
        default=True, description="Keep pages that have an ETag or a date, and ask next time if they have changed."
    )
    max_redirects: int = Field(default=10, ge=0, description="Most redirects followed for one URL.")
    user_agent: str = Field(
        default="DataPro", min_length=1, description="Sent with requests, and sought in robots.txt."
    )
    headers: dict[str, str] = Field(
        default_factory=dict, repr=False, description="Headers for the source's own hosts. Values may hold ${NAME}."
    )
    cookies: dict[str, str] = Field(
        default_factory=dict, repr=False, description="Cookies for the source's own hosts. Values may hold ${NAME}."
    )
    login: LoginOptions | None = Field(default=None, description="A login form to fill.")
    trusted_hosts: tuple[str, ...] = Field(
        default=(), description="Other hosts, as name or name:port, that count as the source's own."
    )
    allow_private: bool = Field(default=False, description="Let links and redirects lead to any private address.")
    proxy: str | None = Field(
        default=None, repr=False, description="A proxy's URL, which may hold ${NAME}. Unset: HTTPS_PROXY and the like."
    )
    ca_bundle: str | None = Field(default=None, description="A file of certificates to trust in place of the usual.")
    render: bool = Field(default=False, description="Run each page's scripts in Chromium. Needs the playwright extra.")
    wait_for: str | None = Field(
        default=None, description="With render, a CSS selector to wait for. Unset: wait until the network is quiet."
    )
    dismiss: Annotated[tuple[Css, ...], BeforeValidator(_as_texts)] = Field(
        default=(), description="With render, CSS selectors for the buttons that close banners."
    )
    load_more: Annotated[bool | str, AfterValidator(_switch_or_css)] = Field(
        default=False,
        description="With render, click or scroll until the list stops growing: true, or the button's CSS selector.",
    )
    max_loads: int = Field(default=50, ge=1, description="With load_more, the most clicks or scrolls on one page.")
    browser: str | None = Field(
        default=None, description="With render, the path of Chromium. Unset: Playwright's own, or the one on PATH."
    )

    @model_validator(mode="after")
    def _has_a_browser(self) -> Self:
        if (self.dismiss or self.load_more) and not self.render:
            raise ValueError("dismiss and load_more need a browser: add `render: true`")
        return self
