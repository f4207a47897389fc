import io
import json
import subprocess
import sys
from datetime import datetime

import polars as pl
import pytest
import yaml

import gyre
from gyre_assets.releases.status import site_status
from gyre_resources.core.project import Project
from tests.processes import environment
from tests.releases import DAY, HOUR, NOW, START, Station, at, env


@pytest.fixture
def station(tmp_path):
    return Station.create(tmp_path, days=11)


@pytest.fixture
def ask(gyre_here, tmp_path):
    def answer(*arguments, now=NOW, status=0):
        done = gyre_here(*arguments, "--json", cwd=tmp_path, env=env(now))
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return answer


def real_site(root, folder, kind):
    place = json.loads((folder / "site.json").read_text())
    site = {key: place[key] for key in ("latitude", "longitude", "timezone")} | {
        "forecasts": [{"file": str(folder / "forecasts.parquet"), "kind": kind}],
        "observations": [{"file": str(folder / "observations.parquet")}],
    }
    (root / "sites").mkdir()
    (root / "sites" / "real.yaml").write_text(yaml.safe_dump(site))


@pytest.mark.parametrize(
    ("name", "now"), [("stockholm", "2025-08-24T09:00Z"), ("statham", "2026-06-22T18:00Z")]
)
def test_a_real_live_archive_earns_a_release_that_serves(ask, tmp_path, shared_data, name, now):
    real_site(tmp_path, shared_data / "sites" / name, "live")
    now = datetime.fromisoformat(now)
    runs = {run["product"]: run["id"] for run in ask("backtest", "real", now=now)["evaluations"]}
    promoted, forecast = ask("promote", "real", now=now), ask("predict", "real", now=now)
    assert promoted["outcome"] == "approved"
    assert (forecast["status"], forecast["release_ids"]) == ("ready", [promoted["release_id"]])
    why = ask("why", "real", "temp_c", "--lead", 6, now=now)
    assert (why["release_id"], why["evaluation_id"]) == (promoted["release_id"], runs["hourly"])
    assert why["method"] == forecast["hourly"][5]["methods"]["temp_c"]
    assert ask("releases", "check", "real", now=now)["diagnostics"] == []


def test_a_real_backfill_is_scored_and_gets_no_release(ask, tmp_path, shared_data):
    real_site(tmp_path, shared_data / "sites" / "budva", "synthetic")
    now = datetime.fromisoformat("2024-02-02T12:00Z")
    (run,) = ask("backtest", "real", "--products", "hourly", now=now)["evaluations"]
    promoted = ask("promote", "real", now=now)
    assert (run["status"], promoted["outcome"], promoted["release_id"]) == (
        "completed",
        "pending",
        None,
    )
    assert "synthetic" in ask("predict", "real", now=now)["reason"]


def test_replay_gives_what_nightly_maintenance_serves_and_publishes_nothing(station, ask):
    end = START + 11 * DAY
    ask(
        "replay",
        "yard",
        "--out",
        "all.parquet",
        "--from",
        "2026-03-09",
        "--variables",
        "temp_c",
        now=end,
    )
    assert not station.files()
    rows = pl.read_parquet(station.root / "all.parquet")
    assert (rows["issued_at"].min(), set(rows["variable"])) == (START + 8 * DAY, {"temp_c"})

    for day in range(6, 11):
        ask("backtest", "yard", now=START + day * DAY)
        ask("promote", "yard", now=START + day * DAY)
    issued_at = START + 10 * DAY + 6 * HOUR
    document = ask("predict", "yard", now=issued_at)
    for product in ("minutely", "hourly", "daily"):
        replayed = rows.filter(product=product, issued_at=issued_at).sort("valid_at")
        assert replayed.select("method", "forecast", "q90").rows() == [
            (p["methods"]["temp_c"], p["values"]["temp_c"], p["quantiles"]["temp_c"]["q90"])
            for p in document[product]
        ]
    assert document["status"] == "ready"


