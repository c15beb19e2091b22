"""DataPro's pages as GX documents."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from great_expectations.render.components import (
    RenderedComponentContent,
    RenderedDocumentContent,
    RenderedSectionContent,
)


class Block(RenderedComponentContent):
    """A content block of DataPro's own, drawn by the template of its name."""

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(content_block_type=template)
        self.values = values

    def to_json_dict(self) -> dict[str, Any]:
        return {"content_block_type": self.content_block_type, "values": self.values}


@dataclass(frozen=True)
class ReportPage:
    """A page that may need writing. `facts` are all that can change on it: while they stay, the file is left alone."""

    path: str
    title: str
    source: str | None
    facts: object
    blocks: Callable[[], Iterable[Block]]

    def document(self) -> RenderedDocumentContent:
        section = RenderedSectionContent(section_name=self.title, content_blocks=list(self.blocks()))
        return RenderedDocumentContent(sections=[section], page_title=self.title, expectation_suite_name=self.source)
