"""What to crawl: the `crawl:` block of a source in datapro.yaml."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from datapro.sources.config.pagination import Pagination, PaginationOptions
from datapro.sources.config.times import ScheduleText
from datapro.sources.fetching.options import Texts, WebAddress, WebAddresses


class SearchOptions(BaseModel):
    """A search form whose result pages are the hubs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    page: WebAddress = Field(description="The page that holds the form.")
    form: str | None = Field(
        default=None, description="A CSS selector for the form. Default: the one that is plainly a search."
    )
    field: str | None = Field(
        default=None, description="The name of the input to fill. Default: the form's search box."
    )
    keywords: Texts = Field(
        default=(), description="What to search for. Default: words taken from the site's own pages."
    )


class CrawlOptions(BaseModel):
    """Where a site's hubs are, and which of the pages that they link to are wanted."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    start: WebAddresses = Field(default=(), description="Hub pages: lists, categories or results.")
    search: SearchOptions | None = Field(default=None, description="A search form whose result pages are hubs.")
    sitemap: WebAddresses = Field(
        default=(), description="Sitemaps or sitemap indexes, or a robots.txt that names them."
    )
    saved: Texts = Field(
        default=(), description="Saved hub pages: files, folders or glob patterns, from the project's folder."
    )
    saved_from: WebAddress | None = Field(
        default=None, description="The address of saved pages that do not state their own, for their relative links."
    )
    pagination: Pagination = Field(
        default=PaginationOptions(),
        description="Follow each hub to its next page: true, false, a CSS selector for the link, or settings.",
    )
    hosts: Texts = Field(
        default=(), description="More hosts that count as the site, beside those of the addresses given here."
    )
    max_hubs: int = Field(
        default=100, ge=1, description="The most requests made for hubs, forms and sitemaps in one crawl."
    )
    max_pages: int = Field(default=1000, ge=1, description="The most wanted pages fetched in one run.")
    like: WebAddresses = Field(
        default=(), description="Examples of the wanted pages. The links of their classes are requested."
    )
    unlike: WebAddresses = Field(
        default=(), description="Examples of pages that are not wanted, though the lists show them among the wanted."
    )
    names: dict[str, str] = Field(
        default_factory=dict, description="Names for classes of URLs: each name with an example URL or a prototype."
    )
    schedule: ScheduleText | None = Field(
        default=None, description='When to learn the classes again: "every 7d", "weekly", or a cron line.'
    )

    @model_validator(mode="after")
    def _has_hubs(self) -> Self:
        if not (self.start or self.search or self.sitemap or self.saved):
            raise ValueError("say where the hubs are, with start, search, sitemap or saved")
        return self

    @property
    def own_urls(self) -> tuple[str, ...]:
        """The addresses that the user wrote for fetching, as a fetcher wants to know them."""
        return (*self.start, *([self.search.page] if self.search else ()), *self.sitemap, *self.like)
