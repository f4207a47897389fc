import os
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from gyre_kernels.core.errors import InputError, RunError
from gyre_kernels.forecast.backtest import live_through
from gyre_kernels.forecast.catalogue import BUCKETS, PRODUCTS, QUANTILES, Slice
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.fitted import plan_for
from gyre_resources.releases import briefing
from gyre_resources.releases.serving import serve
from gyre_resources.releases.skill import live_skill
from gyre_resources.releases.why import explain
from tests.releases import DAY, HOUR, NOW, START, Station, methods_of


def test_with_no_release_it_is_degraded_unfitted_and_says_so(station):
    document = station.serve(START + HOUR)
    assert (document["status"], document["release_ids"]) == ("degraded", [])
    assert document["reason"] == "no release has been approved yet"
    assert methods_of(document) == {"equal_weight"}
    assert {hour["calibrated"]["temp_c"] for hour in document["hourly"]} == {False}
    assert not station.files("cache/hourly*")


def test_a_release_serves_a_newer_dataset_and_each_value_names_it(station):
    run = station.backtest("ridge")
    release_id = station.promote().release_id
    document = station.serve(NOW + DAY)
    assert (document["status"], document["release_ids"]) == ("ready", [release_id])
    assert document["dataset"] != run.dataset
    assert {hour["releases"]["temp_c"] for hour in document["hourly"]} == {release_id}
    assert {day["releases"]["temp_c"] for day in document["daily"]} == {None}


def test_a_change_of_code_or_settings_degrades_it_and_a_change_of_display_does_not(station, code):
    station.release("ridge")
    station.configure("units: us\nevents: {frost: {variable: temp_c, below: 0}}\n")
    assert station.serve()["status"] == "ready"
    station.configure("elevation_m: 300\n")
    assert "other code or settings" in station.serve(NOW + HOUR)["reason"]
    station.configure()
    code("second")
    assert "other code or settings" in station.serve(NOW + 2 * HOUR)["reason"]
    assert station.promote().outcome == "pending"


def test_it_equals_the_backtest_at_the_same_issue_time(station):
    for product in PRODUCTS:
        station.backtest("ridge", product=product)
    station.promote()
    station.serve()  # so that the state is carried on from the cache
    issued_at, end = NOW + 3 * DAY + timedelta(minutes=17), NOW + 5 * DAY
    document, whole = station.serve(issued_at), load_archive(station.site, end, station.var)
    for product in PRODUCTS:
        days = live_through(whole, plan_for(station.site, product, station.var), end, [issued_at])
        (forecasts,) = [day.forecasts for day in days if day.forecasts]
        choices = {Slice(product, "temp_c", bucket): "ridge" for bucket in BUCKETS[product]}
        rows = forecasts.select(choices).filter(variable="temp_c").sort("valid_at")
        values = [
            (p["values"]["temp_c"], *p["quantiles"]["temp_c"].values()) for p in document[product]
        ]
        assert values == rows.select("forecast", *QUANTILES).rows()
        assert methods_of(document, product) == {"ridge"}


def test_it_reads_no_scores_takes_no_lock_and_opens_no_history(station, monkeypatch):
    for hour, winner in enumerate(["ridge", "median"] * 3):
        station.release(winner, NOW + hour * HOUR)
    station.serve()
    for table in (station.folder / "scores").iterdir():
        table.unlink()
    before, opened, listed = station.files("ledger/**/*"), [], []
    read, listdir = Path.read_bytes, os.listdir
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path) or read(path))
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(path) or listdir(path))
    with station.ledger.locked():
        assert station.serve(NOW + DAY)["status"] == "ready"
    monkeypatch.undo()
    assert len([path for path in opened if station.ledger.folder in path.parents]) == 2
    assert not [path for path in listed if station.served.folder in Path(path).parents]
    assert station.files("ledger/**/*") == before


def test_an_issue_time_asked_for_again_gets_the_same_document(station, code):
    station.release("ridge")
    first = station.serve()
    station.release("median")
    station.observe("late", NOW - HOUR, NOW - HOUR, 30)
    code("second")
    assert station.serve() == station.serve(NOW + DAY, NOW) == first


def test_asking_again_within_minutes_repeats_the_forecast_unless_something_is_new(station):
    def issued(minutes):
        clock = Clock(NOW + timedelta(minutes=minutes))
        return serve(station.site, station.var, clock)["issued_at"][11:16]

    assert [issued(10), issued(12), issued(20)] == ["07:10", "07:10", "07:20"]
    station.release("ridge")
    assert issued(21) == "07:21"


def test_a_past_time_is_reconstructed_from_the_release_visible_then(station):
    first = station.release("ridge")
    station.release("median", NOW + DAY)
    document = station.serve(NOW + 2 * DAY, NOW + HOUR)
    assert (document["reconstructed"], document["release_ids"]) == (True, [first.release_id])
    assert station.served.pointer().release_ids == [first.release_id]
    assert station.served.latest(NOW + 2 * DAY) is None
    assert "visible at that time" in station.serve(NOW + 2 * DAY, NOW - HOUR)["reason"]


