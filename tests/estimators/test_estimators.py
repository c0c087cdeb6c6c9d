import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from deap import base, creator
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from evonet import ACO, ES, GA, LM, Backprop, EvoMLPClassifier, EvoMLPRegressor
from evonet.classic import ALGORITHMS, HYBRIDS
from evonet.core.refiners import REFINERS
from tests.samples import QUICK, classes, fitted, rmse, run_python, smooth

both = pytest.mark.parametrize("kind", [EvoMLPRegressor, EvoMLPClassifier])
X, y = smooth()


@both
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "parameters",
    [{}]
    + [
        pytest.param(parameters, marks=pytest.mark.slow)
        for parameters in (
            {"algorithm": "es"},
            {"topology": "layers"},
            {"n_layers": 2},
            {"algorithm": "aco"},
            {"algorithm": GA(encoding="binary")},
            {"n_ensemble": 2},
        )
    ],
    ids=str,
)
def test_scikit_learns_checks_pass(kind, parameters):
    check_estimator(kind(**parameters))
    check_dataframe_column_names_consistency(kind.__name__, kind(**parameters))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "method", [{"topology": "layers"}, {"refiner": "lbfgs"}, {"alpha": 0.01}], ids=str
)
def test_a_line_gets_one_or_two_units_and_friedmans_function_several(method, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, (300, 1))
    model = EvoMLPRegressor(**method, random_state=seed)
    assert model.fit(x, 2 * x[:, 0] + rng.normal(size=300)).hidden_size_ <= 2
    assert model.fit(*make_friedman1(400, noise=0.5, random_state=seed)).hidden_size_ >= 4


@pytest.mark.parametrize("activation", ["auto", "logistic", "relu"])
def test_an_exact_line_is_fitted_as_one(activation):
    slopes, far = np.array([[2.0, 0.5], [-3, 100]]), np.array([[10.0, -10]])
    model = EvoMLPRegressor(activation=activation, random_state=0).fit(X, X @ slopes + 7)
    assert (model.hidden_size_, model.n_weights_) == (0, 6)
    np.testing.assert_allclose(model.predict(far), far @ slopes + 7, rtol=1e-3)


@pytest.mark.parametrize("n_layers", [1, 3])
def test_coefs_and_intercepts_alone_reproduce_the_prediction(n_layers):
    raw = X * [1e3, 1e-3] + 50
    regressor = EvoMLPRegressor(topology="layers", n_layers=n_layers, **QUICK).fit(raw, 7 * y + 100)
    classifier = EvoMLPClassifier(topology="layers", n_layers=n_layers, **QUICK).fit(
        raw, np.digitize(y, [0, 1])
    )

    def scores(model):
        assert model.hidden_size_ == n_layers * len(model.intercepts_[0])
        assert model.n_weights_ == sum(part.size for part in model.coefs_ + model.intercepts_)
        values = raw
        for weights, biases in zip(model.coefs_, model.intercepts_, strict=True):
            values = np.tanh(sums := values @ weights + biases)
        return sums

    np.testing.assert_allclose(scores(regressor)[:, 0], regressor.predict(raw))
    np.testing.assert_allclose(
        softmax(scores(classifier), axis=1), classifier.predict_proba(raw), atol=1 / len(raw)
    )


@pytest.mark.parametrize(
    ("parameters", "topology"),
    [
        *(({name: value}, "graph") for name, value in [
            ("algorithm", "es"), ("algorithm", GA(crossover_prob=0.5)),
            ("algorithm", GA(mutation_prob=0.3)), ("algorithm", ES(topology_prob=0.5)),
            ("refiner", LM(max_iter=9)),
            ("hidden_size", (2, 5)), ("activation", "relu"), ("max_weights", 9), ("warp", None),
        ]),
        *(({name: value}, "layers") for name, value in [
            ("algorithm", "aco"), ("algorithm", None), ("algorithm", GA(crossover="two_point")),
            ("algorithm", ES(step_size=0.1)), ("algorithm", type("Own", (GA,), {})()),
            ("refiner", "lbfgs"), ("refiner", None), ("hybrid", "split"), ("alpha", 0.1),
            ("hidden_size", 3), ("n_layers", 2), ("topology", "layers"),
        ]),
    ],
    ids=str,
)  # fmt: skip
def test_only_the_default_method_gets_a_graph(parameters, topology):
    model = EvoMLPRegressor(**parameters, **QUICK).fit(X, y)
    assert model.topology_ == topology and hasattr(model, "coefs_") == (topology == "layers")