def test_people_read_the_sites_units_and_programs_get_metric(station, gyre_here, ask):
    station.configure("units: us\n")
    celsius = ask("predict", "yard")["hourly"][0]["values"]["temp_c"]
    lines = gyre_here("predict", "yard", cwd=station.root, env=env(NOW)).stdout.splitlines()
    assert lines[:2] == [
        "yard, issued Tue 03 Mar 2026 08:00 CET",
        "Degraded: no release has been approved yet.",
    ]
    first_hour = next(line for line in lines if line.startswith("Tue 09:00"))
    assert first_hour.split()[2] == f"{celsius * 1.8 + 32:.0f}"


def test_each_command_has_words_for_people(station, gyre_here):
    station.backtest("ridge")
    for command, words in {
        "promote yard --dry-run": "would be approved",
        "promote yard": "Approved release",
        "predict yard": "Ready, from release",
        "why yard temp_c --lead 4": "runner-up",
        "why yard temp_max_c --lead 30": "no method has been elected",
        "releases list yard": "10 of 10",
        "releases skill yard": "too early: 10",
        "releases check yard": "sound",
        "releases prune yard": "1 are kept",
    }.items():
        assert words in gyre_here(*command.split(), cwd=station.root, env=env(NOW)).stdout


def test_damage_is_exit_1_with_a_typed_diagnostic(station, ask):
    station.release("ridge")
    (station.ledger.events / "00000001.json").write_text("{")
    assert ask("promote", "yard", status=1)["error"]["kind"] == "unreadable_event"
    for command in ("check", "prune"):
        (diagnostic,) = ask("releases", command, "yard", status=1)["diagnostics"]
        assert diagnostic["kind"] == "unreadable_event"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("predict yarn", "Did you mean 'yard'?"),
        ("predict yard --at 2030-01-01", "in the future"),
        ("predict yard --at 03/02/2026", "is not a time"),
        ("why yard temp --lead 3", "Did you mean 'temp_c'?"),
        ("why yard temp_c --lead nan", "is not a lead"),
        ("why yard temp_c --at 2026-03-02", "no forecast was issued"),
        ("replay yard --out sites/forecasts.parquet", "one of the site's archives"),
        ("replay yard --out r.parquet --from 2027-01-01 --products daily", "no forecast to replay"),
        ("releases import yard sites/yard.yaml", "not a release file"),
    ],
)
def test_bad_input_is_exit_2_with_a_remedy(station, ask, command, words):
    error = ask(*command.split(), status=2)["error"]
    assert words in f"{error['problem']} {error['remedy']}"


@pytest.mark.parametrize(
    "time", ["2026-03-03 06:00", "2026-03-03t06:00z", "2026-03-03T07:00+01:00"]
)
def test_an_issue_time_may_be_spelt_in_several_ways(station, ask, time):
    assert ask("predict", "yard", "--at", time)["issued_at"] == "2026-03-03T06:00:00Z"


def test_status_shows_the_way_to_the_first_release(station):
    def status():
        return site_status(station.path, Project.locate(station.root), at(NOW))

    assert status()["forecasts from north"] == "60 min ago"
    assert status()["days of cases"] == "2 of 7"
    assert status()["next"].endswith("2026-03-08")
    assert station.release("ridge").release_id == status()["release"]


def test_python_gets_the_same_forecast_from_a_file_or_a_dict(station, ask, monkeypatch):
    station.release("ridge")
    monkeypatch.setenv("GYRE_NOW", NOW.isoformat())
    forecast = gyre.predict(station.path)
    assert (forecast.status, forecast.as_json()) == ("ready", ask("predict", "yard"))
    sampled = forecast.sample([NOW + 99 * HOUR, "2026-03-03 09:10"])["temp_c"].to_list()
    assert sampled == [None, forecast.hourly[1]["values"]["temp_c"]]
    forecast.plot().savefig(io.BytesIO(), dpi=30)

    monkeypatch.chdir(station.path.parent)
    assert gyre.predict(yaml.safe_load(station.path.read_text())).status == "degraded"
    with pytest.raises(gyre.InputError, match="latitude"):
        gyre.predict({"latitude": 100})


def test_predict_imports_nothing_that_it_does_not_need(station):
    station.release("ridge")
    command = [sys.executable, "-X", "importtime", "-m", "gyre", "predict", "yard"]
    settings = {"cwd": station.root, "env": environment(env(NOW))}
    done = subprocess.run(command, **settings, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"dagster", "scipy", "matplotlib", "httpx2"}
