"""Station files as their owners have them."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

# The file, the zone of its clock, and a row's time, temperature and wind.
REAL = [
    ("ambient_weather_dashboard.csv", None, "2023-09-01T02:40", 27.0, 0.97),
    ("ecowitt_sd_card_german.csv", "Europe/Berlin", "2025-01-01T05:57", -7.4, 0.39),
    ("davis_weatherlink_downld02.txt", "Europe/Madrid", "2021-02-12T00:10", 7.3, 1.33),
    ("wunderground_airport_history.csv", None, "2011-12-04T09:53", 2.78, 1.56),
    ("noaa_lcd_v1_imperial.csv", None, "2020-01-01T05:52", 4.44, 4.02),
    ("noaa_lcd_v2_metric.csv", None, "2023-01-01T06:54", -3.3, 2.6),
    ("environment_canada_hourly.csv", "America/Resolute", "2019-08-01T06:00", 5.5, 10.83),
    ("dwd_poi_report.csv", None, "2020-04-06T08:00", -3.1, 3.89),
    ("dwd_cdc_hourly_temperature.txt", None, "2018-09-15T00:00", 13.7, None),
    ("knmi_hourly.txt", None, "2000-01-01T01:00", 4.9, 3.0),
]
CLEAN = "time,temp_c,wind_speed_ms\n2026-03-13 06:00,1.5,2\n2026-03-13 18:00,-2.5,4\n"
RESAVED = {
    "semicolons": "time;temp_c;wind_speed_ms\r\n13.03.2026 06:00;1,5;2\r\n13.03.2026 18:00;-2,5;4",
    "title": "\ufeffMy station,,\n,,\n" + CLEAN + ",,\n\n",
    "capitals": CLEAN.upper().replace(",", "\t"),
    "american": "Date,Time,Temp (°F),Wind (km/h)\n3/13/26,6:00 AM,34.7,7.2\n"
    "3/13/26,6:00 PM,27.5,14.4",
    "serial days": "time,temp_c,wind_speed_ms\n46094.25,1.5,2\n46094.75,−2.5,4",
    "pandas": "Year,Month,Day,Hour,temp_c,wind_speed_ms\n2026.0,3.0,13.0,6.0,1.5,2\n"
    "2026.0,3.0,13.0,18.0,-2.5,4",
    "units in cells": "time,Temperature,Wind\n2026-03-13 18:00,-2.5 °C,4 m/s\n"
    "2026-03-13 06:00,1.5 °C,2 m/s",
    "indoors first": "time,Indoor Temperature (C),Outdoor Temperature (C),Wind (m/s)\n"
    "2026-03-13 06:00,21,1.5,2\n2026-03-13 18:00,21,-2.5,4",
}


@pytest.fixture
def inspect(gyre_here, tmp_path):
    def answer(source, *settings, zone="UTC"):
        if isinstance(source, str):
            (path := tmp_path / "export.csv").write_text(source, "utf-8", newline="")
        else:
            path = source
        options = [f"--set={setting}" for setting in settings]
        options += [f"--timezone={zone}"] if zone else []
        return json.loads(gyre_here("inspect", path, *options, "--json").stdout)

    return answer


@pytest.mark.parametrize(("name", "zone", "time", "temp_c", "wind_ms"), REAL)
def test_each_real_export_gives_its_right_readings(
    inspect, shared_data, name, zone, time, temp_c, wind_ms
):
    rows = inspect(shared_data / "station-exports" / name, zone=zone)["rows"]

    (row,) = (row for row in rows if row["time"] == f"{time}:00Z")
    assert [row["temp_c"], row.get("wind_speed_ms")] == pytest.approx([temp_c, wind_ms], abs=0.011)


@pytest.mark.parametrize(("name", "zone"), [row[:2] for row in REAL[:7] if ".csv" in row[0]])
def test_a_real_export_reads_the_same_from_a_continental_spreadsheet(
    inspect, shared_data, tmp_path, name, zone
):
    def with_comma(cell):
        return cell.replace(".", ",") if cell.lstrip("-").replace(".", "", 1).isdigit() else cell

    original, resaved = shared_data / "station-exports" / name, tmp_path / name
    with original.open(encoding="utf-8-sig") as source, resaved.open("w", encoding="utf-8") as out:
        csv.writer(out, delimiter=";").writerows(map(with_comma, row) for row in csv.reader(source))

    assert inspect(resaved, zone=zone)["rows"] == inspect(original, zone=zone)["rows"]


@pytest.mark.parametrize("text", RESAVED.values(), ids=RESAVED)
def test_a_file_reads_the_same_however_it_was_saved(inspect, text):
    assert inspect(text)["rows"] == [
        {"time": "2026-03-13T06:00:00Z", "temp_c": 1.5, "wind_speed_ms": 2},
        {"time": "2026-03-13T18:00:00Z", "temp_c": -2.5, "wind_speed_ms": 4},
    ]


@pytest.mark.parametrize(
    ("text", "zone", "needed", "setting", "expected"),
    [
        (CLEAN, None, "timezone", "timezone=UTC+2", {"time": "2026-03-13T04:00:00Z"}),
        ("time,Temp\n2026-03-13 06:00,50", "UTC", "units", "units.temperature=F", {"temp_c": 10}),
        (
            "time,temp_c\n03/04/2026 06:00,5",
            "UTC",
            "date_order",
            "date_order=mdy",
            {"time": "2026-03-04T06:00:00Z"},
        ),
        (
            "time,Temp (C),Temp (C)\n2026-03-13 06:00,21,5",
            "UTC",
            "columns",
            "columns.temp_c=3",
            {"temp_c": 5},
        ),
        (
            "time,Indoor Temperature (C),Garden (C)\n2026-03-13 06:00,21,5",
            "UTC",
            "columns",
            "columns.temp_c=Garden (C)",
            {"temp_c": 5},
        ),
    ],
)
def test_what_is_ambiguous_names_the_setting_that_settles_it(
    inspect, text, zone, needed, setting, expected
):
    assert needed in inspect(text, zone=zone)["error"]["remedy"]
    assert expected.items() <= inspect(text, setting, zone=zone)["rows"][0].items()


def test_a_cell_that_is_no_number_is_named_with_its_line(inspect):
    error = inspect(CLEAN.replace("-2.5", "2.5?"))["error"]

    assert "'2.5?' under 'temp_c'" in error["problem"]
    assert error["place"].endswith("export.csv:3")


def test_the_hour_that_comes_twice_is_told_apart_by_its_order(inspect):
    hours = "".join(f"2026-10-25 0{hour}:30,{n}\n" for n, hour in enumerate([1, 2, 2, 3]))

    rows = inspect("time,temp_c\n" + hours, zone="Europe/Oslo")["rows"]

    assert [(row["time"][11:16], row["temp_c"]) for row in rows] == [
        ("23:30", 0),
        ("00:30", 1),
        ("01:30", 2),
        ("02:30", 3),
    ]


def test_ambientweather2sqlites_database_is_read_in_the_units_that_it_notes(inspect, tmp_path):
    units = {"outTemp": "fahrenheit", "avgwind": "mph", "RelPress": "inch_Hg", "eventrain": "inch"}
    with closing(sqlite3.connect(path := tmp_path / "aw.db")) as db, db:
        db.execute(f"CREATE TABLE observations (ts TIMESTAMP, inTemp, {', '.join(units)})")
        db.executemany(
            "INSERT INTO observations VALUES (?, 70, 50, 10, 30, ?)",
            [("2026-03-13 06:00:00.123000", 0.1), ("2026-03-13 06:01:00.456000", 0.12)],
        )
        db.execute("CREATE TABLE aw2sqlite_sensor_columns (column_name, unit)")
        db.executemany("INSERT INTO aw2sqlite_sensor_columns VALUES (?, ?)", units.items())

    _, row = inspect(path, zone=None)["rows"]

    assert row.pop("time") == "2026-03-13T06:01:00Z"
    metric = {"temp_c": 10, "wind_speed_ms": 4.47, "pressure_sea_hpa": 1015.917}
    assert row == pytest.approx(metric | {"rain_counter_mm": 3.048, "precip_mm": 0.508}, abs=1e-3)