def test_a_graph_says_how_to_get_coefs():
    with pytest.raises(AttributeError, match='intercepts_. Pass topology="layers"'):
        _ = fitted("regressor")[0].intercepts_


@both
@pytest.mark.parametrize("parameters", [{}, {"topology": "layers"}, {"n_ensemble": 2}], ids=str)
def test_max_weights_is_kept(kind, parameters):
    table = classes() if kind is EvoMLPClassifier else (X, np.column_stack([y, y**2, X[:, 0]]))
    model = kind(max_weights=20, **parameters, random_state=0).fit(*table)
    assert model.n_weights_ <= 20 and model.score(*table) > 0.5


@pytest.mark.parametrize("kind", ["sin", "relu"])
def test_a_named_activation_is_the_only_kind_in_a_graph(kind):
    model = EvoMLPRegressor(activation=kind, random_state=0).fit(X, y + X[:, 0] * X[:, 1])
    assert {unit.kind for unit in model.network_.structure.hidden} == {kind}


def test_the_pareto_front_falls_as_it_grows():
    sizes, losses = zip(*fitted("regressor")[0].pareto_front_, strict=True)
    assert len(sizes) > 1 and np.all(np.diff(sizes) > 0) and np.all(np.diff(losses) < 0)


def test_a_grid_search_reaches_nested_parameters_through_a_pipeline():
    grid = {
        "evomlpregressor__algorithm__mutation_prob": [0.0, 0.2],
        "evomlpregressor__refiner__max_iter": [1],
    }
    pipeline = make_pipeline(StandardScaler(), EvoMLPRegressor(**QUICK))
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.best_estimator_[-1].refiner.max_iter == 1


def test_a_registered_evaluate_ranks_the_graphs():
    class Shortest(GA):
        def equip(self, toolbox):
            super().equip(toolbox)
            toolbox.register("evaluate", lambda individual: (len(individual),))

    assert EvoMLPRegressor(Shortest(), topology="graph", **QUICK).fit(X, y).n_weights_ == 1


def test_a_registered_operator_changes_what_the_estimator_does():
    class Frozen(GA):
        def toolbox(self, *arguments, **options):
            toolbox = super().toolbox(*arguments, **options)
            toolbox.register("mutate", lambda one: (toolbox.encode(np.zeros(len(one))),))
            return toolbox

    model = EvoMLPRegressor(Frozen(n_elites=0), 3, refiner=None, **QUICK).fit(X, y)
    assert model.history_[-1]["mean"] == pytest.approx(1)


def test_a_logistic_output_reports_the_squared_error_percentage():
    X, y = classes()
    model = EvoMLPClassifier(loss="squared_error", activation="logistic", **QUICK).fit(X, y)
    assert model.loss_ == pytest.approx(np.mean((model.network_.predict(X) - np.eye(3)[y]) ** 2))
    target = np.linspace(0.2, 0.6, len(X))
    scaling = EvoMLPRegressor(output_activation="logistic", **QUICK).fit(X, target).network_.targets
    assert (scaling.centre, scaling.scale) == (0, 1)


def test_weights_decide_between_conflicting_rows():
    twice, ones = np.vstack([X, X]), np.ones(len(X))
    weights = np.concatenate([3 * ones, ones])
    regressor = EvoMLPRegressor(**QUICK).fit(twice, np.concatenate([y, y + 1]), weights)
    assert np.mean(regressor.predict(X) - y) == pytest.approx(0.25, abs=0.01)
    labels = np.repeat(["a", "b"], len(X))
    for class_weight, share in (None, 0.75), ("balanced", 0.5), ({"b": 9}, 0.25):
        classifier = EvoMLPClassifier(class_weight=class_weight, **QUICK).fit(
            twice, labels, weights
        )
        assert classifier.predict_proba(X)[:, 0].mean() == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("factor", [1e-6, 1000])
def test_a_factor_common_to_all_weights_does_not_change_a_regression(factor):
    X, y = smooth(noise=0.3)
    plain = EvoMLPRegressor(**QUICK).fit(X, y).predict(X)
    weighted = EvoMLPRegressor(**QUICK).fit(X, y, np.full(len(y), factor)).predict(X)
    np.testing.assert_allclose(weighted, plain, atol=1e-3)


def test_a_model_unpickles_in_another_process(tmp_path):
    model = fitted("logistic")[0]
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    script = "import pickle; print(pickle.load(open('model', 'rb')).predict([[1, 1]])[0])"
    assert float(run_python("-c", script, cwd=tmp_path)) == model.predict([[1, 1]])[0]


