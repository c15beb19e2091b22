"""Scrapers in each library, from a good run through a redesign to `git apply`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from datapro.sources.project import Project
from tests.patching.shop import LIST_SCRAPER, NEW, OLD, PREAMBLE, Scraper, show
from tests.project.test_docs import ROOT, blocks
from tests.projects import configure, datapro, stored

SOUP = f"""{PREAMBLE}
from bs4 import BeautifulSoup

def soup_of(url):
    return BeautifulSoup(urlopen(url).read(), "html.parser")

def text(node, selector):
    return node.select_one(selector).get_text(strip=True)

url = sys.argv[1]
while url:
    page = soup_of(url)
    for card in page.select('li.tea'):
        tea = soup_of(urljoin(url, card.a['href']))
        box = tea.find('div', id='product')
        print(json.dumps({{
            'name': box.find('h1', class_='name').text,   # as the shop writes it
            'price': float(text(box, '.price').lstrip('$')),
            'code': text(box, 'p.code').split(': ')[1],
            'origin': text(box, '.origin'),
            'reviews': [{{'author': text(r, '.who'), 'text': r.p.text}} for r in tea.find_all('div', 'review')],
        }}))
    more = page.find('a', class_='next')
    url = more and urljoin(url, more['href'])
"""

PARSEL = {
    "places.py": """\
LINKS = "li.tea a::attr(href)"
FIELDS = {
    "name": "h1.name::text",
    "origin": ".origin::text",
}

class Pager:
    onward = '//a[@class="next"]/@href'
""",
    "scraper.py": f"""{PREAMBLE}
from concurrent.futures import ThreadPoolExecutor

import requests
from parsel import Selector

import places
from places import FIELDS

def tea_at(url):
    page = Selector(text=requests.get(url).text)
    row = {{field: page.css(css).get() for field, css in FIELDS.items()}}
    return row | {{"code": page.css("p.code::text").re_first(r"Code: (.+)")}}

url, links = sys.argv[1], []
while url:
    page = Selector(text=requests.get(url).text)
    links += [urljoin(url, href) for href in page.css(places.LINKS).getall()]
    href = page.xpath(places.Pager.onward).get()
    url = href and urljoin(url, href)
for row in ThreadPoolExecutor(3).map(tea_at, links):
    print(json.dumps(row))
""",
}

LXML = f"""{PREAMBLE}
from lxml import etree

NAME = etree.XPath("./h2/a/text()")

for n in "123":
    for tea in etree.HTML(urlopen(sys.argv[1][:-1] + n).read()).xpath("//li[@class='tea']"):
        amount = re.search(r"[\\d.]+", tea.xpath(".//span[@class='price']")[0].text)
        print(json.dumps({{"name": NAME(tea)[0], "price": float(amount.group())}}))
"""


def as_given(truth, rows):
    def value(tea, name):
        return float(tea[name][1:]) if isinstance(rows[0][name], float) else tea[name]

    return [{name: value(tea, name) for name in rows[0]} for tea in truth]


@pytest.mark.parametrize(("files", "fields"), [(SOUP, 5), (PARSEL, 3), (LXML, 2)], ids=["soup", "parsel", "lxml"])
def test_the_patched_scraper_is_right_and_its_next_run_closes_the_incident(tmp_path, site, files, fields):
    scraper = Scraper.learned(tmp_path, site, files)
    before = {path: path.read_text() for path in scraper.project.root.glob("*.py")}
    assert scraper.redesign().status != "pass"

    patch = scraper.patch()

    assert [one for one in patch.selectors if not one.is_patched] == []
    assert {path: path.read_text() for path in before} == before
    scraper.apply(patch.diff)
    rows = scraper.rows()
    assert len(rows[0]) == fields
    assert rows == as_given(scraper.truth, rows)
    assert scraper.check().status == "pass"
    assert all(incident.closed_at for incident in stored(scraper.project).incidents)
    if files is SOUP:
        assert (
            "+            'name': box.find('h2', class_='item-title').text,   # as the shop writes it\n" in patch.diff
        )
        assert "'text': r.q.text" in patch.diff
        assert "`reviews.author` and `reviews.text`" in "\n".join(patch.account())


def test_the_manuals_workflow_names_what_broke_tries_the_patch_on_a_copy_and_stages_it(tmp_path, site):
    workflow = YAML(typ="safe").load(blocks(ROOT / "docs" / "patches.md", "yaml")[-1])
    steps = {step["id"]: step["run"] for step in workflow["jobs"]["scrape"]["steps"] if "id" in step}
    root = tmp_path / "repository"
    configure(root, {"shop": {"command": [sys.executable, "scraper.py", f"{site.url}/teas?page=1"], "code": "."}})
    (root / "scraper.py").write_text(LIST_SCRAPER + 'open("ran", "w")\n')
    subprocess.run("git init -q && git add .", shell=True, cwd=root, check=True)
    variables = {"RUNNER_TEMP": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(script):
        command = ["bash", "-ec", script]
        return subprocess.run(command, cwd=root, env=os.environ | variables, capture_output=True, text=True)

    def in_this_process(step):
        return datapro(*steps[step].split()[1:], "--project", root)

    show(site, OLD, 0)
    assert in_this_process("learn").exit_code == 0
    assert "did not fail" in datapro("export", "patch", "shop", "--project", root).stderr
    show(site, OLD | {"card": OLD["card"].replace('"price"', '"amount"')}, 2)
    checked = in_this_process("check")
    (root / "ran").unlink()

    patched = run(steps["patch"])

    broke = "scraper.py:10, `span.price::text`, matched on 3 of 3 pages and now on none; it feeds `price`."
    assert (checked.exit_code, patched.returncode) == (1, 0)
    assert broke in checked.stdout
    assert "datapro export patch shop" in checked.stdout
    assert broke in patched.stdout
    assert "10 of 10 known items keep their value" in patched.stdout
    assert "With the patch: Passed" in patched.stdout
    assert run("git show :scraper.py").stdout.startswith(LIST_SCRAPER.replace("span.price", "span.amount"))
    assert not (root / "ran").exists()
    assert len(stored(Project(root), "shop").runs) == 2


SPIDER = """\
import scrapy
from itemloaders.processors import MapCompose, TakeFirst
from scrapy.linkextractors import LinkExtractor
from scrapy.loader import ItemLoader
from scrapy.spiders import CrawlSpider, Rule

