"""Words to search for, taken from the site's own pages."""

import re
from collections import Counter
from collections.abc import Iterable

from datapro.pages.page import Page

# Search engines drop shorter words. Scripts without spaces carry a word in two characters.
_WORD = re.compile(r"[\u3040-\u9fff]{2}|(?<!\w)[^\W\d_\u3040-\u9fff]{4,20}(?!\w)")


class Vocabulary:
    """A word that is common in the results so far is likely common in the rest, and so finds much of it."""

    def __init__(self, used: Iterable[str] = ()) -> None:
        self._counts: Counter[str] = Counter()
        self._passages: set[int] = set()
        self._used = set(used)

    def read(self, page: Page) -> None:
        """Count each passage once, so that the menus of every page do not drown the content."""
        for passage in page.root.xpath("//body//text()[not(ancestor::script or ancestor::style)]"):
            if (mark := hash(text := str(passage).strip().lower())) not in self._passages:
                self._passages.add(mark)
                self._counts.update(word for word in dict.fromkeys(_WORD.findall(text)) if word not in self._used)

    def take(self) -> str | None:
        """The commonest word that has not been taken yet."""
        for word, _ in self._counts.most_common(1):
            self._used.add(word)
            del self._counts[word]
            return word
        return None
