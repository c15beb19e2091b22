"""How a list goes on to its next page: `pagination:` of a source, and of its `crawl:`."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    model_validator,
)

from datapro.sources.fetching.options import Css


def _json_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path)
    except jmespath.exceptions.JMESPathError:
        raise ValueError(f"{path!r} is not a JMESPath. Write it like 'meta.next'") from None
    return path


JsonPath = Annotated[str, AfterValidator(_json_path)]


class PaginationOptions(BaseModel):
    """The way to a list's next page. With none given, DataPro finds the link."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    selector: Css | None = Field(default=None, description="HTML: a CSS selector for the next link.")
    link: JsonPath | None = Field(default=None, description="JSON: the path of the next link.")
    cursor: JsonPath | None = Field(default=None, description="JSON: the path of the cursor. Needs parameter.")
    parameter: str | None = Field(default=None, description="The query parameter that takes the cursor.")
    offset: str | None = Field(default=None, description="JSON: the query parameter that says how many items to skip.")
    number: str | None = Field(default=None, description="JSON: the query parameter that takes the page's number.")
    items: JsonPath | None = Field(default=None, description="JSON: the path of the items. Default: the largest list.")
    max_pages: int = Field(default=1000, ge=1, description="The most pages read of one list.")

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if sum(way is not None for way in (self.selector, self.link, self.cursor, self.offset, self.number)) > 1:
            raise ValueError("give only one of selector, link, cursor, offset and number")
        if (self.cursor is None) != (self.parameter is None):
            raise ValueError("give both cursor, where the reply has it, and parameter, its name in the next URL")
        return self


def _in_full(given: object) -> object:
    if isinstance(given, bool):
        return {} if given else None
    return {"selector": given} if isinstance(given, str) else given


def _in_short(options: PaginationOptions | None) -> Any:
    given = options.model_dump(exclude_defaults=True) if options else {}
    return options.selector if options and set(given) == {"selector"} else given or options is not None


Pagination = Annotated[
    PaginationOptions | None,
    BeforeValidator(_in_full, json_schema_input_type=bool | str | PaginationOptions),
    PlainSerializer(_in_short),
]
