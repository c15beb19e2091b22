"""Parquet and xlsx files that are small, and stand for far more."""

import io
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as arrow
import pytest
from pyarrow import parquet

from datapro.sources.limits import MAX_CELL_CHARACTERS, TableUnreadable
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tables import parse_table

SMALL = ReadOptions(max_bytes=1_000_000)
TEXT = "tea " * 2500


def as_parquet(column, **options):
    parquet.write_table(arrow.table({"name": column}), file := io.BytesIO(), compression="zstd", **options)
    return file.getvalue()


def repeated(text, times):
    return arrow.DictionaryArray.from_arrays(arrow.array([0] * times, "int32"), [text])


def as_workbook(rows, shared="tea"):
    """`rows` maps a row's number to the columns in which it has the one shared text."""
    (book := openpyxl.Workbook()).active.append(["name", "kind"])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source:
        parts = {name: source.read(name).decode() for name in source.namelist()}
    added = "".join(
        f'<row r="{number}">' + "".join(f'<c r="{column}{number}" t="s"><v>0</v></c>' for column in columns) + "</row>"
        for number, columns in rows.items()
    )
    sheet = "xl/worksheets/sheet1.xml"
    head = '<row r="1"><c t="str"><v>name</v></c><c t="str"><v>kind</v></c></row>'
    parts[sheet] = parts[sheet].partition("<sheetData>")[0] + f"<sheetData>{head}{added}</sheetData></worksheet>"
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{space}"><si><t>{shared}</t></si></sst>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in parts.items():
            packed.writestr(name, text)
    return file.getvalue()


# Each takes a number of rows, and is within the small limit at 50 and past it at 200.
GROWING = {
    "plain": lambda n: as_parquet([TEXT] * n, use_dictionary=False),
    "dictionary": lambda n: as_parquet(repeated(TEXT, n)),
    "groups": lambda n: as_parquet([TEXT] * n, row_group_size=20),
    "differences": lambda n: as_parquet([TEXT] * n, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "fixed": lambda n: as_parquet(arrow.array([TEXT.encode()] * n, arrow.binary(len(TEXT)))),
    "nested": lambda n: as_parquet([[]] * 300 + [[{"size": 1, "text": TEXT}] * n]),
    "nulls": lambda n: as_parquet(arrow.nulls(n * 1000)),
    "shared text": lambda n: as_workbook(dict.fromkeys(range(2, n), "A"), TEXT),
    "far corner": lambda n: as_workbook({2: "AB", 3: "AB", n: ["ML"]}),
}


@pytest.mark.parametrize("kind", GROWING)
def test_max_bytes_holds(kind):
    assert len(parse_table(GROWING[kind](50), "teas", SMALL)) > 0
    with pytest.raises(TableUnreadable, match=r"more than 1,000,000 bytes.*read\.max_bytes"):
        parse_table(GROWING[kind](200), "teas", SMALL)


def test_one_long_text_among_many_short_ones_is_read():
    assert len(parse_table(as_parquet([TEXT] + ["tea"] * 5000), "teas", SMALL)) == 5001


@pytest.mark.parametrize("write", [lambda text: as_parquet([text]), lambda text: as_workbook({2: "AB"}, text)])
def test_the_limit_on_a_cell_holds(write):
    with pytest.raises(TableUnreadable, match="a cell of more than 10,000,000 characters"):
        parse_table(write("a" * (MAX_CELL_CHARACTERS + 1)), "teas")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_gigabytes_are_refused_under_a_cap_on_memory(tmp_path):
    files = {
        "a.parquet": as_parquet(repeated(TEXT * 100, 8000), store_schema=False),
        "b.xlsx": as_workbook(dict.fromkeys(range(2, 4000), "AB"), TEXT * 100),
        "c.xlsx": as_workbook({2: ["A", "GJH"], 1_000_000: "A"}),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    program = """if True:
        import resource, sys
        import pyarrow.parquet
        from datapro.sources.readers.tables import TableUnreadable, read_table
        used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + 1_500_000_000,) * 2)
        for name in sys.argv[1:]:
            try:
                read_table(name)
            except TableUnreadable as error:
                print(error)
    """
    done = subprocess.run([sys.executable, "-c", program, *files], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.count("unpacks to more than 2,000,000,000 bytes") == len(files), done
