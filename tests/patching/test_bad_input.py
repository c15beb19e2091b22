"""What cannot be patched is explained, and neither page text nor a secret gets where it must not."""

import ast
import json
import subprocess
import zlib

import libcst as cst
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from datapro.jobs.learn import learn_source
from datapro.jobs.run.run import check_batch
from datapro.patching.diffs import as_bytes, patched, unified_diff
from datapro.patching.literals import Spot, edits_for, rewritten
from datapro.patching.trace import Ask
from datapro.store.schema import traces
from tests.patching.shop import LIST_SCRAPER, PREAMBLE, Scraper
from tests.projects import configure, datapro, teas, write_csv


def left_out(patch):
    return {one.old: one for one in patch.selectors if not one.is_patched}


def test_a_selector_that_is_built_is_left_out_with_todays(tmp_path, site):
    scraper = Scraper.learned(
        tmp_path, site, LIST_SCRAPER.replace('"span.price::text"', """f"span.{'price'}::text\"""")
    )
    scraper.redesign()

    patch = scraper.patch()

    ((old, price),) = left_out(patch).items()
    assert (old, price.new) == ("span.price::text", "b.amount::text")
    assert "built while the scraper runs" in price.reason
    assert "amount" not in patch.diff

    path = scraper.project.root / "scraper.py"
    path.write_text("# moves each line\n" + path.read_text().replace("h2 a::", "h3 a::"))
    patch = scraper.patch()
    assert "edited after the last good run, in scraper.py" in left_out(patch)["h2 a::text"].reason
    assert left_out(patch)["h2 a::text"].new
    scraper.apply(patch.diff)
    assert '.css("article.card"):' in path.read_text()
    assert [one.old for one in scraper.patch().selectors] == ["h2 a::text", "span.price::text"]


def test_a_selector_that_serves_several_fields_is_left_out_with_todays(tmp_path, site):
    code = f"""{PREAMBLE}
from bs4 import BeautifulSoup
for n in "123":
    for tea in BeautifulSoup(urlopen(sys.argv[1][:-1] + n).read(), "lxml").select("li.tea"):
        parts = tea.select("h2, .price")
        print(json.dumps({{"name": parts[0].text, "price": parts[1].text}}))
"""
    scraper = Scraper.learned(tmp_path, site, code)
    scraper.redesign(card='<li class="tea"><b class="amount">{price}</b><h3>{name}</h3></li>')

    patch = scraper.patch()

    assert patch.diff == ""
    assert "serves several fields" in left_out(patch)["h2, .price"].reason
    assert "b.amount" in left_out(patch)["h2, .price"].rule


def test_a_scraper_that_is_not_in_python_is_checked_and_pointed_to_selectors(tmp_path):
    project = configure(tmp_path, {"teas": {"command": "sh scrape.sh", "code": "scrape.sh"}})
    (tmp_path / "scrape.sh").write_text("cat teas.csv")
    write_csv(tmp_path / "teas.csv", teas())
    assert "only a scraper in Python" in learn_source(project, "teas").notes[0]
    write_csv(tmp_path / "teas.csv", teas(price=""))
    assert check_batch(project, "teas", None).run.status == "fail"

    exported = datapro("export", "patch", "teas", "--project", tmp_path)

    assert exported.exit_code == 2
    assert "only a scraper in Python" in exported.stderr
    assert "datapro repair teas PAGES" in exported.stderr


def test_neither_the_trace_nor_the_patch_holds_a_secret(tmp_path, site):
    key, cookie = "k3y-9f8e7d6c5b4a39281706", "c00kie1a2b3c4d5e6f7a8b9c"
    code = LIST_SCRAPER.replace("\nfor n in", f'QUERY = "&api_key={key}"\nfor n in')
    code = code.replace("[:-1] + n)", "[:-1] + n + QUERY)")
    code = code.replace("        price =", '        name = name\n        password = "hunter2hunter2"\n        price =')
    code = code.replace("        print(", f'        token = "{key}"\n        print(')
    reply = site.reply

    def echoing(request):
        request.path = request.path.partition("&")[0]
        status, body, headers = reply(request)
        return status, body + f"<p>{key} {cookie}</p>".encode(), headers | {"Set-Cookie": f"session={cookie}"}

    site.reply = echoing
    scraper = Scraper.learned(tmp_path, site, code)
    scraper.redesign()

    patch = scraper.patch()

    with scraper.project.store.reading() as db:
        kept = [zlib.decompress(document).decode() for document in db.scalars(select(traces.c.document))]
    everything = "".join([*kept, json.dumps(patch.to_dict())])
    assert len(kept) == 2
    assert [secret for secret in (key, cookie, "hunter2") if secret in everything] == []
    assert "would show a secret" in left_out(patch)["span.price::text"].reason
    scraper.apply(patch.diff)
    assert [row["name"] for row in scraper.rows()] == [tea["name"] for tea in scraper.truth]


@given(st.text(st.characters() | st.sampled_from("'\"\\\n{}")), st.sampled_from(["'a'", '"a"', 'r"a"', '("" "a")']))
def test_any_text_is_written_as_one_string(text, old):
    module = cst.parse_module(f"found = page.css({old})  # kept\n")
    string = module.body[0].body[0].value.args[0].value

    code = rewritten(module, edits_for(Ask.of("css", "a"), Ask.of("css", text), Spot((string,)))).decode()

    (statement,) = ast.parse(code).body
    assert [ast.literal_eval(argument) for argument in statement.value.args] == [text]
    assert code.endswith(")  # kept\n")


@pytest.mark.parametrize(
    "source",
    [
        b"a = 1\r\nX = 'old'\r\nb = 2\r\n",
        b"# coding: latin-1\n# caf\xe9\x0c\nX = 'old'",
        b"X = 'old'\nb = 2\nPASSWORD = 'hunter2'\nY = 'old'\nc = 3\n" + b"pass\n" * 9 + b"Z = 'old'\n",
    ],
)
def test_git_takes_the_diff_of_any_file(tmp_path, source):
    new = source.replace(b"old", b"new")
    (tmp_path / "my spider.py").write_bytes(source)

    diff = unified_diff("my spider.py", source, new)

    subprocess.run(["git", "apply"], input=as_bytes(diff), cwd=tmp_path, check=True)
    assert (tmp_path / "my spider.py").read_bytes() == new
    assert patched(diff, {"my spider.py": source}) == {"my spider.py": new}
    assert "hunter2" not in diff
