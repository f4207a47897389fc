"""What the whole loop would have served: each night a backtest, an election and the gate."""

from collections.abc import Callable, Iterator
from datetime import datetime

import polars as pl

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import seconds
from gyre_kernels.forecast.backtest import live_through
from gyre_kernels.forecast.catalogue import Slice
from gyre_kernels.forecast.evidence import Context, Evaluation
from gyre_kernels.forecast.forecaster import Plan
from gyre_kernels.forecast.timeline import Timeline
from gyre_kernels.releases import live
from gyre_kernels.releases.decision import Evidence, Served, decide
from gyre_kernels.releases.documents import LIVE_WINDOW
from gyre_kernels.releases.election import MEMORY_DAYS
from gyre_kernels.releases.losses import Losses, tabulate
from gyre_kernels.releases.records import Standing, slice_of
from gyre_kernels.releases.rendering import SLICE_NAME


def replay(
    archive: Archive,
    plan: Plan,
    context: Context,
    pinned: Callable[[Slice], str | None],
    until: datetime,
) -> Iterator[tuple[datetime, pl.DataFrame]]:
    """Each day and its served values, with a forecast issued whenever a source's arrived."""
    methods = tuple(plan.start_methods(plan.setting(archive)))
    issue_times = archive.arrivals()
    scored: dict[str, Losses] = {}
    standing, served = Standing(), _ServedLately(Timeline(archive, 0, seconds(until)))
    for day in live_through(archive, plan, until, issue_times):
        for name, losses in tabulate(day.scores, methods, SLICE_NAME).items():
            so_far = scored[name].followed_by(losses) if name in scored else losses
            scored[name] = so_far.last_days(MEMORY_DAYS)
        if day.start > issue_times[-1]:
            return
        run = _rehearsed(plan, methods, context, day.start)
        backtests = {name: Evidence(run, losses) for name, losses in scored.items()}
        decision = decide(backtests, standing, served.at(day.start), context, pinned, day.start)
        if decision.standing.content.decision != standing.content.decision:
            standing = decision.standing
        if day.forecasts is not None:
            methods_chosen = {slice_of(k): c.method for k, c in standing.content.choices.items()}
            rows = day.forecasts.select(methods_chosen, fitted=bool(methods_chosen))
            if plan.variables:  # their companions were forecast only to guard them
                rows = rows.filter(pl.col("variable").is_in(plan.variables))
            served.add(rows.filter(SLICE_NAME.is_in(list(standing.content.choices))))
            yield day.start, rows


class _ServedLately:
    """The gate's evidence. Each value is scored once, on the day that its truth is first known."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.waiting: list[pl.DataFrame] = []
        self.sums: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        issued_at = pl.col("issued_at")
        hours_first = issued_at == issued_at.min().over(issued_at.dt.truncate("1h"))
        self.waiting.append(rows.select(live.NEEDED).filter(hours_first))

    def at(self, now: datetime) -> Served:
        if not self.waiting:
            return {}
        recent = pl.concat(self.waiting).filter(pl.col("issued_at") >= now - LIVE_WINDOW)
        due = live.with_truth(recent.filter(pl.col("valid_at") <= now), self.timeline, now)
        unknown = due.filter(pl.col("truth").is_null()).drop("truth")
        self.waiting = [unknown, recent.filter(pl.col("valid_at") > now)]
        sums = pl.concat([*self.sums, live.daily_sums(due)])
        self.sums = [sums.filter(pl.col("issued_on") >= (now - LIVE_WINDOW).date())]
        return live.served_losses(self.sums[0])


def _rehearsed(plan: Plan, methods: tuple[str, ...], context: Context, day: datetime) -> Evaluation:
    """A night's evaluation, marked so that no ledger would publish what rests on it."""
    return Evaluation(
        id=f"replay-{day:%Y-%m-%d}",
        product=plan.product,
        status="completed",
        context=context,
        dataset="replay",
        kind="synthetic",
        window="expanding",
        methods=methods,
        variables=plan.variables or (),
        training_cutoff=day,
    )
