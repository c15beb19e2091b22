"""The demo's second story: the same shop, read by a scraper of the user's own."""

import sys
from pathlib import Path

from datapro.errors import DataProError
from datapro.files import write_text
from datapro.jobs.learn import learn_source
from datapro.jobs.patch.make import patch_source
from datapro.jobs.patch.trial import try_patch
from datapro.jobs.run.run import check_batch
from datapro.sources.project import Project
from datapro_cli.demo.shop import Shop
from datapro_cli.output import Styled, say

SOURCE = "teas"
_SCRAPER = """\
import json, sys
from urllib.request import urlopen

from bs4 import BeautifulSoup

PRICE = "span.price"

for url in sys.argv[1:]:
    for tea in BeautifulSoup(urlopen(url).read(), "html.parser").select("li.tea"):
        code = tea.select_one(".code").text
        grams = int(tea.select_one(".weight").text.split()[0])
        price = float(tea.select_one(PRICE).text.lstrip("$"))
        print(json.dumps({"code": code, "grams": grams, "price": price}))
"""


def learn_scraper(folder: Path, shop: Shop) -> Project:
    write_text(folder / "scraper.py", _SCRAPER)
    project = Project(folder)
    project.add_source(SOURCE, {"command": [sys.executable, "scraper.py", *shop.page_urls], "code": "scraper.py"})
    learn_source(project, SOURCE)
    return project


def show_patch(project: Project) -> None:
    outcome = check_batch(project, SOURCE, None)
    say("   ", Styled(outcome.run.summary, outcome.run.status))
    patch = patch_source(project, SOURCE)
    if not patch.diff:
        raise DataProError(f"The demo expected a patch. {patch.summary} See {project.root}.")
    for selector in patch.selectors:
        say("   ", str(selector))
    for line in patch.diff.splitlines()[2:]:
        if line[0] in "+-":
            say("   ", Styled(line, "pass" if line[0] == "+" else "fail"))
    verdict = try_patch(project, SOURCE, patch)
    say("   ", f"{patch.summary} A copy with it: ", Styled(verdict.summary, verdict.status))
