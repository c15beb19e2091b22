"""A transport and a resolver that stand in for the network, so that no test of a guard opens a socket."""

import io
import socket
from email.message import Message
from types import SimpleNamespace
from urllib.parse import urlsplit

import urllib3
from requests.adapters import BaseAdapter, HTTPAdapter

from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.options import FetchOptions

# Never connected to. It only has to be in a public range.
PUBLIC = "100.0.0.1"


class MockWeb(BaseAdapter):
    """`pages` maps a URL to (status, body, headers). `names` maps a host to its addresses; any other is public."""

    def __init__(self, pages=None, names=None):
        super().__init__()
        self.pages, self.names = pages or {}, names or {}
        self.sent, self.proxies = [], []

    def fetcher(self, *own_urls, **options):
        options = FetchOptions(**{"delay": 0, "backoff": 0, "robots": False, **options})
        return Fetcher(options, own_urls=own_urls, adapter=self, resolver=self.resolve)

    def resolve(self, host):
        if not (addresses := self.names.get(host, [PUBLIC])):
            raise socket.gaierror("not found")
        return addresses

    def send(self, request, proxies=None, **_):
        self.sent.append(request)
        self.proxies.append(proxies)
        status, body, headers = self.pages.get(request.url, (200, b"page", {}))
        message = Message()
        for name, value in headers.items():
            message[name] = value
        original = SimpleNamespace(msg=message, isclosed=lambda: True, close=lambda: None)
        raw = urllib3.HTTPResponse(io.BytesIO(body), headers, status, preload_content=False, original_response=original)
        return HTTPAdapter().build_response(request, raw)

    def close(self):
        pass

    @property
    def hosts(self):
        return [urlsplit(request.url).netloc for request in self.sent]


def redirect(location, status=302, **headers):
    return status, b"", {"Location": location, **headers}
