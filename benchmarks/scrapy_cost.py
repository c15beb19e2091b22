"""What the Scrapy extension adds to a crawl's CPU time, with the check at its end.

Run it as `python -m benchmarks.scrapy_cost CORPUS/shops/SHOP`. It exits with 1 if the largest crawl misses the target.
"""

import argparse
import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MOST_ADDED = 0.05
PER_LISTING = 50
_IMPORTS = """
import gc, os, sys, time
gc.disable()
sys.modules["pyarrow"], os.environ["OPENBLAS_NUM_THREADS"] = None, "1"
import pandas, pydantic.main, sqlalchemy
print(time.process_time())
"""


@contextmanager
def shop(pages: list[bytes], items: int) -> Iterator[str]:
    """Real product pages in rotation, each time under a new URL, behind listings. Gives the first listing's URL."""

    def listing(start: int) -> bytes:
        end = min(items, start + PER_LISTING)
        links = "".join(f'<a class="item" href="/item/{number}">More</a>' for number in range(start, end))
        onward = f'<a class="next" href="/list/{end}">Next</a>' if end < items else ""
        return f"<html><body>{links}{onward}</body></html>".encode()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            _, kind, number = self.path.split("/")
            body = listing(int(number)) if kind == "list" else pages[int(number) % len(pages)]
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/list/0"
        server.shutdown()


def start_crawl(url: str, *project: str) -> subprocess.Popen:
    return subprocess.Popen([sys.executable, "-m", "benchmarks.scrapy_spider", url, *project], stdout=subprocess.PIPE)


def stats_of(crawl: subprocess.Popen, items: int, status: str | None) -> dict:
    stats = json.loads(crawl.communicate()[0])
    if (stats.get("item_scraped_count"), stats.get("datapro/status")) != (items, status):
        sys.exit(f"Expected {items} items and the status {status}, but the crawl ended with {stats}.")
    return stats


def measure(pages: list[bytes], items: int, repeats: int) -> float:
    """Prints one line of the table, and gives the share added."""
    pairs = []
    with shop(pages, items) as url, tempfile.TemporaryDirectory() as project:
        stats_of(start_crawl(url, project), items, "learned")
        for _ in range(repeats):
            bare, checked = start_crawl(url), start_crawl(url, project)  # together, so both meet the same load
            pairs.append((stats_of(bare, items, None), stats_of(checked, items, "pass")))
    alone = statistics.median(bare["crawl"] for bare, _ in pairs)
    check = statistics.median(checked["check"] for _, checked in pairs)
    during = sorted(checked["crawl"] / bare["crawl"] - 1 for bare, checked in pairs)
    added = statistics.median(during) + check / alone
    print(
        f"| {items:,} | {alone:.1f} | {statistics.median(during):.1%} ({during[0]:.1%} to {during[-1]:.1%}) "
        f"| {check:.2f} | {added:.1%} |",
        flush=True,
    )
    return added


def import_seconds(repeats: int) -> float:
    runs = [subprocess.run([sys.executable, "-c", _IMPORTS], capture_output=True, check=True) for _ in range(repeats)]
    return statistics.median(float(run.stdout) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path, help="a folder of .html.gz product pages")
    parser.add_argument("--items", type=int, nargs="+", default=[1_000, 15_000], help="the sizes of crawl")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    pages = [gzip.decompress(path.read_bytes()) for path in sorted(arguments.shop.glob("*.html.gz"))]
    if not pages:
        parser.error(f"{arguments.shop} holds no .html.gz pages")
    print(f"{len(pages)} pages of {statistics.mean(map(len, pages)) / 1000:.0f} kB on average\n")
    print("| Items | Bare crawl, CPU s | Added while crawling | Check, CPU s | Added in all |\n" + "|---" * 5 + "|")
    added = [measure(pages, items, arguments.repeats) for items in sorted(arguments.items)]
    print(f"\nImporting the check's libraries, and no more: {import_seconds(arguments.repeats):.2f} CPU s")
    sys.exit(0 if added[-1] <= MOST_ADDED else 1)


if __name__ == "__main__":
    main()