class TeaLoader(ItemLoader):
    default_item_class = dict
    default_output_processor = TakeFirst()
    price_in = MapCompose(str.strip, lambda text: float(text[1:]))

class Teas(CrawlSpider):
    name = "teas"
    start_urls = ["URL/teas?page=1"]
    custom_settings = {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "LOG_LEVEL": "WARNING"}
    rules = [Rule(LinkExtractor(restrict_css="a.next")), Rule(LinkExtractor(restrict_css="li.tea"), "parse_tea")]

    def parse_tea(self, response):
        loader = TeaLoader(response=response)
        loader.add_css("name", "h1.name::text")
        loader.add_css("price", "p.price::text")
        loader.add_xpath("code", "//p[@class='code']/text()", re="Code: (.+)")
        loader.add_value("origin", response.css("span.origin::text").get("").upper())
        yield loader.load_item()
"""


def test_the_scrapy_extension_logs_a_patch_for_rules_and_loaders(tmp_path, site):
    (tmp_path / "spider.py").write_text(SPIDER.replace("URL", site.url))

    def crawl(*settings):
        command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "-o", "-:jsonlines", *settings]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    watched = ["-s", 'EXTENSIONS={"datapro.ScrapyExtension": 500}']
    show(site, OLD, 0)
    crawl(*watched)
    truth = show(site, NEW, 2)

    log = crawl(*watched).stderr

    assert "spider.py:16, `li.tea`, matched on 3 of 3 pages and now on none; it feeds the links to follow." in log
    assert "A patch mends 6 of 6 broken selectors." in log
    diff = datapro("export", "patch", "teas", "--project", tmp_path).stdout
    assert diff in log
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=tmp_path, check=True)
    rows = sorted(map(json.loads, crawl().stdout.splitlines()), key=lambda row: row["code"][3:])
    assert rows == [tea | {"origin": tea["origin"].upper()} for tea in as_given(truth, rows)]
    assert len(rows[0]) == 4


def test_neither_the_price_before_a_sale_nor_an_advert_gets_into_the_output(tmp_path, site):
    scraper = Scraper.learned(tmp_path, site, LIST_SCRAPER)
    price, advert = '<span class="price">{price}</span>', '<li class="item ad"><h2><a href="/lamp">A Lamp</a></h2></li>'
    card = OLD["card"].replace("tea", "item", 1)
    on_sale = card.replace(price, f'<del><span class="price">$99.00</span></del><ins>{price}</ins>')
    scraper.redesign(**OLD | {"card": lambda tea: on_sale + advert if tea["code"][-1] in "18" else card})

    scraper.apply(scraper.patch().diff)

    assert scraper.rows() == [{"name": tea["name"], "price": tea["price"]} for tea in scraper.truth]


def test_a_value_that_the_cleanup_would_spoil_or_that_is_gone_is_left_out(tmp_path, site):
    scraper = Scraper.learned(tmp_path, site, LIST_SCRAPER)
    for card, said in [
        (NEW["card"].replace("{price}", "From {price}"), "no selector gives them to the scraper's own code"),
        (NEW["card"].replace("{price}", ""), "not found"),
    ]:
        scraper.redesign(card=card)
        patch = scraper.patch()
        (price,) = [one for one in patch.selectors if not one.is_patched]
        assert (price.old, said in price.reason) == ("span.price::text", True)
        assert '+        name = tea.css("' in patch.diff
        assert "+        price" not in patch.diff


def test_nothing_is_patched_from_a_robot_check(tmp_path, site):
    scraper = Scraper.learned(tmp_path, site, LIST_SCRAPER)
    site.pages = {"*": "<html><title>Just a moment...</title><body>Checking your browser. Verify you are human.</html>"}
    scraper.check()

    exported = datapro("export", "patch", "teas", "--project", scraper.project.root)

    assert (exported.exit_code, exported.stdout) == (1, "")
    assert "cannot be searched" in exported.stderr
