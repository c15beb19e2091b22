"""Dismissing a banner in the browser, and clicking or scrolling until a list stops growing."""

import asyncio
import re
import time
from dataclasses import dataclass
from typing import Any

from datapro.sources.fetching.options import FetchOptions
from datapro.wording import counted

# Scripts put off their loading for some tenths of a second. With no request and no change for this long, none comes.
PATIENCE = 1.5
_POLL = 0.05
# "Show more" also opens filters and descriptions. After so many that added nothing, the list has no such button.
_IDLE_CLICKS = 3
# A load that takes away this share of the page's texts, and more than a button and a count, has turned the page.
_REPLACED = 0.3
_NOTICE = 3  # elements; so few may only say that the load has failed
_SAYS_MORE = re.compile(
    r"^\W*(?:(?:load|show|view|see)(?: \d+)? more(?: \w+)?|more (?:results|items|products|posts)"
    r"|(?:mehr|weitere)(?: \S+)? (?:laden|anzeigen)|(?:voir|afficher|charger) plus|(?:cargar|mostrar|ver) (?:más|mais)"
    r"|(?:carica|mostra) altr[io]|meer laden|показать ещ[её]|もっと見る|加载更多)(?:\s*\(\d+\))?\W*$",
    re.IGNORECASE,
)
_BUTTONS = "button, [role=button], input[type=button], a:not([href]), a[href^='#'], a[href^='javascript:']"
# The last one, since a list's button stands below those of its filters and rows.
_CLICK = """buttons => {
    const idle = window[Symbol.for("datapro.idle")] ??= new WeakSet();
    const button = buttons.findLast(b => !idle.has(b) && !b.disabled && b.ariaDisabled !== "true");
    if (button) { window[Symbol.for("datapro.last")] = button; button.click(); }
    return Boolean(button);
}"""
_MARK_IDLE = '() => { window[Symbol.for("datapro.idle")].add(window[Symbol.for("datapro.last")]) }'
# A screen at a time, since what triggers the loading may stand above a tall footer.
_SCROLL = """async () => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const scrolls = box => box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
    const boxes = [...document.querySelectorAll("body, body *")].filter(scrolls);
    const tallest = boxes.sort((a, b) => b.scrollHeight - a.scrollHeight).slice(0, 2);
    for (const box of [document.scrollingElement, ...tallest].filter(Boolean)) {
        const screen = Math.min(box.clientHeight, innerHeight), end = box.scrollHeight - screen;
        for (let above = 6; above >= 0; above--) {
            box.scrollTo({top: end - above * screen, behavior: "instant"});
            await frame();
        }
    }
}"""
_TEXTS = "() => (document.body?.innerText ?? '').split('\\n')"


class ListIncomplete(Exception):
    """The list cannot be had whole. The text is the cause and the way out."""


@dataclass
class Traffic:
    """What the page's requests are doing. The renderer keeps it up to date."""

    under_way: int = 0
    failure: str = ""  # of a request for data to the page's own host
    is_spent: bool = False  # the page has used most of its requests or bytes
    stays: bool = False  # the page may not be replaced now
    tried_to_leave: bool = False


class Grower:
    """Works one page. `until` is the time by which it must be done, and `delay` the pause before each load."""

    def __init__(self, page: Any, options: FetchOptions, traffic: Traffic, *, until: float, delay: float) -> None:
        self._page, self._options, self._traffic, self._until, self._delay = page, options, traffic, until, delay
        self._banners = list(options.dismiss)

    async def dismiss(self) -> None:
        """Press each banner's button that shows, once."""
        for selector in list(self._banners):
            for frame in self._page.frames:
                button = frame.locator(f"css={selector}").locator("visible=true").first
                if not frame.is_detached() and await button.count():
                    self._banners.remove(selector)
                    size = await self._size()
                    await button.dispatch_event("click")
                    await self._grows(size, PATIENCE / 3)
                    break

    async def load_all(self) -> str | None:
        """Why the list was left while it was still growing, if it was."""
        traffic, loads, idle_clicks, slowest = self._traffic, 0, 0, 0.0
        traffic.stays = True
        while True:
            if loads >= self._options.max_loads:
                return f"was still growing after {counted(loads, 'load')}. For more, raise fetch.max_loads."
            if traffic.is_spent:
                return f"was still growing after {counted(loads, 'load')}, at the page's limit of requests or bytes."
            if (started := time.monotonic()) + 2 * slowest > self._until:
                return f"was still growing after {counted(loads, 'load')}. For more, raise fetch.deadline."
            await self.dismiss()
            await asyncio.sleep(self._delay)
            size, texts, traffic.failure = await self._size(), await self._texts(), ""
            is_clicked = idle_clicks < _IDLE_CLICKS and await self._click()
            if not is_clicked:
                await self._page.evaluate(_SCROLL)
            has_grown = await self._grows(size, PATIENCE)
            lost = len(texts - await self._texts())
            has_rows = await self._size() > size + _NOTICE
            self._check(has_rows=has_rows, is_clicked=is_clicked, is_replaced=lost > max(3, _REPLACED * len(texts)))
            if has_grown:
                loads += 1
            elif is_clicked:
                idle_clicks += 1
                await self._page.evaluate(_MARK_IDLE)
            else:
                return None
            slowest = max(slowest, time.monotonic() - started)

    def _check(self, *, has_rows: bool, is_clicked: bool, is_replaced: bool) -> None:
        if self._traffic.failure and not has_rows:
            raise ListIncomplete(f"its list broke off, since {self._traffic.failure}. Try later.")
        if is_clicked and self._traffic.tried_to_leave:
            raise ListIncomplete("its button leads to another page. Set `pagination:` in place of fetch.load_more.")
        if is_replaced:
            raise ListIncomplete(
                "new rows take the place of the old ones. Give the JSON that the page loads as `pages:`, "
                "with `pagination:`."
            )

    async def _click(self) -> bool:
        """A redesign may take the selector away, so the button's words count too."""
        named = self._options.load_more
        by_words = self._page.locator(f"css={_BUTTONS}").filter(has_text=_SAYS_MORE)
        for buttons in (*([self._page.locator(f"css={named}")] if isinstance(named, str) else []), by_words):
            if await buttons.locator("visible=true").evaluate_all(_CLICK):
                return True
        return False

    async def _grows(self, size: int, patience: float) -> bool:
        """Wait until the page has more elements and is at rest, or until nothing more is to be expected."""
        now, last = time.monotonic(), size
        quiet_at, limit = now + patience, now + self._options.timeout
        while (now := time.monotonic()) < min(quiet_at, limit):
            await asyncio.sleep(_POLL)
            was_busy = self._traffic.under_way > 0
            before, last = last, await self._size()
            if was_busy or self._traffic.under_way:
                quiet_at = max(quiet_at, now + patience / 2)
            elif last == before > size:
                break
        return last > size

    async def _size(self) -> int:
        return int(await self._page.locator("css=body *").count())

    async def _texts(self) -> set[str]:
        return set(await self._page.evaluate(_TEXTS))
