"""The settings of datapro.yaml. The descriptions here become its JSON Schema."""

import hashlib
import posixpath
import re
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from datapro.errors import DataProError
from datapro.secrets import resolve
from datapro.sources.config.crawl import CrawlOptions
from datapro.sources.config.pagination import Pagination
from datapro.sources.config.publish import SOURCE_NAME, Publish
from datapro.sources.config.times import ScheduleText, parse_duration, parse_zone
from datapro.sources.fetching.options import FetchOptions, Texts, WebAddress
from datapro.sources.readers.options import ReadOptions

VERSION = 1
NAME_RULE = "a source's name is up to 63 lower-case letters, digits, dashes and underscores"

Duration = Annotated[
    timedelta, BeforeValidator(parse_duration), WithJsonSchema({"type": "string", "examples": ["90s", "6h", "2d"]})
]


def is_web_address(place: str) -> bool:
    """Whether an entry of `pages:` is fetched, and not read from disk."""
    with suppress(DataProError):  # a reference that cannot be resolved is reported by the fetch
        place = resolve(place)
    return bool(re.match(r"https?://|\$\{", place, re.IGNORECASE))


def _source_name(name: str) -> str:
    if not re.fullmatch(SOURCE_NAME, name):
        raise ValueError(NAME_RULE)
    return name


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Query(_Settings):
    """A SQL query whose result is the scraper's output."""

    url: str = Field(repr=False, description="A SQLAlchemy URL, which may hold ${NAME}.")
    query: str = Field(description="The SELECT statement.")


class Canary(_Settings):
    """A page whose values are known."""

    url: WebAddress = Field(description="The page.")
    values: dict[str, Any] = Field(min_length=1, description="Fields and the values that one of its rows must have.")


class ExpectationEntry(_Settings):
    """An expectation of Great Expectations, with its arguments beside its type."""

    model_config = ConfigDict(extra="allow")

    type: str = Field(description="Such as expect_column_values_to_be_between.")
    severity: Literal["critical", "warning", "info"] = Field(
        default="critical", description="Only a critical one fails the run."
    )
    description: str | None = Field(default=None, description="What findings and reports call it.")


class RepairPolicy(_Settings):
    """What happens after a run fails."""

    policy: Literal["propose", "approve", "apply"] = Field(
        default="propose",
        description="propose: keep the repair for `accept repair`. approve: also wait for a decision in Prefect. "
        "apply: apply a repair that is proven.",
    )
    cooldown: Duration = Field(default=timedelta(hours=1), description="Least time between two automatic attempts.")
    max_attempts: int = Field(default=3, ge=0, description="Most automatic attempts until a run passes. 0: none.")


class Retention(_Settings):
    """How much history each source keeps."""

    runs: int = Field(default=50, ge=1, description="Runs whose verdicts and report pages are kept.")
    good: int = Field(default=2, ge=1, description="Good runs whose rows are kept, for diff and export.")
    held: int = Field(default=30, ge=1, description="Held runs whose rows and pages are kept, to be recovered.")
    held_rows: int = Field(default=10_000, ge=1, description="Held rows that an incremental source keeps.")
    repairs: int = Field(default=10, ge=1, description="Repairs whose candidates and report pages are kept.")
    prefect: Duration = Field(default=timedelta(days=14), description="How long DataPro's own Prefect keeps flow runs.")


