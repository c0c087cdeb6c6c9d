"""A generated design, from its file to the best settings."""

import json

import numpy as np
import pandas as pd
import pytest

import evonet
from evonet.tables.dataset import split_table
from experiments.benchmarks.designs import box_behnken
from tests.samples import run

CODED = box_behnken(3, 5)


def design():
    """Removal peaks at 85, for pH 5.4, dose 4.7 and heat 62."""
    table = pd.DataFrame([5, 4, 60] + CODED * [1, 2, 10], columns=["pH", "dose", "heat"]).astype(
        int
    )
    exact = table.eval("85 - 9 * (pH - 5.4)**2 - 2 * (dose - 4.7)**2 - 0.06 * (heat - 62)**2")
    return table.assign(removal=(exact + np.random.default_rng(0).normal(0, 0.1, 17)).round(2))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, order = tmp_path_factory.mktemp("design"), np.random.default_rng(0).permutation(17) + 1
    table = pd.concat([pd.DataFrame({"Std": range(1, 18), "Run": order}), design()], axis=1)
    table.sort_values("Run").to_csv(folder / "runs.csv", index=False)
    return folder, run(f"fit {folder}/runs.csv --out {folder}")


def optimized(folder, options=""):
    return json.loads(run(f"optimize {folder}/model.json --goal max --json {options}").stdout)


def test_the_verdict_and_the_report_suit_a_design(fitted):
    folder, result = fitted
    page = (folder / "report.html").read_text("utf-8")
    assert "Left out column 'Std'" in result.stderr
    assert "The inputs are 'pH', 'dose', 'heat'." in result.stdout
    for text in result.stdout, page:
        assert "Do not rely" not in text and "no lack of fit" in text and "predicted R²" in text
        assert f"pure error of {design().removal[12:].std():.3g}" in text
        assert "full quadratic" in text and "pH²" in text
    assert "do not include the choice of the formula" in page and "(pH - 5)^2</th>" in page
    assert {"contours", "interactions", "run_order"} <= {p.stem for p in folder.glob("*.png")}


def test_the_best_settings_lie_between_the_levels(fitted):
    best = optimized(fitted[0])
    assert best["x"] == pytest.approx({"pH": 5.4, "dose": 4.7, "heat": 62}, rel=0.01)
    assert best["prediction"] == pytest.approx(85, abs=0.2)
    assert [best["whole"][0][name] for name in ("pH", "dose", "heat")] == [5, 5, 62]
    reach = (best["margin"] / 9) ** 0.5
    assert best["windows"]["pH"] == pytest.approx(
        {"low": 5.4 - reach, "high": 5.4 + reach}, abs=0.03
    )


def test_whole_numbers_and_steps_are_kept_when_they_are_asked_for(fitted):
    best = optimized(fitted[0], "--integer pH --step dose=0.2 --step heat=5 --bound dose=2.1:4.5")
    assert best["x"] == {"pH": 5, "dose": 4.5, "heat": 60} and not best["whole"]
    assert optimized(fitted[0], "--step dose=0.3 --step heat=7")["x"] == pytest.approx(
        {"pH": 5.4, "dose": 4.8, "heat": 63}, abs=0.02
    )
    for step, reason in (
        ("dose=0", "step of 'dose'"),
        ("dose=7", "wide enough"),
        ("x=1", "no input"),
    ):
        assert reason in run(f"optimize {fitted[0]}/model.json --goal max --step {step}", 2).stderr


def test_a_requirement_may_hold_for_the_end_of_an_interval(fitted):
    model = evonet.load(fitted[0] / "model.json")
    hopeful, safe, safer = (
        evonet.optimize_inputs(model, {"dose": "min"}, require=f"{side} >= 78")
        for side in ("removal", "lower_90(removal)", "lower_99 (removal)")
    )
    assert hopeful.x.dose < safe.x.dose < safer.x.dose
    assert safe.outputs.lower_90["removal"] == pytest.approx(78, abs=0.01)
    assert model.predict_interval(safe.x.to_frame().T)[0] >= 78
    with pytest.raises(ValueError, match=r"written as lower_90\(name\)"):
        evonet.optimize_inputs(model, require="lower_90(dose) >= 1")


def test_a_constant_has_no_best_settings():
    X, y = design().iloc[:, :3], design().removal.to_frame().assign(flat=3.0)
    model = evonet.EvoMLPRegressor(random_state=0).fit(X, y)
    assert evonet.optimize_inputs(model, output="removal").prediction > 84
    with pytest.raises(ValueError, match="'flat' is a constant"):
        evonet.optimize_inputs(model, output="flat")
    with pytest.raises(ValueError, match="'flat' is a constant"):
        evonet.optimize_inputs(model.fit(X, y.flat), {"dose": "min"})


PLANS = {
    "StdOrder": range(1, 18),
    "Std Order": [*range(2, 19)],
    "RunOrder": np.random.default_rng(0).permutation(17) + 1,
    "PtType": [2] * 12 + [0] * 5,
    "CenterPt": [1] * 12 + [0] * 5,
    "Space Type": ["IBFact"] * 12 + ["Center"] * 5,
    "Blocks": [1] * 17,
    "Pattern": ["".join("−0+"[int(level) + 1] for level in row) for row in CODED],
}
MEASUREMENTS = {
    "Std": np.linspace(0.1, 0.9, 17),
    "Standard": [10, 20] * 8 + [10],
    "Pattern": ["grid", "lines"] * 8 + ["grid"],
    "Point type": ["sharp", "blunt"] * 8 + ["sharp"],
    "Block": np.linspace(5, 9, 17),
}


@pytest.mark.parametrize("name", PLANS)
def test_a_plans_own_columns_are_left_out(name):
    for table in (
        design().assign(**{name: PLANS[name]}),
        design().assign(**{name: PLANS[name]}).iloc[:, [4, 0, 1, 2, 3]],
    ):
        data = split_table(table)
        assert list(data.X) == ["pH", "dose", "heat"] and data.y.name == "removal"
        assert any(repr(name) in note for note in data.notes)
    assert (data.design.run_order is not None) == (name == "RunOrder")


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_column_of_such_a_name_stays_if_its_values_do_not_fit(name):
    assert name in split_table(design().assign(**{name: MEASUREMENTS[name]}), ["removal"]).X


def test_two_blocks_are_the_groups():
    data = split_table(design().assign(Block=["Day 1"] * 8 + ["Day 2"] * 9), ["removal"])
    assert data.design.column == "Block" and "Block" not in data.X
