import numpy as np
import polars as pl
import pytest

from gyre_kernels.forecast.catalogue import BUCKETS, QUANTILES, Slice, variables_of
from gyre_kernels.forecast.forecaster import Plan
from gyre_kernels.forecast.scores import summarise
from tests.kernels.forecast.archives import archive_of, day, generated, issued, overall, score_table

DAYS = 50
SMOOTH = ("temp_c", "dew_point_c", "pressure_sea_hpa", "wind_speed_ms", "wind_dir_deg")


@pytest.fixture(scope="module")
def archive():
    return archive_of(*generated(DAYS))


@pytest.fixture(scope="module")
def scores(archive):
    return score_table(archive, Plan("hourly"), DAYS)


@pytest.fixture(scope="module")
def mature(scores):
    return overall(scores, from_day=14)


def test_bias_correction_takes_out_the_barometers_offset(mature):
    assert mature["pressure_sea_hpa", "equal_weight"]["bias"] == pytest.approx(-0.8, abs=0.3)
    assert mature["pressure_sea_hpa", "bias_corrected"]["bias"] == pytest.approx(0, abs=0.2)


def test_the_best_source_is_the_one_that_was_best(mature):
    sources = [row["mae"] for (v, m), row in mature.items() if v == "temp_c" and "source:" in m]

    assert mature["temp_c", "best_source"]["mae"] == pytest.approx(min(sources), rel=0.03)


def test_anchoring_helps_in_the_first_hour_and_fades_with_the_lead(scores):
    mae = summarise(scores.filter(variable="temp_c")).pivot("method", index="bucket", values="mae")
    gain = dict(mae.select("bucket", 1 - pl.col("anchored") / pl.col("bias_corrected")).rows())

    assert gain["0-1h"] > 0.4
    assert gain["0-1h"] > gain["3-6h"] > gain["24-48h"] > -0.05


def test_damping_tames_sources_that_exaggerate():
    forecasts, observations = generated(30, variables=["temp_c"])
    wild = forecasts.with_columns(temp_c=2 * pl.col("temp_c") - pl.col("temp_c").mean())

    scored = overall(score_table(archive_of(wild, observations), Plan("hourly"), 30), 14)

    assert scored["temp_c", "damped"]["mae"] < 0.75 * scored["temp_c", "bias_corrected"]["mae"]


@pytest.mark.parametrize("variable", SMOOTH)
def test_the_ridge_beats_the_blends_and_the_experts_keep_up(mature, variable):
    mae = {method: row["mae"] for (v, method), row in mature.items() if v == variable}

    assert mae["ridge"] < 0.95 * min(mae["equal_weight"], mae["median"], mae["bias_corrected"])
    assert mae["experts"] < 1.05 * min(mae.values())


def test_intervals_hold_about_four_cases_in_five(mature):
    coverage = [mature[variable, "experts"]["coverage_80"] for variable in SMOOTH]

    assert np.mean(coverage) == pytest.approx(0.8, abs=0.03)


def test_rain_adds_up_to_what_fell_and_its_chance_beats_the_references(mature):
    assert (
        abs(mature["precip_mm", "rain"]["bias"]) < mature["precip_mm", "equal_weight"]["bias"] / 2
    )
    assert mature["precip_mm", "rain"]["skill"] > 0.1
    assert mature["pop", "rain"]["brier"] < mature["pop", "equal_weight"]["brier"]
    assert mature["pop", "rain"]["brier"] < 0.7 * mature["pop", "climatology"]["brier"]


def test_sources_may_come_and_go():
    forecasts, observations = generated(30, variables=["temp_c"])
    absent = pl.col("issued_at").dt.day() // 3 % 3 == pl.col("source").rank("dense") - 1

    scored = overall(
        score_table(archive_of(forecasts.filter(~absent), observations), Plan("hourly"), 30), 10
    )

    assert scored["temp_c", "source:demo_global"]["answered"] < 0.9
    for method in ("median", "best_source", "bias_corrected", "ridge", "experts"):
        assert scored["temp_c", method]["answered"] == 1
    assert scored["temp_c", "experts"]["skill"] > 0.3


def test_turning_the_compass_turns_the_blend_and_no_more():
    def scored(turn):
        tables = generated(8, variables=["wind_dir_deg"])
        turned = (t.with_columns((pl.col("wind_dir_deg") + turn) % 360) for t in tables)
        return overall(score_table(archive_of(*turned), Plan("hourly"), 8), 0)

    west, north = scored(0), scored(90)

    for method in ("equal_weight", "median", "bias_corrected", "anchored"):
        key = "wind_dir_deg", method
        assert north[key]["mae"] == pytest.approx(west[key]["mae"], rel=1e-3)


@pytest.mark.parametrize("product", BUCKETS)
def test_any_mix_of_methods_serves_values_that_agree(archive, product):
    (forecasts,) = issued(archive, Plan(product), [day(12.1), day(12.6)])
    rng, variables = np.random.default_rng(0), forecasts.setting.variables
    slices = [Slice(product, name, bucket) for name in variables for bucket in BUCKETS[product]]

    for _ in range(10):
        rows = forecasts.select({where: rng.choice(forecasts.methods) for where in slices})

        assert (np.diff(rows.filter(pl.col("variable") != "pop").select(*QUANTILES)) >= 0).all()
        wide = rows.pivot("variable", index=["issued_at", "valid_at"], values="forecast")
        assert set(wide.columns[2:]) == set(variables_of(product))
        assert (wide["dew_point_c"] <= wide["temp_c"]).all()
        assert (wide["wind_gust_ms"] >= wide["wind_speed_ms"]).all()
        assert wide["wind_dir_deg"].is_between(0, 360).all()
        assert wide["humidity_pct"].is_between(0, 100).all()
        assert wide.filter(pl.col("pop") == 0, pl.col("precip_mm") > 0).is_empty()
        if product == "daily":
            assert (wide["temp_min_c"] <= wide["temp_max_c"]).all()
