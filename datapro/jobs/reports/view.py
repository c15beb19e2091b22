"""The templates. Autoescaping is on, so only `Markup` made in this package is ever markup."""

import base64
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from datapro.jobs.reports import places, values, wording
from datapro.wording import counted, listed, percent

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, given: Mapping[str, Any]) -> Markup:
    return Markup(environment().get_template(f"{template}.j2").render(given))


@cache
def edition() -> str:
    """Changes whenever the pages' code, templates or style do."""
    sources = sorted([*TEMPLATES.parent.glob("*.py"), *TEMPLATES.iterdir()])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        finalize=finished,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError, RuntimeError):  # compiling the templates would take a fifth of a check's time
        made.bytecode_cache = FileSystemBytecodeCache(pattern=f"datapro-{edition()}-%s.cache")
    style, script = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("style.css", "page.js"))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    made.globals.update(style=Markup(re.sub(r"\s+", " ", style)), script=Markup(script), script_hash=script_hash)
    made.globals.update(places=places)
    plain = counted, listed, percent, wording.argument, wording.label, wording.shortened, wording.tone, wording.when
    marked_up = wording.described, wording.marked, wording.prose, wording.tokens, values.address, values.value
    made.filters.update({word.__name__: word for word in (*plain, *marked_up, wording.sentence)})
    return made


def finished(value: object) -> object:
    """Whatever a template prints passes through here before it is escaped."""
    if value is None:
        return ""
    return value if isinstance(value, Markup | int | float) else wording.shown(value)