@pytest.mark.parametrize("random_state", [None, 0])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_global_random_state_is_read_or_changed(algorithm, random_state):
    legacy, results = np.random.mtrand._rand, []
    for seed in 1, 1, 2:
        random.seed(seed)
        legacy.seed(seed)
        before = pickle.dumps((random.getstate(), legacy.get_state()))
        model = EvoMLPRegressor(algorithm, **QUICK | {"random_state": random_state}).fit(X, y)
        assert pickle.dumps((random.getstate(), legacy.get_state())) == before
        results.append(tuple(model.predict(X)))
    assert len(set(results)) == (3 if random_state is None else 1)


def test_a_users_own_creator_classes_and_other_fits_are_undisturbed():
    expected = EvoMLPRegressor(**QUICK).fit(X, y).predict(X)
    creator.create("Fitness", base.Fitness, weights=(1.0,))
    creator.create("Individual", list, fitness=creator.Fitness)
    model = EvoMLPRegressor(**QUICK).fit(X, y)
    EvoMLPClassifier(**QUICK).fit(*classes())
    assert np.array_equal(model.predict(X), expected)
    assert creator.Individual().fitness.weights == (1.0,)


def test_a_refit_follows_the_new_classes_and_forgets_the_old_fit():
    model = EvoMLPClassifier(n_ensemble=2, **QUICK).fit(*classes())
    model.set_params(n_ensemble=1).fit(X, np.where(y > 0, "up", "down"))
    assert model.classes_.tolist() == ["down", "up"] and not hasattr(model, "estimators_")
    assert model.predict_proba(X).shape == (len(X), 2)


def test_a_dataframe_raises_no_warning():
    table = pd.DataFrame(X, columns=["a", "b"])
    with warnings.catch_warnings(action="error"):
        model = EvoMLPRegressor(n_ensemble=2, **QUICK).fit(table, pd.Series(y, name="c"))
        assert model.predict(table, return_std=True)[1].shape == (len(X),)


def test_a_prediction_is_not_capped_at_the_training_maximum():
    x = np.linspace(0, 10, 100)[:, None]
    model = EvoMLPRegressor(random_state=0).fit(
        x, 3 * x[:, 0] + np.random.default_rng(0).normal(0, 0.1, 100)
    )
    assert model.predict([[12]])[0] == pytest.approx(36, abs=0.2)


@pytest.mark.parametrize("alpha", ["auto", 0.0])
def test_duplicated_and_constant_columns_and_more_weights_than_rows_fit(alpha):
    table = np.column_stack([X, X, np.full(len(X), 0.1)])[:25]
    model = EvoMLPRegressor(hidden_size=10, alpha=alpha, **QUICK).fit(table, y[:25])
    assert model.score(table, y[:25]) > 0.95
    assert np.array_equal(model.predict(table), model.predict(table + [0, 0, 0, 0, 50]))


def test_four_rows_a_lone_class_and_a_constant_target_fit():
    assert (
        EvoMLPRegressor(random_state=0)
        .fit([[0], [1], [2], [3]], [0, 1, 2, 3])
        .score([[0], [3]], [0, 3])
        > 0.9
    )
    assert EvoMLPClassifier(**QUICK).fit(X[:4], list("aabc")).predict_proba(X).shape == (len(X), 3)
    np.testing.assert_allclose(
        EvoMLPRegressor(**QUICK).fit(X, np.full(len(X), 4.2)).predict(X), 4.2
    )


