import errno
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evonet
from evonet import GA, EvoMLPClassifier, EvoMLPRegressor
from evonet.io.storage import to_bytes
from evonet.model import Model
from tests.samples import MODELS, QUICK, classes, fitted, outputs, smooth

HERE = Path(__file__).parent
VERSION_1, VERSION_2, VERSION_3 = (HERE / f"version-{n}.json" for n in (1, 2, 3))
BLEND, CLASSIFIER = HERE / "version-2-blend.json", HERE / "version-3-classifier.json"
FORECASTERS = {n: HERE / f"version-{n}-forecaster.json" for n in (2, 3)}


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_is_whole(name, tmp_path):
    model, X, _ = fitted(name)
    rows = {"with_rows": "radial" in name or name == "awkward classes"}
    evonet.save(model, tmp_path / "model.json", **rows)
    loaded = evonet.load(tmp_path / "model.json")
    assert repr(loaded) == repr(model)
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(outputs(loaded, X), outputs(model, X))
    if not hasattr(model, "classes_"):
        assert np.array_equal(loaded.predict(X, return_std=True), model.predict(X, return_std=True))
    assert evonet.export(loaded, **rows) == evonet.export(model, **rows)
    for ours, theirs in zip(*(Model.of(m).estimator.members for m in (loaded, model)), strict=True):
        assert vars(ours).keys() == vars(theirs).keys()
        assert (ours.history_, ours.pareto_front_) == (theirs.history_, theirs.pareto_front_)
        assert ours.formulas_.equals(theirs.formulas_)
    assert to_bytes(loaded, **rows) == to_bytes(model, **rows)


def test_a_version_1_file_still_predicts_what_it_did():
    """A pipeline with a warped input and target, a category and two members; generated data."""
    table = pd.DataFrame({"dose": [0.5, 30, None], "kind": ["a", "b", "c"]})
    mean, std = evonet.load(VERSION_1).predict(table, return_std=True)
    assert mean == pytest.approx([0.609492924136, 32.8515555676, 0.453304843417], rel=1e-9)
    assert std == pytest.approx([0.148582056619, 1.23806079283, 0.130119088944], rel=1e-9)


def test_a_version_1_file_is_whole_and_survives_being_saved_again(tmp_path):
    saved, model = json.loads(VERSION_1.read_text()), evonet.load(VERSION_1)
    for member, record in zip(model[-1].estimators_, saved["members"], strict=True):
        assert member.topology == member.topology_ == "layers"
        assert member.hidden_size_ == len(record["hidden_biases"]) == member.coefs_[0].shape[1]
        assert member.history_.select("best") == [entry["best"] for entry in record["history"]]
        assert member.history_[-1]["n_weights"] == 1 + 5 * record["history"][-1]["hidden_size"]
        assert (list(member.input_warps_), list(member.target_warps_)) == ([0], [0])
    evonet.save(model, tmp_path / "again.json")
    rows, module = [[0.5, "a"], [3000, "b"]], {}
    again = evonet.load(tmp_path / "again.json").predict(rows, return_std=True)
    assert np.array_equal(again, model.predict(rows, return_std=True))
    exec(evonet.export(model, "python"), module)
    assert [module["predict"](row) for row in rows] == pytest.approx(again[0])


def test_a_version_2_blend_still_predicts_what_it_did():
    """A pipeline with two graphs and a radial layer, for two targets; generated data."""
    mean, std = evonet.load(BLEND).predict([[1.0, "a"], [2.0, "b"]], return_std=True)
    assert mean.ravel() == pytest.approx([1.703351808, 0.743382904, 0.1872677, -0.110099779])
    assert std.ravel() == pytest.approx([0.891351467, 0.689551258, 1.083587036, 0.937465887])


def test_a_version_2_file_still_predicts_what_it_did():
    """A pipeline with a graph for two targets, one of them on a log scale; generated data."""
    table = pd.DataFrame({"dose": [0.5, 3000, None], "kind": ["a", "b", "c"]})
    model = evonet.load(VERSION_2)
    mean, std = model.predict(table, return_std=True)
    assert mean.ravel() == pytest.approx(
        [3.10972157034, 0.248988914022, 5.1345020839, 2587.115, 3.79345481172, 8.82790828553]
    )
    assert std.ravel() == pytest.approx(
        [0.395793690384, 0.0457722580611, 3.00415561054, 2408.7103623, 1.01687771469, 66.0418694052]
    )
    assert model.predict_interval(table)[0].ravel() == pytest.approx(
        [2.46019642613, 0.173700249337, 0.95, 0.0405, 2.12097956848, 0.0405]
    )


def test_a_version_3_regressor_still_predicts_what_it_did():
    """A pipeline with a power law, a category and relative noise; generated data."""
    table = pd.DataFrame({"dose": [0.5, 3000, None], "kind": ["a", "b", "c"]})
    model = evonet.load(VERSION_3)
    mean, std = model.predict(table, return_std=True)
    lower, upper = model.predict_interval(table)
    assert mean == pytest.approx([1.87626135, 1697.15607, 3.27442358])
    assert std == pytest.approx([0.218133303, 1703.92093, 4.53327242])
    assert lower == pytest.approx([1.50785607, 0.545, 0.545])
    assert upper == pytest.approx([2.22966662, 4498.95472, 10.7302858])
    assert model.formula_.startswith("effect = 3.07 * dose^0.71 * exp(0.66 * [kind = b])\n")
    assert len(model.formulas_) == 4


