"""A bounded sample of pages that is the same from run to run."""

import hashlib
from typing import Generic, TypeVar

# Enough for a repair to learn from some pages and prove itself on others.
SAMPLE_PAGES = 20

Kept = TypeVar("Kept")


def name_of(url: str, detail: bytes = b"") -> str:
    """A page's name in a sample. `detail` tells apart pages that have one URL."""
    return hashlib.blake2b(url.encode(errors="replace") + detail, digest_size=8).hexdigest()


class Sample(Generic[Kept]):
    """The pages with the lowest names.

    Names are hashes, so the sample is spread over the whole run, and the next run picks the same URLs. A repair then
    sees the same items before and after a redesign, which is its best evidence.
    """

    def __init__(self, size: int = SAMPLE_PAGES) -> None:
        self.kept: dict[str, Kept] = {}
        self._size = size
        self._highest = ""

    def wants(self, name: str) -> bool:
        return name <= self._highest or len(self.kept) < self._size

    def keep(self, name: str, page: Kept) -> str | None:
        """Add a page that is wanted, and give the name of the one that made room for it."""
        self.kept[name] = page
        dropped = self._highest if len(self.kept) > self._size else None
        if dropped:
            del self.kept[dropped]
        self._highest = max(self.kept)
        return dropped
