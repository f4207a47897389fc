"""What a site's steps do. Each leaves a small table, from which its plot is drawn."""

import shutil
from datetime import datetime, timedelta

import polars as pl

from gyre_assets.forecast.steps import SiteInputs
from gyre_kernels.forecast import health
from gyre_kernels.forecast.archive import Archive, digest_rows
from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES, PRODUCTS
from gyre_kernels.forecast.truth import hourly_truth
from gyre_resources.core.steps import Job, Json, Outcome, Verdict
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.evaluate import evaluate
from gyre_resources.forecast.evaluations import PREVIEW, scores_path
from gyre_resources.forecast.fitted import plan_for

PREVIEWED = timedelta(days=7)


def forecasts(inputs: SiteInputs, job: Job) -> Outcome:
    archive = _archive(inputs, job)
    rows, issued_at = archive.forecasts, pl.col("issued_at")
    newest = rows.filter(issued_at == issued_at.max().over("source"))
    newest.select("source", "valid_at", *archive.variables).write_parquet(job.folder / PREVIEW)
    described = {"sources": list(archive.sources), "kind": inputs.site.kind}
    expected = [source for feed in inputs.site.feeds if feed.folder for source in feed.sources]
    checks = _verdicts(sources_fresh=health.stale_sources(archive, expected, _as_of(job)))
    return Outcome(_summary(rows, "issued_at") | described | _label(inputs), checks=checks)


def observations(inputs: SiteInputs, job: Job) -> Outcome:
    archive = _archive(inputs, job)
    rows = archive.observations
    observed = [name for name in HOURLY_VARIABLES if name != "pop" and rows[name].count()]
    _last_days(rows).select("time", *observed).write_parquet(job.folder / PREVIEW)
    checks = _verdicts(station_reporting=health.silent_station(archive, _as_of(job)))
    return Outcome(_summary(rows, "time") | {"variables": observed} | _label(inputs), checks=checks)


def truth(inputs: SiteInputs, job: Job) -> Outcome:
    archive = _archive(inputs, job)
    readings, averaged = archive.observations, archive.averaged
    revisions = {name: hourly_truth(readings, name, averaged) for name in HOURLY_VARIABLES}
    hours = pl.concat(
        table.unique("time", keep="last", maintain_order=True).with_columns(variable=pl.lit(name))
        for name, table in revisions.items()
    )
    _last_days(hours).write_parquet(job.folder / PREVIEW)
    counts = dict(hours.group_by("variable", maintain_order=True).len().rows())
    checks = _verdicts(no_gaps=health.gaps(hours), no_drift=health.drift(archive, hours))
    outputs = {"fingerprint": digest_rows(hours), "hours": counts}
    return Outcome(outputs | _label(inputs), checks=checks)


def dataset(inputs: SiteInputs, job: Job) -> Outcome:
    archive = _archive(inputs, job)
    station = archive.observations.select("available_at", source=pl.lit("station"))
    (
        pl.concat([archive.forecasts.select("available_at", "source"), station])
        .group_by("source", day=pl.col("available_at").dt.date())
        .len("rows")
        .sort("source", "day")
        .write_parquet(job.folder / PREVIEW)
    )
    outputs = {
        "fingerprint": digest_rows(archive.forecasts, archive.observations),
        "forecast_rows": len(archive.forecasts),
        "observation_rows": len(archive.observations),
        "variables": list(archive.variables),
    }
    if sweep := job.upstream.get("terrain"):
        outputs["terrain"] = sweep.data_version
    return Outcome(outputs | _label(inputs))


def scores(inputs: SiteInputs, job: Job) -> Outcome:
    site, archive, records = inputs.site, _archive(inputs, job), []
    for product in PRODUCTS:
        plan = plan_for(site, product, job.var)
        evaluation = evaluate(site, archive, plan, job.clock, job.var, job.progress)
        table = scores_path(job.var, site.name, evaluation)
        shutil.copyfile(table, job.folder / table.name)
        records.append(evaluation.model_dump(mode="json", exclude={"made_at", "clock_overridden"}))
    return Outcome({"evaluations": records} | _label(inputs))


def _archive(inputs: SiteInputs, job: Job) -> Archive:
    return load_archive(inputs.site, _as_of(job), job.var)


def _as_of(job: Job) -> datetime:
    return datetime.fromisoformat(job.state["as_of"])


def _verdicts(**findings: list[str]) -> dict[str, Verdict]:
    return {
        name: Verdict(not found, "; ".join(found) or "passed") for name, found in findings.items()
    }


def _summary(rows: pl.DataFrame, time: str) -> Json:
    first, last = rows.select(first=pl.min(time), last=pl.max(time)).row(0)
    span = {"first": first and first.isoformat(), "last": last and last.isoformat()}
    return {"fingerprint": digest_rows(rows), "rows": len(rows), **span}


def _label(inputs: SiteInputs) -> Json:
    return {"generated": inputs.site.generated}


def _last_days(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("time") > pl.col("time").max() - PREVIEWED)
