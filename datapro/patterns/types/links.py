"""Links: telling one from other text, and making it absolute."""

import re
from urllib.parse import urljoin

# A site moves between the formats of one kind as it likes. Every other ending is a page's.
FILE_KINDS = {
    extension: kind
    for kind, extensions in {
        "image": "jpg jpeg png gif webp avif svg",
        "document": "pdf doc docx rtf wpd odt xls xlsx csv",
        "media": "mp3 mp4 m4a wav wma wmv ogg webm mov",
    }.items()
    for extension in extensions.split()
}
_ENDINGS = "|".join([*FILE_KINDS, "s?html?", "php", "aspx?", "jsp", "cfm"])
# A file's name may hold spaces. Without a leading slash or dot, only its ending tells a path from `and/or`.
_LINK = re.compile(
    r"(?:https?:)?//[^\s/]\S*(?: \S+){0,12}|(?:\.{0,2}/|www\.)[^\s/]\S*"
    rf"|[^\s/:?#]+/[^\s?#]*\.(?:{_ENDINGS})(?:[?#]\S*)?",
    re.IGNORECASE,
)
LINK_IN_TEXT = re.compile(r"""\b(?:https?://|www\.)[^\s<>"]*[^\s<>"'.,;:!?)\]]""", re.IGNORECASE)


def is_link(text: str) -> bool:
    """Whether a value is plainly a link, absolute or relative."""
    return _LINK.fullmatch(text.strip()) is not None


def is_absolute(link: str) -> bool:
    return link.startswith(("http://", "https://"))


def to_url(text: str, *, base: str) -> str | None:
    try:
        return urljoin(base, text)
    except ValueError:
        return None
