"""Where rows go: the `publish:` block of a source in datapro.yaml."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

# A source's name goes into file names, Prefect deployments and artifact keys, on any operating system.
SOURCE_NAME = r"^[a-z0-9][a-z0-9_-]{0,62}$"


class Publish(BaseModel):
    """Where the rows of runs that pass go."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    file: str | None = Field(
        default=None, description="A file, replaced by each run; {run} and {date} give each its own."
    )
    sql: str | None = Field(default=None, repr=False, description="A SQLAlchemy URL, which may hold ${NAME}.")
    table: str | None = Field(default=None, description="With sql, the table. Default: the source's name.")
    name: str | None = Field(
        default=None,
        pattern=SOURCE_NAME,
        description="Stands for the source's name in its table and receipts. `datapro rename` sets it.",
    )
    upsert: bool = Field(default=False, description="With sql, update the row that has the same key, or else add one.")
    inconclusive: bool = Field(default=False, description="Also publish runs that are too small to judge.")

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.file or self.sql):
            raise ValueError("say where to publish, with file or sql")
        if self.upsert and not self.sql:
            raise ValueError("upsert changes the rows of a table: give sql too")
        return self