def test_a_past_time_whose_dataset_is_gone_is_degraded(station):
    station.release("ridge")
    station.observe("backdated", START + HOUR, START + 2 * HOUR, 30)
    assert "no longer holds the dataset" in station.serve(NOW + DAY, NOW + HOUR)["reason"]


def test_a_future_time_is_refused_and_stale_sources_are_an_error(station):
    with pytest.raises(InputError, match="in the future"):
        station.serve(NOW, NOW + HOUR)
    with pytest.raises(RunError, match="fresh"):
        station.serve(NOW + 20 * DAY)
    assert not station.files("served/**/*")


def test_the_gate_pools_what_was_served_and_demotion_is_a_release(station):
    station.release("source:west")
    station.serve()
    station.backtest("median", product="daily")
    second = station.promote()
    for day in (1, 2):
        station.serve(NOW + day * DAY)
    end = NOW + 3 * DAY
    skill = live_skill(station.site, station.var, end)
    row = next(row for row in skill["slices"] if row["slice"] == "hourly.temp_c.3-6h")
    assert (row["verdict"], row["cases"], len(skill["pooled_releases"])) == ("fail", 9, 2)
    assert row["error"] == pytest.approx(5, abs=0.4)

    done = station.release("source:west", end)
    assert (done.outcome, done.error) == ("approved", None)
    assert done.release_id != second.release_id
    assert station.serve(end)["hourly"][3]["methods"]["temp_c"] == "median"
    assert (
        explain(station.site, station.var, "temp_c", 4, end)["demoted"][0]["method"]
        == "source:west"
    )


def test_reconstructions_and_other_contexts_are_no_live_evidence(station, code):
    station.release("source:west")
    end = NOW + 3 * DAY
    station.serve(end, NOW + HOUR)
    assert {row["cases"] for row in live_skill(station.site, station.var, end)["slices"]} == {0}
    station.serve(NOW + 2 * HOUR)
    assert any(row["cases"] for row in live_skill(station.site, station.var, end)["slices"])
    code("second")
    assert {row["gate"]["cases"] for row in station.release("source:west", end).slices} == {0}


def test_why_names_the_evidence_of_the_value_that_was_served(station):
    station.serve(NOW - HOUR)
    run = station.backtest("ridge")
    first = station.promote()
    assert explain(station.site, station.var, "temp_c", 4, NOW)["release_id"] == first.release_id
    document = station.serve(NOW + DAY)
    station.release("median", NOW + DAY)

    answer = explain(station.site, station.var, "temp_c", 4, NOW + DAY)
    assert answer["value"] == document["hourly"][3]["values"]["temp_c"]
    assert (answer["method"], answer["approval"], answer["is_current"]) == ("ridge", 1, False)
    assert (answer["evaluation_id"], answer["dataset"]) == (run.id, run.dataset)
    assert (answer["runner_up"], answer["scores"]["ridge"]) == ("bias_corrected", 0.5)
    assert "ridge" in pl.read_parquet(answer["scores_file"])["method"]
    degraded = explain(station.site, station.var, "temp_c", 4, NOW, at=NOW - HOUR)
    assert (degraded["method"], degraded["release_id"]) == ("equal_weight", None)


def test_later_forecasts_of_a_day_read_no_history_and_are_the_same(tmp_path, code, monkeypatch):
    station, today = Station.create(tmp_path / "project", days=22), START + 21 * DAY
    path = station.path.parent / "forecasts.parquet"
    retired = (pl.col("source") == "east") & (pl.col("issued_at") > START + DAY)
    pl.read_parquet(path).filter(~retired).write_parquet(path)
    station.release("ridge", today)
    station.serve(today + HOUR)
    whole = load_archive(station.site, today + DAY, station.var)
    days = live_through(
        whole, plan_for(station.site, "hourly", station.var), today, [today + 13 * HOUR]
    )
    choices = {Slice("hourly", "temp_c", bucket): "ridge" for bucket in BUCKETS["hourly"]}
    expected = [*days][-1].forecasts.select(choices)["forecast"].to_list()

    with monkeypatch.context() as patch:
        patch.setattr(briefing, "whole_archive", None)
        document = station.serve(today + 13 * HOUR)
    assert [hour["values"]["temp_c"] for hour in document["hourly"]] == expected
    station.served.path(today + 13 * HOUR).unlink()
    assert station.serve(today + DAY, today + 13 * HOUR)["dataset"] == document["dataset"]

    station.observe("new", today + 13 * HOUR, today + 13 * HOUR, 11)
    assert station.serve(today + 13 * HOUR + timedelta(seconds=1))["dataset"] != document["dataset"]
