import numpy as np
import pandas as pd
import pytest

from evonet import TableEncoder
from evonet.tables import read_sheet, split_table
from evonet.tables.reading import read_dataset
from evonet.tables.writing import to_csv
from tests.samples import mixed


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (["a", "b"] * 20, "classification"),
        ([1.0, 2, 3, 4] * 10, "classification"),
        ([0.5, 1.5] * 20, "regression"),
        ([100.0, 200, 300, 400] * 10, "regression"),
        (np.arange(40.0), "regression"),
    ],
)
def test_the_task_is_inferred_and_can_be_overridden(target, task):
    table = pd.DataFrame({"x": np.arange(40.0), "y": target})
    assert split_table(table).task == task
    if table.y.nunique() < 10:
        assert split_table(table, task="classification").task == "classification"


def test_targets_go_by_name_in_any_case_or_by_number(tmp_path):
    mixed().to_csv(tmp_path / "table.csv", index=False)
    sheet = read_sheet(tmp_path / "table.csv")
    assert list(read_dataset(sheet, ["Strength", "3"]).y) == ["strength", "turns"]
    with pytest.raises(ValueError, match="no column 'z'; the columns are 'heat', 'alloy'"):
        read_dataset(sheet, ["z"])


def test_labels_dates_and_rows_without_a_target_are_left_out_and_counted():
    table = mixed(40)
    table.insert(0, "sample", [f"S{i}" for i in range(40)])
    table.insert(0, "day", ["31.01.2024", "01.02.2024"] * 20)
    table.loc[9, "alloy"] = "Tin."
    table.loc[[0, 1], "strength"] = np.nan
    data = split_table(table)
    assert (list(data.X), len(data.y)) == (["heat", "alloy", "turns"], 38)
    for fact in (
        "2 of 40 rows",
        "'day': it holds dates",
        "'sample': it names or numbers",
        "1 in 'heat'",
        "'Tin.', 'tin'",
    ):
        assert fact in " ".join(data.notes)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1, 2], "y": ["a", "a"]}, "only one class, 'a'"),
        ({"y": [1, 2]}, "No column is left"),
        ({"x": [1, 2], "y": [1, None]}, "Only 1 rows"),
        ({"x": range(30), "y": [f"S{i}" for i in range(30)]}, "30 different labels in 30 rows"),
    ],
)
def test_a_table_that_cannot_be_fitted_says_why(columns, message):
    with pytest.raises(ValueError, match=message):
        split_table(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("numbers", "text"), [(float, object), ("Int64", "string"), ("Float32", "category")]
)
def test_the_encoder_fills_gaps_and_matches_columns_by_name(numbers, text):
    table = pd.DataFrame(
        {"n": pd.array([1, 9, None, 2], numbers), "t": pd.array(["b", None, "a", "b"], text)}
    )
    encoder = TableEncoder().fit(table)
    assert encoder.transform(table[["t", "n"]]).tolist() == [
        [1, 0, 1],
        [9, 0, 1],
        [2, 1, 0],
        [2, 0, 1],
    ]
    assert encoder.transform([[5, "unseen"]]).tolist() == [[5, 0, 0]]
    with pytest.raises(ValueError, match="no column 'n'"):
        encoder.transform(table[["t"]])


def test_csv_output_disarms_formulas_and_leaves_numbers_alone():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-3.5", "-", "007"], "b": [-1.5, 2, None, 4, 5]})
    assert to_csv(table) == "'=a,b\n'=1+1,-1.5\n'@x,2\n-3.5,\n-,4\n007,5\n"