def test_a_version_3_classifier_still_predicts_what_it_did():
    """A pipeline with three classes; generated data."""
    table = pd.DataFrame({"dose": [0.5, 3000, None], "kind": ["a", "b", "c"]})
    model = evonet.load(CLASSIFIER)
    assert model.predict(table).tolist() == ["low", "high", "mid"]
    assert model.predict_proba(table)[:, 1] == pytest.approx([0.797128794, 0.003311258, 0.11581868])
    flagged = evonet.predict_table(model, table)
    assert flagged.probability_mid.tolist() == pytest.approx([0.19954841, 0.33333268, 0.3854968])
    assert flagged.flag[0] == "" and "unlike any training row" in flagged.flag[1]


@pytest.mark.parametrize(
    ("version", "path", "lower", "upper"),
    [
        (2, [4.99462904, 6.31175493], [4.47333326, -4.72802955], [5.51592483, 17.35153941]),
        (3, [4.89523069, 6.21624048], [4.37592049, -4.83922832], [5.41454089, 17.27170928]),
    ],
)
def test_a_saved_forecaster_still_forecasts_what_it_did(version, path, lower, upper):
    """Quarters with a season, a gap, a network, and a driver known for one step; generated data."""
    forecaster, X = evonet.load(FORECASTERS[version]), pd.DataFrame({"price": [1.5]})
    assert forecaster.predict(2, X).tolist() == pytest.approx(path)
    np.testing.assert_allclose(forecaster.predict_interval(2, X), [lower, upper], rtol=1e-6)
    assert forecaster.future_times(2).astype(str).tolist() == ["2025-01-01", "2025-04-01"]


@pytest.mark.parametrize("sample", [VERSION_3, CLASSIFIER, FORECASTERS[3]], ids=lambda p: p.stem)
def test_version_3_is_still_what_is_written(sample):
    """If this fails, the format has changed: it needs a new version, and new samples."""
    writer = re.compile(rb'"written_by": "[^"]*"')
    assert writer.sub(b"", to_bytes(evonet.load(sample))) == writer.sub(b"", sample.read_bytes())


def test_code_is_not_saved_and_a_loaded_model_can_train_on(tmp_path):
    class Own(GA):
        pass

    X, y = classes()
    model = EvoMLPClassifier(
        Own(n_elites=1), callback=id, class_weight={0: 2}, warm_start=True, **QUICK
    )
    evonet.save(model.set_params(callback=lambda record: False).fit(X, y), tmp_path / "model.json")
    loaded = evonet.load(tmp_path / "model.json")
    assert (type(loaded.algorithm), loaded.algorithm.n_elites) == (GA, 1)
    assert (loaded.callback, clone(loaded).class_weight) == (None, {0: 2})
    assert loaded.fit(X, y).n_generations_ == 6


def test_what_cannot_be_saved_says_why(tmp_path):
    with pytest.raises(NotFittedError):
        evonet.save(EvoMLPRegressor(), tmp_path / "model.json")
    foreign = make_pipeline(StandardScaler(), EvoMLPRegressor(**QUICK)).fit(*smooth())
    with pytest.raises(ValueError, match="got StandardScaler, EvoMLPRegressor"):
        evonet.save(foreign, tmp_path / "model.json")


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "model.json").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space left on device: .*model.json"):
        evonet.save(fitted("regressor")[0], tmp_path / "model.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: "{}", "is not an evonet model file"),
        (
            lambda text: text.replace('"version": 1', '"version": 4'),
            "has format version 4.*upgrade",
        ),
        (
            lambda text: text.replace('"hidden_biases": [', '"hidden_biases": [1, '),
            "is damaged: 'input_weights'",
        ),
        (
            lambda text: text.replace('"output_biases": [', '"output_biases": [NaN, '),
            "is damaged: 'output_biases'",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(ValueError, match=f"bad.json {message}"):
        evonet.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    "sample", [VERSION_1, VERSION_2, BLEND, VERSION_3, FORECASTERS[3]], ids=lambda p: p.stem
)
@settings(max_examples=400)
@given(st.data(), st.sampled_from([None, -1, 0, 10**400, "x", [], {}, [[1]], True, "delete"]))
def test_any_damage_gives_a_working_model_or_a_message(tmp_path, sample, data, value):
    node = document = json.loads(sample.read_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 5))):
            break
        node = node[key]
    node.pop(key) if value == "delete" else node.__setitem__(key, value)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    try:
        model = evonet.load(tmp_path / "bad.json")
    except ValueError as error:
        assert "bad.json" in str(error)
        return
    if isinstance(model, evonet.Forecaster):
        assert np.isfinite(model.predict_interval(3)).all() and evonet.export(model, "text")
    else:
        assert np.isfinite(model.predict([[1.0, "a"]], return_std=True)).all()
        compile(evonet.export(model, with_rows=True), "model.py", "exec")
