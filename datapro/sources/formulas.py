"""Text that a spreadsheet would run as a formula, and the apostrophe that keeps it text in a CSV file."""

import re

# Text that starts with an apostrophe of its own gets another, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[-+](?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?%?|-", re.ASCII)
_MAY_BE_FORMULA = re.compile(r"\0['\s=+\-@＝＋－＠]")
# How exporters keep a spreadsheet from dropping leading zeros.
_QUOTED_DIGITS = re.compile(r'="(\d+)"')


def disarm(text: str) -> str:
    """Put an apostrophe before formula-like text. A signed number is no formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def disarm_all(texts: list[str]) -> list[str]:
    """One search of them all is far quicker than a match of each."""
    if not _MAY_BE_FORMULA.search("\0" + "\0".join(texts)):
        return texts
    disarmed = {text: disarm(text) for text in set(texts)}
    return list(map(disarmed.__getitem__, texts))


def restore(text: str) -> str:
    """Undo `disarm`, and unwrap `="0123"`."""
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:]
    return digits[1] if (digits := _QUOTED_DIGITS.fullmatch(text)) else text
