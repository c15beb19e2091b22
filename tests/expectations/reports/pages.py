"""Reading a folder of pages without a browser."""

from urllib.parse import unquote, urlsplit

import lxml.html


def parsed(path):
    return lxml.html.fromstring(path.read_text(encoding="utf-8"))


def texts(path, selector):
    return [" ".join(element.text_content().split()) for element in parsed(path).cssselect(selector)]


def text(path):
    return texts(path, "main")[0]


def reachable(index):
    """The pages that the index leads to. Fails on half a page, and on a link that is dead or leaves the folder."""
    seen, waiting = {index}, [index]
    while waiting:
        page = waiting.pop()
        assert page.read_text(encoding="utf-8").rstrip().endswith("</html>"), page
        for href in parsed(page).xpath("//a[not(@class='out')]/@href"):
            link = urlsplit(href)
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert not link.scheme, (page, href)
            assert target.is_relative_to(index.parent), (page, href)
            assert target.is_file(), (page, href)
            if target not in seen and target.suffix == ".html":
                seen.add(target)
                waiting.append(target)
    return seen


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def assert_tidy(folder):
    """There is no dead link, and no file but the pages that can be reached and what belongs to each."""
    pages = reachable(folder / "index.html")
    assert {
        path.with_suffix(".html") if path.suffix in (".json", ".csv", ".css") else path for path in files(folder)
    } == pages
