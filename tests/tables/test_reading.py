import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evonet import read_table

CLEAN = "heat,kind,load\n20.5,brass,1200.5\n21,steel,-3.25\n22.25,brass,7\n"
EXPECTED = {
    "heat": [20.5, 21, 22.25],
    "kind": ["brass", "steel", "brass"],
    "load": [1200.5, -3.25, 7],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",\n") + ",,,\n",
        CLEAN.replace("\n", "\n\n   \n"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-", "−").replace("21", "２１"),
        CLEAN.replace(",", ",,"),
        EUROPEAN,
        EUROPEAN.replace("1200", "1.200"),
        EUROPEAN.replace("1200", "1\xa0200"),
        "sep=;\n" + EUROPEAN,
        "Tensile tests, spring\n\n" + CLEAN,
        "Exported,2024-01-15\nRows,3\n\n" + CLEAN,
        "Inputs,,Output\n" + CLEAN,
        f"{HEADER}\n°C,,kN\n{BODY}",
        f"{HEADER}\n°C,-,kN\n{BODY}",
        CLEAN + "Total,,1204.25\n",
        pd.DataFrame(EXPECTED).to_csv(),
        pd.DataFrame(EXPECTED).rename_axis("Sample ID").to_csv(),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, text):
    assert read(text).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("温度", "utf-8"),
        ("温度", "utf-8-sig"),
        ("温度", "utf-16"),
        ("温度", "gbk"),
        ("Température °C", "cp1252"),
        ("Größe", "cp1252"),
    ],
)
def test_the_usual_encodings_are_recognised(read, name, encoding):
    assert list(read(CLEAN.replace("heat", name).encode(encoding)))[0] == name


def test_another_encoding_can_be_named(read):
    assert (
        list(read(CLEAN.replace("heat", "тепло").encode("cp1251"), encoding="cp1251"))[0] == "тепло"
    )


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_workbook_with_titles_and_several_sheets(tmp_path, suffix):
    path = tmp_path / f"book{suffix}"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Tensile tests"]]).to_excel(book, sheet_name="a", header=False, index=False)
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="a", startrow=2, startcol=1, index=False)
        dated = {
            "day": [datetime.date(2024, 1, d) for d in (1, 2)],
            "code": [10, "10m"],
            "y": [1, "oops"],
        }
        pd.DataFrame(dated).to_excel(book, sheet_name="b", index=False)
    assert read_table(path).to_dict("list") == EXPECTED
    assert "Read sheet 'a' of ['a', 'b']" in read_table(path).attrs["notes"][0]
    assert read_table(path, 2, categories=["code"], ignore=["y"]).code.tolist() == ["10", "10m"]
    with pytest.raises(ValueError, match=r"cell C3 .* holds 'oops'"):
        read_table(path, "b", ignore=["code"])
    with pytest.raises(ValueError, match=r"no sheet 'c'; the sheets are \['a', 'b'\]"):
        read_table(path, "c")


def test_a_table_without_a_header_loses_no_row(read):
    table = read(BODY)
    assert list(table) == ["column 1", "column 2", "column 3"]
    assert table["column 3"].tolist() == EXPECTED["load"]


@pytest.mark.parametrize("header", ["0,1,2,3", "400,450,500,y"])
def test_numbers_can_name_columns(read, header):
    assert list(read(f"{header}\n.3,.1,.2,5\n.1,.5,.2,6\n")) == header.split(",")


@pytest.mark.parametrize("header", ["", "a,b,kind\n"])
def test_a_first_row_whose_numbers_are_all_missing_is_still_data(read, header):
    assert len(read(header + "NA,NA,x\n1,2,y\n3,4,x\n5,6,y\n")) == 4


def test_the_header_row_can_be_stated(read):
    assert len(read("0,1,2\n5,3,4\n", header_row=0)) == 2
    assert list(read("9,4,7\n5,3,4\n", header_row=1)) == ["9", "4", "7"]


def test_missing_values_are_missing_and_none_is_a_label(read):
    table = read("a,b\n1,None\nNA,x\nnan,NA\n#N/A,x\n,x\n?,x\n2,\n")
    assert table.a.isna().sum() == 5
    assert table.b.fillna("gap").tolist() == ["None", "x", "gap", "x", "x", "x", "gap"]


def test_percentages_prices_and_repeated_names(read):
    assert read("a,a\n12%,$3.5\n5%,$4\n").to_dict("list") == {"a": [0.12, 0.05], "a (2)": [3.5, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("21", "about 21"),
            r"cell A3 \(row 3, column 'heat'\) holds 'about 21', which is not a number",
        ),
        (CLEAN.replace("1200.5", "#DIV/0!"), "cell C2 .* holds '#DIV/0!'"),
        (CLEAN.replace("21", '"21,5"'), "cell A3 .* holds '21,5'"),
        (CLEAN.replace("7", "inf"), "cell C4 .* is infinite"),
        (CLEAN.replace("7", "1e999"), "cell C4 .* is infinite"),
        (CLEAN.replace("-3.25", "-3,25"), "row 3 has more cells than the header"),
        (CLEAN + BODY * 100 + "1,tin,2,3\n", "row 305 has more cells"),
        ("3,x,9,4\n1,2,3,4\n5,6,7,8\n", "cell B1 holds 'x' in a row of numbers"),
        ('a,b\n"1,234",1\n"2,500",2\n', "'1,234', which could mark decimals or thousands"),
        ("", "the table is empty"),
        (HEADER, "no rows of data"),
        (b"PK\x03\x04 and no more", "the workbook is damaged"),
        (bytes(range(256)), "not a text table|encoding is unknown"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(ValueError, match=f"table.csv: .*({message})"):
        read(content)


def test_an_ambiguous_comma_can_be_settled(read):
    text = 'a,b\n"1,234",1\n"2,500",2\n'
    assert read(text, decimal=".").a.tolist() == [1234, 2500]
    assert read(text, decimal=",").a.tolist() == [1.234, 2.5]


PIECES = [*',;\t\n\r" .-', "1", "2.5", "1e400", "9" * 30, "a", "NA", "温", "\0", "True", "Total"]


@settings(max_examples=400)
@given(st.binary(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_a_table_or_a_message(read, content):
    try:
        table = read(content)
    except ValueError as error:
        assert "table.csv" in str(error)
    else:
        assert table.columns.is_unique and not np.isinf(table.select_dtypes("number")).any(
            axis=None
        )


@given(st.integers(0, 10**6), st.integers(0, 255))
def test_a_damaged_workbook_gives_a_table_or_a_message(read, tmp_path, place, byte):
    pd.DataFrame(EXPECTED).to_excel(tmp_path / "book.xlsx", index=False)
    content = bytearray((tmp_path / "book.xlsx").read_bytes())
    content[place % len(content)] = byte
    try:
        assert read(content).to_dict("list") == EXPECTED
    except ValueError as error:
        assert "table.csv" in str(error)
