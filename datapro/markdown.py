"""Scraped text in Markdown."""

import re
from collections.abc import Iterable, Sequence

from datapro.secrets import redact
from datapro.wording import printable, shortened

CELL_LENGTH = 300  # a finding or a rule fits; the report has the rest
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def as_markdown(text: str) -> str:
    """With all punctuation escaped, the text can be no link, image, tag or table."""
    return _PUNCTUATION.sub(r"\\\g<0>", printable(shortened(redact(text), CELL_LENGTH)))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty without rows."""
    body = [[as_markdown(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body)) if body else ""
