"""A site's jobs, its two schedules, and the sensor that brings maintenance forward."""

from pathlib import Path

import dagster as dg

from gyre_assets.engine.assets import Naming
from gyre_assets.releases.triggers import Noticed, look
from gyre_kernels.core.errors import GyreError
from gyre_resources.core.clock import read_clock
from gyre_resources.core.project import Project
from gyre_resources.forecast.site import load_site

SENSOR_EVERY_S = 15
UNFINISHED = [
    dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")
]


def site_automation(path: Path, project: Project, key_prefix: tuple[str, ...]) -> dg.Definitions:
    site, naming = load_site(path), Naming(key_prefix)

    def named(name: str) -> str:
        return naming.identifier(f"sites/{site.name}/{name}")

    def steps(*parts: str) -> dg.AssetSelection:
        return dg.AssetSelection.assets(*(naming.key(f"sites/{site.name}/{p}") for p in parts))

    issue = dg.define_asset_job(
        named("issue"),
        steps("forecasts", "truth").upstream() | steps("forecast"),
        description="Gather what has arrived, and issue a forecast.",
    )
    maintain = dg.define_asset_job(
        named("maintain"),
        steps("forecast", "pruning").upstream(),
        description="Backtest, elect, gate, release, and prune.",
    )

    @dg.sensor(
        name=named("promotion_due"),
        job=maintain,
        minimum_interval_seconds=SENSOR_EVERY_S,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="On new live scores, a failing gate, or a change of code or configuration.",
    )
    def promotion_due(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if context.instance.get_runs_count(
            dg.RunsFilter(job_name=maintain.name, statuses=UNFINISHED)
        ):
            return dg.SensorResult(skip_reason="Maintenance is under way.")
        before = Noticed.model_validate_json(context.cursor or "{}")
        try:
            cause, after = look(load_site(path), project.var, read_clock().now, before)
        except GyreError as error:
            raise dg.Failure(str(error)) from None
        requests = [dg.RunRequest(tags={"gyre/cause": cause})] if cause else []
        return dg.SensorResult(requests, cursor=after.model_dump_json())

    schedules = [
        dg.ScheduleDefinition(
            name=named(f"{name}_schedule"),
            job=job,
            cron_schedule=cron,
            execution_timezone=site.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
        for name, job, cron in (
            ("issue", issue, site.schedule.poll),
            ("maintain", maintain, site.schedule.maintain),
        )
    ]
    return dg.Definitions(jobs=[issue, maintain], schedules=schedules, sensors=[promotion_due])
