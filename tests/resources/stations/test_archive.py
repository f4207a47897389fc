import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from gyre_kernels.core.errors import InputError, RunError
from gyre_resources.stations.archive import MOST_LOOSE_PARTS, FeedArchive
from gyre_resources.stations.feeds import ObservationFeed
from gyre_resources.stations.omni import read_omni
from gyre_resources.stations.parts import parts_in

START, HOUR = datetime(2026, 3, 27, tzinfo=UTC), timedelta(hours=1)


@pytest.fixture
def archive(tmp_path):
    return FeedArchive(tmp_path, ObservationFeed(service="upload"))


def append(archive, hour, temp_c, late_h=0):
    reading = pl.DataFrame({"time": [START + hour * HOUR], "temp_c": [float(temp_c)]})
    return archive.append_observations(reading, START + (hour + late_h) * HOUR)


def test_a_repeat_adds_nothing_and_a_correction_adds_a_row(archive):
    added = [append(archive, 0, 5), append(archive, 0, 5, 1), append(archive, 0, 6, 2)]

    assert added == [1, 0, 1]
    assert archive.read().select("available_at", "temp_c").rows() == [
        (START, 5),
        (START + 2 * HOUR, 6),
    ]


def test_many_writers_lose_no_row_and_leave_few_files(tmp_path, archive):
    def poll(hour):
        return append(FeedArchive(tmp_path, ObservationFeed(service="upload")), hour, hour % 30)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(poll, range(200))) == 200

    assert archive.read().sort("time")["temp_c"].to_list() == [hour % 30 for hour in range(200)]
    assert len(parts_in(archive.folder)) <= MOST_LOOSE_PARTS + 1


def test_a_damaged_part_is_named_and_costs_no_new_row(archive):
    append(archive, 0, 5)
    (part,) = parts_in(archive.folder)
    whole = part.read_bytes()
    part.write_bytes(whole[:-9])

    assert append(archive, 0, 6, late_h=1) == 1
    with pytest.raises(RunError, match="damaged"):
        archive.read()
    part.write_bytes(whole)
    assert archive.read()["temp_c"].to_list() == [5, 6]


def test_omnis_forecasts_are_dated_by_their_fetch_and_rain_by_its_hours_end(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "omni.sqlite")) as db, db:
        db.executescript("""
            CREATE TABLE forecast_runs (id, latitude, longitude, completed_at);
            CREATE TABLE provider_results (id, run_id, status, fetched_at);
            CREATE TABLE source_forecasts (id, provider_result_id, provider, model);
            CREATE TABLE hourly_points (source_forecast_id, timestamp_unix, temperature,
                precipitation);
            INSERT INTO forecast_runs VALUES (1, 52.1, 5.2, '2026-03-27T00:11:00+00:00');
            INSERT INTO provider_results VALUES (1, 1, 'success', '2026-03-27T00:10:00.5+00:00');
            INSERT INTO source_forecasts VALUES (1, 1, 'open_meteo', 'gfs'),
                (2, 1, 'met_norway', 'met_norway');
        """)
        points = [(n, START.timestamp() + 3600 * h, 10 + h, h) for n in (1, 2) for h in range(3)]
        db.executemany("INSERT INTO hourly_points VALUES (?, CAST(? AS INT), ?, ?)", points)

    rows = read_omni(path, 52.101, 5.2)

    assert set(rows["issued_at"]) == {START + timedelta(minutes=10)}
    assert rows.select("source", "temp_c", "precip_mm").rows() == [
        *(("open_meteo_gfs", 11, 1), ("open_meteo_gfs", 12, 2)),
        *(("met_norway", 11, 0), ("met_norway", 12, 1)),
    ]
    with pytest.raises(InputError, match="within 25 km"):
        read_omni(path, 5.2, 52.1)
