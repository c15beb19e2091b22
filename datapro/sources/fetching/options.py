"""The settings under `fetch:` in datapro.yaml."""

from pydantic import BaseModel, ConfigDict, Field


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
    browser: str | None = Field(
        default=None, description="With render, the path of Chromium. Unset: Playwright's own, or the one on PATH."
    )
