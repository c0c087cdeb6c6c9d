import numpy as np
import pandas as pd
import pytest

from evonet.tables import split_table
from evonet.tables.roles import role_of
from evonet.tables.times import date_readings

COUNT, DAYS = np.arange(1, 31), pd.date_range("2023-12-20", periods=30)
SHUFFLED = np.random.default_rng(0).permutation(30)


def table(**first):
    numbers = np.random.default_rng(0).normal(size=(30, 3))
    return pd.DataFrame(first | dict(zip("aby", numbers.T, strict=True)))


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        *((name, COUNT, "identifier") for name in ["组号", "RECORD", "Lfd. Nr.", "#", "Prüfling"]),
        *((name, 1000 + 7 * SHUFFLED, "identifier") for name in ["PatientID", "sample_no", "Run"]),
        ("label", [f"S{i}" for i in COUNT], "identifier"),
        *((name, COUNT, "elapsed time") for name in ["minutes", "Time (s)", "t"]),
        ("year", 1990 + COUNT, "elapsed time"),
        ("year", 1990 + SHUFFLED, "elapsed time"),
        ("time", SHUFFLED, "input"),
        *((name, COUNT, "input") for name in ["depth (m)", "x", "age"]),
        ("Octane No", 70 + SHUFFLED, "input"),
        ("Octane No", 70 + COUNT, "input"),
        ("ID (mm)", 10 + SHUFFLED, "input"),
        ("sample mass", 10 + SHUFFLED, "input"),
        ("mix", ["1:10", "1:20", "1:50"] * 10, "input"),
        ("when", [f"10:{minute:02}" for minute in COUNT], "date"),
        ("Date", 45_000 + 3 * COUNT, "date"),
        ("when", 45_000 + COUNT, "date"),
        ("rpm", 45_000 + 10 * COUNT, "input"),
        ("date", DAYS.strftime("%Y%m%d").astype(int), "date"),
        ("batch", COUNT // 4, "group"),
        ("batch", COUNT % 3, "input"),
        ("specimen", [f"S{i // 3}" for i in COUNT], "group"),
    ],
)
def test_the_values_and_the_name_together_give_a_columns_role(name, values, role):
    assert role_of(pd.Series(values, name=name), first=True) == role


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%Y", "%d %B %Y",
        "%b %d, %Y", "%A, %B %d, %Y", "%Y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p",
    ],
)  # fmt: skip
def test_dates_read_the_same_however_they_are_spelt(spelling):
    (dates,) = date_readings(pd.Series(DAYS.strftime(spelling)))
    assert dates.tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("texts", "date"),
    [
        (["2024Q2", "2024-Q2", "Q2 2024", "2024年第2季度"], "2024-04-01"),
        (["2024-04", "2024M04", "Apr 2024", "Apr-24", "04/2024", "2024年4月"], "2024-04-01"),
        (["2024-W14"], "2024-04-01"),
        (["2024-04-01T02:00+02:00", "2024-03-31T19:00-05:00"], "2024-04-01"),
    ],
)
def test_periods_read_as_their_first_day_and_zones_as_one_time(texts, date):
    assert set(date_readings(pd.Series(texts))[0]) == {pd.Timestamp(date)}


def test_an_unclear_order_of_day_and_month_gives_both_readings():
    assert [r[0].month for r in date_readings(pd.Series(["01/02/2024", "03/04/2024"]))] == [2, 1]


def test_what_is_found_can_be_stated_or_overruled():
    dated = table(day=DAYS[SHUFFLED], lot=SHUFFLED // 5)
    found = split_table(dated)
    assert found.design.forward and found.design.groups.tolist() == (SHUFFLED // 5).tolist()
    assert split_table(dated, group="none").design.groups.tolist() == SHUFFLED.tolist()
    assert split_table(dated, time="none").design[1:3] == (False, "lot")
    kept = split_table(dated, time="none", keep=["lot"])
    assert list(kept.X) == ["lot", "a", "b"] and kept.design.groups is None
    assert split_table(table(), time="a").design.groups.argmax() == table().a.argmax()


def test_a_tables_only_input_stays_and_is_no_history():
    for name in "No", "minutes":
        data = split_table(table(**{name: COUNT})[[name, "y"]])
        assert list(data.X) == [name] and not data.design.forward


def test_a_column_that_may_label_groups_is_noticed():
    assert "--group" in split_table(table(oven=[f"K{i % 4}" for i in COUNT])).notes[0]


@pytest.mark.parametrize("last", [DAYS, ["ok"] * 30, [None] * 30, [f"note {i}" for i in COUNT]])
def test_the_target_is_the_last_column_that_can_be_one(last):
    data = split_table(table().assign(last=last))
    assert data.y.name == "y" and "'last' is not the target" in data.notes[0]
