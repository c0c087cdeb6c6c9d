"""What is handed on must not give the training rows away. These tests try to get them back."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import evonet
from evonet import EvoMLPClassifier, EvoMLPRegressor
from evonet.io.storage import to_bytes
from tests.io.test_storage import BLEND, VERSION_2
from tests.samples import QUICK, fitted, run


def table(n_rows, n_inputs=6):
    rng = np.random.default_rng(n_rows)
    X = rng.uniform(10, 90, (n_rows, n_inputs))
    return X, X[:, 0] * X[:, 1] + rng.normal(0, 30, n_rows)


def vectors(node, length):
    """Every list of so many numbers in a document, and every such column of a matrix."""
    if isinstance(node, dict):
        node = list(node.values())
    if not isinstance(node, list):
        return []
    if node and all(type(item) in (int, float) for item in node):
        return [node] * (len(node) == length)
    return [vector for item in node for vector in vectors(item, length)]


def rebuilt(content, X):
    """The share of the rows that some vector in the file, or some made-up point, comes close to."""
    guesses = np.array(vectors(json.loads(content), X.shape[1]))
    return np.mean(cdist(X, guesses, "seuclidean", V=X.var(axis=0)).min(axis=1) < 0.1)


def values_shown(text, X):
    """The rows of which two values stand in the text, to six digits."""
    numbers = {f"{float(own):.6g}" for own in re.findall(r"\d+\.\d+", text)}
    return sum(sum(f"{value:.6g}" in numbers for value in row) >= 3 for row in X)


@pytest.mark.parametrize("n_rows", [12, 40, 400])
@pytest.mark.parametrize("kind", [EvoMLPRegressor, EvoMLPClassifier])
def test_a_file_holds_its_rows_only_on_request(kind, n_rows):
    X, y = table(n_rows)
    model = kind(random_state=0).fit(X, y if kind is EvoMLPRegressor else y > np.median(y))
    assert rebuilt(to_bytes(model, with_rows=True), X) == 1
    assert rebuilt(to_bytes(model), X) == 0
    points = model.predictor_.domain.points
    assert cdist(X, points, "seuclidean", V=X.var(axis=0)).min() > 0.1
    assert values_shown(to_bytes(model).decode(), X) <= (n_rows == 12)  # the ranges' ends are real
    assert values_shown(evonet.export(model, "python"), X) == 0


@pytest.mark.parametrize("rare", [1.0, 7.5], ids=["a level", "an amount"])
def test_a_row_that_alone_has_some_value_cannot_be_solved_for(rare):
    """Its other values are the mean, plus their covariances with that column over its variance."""
    X, y = table(20, 5)
    X = np.column_stack([X, rare * (np.arange(20) == 3)])
    saved = json.loads(to_bytes(EvoMLPRegressor(**QUICK).fit(X, y)))
    (cluster,) = saved["domain"]["summary"]["mixture"]["clusters"]

    def solved(mean, covariance):
        return (mean + covariance[-1] / (covariance[-1, -1] + 1e-12) * (rare - mean[-1]))[:5]

    np.testing.assert_allclose(solved(X.mean(axis=0), np.cov(X.T)), X[3, :5])
    axes = np.array(cluster["axes"])
    assert np.abs(solved(np.array(cluster["mean"]), axes.T @ axes) - X[3, :5]).max() > 10


@pytest.mark.parametrize("to", ["python", "c", "matlab", "latex", "excel", "onnx", None])
def test_a_radial_layer_is_handed_on_only_with_leave(to, tmp_path):
    model, path = fitted("radial")[0], tmp_path / "file"
    with pytest.raises(ValueError, match="300 training rows.*with_rows"):
        evonet.export(model, to, path) if to else evonet.save(model, path)
    assert not path.exists()


def test_the_command_says_first_what_an_ensemble_needs(tmp_path):
    _, X, y = fitted("radial")
    X.assign(y=y[:, 0]).to_csv(tmp_path / "table.csv", index=False)
    command = f"fit {tmp_path}/table.csv --ensemble 2 --generations 3 --out {tmp_path}"
    notes = run(command).stderr
    assert notes.index("--with-rows") < notes.index("Scoring")
    assert evonet.load(tmp_path / "model.json")[-1].predictor_.radial is None
    run(f"{command} --with-rows")
    assert "--with-rows" in run(f"export {tmp_path}/model.json --to c", 2).stderr
    assert "evonet_predict" in run(f"export {tmp_path}/model.json --to c --with-rows").stdout


def test_saving_an_old_file_again_takes_its_rows_out(tmp_path):
    old, rows = evonet.load(VERSION_2), [[0.5, "a"], [3000, "b"]]
    evonet.save(old, tmp_path / "new.json")
    new = evonet.load(tmp_path / "new.json")
    assert new[-1].predictor_.domain.rows is None and len(old[-1].predictor_.domain.rows.inputs)
    assert np.array_equal(new.predict(rows), old.predict(rows))
    evonet.save(old, tmp_path / "new.json", with_rows=True)
    assert np.array_equal(
        evonet.load(tmp_path / "new.json").predict_interval(rows), old.predict_interval(rows)
    )
    with pytest.raises(ValueError, match="with_rows"):
        evonet.save(evonet.load(BLEND), tmp_path / "new.json")


def test_a_report_names_no_row_by_a_column_that_was_left_out(tmp_path):
    X, y = table(60, 2)
    y[7] += 1e5
    frame = pd.DataFrame(X, columns=["dose", "age"]).assign(y=y)
    frame.index = pd.Index([f"Person{k}" for k in range(60)], name="patient")
    frame.to_csv(tmp_path / "table.csv")
    assert "Person7" in run(f"fit {tmp_path}/table.csv --generations 3 --out {tmp_path}").stdout
    model = EvoMLPRegressor(**QUICK | {"random_state": 2**40}).fit(frame[["dose", "age"]], y)
    evonet.report(model, frame[["dose", "age"]], y, tmp_path / "own.html")
    for page, row in ("report.html", "row 9"), ("own.html", "row 7"):
        text = re.sub(r"base64,[^\"]*", "", (tmp_path / page).read_text("utf-8"))
        assert row in text and "Person" not in text
