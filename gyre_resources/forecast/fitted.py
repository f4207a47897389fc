"""Fitted state, kept so that each day is lived through once. Deleting it changes no result."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import DAY, instant, seconds
from gyre_kernels.forecast.backtest import live_through
from gyre_kernels.forecast.catalogue import Product
from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.forecast.forecaster import Forecaster, Plan
from gyre_kernels.forecast.tally import Tally
from gyre_resources.core.files import atomic_path
from gyre_resources.forecast.own_methods import own_methods
from gyre_resources.forecast.site import Site
from gyre_resources.forecast.terrain import exposures

PROGRESS_EVERY_DAYS = 30


def plan_for(
    site: Site,
    product: Product,
    var: Path,
    variables: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
) -> Plan:
    variables, methods = (tuple(sorted(set(n))) if n else None for n in (variables, methods))
    station, _ = exposures(site, var)
    return Plan(product, variables, methods, site.window_days, own_methods(site), station)


def fit(
    site: Site,
    archive: Archive,
    plan: Plan,
    until: datetime,
    var: Path,
    progress: Callable[[str], None] = lambda message: None,
    with_scores: bool = True,
) -> tuple[Forecaster, Tally | None]:
    """The state on the day of `until`, carried on from the cache if that is on the way there."""
    name = fingerprint([site.kind, site.window, plan.variables, plan.methods])
    path = site.folder(var) / "cache" / f"{plan.product}-{name}.pickle"
    basis = fingerprint(
        [site.context().fingerprint, archive.sources, archive.variables, repr(plan.exposure)]
    )
    today = seconds(until) // DAY

    def key(day: int) -> tuple[int, str, str]:
        return day, basis, archive.fingerprint(instant(day * DAY))

    forecaster, tallies, is_ahead = Forecaster(plan, archive), [], False
    with suppress(Exception), path.open("rb") as file:  # whatever is wrong with it, fit afresh
        stored = pickle.load(file)
        is_ahead = stored[0] > today and stored[1] == basis
        if not is_ahead and stored == key(stored[0]):
            revived = pickle.load(file)
            if stored[0] == today and not with_scores:
                return revived, None
            forecaster, tallies = revived, [pickle.load(file)]

    resumed_from = forecaster.day
    for count, day in enumerate(live_through(archive, plan, until, (), forecaster), start=1):
        tallies.append(day.tally)
        if count % PROGRESS_EVERY_DAYS == 0:
            progress(f"{site.name}: {plan.product} backtest at {day.start:%Y-%m-%d}")
    tally = Tally.join(tallies)
    if forecaster.day is not None and forecaster.day != resumed_from and not is_ahead:
        with suppress(OSError), atomic_path(path) as draft, draft.open("wb") as out:
            for part in (key(forecaster.day), forecaster, tally):
                pickle.dump(part, out, pickle.HIGHEST_PROTOCOL)
    return forecaster, tally
