"""Unified diffs that `git apply` takes, and that show no secret from the lines around a change."""

import difflib
import re
from collections.abc import Iterator, Mapping

from datapro.secrets import holds_secret

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NO_NEWLINE = "\n\\ No newline at end of file\n"
_HUNK = re.compile(r"@@ -(\d+),")


def would_show_secret(source: bytes, first: int, last: int) -> bool:
    """Whether a change to these lines would. `git apply` needs the line after a change too."""
    return any(map(holds_secret, _lines(source)[first - 1 : last + 1]))


def unified_diff(name: str, old: bytes, new: bytes) -> str:
    """With no `diff --git` line, so that git takes the path from the current folder, and not from its root."""
    before, after = _lines(old), _lines(new)
    hunks = [
        hunk
        for group in difflib.SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(_CONTEXT)
        for hunk in _hunks(group, before, after)
    ]
    end = "\t\n" if " " in name else "\n"
    return "".join([f"--- a/{name}{end}+++ b/{name}{end}", *hunks]) if hunks else ""


def patched(diff: str, sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files that one of these diffs changes, as it leaves them."""
    files: dict[str, list[str]] = {}
    lines: list[str] = []
    at, shift, sign = 0, 0, ""
    for line in _LINE.findall(diff):
        if line.startswith("--- a/") and (name := line[6:].rstrip("\t\n")) in sources:
            lines, shift = files.setdefault(name, _lines(sources[name])), 0
        elif hunk := _HUNK.match(line):
            at = int(hunk[1]) - 1 + shift
        elif line.startswith("-"):
            del lines[at]
            shift -= 1
        elif line.startswith("+") and not line.startswith("+++ b/"):
            lines.insert(at, line[1:])
            at, shift = at + 1, shift + 1
        elif line == _NO_NEWLINE[1:] and sign == "+":
            lines[at - 1] = lines[at - 1].removesuffix("\n")
        else:
            at += line.startswith(" ")
        sign = line[0]
    return {name: as_bytes("".join(lines)) for name, lines in files.items()}


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _lines(source: bytes) -> list[str]:
    return _LINE.findall(source.decode(errors="surrogateescape"))


def _hunks(group: list[tuple[str, int, int, int, int]], before: list[str], after: list[str]) -> Iterator[str]:
    """A line of context that holds a secret ends a hunk."""
    parts: list[list[tuple[int, int, str]]] = [[]]
    for tag, start, stop, first, last in group:
        for n in range(start, stop):
            if tag == "equal" and holds_secret(before[n]):
                parts.append([])
            else:
                parts[-1].append((n, first + n - start, f"{' ' if tag == 'equal' else '-'}{before[n]}"))
        parts[-1] += [(start, n, f"+{after[n]}") for n in range(first, last) if tag != "equal"]
    for part in parts:
        lines = [line if line.endswith("\n") else line + _NO_NEWLINE for _, _, line in part]
        removed, added = (sum(line[0] in (" ", sign) for line in lines) for sign in "-+")
        if any(line[0] != " " for line in lines):
            yield f"@@ -{part[0][0] + 1},{removed} +{part[0][1] + 1},{added} @@\n{''.join(lines)}"
