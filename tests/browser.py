"""A real Chromium on a project's reports."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import sync_playwright

_TEXTS = """selector => [...document.querySelectorAll(selector)]
    .filter(one => !one.closest('[hidden]')).map(one => one.textContent.replace(/\\s+/g, ' ').trim())"""


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def page_reader():
    """Gives `read(path, selector)`, the texts of a page as it is now. Its event loop is kept away from Prefect."""
    with ThreadPoolExecutor(1) as thread:
        stack = ExitStack()
        tab = thread.submit(lambda: stack.enter_context(chromium()).new_page()).result()

        def read(path, selector):
            tab.goto(path.as_uri())
            return tab.evaluate(_TEXTS, selector)

        try:
            yield lambda path, selector: thread.submit(read, path, selector).result()
        finally:
            thread.submit(stack.close).result()
