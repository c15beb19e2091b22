"""A sample of the pages that a scraper parses, each with the calls that were made on it, written to a folder.

A page has two files: NAME.body, and NAME.json for the rest. They are written as the scraper goes on, so a crash or a
worker that is killed loses little, and memory holds only the last few pages.
"""

from __future__ import annotations

import json
import os
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from threading import RLock
from types import CodeType, FrameType
from typing import Any, NamedTuple

FAULT_FILE = "fault"
WHOLE = -1  # in a path: the call was made on a whole list of matches, and not on one of them
SAMPLE_PAGES = 20  # of each kind: enough to learn from some and prove on others
MOST_MATCHES = 200  # of one call are followed
LONGEST_VALUE = 10_000  # characters

_FEWEST_PAGES, _ENOUGH_RESULTS = 8, 800  # fewer pages will do where each has many rows, and costs more to trace
_LOWER = 4  # a page takes the place of one whose hash is so many times its own; each change costs a page's tracing
_MOST_KINDS = 12
_LARGEST_PAGE = 5_000_000
_OPEN_SIZE = 1_000_000  # characters of the pages whose trees are held, besides the last of each kind
_MOST_TREES, _MOST_CALLS, _MOST_RESULTS = 3, 300, 5000  # of one page
_DEEPEST = 8  # calls on the matches of calls
_FRAMES = 4  # of the user's code: a call, and the helpers around it
_LIBRARY_FRAMES = 12  # between a hook and the user's code, as under an ItemLoader


class Fetched(NamedTuple):
    """Where a page came from."""

    url: str
    status: int
    method: str
    headers: Sequence[Any]  # the request's and the reply's, in any library's mapping
    callback: str = ""  # of a Scrapy request
    writer: Any = None  # the trace that it belongs to, where a process has several


class Sheet:
    """A sampled page, while calls on it are recorded."""

    def __init__(self, writer: TraceWriter, name: str, about: dict[str, Any], size: int) -> None:
        self.writer = writer
        self.name = name
        self.about = about
        self.size = size
        self.calls: dict[Any, dict[str, Any]] = {}
        self.held: list[Any] = []  # so that no other object gets the id of a node
        self.results = self.trees = 0
        self.is_saved = False

    def add_tree(self, roots: Sequence[Any]) -> None:
        self.trees += 1
        for root in roots if self.trees <= _MOST_TREES else ():
            self.hold(root, None, ())

    def hold(self, node: Any, call: int | None, path: tuple[int, ...]) -> None:
        self.held.append(node)
        origins[id(node)] = (self, call, path)

    def release(self) -> None:
        for node in self.held:
            origins.pop(id(node), None)
        self.held = []


# Of each node of a sampled page: the page, the call that gave the node, and its place among the matches of each call.
origins: dict[int, tuple[Sheet, int | None, tuple[int, ...]]] = {}


