"""`datapro.pages.labels` for BeautifulSoup's tree. Differential tests hold the two together."""

from collections.abc import Iterable, Iterator

from bs4 import Comment, Tag
from bs4.element import PageElement

from datapro.pages.labels import COLON, MAX_CLIMB
from datapro.pages.tables import label_key
from datapro.pages.text import BLOCKS, UNREAD, squeeze
from datapro.wrappers.export.runtime.soup_text import leading_text, text_of


def labelled(scopes: Iterable[Tag], label: str) -> Iterator[Tag | str]:
    """What follows a label: the tag that holds it, or else its text."""
    for scope in scopes:
        text, tags = find_label(scope, label)
        if text:
            yield tags[0] if len(tags) == 1 and text_of(tags[0]) == text else text


def labelled_elements(scopes: Iterable[Tag], label: str) -> list[Tag]:
    """The tags that follow a label."""
    return [tag for scope in scopes for tag in find_label(scope, label)[1]]


def find_label(scope: Tag, label: str) -> tuple[str, list[Tag]]:
    """The text and the tags after the first piece of text that is the label, or starts with it and a colon."""
    wanted = label_key(label)
    for tag in [scope, *scope.find_all(True)]:
        for holder, nodes in ((tag, iter(tag.contents)), (tag.parent, tag.next_siblings)):
            if holder is None or (tag.name in UNREAD if holder is tag else tag is scope):
                continue
            head, *rest = COLON.split(leading_text(nodes), maxsplit=1)
            if label_key(head) == wanted:
                following = tag.find(True, recursive=False) if holder is tag else tag.find_next_sibling(True)
                nodes = iter([following, *following.next_siblings] if following else [])
                if (found := _after_label("".join(rest), nodes, holder, scope))[0]:
                    return found
    return "", []


def _after_label(text: str, nodes: Iterable[PageElement], holder: Tag, scope: Tag) -> tuple[str, list[Tag]]:
    """The rest of the label's line, or else the block that comes next."""
    for _ in range(MAX_CLIMB):
        tags = []
        for node in nodes:
            if not isinstance(node, Tag):
                text += "" if isinstance(node, Comment) else str(node)
            elif node.name in BLOCKS:
                if text.strip().strip(":："):
                    break
                if node.name != "br":
                    return text_of(node), [node]
            elif node.name not in UNREAD:
                plain = node.find(True) is None
                own = leading_text(node.contents) if plain else f" {text_of(node)} "
                if plain and own.rstrip().endswith((":", "：")) and text.strip():
                    break  # the next label
                tags.append(node)
                text += own
        text = squeeze(text).lstrip(":： ")
        # A row or list item that holds only the label has no value; the next one belongs to another label.
        if text or holder.parent is None or holder is scope or holder.name in ("tr", "li", "dd", "body"):
            return text, tags
        nodes, holder = holder.next_siblings, holder.parent
    return "", []
