"""Generated files of the kinds that laboratories have."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from odf import opendocument, table, text

from evonet import read_table
from evonet.limits import LIMITS
from evonet.tables import read_sheet
from evonet.tables.reading import read_dataset

CLEAN = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 9, (30, 3)).round(2), columns=["load", "speed", "wear"]
)
BODY = CLEAN.to_csv(index=False, header=False)
ARFF = (
    "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in CLEAN) + "@data\n" + BODY
)


@pytest.fixture
def save(tmp_path):
    def save(content, suffix=".csv"):
        path = tmp_path / f"table{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def csv(frame):
    return frame.to_csv(index=False)


def workbook(rows, change=lambda book: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(file)
    return file.getvalue()


def rows_of(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def matlab(**matrices):
    scipy.io.savemat(file := io.BytesIO(), matrices)
    return file.getvalue()


def toa5():
    stamps = pd.date_range("2024-05-01", periods=30, freq="min")
    head = '"TOA5","Rig","CR300","77","OS1","CPU:rig","501","Main"\n'
    head += '"TIMESTAMP","RECORD","load","speed","wear"\n"TS","RN","kN","rpm","um"\n'
    head += '"","","Avg","Avg","Smp"\n'
    return head + "".join(
        f'"{t}",{i},{line}\n' for i, (t, line) in enumerate(zip(stamps, BODY.split(), strict=True))
    )


@pytest.mark.parametrize(
    "content",
    [
        toa5(),
        "Rig\tB\nMode\tslow\nGain\t2\nUnit\tkN\n\n" + csv(CLEAN).replace(",", "\t"),
        "Rig,B\nGain,2\nUnit,kN\n" + csv(CLEAN),
        "Samples,30,30\nX0,0,0\nDelta_X,1,1\n***End_of_Header***\n" + csv(CLEAN),
        "# set up; by hand, as ever\n" * 500 + csv(CLEAN),
        "# load speed wear\n" + BODY.replace(",", " "),
        "kN,rpm,mm\n" + csv(CLEAN),
        csv(CLEAN[:12]) + csv(CLEAN[12:]),
        csv(CLEAN) + "Total,1,2\nMean,1,2\nMax,1,2\nMin,1,2\n",
        csv(CLEAN) + csv(CLEAN.sum().to_frame().T).split("\n")[1],
        csv(CLEAN) + "\nEnd of data\n",
        "% wear, on the small rig\n" * 300 + ARFF,
        workbook([["Wear tests"], *rows_of(CLEAN)], lambda book: book.active.merge_cells("A1:C1")),
    ],
    ids=range(13),
)
def test_an_instruments_export_gives_the_clean_table(save, content):
    data = read_dataset(read_sheet(save(content)))
    assert data.X.assign(wear=data.y).to_dict("list") == CLEAN.to_dict("list")


@pytest.mark.parametrize(
    "codes", [["01", "02", "10"], ["1.1", "1.10", "1.2"], ["1_1", "11", "1e1"]]
)
def test_codes_stay_as_they_were_written(save, codes):
    path = save(csv(CLEAN.assign(load=codes * 10)))
    assert read_table(path, categories=["load"]).load.tolist() == codes * 10


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("ΔT", "utf-8"), ("µm", "utf-8"), ("T (°C)", "cp1252"), ("Crème", "cp1252")],
)
def test_one_rare_character_is_read_rightly_wherever_it_stands(save, name, encoding):
    content = csv(pd.concat([CLEAN] * 700).assign(kind="plain")) + f"1,2,3,{name}\n"
    frame = read_table(save(content.encode(encoding)))
    assert frame.kind.iloc[-1] == name and bool(frame.attrs["notes"]) == (encoding != "utf-8")


def test_a_decimal_mark_is_taken_from_every_row_or_asked_for(save):
    late = "a;b\n" + "1;2\n" * 3000 + "1,250;2,5\n"
    assert read_table(save(late)).iloc[-1].tolist() == [1.25, 2.5]
    assert read_table(save("a;b\n980;1,5\n1.540;2\n")).a.tolist() == [980, 1540]
    assert read_table(save("a,b\n1.500,1\n3.000,2\n")).a.tolist() == [1.5, 3]
    for separator in ";\t":
        path = save("a;b\n980;1\n1.540;2\n".replace(";", separator))
        with pytest.raises(ValueError, match=r"cell A3 .*'1.540'.*--decimal"):
            read_table(path)
        assert read_table(path, decimal=",").a.tolist() == [980, 1540]


@pytest.mark.parametrize("closing", ['pipe 3"', "ok"])
def test_a_stray_quote_is_named_and_a_true_cell_of_several_lines_is_read(save, closing):
    notes = ["ok"] * 30
    notes[10], notes[20] = '"big', closing
    lines = (f"{i},{note},{i * i}\n" for i, note in enumerate(notes))
    with pytest.raises(ValueError, match="line 12 opens a quote"):
        read_table(save("a,note,y\n" + "".join(lines)))
    assert len(read_table(save(csv(CLEAN.assign(note="slow, then\nfast, 3 times"))))) == 30


def test_a_last_row_whose_label_is_a_level_is_data(save):
    assert len(read_table(save(csv(CLEAN.assign(grade=["Good", "Average"] * 15))))) == 30


@pytest.mark.parametrize("word", ["<0.5", "n.d.", "#REF!"])
def test_a_column_of_numbers_and_mostly_limits_is_no_category(save, word):
    with pytest.raises(ValueError, match=f"cell B2 .* holds '{word}'"):
        read_table(save(csv(CLEAN.assign(speed=[word, word, 1.5] * 10))))


def test_a_rare_remark_is_read_in_a_table_of_any_length(save):
    frame = pd.concat([CLEAN] * 200, ignore_index=True).assign(remark="")
    frame.loc[1, "remark"] = "restart"
    assert read_table(save(csv(frame))).remark.count() == 1


@pytest.mark.parametrize("code", [-6999, -999, 9999, 9.9e37])
def test_a_loggers_code_is_a_gap_with_a_note_unless_it_is_kept(save, code):
    path = save(csv(CLEAN.assign(load=[code, *CLEAN.load[1:]])))
    assert np.isnan(read_table(path).load[0]) and "--keep" in read_table(path).attrs["notes"][0]
    assert read_table(path, keep=["load"]).load[0] == code
    assert read_table(save("a,b\n999,1\n700,2\n1200,3\n")).a[0] == 999


def test_matlab_matrices_stand_side_by_side_with_the_target_last(save):
    values = CLEAN.to_numpy()
    for matrices in (
        {"data": values},
        {"y": values[:, 2], "X": values[:, :2], "rate": 0.1},
        {"P": values[:, :2].T, "T": values[:, 2]},
    ):
        assert np.array_equal(read_table(save(matlab(**matrices), ".mat")), values)
    path = save(matlab(data=values, other=np.eye(2)), ".mat")
    with pytest.raises(ValueError, match="do not fit side by side.*--sheet"):
        read_table(path)
    assert np.array_equal(read_table(path, "data"), values)


def test_an_arff_files_nominal_numbers_are_categories(save):
    frame = read_table(
        save("@relation r\n@attribute a real\n@attribute b {1,2}\n@data\n?,1\n3,2\n4,?")
    )
    assert frame.fillna(0).to_dict("list") == {"a": [0, 3, 4], "b": ["1", "2", 0]}


def test_merged_cells_have_their_value_in_every_row(save, tmp_path):
    rows = [["heat", "y"], [300, 1], [None, 2], [350, 3]]
    content = workbook(rows, lambda book: book.active.merge_cells("A2:A3"))
    assert read_table(save(content, ".xlsx")).heat.tolist() == [300, 300, 350]
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="data")
    for row in rows:
        sheet.addElement(line := table.TableRow())
        for value in row:
            cell = table.TableCell(valuetype="string", numberrowsspanned=1 + (value == 300))
            cell.addElement(text.P(text=str(value)))
            line.addElement(table.CoveredTableCell() if value is None else cell)
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "book.ods")
    assert read_table(tmp_path / "book.ods").heat.tolist() == [300, 300, 350]


def test_a_hidden_sheet_is_passed_over(save):
    def hide_an_old_one(book):
        old = book.create_sheet("old", 0)
        old.append([1, 2]), old.append([3, 4])
        old.sheet_state, book.active = "hidden", 1

    assert read_table(save(workbook(rows_of(CLEAN), hide_an_old_one), ".xlsx")).equals(CLEAN)


def test_a_target_without_values_is_named_and_no_other_takes_its_place(save):
    for cell, message in ("=A2*B2", "never calculated"), ("#REF!", "holds '#REF!'"):
        with pytest.raises(ValueError, match=f"cell C2 .*{message}"):
            read_table(save(workbook(rows_of(CLEAN.assign(wear=cell))), ".xlsx"))
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:  # it saves each formula's value as 0
        sheet = book.add_worksheet()
        for number, row in enumerate(rows_of(CLEAN.assign(wear="=A2*B2"))):
            sheet.write_row(number, 0, row)
    with pytest.raises(ValueError, match="never calculated"):
        read_table(save(file.getvalue(), ".xlsx"))
    frame = read_table(save(workbook(rows_of(CLEAN.assign(wear=["#N/A", 1, 2] * 10))), ".xlsx"))
    assert frame.wear.count() == 20 and "'C2'" in frame.attrs["notes"][0]


def test_durations_are_seconds_in_a_workbook_and_in_text(save):
    cures = [datetime.timedelta(hours=hours) for hours in (6, 0.5, 36)] * 10
    content = workbook([["cure", "y"], *zip(cures, range(30), strict=True)])
    texts = csv(CLEAN.assign(cure=["6:00:00", "0:30:00", "36:00:00"] * 10))
    for path in save(content, ".xlsx"), save(texts):
        assert read_table(path).cure[:3].tolist() == [21_600, 1800, 129_600]


def test_a_workbook_past_the_limits_is_refused_before_it_is_loaded(save, monkeypatch):
    far = workbook(rows_of(CLEAN), lambda book: book.active.cell(1_048_576, 16_384, "x"))
    with pytest.raises(ValueError, match="as far as XFD1048576"):
        read_table(save(far, ".xlsx"))
    content = workbook(rows_of(pd.concat([CLEAN] * 50)))
    size = zipfile.ZipFile(io.BytesIO(content)).getinfo("xl/worksheets/sheet1.xml").file_size
    monkeypatch.setitem(LIMITS, "unpacked bytes in a workbook", size - 1)
    with pytest.raises(ValueError, match="unpacked bytes in a workbook is past the limit"):
        read_table(save(content, ".xlsx"))


FILES = {".mat": matlab(data=CLEAN.to_numpy()), ".arff": ARFF.encode(), ".dat": toa5().encode()}


@settings(max_examples=300)
@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 400),
    st.integers(0, 400),
    st.sampled_from(b'\0\n",@%9 '),
)
def test_a_damaged_file_gives_a_table_or_one_message(save, suffix, start, lost, byte):
    content = FILES[suffix]
    if suffix == ".mat":  # its parsing is SciPy's, and a file is most often cut short
        content = content[: start + lost]
    else:
        content = content[:start] + bytes([byte]) + content[start + lost % 40 :]
    try:
        assert len(read_dataset(read_sheet(save(content, suffix))).y) > 1
    except ValueError as error:
        assert f"table{suffix}" in str(error)
