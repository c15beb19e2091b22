"""CSV as people, spreadsheets and scrapers write it."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.sources.limits import MAX_CELL_CHARACTERS, TableUnreadable
from datapro.sources.readers import delimited
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tables import parse_table
from datapro.sources.readers.tidying import notes_on

HEADER = "name,zip,country,price\n"
BODY = 'Café Noir,01069,NA,4.10\n"Oolong, loose",00151,DE,12.00\nAssam,90210,,3.25\n'
CLEAN = HEADER + BODY
TEAS = {
    "name": ["Café Noir", "Oolong, loose", "Assam"],
    "zip": ["01069", "00151", "90210"],
    "country": ["NA", "DE", ""],
    "price": ["4.10", "12.00", "3.25"],
}


def read(content, name="teas.csv", **options):
    return parse_table(content.encode() if isinstance(content, str) else content, name, ReadOptions(**options))


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAME_TABLE = {
    "clean": CLEAN,
    "no last line break": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": rewritten(delimiter=";"),
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "Excel's hint": "sep=;\n" + rewritten(delimiter=";"),
    "space after commas": re.sub(",(?! )", ", ", CLEAN),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "title": "Teas of the week\n\n" + CLEAN,
    "padded title": "Teas of the week,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2024-03-05\nShop:,North\n" + CLEAN,
    "comment": "# made by a script, version 2\n" + CLEAN,
    "groups above the names": "Item,Origin,,\n" + CLEAN,
    "empty lines": CLEAN.replace("\n", "\n\n") + "  \n",
    "empty rows": CLEAN.replace("Assam", ",,,\nAssam") + ",,,\n,,,\n",
    "header again": CLEAN.replace("Assam", f"\ufeff{HEADER}Assam"),
    "totals": CLEAN + "Total,,,19.35\n",
    "pandas' index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "zeros kept for Excel": CLEAN.replace("01069", '"=""01069"""'),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_each_form_of_a_file_gives_the_same_table(form):
    table = read(SAME_TABLE[form])
    assert table.to_dict("list") == TEAS
    assert list(table.index) == [0, 1, 2]
    assert notes_on(table) == []


@pytest.mark.parametrize(
    ("content", "options", "table"),
    [
        ("name;price\nTea;1,20\nMate;3,40\n", {}, {"name": ["Tea", "Mate"], "price": ["1,20", "3,40"]}),
        ("name,tags\nTea,a;b\n", {}, {"name": ["Tea"], "tags": ["a;b"]}),
        ("name\nGreen tea\nBlack tea\n", {}, {"name": ["Green tea", "Black tea"]}),
        ("name,2023,2024\nTea,1,2\n", {}, {"name": ["Tea"], "2023": ["1"], "2024": ["2"]}),
        ("name,price\n", {}, {"name": [], "price": []}),
        ("name,\nTea,1\n", {}, {"name": ["Tea"], "column 2": ["1"]}),
        ('a,b\n"x\ny",z\0z\n', {}, {"a": ["x\ny"], "b": ["z\0z"]}),
        ('a,b\n"the \\"best\\" tea",42"\n', {}, {"a": ['the "best" tea'], "b": ['42"']}),
        ('a\tb\n"Best" tea\tx\n', {}, {"a": ['"Best" tea'], "b": ["x"]}),
        ("a,b\nTea,1\nMate,2\nTotal,9\n", {}, {"a": ["Tea", "Mate", "Total"], "b": ["1", "2", "9"]}),
        ("a;b\nTea;1,5\nMate;2\nSumme;3,5\n", {}, {"a": ["Tea", "Mate"], "b": ["1,5", "2"]}),
        ("Tea,1.20\n", {"columns": ["a", "b"]}, {"a": ["Tea"], "b": ["1.20"]}),
        ("x,y\nTea,1\n", {"columns": ["a", "b"], "header_row": 1}, {"a": ["Tea"], "b": ["1"]}),
        ("x,y\na,b\nTea,1\n", {"header_row": 2}, {"a": ["Tea"], "b": ["1"]}),
        ("a,b;c\n1,2;3\n", {"delimiter": ";"}, {"a,b": ["1,2"], "c": ["3"]}),
        ("a,b\n'x,y',1\n", {"quote": "'"}, {"a": ["x,y"], "b": ["1"]}),
        ("a\nЧай\n".encode("koi8_r"), {"encoding": "koi8_r"}, {"a": ["Чай"]}),
        ("", {"allow_empty": True}, {}),
    ],
)
def test_what_only_looks_odd_is_read_as_it_stands(content, options, table):
    assert read(content, **options).to_dict("list") == table


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "Mate,12", "line 5 has 2 fields where the header has 4. The file is cut off"),
        (CLEAN + '"Mate, gre', "a quote that opens in line 5 is never closed"),
        (CLEAN.encode() + "Thé".encode()[:-1], "cut off in line 5, in the middle of a character"),
        (CLEAN + "Mate, green,12345,AR,2.00\n", "line 5 has 5 fields where the header has 4. Quote"),
        (CLEAN + '"a"b,"c,d",e,f\n', "line 5 has text after a closing quote"),
        (CLEAN.encode("utf-8-sig") + b"Th\xe9,1,FR,2\n", "line 5 has a byte (0xE9) that is not valid in utf-8"),
        (CLEAN.encode("utf-16")[:-1], "cut off in line 4, in the middle of a character"),
        (CLEAN + "zip,name,price,country\n12345,Mate,2.00,AR\n", "after 3 rows the column names come again"),
        (BODY, "row 1 holds '01069', which looks like a value"),
        ("a,b;c\n1,2;3\n", "',' and ';' split it equally well. Set read.delimiter"),
        ("a,a\nx,y\n", "2 columns are named 'a'"),
        (",,\n", "no row of column names"),
        ("", "it is empty"),
        ('""\n', "set read.allow_empty"),
    ],
)
def test_a_file_that_is_cut_off_or_ambiguous_is_refused_with_the_cause(content, cause):
    with pytest.raises(TableUnreadable, match=f"^Cannot read teas.csv: .*{re.escape(cause)}"):
        read(content)


