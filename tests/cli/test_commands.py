import errno
import io
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import evonet
from evonet.cli.terminal import CLEAN_UPS, emit
from evonet.cli.workspace import output_folder
from evonet.evolve.stopping import Stopping
from evonet.tables.writing import to_workbook
from tests.samples import AWKWARD, fitted, mixed, run, run_python


def read(result):
    return pd.read_csv(io.StringIO(result.stdout))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def first_fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    mixed().to_csv(folder / "table.csv", index=False)
    return folder, run(f"fit {folder}/table.csv --out {folder}/out --seed 3")


@pytest.fixture(autouse=True)
def here(first_fit, tmp_path, monkeypatch):
    shutil.copytree(first_fit[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_help_names_the_commands_and_imports_nothing_heavy():
    assert all(
        name in run("--help").stdout
        for name in ("fit", "predict", "export", "optimize", "compare", "demo")
    )
    script = (
        "import sys, evonet.cli; print({'numpy', 'sklearn', 'numba', 'pandas'} & set(sys.modules))"
    )
    assert run_python("-c", script) == "set()\n"


def test_the_demo_scores_two_tables_and_saves_their_plots(here):
    assert run("demo --out demo").stdout.count("scikit-learn MLP") == 2
    assert len(list(here.glob("demo/*.png"))) == 2


def test_fit_states_what_it_did_and_writes_its_files(first_fit, here):
    result = first_fit[1]
    assert "Regression of 'strength' (inferred" in result.stderr and "1 in 'heat'" in result.stderr
    assert all(
        word in result.stdout for word in ("RMSE", "MAPE", "linear model", "plain BP", "seed 3")
    )
    assert len(list(here.glob("out/*.png"))) == 8 and (here / "out/report.html").exists()
    assert evonet.load("out/model.json")[-1].random_state == 3


def test_fit_passes_its_options_on_and_never_reuses_a_default_folder(here):
    (here / "evonet-table").mkdir()
    options = "--algorithm es --refiner lbfgs --hybrid split"
    options += " --hidden-size 2:3 --generations 4 --alpha 0.1"
    result = json.loads(run(f"fit table.csv --target 2 --ignore turns {options} --json").stdout)
    model = evonet.load(result["model"])[-1]
    assert (result["task"], result["inputs"]) == ("classification", ["heat", "strength"])
    assert list(result["scores"]["evonet"]) == ["accuracy", "F1", "log-loss"]
    assert (model.algorithm, model.hidden_size, model.alpha, model.n_generations_) == (
        "es",
        (2, 3),
        0.1,
        4,
    )
    assert result["model"].startswith("evonet-table-2")


def test_predict_keeps_the_table_and_notes_what_is_unusual(here):
    (here / "new.csv").write_text(
        "id;Turns;alloy;heat\n007;4;steel;60,5\n008;4;gold;500\n009;;tin;60\n"
    )
    result = run("predict out/model.json new.csv")
    rows = pd.DataFrame(
        {"heat": [60.5, 500, 60], "alloy": ["steel", "gold", "tin"], "turns": [4, 4, None]}
    )
    model = evonet.load("out/model.json")
    assert result.stdout.startswith(
        "id,Turns,alloy,heat,prediction,lower_90,upper_90,flag\n007,4,steel,60.5,"
    )
    assert read(result).prediction.tolist() == pytest.approx(model.predict(rows), rel=1e-14)
    np.testing.assert_allclose(read(result).upper_90, model.predict_interval(rows)[1])
    usual, strange, incomplete = read(result).flag.fillna("")
    assert (usual, incomplete) == ("", "turns is missing")
    assert "heat is outside its training range" in strange and "alloy has an unseen" in strange
    assert "In row 4: turns is missing." in result.stderr
    assert json.loads(run("predict out/model.json new.csv --json").stdout)[0]["id"] == "007"


def test_predict_reads_its_own_output_and_a_table_without_a_header(here):
    run("predict out/model.json table.csv --out once.csv")
    twice = read(run("predict out/model.json once.csv"))
    assert twice.prediction.equals(twice["prediction (2)"].rename("prediction"))
    (here / "bare.csv").write_text(mixed().iloc[:3, :3].to_csv(index=False, header=False))
    assert read(run("predict out/model.json bare.csv")).prediction.tolist() == pytest.approx(
        twice.prediction[:3].tolist()
    )


def test_text_stays_text_in_csv_and_workbooks(here):
    model, X, _ = fitted("awkward classes")
    evonet.save(model, "awkward.json", with_rows=True)
    X.to_csv("awkward.csv", index=False)
    table = read(run("predict awkward.json awkward.csv"))
    assert not any(
        str(cell).startswith("=") for cell in [*table.columns, *table.to_numpy().ravel()]
    )
    assert [label.lstrip("'") for label in table.prediction] == model.predict(X).tolist()
    run("predict awkward.json awkward.csv --out result.xlsx")
    sheet = openpyxl.load_workbook("result.xlsx").active
    assert [cell.value for cell in sheet[1]][3:11] == AWKWARD
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_control_characters_do_not_reach_the_terminal(here):
    mixed().rename(columns={"heat": "\x1b[31m[bold]"}).assign(strength=1.0).to_csv(
        "loud.csv", index=False
    )
    result = run("fit loud.csv --target nothing", 2)
    assert "\x1b" not in result.output and "[bold]" in result.stderr


def test_an_export_holds_training_rows_only_on_request(here):
    evonet.save(fitted("radial")[0], "radial.json", with_rows=True)
    assert "300 training rows" in run("export radial.json --to c", 2).stderr
    assert "predict" in run("export radial.json --to c --with-rows").stdout
    assert not run("export out/model.json --to c").stderr


def test_export_and_optimize(here):
    assert run("export out/model.json --to python").stdout == evonet.export(
        evonet.load("out/model.json")
    )
    run("export out/model.json --to excel --out model.xlsx")
    assert openpyxl.load_workbook("model.xlsx").sheetnames == ["Predict", "Steps"]
    best = json.loads(
        run("optimize out/model.json --goal max --fix alloy=tin --bound heat=20:40 --json").stdout
    )
    assert best["x"] == {"heat": 40, "alloy": "tin", "turns": pytest.approx(4.3, abs=0.8)}
    assert best["interval_90"][0] < best["prediction"] < best["interval_90"][1]
    assert "No allowed inputs reach 99" in run("optimize out/model.json --goal 99").stderr


def test_compare_takes_methods_by_name_and_writes_tables_and_figures(here):
    result = run(
        "compare table.csv --seeds 3 --method GA-BP,PSO-BP --format pdf --format svg --out c"
    )
    assert "PSO-BP" in result.stdout and "±" in result.stdout and "More seeds" in result.stdout
    assert len(pd.read_csv("c/comparison.csv")) == 12 and len(pd.read_csv("c/tests.csv")) == 6
    assert (here / "c/boxes.pdf").read_bytes().startswith(b"%PDF")
    assert (
        "<svg" in (here / "c/comparison.svg").read_text("utf-8")
        and (here / "c/tables.tex").exists()
    )


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("fit absent.csv", "", "absent.csv: No such file"),
        ("fit out", "", "out: Is a directory"),
        ("fit bad.csv --out out", "", "bad.csv: the table is empty"),
        ("fit bad.csv --out out", "a,b\n1,2\ninf,3\n", "bad.csv: cell A3"),
        ("fit bad.csv --out out", "a,b\n1,x\n2,x\n", "bad.csv: The target 'b' has only one class"),
        ("fit table.csv --target z", "", "table.csv: There is no column 'z'"),
        ("fit table.csv --ignore z", "", "table.csv: There is no column 'z'"),
        ("fit table.csv --encoding nonesuch", "", "table.csv: unknown encoding"),
        ("fit table.csv --hidden-size big", "", "hidden_size must be"),
        ("fit table.csv --out table.csv/out", "", "table.csv/out: cannot write there"),
        ("predict out/model.json bad.csv", "heat,turns\n1,2\n", "bad.csv has no column 'alloy'"),
        ("predict bad.csv table.csv", "a,b", "bad.csv is damaged"),
        ("predict out/model.json table.csv --out ./table.csv", "", "table.csv is an input"),
        ("export out/model.json --to c --out out/../out/model.json", "", "model.json is an input"),
        ("export out/model.json --to rust", "", "must be one of 'text', 'python'"),
        ("export out/model.json --to onnx", "", "name it with --out"),
        ("optimize out/model.json --goal max --fix heat", "", "--fix must have the form"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(here, command, content, message):
    (here / "bad.csv").write_text(content)
    before = snapshot(here)
    result = run(command, 2)
    assert message in result.stderr.splitlines()[-1] and result.stderr.count("Error") == 1
    assert result.stdout == "" and snapshot(here) == before


def test_a_disk_that_fills_midway_leaves_the_earlier_results_whole(here, monkeypatch):
    writes, before = iter(range(100)), snapshot(here)

    def fill(_):
        if next(writes) == 5:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill)
    assert ".png: No space left on device" in run("fit table.csv --out out", 2).stderr
    assert snapshot(here) == before


def test_ctrl_c_saves_the_best_network_beside_the_earlier_results(here, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = snapshot(here)
    monkeypatch.setattr(Stopping, "reason", interrupt)
    run("fit table.csv --out out", 130)
    assert before.items() < snapshot(here).items()
    assert evonet.load("out/interrupted-model.json")[-1].n_generations_ == 1


def test_codes_are_predicted_as_they_were_fitted(here):
    codes = mixed().assign(alloy=["01", "1.1", "1.10"] * 50)
    codes.assign(strength=codes.strength + [0, 20, 40] * 50).to_csv("codes.csv", index=False)
    run("fit codes.csv --category alloy --max-weights 8 --out codes")
    result = read(run("predict codes/model.json codes.csv"))
    assert (result.prediction - result.strength).abs().median() < 2
    assert not result.flag.fillna("").str.contains("unseen").any()


def test_a_new_folder_is_taken_at_once_and_given_back_if_the_run_fails(here):
    with CLEAN_UPS:
        assert output_folder(None, "same") != output_folder(None, "same")
    run("fit table.csv --hidden-size big", 2)
    assert not list(here.glob("evonet-*"))


def test_sigterm_leaves_no_draft(here, monkeypatch):
    before = snapshot(here)
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    run("predict out/model.json table.csv --out predicted.csv", 143)
    assert snapshot(here) == before


def test_what_windows_reports_for_a_denied_folder_and_a_closed_pipe(here, monkeypatch):
    def fail(number):
        def raising(*_, **__):
            raise OSError(number, os.strerror(number))

        return raising

    monkeypatch.setattr(Path, "touch", fail(errno.EACCES))
    assert "cannot write there" in run("fit table.csv --out out", 2).stderr
    closed = SimpleNamespace(buffer=SimpleNamespace(write=fail(errno.EINVAL)))
    monkeypatch.setattr(sys, "stdout", closed)
    with pytest.raises(BrokenPipeError):
        emit("text")


def test_a_table_too_wide_for_a_sheet_is_refused():
    with pytest.raises(ValueError, match="16,384 columns"):
        to_workbook(pd.DataFrame(np.zeros((1, 16_385))))