class Source(_Settings):
    """One scraper's output (external), or pages that DataPro extracts itself (managed)."""

    file: str | None = Field(
        default=None,
        description="The scraper's output file. Of a glob, the newest match; if incremental, each new one.",
    )
    url: WebAddress | None = Field(default=None, description="A URL that serves the scraper's output.")
    command: str | tuple[str, ...] | None = Field(
        default=None,
        description="Runs the scraper, without a shell. Its output is the data, unless file, url or sql is.",
    )
    code: Texts = Field(
        default=(), description="The scraper's Python files or folders. Its selectors are traced, to be patched."
    )
    sql: Query | None = Field(default=None, description="A query for the scraper's output.")
    read: ReadOptions = Field(default=ReadOptions(), description="How to read the output, where that is not plain.")

    pages: Texts = Field(default=(), description="URLs, saved pages, folders, globs, capture folders, HAR or WARC.")
    pagination: Pagination = Field(
        default=None, description="Follow each URL to its next page: true, a CSS selector for the link, or settings."
    )
    crawl: CrawlOptions | None = Field(default=None, description="Hubs from which to find the pages.")
    fetch: FetchOptions = Field(default=FetchOptions(), description="How pages are fetched.")
    max_failed_pages: float = Field(
        default=0.05, ge=0, le=1, description="The share of pages that may fail to load before a run is given up."
    )
    wrapper: dict[str, Any] | None = Field(default=None, description="Extraction rules written by hand.")
    wrapper_file: str | None = Field(default=None, description="A file that holds the wrapper, for you to commit.")
    baseline_file: str | None = Field(default=None, description="A file that holds the baseline, for you to commit.")
    canaries: tuple[Canary, ...] = Field(default=(), description="Pages whose values are known.")

    key: Texts = Field(default=(), description="The fields that identify a row.")
    mode: Literal["snapshot", "incremental"] = Field(
        default="snapshot", description="snapshot: each run holds everything. incremental: only what is new."
    )
    sensitivity: Literal["low", "normal", "high"] = Field(default="normal", description="How readily a run fails.")
    ignore: Texts = Field(default=(), description="Fields that are not verified.")
    fields: dict[str, dict[str, Any]] = Field(
        default_factory=dict, description="Tuning by field, or * for all: sensitivity, allow and enforce."
    )
    suspect_rows: Literal["warn", "hold", "fail"] = Field(
        default="warn", description="Rows that are plainly wrong are published, are held back, or fail the run."
    )
    expectations: tuple[ExpectationEntry, ...] = Field(
        default=(), description="Your own Great Expectations, which count in the verdict."
    )
    suite: Texts = Field(default=(), description="Files of further expectations, as Great Expectations saves a suite.")

    schedule: ScheduleText | None = Field(
        default=None, description='"every 6h", "daily", or a cron line such as "0 6 * * *".'
    )
    grace: Duration = Field(default=timedelta(hours=1), description="How late a scheduled run may be.")
    timeout: Duration = Field(
        default=timedelta(hours=1), description="Longest time to collect one run's data, and again to publish it."
    )
    repair: RepairPolicy = Field(default=RepairPolicy(), description="What happens after a run fails.")
    publish: Publish | None = Field(default=None, description="Where the rows of runs that pass go.")
    alerts: Texts | None = Field(default=None, repr=False, description="Alert URLs in place of the project's.")

    @field_validator("wrapper")
    @classmethod
    def _is_a_wrapper(cls, rules: dict[str, Any] | None) -> dict[str, Any] | None:
        if rules is not None:
            from datapro.wrappers.wrapper import Wrapper

            try:
                Wrapper(rules)
            except DataProError as error:
                raise ValueError(str(error)) from None
        return rules

    @field_validator("expectations", mode="wrap")
    @classmethod
    def _may_be_one(cls, given: object, validate: ValidatorFunctionWrapHandler) -> Any:
        return validate([given] if isinstance(given, dict) else given or ())

    @field_validator("fields")
    @classmethod
    def _is_tuning(cls, fields: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        from datapro.verification.settings import Settings

        try:
            Settings(fields=fields)
        except DataProError as error:
            raise ValueError(str(error)) from None
        return fields

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if sum(place is not None for place in (self.file, self.url, self.sql)) > 1:
            raise ValueError("the output is in one place: give only one of file, url and sql")
        if self.wrapper is not None and self.wrapper_file:
            raise ValueError("the wrapper is in one place: give only one of wrapper and wrapper_file")
        if self.mode == "incremental" and self.publish and "{run}" not in (self.publish.file or "{run}"):
            raise ValueError("each incremental run would replace the last one's file: put {run} in publish.file")
        if self.publish and self.publish.upsert and not self.key:
            raise ValueError("publish.upsert must know which row is which: give the source a key")
        return self

    def published_name(self, name: str) -> str:
        return (self.publish and self.publish.name) or name

    @property
    def is_external(self) -> bool:
        return any(place is not None for place in (self.file, self.url, self.command, self.sql))

    @property
    def has_pages(self) -> bool:
        return bool(self.pages or self.crawl)

    @property
    def is_managed(self) -> bool:
        """Whether its rows come from DataPro's wrapper. Any other has a scraper of the user's."""
        return self.has_pages and not self.is_external

    @property
    def is_fetched(self) -> bool:
        return self.crawl is not None or any(map(is_web_address, self.pages))

    @property
    def can_run(self) -> bool:
        """False for a source whose own scraper hands its rows to `check`."""
        return self.is_external or self.has_pages

    @property
    def tuning(self) -> dict[str, Any]:
        """The arguments for `Profile.verify`."""
        from datapro.verification.checks.suspects import SUSPECT_ROWS
        from datapro.verification.settings import enforcing

        fields = enforcing(self.fields, SUSPECT_ROWS) if self.suspect_rows == "fail" else self.fields
        return {"sensitivity": self.sensitivity, "ignore": self.ignore, "fields": fields}


class Config(_Settings):
    """A DataPro project."""

    model_config = ConfigDict(title="datapro.yaml")

    version: Literal[1] = Field(default=1, description="The version of this file's format.")
    name: str | None = Field(
        default=None, pattern=SOURCE_NAME, description="The project's name in Prefect. Default: its folder's."
    )
    store: str | None = Field(default=None, repr=False, description="A PostgreSQL URL. Default: SQLite in .datapro/.")
    timezone: str = Field(default="UTC", description="The time zone of cron schedules.")
    workers: int = Field(default=4, ge=1, description="Most sources under way at once.")
    alerts: Texts = Field(default=(), repr=False, description="Webhook, Slack or Apprise URLs; they may hold ${NAME}.")
    heartbeat: WebAddress | None = Field(
        default=None, repr=False, description="A monitor's URL, requested by each watch; it may hold ${NAME}."
    )
    docs_url: WebAddress | None = Field(default=None, description="Where you serve .datapro/docs, for links to it.")
    retention: Retention = Field(default=Retention(), description="How much history each source keeps.")
    sources: dict[
        Annotated[str, AfterValidator(_source_name)], Annotated[Source, BeforeValidator(lambda given: given or {})]
    ] = Field(default_factory=dict, description="The sources, by name.")

    @field_validator("sources", mode="before")
    @classmethod
    def _may_be_blank(cls, given: object) -> object:
        return {} if given is None else given

    @field_validator("sources")
    @classmethod
    def _keep_apart(cls, sources: dict[str, Source]) -> dict[str, Source]:
        files, publishers = dict[str, str](), dict[str, str]()
        for name, source in sources.items():
            if source.publish and (other := publishers.setdefault(source.published_name(name), name)) != name:
                both = f"{other} and {name} would both publish as {source.published_name(name)}"
                raise ValueError(f"{both}: give the newer one another publish.name")
            for setting in ("baseline_file", "wrapper_file"):
                own, path = f"{name}.{setting}", getattr(source, setting)
                if path and (other := files.setdefault(posixpath.normpath(path), own)) != own:
                    raise ValueError(f"{other} and {own} would overwrite each other: give each a file of its own")
        return sources

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        parse_zone(name)
        return name

    def channels(self, source: str) -> dict[str, str]:
        """A source's alert URLs as written, each under a digest that is safe to store."""
        own = self.sources[source].alerts if source in self.sources else ()
        urls = self.alerts if own is None else own
        return {hashlib.sha256(url.encode()).hexdigest()[:8]: url for url in urls}
