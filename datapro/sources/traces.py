"""Reading the folder that a traced scraper wrote, with its secrets taken out, and the scraper's own files."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from datapro.patching.trace import Ask, Parsing, Trace, TracedPage, digest_of, line_marks, read_call
from datapro.secrets import hide_known, secrets_in, without_credentials
from datapro.tracing.writer import FAULT_FILE, SAMPLE_PAGES

TRACE_NOTE = "Not traced:"
TURNED_OFF = f"{TRACE_NOTE} a fault turned tracing off, and the scraper went on"
_UNTRACED = (
    f"{TRACE_NOTE} no selector call was seen. Tracing follows parsel, Scrapy, BeautifulSoup and lxml in the files "
    "under `code:`, unless the command sets PYTHONPATH anew, or Python runs with -I, -E or -S, or in a container."
)
_NOT_PYTHON = f"{TRACE_NOTE} `code:` holds no Python file, and only a scraper in Python can be patched."
_NOT_CODE = ("site-packages", "node_modules", "__pycache__")


def code_digests(code: Sequence[Path]) -> dict[str, str]:
    """By each file's whole path."""
    paths = (str(path.resolve()) for place in code for path in _python_files(place))
    return {path: digest_of(source) for path, source in read_code(Path(), paths).items()}


def read_code(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    sources = {}
    for name in names:
        with suppress(OSError):  # it has been moved since
            sources[name] = (root / name).read_bytes()
    return sources


def read_trace(folder: Path, root: Path, digests: Mapping[str, str]) -> tuple[Trace | None, list[str]]:
    """The trace, or else a note of why there is none."""
    if (folder / FAULT_FILE).exists():
        fault = without_credentials((folder / FAULT_FILE).read_text(errors="replace"))
        return None, [f"{TURNED_OFF} ({fault})."]
    by_kind: defaultdict[str, list[tuple[dict[str, Any], Path]]] = defaultdict(list)
    for path in sorted(folder.glob("*.json")):
        with suppress(OSError, ValueError):  # a worker was killed as it wrote
            about = json.loads(path.read_bytes())
            by_kind[about["kind"]].append((about, path.with_suffix(".body")))
    kept = [pair for pairs in by_kind.values() for pair in pairs[:SAMPLE_PAGES]]  # each process has its own sample
    secrets = {secret for about, _ in kept for secret in secrets_in(about.get("url", ""), about.get("headers", ()))}
    pages = []
    for about, body in kept:
        with suppress(OSError, LookupError, ValueError):
            pages.append(_page(about, body.read_bytes(), root, secrets))
    if not pages:
        return None, [_UNTRACED if digests else _NOT_PYTHON]
    code = {_relative(path, root): digest for path, digest in digests.items()}
    calling = read_code(root, {place.file for page in pages for call in page.calls for place in call.stack})
    lines = {name: line_marks(source) for name, source in calling.items() if digest_of(source) == code.get(name)}
    return Trace(pages, code, lines), []


def _page(about: Mapping[str, Any], body: bytes, root: Path, secrets: set[str]) -> TracedPage:
    def hidden(text: str) -> str:
        return without_credentials(hide_known(text, secrets))

    calls = [
        read_call(
            call["parent"],
            Ask(call["method"], hidden(json.dumps([call["args"], call["keywords"]]))),
            [(_relative(file, root), *rest) for file, *rest in call["stack"]],
            call["results"],
        )
        for call in json.loads(hide_known(json.dumps(about["calls"]), secrets))
    ]
    text = body.decode("utf-8" if about["is_text"] else about.get("encoding") or "utf-8", "replace")
    parsing = Parsing(about["library"], about.get("parser"), about.get("has_absolute_links", False))
    url, kind = about.get("url"), about["kind"].replace(f"{root}{os.sep}", "")
    was_posted = about.get("method", "GET") != "GET"
    return TracedPage(
        kind, hide_known(text, secrets), parsing, calls, url and hidden(url), about.get("status"), was_posted
    )


def _python_files(place: Path) -> Iterator[Path]:
    if place.is_file() and (place.suffix == ".py" or b"python" in place.read_bytes().partition(b"\n")[0]):
        yield place
    for folder, inner, files in os.walk(place):
        inner[:] = [
            name
            for name in inner
            if not name.startswith(".") and name not in _NOT_CODE and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        yield from (Path(folder, name) for name in files if name.endswith(".py"))


@lru_cache(maxsize=1024)
def _relative(path: str, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()
