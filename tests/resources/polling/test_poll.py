import json
import logging
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from gyre_resources.core.steps import Clock
from gyre_resources.polling.endpoints import url_of, why_not
from tests.weather_services import HOUR, START, Answer

ECMWF, GFS, METAR = "open_meteo/ecmwf_ifs025", "open_meteo/gfs_seamless", "metar/EHAM"
ONE_MODEL = "[{service: open_meteo, models: [gfs_seamless]}]"
MET_NORWAY = "[{service: met_norway, contact: me@example.org}]"


def statuses(requests):
    return {label: request["status"] for label, request in requests.items()}


@pytest.fixture
def recorded(shared_data):
    return lambda name: (shared_data / "services" / name).read_text()


def test_a_poll_archives_only_the_future_and_dates_it_by_its_arrival(farm, services):
    assert set(statuses(farm.write().poll()).values()) == {"polled"}

    archive = farm.archive()
    assert archive.sources == ("ecmwf_ifs025", "gfs_seamless", "met_norway")
    assert archive.forecasts["valid_at"].min() > START
    assert (
        set(archive.forecasts["available_at"])
        == set(archive.observations["available_at"])
        == {START}
    )
    assert len(archive.observations) == 24
    assert [seen.query["models"] for seen in services.asked("open_meteo")] == [
        "ecmwf_ifs025",
        "gfs_seamless",
    ]


def test_nothing_is_asked_before_it_is_due_and_a_repeated_answer_adds_nothing(farm, services):
    farm.write().poll()
    before, asked = farm.archive(), len(services.seen)

    services.now += timedelta(minutes=5)
    assert set(statuses(farm.poll()).values()) == {"skipped"}
    assert len(services.seen) == asked

    services.now += timedelta(minutes=10)
    assert statuses(farm.poll()) == {
        ECMWF: "polled",
        GFS: "polled",
        "met_norway": "skipped",
        METAR: "polled",
    }
    services.now += timedelta(minutes=20)
    assert {(r["status"], r["new_rows"]) for r in farm.poll().values()} == {("polled", 0)}
    assert "If-Modified-Since" in services.asked("met_norway")[1].headers
    assert farm.archive().fingerprint(services.now) == before.fingerprint(services.now)


