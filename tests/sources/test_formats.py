"""Each record of the list of formats is enough for reading and writing."""

import pytest

from datapro.sources.formats import FORMATS
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tables import parse_table, read_table
from tests.sources.writers.writing import write_records

TEAS = [{"name": "Thé vert", "zip": "01069"}, {"name": "Assam", "zip": "90210"}]


@pytest.mark.parametrize(("name", "suffix"), [(each.name, end) for each in FORMATS.values() for end in each.suffixes])
def test_what_is_written_is_read_back_by_its_name_or_by_the_setting(tmp_path, name, suffix):
    write_records(TEAS, path := tmp_path / f"teas{suffix}")
    assert read_table(path).to_dict("records") == TEAS
    assert parse_table(path.read_bytes(), "reply", ReadOptions(format=name)).to_dict("records") == TEAS