def test_many_empty_rows_are_records_unless_they_end_the_file_and_then_they_are_noted():
    rows = "Tea,1\n" * 20
    assert len(read(f"a,b\n{rows}" + ",\n" * 10 + rows)) == 50
    table = read(f"a,b\n{rows}" + ",\n" * 10)
    assert (len(table), notes_on(table)) == (20, ["10 empty rows were left out."])


def test_a_file_of_only_empty_rows_has_blank_records():
    assert len(read("a,b\n" + ",\n" * 10)) == 10
    assert len(read("a,b\n,\n")) == 0


@pytest.mark.parametrize(("first", "rows"), [(",(kg)", 12), (",€", 12), ("Tea,n/a", 13), ("Tea,", 13)])
def test_a_row_of_units_is_left_out_and_noted(first, rows):
    table = read(f"name,weight\n{first}\n" + "Mate,1.5\n" * 12)
    assert (len(table), len(notes_on(table))) == (rows, 13 - rows)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Thé à la crème, 4 €"),
        ("cp1250", "Zielona łąka i żółta róża"),
        ("cp1254", "Yeşil çay ve ıhlamur dağı"),
        ("cp1251", "Зелёный чай с лимоном и мятой собирают весной высоко в горах, где воздух чистый и прохладный"),
        ("iso8859-2", "Świeża łąka i śliwka źródlana"),
        ("gb18030", "这是春天在高山上采摘的绿茶，香气很好，适合和点心一起享用 ®"),
        ("cp949", "봄에 높은 산에서 딴 녹차입니다 향이 좋고 과자와 함께 마시기 좋습니다"),
        ("cp932", "静岡の緑茶 春摘み 100g 香りのよい ほうじ茶 お菓子 セット"),
    ],
)
def test_an_old_encoding_is_told_from_words_far_into_the_file(encoding, text):
    content = "name;price\n" + "Tea;1\n" * 2000 + f"{text};2\n"
    table = read(content.encode(encoding))
    assert table["name"].iloc[-1] == text
    assert f'was read as {encoding}, which gives "{text[:3]}' in notes_on(table)[0]


def test_a_guessed_encoding_is_named_with_a_sample_and_the_setting():
    table = read(CLEAN.encode("cp1252"))
    assert table.to_dict("list") == TEAS
    assert notes_on(table) == [
        'The text is not Unicode, and was read as cp1252, which gives "Café Noir". If that is wrong, set read.encoding.'
    ]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", "£3.50"), ("cp1251", "Чай"), ("mac_roman", "Grüner Tee für größere Kännchen"), ("cp850", "Müller")],
)
def test_what_the_detector_cannot_tell_is_never_read_in_silence_and_the_setting_reads_it(encoding, text):
    content = f"name,cups\n{text},1\n".encode(encoding)
    try:
        (said,) = notes_on(read(content))
    except TableUnreadable as error:
        said = str(error)
    assert "set read.encoding" in said
    table = read(content, encoding=encoding)
    assert (table["name"][0], notes_on(table)) == (text, [])


def test_a_meta_tag_in_a_cell_does_not_decide_the_encoding():
    assert read("html,name\n<meta charset=koi8-r>,Thé\n")["name"][0] == "Thé"


def test_a_byte_order_mark_outranks_the_setting():
    assert read(CLEAN.encode("utf-8-sig"), encoding="cp1251").to_dict("list") == TEAS


def test_a_byte_that_the_stated_encoding_lacks_is_found_far_into_the_file():
    with pytest.raises(TableUnreadable, match=r"line 9002 has a byte \(0xE9\) that is not valid in utf-8"):
        read(b"a,b\n" + b"Tea,1\n" * 9000 + b"Th\xe9,2\n", encoding="utf-8")


def test_limits_are_above_real_use_and_named():
    assert len(read("a,b\n1," + "x" * 1_000_000)["b"][0]) == 1_000_000
    with pytest.raises(TableUnreadable, match="line 3 has a cell of more than 10,000,000 characters"):
        read('a,b\n1,2\n1,"' + "x" * (MAX_CELL_CHARACTERS + 1))
    with pytest.raises(TableUnreadable, match="more than 5,000 columns"):
        read(",".join(f"c{number}" for number in range(5001)))


def test_rows_keep_their_order_across_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_CELLS", 5)
    assert read(HEADER + BODY * 4).to_dict("list") == {name: cells * 4 for name, cells in TEAS.items()}


CELLS = st.text('ab1 ,;\t|"\n\r\\é.-', max_size=6)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=8), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(cells, delimiter):
    rows = [[f"k{number}", *pair] for number, pair in enumerate(cells)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["key", "left", "right"], *rows])
    assert read(text.getvalue()).to_numpy().tolist() == rows
