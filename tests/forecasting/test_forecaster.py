"""All the series are generated."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import evonet
from evonet import Forecaster
from evonet.forecasting.backtest import backtest
from evonet.forecasting.calendar import Calendar
from evonet.forecasting.smoothing import Smoothed
from experiments.benchmarks.forecasts import hourly_load, mackey_glass
from tests.samples import run


def sales(n_months=96, noise=0.02):
    t = np.arange(n_months)
    values = (100 + t) * (1 + 0.3 * np.sin(2 * np.pi * t / 12))
    values *= np.random.default_rng(0).lognormal(0, noise, n_months)
    return pd.Series(values, pd.date_range("2015-01-01", periods=n_months, freq="MS"), name="sales")


@cache
def driven():
    y, X = hourly_load(21)
    return Forecaster(random_state=0).fit(y[:-48], X[:-48]), y, X


def test_trend_and_season_carry_on_and_the_dates_continue():
    truth = sales(108, noise=0)[96:]
    for y in sales(), sales().to_numpy():
        forecaster = Forecaster(random_state=0).fit(y)
        lower, upper = np.array(forecaster.predict_interval(12))
        np.testing.assert_allclose(forecaster.predict(12), truth, rtol=0.05)
        assert forecaster.season_ == 12 and np.all((lower < truth) & (truth < upper))
        assert np.all(np.diff(upper / lower) > 0)
    assert Forecaster().fit(sales()).predict(12).index.tolist() == truth.index.tolist()


@pytest.mark.parametrize("frequency", ["YS", "QE", "MS", "ME", "W", "D", "B", "h", "15min", "2MS"])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_any_spacing_is_found_and_continued_despite_a_gap(frequency, zone):
    times = pd.date_range(
        "2024-03-20", periods=300 if frequency != "YS" else 30, freq=frequency, tz=zone
    )
    calendar = Calendar.of(times[:20].delete([4, 5]))
    assert calendar.times(np.arange(len(times))).tolist() == times.tolist()


def test_smoothing_worked_by_hand():
    rule = np.array([[0.5, 0.1, 0.8, 1.0, 10, 5]])
    states = Smoothed.of(rule, np.array([17, np.nan]))
    assert states.forecasts()[0] == pytest.approx([15, 20.36, 24.048])
    assert states.at(np.array([0])).advanced(2.0).forecasts().item() == pytest.approx(20.36)


def test_twelve_falling_points_stay_positive():
    forecaster = Forecaster(random_state=0).fit(100 * 0.8 ** np.arange(12))
    assert forecaster.predict_interval(30)[0].min() > 0 and forecaster.predict(1) < 9


def test_evolution_finds_the_lags_of_a_chaotic_series():
    y = mackey_glass(512)
    forecaster = Forecaster(random_state=0).fit(y[:500])
    assert np.abs(forecaster.predict(12) - y[500:]).max() < 0.02
    assert any(14 <= lag <= 22 for lag in forecaster.lags_)


def test_intervals_hold_on_random_walks():
    walks, inside = np.random.default_rng(0).normal(size=(25, 66)).cumsum(axis=1), []
    for walk in walks:
        lower, upper = Forecaster(Ridge(100), lags=1).fit(walk[:60]).predict_interval(6)
        inside.append((lower < walk[60:]) & (walk[60:] < upper))
    assert 0.83 < np.mean(inside) < 0.98


def test_known_drivers_sharpen_the_forecast_and_unknown_ones_widen_it():
    forecaster, y, X = driven()
    others = [Forecaster(random_state=seed).fit(y[:-48], X[:-48]) for seed in range(1, 5)]
    errors = [
        [np.mean((own.predict(48, given) - y[-48:]) ** 2) for given in (X[-48:], None)]
        for own in (forecaster, *others)
    ]
    sharp, blunt = np.median(errors, axis=0)
    assert sharp < blunt / 2
    known, unknown = (
        np.diff(forecaster.predict_interval(48, given), axis=0) for given in (X[-48:], None)
    )
    assert unknown.mean() > 1.5 * known.mean()


def test_nothing_after_an_origin_reaches_its_forecast():
    forecaster, y, X = driven()
    series, origin = forecaster.series_, np.array([300])
    later = np.arange(len(series.y)) >= 300
    changed = series._replace(y=series.y + 50 * later, drivers=series.drivers + 9 * later[:, None])
    paths = (forecaster.dynamics_.paths(own, origin, 24, False) for own in (series, changed))
    assert np.array_equal(*paths)

    usual, shifted = sales(), sales() * np.where(np.arange(96) < 90, 1, 3)
    first, second = (
        backtest(Forecaster(random_state=0).fit(own), 4).errors for own in (usual, shifted)
    )
    assert np.array_equal(first.evonet[:40], second.evonet[:40])
    assert not np.array_equal(first.evonet, second.evonet)


def test_future_drivers_in_the_table_change_only_their_own_steps():
    y, X = hourly_load(5)
    y.iloc[-6:], changed = np.nan, X.copy()
    changed.iloc[-3:, 0] += 10
    first, second = (Forecaster(random_state=0).fit(y, own).predict(6) for own in (X, changed))
    assert first[:3].equals(second[:3])


def test_a_saved_forecaster_takes_new_values_without_a_refit(tmp_path):
    forecaster, y, X = driven()
    evonet.save(forecaster, tmp_path / "model.json")
    loaded = evonet.load(tmp_path / "model.json")
    assert np.array_equal(loaded.predict_interval(5), forecaster.predict_interval(5))
    formula = evonet.export(loaded, "text")
    path = loaded.update(y[-48:-24], X[-48:-24]).predict(24, X[-24:])
    day_before = np.abs(y[-24:] - y[-48:-24].to_numpy()).mean()
    assert (path - y[-24:]).abs().mean(skipna=False) < day_before
    assert evonet.export(loaded, "text") == formula


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 2, 3], {}, "at least 5"),
        (pd.concat([sales(), sales()[-1:]]), {}, "'2022-12-01' comes more than once"),
        (pd.Series(range(6), [0, 1, 2, 3.5, 4.5, 5.5]), {}, "not evenly spaced"),
        (sales(), {"lags": [0]}, "lags must be"),
        (sales(), {"season": 0}, "season must be"),
    ],
)
def test_what_is_no_series_is_named(y, options, message):
    with pytest.raises(ValueError, match=message):
        Forecaster(**options).fit(y)


@pytest.fixture
def forecast(tmp_path):
    def forecast(table, options="--horizon 2", status=0, out="out"):
        table.to_csv(tmp_path / "series.csv", index=False)
        return run(f"forecast {tmp_path}/series.csv --out {tmp_path}/{out} {options}", status)

    return forecast


MONTHS = sales(24).index


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ({"year": range(1990, 2014)}, "2014"),
        ({"when": pd.period_range("2015Q1", periods=24, freq="Q").astype(str)}, "2021Q1"),
        ({"when": MONTHS.strftime("%b-%y")}, "2017-01"),
        ({"when": MONTHS.strftime("%d/%m/%Y")}, "2017-01-01"),
        ({"Year": MONTHS.year, "Month": MONTHS.month}, "2017-01"),
        ({"date": ["2024-05-01"] * 24, "hour": range(24)}, "2024-05-02"),
    ],
)
def test_the_command_continues_times_as_people_write_them(forecast, tmp_path, times, following):
    forecast(pd.DataFrame(times).assign(demand=sales(24).to_numpy()))
    assert (tmp_path / "out/forecast.csv").read_text().splitlines()[1].startswith(following)


def test_the_command_notes_disorder_and_gaps_and_goes_on_from_a_saved_model(forecast, tmp_path):
    table = sales(60).rename_axis("month").reset_index()
    result = forecast(table[:54].drop(20).sample(frac=1, random_state=0), "--horizon 6")
    assert (
        "have been sorted" in result.stderr and "bridged from the past: 2016-09-01" in result.stderr
    )
    assert "That beats the naive and the seasonal naive" in result.stdout
    assert (tmp_path / "out/report.html").read_text("utf-8").count("data:image/png") == 2
    later = forecast(table[54:], f"--horizon 1 --model {tmp_path}/out/model.json --json", out="b")
    assert json.loads(later.stdout)["values"][0]["month"] == "2020-01-01"


def test_going_on_from_a_saved_model_loses_neither_its_values_nor_its_file(forecast, tmp_path):
    values, saved = sales(60).to_numpy(), tmp_path / "out/model.json"
    forecast(pd.DataFrame({"y": values[:54]}))
    before, later = saved.read_bytes(), pd.DataFrame({"y": values[54:]})
    assert "another --out" in forecast(later, f"--horizon 1 --model {saved}", 2).stderr
    assert saved.read_bytes() == before
    forecast(later, f"--horizon 1 --model {saved}", out="b")
    np.testing.assert_allclose(evonet.load(tmp_path / "b/model.json").series_.y, values)


def test_the_command_admits_a_loss_and_asks_about_an_unclear_date(forecast):
    values = [*range(10, 130, 10), *[120] * 12]
    assert forecast(pd.DataFrame({"t": range(24), "y": values})).stdout.startswith(
        "evonet does not beat"
    )
    unclear = pd.DataFrame({"date": MONTHS[:12].strftime("%d/%m/%Y"), "y": values[:12]})
    assert "--day-first" in forecast(unclear, status=2).stderr
    assert "2016-01-01" in forecast(unclear, "--horizon 1 --day-first").stdout


def test_a_steady_trend_goes_on_at_its_whole_slope():
    y = 50 + 2 * np.arange(84) + np.random.default_rng(0).normal(0, 1, 84)
    np.testing.assert_allclose(Forecaster(random_state=0).fit(y[:60]).predict(24), y[60:], atol=4)
