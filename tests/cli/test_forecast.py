import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from gyre_kernels.forecast.forecaster import Forecaster
from tests.kernels.forecast.archives import day, generated
from tests.projects import write

SITE = """\
latitude: 52.1
longitude: 5.2
timezone: Europe/Amsterdam
forecasts: [{file: forecasts.parquet, kind: live}]
observations: [{file: observations.parquet}]
"""
OWN = """
    from gyre_kernels.forecast.methods import Method

    class Mine(Method):
        needs = ("median",)

        def predict(self, cases, earlier):
            {body}
"""


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {"sites/farm.yaml": SITE})
    forecasts, observations = generated(10, variables=["temp_c", "pressure_sea_hpa"])
    forecasts.write_parquet(tmp_path / "sites/forecasts.parquet")
    observations.write_parquet(tmp_path / "sites/observations.parquet")
    return tmp_path


@pytest.fixture
def backtest(project, gyre_here):
    def run(*options, on=8, products="hourly"):
        env = {"GYRE_NOW": day(on + 0.1).isoformat()}
        return gyre_here("backtest", "farm", "--products", products, *options, cwd=project, env=env)

    return run


def evaluations(done):
    return json.loads(done.stdout)["evaluations"]


def scores(done):
    (evaluation,) = evaluations(done)
    return pl.read_parquet(evaluation["scores"])


def add_method(project, body):
    site = SITE + "methods: {mine: '../mine.py:Mine'}"
    write(project, {"sites/farm.yaml": site, "mine.py": OWN.format(body=body)})


def test_each_product_gets_a_table_whose_rows_name_its_evaluation(backtest):
    made = evaluations(backtest("--json", products="daily,minutely,hourly"))

    assert [(e["product"], e["status"]) for e in made] == [
        (product, "completed") for product in ("minutely", "hourly", "daily")
    ]
    for evaluation in made:
        assert set(pl.read_parquet(evaluation["scores"])["evaluation_id"]) == {evaluation["id"]}
    assert made[2]["variables"] == ["pressure_sea_hpa", "temp_c", "temp_max_c", "temp_min_c"]


def test_people_see_each_slices_leader(backtest):
    lines = backtest("--variables", "temp_c", "--methods", "bias_corrected").stdout.splitlines()
    leaders = {line.split()[1]: line.split()[2] for line in lines if line.startswith("temp_c")}

    assert lines[1].split()[:6] == ["variable", "bucket", "method", "days", "mae", "rmse"]
    assert (leaders["0-1h"], leaders["6-12h"]) == ("persistence", "bias_corrected")


def test_one_more_day_is_one_days_work_and_the_cache_changes_nothing(
    backtest, project, monkeypatch
):
    backtest(on=7)
    learnt, learn = [], Forecaster.learn
    monkeypatch.setattr(Forecaster, "learn", lambda *args: learnt.append(1) or learn(*args))

    resumed = scores(backtest("--json"))

    assert len(learnt) == 1
    shutil.rmtree(project / "var")
    assert_frame_equal(resumed, scores(backtest("--json")), abs_tol=1e-3)


def test_changed_history_or_a_damaged_cache_is_fitted_afresh(backtest, project):
    def bias(done):
        return (
            scores(done)
            .filter(method="median", variable="temp_c")
            .select(pl.sum("error") / pl.sum("cases"))
            .item()
        )

    before, path = bias(backtest("--json")), project / "sites/observations.parquet"
    pl.read_parquet(path).with_columns(pl.col("temp_c") + 1).write_parquet(path)

    assert bias(backtest("--json")) == pytest.approx(before - 1, abs=1e-3)
    (cache,) = project.glob("var/sites/farm/cache/hourly-*.pickle")
    cache.write_bytes(cache.read_bytes()[:1000])
    assert bias(backtest("--json")) == pytest.approx(before - 1, abs=1e-3)


def test_windows_have_tables_of_their_own(backtest):
    (expanding,), (rolling,) = (
        evaluations(backtest("--json", *o)) for o in ([], ["--window-days=7"])
    )

    assert "hourly-expanding-" in expanding["scores"]
    assert "hourly-rolling-7d-" in rolling["scores"]


@pytest.mark.parametrize("on", [-3, 0])
def test_too_little_data_is_pending(backtest, on):
    done = backtest("--json", on=on)

    assert (done.returncode, evaluations(done)[0]["status"]) == (0, "pending")


@pytest.mark.parametrize(
    ("option", "meant"),
    [("--variables=temp", "temp_c"), ("--methods=rigde", "ridge"), ("--variables=pop", "temp_c")],
)
def test_a_name_that_the_site_lacks_is_bad_input(backtest, option, meant):
    done = backtest(option)

    assert done.returncode == 2
    assert meant in done.stderr


def test_a_projects_own_method_is_scored_and_its_edits_are_noticed(backtest, project):
    for offset in (1, 2):
        add_method(project, f'return earlier["median"] + {offset}')

        table = scores(backtest("--json"))

        bias = dict(table.group_by("method").agg(pl.sum("error") / pl.sum("cases")).rows())
        assert bias["mine"] - bias["median"] == pytest.approx(offset, abs=1e-3)


@pytest.mark.parametrize("body", ["return 1 / 0", "return [1, 2, 3]", "cases.mean[:] = 0", "pass"])
def test_a_method_that_fails_is_named(backtest, project, body):
    add_method(project, body)

    done = backtest("--json")

    assert done.returncode == 1
    assert "the method 'mine' failed to predict" in evaluations(done)[0]["failure"]


def test_a_real_broken_source_is_neutralised_within_ten_days(gyre_here, tmp_path, shared_data):
    boston = shared_data / "sites/boston"
    forecasts = pl.read_parquet(boston / "forecasts.parquet")
    observations = pl.read_parquet(boston / "observations.parquet")
    write(tmp_path, {"sites/farm.yaml": SITE})
    observations.write_parquet(tmp_path / "sites/observations.parquet")

    def served(rows):
        rows.write_parquet(tmp_path / "sites/forecasts.parquet")
        options = "--products=hourly", "--variables=temp_c,dew_point_c", "--from=2021-06-11"
        gyre_here("replay", "farm", "--out=out.parquet", *options, cwd=tmp_path)
        return pl.read_parquet(tmp_path / "out.parquet")

    truth = observations.unpivot(index="time", value_name="truth").rename({"time": "valid_at"})
    errors = (
        served(forecasts)
        .join(
            served(forecasts.filter(pl.col("source") != "gfs")),
            on=["variable", "issued_at", "valid_at"],
        )
        .join(truth, on=["variable", "valid_at"])
        .group_by("variable")
        .agg((pl.col("forecast", "forecast_right") - pl.col("truth")).abs().mean())
    )

    assert len(errors) == 2
    assert (errors["forecast"] < 1.1 * errors["forecast_right"]).all()
