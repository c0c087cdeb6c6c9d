"""Each export is run on raw inputs, and compared with the model's own prediction."""

import io
import json
import math
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import evonet
from evonet.latex import escaped
from evonet.model import Model
from tests.samples import AWKWARD, MODELS, fitted, outputs, with_random_graph


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def run(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


RANDOM = [(seed, n_classes) for seed, n_classes in enumerate([0, 0, 0, 0, 0, 2, 3])]


class Case:
    """Some raw rows, with gaps, an unseen category and an extrapolation where they apply."""

    def __init__(self, name):
        self.random = name in RANDOM
        self.model, X, _ = with_random_graph(*name) if self.random else fitted(name)
        if isinstance(X, pd.DataFrame):
            X = X[:8].copy()
            X.loc[0, "alloy"], X.loc[1, "heat"] = "unseen", 1e4
        else:
            X = X[:8] * np.array([1] * 7 + [300])[:, None]
        self.expected, self.labels = outputs(self.model, X), self.model.predict(X)
        self.rows = [
            [None if pd.isna(cell) else cell for cell in row]
            for row in np.array(X, object).tolist()
        ]
        self.view = Model.of(self.model)

    def export(self, to, path=None):
        return evonet.export(self.model, to, path, with_rows=True)

    def check(self, results, tolerance=1e-9):
        results = np.array(results, dtype=float).reshape(self.expected.shape)
        np.testing.assert_allclose(results, self.expected, rtol=tolerance, atol=tolerance)


@pytest.fixture(params=[*MODELS, *RANDOM], ids=str)
def case(request):
    return Case(request.param)


def test_python(case):
    source, module = case.export("python"), {}
    exec(source, module)
    assert re.findall(r"^(?:from|import) (\w+)", source, re.M) == ["math"]
    case.check([module.get("predict_proba", module["predict"])(row) for row in case.rows])
    if case.view.classes:
        assert [module["predict"](row) for row in case.rows] == case.labels.tolist()


@needs("gcc")
def test_c(case, tmp_path):
    def literal(index, cell):
        if isinstance(cell, str):
            return 'evonet_category({}, "{}")'.format(
                index, "".join(f"\\{byte:o}" for byte in cell.encode())
            )
        return "NAN" if cell is None else repr(cell)

    width = case.expected.shape[1]
    calls = "".join(
        f"evonet_predict((double[]){{{', '.join(literal(*cell) for cell in enumerate(row))}}}, y);"
        f'for (int k = 0; k < {width}; k++) printf("%.17g ", y[k]);'
        for row in case.rows
    )
    case.export("c", tmp_path / "model.c")
    main = (
        f'#include <stdio.h>\n#include "model.c"\nint main(void) {{ double y[{width}]; {calls} }}\n'
    )
    (tmp_path / "main.c").write_text(main)
    run(
        "gcc",
        "-std=c99",
        "-Wall",
        "-Wno-misleading-indentation",
        "-Werror",
        *["-Wno-unused-variable"] * case.random,  # a random graph has units that feed nothing
        "main.c",
        "-lm",
        cwd=tmp_path,
    )
    case.check(run("./a.out", cwd=tmp_path).split())


@needs("octave-cli")
def test_matlab(case, tmp_path):
    def literal(cell):
        return (
            f"char({list(cell.encode())})"
            if isinstance(cell, str)
            else "[]"
            if cell is None
            else repr(cell)
        )

    cells = "; ".join(", ".join(map(literal, row)) for row in case.rows)
    table = f"{{{cells}}}" if case.view.encoder else f"[{cells}]"
    case.export("matlab", tmp_path / "evonet_predict.m")
    call = (
        f"{'[y, p]' if case.view.classes else 'p'} = evonet_predict({table}); printf('%.17g ', p');"
    )
    if case.view.classes:
        call += "printf('\\n%s', jsonencode(y));"
    (tmp_path / "main.m").write_text(call)
    numbers, *labels = run("octave-cli", "--norc", "main.m", cwd=tmp_path).splitlines()
    case.check(numbers.split())
    if labels:
        assert json.loads(labels[0]) == case.labels.tolist()


def test_onnx(case):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    content = case.export("onnx")
    onnx.checker.check_model(content, full_check=True)
    table, texts = (
        np.array(case.rows, object),
        np.array([bool(item.levels) for item in case.view.inputs]),
    )
    feed = {"inputs": table[:, ~texts].astype(float)}
    if texts.any():
        feed["categories"] = np.where(pd.isna(table), "", table)[:, texts]
    results = runtime.InferenceSession(content).run(None, feed)
    case.check(results[-1])
    if case.view.classes:
        assert results[0].tolist() == case.labels.tolist()


@needs("soffice")
def test_excel(tmp_path):
    cases = [Case(name) for name in [*MODELS, *RANDOM]]
    for number, case in enumerate(cases):
        book = openpyxl.load_workbook(io.BytesIO(case.export("excel")))
        assert {cell.data_type for cell in book["Predict"][1]} == {"s"}
        for r, row in enumerate(case.rows):
            for c, value in enumerate(row):
                cell = book["Predict"].cell(r + 2, c + 1)
                cell.value = value
                cell.data_type = "s" if isinstance(value, str) else "n"
        book.save(tmp_path / f"{number}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    books = [path.name for path in tmp_path.iterdir()]
    run(
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "done",
        *books,
        cwd=tmp_path,
    )
    for number, case in enumerate(cases):
        sheet = openpyxl.load_workbook(tmp_path / "done" / f"{number}.xlsx", data_only=True)[
            "Predict"
        ]
        results = np.array([row[len(case.rows[0]) :] for row in list(sheet.values)[1:10]], object)
        assert not any(results[8])
        case.check(results[:8, -case.expected.shape[1] :])
        if case.view.classes:
            assert results[:8, 0].tolist() == case.labels.tolist()


@pytest.mark.parametrize(
    "name", ["regressor", "two targets", "logistic", "binary", "ensemble", *RANDOM]
)
def test_latex_worked_by_hand(name):
    case = Case(name)
    text = case.export("latex").replace("\\\\\n&\\qquad", "").replace("\\cdot", "*")
    text = re.sub(r"_\{([\d,]+)\}", lambda match: match[1].replace(",", "_"), text)
    text = re.sub(r"\^\{(.*?)\}", r"**\1", text).replace("\\", "")
    text = re.sub(r"\|(\w+)\|", r"abs(\1)", text.replace("operatorname{asinh}", "asinh"))
    text = text.replace("[", "(").replace("]", ")")
    steps = "\n".join(line.replace("&=", "=") for line in text.splitlines() if "&=" in line)
    results = []
    for row in case.rows:
        names = vars(math) | {f"x{i + 1}": x for i, x in enumerate(row)}
        exec(steps, names)
        results.append([names[f"y{k + 1}"] for k in range(case.expected.shape[1])])
    case.check(results, tolerance=1e-4)


@needs("pdflatex")
@pytest.mark.parametrize("name", ["power law", "awkward classes", RANDOM[0]])
def test_latex_compiles(name, tmp_path):
    formula = evonet.export(Case(name).model, "latex", with_rows=True)
    preamble = "\\documentclass{article}\\usepackage{amsmath}"
    formula += escaped("σ (MPa) ΔT ≤ 5 µm² CO₂ ℃ Größe ą«» Ж ½ 🙂")
    (tmp_path / "model.tex").write_text(
        f"{preamble}\\begin{{document}}\n{formula}\\end{{document}}", "utf-8"
    )
    assert "Output written" in run("pdflatex", "-halt-on-error", "model.tex", cwd=tmp_path)


def test_names_come_through_python_unchanged():
    module = {}
    exec(evonet.export(fitted("awkward classes")[0], "python", with_rows=True), module)
    assert module["INPUTS"][3:] == AWKWARD


def test_greek_letters_and_raised_digits_keep_their_meaning_in_latex():
    assert escaped("σ m²") == r"\ensuremath{\sigma} m\textsuperscript{2}"


@needs("octave-cli")
def test_matlab_takes_a_category_as_a_number_or_a_logical(tmp_path):
    X = pd.DataFrame({"size": ["0.123456", "0.123457"] * 20, "on": ["true"] * 20 + ["false"] * 20})
    y = 5.0 * (X["size"] == "0.123456") + (X.on == "true")
    model = make_pipeline(evonet.TableEncoder(), evonet.EvoMLPRegressor(random_state=0)).fit(X, y)
    evonet.export(model, "matlab", tmp_path / "evonet_predict.m")
    call = "printf('%g ', evonet_predict({0.123456, true; 0.123457, false; '0.123456', 'false'}))"
    results = run("octave-cli", "--norc", "--eval", call, cwd=tmp_path).split()
    assert [*map(float, results)] == pytest.approx([6, 0, 5], abs=0.01)


def test_excels_formulas_stay_within_its_limit_for_long_names_and_large_ensembles():
    X, quick = np.arange(400.0)[:, None], {"hidden_size": 1, "refiner": None, "n_generations": 1}
    classes = [f"class {k % 200} " + "of a long name " * 20 for k in range(400)]
    for model in (
        evonet.EvoMLPClassifier(**quick).fit(X, classes),
        evonet.EvoMLPRegressor(n_ensemble=300, population_size=2, **quick).fit(X, X[:, 0]),
    ):
        book = openpyxl.load_workbook(io.BytesIO(evonet.export(model, "excel")))
        assert max(len(str(cell)) for sheet in book for row in sheet.values for cell in row) < 8192
