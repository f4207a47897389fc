"""Fitted state, kept so that each day is lived through once. Deleting it changes no result."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import RunError
from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import DAY, instant, seconds
from gyre_kernels.forecast.backtest import issue, live_through
from gyre_kernels.forecast.catalogue import YARDSTICKS, Product
from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.forecast.forecaster import Forecaster, Plan
from gyre_kernels.forecast.forecasts import Forecasts
from gyre_resources.core.files import atomic_path
from gyre_resources.forecast.own_methods import own_methods
from gyre_resources.forecast.site import Site

PROGRESS_EVERY_DAYS = 30


@dataclass(frozen=True)
class Fitted:
    forecaster: Forecaster
    scores: list[pl.DataFrame]


def plan_for(
    site: Site,
    product: Product,
    variables: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
) -> Plan:
    variables, methods = (tuple(sorted(set(n))) if n else None for n in (variables, methods))
    return Plan(product, variables, methods, site.window_days, own_methods(site))


def forecast_at(
    site: Site,
    archive: Archive,
    product: Product,
    issue_time: datetime,
    var: Path,
    fitted: bool = True,
) -> Forecasts:
    """What the backtest gives for that issue time. Unfitted, it has learnt nothing."""
    archive = archive.until(issue_time)
    if not archive.variables:
        problem = f"no forecast had arrived by {issue_time:%Y-%m-%d %H:%M} UTC"
        raise RunError(problem, "Check the site's forecasts, or ask for a later time.", site.name)
    if fitted:
        forecaster = fit(site, archive, plan_for(site, product), issue_time, var).forecaster
    else:
        forecaster = Forecaster(Plan(product, methods=YARDSTICKS), archive)
    return issue(forecaster, archive, issue_time)


def fit(
    site: Site,
    archive: Archive,
    plan: Plan,
    until: datetime,
    var: Path,
    progress: Callable[[str], None] = lambda message: None,
) -> Fitted:
    """The state on the day of `until`, carried on from the cache if that is on the way there."""
    name = fingerprint([site.kind, site.window, plan.variables, plan.methods])
    path = site.folder(var) / "cache" / f"{plan.product}-{name}.pickle"
    basis = fingerprint([site.context().fingerprint, archive.sources, archive.variables])

    def key(day: int) -> tuple[int, str, str]:
        return day, basis, archive.fingerprint(instant(day * DAY))

    fitted, is_ahead = Fitted(Forecaster(plan, archive), []), False
    with suppress(Exception), path.open("rb") as file:  # whatever is wrong with it, fit afresh
        stored = pickle.load(file)
        is_ahead = stored[0] > seconds(until) // DAY and stored[1] == basis
        if not is_ahead and stored == key(stored[0]):
            fitted = pickle.load(file)

    forecaster, resumed_from = fitted.forecaster, fitted.forecaster.day
    for count, day in enumerate(live_through(archive, plan, until, (), forecaster), start=1):
        fitted.scores.append(day.scores.cast({pl.String: pl.Categorical}))
        if count % PROGRESS_EVERY_DAYS == 0:
            progress(f"{site.name}: {plan.product} backtest at {day.start:%Y-%m-%d}")
    if forecaster.day is not None and forecaster.day != resumed_from and not is_ahead:
        fitted.scores[:] = [pl.concat(fitted.scores, rechunk=True)]
        with suppress(OSError), atomic_path(path) as draft, draft.open("wb") as file:
            pickle.dump(key(forecaster.day), file)
            pickle.dump(fitted, file, pickle.HIGHEST_PROTOCOL)
    return fitted
