"""Generated tables on which a careless score would be high, though nothing can be predicted."""

import json

import numpy as np
import pandas as pd
import pytest

import evonet
from tests.samples import run


def noise(n_rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 5)), columns=[*"abcdy"])


def replicates():
    table = noise(40).loc[np.repeat(range(40), 3)]
    return table.assign(y=table.y + noise(120, 1).y.to_numpy() / 20)


def batches():
    table = noise(12).loc[np.repeat(range(12), 10)].reset_index(names="lot")
    return (table + noise(120, 1).assign(lot=0) / 20)[table.columns].astype({"lot": int})


def random_walks():
    table = noise(150).cumsum()
    table.insert(0, "day", pd.date_range("2024-01-01", periods=150).strftime("%d.%m.%Y"))
    return table.sample(frac=1, random_state=0)


def sorted_identifiers():
    table = noise(100).assign(y=["sick"] * 50 + ["well"] * 50)
    return table.set_axis(range(501, 701, 2)).reset_index(names="PatientID")


@pytest.fixture
def fit(tmp_path):
    def fit(table, options=""):
        table.to_csv(tmp_path / "table.csv", index=False)
        return run(f"fit {tmp_path}/table.csv --out {tmp_path}/out {options}")

    return fit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "question"),
    [
        (pd.concat([noise(80)] * 3), "a new row"),
        (replicates(), "a new row"),
        (batches(), "a new batch or group (by 'lot')"),
        (random_walks(), "a later date (by 'day')"),
        (sorted_identifiers(), "a new row"),
    ],
)
def test_a_target_that_is_unrelated_to_the_measurements_shows_no_skill(fit, table, question):
    result = json.loads(fit(table, "--json").stdout)
    assert result["failed"] == ["y"] and question in result["question"]
    assert result["inputs"] == [*"abcd"]


def test_a_failure_comes_first_and_names_the_worst_rows_by_their_identifier(fit, tmp_path):
    table = noise(60).assign(sample=[f"S{i}" for i in range(60)])[["sample", *"abcdy"]]
    table.loc[17, "y"] = 4
    first_line = fit(table).stdout.splitlines()[0]
    assert (
        first_line.startswith("Do not rely on this model") and "sample S17 (row 19)" in first_line
    )
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.index("Do not rely on this model") < page.index("<h2>")


def test_each_target_has_its_own_scores_and_figures_and_a_refit_leaves_none_stale(fit, tmp_path):
    table = noise(80).eval("d = 1000 * a + 10 * d").eval("y = b * b + y / 10")
    result = json.loads(fit(table, "--target d --target y --max-weights 8 --json").stdout)
    errors = {name: own["RMSE"] for name, own in result["scores"]["evonet"].items()}
    assert errors == pytest.approx({"d": 10, "y": 0.1}, rel=0.5) and not result["failed"]
    assert {"response_1.png", "response_2.png"} <= {p.name for p in tmp_path.glob("out/*")}
    (tmp_path / "out/response_3.png").write_bytes(b"the user's own")
    fit(table, "--max-weights 3")
    assert [path.name for path in tmp_path.glob("out/*_*.png")] == ["response_3.png"]


def test_compare_holds_out_whole_groups():
    table = batches()
    X, options = table[[*"abcd"]], {"n_seeds": 2, "methods": {"ES": {"algorithm": "es"}}}
    naive, honest = (evonet.compare(X, table.y, groups=g, **options) for g in (None, table.lot))
    assert honest.table["RMSE", "mean"].min() > 3 * naive.table["RMSE", "mean"].min()
    assert "new batch" in honest.question


def test_the_caption_says_when_the_largest_size_won(tmp_path):
    X = noise(200).to_numpy()[:, :2]
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    model = evonet.EvoMLPRegressor(hidden_size=(1, 2), topology="layers", random_state=0).fit(X, y)
    page = evonet.report(model, X, y, tmp_path / "report.html").read_text("utf-8")
    assert "The largest size that was tried won, 2" in page