@given(
    st.sampled_from([EvoMLPRegressor, EvoMLPClassifier]),
    st.sampled_from([*ALGORITHMS, None]),
    st.sampled_from([*REFINERS, None]),
    st.sampled_from(list(HYBRIDS)),
    st.sampled_from(["tanh", "logistic", "relu"]),
    st.sampled_from([2, 3, 10, 70]),
    st.sampled_from([1, 3, 40]),
    st.sampled_from([1, (1, 3), (4, 20)]),
    st.integers(1, 4),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_predictions_are_finite(
    kind, algorithm, refiner, hybrid, activation, n_rows, n_inputs, size, population
):
    table = np.random.default_rng(n_rows).standard_t(2, (n_rows, n_inputs))
    model = kind(algorithm, size, refiner=refiner, hybrid=hybrid, activation=activation, **QUICK)
    model.set_params(population_size=population).fit(table, np.arange(n_rows) % 3)
    assert np.min(size) <= model.hidden_size_ <= np.max(size)
    result = (
        model.predict_proba(100 * table)
        if kind is EvoMLPClassifier
        else model.predict(100 * table, True)
    )
    assert np.isfinite(result).all()


@given(st.integers(-100, 100), st.integers(0, 9), st.integers(-100, 100), st.integers(0, 9))
def test_units_and_offsets_do_not_change_the_quality(x_power, x_offset, y_power, y_offset):
    def convert(X, y):
        return (X + [10.0**x_offset, 0]) * [10.0**x_power, 1], (y + 10.0**y_offset) * 10.0**y_power

    model = EvoMLPRegressor(random_state=0).fit(*convert(*smooth(noise=0.05)))
    assert rmse(model, *convert(*smooth(seed=1))) < 0.035 * 10.0**y_power


def test_values_too_large_to_subtract_are_refused():
    with pytest.raises(ValueError, match=r"within ±1e\+300; got one of size 1.5e\+308"):
        EvoMLPRegressor().fit([[-1.5e308], [1.5e308]], [0, 1])


def read_only(table):
    table = table.copy()
    table.flags.writeable = False
    return table


@pytest.mark.parametrize(
    "convert",
    [
        np.float32,
        np.int16,
        read_only,
        np.asfortranarray,
        lambda table: np.repeat(table, 2, axis=-1)[..., ::2],
        lambda table: pd.DataFrame(table).astype("Int64").squeeze(),
        lambda table: pd.DataFrame(table).astype("Float32").squeeze(),
    ],
)
def test_the_kind_of_array_does_not_change_the_result(convert):
    table, target = np.rint(100 * X), np.rint(100 * y) + 0.0
    expected = EvoMLPRegressor(**QUICK).fit(table, target).predict(table)
    model = EvoMLPRegressor(**QUICK).fit(convert(table), convert(target))
    np.testing.assert_allclose(model.predict(convert(table)), expected, rtol=1e-9)


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_labels_may_be_any_of_pandas_text_types(dtype):
    labels = pd.Series(np.where(y > 0.3, "up", "down"), dtype=dtype)
    assert np.mean(EvoMLPClassifier(**QUICK).fit(X, labels).predict(X) == labels) > 0.95


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"algorithm": "anneal"}, "algorithm must be 'ga', 'es', 'aco', .*; got 'anneal'"),
        ({"algorithm": GA}, "an instance of Algorithm"),
        (
            {"algorithm": GA(mutation_prob=2)},
            "mutation_prob must be .* at most 1, or 'auto'; got 2",
        ),
        ({"algorithm": GA(encoding="binary", mutation="gaussian")}, "mutation must be 'bit_flip'"),
        ({"algorithm": ACO(n_bits=1.5)}, "n_bits must be an integer"),
        ({"refiner": Backprop(learning_rate=0)}, "learning_rate must be a number above 0"),
        ({"refiner": LM(max_iter=0)}, "max_iter must be an integer of at least 1; got 0"),
        ({"hybrid": "both"}, "hybrid must be one of 'memetic', .*; got 'both'"),
        ({"hidden_size": (5, 2)}, r"hidden_size must be .*; got \(5, 2\)"),
        ({"hidden_size": 10**6}, "1,000,000 hidden units is past the limit of 1,000"),
        (
            {"hidden_size": 1000, "population_size": 10**5},
            "genes in a population is past the limit",
        ),
        ({"activation": "sine"}, "activation must be one of"),
        ({"output_activation": "softmax", "loss": "squared_error"}, "output_activation must be"),
        ({"topology": "graph", "algorithm": "aco"}, "With ACO, topology must be one of 'layers'"),
        ({"topology": "graph", "refiner": None}, "topology='graph' needs .*refiner='lm'"),
        ({"topology": "graph", "algorithm": GA(n_elites=1)}, "n_elites must be left at its"),
        ({"topology": "graph", "n_layers": 2}, "n_layers must be 1 with topology='graph'"),
        ({"hidden_size": 5, "max_weights": 9}, r"max_weights must be at least \d+ .*; got 9"),
        ({"alpha": float("nan")}, "alpha must be a number of at least 0, or 'auto'; got nan"),
        ({"n_jobs": 0}, "n_jobs must be a non-zero integer"),
        ({"random_state": -1}, "random_state must be a non-negative integer"),
    ],
)
@both
def test_a_bad_parameter_is_named_with_its_value_and_what_is_allowed(kind, parameters, message):
    model = kind(**parameters)
    with pytest.raises(ValueError, match=message):
        model.fit(*classes())
