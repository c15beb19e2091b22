"""Write a project and a file of every stored format with one release, for every later release to open.

    CHECKOUT/.venv/bin/python -m tests.releases.make CHECKOUT

CHECKOUT is a clone at the released commit. Run this from a folder that holds a copy of `tests/` and no other package.
A release's folder is never changed once it is committed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import datapro
from tests import postgres
from tests.releases import invented
from tests.releases.surface import surface

SETTINGS = """\
# Every kind of source.
version: 1
name: leaf-shelf
timezone: Europe/Berlin
retention: {runs: 40, held: 20, repairs: 5, prefect: 7d}
sources:
  teas:
    pages: site
    key: code
    schedule: 0 6 * * *
    alerts: ${ALERT_URL}
    repair: {policy: propose, cooldown: 2h, max_attempts: 2}
    publish: {file: "out/teas-{run}.csv", sql: "sqlite:///warehouse.db", table: teas}
  exports:
    file: exports/*.jsonl
    key: code
    ignore: discontinued
    fields: {rating: {sensitivity: low}, "*": {enforce: [stale]}}
  feed:
    file: feed.json
    mode: incremental
    schedule: every 6h
    publish: {sql: "sqlite:///warehouse.db"}
  written:
    pages: captured
    wrapper: {rows: li.tea, fields: {name: h2, price: {css: .price, convert: number}}}
  classes:
    crawl: {saved: hubs.json, like: "https://shop.example/tea/3", names: {tea: "https://shop.example/tea/3"}}
"""


def command(*args, status=0):
    done = subprocess.run([sys.executable, "-m", "datapro_cli", *args], capture_output=True, text=True)
    assert done.returncode == status, (args, done.stdout, done.stderr)
    return done.stdout


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=1, ensure_ascii=False) + "\n"
    Path(path).write_text(text, encoding="utf-8")


def write_rows(path, rows):
    write(path, "".join(json.dumps(row) + "\n" for row in rows))


def show_site(first, item):
    for number, page in enumerate(invented.listings(invented.teas(first), item)):
        write(f"site/{number}.html", page)


def make_project(store=""):
    """In the current folder. Returns what the release says of it."""
    write("datapro.yaml", SETTINGS + store)

    show_site(0, invented.OLD_ITEM)
    write("examples.json", invented.listed(invented.teas(0, 3)))
    command("induce", "teas", "examples.json")
    for first in (2, 4):
        show_site(first, invented.OLD_ITEM)
        command("run", "teas")
    show_site(6, invented.NEW_ITEM)
    command("run", "teas", status=1)  # held, with a repair that waits and alerts that were not delivered

    write_rows("exports/0.jsonl", [row | {"weight": "1 tin"} for row in invented.teas(0)])
    command("learn", "exports")
    for first in (2, 4, 6, 8, 10):
        write_rows(f"exports/{first}.jsonl", invented.teas(first))
        command("check", "exports", status=int(first == 2))
        if first == 2:
            command("accept", "baseline", "exports")
    command("mute", "exports", "5200w")

    for first in (0, 100, 200):
        write("feed.json", invented.listed(invented.teas(first, 20)))
        command("run" if first else "learn", "feed")

    capture = datapro.Capture("captured")
    for number, page in enumerate(invented.listings(invented.teas(0), invented.OLD_ITEM)):
        capture.add(page, url=f"https://shop.example/list/{number}")
    command("learn", "written")

    for number, links in enumerate(invented.hubs()):
        anchors = "".join(f'<li><a href="{link}">Tea</a></li>' for link in links)
        write(f"hubs/{number}.html", f'<link rel="canonical" href="https://shop.example/list/{number}"><ul>{anchors}')
    command("urls", "crawl", "classes", "--saved", "hubs", "-o", "hubs.json")
    command("urls", "learn", "classes")
    command("docs")

    checks = {}
    for name, rows in invented.later_runs().items():
        write("later.json", rows)
        done = subprocess.run(
            [sys.executable, "-m", "datapro_cli", "check", "exports", "later.json", "--dry-run", "--json"],
            capture_output=True,
        )
        checks[name] = outline(json.loads(done.stdout))
    Path("later.json").unlink()
    shutil.rmtree("hubs")
    shutil.rmtree(".datapro/prefect")
    history = {name: json.loads(command("status", name, "--json")) for name in ("teas", "exports", "feed", "written")}
    return {"checks": checks, "history": history}


def outline(verdict):
    findings = [[one["code"], one["field"], one["severity"]] for one in verdict["findings"]]
    return {"status": verdict["status"], "failed_fields": verdict["failed_fields"], "findings": findings}


def make_documents(folder):
    """Returns what the release makes of them."""
    days = [datapro.Run(invented.teas(2 * n), pages=4, at=datetime(2025, 7, n + 1, tzinfo=UTC)) for n in range(6)]
    profile = datapro.learn_runs(days[:4], key=["code"]).updated(days[4]).updated(days[5])
    profile.save(folder / "profile.json")
    verdicts, checks = {}, {}
    for name, rows in invented.later_runs().items():
        verdict = profile.verify(rows)
        verdicts[name] = verdict.to_dict()
        checks[name] = outline(verdicts[name]) | {
            "offending_rows": [profile.offending_rows(finding, rows) for finding in verdict.findings],
            "by_paper": profile.verify(rows, method="paper").status,
        }
    write(folder / "verdicts.json", verdicts)

    wrapper = datapro.Wrapper(invented.EVERY_KEY)
    wrapper.save(folder / "wrapper.json")
    pages = [datapro.Page(page, url="https://shop.example/list/1") for page in invented.EVERY_KEY_PAGES]

    rows = invented.listed(invented.teas(0))
    old, new = (map(datapro.Page, invented.listings(rows, item)) for item in (invented.OLD_ITEM, invented.NEW_ITEM))
    examples = [(page, rows[12 * n : 12 * n + 12]) for n, page in enumerate(old)]
    result = datapro.repair(datapro.learn(rows), new, examples=examples)
    write(folder / "repair.json", result.to_dict())

    model = datapro.learn_urls(invented.hubs())
    model.save(folder / "url-model.json")
    links = [f"https://shop.example/{path}" for path in ("tea/900", "reviews/900", "list/40", "about", "cart/add/1")]
    return {
        "checks": checks,
        "records": [wrapper.extract(page) for page in pages],
        "classes": {link: model.classify(link) for link in links},
    }


def main(checkout):
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=checkout, text=True).strip()
    assert Path(datapro.__file__).is_relative_to(checkout), "run this with the checkout's own Python"
    target = Path(__file__).resolve().parent / commit
    target.mkdir()
    os.environ.pop("ALERT_URL", None)
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch)
        expected = {"documents": make_documents(files)}
        (files / "project").mkdir()
        os.chdir(files / "project")
        expected["sqlite"] = make_project()
        command("export", "suite", "exports", "-o", "../suite.json")

        with tempfile.TemporaryDirectory() as other, postgres.serve_postgres(postgres.find_programs()) as at:
            os.chdir(other)
            os.environ["STORE_URL"] = url = postgres.new_database(at.url)
            expected["postgresql"] = make_project("store: ${STORE_URL}\n")
            dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
            os.chdir(files)
        write("postgresql.sql", "".join(line for line in dump.splitlines(True) if not line.startswith(("\\", "--"))))
        write("runs.json", invented.later_runs())
        write("pages.json", invented.EVERY_KEY_PAGES)
        write("expected.json", expected)
        with zipfile.ZipFile(target / "files.zip", "w", zipfile.ZIP_LZMA) as archive:
            for path in sorted(path for path in files.rglob("*") if path.is_file()):
                assert tempfile.gettempdir().encode() + b"/" not in path.read_bytes(), path
                archive.write(path, path.relative_to(files))
    write(target / "surface.json", surface(checkout))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
