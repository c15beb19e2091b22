"""States, times, patterns and commands as the pages put them."""

import re
import shlex
from datetime import datetime, tzinfo

from markupsafe import Markup, escape

from datapro import wording
from datapro.patterns.tokens import ANY, TokenType, symbol_name
from datapro.secrets import redact

_TONES = {
    "good": ("pass", "ok", "repaired", "found", "applied", "in use"),
    "bad": ("fail", "failing", "critical", "not found", "rolled back"),
    "warn": (
        "warning",
        "inconclusive",
        "unsure",
        "error",
        "cannot check",
        "cannot publish",
        "overdue",
        "left out",
        "changed",
    ),
    "note": ("proposed", "patch"),
}
_TONE_OF = {state: colour for colour, states in _TONES.items() for state in states}
_LABELS = {"pass": "Passed", "fail": "Failed", "error": "Not checked", "ok": "OK"}
_TOKEN_TYPES = frozenset(map(symbol_name, [*TokenType, ANY]))
_TYPED = re.compile(rf"(?P<type>{'|'.join(_TOKEN_TYPES)})\((?P<notation>.*)\)", re.DOTALL)
_PATTERN = re.compile(r"(?P<lead>(?:starts?|ends?) with |have the shape |)<(?P<pattern>.+)>", re.DOTALL)
_NOTATION = re.compile(r"(?P<lead>written as |URLs like )(?P<notation>.+)", re.DOTALL)
# Where a long quotation was cut. What is left of the word there may also be half of a secret.
_CUT_FIRST_WORD, _CUT_LAST_WORD = re.compile(r"^(?=.{40})\S* "), re.compile(r"(?: \S*)$(?<=.{40})")
# Controls, marks without a width, those that reverse the text that follows, and halves of surrogate pairs.
_UNSHOWABLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_RIGHT_TO_LEFT = re.compile("([\u0590-\u08ff\ufb1d-\ufefc]+(?:[ _]+[\u0590-\u08ff\ufb1d-\ufefc]+)*)")


def shown(value: object) -> str:
    """Any text as it may be shown: without secrets, and with what would be invisible spelled out."""
    return _UNSHOWABLE.sub(lambda mark: ascii(mark[0])[1:-1], redact(str(value)))


def shortened(text: str, limit: int = 120) -> str:
    """Secrets go first: half of one would no longer be known."""
    return wording.shortened(redact(text), limit)


def tone(state: str) -> str:
    """The colour of a state, as a class of the style sheet."""
    return _TONE_OF.get(state, "plain")


def label(state: str) -> str:
    return _LABELS.get(state) or sentence(state.replace("_", " "))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def when(moment: datetime, zone: tzinfo) -> str:
    """Never "an hour ago": a page is read long after it is written."""
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"


def prose(text: str) -> Markup:
    """A message of DataPro's, with what it has between backticks set as code."""
    parts = shown(text).split("`")
    if len(parts) % 2 == 0:
        return _isolated("`".join(parts))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if at % 2 else _isolated(part) for at, part in enumerate(parts))


def _isolated(text: str) -> Markup:
    """Right-to-left words would draw the numbers and marks around them into their own order."""
    parts = _RIGHT_TO_LEFT.split(text)
    return Markup().join(Markup("<bdi>{}</bdi>").format(part) if at % 2 else part for at, part in enumerate(parts))


def tokens(pattern: object) -> Markup:
    """A pattern, with types set apart from literal tokens."""
    text = shown(pattern)
    if typed := _TYPED.fullmatch(text):
        parts = [Markup("<i>{}</i>").format(typed["type"]), Markup("<b>{}</b>").format(typed["notation"])]
    else:
        parts = [Markup("<i>{}</i>" if word in _TOKEN_TYPES else "<b>{}</b>").format(word) for word in text.split()]
    return Markup('<span class="tokens">{}</span>').format(Markup(" ").join(parts))


def described(share_label: str) -> Markup:
    """The label of a share, with its pattern or notation set apart."""
    if found := _PATTERN.fullmatch(share_label):
        return escape(found["lead"]) + tokens(found["pattern"])
    if found := _NOTATION.fullmatch(share_label):
        return escape(found["lead"]) + Markup("<code>{}</code>").format(shown(found["notation"]))
    return _isolated(shown(share_label))


def marked(context: tuple[str, str, str]) -> Markup:
    """A value within the page's text. Where a secret runs across the value's edge, the value is left unmarked."""
    before, value, after = map(shown, context)
    if before + value + after != (whole := shown("".join(context))):
        return escape(whole)
    before, after = _CUT_FIRST_WORD.sub("", before), _CUT_LAST_WORD.sub("", after)
    return Markup("{}<mark>{}</mark>{}").format(before and f"… {before}", value, after and f"{after} …")


def argument(text: str) -> str:
    """A word of a command. A field's name comes from a page, so the shell must not read it."""
    return shlex.quote(text)
