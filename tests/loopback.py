"""A real HTTP server on loopback whose pages a test sets."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class Site:
    """`pages` maps a path to a reply, or to a function from a Request to one. "*" answers every other path.

    A reply is a body, (status, body) or (status, body, headers).
    """

    url: str = ""
    pages: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def reply(self, request):
        paths = (request.path, request.path.partition("?")[0], "*")
        reply = next((self.pages[path] for path in paths if path in self.pages), (404, "Not found"))
        reply = reply(request) if callable(reply) else reply
        status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
        body = body.encode() if isinstance(body, str) else body
        return status, body, {"Content-Type": "text/html; charset=utf-8", **(headers[0] if headers else {})}


@contextmanager
def serve_site(pages=None, *, poll_seconds=0.01):
    site = Site(pages=dict(pages or {}))

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, dict(self.headers), sent)
            site.requests.append(request)
            status, body, headers = site.reply(request)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    site.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(poll_seconds,), daemon=True).start()
    try:
        yield site
    finally:
        server.shutdown()
        server.server_close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
