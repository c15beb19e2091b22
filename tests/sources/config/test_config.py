import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from datapro.sources.config.editing import add_source
from datapro.sources.config.file import ConfigInvalid, load_config
from datapro.sources.config.model import Config
from datapro.sources.config.schema import config_schema
from datapro.sources.config.times import Schedule, parse_duration
from datapro.sources.project import Project, ProjectMissing, SourceUnknown

SOUND = "sources:\n  shop:\n    file: café.csv\n    key: sku\n"


def load(folder, content):
    path = folder / "datapro.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("sources:\n  shop:\n    files: a.csv\n", "line 3: sources.shop.files is not a setting. Did you mean file?"),
        ("sources:\n  shop:\n    repair:\n      policy: auto\n", "line 4: sources.shop.repair.policy: this should be"),
        ("sources:\n  shop:\n    fetch:\n      retrys: 1\n", "Did you mean retries?"),
        ("sources:\n\tshop: {}\n", "line 2: this is not valid YAML"),
        ("sources:\n  shop:\n    file: *.csv\n", "Put quotes around a value that starts with *"),
        ("sources:\n  shop: {}\n  shop: {}\n", "line 3: this is not valid YAML (found duplicate key"),
        ("sources:\n  My Shop: {}\n", "line 2: sources.My Shop: a source's name is up to 63 lower-case"),
        ("sources:\n  shop:\n    schedule: sometimes\n", "line 3: sources.shop.schedule: 'sometimes' is not a sched"),
        ("sources:\n  shop:\n    schedule: 61 * * * *\n", "is not a cron line"),
        ("sources:\n  shop:\n    timeout: 30\n", "'30' is not a duration; give a number and a unit"),
        ("sources:\n  shop:\n    file: a\n    url: http://a.test\n", "give only one of file, url and sql"),
        ("sources:\n  shop:\n    wrapper: {fields: {a: 'p['}}\n", "line 3: sources.shop.wrapper: The rule for 'a'"),
        ("sources:\n  shop:\n    sql: {url: x}\n", "line 3: sources.shop.sql lacks query"),
        ("sources:\n  shop:\n    mode: incremental\n    publish: {file: a.csv}\n", "put {run} in publish.file"),
        ("sources:\n  - shop\n", "line 1: sources should hold settings"),
        ("timezone: Mars\n", "'Mars' is not a time zone"),
        ("version: 2\n", "Upgrade DataPro"),
        ("just words", "the file should hold settings"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_a_fault_is_told_with_its_line_and_the_way_out(tmp_path, text, told):
    with pytest.raises(ConfigInvalid) as raised:
        load(tmp_path, text)
    assert told in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_means_the_same(tmp_path, encoding):
    assert load(tmp_path, SOUND.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, SOUND)


@given(st.text("sources: \n-[]{}&*!|>'\"#%a1", max_size=40))
def test_any_text_is_a_config_or_a_clear_error(tmp_path_factory, text):
    try:
        assert isinstance(load(tmp_path_factory.mktemp("any"), text), Config)
    except ConfigInvalid as error:
        assert str(error).startswith("datapro.yaml")


def test_adding_a_source_keeps_the_rest_as_written(tmp_path):
    written = "# Our scrapers\nsources:\n  shop:  # the big one\n    file: 'a.csv'\n    pages:\n      - one/\n"
    load(tmp_path, written)
    add_source(tmp_path / "datapro.yaml", "news", {"file": "*.jsonl"})
    assert (tmp_path / "datapro.yaml").read_text() == written + "  news:\n    file: '*.jsonl'\n"


@pytest.mark.parametrize("name", ["2024", "no", "null", "1e3"])
def test_a_name_that_yaml_could_misread_survives(tmp_path, name):
    add_source(tmp_path / "datapro.yaml", name, {})
    assert list(load_config(tmp_path / "datapro.yaml").sources) == [name]


def test_the_project_is_found_from_a_folder_inside_it(tmp_path):
    with pytest.raises(ProjectMissing, match="datapro learn"):
        Project.find(tmp_path)
    load(tmp_path, SOUND)
    (tmp_path / "exports").mkdir()
    project = Project.find(tmp_path / "exports")
    assert project.root == tmp_path
    with pytest.raises(SourceUnknown, match=r"Did you mean shop\?"):
        project.source("Shops")


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("15 min", 900), ("1.5h", 5400), ("every 2 days", 172_800)])
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


def test_milliseconds_are_not_taken_for_minutes():
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration("500ms")


def test_a_cron_schedule_keeps_its_local_hour_when_the_clocks_change():
    before = datetime(2026, 3, 28, 5, tzinfo=UTC)
    assert Schedule.parse("0 6 * * *").next_after(before, "Europe/Madrid") == datetime(2026, 3, 29, 4, tzinfo=UTC)


def test_the_published_schema_is_up_to_date():
    published = json.loads((Path(__file__).parents[3] / "docs/datapro.schema.json").read_text())
    assert published == config_schema(), "python -m datapro.sources.config.schema > docs/datapro.schema.json"


@pytest.mark.parametrize(
    ("source", "is_valid"),
    [
        (None, True),
        ({"key": "sku", "pages": ["a/", "b/"], "timeout": "5m", "repair": {"policy": "apply"}}, True),
        ({"files": "a.csv"}, False),
        ({"repair": {"policy": "auto"}}, False),
    ],
)
def test_the_schema_takes_what_datapro_takes(source, is_valid):
    assert Draft202012Validator(config_schema()).is_valid({"sources": {"shop": source}}) == is_valid
