"""A shop with lists, paging, a page for each tea and its reviews, in two designs; and a scraper's life on it."""

import json
import random
import subprocess
import sys
from dataclasses import dataclass

from datapro.jobs.learn import learn_source
from datapro.jobs.patch.make import patch_source
from datapro.jobs.run.run import check_batch
from datapro_cli.demo.shop import Tea
from tests.projects import configure

PAGES, PER_PAGE = 3, 4
_NAMES = ("Ann Reed", "Bo Larsen", "Cy Moreau", "Di Okafor", "Ed Tanaka", "Flo Weiss", "Gus Petrov", "Hal Singh")
_WORDS = ("smooth", "brisk", "floral", "malty", "grassy", "sweet", "smoky", "bright", "mellow", "nutty", "fresh")

OLD = {
    "card": '<li class="tea"><h2><a href="/tea/{code}">{name}</a></h2><span class="price">{price}</span></li>',
    "next": '<a class="next" href="?page={}">More</a>',
    "tea": """<div id="product"><h1 class="name">{name}</h1><p class="price"> {price} </p>
        <p class="code">Code: {code}</p><span class="origin">{origin}</span></div><div id="reviews">{reviews}</div>""",
    "review": '<div class="review"><b class="who">{author}</b><p>{text}</p></div>',
}
NEW = {
    "card": """<article class="card"><a class="card-link" href="/tea/{code}"><span>{name}</span></a>
        <!-- cost --><b class="amount">{price}</b></article>""",
    "next": '<a rel="next" href="?page={}">›</a>',
    "tea": """<section class="item"><h2 class="item-title">{name}</h2><b class="amount">{price}</b>
        <ul><li>Code: {code}</li></ul><table><tr><th>Origin</th><td>{origin}</td></tr></table></section>
        <ol>{reviews}</ol>""",
    "review": '<li class="comment"><q>{text}</q><cite>{author}</cite></li>',
}


def reviews_of(number):
    chance = random.Random(number)
    return [
        {"author": chance.choice(_NAMES), "text": f"It is {', '.join(chance.sample(_WORDS, 3))} and good."}
        for _ in range(2 + number % 2)
    ]


def show(site, design, first):
    """Serve the teas from number `first` on. Gives what a scraper should find."""
    teas = [Tea.numbered(n).record | {"reviews": reviews_of(n)} for n in range(first, first + PAGES * PER_PAGE)]
    page = '<html><head><title>Teas</title></head><body><a href="/">Home</a><main>{}</main></body></html>'.format
    site.pages, card_of = {}, design["card"] if callable(design["card"]) else lambda tea: design["card"]
    for n in range(1, PAGES + 1):
        cards = "".join(card_of(tea).format(**tea) for tea in teas[(n - 1) * PER_PAGE : n * PER_PAGE])
        onward = design["next"].format(n + 1) if n < PAGES else ""
        site.pages[f"/teas?page={n}"] = page(f"<h1>Our teas</h1><div>{cards}</div><nav>{onward}</nav>")
    for tea in teas:
        reviews = "".join(design["review"].format(**review) for review in tea["reviews"])
        site.pages[f"/tea/{tea['code']}"] = page(design["tea"].format(**tea | {"reviews": reviews}))
    return teas


@dataclass
class Scraper:
    """In a folder of a git repository, so that a patch's paths are not those from the repository's root."""

    project: object
    site: object
    command: list

    @classmethod
    def learned(cls, tmp_path, site, files, *, config=None, design=OLD, **settings):
        subprocess.run(["git", "init", "-q", tmp_path], check=True)
        command = [sys.executable, "scraper.py", f"{site.url}/teas?page=1"]
        source = {"command": command, "code": ".", "fetch": {"retries": 0}, **settings}
        project = configure(tmp_path / "shop", {"teas": source}, **config or {})
        for name, text in ({"scraper.py": files} if isinstance(files, str) else files).items():
            (project.root / name).write_text(text, encoding="utf-8")
        show(site, design, 0)
        learn_source(project, "teas")
        return cls(project, site, command)

    def redesign(self, **changed):
        self.truth = show(self.site, NEW | changed, 2)
        return self.check()

    def check(self):
        return check_batch(self.project, "teas", None).run

    def patch(self):
        return patch_source(self.project, "teas")

    def apply(self, diff):
        subprocess.run(["git", "apply"], input=diff.encode(), cwd=self.project.root, check=True)

    def rows(self):
        done = subprocess.run(self.command, cwd=self.project.root, capture_output=True, check=True)
        return list(map(json.loads, done.stdout.splitlines()))


PREAMBLE = """\
import json, re, sys
from urllib.parse import urljoin
from urllib.request import urlopen
"""

LIST_SCRAPER = f"""{PREAMBLE}
from parsel import Selector

for n in "123":
    for tea in Selector(urlopen(sys.argv[1][:-1] + n).read().decode()).css("li.tea"):
        name = tea.css("h2 a::text").get()
        price = tea.css("span.price::text").get()
        print(json.dumps({{"name": name, "price": price}}))
"""
