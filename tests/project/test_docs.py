"""The manual's examples run, its links resolve, and it covers every setting."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import datapro as package
from datapro.sources.config.file import load_config
from datapro.sources.config.model import Config, Publish, RepairPolicy, Retention, Source
from datapro_cli.demo.shop import Shop, first_design, second_design
from tests.processes import PATIENCE
from tests.projects import datapro, teas, write_csv

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "deployments" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
ON_PREFECT = ROOT / "docs" / "prefect.md"  # run by tests/flows, which have a server


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages(having=None):
    found = [page for page in PAGES if not having or (blocks(page, having) and page != ON_PREFECT)]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages("python")
def test_the_python_examples_run(page, tmp_path):
    """Those of one page are one program. Where it defines tests, pytest runs it."""
    program = "\n".join(blocks(page, "python"))
    (tmp_path / "test_example.py").write_text(program, encoding="utf-8")
    runner = ["-m", "pytest", "-q"] if "\ndef test_" in program else []
    command = [sys.executable, *runner, "test_example.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_commands_of_getting_started_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, first in (("exports/1", 0), ("exports/2", 10), ("today", 20)):
        write_csv(tmp_path / f"{name}.csv", teas(first))
    write_csv(tmp_path / "broken.csv", teas(30, price=""))
    write_csv(tmp_path / "examples.csv", teas(46, 2))
    for name, design in (("old-pages", first_design), ("new-pages", second_design)):
        shop = Shop(design=design)
        Path(name).mkdir()
        for number, url in enumerate(shop.page_urls):
            Path(name, f"{number}.html").write_text(shop.reply(url)[1])

    lines = "".join(blocks(ROOT / "docs" / "getting-started.md", "console")).splitlines()
    assert len(lines) > 5
    for line in lines:
        words = shlex.split(line.removeprefix("$ datapro "), comments=True)
        done = datapro(*(one for word in words for one in (sorted(Path().glob(word)) if "*" in word else [word])))
        assert done.exit_code == line.endswith("# exit status 1"), line + done.output


@pages("yaml")
def test_the_settings_shown_are_valid(page, tmp_path):
    for block in blocks(page, "yaml"):
        top = re.search(r"^(\w+):", block, re.MULTILINE)[1]
        if top in Source.model_fields and top not in Config.model_fields:
            block = "sources:\n  shop:\n" + re.sub(r"(?m)^", "    ", block)
        elif top not in Config.model_fields:
            continue  # a wrapper, or another tool's file
        (tmp_path / "datapro.yaml").write_text(block, encoding="utf-8")
        assert load_config(tmp_path / "datapro.yaml") != Config()


@pages()
def test_the_links_resolve(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (page.parent / path) if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name}" not in readme] == []


def test_every_setting_and_public_name_is_in_the_manual():
    config, api = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("config.md", "api.md"))
    groups = {"": (Config, Source), "retention.": [Retention], "repair.": [RepairPolicy], "publish.": [Publish]}
    settings = [prefix + name for prefix, models in groups.items() for model in models for name in model.model_fields]
    assert [name for name in settings if not re.search(rf"`{name}[`.]", config)] == []
    assert [name for name in package.__all__ if not re.search(rf"`{name}\b", api)] == []
