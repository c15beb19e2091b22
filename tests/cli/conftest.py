import pytest

from tests.projects import teas, write_csv


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A scraper's folder with three good exports, and no project yet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATAPRO_PROJECT", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("LINES", "50")
    for day in (1, 2, 3):
        write_csv(tmp_path / "exports" / f"teas-{day}.csv", teas(day * 20))
    write_csv(tmp_path / "today.csv", teas(100))
    write_csv(tmp_path / "broken.csv", teas(120, price=""))
    return tmp_path
