"""The formula for people is read as they would read it, and compared with the prediction."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import evonet
from evonet.model import Model
from evonet.tables.encoder import as_table
from tests.samples import AWKWARD, fitted, outputs, smooth, with_random_graph

FUNCTIONS = {
    "tanh": np.tanh, "logistic": expit, "softplus": lambda z: np.logaddexp(z, 0), "exp": np.exp,
    "max": np.maximum, "sin": np.sin, "log": np.log, "asinh": np.arcsinh,
}  # fmt: skip


def worked_out(model, X):
    """The value of each line that is not a hidden unit, one column each."""
    table = as_table(X).set_axis(Model.of(model).input_names, axis=1)
    text = evonet.export(model, "text").replace("\n    ", " ").replace("^", "**")
    text = re.sub(r"\[(\w+) = (\w+)\]", r"((\1 == '\2') * 1.0)", text)
    text = re.sub(r"\[(.*?)\]", r"((\1) * 1.0)", text)
    names, results = FUNCTIONS | {name: table[name].to_numpy() for name in table}, []
    for line in re.findall("^[^#].*", text, re.M):
        name, expression = line.split(" = ", 1)
        names[name] = eval(expression, names) + np.zeros(len(table))
        results += [] if re.fullmatch(r"h\d+", name) else [names[name]]
    return np.column_stack(results)


@pytest.mark.parametrize(
    "name", ["regressor", "layers", "deep", "power law", "two targets", "logistic", "table"]
)
def test_rounding_is_lost_in_the_noise(name):
    model, X, y = fitted(name)
    complete = as_table(X).notna().all(axis=1).to_numpy()
    X, y = X[complete], np.reshape(y, (len(X), -1))[complete]
    predicted = outputs(model, X)
    allowed = 0.3 * np.std(predicted - y, axis=0) + 1e-5 * y.std(axis=0)
    assert np.all(np.sqrt(np.mean((worked_out(model, X) - predicted) ** 2, axis=0)) < allowed)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_graph_reads_as_it_predicts(seed):
    model, X, y = with_random_graph(seed)
    np.testing.assert_allclose(
        worked_out(model, X[20:])[:, 0], model.predict(X[20:]), rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_give_the_probabilities(n_classes):
    model, X, _ = with_random_graph(0, n_classes)
    scores = worked_out(model, X[20:])
    scores = np.column_stack([0 * scores, scores]) if n_classes == 2 else scores
    np.testing.assert_allclose(softmax(scores, axis=1), model.predict_proba(X[20:]), atol=0.03)


def test_exact_laws_come_out_as_they_were_written():
    X = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 9, (80, 3)), columns=["span", "load", "age"]
    )

    def formula(y):
        model = evonet.EvoMLPRegressor(random_state=0).fit(X, y.rename("sag"))
        return evonet.export(model, "text").splitlines()[0]

    assert formula(3 + 2 * X.span - 0.5 * X.load) == "sag = 3 + 2 * span - 0.5 * load"
    assert formula(0.25 * X.span**3 * X.load**0.5) == "sag = 0.25 * span^3 * load^0.5"


def test_more_noise_leaves_fewer_digits():
    def digits(noise):
        X, y = smooth(noise=noise)
        model = evonet.EvoMLPRegressor(hidden_size=4, random_state=0).fit(X, y)
        return sum(map(str.isdigit, evonet.export(model, "text")))

    assert digits(0.3) < 0.75 * digits(0.001)


def test_names_are_kept_apart_from_the_formula():
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(99, 10)), columns=[*AWKWARD, "h1", "a\nb"]
    )
    model = evonet.EvoMLPRegressor(hidden_size=2, random_state=0).fit(X, np.tanh(X).sum(axis=1))
    text = evonet.export(model, "text")
    assert "`温度 (°C)`" in text and "`*/`" in text and "`a?b`" in text
    assert text.startswith("hh1 = ")
