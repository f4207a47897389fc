import json
from datetime import UTC, datetime, timedelta

import polars as pl

from gyre_kernels.polling.replies import open_meteo_history
from tests.weather_services import START, Answer

ONE_MODEL = "[{service: open_meteo, models: [gfs_seamless]}]"


def test_a_backfill_shows_the_gain_leaks_nothing_and_stays_out_of_the_live_archive(farm, services):
    answer = farm.write(ONE_MODEL).json("backfill", "farm", "--days", "30")

    gains = {gain["variable"]: gain["gain"] for gain in answer["gains"]}
    assert gains["temp_c"] > 0.2  # the generated model is 2 °C too warm
    assert farm.archive().forecasts.is_empty()
    past = farm.archive(synthetic=True)
    assert past.forecasts["valid_at"].max() < START
    assert past.observations["precip_mm"].count() == 0  # outside the US it only seems dry
    # Each value is traced to the run that it came from, which was public by its stated issue time.
    true = services.runs.filter(source="demo_coarse").select(
        "valid_at", "temp_c", started_at="issued_at"
    )
    days = ((pl.col("valid_at") - pl.col("issued_at")).dt.total_hours() + 14) // 24
    started_at = (pl.col("valid_at") - pl.duration(days=days)).dt.truncate("6h")
    traced = past.forecasts.with_columns(started_at=started_at).join(
        true, ["valid_at", "started_at"]
    )
    assert len(traced) == 30 * 24 * 7
    assert (traced["temp_c"] - traced["temp_c_right"]).abs().max() < 0.051
    assert (traced["available_at"] - traced["started_at"]).min() >= timedelta(hours=8)


def test_a_backfill_that_is_cut_short_resumes(farm, services, pauses_s, monkeypatch):
    monkeypatch.setattr("gyre.cli.stations._gains", lambda *_: [])
    services.next["open_meteo_history"] = [Answer(500)] * 3
    services.next["iem"] = [Answer(body="station,valid,tmpf\nEHAM,2026-04-30 10:50,5")] * 3

    first = farm.write(ONE_MODEL).json("backfill", "farm", "--days", "30")["requests"]
    second = farm.json("backfill", "farm", "--days", "30")["requests"]
    asked = len(services.asked("open_meteo_history"))
    third = farm.json("backfill", "farm", "--days", "30")["requests"]

    def rows(requests):
        return [request["new_rows"] for request in requests.values()]

    assert [rows(first), rows(second), rows(third)] == [[2 * 168, 0], [28 * 168, 720], [0, 0]]
    assert len(services.asked("open_meteo_history")) == asked
    assert pauses_s[0] >= 11.2 / 10  # 11.2 calls, at no more than 600 a minute


def test_recorded_iem_replies(farm, services, shared_data, monkeypatch):
    monkeypatch.setattr("gyre.cli.stations._gains", lambda *_: [])
    folder = shared_data / "services"
    names = ("iem_asos_us_precip.csv", "iem_asos_empty.tsv")
    services.next["iem"] = [Answer(body=(folder / name).read_text()) for name in names]
    farm.write("[{service: demo}]", "[{service: metar, station: KORD}]")

    farm.gyre("backfill", "farm")

    wet = farm.archive().observations.filter(pl.col("precip_mm") > 0)
    assert set(wet["time"].dt.minute()) == {51}  # special reports would count the rain twice
    assert "no report from KORD" in farm.gyre("backfill", "farm").stdout


def test_recorded_previous_runs_leave_out_day_zero(shared_data):
    reply = json.loads((shared_data / "services/open_meteo_previous_runs_models.json").read_text())

    rows = open_meteo_history(reply, "gfs_seamless")

    assert rows.select("issued_at", pl.col("temp_c").cast(pl.Float64).round(1)).rows() == [
        (datetime(2026, 10, 3, 2, tzinfo=UTC), 14.7),
        (datetime(2026, 10, 3, 8, tzinfo=UTC), 14.0),
    ]
