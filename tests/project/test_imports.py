import ast
import subprocess
import sys
from pathlib import Path

import pytest

import datapro
from tests.projects import external

ROOT = Path(__file__).parents[2]
FORBIDDEN = {
    "datapro": {"datapro_expectations", "datapro_flows", "datapro_cli", "great_expectations", "prefect", "click"},
    "datapro_expectations": {"datapro_flows", "datapro_cli", "prefect", "click"},
    "flows/datapro_flows": {"datapro_cli", "great_expectations", "click"},
    "datapro_cli": {"great_expectations", "prefect"},
}


def imported_by(folder):
    """Each module that a file under the folder imports, in a function too, with one such file."""
    found = {}
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name: path for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found[node.module] = path
    assert found
    return found


def loaded_by(program, folder):
    program += "\nimport sys; print(*{name.partition('.')[0] for name in sys.modules})"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True, check=True)
    return set(done.stdout.split())


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way(package):
    imported = imported_by(package)
    assert {name: path for name, path in imported.items() if name.partition(".")[0] in FORBIDDEN[package]} == {}


@pytest.mark.parametrize("algorithms", ["patterns", "verification", "pages", "wrappers", "maintenance"])
def test_the_algorithms_reach_neither_the_network_nor_the_store(algorithms):
    outside = ("requests", "socket", "sqlalchemy", "datapro.store.database", "datapro.sources.fetching")
    assert [name for name in imported_by(f"datapro/{algorithms}") if name.startswith(outside)] == []


def test_the_whole_engine_loads_without_prefect_and_gx(tmp_path):
    names = [name for name in datapro.__all__ if name != "ScrapyExtension"]
    loaded = loaded_by(f"from datapro import {', '.join(names)}", tmp_path)
    assert "datapro" in loaded
    assert not loaded & {"prefect", "great_expectations", "scrapy", "playwright"}


def test_check_loads_nothing_heavy(tmp_path):
    external(tmp_path)
    program = "from datapro_cli.main import main; main(['check', 'teas', 'teas.csv'], standalone_mode=False)"
    loaded = loaded_by(program, tmp_path)
    assert "Passed:" in loaded
    assert not loaded & {"prefect", "great_expectations", "alembic", "lxml", "requests", "apprise"}


def test_help_does_not_load_pandas(tmp_path):
    loaded = loaded_by("from datapro_cli.main import main; main(['--help'], standalone_mode=False)", tmp_path)
    assert "Commands:" in loaded
    assert "pandas" not in loaded
