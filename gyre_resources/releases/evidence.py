"""What a promotion weighs: the newest backtests' scores, and the documents served lately."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import polars as pl
from polars.exceptions import PanicException, PolarsError

from gyre_kernels.forecast.arrays import seconds
from gyre_kernels.forecast.evidence import Evaluation
from gyre_kernels.forecast.timeline import Timeline
from gyre_kernels.releases import live
from gyre_kernels.releases.decision import Evidence, Served
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.documents import LIVE_WINDOW
from gyre_kernels.releases.election import MEMORY_DAYS
from gyre_kernels.releases.losses import tabulate
from gyre_kernels.releases.records import Json
from gyre_kernels.releases.rendering import SLICE_NAME
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.site import Site
from gyre_resources.releases.evaluations import newest_by_product
from gyre_resources.releases.served import ServedArchive

_SCORES = ("product", "variable", "bucket", "method", "issued_on", "scored_on")
_SUMS = ("cases", "covered", "loss")


@dataclass
class Service:
    """How the released methods have done lately."""

    losses: Served = field(default_factory=dict)
    release_ids: set[str] = field(default_factory=set)  # that the losses are pooled over
    diagnostics: list[Json] = field(default_factory=list)  # of documents that are missing from it


def read_backtests(evaluations: Sequence[Evaluation], tables: Path) -> dict[str, Evidence]:
    """By slice, from the live products that completed. Of two runs, the later one counts."""
    newest = newest_by_product(evaluations)
    backtests: dict[str, Evidence] = {}
    for run in evaluations:
        if run.status == newest[run.product].status == "completed" and run.kind == "live":
            scores = read_scores(tables / run.scores_name)
            groups = tabulate(scores, scores["method"].unique().sort().to_list(), SLICE_NAME)
            backtests |= {name: Evidence(run, losses) for name, losses in groups.items()}
    return backtests


def read_scores(path: Path) -> pl.DataFrame:
    """The columns and the days that an election weighs."""
    try:
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        days = table.select(pl.col("scored_on").unique().top_k(MEMORY_DAYS).min()).collect()
        recent = table.filter(pl.col("scored_on") >= pl.lit(days.item(), pl.Date))
        return recent.select(*_SCORES, *_SUMS).collect()
    except (OSError, PolarsError, PanicException):
        problem, remedy = "these scores cannot be read", "Delete the file and backtest again."
        raise LedgerError("unreadable_evaluation", problem, remedy, str(path)) from None


def read_service(site: Site, var: Path, context_id: str, now: datetime) -> Service:
    """From the first live document of each hour, so that a busy hour counts like any other."""
    served, service = ServedArchive(var, site.name), Service()
    by_hour: dict[datetime, pl.DataFrame] = {}
    for issued_at in served.on_trial(now):
        if (hour := issued_at.replace(minute=0, second=0)) in by_hour:
            continue
        try:
            heading = served.heading(issued_at)
            if heading.is_live_evidence and heading.context_id == context_id:
                by_hour[hour] = served.rows(issued_at, [*live.NEEDED, "release_id"])
                service.release_ids.update(heading.release_ids)
        except LedgerError as error:
            service.diagnostics.append(error.diagnostic)
    if by_hour:
        rows = pl.concat(by_hour.values()).drop_nulls("release_id")
        span = seconds(now - LIVE_WINDOW), seconds(now)
        timeline = Timeline(load_archive(site, now, var), *span)
        scored = live.with_truth(rows.filter(pl.col("valid_at") <= now), timeline, now)
        service.losses = live.served_losses(live.daily_sums(scored))
    return service
