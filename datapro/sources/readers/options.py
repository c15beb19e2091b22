"""The settings under `read:` in datapro.yaml."""

import io
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from datapro.sources.formats import FORMATS
from datapro.sources.limits import MAX_BYTES

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[*FORMATS]


class ReadOptions(BaseModel):
    """How a table is read. Whatever is left unset is worked out from the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    format: FormatName | None = Field(
        default=None, description="The file's format. Unset: told from its content and name."
    )
    encoding: str | None = Field(default=None, description="The text's encoding, such as cp1251 or shift_jis.")
    delimiter: str | None = Field(default=None, description="The character between CSV fields, or the word tab.")
    quote: str = Field(default='"', max_length=1, description="The character around CSV fields. Empty for none.")
    header_row: int | None = Field(
        default=None, ge=1, description="The line or row, from 1, with the column names. Rows above it are skipped."
    )
    columns: tuple[str, ...] | None = Field(
        default=None, min_length=1, description="Column names for a file that has none, or in place of header_row's."
    )
    sheet: str | None = Field(default=None, description="The workbook's sheet, by name or by number from 1.")
    json_key: str | None = Field(
        default=None, description="Where the records are in JSON: a key, or a JMESPath such as data.items."
    )
    nested: bool = Field(default=False, description="Keep objects whole in what is published, not as dotted fields.")
    allow_empty: bool = Field(
        default=False, description="Take an empty file for a run with no rows, as empty JSON Lines always are."
    )
    max_bytes: int = Field(
        default=MAX_BYTES, gt=0, description="Most bytes that a packed file, Parquet or xlsx may unpack to."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known encoding; try utf-8, cp1252 or shift_jis") from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '\r\n"'):
            raise ValueError("give one character, such as ; or |, or the word tab")
        return delimiter
