"""The tracer, in a scraper's own process."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import datapro.tracing
from datapro.jobs.run.tracing import tracing
from datapro.tracing.writer import SAMPLE_PAGES

PAGE = "<html><body><p class='a'>one <b>{}</b></p><p>two</p></body></html>"


def run(folder, code, *, is_traced=True, **variables):
    (folder / "scraper.py").write_text(code)
    with tracing(folder, [folder]) as tracer:
        environment = os.environ | (tracer.environment if is_traced else {}) | variables
        done = subprocess.run(
            [sys.executable, "scraper.py"], cwd=folder, env=environment, capture_output=True, text=True
        )
        return done, *tracer.read()


def test_the_output_and_the_exit_status_stay_the_same(tmp_path):
    code = f"""
import copy, pickle, sys
import bs4, lxml.etree, lxml.html, parsel
page = {PAGE!r}
soup = bs4.BeautifulSoup(page)
tree = lxml.html.fromstring(page)
root = lxml.etree.HTML(page)
print(soup.p.b.text, soup("p")[1].get("x", 5), list(soup.p.stripped_strings), pickle.loads(pickle.dumps(soup)) == soup)
soup.b.string = root.find(".//b").text = "set"
path = lxml.etree.XPath("//b/text()")
print(soup.b, path(root), isinstance(path, lxml.etree.XPath), type(root), tree.cssselect("p")[0].text_content())
print(parsel.Selector(page).css("p")[1:].xpath("text()").getall(), "datapro" in sys.modules, sys.path[1:])
try:
    parsel.Selector(page).css("p[")
except Exception as error:
    print(repr(error))
sys.exit(3)
"""
    (plain, _, _), (traced, trace, notes) = run(tmp_path, code, is_traced=False), run(tmp_path, code)

    assert (traced.returncode, traced.stdout, traced.stderr) == (3, plain.stdout, plain.stderr)
    assert notes == []
    assert {page.parsing.library for page in trace.pages} == {"soup", "lxml", "parsel"}


def test_a_fault_turns_it_off_with_a_note(tmp_path):
    code = f"""
import lxml.html, sys
sys.modules["_datapro_tracing.writer"].TraceWriter.add_call = None
print(lxml.html.fromstring({PAGE!r}).xpath("//b/text()"))
"""
    done, trace, notes = run(tmp_path, code)

    assert (done.returncode, done.stdout, done.stderr, trace) == (0, "['{}']\n", "", None)
    assert "a fault turned tracing off" in notes[0]


def test_the_scrapers_own_sitecustomize_still_runs(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    assert run(tmp_path, "print('scraper')")[0].stdout == "mine\nscraper\n"


def test_workers_are_traced_and_a_long_crawl_keeps_a_bounded_sample(tmp_path):
    code = f"""
import lxml.html, multiprocessing, sys
def read(n):
    lxml.html.fromstring({PAGE!r}.format(n)).xpath("//b")[0].text
    return len(sys.modules["_datapro_tracing.writer"].origins)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(max(pool.map(read, range(2000))))
"""
    done, trace, _ = run(tmp_path, code)

    assert int(done.stdout) <= 3 * SAMPLE_PAGES
    assert len(trace.pages) == SAMPLE_PAGES
    search, read = trace.pages[0].calls
    assert (str(search.stack[0]), str(search.ask), read.parent, read.ask.method) == ("scraper.py:4", "//b", 0, "text")


def test_it_needs_only_the_standard_library_of_an_older_python():
    paths = list(Path(datapro.tracing.__file__).parent.rglob("*.py"))
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 9)))]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}

    assert imported
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names
