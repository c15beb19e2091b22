"""What follows a label: `Maker: Acme`, `<b>Maker</b> Acme` and `<th>Maker</th><td>Acme</td>` alike."""

import re
from typing import NamedTuple

from datapro.pages.tables import label_key
from datapro.pages.text import BLOCKS, UNREAD, Element, squeeze, text_of

COLON = re.compile("[:：]")
MAX_CLIMB = 4  # a label is wrapped in a few tags of its own at most


class Labelled(NamedTuple):
    """The text that follows a label, and the elements that hold it."""

    text: str
    elements: list[Element]


def find_label(scope: Element, label: str) -> Labelled | None:
    """What follows the first piece of text that is the label, or that starts with the label and a colon."""
    wanted = label_key(label)
    word = wanted.partition(" ")[0]
    for element in scope.iter():
        for text, in_tail in ((element.text, False), (element.tail, True)):
            if not text or word not in text.lower() or (element is scope if in_tail else element.tag in UNREAD):
                continue
            head, *rest = COLON.split(text, maxsplit=1)
            if label_key(head) == wanted and (found := after_label(element, in_tail, "".join(rest), scope)).text:
                return found
    return None


def after_label(element: Element, in_tail: bool, rest: str, scope: Element) -> Labelled:
    """The rest of the label's line, or else the block that comes next. The label is an element's text or tail."""
    holder = element.getparent() if in_tail else element
    following = element.getnext() if in_tail else next(iter(element), None)
    for _ in range(MAX_CLIMB):
        parts, elements = [rest], []
        while following is not None:
            if following.tag in BLOCKS:
                if "".join(parts).strip().strip(":："):
                    break
                if following.tag != "br":
                    return Labelled(text_of(following), [following])
            elif following.tag not in UNREAD:
                if _is_next_label(following) and "".join(parts).strip():
                    break
                elements.append(following)
                parts.append(_inline_text(following))
            parts.append(following.tail or "")
            following = following.getnext()
        text = squeeze("".join(parts)).lstrip(":： ")
        # A row or list item that holds only the label has no value; the next one belongs to another label.
        if text or holder is None or holder is scope or holder.tag in ("tr", "li", "dd", "body"):
            return Labelled(text, elements)
        rest, following, holder = holder.tail or "", holder.getnext(), holder.getparent()
    return Labelled("", [])


def _is_next_label(element: Element) -> bool:
    return not len(element) and (element.text or "").rstrip().endswith((":", "："))


def _inline_text(element: Element) -> str:
    return f" {text_of(element)} " if len(element) else element.text or ""
