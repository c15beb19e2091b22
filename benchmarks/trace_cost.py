"""What tracing adds to a scraper's CPU time and peak memory, by the length of the crawl.

    python -m benchmarks.trace_cost CORPUS/listings [--pages N ...] [--repeats N] [--only REGEX]

The scrapers are those of `benchmarks.patches`, on their old design, with its pages repeated under new URLs and titles.
"""

import argparse
import html
import json
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.patches.days import Day, Held, on_loopback, page_number, show, two_days
from benchmarks.patches.running import arguments_for
from datapro.jobs.run.tracing import tracing
from tests.loopback import Site, serve_site
from tests.processes import isolated

SCRAPERS = {
    "parsel, lists": "book-list-shopify-starter-to-shopify-vogue",
    "parsel, details": "camera-detail-zencart-classic-to-zencart-bootstrap",
    "Scrapy, lists": "book-list-opencart-4-to-shopify-starter",
    "ItemLoader, details": "film-detail-opencart-4-to-opencart-1",
    "BeautifulSoup, lists": "book-list-shopify-ripen-to-shopify-timber1",
    "BeautifulSoup, details": "car-detail-wpcars-carmanager-to-osclass-bender",
    "lxml, lists": "camera-list-woocommerce-oceanwp-to-woocommerce-storefront",
    "lxml, details": "book-detail-opencart-3-to-opencart-4",
}
# A child's peak memory starts at its parent's, so the scraper gets a small parent, which is not traced.
_METER = """
import hashlib, json, os, resource, subprocess, sys
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
printed = subprocess.run(sys.argv[1:], env=json.load(sys.stdin), stdout=subprocess.PIPE, check=True).stdout
used = resource.getrusage(resource.RUSAGE_CHILDREN)
digest = hashlib.sha256(b"".join(sorted(printed.splitlines()))).hexdigest()
print(json.dumps([used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, printed.count(b"\\n"), digest]))
"""


def lengthen(site: Site, day: Day, pages: int) -> None:
    def numbered(page: Held, number: int) -> str:
        text = page.text
        for title in {html.escape(record["title"], quote=False) for record in page.records}:
            text = text.replace(f"{title}<", f"{title} {number}<")
        return text

    def listing(request) -> str:
        if (number := page_number(request.path)) >= pages:
            return day.lists[max(day.lists)].text
        return re.sub(r"(?<=page[=/])3\b", str(number + 1), numbered(day.lists[2], number))

    if day.lists:
        site.pages = {"*": listing}
        return
    turns = [day.details[n % len(day.details)] for n in range(pages)]
    copies = [replace(page, url=f"{site.url}/item/{n}", text=numbered(page, n)) for n, page in enumerate(turns)]
    show(site, Day({}, copies), also_at=day, follows_next=False)


def run_pair(folder: Path, arguments: list[str]) -> list[list]:
    """Bare and traced at the same time and on one core, so that both meet the same load."""
    with tracing(folder, [folder / "scraper.py"]) as tracer:
        command, meters = [sys.executable, "-S", "-c", _METER, sys.executable, *arguments], []
        for added in ({}, tracer.environment):
            meter = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            with meter.stdin:
                json.dump(isolated(folder) | added, meter.stdin)
            meters.append(meter)
        bare, traced = (json.loads(meter.stdout.read()) for meter in meters if meter.wait() == 0)
        trace, notes = tracer.read()
    if trace is None or notes or bare[2:] != traced[2:]:
        sys.exit(f"Tracing failed, or changed the output: {notes}, {bare}, {traced}")
    return [bare, traced]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pages", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="a regular expression for the first column")
    args = parser.parse_args()
    print("| Scraper | Pages | Bare, CPU s | CPU added | Bare, MB | MB added |\n" + "|---" * 6 + "|")
    for label, name in (pair for pair in SCRAPERS.items() if re.search(args.only, pair[0])):
        with serve_site() as site, tempfile.TemporaryDirectory() as scratch:
            code = on_loopback((Path(__file__).parent / "patches" / "development" / f"{name}.py").read_text(), site)
            Path(scratch, "scraper.py").write_text(code)
            day = two_days(args.corpus.resolve(), name, site)[0]
            for pages in args.pages:
                lengthen(site, day, pages)
                pairs = [run_pair(Path(scratch), arguments_for(code)) for _ in range(args.repeats)]
                assert pairs[0][0][2] >= pages, f"{name} gave only {pairs[0][0][2]} rows"
                cpu, memory = (statistics.median(bare[n] for bare, _ in pairs) for n in (0, 1))
                added = sorted(traced[0] / bare[0] - 1 for bare, traced in pairs)
                more = statistics.median(traced[1] - bare[1] for bare, traced in pairs)
                share = f"{statistics.median(added):.0%} ({added[0]:.0%} to {added[-1]:.0%})"
                print(f"| {label} | {pages:,} | {cpu:.1f} | {share} | {memory:.0f} | {more:.1f} |", flush=True)
                site.requests.clear()


if __name__ == "__main__":
    main()
