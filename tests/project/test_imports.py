import subprocess
import sys

import datapro
from tests.projects import configure, external


def loaded_by(program, folder):
    program += "\nimport sys; print(*{name.partition('.')[0] for name in sys.modules})"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True, check=True)
    return set(done.stdout.split())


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


def test_check_loads_gx_and_not_prefect_for_a_source_with_expectations(tmp_path):
    external(tmp_path)
    expectation = {"type": "expect_column_values_to_be_between", "column": "price", "max_value": 20}
    configure(tmp_path, {"teas": {"expectations": [expectation]}})
    program = "from datapro_cli.main import main; main(['check', 'teas', 'teas.csv'], standalone_mode=False)"
    assert loaded_by(program, tmp_path) & {"Failed:", "great_expectations", "prefect"} == {
        "Failed:",
        "great_expectations",
    }


def test_help_does_not_load_pandas(tmp_path):
    loaded = loaded_by("from datapro_cli.main import main; main(['--help'], standalone_mode=False)", tmp_path)
    assert "Commands:" in loaded
    assert "pandas" not in loaded
