"""What the check will say of a patched scraper that is right. A redesign often moves addresses, or drops a field."""

from collections import defaultdict
from collections.abc import Sequence

from datapro.pages.page import Page
from datapro.patching.columns import SiteColumn
from datapro.patching.expected import ColumnOutlook
from datapro.patching.outline import PageKind
from datapro.patching.readings import OutputValues
from datapro.records import Record
from datapro.verification.codes import code_of
from datapro.verification.profile import learn
from datapro.wording import listed


class Upshot:
    """Gathers each field's new values, to check them against those in `records`."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._old = OutputValues.of(records).values
        self._new = defaultdict[str, list[str]](list)
        self._gone: list[str] = []

    def add(self, column: SiteColumn, outlook: ColumnOutlook, values: Sequence[str] | None) -> None:
        """Without values if the column is not right."""
        if column.fields and column.is_understood:
            if values is None:
                self._gone += column.fields if outlook.is_gone else ()
            elif not any(reading.is_partial for reading in column.readings):
                self._new[column.fields[0]] += values

    def add_addresses(self, kind: PageKind, pages: Sequence[Page]) -> None:
        """For a field that holds the address of its page."""
        urls = {page.url for page in kind.pages}
        for name in (name for name, values in self._old.items() if 2 * len(urls & values) > len(urls)):
            self._new[name] += [page.url for page in pages if page.url]

    def advice(self, source: str) -> str:
        causes = []
        if rewritten := [f"`{name}`" for name in self._new if self._is_rewritten(name)]:
            causes.append(f"the site now writes {listed(rewritten)} in another way")
        if gone := [f"`{name}`" for name in dict.fromkeys(self._gone) if name not in self._new]:
            causes.append(f"{listed(gone)} will be blank")
        step = f"If its output is right all the same, then run: datapro accept baseline {source}"
        return f"The next check may fail even with the patch: {', and '.join(causes)}. {step}" if causes else ""

    def _is_rewritten(self, name: str) -> bool:
        old, new = ([{name: value} for value in sorted(set(one))] for one in (self._old[name], self._new[name]))
        findings = learn(old).verify(new).findings if old and new else ()
        return any(one.severity == "critical" and code_of(one).is_new_notation for one in findings)
