"""The hooks in parsers and HTTP clients. Each calls the original, and returns or raises what that does."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from .writer import Fetched, TraceWriter, origins

_REMEMBERED_REPLIES = 500  # a scraper may fetch this many pages before it parses the first
_LIKE_SIZE = 0.8  # a text is taken for the last reply's, decoded or trimmed, if their sizes are this close

# What is recorded. A search or a move gives nodes, and a read gives values.
SOUP_SEARCHES = ("select", "select_one", "find", "find_all", "findAll", "__call__")
SOUP_MOVES = ("find_next", "find_next_sibling", "find_next_siblings", "find_previous_sibling", "find_parent")
SOUP_READS = ("get_text", "getText", "text", "string", "stripped_strings", "get", "__getitem__")
PARSEL_SEARCHES = ("css", "xpath")
PARSEL_READS = ("get", "getall", "extract", "extract_first", "re", "re_first", "attrib")
LXML_SEARCHES = ("xpath", "cssselect", "find", "findall", "findtext")
LXML_HTML_SEARCHES = ("cssselect", "find_class", "get_element_by_id")
LXML_MOVES = ("getparent", "getnext", "getprevious")
LXML_READS = ("text", "tail", "get", "attrib", "itertext")
FOLLOWED = "_url_from_selector"  # how Scrapy reads a link that it is told to follow
EXTRACTED = "_extract_links"  # and how a LinkExtractor reads those in a part of the page
METHODS = frozenset(
    {*SOUP_SEARCHES, *SOUP_MOVES, *SOUP_READS, *PARSEL_SEARCHES, *PARSEL_READS, FOLLOWED, EXTRACTED}
    | {*LXML_SEARCHES, *LXML_HTML_SEARCHES, *LXML_MOVES, *LXML_READS, "text_content"}
)


class _ThreadState(threading.local):
    is_busy = False  # inside a traced call, whose own calls are the library's
    last_reply: tuple[Fetched, int | None] | None = None


_thread = _ThreadState()
_replies: dict[int, Fetched] = {}  # by the hash of the body
_writers: list[TraceWriter] = []
_claims: dict[TraceWriter, Callable[[Any], bool]] = {}
_hooked: set[str] = set()


def start(writer: TraceWriter, claims: Callable[[Any], bool] | None = None) -> None:
    """Trace this process. With `claims`, only the Scrapy responses for which it is true."""
    if not _writers and not _hooked:
        sys.meta_path.insert(0, _ImportWatcher())
        atexit.register(_stop_all)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=_after_fork)
    _writers.append(writer)
    if claims:
        _claims[writer] = claims
    for name in _HOOKS:
        if name in sys.modules:
            _hook_module(name)


def stop(writer: TraceWriter) -> None:
    if writer in _writers:
        _writers.remove(writer)
        _claims.pop(writer, None)
        writer.finish()


def _stop_all() -> None:
    for writer in list(_writers):
        stop(writer)


def _after_fork() -> None:
    for writer in _writers:
        writer.after_fork()


def _safely(work: Callable[..., Any], *args: Any) -> None:
    try:
        work(*args)
    except Exception as error:
        for writer in _writers:
            writer.give_up(error)


def _hook_module(name: str) -> None:
    if name not in _hooked:
        _hooked.add(name)
        _safely(_HOOKS[name], sys.modules[name])


class _ImportWatcher:
    """Hooks a library once the scraper has imported it, so that none is imported for nothing."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _HOOKS or name in _hooked:
            return None
        others = (finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _HookingLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _HookingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _hook_module(module.__spec__.name)


def _replace(owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
    """Wrap a function, a method or a property, if this version of the library has it."""
    found = next((vars(one)[name] for one in getattr(owner, "__mro__", [owner]) if name in vars(one)), None)
    if found is None:
        return
    if callable(found):
        new: Any = wraps(found)(wrap(found))
    else:
        new = property(wrap(found.__get__), getattr(found, "__set__", None), getattr(found, "__delete__", None))
    try:
        setattr(owner, name, new)
    except TypeError:  # lxml's classes are written in C, and a subclass in their place would show
        import ctypes
        import gc

        gc.get_referents(vars(owner))[0][name] = new
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


def _after(owner: Any, name: str, note: Callable[..., None]) -> None:
    """Have `note` called with the result and the arguments of each call."""

    def wrap(original: Any) -> Any:
        def call(*args: Any, **keywords: Any) -> Any:
            result = original(*args, **keywords)
            if _writers:
                _safely(note, result, args, keywords)
            return result

        return call

    _replace(owner, name, wrap)


# Calls


def _trace(owner: Any, names: tuple[str, ...], library: str, is_node: Callable[[Any], bool] | None = None) -> None:
    """Record these methods. With `is_node` they search, and without it they read."""
    for name in names:
        _replace(owner, name, partial(_traced, name, library, is_node))


def _traced(method: str, library: str, is_node: Any, original: Any) -> Any:
    by_root = library == "parsel" and is_node is not None  # a page is known by its tree, which a Selector wraps

    is_lazy, origin_of = method in ("itertext", "stripped_strings"), origins.get

    def call(*args: Any, **keywords: Any) -> Any:
        origin = args and (origin_of(id(args[0])) or (by_root and origin_of(id(getattr(args[0], "root", None)))))
        if not origin or _thread.is_busy or origin[0].about["library"] != library:
            return original(*args, **keywords)
        _thread.is_busy = True
        try:
            result = original(*args, **keywords)
            try:
                seen = list(original(*args, **keywords)) if is_lazy else result
                origin[0].writer.add_call(origin, method, args[1:], keywords, seen, is_node and _matches(seen, is_node))
            except Exception as error:
                origin[0].writer.give_up(error)
        finally:
            _thread.is_busy = False
        return result

    return call


def _matches(result: Any, is_node: Any) -> Any:
    found = result if isinstance(result, list) else [] if result is None else [result]
    return found if not found or is_node(found[0]) else None


# Pages


def _parsed(roots: list[Any], body: Any, about: dict[str, Any], as_fetched: Any = None) -> None:
    fetched = _replies.get(hash(as_fetched or body))
    last, _thread.last_reply = _thread.last_reply, None
    if fetched is None and last and (not last[1] or _LIKE_SIZE < len(body) / last[1] < 1 / _LIKE_SIZE):
        fetched = last[0]
    writer = (fetched and fetched.writer) or next((one for one in _writers if one not in _claims), None)
    if writer and writer.is_on:
        writer.add_page(roots, body, about, fetched)


def _received(fetched: Fetched, body: Any) -> None:
    if isinstance(body, (str, bytes)):
        _thread.last_reply = (fetched, len(body))
        _replies.pop(hash(body), None)
        _replies[hash(body)] = fetched
        if len(_replies) > _REMEMBERED_REPLIES:
            _replies.pop(list(_replies)[0], None)  # noqa: RUF015 (another thread may add one meanwhile)


# The libraries


def _hook_parsel(module: Any) -> None:
    def parsed(root: Any, args: Any, keywords: Any) -> None:
        body = (args[0] if args else keywords.get("text")) or keywords.get("body")
        if body and root.tag == "html":
            _parsed([root], body, {"library": "parsel", "encoding": keywords.get("encoding")})

    _after(module, "create_root_node", parsed)
    for owner in (module.Selector, module.SelectorList):
        _trace(owner, PARSEL_SEARCHES, "parsel", lambda node: True)
        _trace(owner, PARSEL_READS, "parsel")
    _trace(module.SelectorList, ("__getitem__",), "parsel", lambda node: True)


def _hook_soup(module: Any) -> None:
    def parsed(_: Any, args: Any, keywords: Any) -> None:
        soup = args[0]
        body, encoding = soup.markup, soup.original_encoding
        if body and not soup.is_xml:
            about = {"library": "soup", "parser": soup.builder.NAME, "encoding": encoding}
            _parsed([soup], body, about, body.encode(encoding, "replace") if encoding and type(body) is str else None)

    _after(module.BeautifulSoup, "_feed", parsed)  # not `__init__`, whose warnings name the line that called it
    _trace(module.Tag, (*SOUP_SEARCHES, *SOUP_MOVES), "soup", lambda node: isinstance(node, module.Tag))
    _trace(module.Tag, SOUP_READS, "soup")


def _hook_lxml(etree: Any) -> None:
    def is_node(node: Any) -> bool:
        return isinstance(node, etree._Element)

    def parsed(result: Any, args: Any, keywords: Any) -> None:
        root = result.getroot() if hasattr(result, "getroot") else result
        caller = sys._getframe(3).f_globals.get("__name__", "")
        if not is_node(root) or root.tag != "html" or caller.startswith(("parsel", "datapro")):
            return
        if "elements" not in _hooked:  # only now, so that other users of lxml pay nothing
            _hooked.add("elements")
            for owner in (etree._Element, etree._ElementTree):
                _trace(owner, LXML_SEARCHES, "lxml", is_node)
            _trace(etree._Element, LXML_MOVES, "lxml", is_node)
            _trace(etree._Element, LXML_READS, "lxml")
        is_given = args and result is root and isinstance(args[0], (str, bytes))
        body = args[0] if is_given else etree.tostring(root, encoding="unicode", method="html")
        _parsed([result, root], body, {"library": "lxml", "encoding": root.getroottree().docinfo.encoding})

    for name in ("fromstring", "HTML", "parse"):
        _after(etree, name, parsed)
    etree.XPath = _compiled_class(etree.XPath, is_node)


def _compiled_class(plain: Any, is_node: Any) -> Any:
    class SameClass(type):
        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, plain) if cls is XPath else super().__instancecheck__(instance)

    class XPath(plain, metaclass=SameClass):  # type: ignore[misc]
        def __new__(cls, *args: Any, **keywords: Any) -> Any:
            caller = sys._getframe(1)
            is_own = cls is not XPath or any(writer.owns(caller) for writer in _writers)
            return plain.__new__(cls) if is_own else plain(*args, **keywords)

        def __call__(self, node: Any, /, **variables: Any) -> Any:
            if id(node) not in origins:
                return plain.__call__(self, node, **variables)
            css = getattr(self, "css", None)
            call = _traced("cssselect" if css else "xpath", "lxml", is_node, partial(run, self))
            return call(node, css or self.path, **variables)

    def run(compiled: Any, node: Any, _: str, /, **variables: Any) -> Any:
        return plain.__call__(compiled, node, **variables)

    return XPath


def _hook_lxml_html(module: Any) -> None:
    def made_absolute(_: Any, args: Any, keywords: Any) -> None:
        if id(args[0]) in origins:
            origins[id(args[0])][0].about["has_absolute_links"] = True

    _trace(module.HtmlMixin, LXML_HTML_SEARCHES, "lxml", lambda node: isinstance(node, module.HtmlMixin))
    _trace(module.HtmlMixin, ("text_content",), "lxml")
    _replace(module.HtmlMixin, "make_links_absolute", _unrecorded)
    _after(module.HtmlMixin, "make_links_absolute", made_absolute)


def _unrecorded(original: Any) -> Any:
    def call(*args: Any, **keywords: Any) -> Any:
        was_busy, _thread.is_busy = _thread.is_busy, True
        try:
            return original(*args, **keywords)
        finally:
            _thread.is_busy = was_busy

    return call


def _hook_client(module: Any) -> None:
    """requests and httpx."""

    def read(body: Any, args: Any, keywords: Any) -> None:
        reply = args[0]
        request = vars(reply).get("request") or vars(reply).get("_request")
        if request is not None:
            _received(
                Fetched(str(reply.url), reply.status_code, request.method, (request.headers, reply.headers)), body
            )

    for name in ("content", "text"):
        _after(module.Response, name, read)


def _hook_urllib(module: Any) -> None:
    def opened(reply: Any, args: Any, keywords: Any) -> None:
        request = args[2]
        headers = (dict(request.header_items()), reply.headers)
        size = None if reply.headers.get("content-encoding") else reply.length
        _thread.last_reply = (Fetched(request.full_url, reply.status, request.get_method(), headers), size)

    _after(module.AbstractHTTPHandler, "do_open", opened)


def _hook_scrapy(module: Any) -> None:
    def read(body: Any, args: Any, keywords: Any) -> None:
        response = args[0]
        last, request = _thread.last_reply, response.request
        if request is None or (last and last[0].headers[-1] is response.headers):  # it is read twice to be parsed
            return
        callback = getattr(getattr(request.callback, "func", request.callback), "__name__", "parse")
        kind = f"{callback} {request.meta.get('rule', '')}"  # a CrawlSpider has one callback for all its rules
        writer = next((writer for writer, claims in _claims.items() if claims(response)), None)
        headers = (request.headers, response.headers)
        _received(Fetched(response.url, response.status, request.method, headers, kind, writer), body)

    _after(module.TextResponse, "text", read)
    _trace(module, (FOLLOWED,), "parsel")


def _hook_link_extractor(module: Any) -> None:
    def extracted(links: Any, args: Any, keywords: Any) -> None:
        origin = origins.get(id(args[1])) if len(args) > 1 else None
        if origin and origin[1] is not None:
            origin[0].writer.add_call(origin, EXTRACTED, (), {}, list(dict.fromkeys(one.url for one in links)), None)

    _after(module.LxmlLinkExtractor, EXTRACTED, extracted)


_HOOKS: dict[str, Callable[[Any], None]] = {
    "lxml.etree": _hook_lxml,
    "lxml.html": _hook_lxml_html,
    "parsel.selector": _hook_parsel,
    "bs4": _hook_soup,
    "requests.models": _hook_client,
    "httpx": _hook_client,
    "urllib.request": _hook_urllib,
    "scrapy.http.response.text": _hook_scrapy,
    "scrapy.linkextractors.lxmlhtml": _hook_link_extractor,
}