class TraceWriter:
    """The trace of one run. `code` names the files and folders that are the user's."""

    def __init__(self, folder: str, code: Sequence[str]) -> None:
        self._folder = folder
        self._code = [os.path.realpath(path) for path in code]
        self._files: dict[str, str | None] = {}
        self._positions: dict[tuple[CodeType, int], list[Any]] = {}
        self._samples: dict[str, set[str]] = {}
        self._results: dict[str, int] = {}  # the most that a page of each kind has had
        self._open: dict[str, Sheet] = {}
        self._lock = RLock()
        self.is_on = True

    def add_page(self, roots: Sequence[Any], body: Any, about: dict[str, Any], fetched: Fetched | None) -> None:
        """Offer a page that was just parsed. Its kind is the place in the user's code that parsed it."""
        kind = f"{fetched.callback} {about['library']}" if fetched and fetched.callback else ""
        if not kind:
            frames = self.user_frames(sys._getframe(1))
            kind = " ".join(f"{self._files[frame.f_code.co_filename]}:{frame.f_lineno}" for frame in frames)
        if not kind or len(body) > _LARGEST_PAGE:
            return
        # Low hashes, so that the sample is spread over the run, and the next run picks much the same pages.
        mark = _as_bytes(fetched.url if fetched and fetched.method == "GET" else body)
        name = f"{zlib.crc32(mark) * 2654435761 % 2**32:08x}-{zlib.crc32(_as_bytes(kind)):08x}"
        with self._lock:
            self._save()
            if name in self._open:  # an ItemLoader parses its response apart from the spider
                self._open[name].add_tree(roots)
            if not self._admits(kind, name):
                return
            about = {**about, "kind": kind, "is_text": isinstance(body, str)}
            if fetched:
                pairs = [[_as_text(key), _as_text(value)] for one in fetched.headers for key, value in one.items()]
                about.update(url=fetched.url, status=fetched.status, method=fetched.method, headers=pairs)
            self._write(f"{name}.body", _as_bytes(body))
            sheet = self._open[name] = Sheet(self, name, about, len(body))
            sheet.add_tree(roots)
            self._close_oldest()

    def add_call(self, origin: Any, method: str, args: Any, keywords: Any, result: Any, matches: Any) -> None:
        """`matches` are the nodes that the call gave. If it gave values, they are its `result`."""
        sheet, parent, path = origin
        if sheet.results >= _MOST_RESULTS or len(path) >= _DEEPEST:
            return
        frames = self.user_frames(sys._getframe(2))
        is_simple = not keywords and (not args or (len(args) == 1 and type(args[0]) is str))
        key = [parent, method, args if is_simple else repr(_plain((args, keywords)))]
        for frame in frames:
            key += (id(frame.f_code), frame.f_lasti)
        with self._lock:
            call = sheet.calls.get(tuple(key))
            if call is None:
                if len(sheet.calls) >= _MOST_CALLS:
                    return
                call = sheet.calls[tuple(key)] = {
                    "number": len(sheet.calls),
                    "parent": parent,
                    "method": method,
                    "args": _plain(args),
                    "keywords": _plain(keywords),
                    "stack": [self._position(frame) for frame in frames],
                    "results": [],
                }
            call["results"].append((path, _plain(result) if matches is None else len(matches)))
            sheet.results += 1
            sheet.is_saved = False
            if matches is not None and sheet.held:
                if isinstance(result, list):
                    sheet.hold(result, call["number"], (*path, WHOLE))
                for number, node in zip(range(MOST_MATCHES), matches):  # noqa: B905 (Python 3.9)
                    sheet.hold(node, call["number"], (*path, number))

    def user_frames(self, frame: FrameType | None) -> list[FrameType]:
        """The innermost frames of the user's code."""
        frames: list[FrameType] = []
        files, left = self._files, _LIBRARY_FRAMES
        while frame is not None and left:
            if files.get(frame.f_code.co_filename) or self.owns(frame):
                frames.append(frame)
                left = _FRAMES - len(frames)
            elif frames:
                break
            else:
                left -= 1
            frame = frame.f_back
        return frames

    def owns(self, frame: FrameType) -> bool:
        name = frame.f_code.co_filename
        if name not in self._files:
            self._files[name] = self._own_file(name)
        return self._files[name] is not None

    def finish(self) -> None:
        try:
            with self._lock:
                self._save()
        except Exception as error:
            self.give_up(error)
        self._stop()

    def give_up(self, error: Exception) -> None:
        """Turn tracing off, and leave a note of why."""
        self._stop()
        with suppress(OSError):
            self._write(FAULT_FILE, _as_bytes(f"{type(error).__name__}: {error}"))

    def after_fork(self) -> None:
        """Another thread may have held the lock."""
        self._lock = RLock()

    def _stop(self) -> None:
        self.is_on = False
        while self._open:
            self._open.popitem()[1].release()

    def _admits(self, kind: str, name: str) -> bool:
        if kind not in self._samples and len(self._samples) >= _MOST_KINDS:
            return False
        sample = self._samples.setdefault(kind, set())
        if name in sample:
            return False
        results = self._results.get(kind, 0)
        if len(sample) >= SAMPLE_PAGES or (len(sample) >= _FEWEST_PAGES and len(sample) * results >= _ENOUGH_RESULTS):
            highest = max(sample)
            if int(name[:8], 16) * _LOWER > int(highest[:8], 16):
                return False
            sample.remove(highest)
            if highest in self._open:
                self._open.pop(highest).release()
            for suffix in (".json", ".body"):
                with suppress(FileNotFoundError):
                    os.unlink(os.path.join(self._folder, highest + suffix))
        sample.add(name)
        return True

    def _close_oldest(self) -> None:
        """A list stays in use while its items' pages are read, so the last page of each kind is spared."""
        last = {sheet.about["kind"]: sheet for sheet in self._open.values()}
        older = [sheet for sheet in self._open.values() if last[sheet.about["kind"]] is not sheet]
        while sum(sheet.size for sheet in older) > _OPEN_SIZE:
            self._open.pop(older.pop(0).name).release()

    def _save(self) -> None:
        for sheet in self._open.values():
            if not sheet.is_saved and sheet.calls:
                sheet.is_saved = True
                self._results[sheet.about["kind"]] = max(sheet.results, self._results.get(sheet.about["kind"], 0))
                self._write(
                    f"{sheet.name}.json", json.dumps({**sheet.about, "calls": [*sheet.calls.values()]}).encode()
                )

    def _write(self, name: str, content: bytes) -> None:
        with open(os.path.join(self._folder, name), "wb") as file:
            file.write(content)

    def _own_file(self, name: str) -> str | None:
        path = os.path.realpath(name)
        for root in self._code if not name.startswith("<") else ():
            if path == root or (path.startswith(root + os.sep) and "-packages" + os.sep not in path[len(root) :]):
                return path
        return None

    def _position(self, frame: FrameType) -> list[Any]:
        """The file, function and line, and where the expression ends. Python knows that from 3.11 on."""
        code = frame.f_code
        position = self._positions.get((code, frame.f_lasti))
        if position is None:
            spans = islice(code.co_positions(), frame.f_lasti // 2, None) if hasattr(code, "co_positions") else ()
            _, end_line, _, end_column = next(iter(spans), (None,) * 4)
            position = [self._files[code.co_filename], code.co_name, frame.f_lineno, end_line, end_column]
            self._positions[code, frame.f_lasti] = position
        return position


def _plain(value: Any) -> Any:
    """As JSON. A text is copied, since a library's own kind of text keeps its whole tree alive."""
    if isinstance(value, str):
        return str.__getitem__(value, slice(LONGEST_VALUE))
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value[:MOST_MATCHES]]
    if hasattr(type(value), "items"):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, slice):
        return {"$slice": [_plain(value.start), _plain(value.stop), _plain(value.step)]}
    if type(value).__name__ == "Pattern":
        return {"$regex": _as_text(value.pattern), "flags": value.flags}
    return {"$object": type(value).__name__}


def _as_bytes(text: Any) -> bytes:
    return text.encode("utf-8", "replace") if isinstance(text, str) else bytes(text)


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