@pytest.mark.parametrize(
    "fault",
    [
        Answer(500, "<html>oops</html>"),
        Answer(503, {"error": True, "reason": "overloaded"}),
        Answer(204),
        Answer(body={"hourly": {"time": ["2026-05-01T07:00"] * 99}}, cut_off=True),
        Answer(body='{"hourly": {"time": ["2026-05'),
        Answer(body="<html>Please log in</html>"),
        Answer(body=[1, 2]),
        Answer(
            body={
                "hourly_units": {"time": "unixtime", "temperature_2m": "°C"},
                "hourly": {"time": [1, 2], "temperature_2m": [1, 2, 3]},
            }
        ),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_stops_no_other(
    farm, services, pauses_s, fault
):
    services.next["open_meteo"] = [fault] * 4

    done = farm.write().gyre("poll", "farm", "--json")

    assert done.returncode == 1
    requests = json.loads(done.stdout)["requests"]
    assert statuses(requests) == {
        ECMWF: "failed",
        GFS: "polled",
        "met_norway": "polled",
        METAR: "polled",
    }
    assert pauses_s == [2, 6, 2]
    assert farm.archive().sources == ("gfs_seamless", "met_norway")


def test_a_short_retry_after_is_waited_for(farm, services, pauses_s):
    services.next["open_meteo"] = [Answer(429, headers={"Retry-After": "11"})]

    assert farm.write().poll()[ECMWF]["status"] == "polled"
    assert pauses_s == [11]


def test_a_throttled_service_is_left_alone_for_all_its_models(farm, services):
    reason = {"error": True, "reason": "Hourly API request limit exceeded"}
    services.next["open_meteo"] = [Answer(429, reason, {"Retry-After": "7200"})]

    assert "Hourly API request limit" in farm.write().poll()[GFS]["problem"]
    services.now += HOUR
    assert statuses(farm.poll())[ECMWF] == "skipped"
    assert len(services.asked("open_meteo")) == 1
    services.now += HOUR
    assert statuses(farm.poll())[ECMWF] == "polled"


def test_a_dropped_model_is_reported_and_not_retried(farm, services, pauses_s):
    services.dropped.add("ecmwf_ifs025")

    assert "No data is available" in farm.write().poll()[ECMWF]["problem"]
    assert not pauses_s
    assert "No data is available" in farm.gyre("status").stdout


def test_metar_reaches_back_over_an_outage_instead_of_retrying(farm, services):
    farm.write(ONE_MODEL).poll()
    services.now += 30 * HOUR
    services.next["metar"] = [Answer(500)]
    assert farm.poll()[METAR]["status"] == "failed"
    assert len(services.asked("metar")) == 2

    services.now += HOUR

    assert farm.poll()[METAR]["new_rows"] == 31


def test_an_unknown_airport_is_named(farm):
    requests = farm.write(ONE_MODEL, "[{service: metar, station: XXXX}]").poll()

    assert "no report from XXXX" in requests["metar/XXXX"]["problem"]


def test_a_key_is_sent_and_reaches_no_record_or_log(farm, services, caplog):
    caplog.set_level(logging.DEBUG)
    key = "s3cr3t/k+y"
    farm.write("[{service: open_meteo, models: [gfs_seamless], api_key_env: METEO_KEY}]")
    services.next["open_meteo"] = [Answer(400, {"reason": f"The key {key} is not valid"})]

    done = farm.gyre("poll", "farm", METEO_KEY=key)

    assert services.asked("open_meteo")[0].query["apikey"] == key
    assert "The key *** is not valid" in done.stdout
    assert "apikey=***" in caplog.text
    written = [path.read_bytes() for path in farm.root.rglob("*") if path.is_file()]
    assert b"s3cr3t" not in b"".join([*written, (caplog.text + done.stdout + done.stderr).encode()])


def test_a_key_pasted_into_the_site_file_is_refused_without_being_repeated(farm):
    done = farm.write("[{service: open_meteo, api_key_env: s3cr3tKey}]").gyre("poll", "farm")

    assert done.returncode == 2
    assert "environment variable" in done.stderr
    assert "s3cr3t" not in done.stderr


def test_met_norway_is_not_asked_without_a_contact(farm, services):
    done = farm.write("[{service: met_norway}]").gyre("poll", "farm")

    assert (done.returncode, services.seen) == (2, [])
    assert "contact" in done.stderr


def test_offline_asks_nothing(farm, services):
    assert set(statuses(farm.write().poll(GYRE_OFFLINE="1")).values()) == {"skipped"}
    assert not services.seen


def test_a_rehearsal_may_not_poll_a_real_service(monkeypatch):
    monkeypatch.setenv("GYRE_OFFLINE", "")

    assert "GYRE_NOW" in why_not("metar", Clock(START, overridden=True))
    assert why_not("metar", Clock(START)) is None
    assert url_of("open_meteo", paid=True) == "https://customer-api.open-meteo.com/v1/forecast"


def test_recorded_open_meteo_replies(farm, services, recorded):
    reply = json.loads(recorded("open_meteo_four_models.json"))
    services.now = datetime.fromtimestamp(reply["hourly"]["time"][9], UTC)
    services.next["open_meteo"] = [Answer(body=reply)]

    farm.write("[{service: open_meteo, models: [meteofrance_seamless]}]", "[]").poll()

    rows, hourly = farm.archive().forecasts, reply["hourly"]
    assert rows["valid_at"].dt.epoch("s").to_list() == hourly["time"][10:]
    assert rows["temp_c"].to_list() == pytest.approx(
        hourly["temperature_2m_meteofrance_seamless"][10:]
    )


def test_recorded_reply_for_an_uncovered_point(farm, services, recorded):
    services.next["open_meteo"] = [Answer(body=recorded("open_meteo_not_covered_nan.txt"))] * 3

    assert "not as documented" in farm.write(ONE_MODEL).poll()[GFS]["problem"]


@pytest.mark.parametrize("name", ["metno_complete_london.json", "metno_compact_new_york.json"])
def test_recorded_met_norway_rain_moves_to_the_hour_that_it_ends(farm, services, recorded, name):
    reply = json.loads(recorded(name))
    steps = reply["data"]["properties"]["timeseries"]
    steps[5]["data"]["next_1_hours"]["details"]["precipitation_amount"] = 7.5
    services.now = datetime.fromisoformat(steps[0]["time"])
    stamps = {key: reply["headers"][key] for key in ("Date", "Expires", "Last-Modified")}
    services.next["met_norway"] = [Answer(203, reply["data"], stamps)]

    assert "retiring" in farm.write(MET_NORWAY, "[]").poll()["met_norway"]["note"]

    rows = farm.archive().forecasts
    wet = rows.filter(precip_mm=7.5).row(named=True)
    assert wet["valid_at"] == datetime.fromisoformat(steps[6]["time"])
    assert wet["temp_c"] == pytest.approx(steps[6]["data"]["instant"]["details"]["air_temperature"])
    assert rows.filter(pl.col("valid_at").diff() > HOUR)["precip_mm"].count() == 0
    services.now += timedelta(minutes=29)
    assert farm.poll()["met_norway"]["status"] == "skipped"


def test_recorded_metar_with_a_special_report(farm, services, recorded):
    reports = json.loads(recorded("aviationweather_metar.json"))
    routine = reports[1]
    special = routine | {"obsTime": routine["obsTime"] + 1200, "metarType": "SPECI"}
    special |= {"precip": 0.05, "wdir": "VRB", "wgst": 20}
    later = routine | {"obsTime": routine["obsTime"] + 3600, "precip": 0.1}
    services.now = datetime(2026, 7, 29, 15, 7, tzinfo=UTC)
    services.next["metar"] = [Answer(body=[later, special, *reports])]

    farm.write("[{service: demo}]", "[{service: metar, station: KJFK}]").poll()

    rows = farm.archive().observations
    assert rows["time"][0] == datetime(2026, 7, 29, 13, 51, tzinfo=UTC)
    first = rows.select("temp_c", "wind_speed_ms", "pressure_sea_hpa").row(0)
    assert first == pytest.approx((23.9, 3.601, 1000.2), abs=1e-3)
    assert rows["precip_mm"].to_list() == pytest.approx([0, None, 2.54])
    assert rows["wind_dir_deg"].to_list() == [290, None, 290]
