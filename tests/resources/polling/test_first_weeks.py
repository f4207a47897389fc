"""From `gyre site add` to a forecast that has earned its release."""

import json
from datetime import timedelta

import pytest

from tests.weather_services import HOUR, START, Answer

ADD = ("site", "add", "farm", "--latitude", "52.1", "--longitude", "5.2")


@pytest.mark.slow
def test_from_coordinates_through_weeks_of_polling_to_a_ready_forecast(farm, services):
    added = farm.gyre(*ADD, "--station", "EHAM", "--contact", "me@example.org")
    assert "timezone: Europe/Amsterdam" in added.stdout

    assert farm.json("run", "farm/forecast")["assets"]["sites/farm/poll"] == "succeeded"
    first = farm.json("predict", "farm")
    assert first["status"] == "degraded"
    assert first["hourly"][12]["values"]["temp_c"] is not None
    assert "Open-Meteo.com" in " ".join(first["attribution"])
    assert " of 7" in farm.gyre("status").stdout
    asked = len(services.seen)
    assert set(farm.json("run", "farm/forecast")["assets"].values()) == {"cached"}
    assert len(services.seen) == asked

    faults = [
        Answer(500),
        Answer(429),
        Answer(204),
        Answer(body="{"),
        Answer(body="x", cut_off=True),
    ]
    for turn in range(1, 16 * 4 + 1):
        services.now = START + 6 * HOUR * turn
        services.down = (
            {"open_meteo"} if 20 <= turn < 24 else {"metar"} if 30 <= turn < 38 else set()
        )
        services.dropped = {"gfs_seamless"} if 40 <= turn < 50 else set()
        if turn % 3 == 0:
            services.next[("open_meteo", "met_norway", "metar")[turn // 3 % 3]].append(
                faults[turn % 5]
            )
        farm.poll()

    assert len(farm.archive().observations) == 17 * 24
    assert farm.json("run")["status"] == "succeeded"
    services.now += timedelta(minutes=1)
    forecast = farm.json("predict", "farm")
    assert forecast["status"] == "ready"
    assert forecast["release_ids"]
    assert {hour["methods"]["temp_c"] for hour in forecast["hourly"]} - {"equal_weight"}


def test_an_export_is_read_before_the_site_is_written(farm):
    (farm.root / "log.csv").write_text("time,temp_c,wind\n2026-04-30 10:00,11,18\n")

    refused = farm.gyre(*ADD, "--file", "log.csv", "--set", "timezone=UTC+1")
    assert (refused.returncode, farm.path.exists()) == (2, False)
    assert "units: {wind: UNIT}" in refused.stderr

    farm.gyre(*ADD, "--file", "log.csv", "--set", "timezone=UTC+1", "--set", "units.wind=km/h")
    reading = farm.archive().observations.row(0, named=True)
    assert (reading["time"].hour, reading["wind_speed_ms"]) == (9, 5)
    assert "file: ../log.csv" in farm.path.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Give --timezone"),
        (("--timezone", "Europe/Olso"), "Europe/Oslo"),
        (("--timezone", "UTC", "--station", "IBUDVA5"), "ICAO"),
        (("--timezone", "UTC", "--latitude", "152"), "latitude"),
        (("--timezone", "UTC", "--file", "absent.csv"), "no file"),
    ],
)
def test_a_site_that_cannot_work_is_not_written(farm, arguments, cause):
    done = farm.gyre(*ADD, *arguments, "--json", GYRE_OFFLINE="1")

    assert (done.returncode, farm.path.exists()) == (2, False)
    assert cause in json.dumps(json.loads(done.stdout))


def test_a_site_is_never_overwritten(farm):
    before = farm.write().path.read_text()

    assert farm.gyre(*ADD).returncode == 2
    assert farm.path.read_text() == before
