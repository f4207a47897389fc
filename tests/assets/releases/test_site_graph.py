import io
import json
from pkgutil import resolve_name

import dagster as dg
import pytest

from gyre_assets.definitions import build_definitions
from gyre_assets.releases.steps import release_steps
from gyre_assets.releases.triggers import Noticed, look
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_resources.core.project import Project
from gyre_resources.releases import promotion
from tests.projects import attempt_all
from tests.releases import DAY, HOUR, NOW, START, Station, at, env, methods_of

RIPE = START + 9 * DAY + 7 * HOUR
FAILS_DAILY = """
from gyre_kernels.forecast.methods import Method

class Fragile(Method):
    def predict(self, cases, earlier):
        assert self.setting.product != "daily", "no days, please"
        return self.abstain(cases)
"""


@pytest.fixture
def station(tmp_path):
    return Station.create(tmp_path, days=15)


def run(station, now=RIPE, **options):
    return attempt_all(station.root, clock=at(now), **options)


def computed(attempts):
    return {name for name, attempt in attempts.items() if attempt.status != "cached"}


def test_a_run_releases_serves_and_draws_and_then_has_nothing_to_do(station):
    first = run(station)
    release, forecast = (first[name].result.outcome.outputs for name in ("release", "forecast"))
    assert (forecast["status"], forecast["release_ids"]) == ("ready", [release["release_id"]])
    for step in release_steps(station.path, Project.locate(station.root)):
        result = first[step.kind].result
        resolve_name(step.plot)(result.outcome, result.folder).savefig(io.BytesIO(), dpi=30)

    assert computed(run(station)) == {"election", "release"}  # they read the ledger, which moved
    assert computed(run(station)) == set()

    station.configure("elevation_m: 300\n")
    after = run(station, RIPE + HOUR)["forecast"].result.outcome.outputs
    assert after["status"] == "ready"
    assert after["release_ids"] != forecast["release_ids"]


def test_one_products_failed_backtest_stops_maintenance_once_the_others_are_promoted(station):
    (station.path.parent / "fragile.py").write_text(FAILS_DAILY)
    station.configure("methods: {fragile: 'fragile.py:Fragile'}\n")
    attempts = run(station)
    assert "evaluation_failed" in str(attempts["release"].error)
    assert attempts["pruning"].status == "skipped"
    assert station.serve(RIPE)["status"] == "ready"


def materialise(station, selection):
    definitions = build_definitions(station.root)
    job = dg.define_asset_job("alone", selection)
    whole = dg.Definitions.merge(definitions, dg.Definitions(jobs=[job]))
    return whole.resolve_job_def("alone").execute_in_process(raise_on_error=False)


RELEASE = dg.AssetSelection.assets(["sites", "yard", "release"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "selection", [RELEASE, (RELEASE.upstream(1)).without_checks()], ids=["alone", "unchecked"]
)
def test_no_selection_gets_past_a_gate_that_blocks(station, monkeypatch, selection):
    def refuse(content):
        raise LedgerError("context_conflict", "two contexts")

    monkeypatch.setattr(promotion, "require_publishable", refuse)
    monkeypatch.setattr("gyre_resources.engine.keys.IMPORTED_AT_NS", float("inf"))
    monkeypatch.setenv("GYRE_NOW", RIPE.isoformat())
    assert not materialise(station, selection).success
    assert station.ledger.sequence() == 0
    (report,) = map(json.loads, station.files("maintenance/*").values())
    assert report["error"]["kind"] == "context_conflict"


@pytest.mark.slow
def test_the_release_alone_and_unchecked_still_demotes_a_failing_method(station, monkeypatch):
    station.configure("pins: {temp_c: 'source:west'}\n")
    run(station)
    assert [methods_of(station.serve(RIPE + day * DAY)) for day in (1, 2)] == [{"source:west"}] * 2
    end = RIPE + 3 * DAY

    checks = run(station, end, select=["election"])["election"].result.outcome.checks
    assert (checks["live_gate"].passed, checks["promises_kept"].passed) == (True, False)
    row = next(r for r in checks["live_gate"].details["slices"] if r["slice"].endswith("3-6h"))
    assert (row["verdict"], row["serves"]) == ("fail", "median")
    assert [row["promised"], row["error"]] == pytest.approx([5, 5], abs=0.4)

    monkeypatch.setenv("GYRE_NOW", end.isoformat())
    assert materialise(station, RELEASE.without_checks()).success
    assert station.serve(end)["hourly"][3]["methods"]["temp_c"] == "median"


def test_each_cause_brings_maintenance_forward_once(station):
    noticed = Noticed()

    def causes(now):
        nonlocal noticed
        first, noticed = look(station.site, station.var, now, noticed)
        second, noticed = look(station.site, station.var, now, noticed)
        assert second is None
        return first

    station.backtest("ridge", kind="synthetic")
    assert causes(NOW) is None
    station.backtest("source:west")
    assert causes(NOW) == "new live scores have landed"
    station.release("source:west", NOW + DAY)
    assert causes(NOW + DAY) is None  # they were promoted already

    for day in (1, 2, 3):
        station.serve(NOW + day * DAY)
    assert causes(NOW + 5 * DAY) == "a method in service is failing the live gate"
    assert causes(NOW + 5 * DAY + HOUR) is None

    station.configure("elevation_m: 300\n")
    assert causes(NOW + 5 * DAY) == "the code or the configuration has changed"
    station.release("ridge", NOW + 5 * DAY)
    assert causes(NOW + 5 * DAY) is None
    station.configure()
    assert causes(NOW + 5 * DAY) == "the code or the configuration has changed"


@pytest.mark.slow
def test_under_a_real_daemon_the_sensor_promotes_and_the_schedule_issues(
    station, gyre_here, dagster_dev
):
    station.configure('schedule: {poll: "* * * * *", maintain: "0 0 1 1 *"}\n')
    assert gyre_here("backtest", "yard", cwd=station.root, env=env(RIPE)).returncode == 0

    with dagster_dev(station.root, env=env(RIPE)) as server:

        def succeeded(tag):
            runs = [run for run in server.runs() if tag in run["tags"]]
            assert "FAILURE" not in [run["status"] for run in runs]
            return [run for run in runs if run["status"] == "SUCCESS"]

        promoted = server.wait_for(lambda: succeeded("dagster/sensor_name"), "the sensor")
        issued = server.wait_for(lambda: succeeded("dagster/schedule_name"), "the schedule")
        assert len(server.materialisations("sites/yard/scores")) == 1

    assert [run["tags"]["gyre/cause"] for run in promoted] == ["new live scores have landed"]
    assert issued[0]["jobName"] == "sites__yard__issue"
    assert station.ledger.sequence() == 1
    assert station.served.has(RIPE)


def test_the_nightly_schedule_runs_the_whole_chain_in_the_sites_time(station):
    definitions = build_definitions(station.root, key_prefix="farm")
    schedule = definitions.resolve_schedule_def("farm__sites__yard__maintain_schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == (
        "30 2 * * *",
        "Europe/Stockholm",
    )
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    keys = definitions.resolve_job_def(schedule.job_name).asset_layer.executable_asset_keys
    assert {"scores", "election", "release", "forecast", "pruning"} <= {k.path[-1] for k in keys}
